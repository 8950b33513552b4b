"""Plain output: results on standard output, and progress and notices on standard error."""

import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from ilk.api.json_lines import encode_json

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def sanitize_text(text: str) -> str:
    """Replace each control character with a space, so that a document cannot send commands to a terminal."""
    return _CONTROL_CHARACTER.sub(" ", text)


def print_notice(text: str) -> None:
    print(sanitize_text(text), file=sys.stderr)


def print_fields(*fields: str) -> None:
    """Print one tab-separated line."""
    print(*map(sanitize_text, fields), sep="\t")


def write_line(line: bytes) -> None:
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


def write_json(value: Mapping[str, object]) -> None:
    write_line(encode_json(value))


def _create_progress_bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = ("{task.description:<22}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    bar.add_task("", total=None)
    return bar


@contextmanager
def open_progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """Yield a build's progress callback. The bar appears at its first call.

    Without a terminal, the callback prints the label of each stage once.
    """
    bar: Progress | None = None
    last_label = ""

    def print_stage(label: str, fraction: float | None) -> None:
        nonlocal last_label
        if label != last_label and fraction is not None:
            last_label = label
            print_notice(label)

    def update_bar(label: str, fraction: float | None) -> None:
        nonlocal bar
        if bar is None:
            bar = stack.enter_context(_create_progress_bar())
        total = None if fraction is None else 1
        bar.update(bar.task_ids[0], description=label, completed=fraction, total=total)

    with ExitStack() as stack:
        yield update_bar if sys.stderr.isatty() else print_stage
