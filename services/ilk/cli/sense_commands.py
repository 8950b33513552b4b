"""`ilk senses` and `ilk lists`."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from itertools import chain, islice
from typing import Any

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
from ilk.errors import InvalidRequestError

DEFAULT_TABLE_ROWS = 50  # of `ilk lists`

_METHOD_HELP = "fused (default), lda, plsi, kmedoids-lists, dbscan-lists, kmedoids-items or dbscan-items"
# Each key is a field of SensesRequest and, with - for _, a flag. Each value is (type, metavar, help).
_COMMON_OPTIONS = {
    "method": (str, "M", _METHOD_HELP),
    "top": (int, "N", "members of each class (default: 30)"),
    "evidence": (int, "N", "supporting lists of each class (default: 3)"),
    "most_lists": (int, "N", "read an even sample of a term's lists if it has more (default: 1000)"),
}
_BASELINE_OPTIONS = {
    "min_frequency": (int, "H", "drop items that are in fewer of the term's lists"),
    "topics": (int, "K", "the number of topics or medoids"),
    "merge_by": (str, "S", "the similarity of two classes: items or jaccard"),
    "merge_threshold": (float, "X", "merge classes that are at least this similar"),
    "class_weight": (float, "LAMBDA", "the weight of a member's similarity to the class, against the term"),
    "radius": (float, "X", "DBSCAN's cosine distance"),
    "min_points": (int, "N", "DBSCAN's minimum neighborhood size"),
    "iterations": (int, "N", "iterations of EM"),
    "alpha": (float, "X", "lda's prior on a list's topics"),
    "beta": (float, "X", "lda's prior on a topic's items"),
}


def _add_senses_arguments(parser: ArgumentParser) -> None:
    add_source_argument(parser)
    parser.add_argument("term", metavar="TERM", nargs="?", help="a word or a name")
    add_format_argument(parser)
    parser.add_argument("--batch", metavar="FILE", help=BATCH_HELP)
    baselines = parser.add_argument_group("options of all methods but fused")
    for group, options in ((parser, _COMMON_OPTIONS), (baselines, _BASELINE_OPTIONS)):
        for name, (value_type, metavar, help_text) in options.items():
            group.add_argument(
                f"--{name.replace('_', '-')}", type=value_type, metavar=metavar, help=help_text
            )
    baselines.add_argument("--pattern-weight", metavar="PATTERN=X", action="append", help="such as ul=0.5")
    baselines.add_argument(
        "--postprocess", action=BooleanOptionalAction, help="merge classes and order members"
    )


def _collect_request_fields(arguments: Namespace) -> dict[str, Any]:
    """Return the fields of SensesRequest that the flags set."""
    values = vars(arguments)
    names = (*_COMMON_OPTIONS, *_BASELINE_OPTIONS, "postprocess")
    fields = {name: values[name] for name in names if values[name] is not None}
    if arguments.pattern_weight:
        try:
            pairs = [value.split("=") for value in arguments.pattern_weight]
            fields["pattern_weights"] = {pattern: float(weight) for pattern, weight in pairs}
        except ValueError:
            raise InvalidRequestError("--pattern-weight takes PATTERN=NUMBER, such as ul=0.5.") from None
    return fields


def _run_senses(arguments: Namespace) -> int:
    if (arguments.term is None) == (arguments.batch is None):
        raise InvalidRequestError("Give either a term or --batch FILE.")
    flag_fields = _collect_request_fields(arguments)
    corpus = open_corpus(arguments.source)

    def answer_request(fields: Any) -> dict[str, Any]:
        if isinstance(fields, dict):  # anything else is refused as malformed
            fields = {"evidence": 0} | flag_fields | fields
        return corpus.senses_request(fields).to_dict()

    if arguments.batch:
        return run_batch(arguments.batch, answer_request)

    senses = corpus.senses(arguments.term, **flag_fields)
    if senses.notice:
        print_notice(senses.notice)
    output_format = choose_output_format(arguments)
    if output_format == "json":
        write_json(senses.to_dict())
    elif output_format == "text":
        for sense_number, sense in enumerate(senses.classes, 1):
            print_fields(str(sense_number), sense.label, ", ".join(member.name for member in sense.members))
    else:
        from ilk.cli.tables import print_senses

        print_senses(senses)
    return 0


def _add_lists_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_source_argument(parser)
    add("term", metavar="TERM", help="a word or a name")
    add("--pattern", metavar="P", default="", help="only lists of this pattern, such as series, ul or table")
    add("--domain", metavar="D", default="", help="only lists of this domain")
    top_help = f"the maximum number of lists (default: {DEFAULT_TABLE_ROWS} in a table, else all)"
    add("--top", metavar="N", type=int, help=top_help)
    format_help = "default: table in a terminal, and in a pipe JSON Lines that `ilk build` can import"
    add("--format", choices=["table", "text", "json"], help=format_help)


def _run_lists(arguments: Namespace) -> None:
    if arguments.top is not None and not 1 <= arguments.top <= sys.maxsize:
        raise InvalidRequestError("--top must be at least 1.")
    corpus = open_corpus(arguments.source)
    remaining_lists = corpus.lists(arguments.term, pattern=arguments.pattern, domain=arguments.domain)
    first_list = next(remaining_lists, None)
    if first_list is None:
        qualifier = " of that pattern and domain" if arguments.pattern or arguments.domain else ""
        print_notice(f'"{arguments.term}" is in this corpus but in no list{qualifier}.')
        return

    raw_lists = chain([first_list], remaining_lists)
    output_format = choose_output_format(arguments, pipe_format="json")
    if output_format == "table":
        from ilk.cli.tables import print_lists

        print_lists(islice(raw_lists, arguments.top or DEFAULT_TABLE_ROWS))
        if next(raw_lists, None):
            print_notice("There are more: ask for them with --top, or for all with --format json.")
        return
    for raw_list in islice(raw_lists, arguments.top):
        if output_format == "json":
            write_json(raw_list.to_dict())
        else:
            print_fields(raw_list.pattern, raw_list.domain, raw_list.heading, *raw_list.items)


COMMANDS = [
    Command("senses", "Give every class that a term belongs to.", _add_senses_arguments, _run_senses),
    Command("lists", "Search and download the raw lists that hold a term.", _add_lists_arguments, _run_lists),
]
