"""Read JSON Lines, and JSON files of any size."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice

from ilk.parsers.document import Document
from ilk.readers.input_stream import InputStream
from ilk.readers.json_shapes import extract_wrapped_records
from ilk.readers.json_streaming import stream_json_records
from ilk.readers.records import PositionedRecord, convert_records

_DECODER = json.JSONDecoder(strict=False)  # accepts a raw tab in a string, which is unambiguous
# The start of a file that is not JSON Lines: an array, or an object that continues on the next line.
_MULTILINE_START = re.compile(r"\s*(?:\[|\{[^\n]*(?<![}\s])[^\S\n]*\n\s+[\"{\[]|\{\s*\n)")


def read_json(stream: InputStream) -> Iterator[Document]:
    """Yield one document per record."""
    records, position_unit = read_json_records(stream)
    return convert_records(
        records, stream.file.display_name, position_unit, stream.make_document_id, stream.context
    )


def read_json_records(stream: InputStream) -> tuple[Iterator[PositionedRecord], str]:
    """Return the records, and the unit of their positions: "line" or "record"."""
    records = (
        stream_json_records(stream) if _MULTILINE_START.match(stream.head_text) else _read_json_lines(stream)
    )
    first_records = list(islice(records, 2))
    if len(first_records) == 1:
        _, only_value = first_records[0]
        if wrapped_records := extract_wrapped_records(only_value):
            return enumerate(wrapped_records, 1), "record"
    records = chain(first_records, records)
    head_text = stream.head_text.strip()
    if head_text.startswith("[") and "\n" not in head_text:  # every record would be on line 1
        return enumerate((record for _, record in records), 1), "record"
    return records, "line"


def _read_json_lines(stream: InputStream) -> Iterator[PositionedRecord]:
    """Parse each line separately, which is faster than streaming and confines an error to its line."""
    for line_number, line in stream.read_lines():
        if not line or line.isspace():
            continue
        try:
            record = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            reason = error.msg if isinstance(error, json.JSONDecodeError) else "too deep or too large"
            stream.context.report_bad_record(stream.format_location(line_number), f"not JSON ({reason})")
        else:
            yield line_number, record
