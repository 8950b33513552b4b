"""Stream the records of a JSON file with ijson, so that an array need not fit in memory."""

import io
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from ilk.readers.context import EXCEEDS_RECORD_LIMIT, MAX_RECORD_LENGTH
from ilk.readers.input_stream import BYTE_ORDER_MARK, BadFileError, InputStream, has_undecodable_bytes
from ilk.readers.records import PositionedRecord

BLOCK_LENGTH = 1 << 16  # characters
MAX_DEPTH = 1000  # of arrays and objects
MAX_DIGITS = 4300  # Python's limit for `int`, above which ijson's C backend raises SystemError
MAX_SEND_LENGTH = 1 << 20  # characters; bounds the number of events in memory
_RECORD_TOO_LONG = f"the record is {EXCEEDS_RECORD_LIMIT}. Give the records as an array or as JSON Lines"

_STRING = r'"(?:[^"\\]++|\\.)*+"'
# A string with no control character, undecodable byte or unpaired surrogate escape.
_STRICT_STRING = r"""
    "(?: [^"\\\x00-\x1f\ud800-\udfff]++ | \\[^u\n] | \\u(?!d[89a-f]) | \\ud[89ab]\w\w\\ud[c-f] )*+"
"""
_UP_TO_LAST_STRING = re.compile(rf'(?:[^"]*+{_STRING})*+', re.DOTALL)
# The first alternative skips a whole run of valid JSON in one match, and `".*` an unterminated string.
_NONSTANDARD_TOKEN = re.compile(
    rf"""(?: (?i:{_STRICT_STRING}) | [\s,:\[\]{{}}.]++ | [0-9]{{1,{MAX_DIGITS}}}+(?![0-9]) )++
    | (?P<string>{_STRING}) | ".* | (?P<long_number>[0-9]+)
    | (?P<constant>NaN|-?Infinity) | (?P<mark>{BYTE_ORDER_MARK})""",
    re.DOTALL | re.VERBOSE,
)
# Replaces a string with undecodable bytes, which cannot be passed to ijson, so that only its record is lost.
_UNDECODABLE_PLACEHOLDER = "\0undecodable\0"


def stream_json_records(stream: InputStream) -> Iterator[PositionedRecord]:
    """Yield (first line number, value) for each top-level value, or each element if it is an array."""
    import ijson

    builder = None  # set while a record is incomplete
    is_in_array = False
    depth = 0  # within the record
    start_line_number = start_offset = 0
    for line_number, offset, events in _parse_lines(stream):
        if builder is not None and offset - start_offset > MAX_RECORD_LENGTH:
            raise BadFileError(_RECORD_TOO_LONG, start_line_number)
        for event, value in events:
            if builder is None:
                if event == ("end_array" if is_in_array else "start_array"):
                    is_in_array = not is_in_array
                    continue
                builder = ijson.ObjectBuilder()
                start_line_number = line_number
                start_offset = offset
                is_undecodable = False
            if event in ("start_map", "start_array"):
                depth += 1
                if depth > MAX_DEPTH:
                    raise BadFileError(
                        f"the record is nested more than {MAX_DEPTH:,} levels deep", line_number
                    )
            elif event in ("end_map", "end_array"):
                depth -= 1
            elif isinstance(value, Decimal):  # ijson's use_float option would reject integers over 64 bits
                value = float(value)
            elif value == _UNDECODABLE_PLACEHOLDER:
                is_undecodable = True
            builder.event(event, value)
            if depth == 0:
                if is_undecodable:
                    location = stream.format_location(start_line_number)
                    stream.context.report_bad_record(location, stream.encoding_error_message)
                else:
                    yield start_line_number, builder.value
                builder = None


def _parse_lines(stream: InputStream) -> Iterator[tuple[int, int, list[tuple[str, Any]]]]:
    """Yield (line number, character offset of the line's end, ijson events) for each line or part of one.

    ijson reports no positions, so it receives one line at a time.
    """
    import ijson

    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    line_number = 1
    offset = 0
    try:
        for block in _read_blocks(stream):
            block_file = io.StringIO(block)
            while line := block_file.readline(MAX_SEND_LENGTH):
                offset += len(line)
                parser.send(line.encode(errors="replace"))
                yield line_number, offset, events
                events.clear()
                if line.endswith("\n"):
                    line_number += 1
        parser.close()
    except (ijson.JSONError, ArithmeticError) as error:  # the latter is for a huge exponent
        yield line_number, offset, events  # the records before the error are valid
        message = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        reason = message.partition("\n")[0].rstrip(".")
        if "\N{REPLACEMENT CHARACTER}" in stream.head_text:
            reason += f"; {stream.encoding_error_message}"
        raise BadFileError(f"not JSON ({reason})", line_number) from None
    yield line_number, offset, events


def _read_blocks(stream: InputStream) -> Iterator[str]:
    """Yield the text as strict JSON, in blocks that each end with a complete string."""
    line_number = 1
    remainder = ""
    # The read size grows with the remainder, so that a long string is scanned in linear time.
    while new_text := stream.text.read(max(BLOCK_LENGTH, len(remainder))):
        text = remainder + new_text
        block_end = _UP_TO_LAST_STRING.match(text).end()  # type: ignore[union-attr]
        yield _NONSTANDARD_TOKEN.sub(_standardize_token, text[:block_end])
        line_number += text.count("\n", 0, block_end)
        remainder = text[block_end:]
        if len(remainder) > MAX_RECORD_LENGTH:
            raise BadFileError(_RECORD_TOO_LONG, line_number + remainder.partition('"')[0].count("\n"))
    yield _NONSTANDARD_TOKEN.sub(_standardize_token, remainder)


def _standardize_token(token: re.Match[str]) -> str:
    """Return strict JSON for a token that ijson cannot parse, such as the NaN that Python writes."""
    if token["constant"]:
        return "null"
    if token["mark"]:  # concatenated files have a byte order mark wherever one of them began
        return ""
    if token["long_number"]:
        return "?"  # makes ijson report a syntax error, with its line
    literal = token["string"]
    if not literal:
        return token[0]
    if has_undecodable_bytes(literal):
        value = _UNDECODABLE_PLACEHOLDER
    else:
        try:
            value = json.loads(literal, strict=False)
        except json.JSONDecodeError:
            return literal  # ijson reports the error, with its line
    # An unpaired surrogate becomes "?". The newlines keep the later line numbers correct.
    return json.dumps(value.encode(errors="replace").decode()) + "\n" * literal.count("\n")
