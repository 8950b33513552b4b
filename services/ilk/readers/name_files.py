"""Read a file of names, such as seeds or a user dictionary: one per line, or a column of CSV or JSON."""

import os
from collections.abc import Iterator
from pathlib import Path

from ilk.errors import InputError
from ilk.parsers.text_cleaning import clean_text, strip_html_tags
from ilk.readers.columns import normalize_column_name
from ilk.readers.context import MAX_NAME_LENGTH, ReadContext, format_truncated_list
from ilk.readers.csv_files import detect_stream_layout, read_csv_records
from ilk.readers.files import find_files
from ilk.readers.formats import UNDETERMINED, detect_format_from_name
from ilk.readers.input_stream import BadFileError, InputStream, report_file_errors
from ilk.readers.json_files import read_json_records
from ilk.readers.records import MAX_LISTED_FIELDS, PositionedRecord

NAME_COLUMNS = (
    "name",
    "names",
    "term",
    "terms",
    "seed",
    "seeds",
    "negative",
    "negatives",
    "entity",
    "keyword",
)


def read_names(location: str | os.PathLike[str], max_count: int, encoding: str | None = None) -> list[str]:
    """Return the distinct names at `location`, in order. Raise InputError for none or over `max_count`."""
    names: dict[str, None] = {}  # an ordered set
    context = ReadContext(encoding=encoding, suggest_skip_bad=False)
    for file in find_files(location, Path(), context):
        with report_file_errors(file, context), file.open() as raw_file:
            for line_number, record in _read_records(InputStream(file, raw_file, context)):
                name = _extract_name(record, line_number)
                if len(name) > MAX_NAME_LENGTH:
                    raise BadFileError(
                        f"a name is longer than the limit of {MAX_NAME_LENGTH} characters", line_number
                    )
                if name:
                    names[name] = None
                if len(names) > max_count:
                    raise BadFileError(f"there are more names than the limit of {max_count:,}", line_number)
    if not names:
        raise InputError(f"{location} holds no names.")
    return list(names)


def _read_records(stream: InputStream) -> Iterator[PositionedRecord]:
    format_name = detect_format_from_name(stream.file.display_name)
    if format_name == "json":
        records, _ = read_json_records(stream)
        return records
    if format_name not in ("csv", UNDETERMINED):
        raise BadFileError("a file of names must be text, CSV or JSON")
    layout = detect_stream_layout(stream, lambda column: column in NAME_COLUMNS)
    is_table = format_name == "csv" or (layout.has_expected_column and len(layout.column_names) > 1)
    if not is_table:
        # In a text file only a tab separates columns, because a name may contain a comma.
        return (
            (line_number, dict(enumerate(line.strip().split("\t"), 1)))
            for line_number, line in stream.read_lines()
        )
    if not layout.has_expected_column:
        # Without a known header, the first row holds a name like the others.
        column_numbers = [str(index + 1) for index in range(len(layout.column_names))]
        layout = layout._replace(column_names=column_numbers, preamble_row_count=0, has_header=False)
    return read_csv_records(stream, layout)


def _extract_name(record: object, line_number: int) -> str:
    """Return the cleaned name in `record`, or "" if it is empty."""
    value = _select_name_field(record, line_number) if isinstance(record, dict) else record
    if isinstance(value, dict | list | bool):
        raise BadFileError("expected a name", line_number)
    if value is None:
        return ""
    name = strip_html_tags(clean_text(str(value)))
    return " ".join(name.split())


def _select_name_field(record: dict[object, object], line_number: int) -> object:
    """Return the value of the first of NAME_COLUMNS, or else that of the only non-empty field."""
    fields = {
        normalize_column_name(column): value
        for column, value in record.items()
        if value or normalize_column_name(column) in NAME_COLUMNS
    }
    for column in NAME_COLUMNS:
        if column in fields:
            return fields[column]
    if len(fields) > 1:
        columns = format_truncated_list(list(fields), MAX_LISTED_FIELDS)
        raise BadFileError(
            f'no column is headed "name" ({columns}). Add that header, or give one name per line', line_number
        )
    return next(iter(fields.values()), None)
