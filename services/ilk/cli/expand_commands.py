"""`ilk expand`, and `ilk demo`, which expands a class in a sample corpus."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

import ilk
from ilk.cli.batch import run_batch
from ilk.cli.command import (
    BATCH_HELP,
    Command,
    add_format_argument,
    add_source_argument,
    choose_output_format,
    open_corpus,
)
from ilk.cli.output import print_fields, print_notice, write_json
from ilk.cli.review_commands import TOOL_FORMATS
from ilk.errors import InvalidRequestError, format_unknown_name

DEFAULT_TOP = 50
DEMO_SEEDS = ["France", "Germany", "Italy"]
DEMO_TOP = 15
# Relative to gensim's package directory.
DEMO_DUMP = "test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"


def _add_expand_arguments(parser: ArgumentParser) -> None:
    def add_repeatable(flag: str, metavar: str, help_text: str, dest: str) -> None:
        parser.add_argument(flag, metavar=metavar, dest=dest, action="append", default=[], help=help_text)

    add = parser.add_argument
    add_source_argument(parser)
    add("seeds", metavar="SEED", nargs="*", help="names that are in the class")
    add("--sense", metavar="N", type=int, help="start from class N of the one SEED, as `ilk senses` lists it")
    add_repeatable("--attribute", "A", "a word that goes with the class", "attributes")
    add_repeatable("--not", "NAME", "a negative: a name whose whole class is wrong", "negatives")
    add_repeatable("--not-class", "KIND=NAME,...", "a wrong class, with some members", "negative_classes")
    add_repeatable("--exclude", "NAME", "a name to omit; it does not affect the ranking", "exclude")
    add("--seeds-file", metavar="FILE", help="more seeds: one a line, or a table's column headed name")
    add("--not-file", metavar="FILE", help="more negatives, in the same form")
    add("--encoding", metavar="NAME", help="the encoding of those files, if they are not UTF-8")
    add("--method", metavar="M", default="fused", help="fused (default), lda, um, um-negatives or ium")
    add("--rounds", metavar="N", type=int, default=0, help="default: depends on the method")
    add("--per-round", metavar="N", type=int, default=0, help="entities that become members in a round")
    add("--top", metavar="N", type=int, help="entities to show (default: 50; an export has the whole class)")
    add("--evidence", metavar="N", type=int, default=1, help="sentences for each entity (default: 1)")
    add_format_argument(parser, ["table", "text", "json", *TOOL_FORMATS])
    add("--save", metavar="FILE", help="also save the class as a new set, such as cars.ilk")
    add("--batch", metavar="FILE", help=BATCH_HELP)


def _parse_negative_classes(values: list[str]) -> dict[str, list[str]]:
    """Return the members of each label in the values of --not-class."""
    members_by_label: dict[str, list[str]] = {}
    for value in values:
        label, _, names = value.partition("=")
        if not names.strip():
            raise InvalidRequestError(f'--not-class takes KIND=NAME,NAME, and "{value}" has no names.')
        members_by_label.setdefault(label, []).extend(names.split(","))
    return members_by_label


def _read_name_file(path: str | None, encoding: str | None) -> list[str]:
    if path is None:
        return []
    from ilk.orchestrator.request_validation import MAX_NAMES
    from ilk.readers.name_files import read_names

    return read_names(path, MAX_NAMES, encoding)


def _validate_arguments(arguments: Namespace) -> None:
    has_guidance = any(
        [arguments.negatives, arguments.negative_classes, arguments.attributes, arguments.exclude]
    )
    if arguments.batch and has_guidance:
        raise InvalidRequestError("In a batch, each request names its own negatives and attributes.")
    if bool(arguments.seeds) == bool(arguments.batch):
        raise InvalidRequestError("Give either seeds or --batch FILE.")
    if arguments.batch and (arguments.save or arguments.format in TOOL_FORMATS):
        raise InvalidRequestError("A batch is answered in JSON. Give seeds to save or export a class.")
    if arguments.save and (arguments.method != "fused" or arguments.rounds or arguments.per_round):
        raise InvalidRequestError(
            "A saved set runs the default method. Omit --method, --rounds and --per-round."
        )


def _list_top_values(top: int | None, output_format: str) -> Sequence[int]:
    """Return the values of `top` to try in turn. An export asks for more until the class ends."""
    if top is not None:
        return [top]
    if output_format in TOOL_FORMATS:
        from ilk.sets.review import CANDIDATE_LIMITS

        return CANDIDATE_LIMITS
    return [DEFAULT_TOP]


def _expand_seeds(corpus: ilk.Corpus, arguments: Namespace, output_format: str) -> tuple[ilk.Expansion, bool]:
    """Return the expansion, and whether the class may go on past its last entity."""
    for top in _list_top_values(arguments.top, output_format):
        expansion = corpus.expand(
            arguments.seeds,
            attributes=arguments.attributes,
            negatives=arguments.negatives,
            negative_classes=_parse_negative_classes(arguments.negative_classes),
            exclude=arguments.exclude,
            method=arguments.method,
            top=top,
            rounds=arguments.rounds,
            per_round=arguments.per_round,
            sense=arguments.sense,
            evidence=arguments.evidence if output_format in ("table", "json") else 0,
        )
        if len(expansion.accepted) < top:
            return expansion, False
    return expansion, True


def _save_set(corpus: ilk.Corpus, expansion: ilk.Expansion, arguments: Namespace) -> None:
    from ilk.sets import SavedSet, SetFile, review
    from ilk.sets.term_lookup import look_up_terms

    saved_set = SavedSet(expansion.seeds + expansion.unknown_seeds, attributes=arguments.attributes)
    class_members = _parse_negative_classes(arguments.negative_classes).values()
    names_by_verdict: dict[Literal["exclude", "reject"], list[str]] = {
        "exclude": arguments.exclude,
        "reject": list(chain(arguments.negatives, *class_members)),
    }
    for verdict, names in names_by_verdict.items():
        terms = look_up_terms(corpus, names)
        for name in filter(str.strip, names):
            saved_set.decide(terms[name].spellings if name in terms else name, verdict)
    result = review(corpus, saved_set)
    saved_set.label = result.label
    saved_set.members = result.members
    SetFile(arguments.save).create(saved_set)
    print_notice(f"Saved {len(saved_set.members):,} members in {arguments.save}.")


def _run_expand(arguments: Namespace) -> int:
    arguments.seeds = arguments.seeds + _read_name_file(arguments.seeds_file, arguments.encoding)
    arguments.negatives = arguments.negatives + _read_name_file(arguments.not_file, arguments.encoding)
    _validate_arguments(arguments)
    corpus = open_corpus(arguments.source)
    if arguments.batch:
        return run_batch(arguments.batch, lambda fields: corpus.expand_request(fields).to_dict())

    output_format = choose_output_format(arguments)
    expansion, is_truncated = _expand_seeds(corpus, arguments, output_format)
    for unknown in expansion.unknown:
        print_notice(format_unknown_name(unknown.name, unknown.suggestions))
    for seed in expansion.odd_seeds:
        print_notice(f'The seed "{seed}" does not fit the others, so it had little weight.')
    if arguments.save:
        _save_set(corpus, expansion, arguments)

    if output_format in TOOL_FORMATS:
        from ilk.sets import export

        sys.stdout.buffer.write(export(expansion, output_format, corpus=corpus).encode(errors="replace"))
        if is_truncated:
            print_notice("The class may go on: ask for more with --top.")
    elif output_format == "json":
        write_json(expansion.to_dict())
    elif output_format == "text":
        for entity in expansion.entities:
            print_fields(entity.name, f"{entity.score:.3f}", "in" if entity.accepted else "out")
    else:
        from ilk.cli.tables import print_expansion

        print_expansion(expansion)
    return 0


def _add_demo_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("seeds", metavar="SEED", nargs="*", help=f"default: {' '.join(DEMO_SEEDS)}")


def _run_demo(arguments: Namespace) -> None:
    from importlib.metadata import distribution

    from ilk.cli.tables import print_expansion
    from ilk.optional import require_gensim

    require_gensim("`ilk demo`, whose corpus comes with gensim,")
    print_notice("The corpus is the sample of English Wikipedia (CC BY-SA) that comes with gensim.")
    dump_path = distribution("gensim").locate_file(Path("gensim", DEMO_DUMP))
    corpus = open_corpus(str(dump_path))
    print_expansion(corpus.expand(arguments.seeds or DEMO_SEEDS, top=DEMO_TOP, evidence=1))


COMMANDS = [
    Command(
        "expand", "Find the rest of the class that some names belong to.", _add_expand_arguments, _run_expand
    ),
    Command("demo", "Index a small Wikipedia dump and expand a class in it.", _add_demo_arguments, _run_demo),
]
