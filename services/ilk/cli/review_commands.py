"""`ilk ui`, `ilk set` and `ilk export`: review a class, and keep it as a saved set."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import ilk
from ilk.cli.command import (
    Command,
    add_format_argument,
    add_source_argument,
    choose_output_format,
    open_corpus,
)
from ilk.cli.output import print_fields, print_notice
from ilk.errors import InvalidRequestError, NotFoundError, SetupError

if TYPE_CHECKING:
    from ilk.sets import SavedSet
    from ilk.sets.model import Verdict

DEFAULT_PORT = 8455
MAX_PORT = 65535
TOOL_FORMATS = ["csv", "jsonl", "spacy", "synonyms"]  # the export formats besides plain text
_SET_FILE_HELP = "a set from `ilk ui` or `ilk expand --save`"
_VERDICT_HELP: dict[Verdict, str] = {
    "accept": "a name that is in the class",
    "reject": "a name whose whole class is wrong",
    "exclude": "a name to omit; it does not affect the ranking",
}


def _add_ui_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add_source_argument(parser)
    add("--sets", metavar="DIRECTORY", type=Path, default=Path(), help="where sets are saved (default: .)")
    port_help = f"0 takes any free port (default: {DEFAULT_PORT})"
    add("--port", metavar="N", type=int, default=DEFAULT_PORT, help=port_help)
    add("--no-browser", action="store_true", help="only print the page's address")


def _run_ui(arguments: Namespace) -> None:
    import webbrowser
    from threading import Thread

    try:
        from ilk.web.server import serve_review_page
    except ModuleNotFoundError as error:
        raise SetupError(f"The page needs {error.name}: install ilk with its extra, as ilk[ui].") from None
    if not 0 <= arguments.port <= MAX_PORT:
        raise InvalidRequestError(f"--port must be from 0 to {MAX_PORT}.")
    corpus = open_corpus(arguments.source)
    sets_directory = arguments.sets.resolve()
    sets_directory.mkdir(parents=True, exist_ok=True)

    def announce_page(url: str, single_use_url: str) -> None:
        print(url, flush=True)
        print_notice(f"Sets are saved in {sets_directory}. Press Ctrl+C to stop.")
        if not arguments.no_browser:
            # In a thread, because some browsers do not return until they are closed. Other users can read
            # the browser's command line, so it gets the single-use URL.
            Thread(target=webbrowser.open, args=[single_use_url], daemon=True).start()

    serve_review_page(corpus, sets_directory, arguments.port, announce_page)


def _add_set_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=_SET_FILE_HELP)
    add_source_argument(parser)
    add("--save", action="store_true", help="write the members that were found into the file")
    for verdict, help_text in _VERDICT_HELP.items():
        add(f"--{verdict}", metavar="NAME", action="append", default=[], help=f"{help_text} (implies --save)")
    add_format_argument(parser, ["table", "text"])


def _resolve_decisions(
    corpus: ilk.Corpus, saved_set: SavedSet, arguments: Namespace
) -> list[tuple[str, Verdict]]:
    """Return each name in --accept, --reject and --exclude, as the set or else the corpus spells it."""
    from ilk.sets.term_lookup import resolve_canonical_name

    # The set's own names take precedence: the corpus knows no renamed entry, and would undo a split.
    names_in_set = set(saved_set.seeds)
    for decision in saved_set.decisions:
        names_in_set.update(name for name in (decision.name, *decision.spellings) if name)
    decisions = []
    for verdict in _VERDICT_HELP:
        for name in vars(arguments)[verdict]:
            if name not in names_in_set:
                name = resolve_canonical_name(corpus, name, saved_set.seeds)
            decisions.append((name, verdict))
    return decisions


def _run_set(arguments: Namespace) -> None:
    from ilk.sets import SetFile

    set_file = SetFile(arguments.file)
    original_set = set_file.read()
    corpus = open_corpus(arguments.source)
    decisions = _resolve_decisions(corpus, original_set, arguments)
    if decisions:
        with set_file.editing() as saved_set:
            for name, verdict in decisions:
                saved_set.decide(name, verdict)
    should_save = arguments.save or bool(decisions)
    review = set_file.run(corpus, save=should_save)
    if review.problem:
        raise NotFoundError(review.problem)
    for name in review.missing:
        print_notice(f'"{name}" is not a term of this corpus. It stays in the set.')

    if choose_output_format(arguments) == "table":
        from ilk.cli.tables import print_review

        print_review(review)
    else:
        new_names = set(review.new)
        for member in review.members:
            print_fields(member.name, "new" if member.name in new_names else "kept")
        for name in review.gone:
            print_fields(name, "gone")
    if (review.new or review.gone) and not should_save:
        print_notice(
            f"{len(review.new)} new and {len(review.gone)} gone. Add --save to write that into the file."
        )


def _add_export_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=_SET_FILE_HELP)
    add("--format", choices=["text", *TOOL_FORMATS], default="text", help="default: text, one name a line")
    add("--label", default="", help="the label to write (default: the set's)")
    add("-o", "--output", metavar="OUT", type=Path, help="a file to write (default: standard output)")


def _run_export(arguments: Namespace) -> None:
    from ilk.sets.exports import EXPORT_FORMATS, export
    from ilk.sets.set_file import SetFile

    set_file = SetFile(arguments.file)
    text = export(set_file.read(), arguments.format, label=arguments.label)
    if not arguments.output:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        return
    if arguments.output.exists() and arguments.output.samefile(set_file.path):
        raise InvalidRequestError("The output would replace the set itself. Choose another file.")
    encoding = EXPORT_FORMATS[arguments.format].file_encoding
    arguments.output.write_bytes(text.encode(encoding, errors="replace"))


COMMANDS = [
    Command("ui", "Review classes in the browser, and save them as sets.", _add_ui_arguments, _run_ui),
    Command("set", "Run a saved set on a corpus, and show what is new.", _add_set_arguments, _run_set),
    Command(
        "export", "Write the members of a saved set for another tool.", _add_export_arguments, _run_export
    ),
]
