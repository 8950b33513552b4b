"""`--batch`: one JSON request a line in, one JSON reply a line out, in order."""

import gc
import sys
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from ilk.api.json_lines import MAX_LINE_BYTES, build_error_reply, decode_json_line
from ilk.cli.output import write_json
from ilk.errors import IlkError, InvalidRequestError


def read_request_lines(path: str) -> Iterator[bytes]:
    """Yield the non-blank lines of `path`, or of standard input for "-".

    A line over MAX_LINE_BYTES is truncated one byte past the limit, so that its request fails as too long.
    """
    stream = sys.stdin.buffer if path == "-" else Path(path).open("rb")  # noqa: SIM115
    # Latin-1 keeps every byte, so a line that is not UTF-8 fails alone. The wrapper finds any line ending.
    with TextIOWrapper(stream, "latin-1") as reader:
        while text := reader.readline(MAX_LINE_BYTES + 1):
            line = text.encode("latin-1")
            if line.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
                raise InvalidRequestError(f"The batch {path} is UTF-16. Save it as UTF-8.")
            while text and not text.endswith("\n"):  # skip the rest of a truncated line
                text = reader.readline(MAX_LINE_BYTES)
            if line.removeprefix(BOM_UTF8).strip():
                yield line


def run_batch(path: str, answer_request: Callable[[Any], dict[str, Any]]) -> int:
    """Write the reply to each request in `path`, and return the exit status.

    A request that fails gets an error on its line, and the rest still run.
    """
    exit_status = 0
    for line_index, line in enumerate(read_request_lines(path)):
        try:
            reply = answer_request(decode_json_line(line))
        except IlkError as error:
            reply = build_error_reply(error)
            exit_status = 1
        write_json(reply)
        if line_index == 0:
            gc.freeze()  # what the first request loaded stays, so later collections need not visit it
    return exit_status
