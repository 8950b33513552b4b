"""What all commands share: their declaration, and the SOURCE and --format arguments."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import NamedTuple

import ilk
from ilk.cli.output import open_progress_bar

BATCH_HELP = "answer one JSON request a line; - is standard input"


class Command(NamedTuple):
    """A subcommand of `ilk`. `run` returns the exit status, or None for 0."""

    name: str
    summary: str
    add_arguments: Callable[[ArgumentParser], None]
    run: Callable[[Namespace], int | None]


def add_source_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="SOURCE", help="an index, a grpc:// address, or documents to index once and cache"
    )


def open_corpus(source: str) -> ilk.Corpus:
    """Open `source`, with a progress bar if it has to be indexed first."""
    with open_progress_bar() as progress:
        return ilk.open(source, progress=progress)


def add_format_argument(parser: ArgumentParser, choices: Sequence[str] = ("table", "text", "json")) -> None:
    parser.add_argument("--format", choices=choices, help="default: table in a terminal, text in a pipe")


def choose_output_format(arguments: Namespace, pipe_format: str = "text") -> str:
    """Return --format if it was given, else "table" for a terminal and `pipe_format` for a pipe."""
    if arguments.format:
        return arguments.format
    return "table" if sys.stdout.isatty() else pipe_format
