"""Read CSV and TSV files, as spreadsheets and databases write them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice

from ilk.parsers.document import Document
from ilk.readers.columns import is_text_column_name, normalize_column_name
from ilk.readers.context import EXCEEDS_RECORD_LIMIT, MAX_RECORD_LENGTH, format_count
from ilk.readers.csv_layout import CsvLayout, Row, detect_layout, has_content, resembles_header
from ilk.readers.input_stream import InputStream
from ilk.readers.records import PositionedRecord, convert_records

MAX_HEADER_LINE_LENGTH = 2000  # characters that `starts_with_header` examines
MAX_TEXT_COLUMN_WORDS = 3  # a longer cell that ends with a word such as "comment" is data
_SENTENCE_PUNCTUATION = re.compile(r"[,;] |[.!?]$")


def read_csv(stream: InputStream) -> Iterator[Document]:
    """Yield one document per row."""
    layout = detect_stream_layout(stream, _make_text_column_predicate(stream))
    records = read_csv_records(stream, layout)
    return convert_records(records, stream.file.display_name, "line", stream.make_document_id, stream.context)


def read_csv_records(stream: InputStream, layout: CsvLayout) -> Iterator[PositionedRecord]:
    """Yield (line number, cells by column name) for each data row."""
    rows = iter(_RowReader(stream, layout))
    for line_number, _ in islice(rows, layout.preamble_row_count):
        stream.context.report_skipped("row", stream.format_location(line_number), "above a header")
    header = None
    if layout.has_header:
        _, header = next(rows, (0, []))
    for line_number, row in rows:
        if row != header:  # concatenated files repeat the header
            yield line_number, dict(zip(layout.column_names, row, strict=False))


def detect_stream_layout(stream: InputStream, is_expected_column: Callable[[str], bool]) -> CsvLayout:
    """Return the layout of `stream`. `is_expected_column` receives normalized column names."""

    def has_expected_column(row: Row) -> bool:
        return any(is_expected_column(normalize_column_name(cell)) for cell in row)

    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_LENGTH))
    delimiters = "\t,;|" if ".tsv" in stream.file.display_name.lower() else ",\t;|"
    return detect_layout(stream.head_text, delimiters, has_expected_column)


def starts_with_header(stream: InputStream) -> bool:
    """Return whether the first line is a header with a text column, such as "id,title,text"."""
    first_line = stream.head_text[:MAX_HEADER_LINE_LENGTH].partition("\n")[0]
    cells = [normalize_column_name(cell.strip('" ')) for cell in re.split("[,;\t|]", first_line)]
    is_header = len(cells) > 1 and not _SENTENCE_PUNCTUATION.search(first_line) and resembles_header(cells)
    if not is_header and not stream.context.text_fields:
        return False
    return any(map(_make_text_column_predicate(stream), cells))


def _make_text_column_predicate(stream: InputStream) -> Callable[[str], bool]:
    requested_columns = {
        normalize_column_name(name) for name in stream.context.text_fields if not name.isdecimal()
    }

    def is_text_column(column: str) -> bool:
        is_short = column.count("_") < MAX_TEXT_COLUMN_WORDS
        return column in requested_columns or (is_short and is_text_column_name(column))

    return is_text_column


class _RowReader:
    """Yields (line number, row) for each non-empty row, and recovers from malformed rows.

    A quoted cell may span lines, so a stray quote would consume the rows after it. When a row is malformed,
    only its first line is reported, and its other lines are parsed again.
    """

    def __init__(self, stream: InputStream, layout: CsvLayout) -> None:
        self._stream = stream
        self._layout = layout
        # Each of these three holds (line number, line).
        self._unread_lines = stream.read_lines()
        self._retry_lines: deque[tuple[int, str]] = deque()
        self._row_lines: list[tuple[int, str]] = []

    def __iter__(self) -> Iterator[tuple[int, Row]]:
        layout = self._layout
        # The preamble and the header may have any width and any quoting.
        unvalidated_row_count = layout.preamble_row_count + int(layout.has_header)
        while True:
            should_validate = unvalidated_row_count == 0
            self._row_lines.clear()
            reader = csv.reader(
                self._supply_lines(),
                delimiter=layout.delimiter,
                skipinitialspace=True,
                strict=should_validate,
            )
            try:
                row: Row | None = next(reader)
            except StopIteration:
                return
            except csv.Error:
                row = None
            line_number, first_line = self._row_lines[0]
            if should_validate and (error_message := self._describe_row_error(row)):
                self._retry_lines.extendleft(reversed(self._row_lines[1:]))
                row = self._parse_line_leniently(first_line)
                if row is None:
                    self._stream.context.report_bad_record(
                        self._stream.format_location(line_number), error_message
                    )
            if row and has_content(row):
                if not should_validate:
                    unvalidated_row_count -= 1
                yield line_number, row

    def _supply_lines(self) -> Iterator[str]:
        """Yield lines for the `csv.reader` of one row, and record them in `_row_lines`."""
        # Of the lines to retry, only the last may start a multi-line cell. Otherwise time would be quadratic.
        is_single_line = len(self._retry_lines) > 1
        row_length = 0
        while True:
            numbered_line = (
                self._retry_lines.popleft() if self._retry_lines else next(self._unread_lines, None)
            )
            if numbered_line is None:
                return
            self._row_lines.append(numbered_line)
            _, line = numbered_line
            row_length += len(line)
            if row_length > MAX_RECORD_LENGTH:
                raise csv.Error
            yield line
            if is_single_line:
                return

    def _describe_row_error(self, row: Row | None) -> str:
        """Return the error message for `row`, or "" if it is valid. None stands for a syntax error."""
        if row is None:
            return f"a quote is not closed or not doubled, or the row is {EXCEEDS_RECORD_LIMIT}"
        column_names = self._layout.column_names
        column_count = len(column_names)
        if len(row) == column_count:
            return ""
        # A row may omit trailing columns that have no name.
        named_column_numbers = (number for number, name in enumerate(column_names, 1) if name != str(number))
        min_cell_count = max(named_column_numbers, default=column_count)
        is_too_long = has_content(row[column_count:])
        is_too_short = len(row) < min_cell_count and has_content(row)
        if is_too_long or is_too_short:
            cells = format_count(len(row), "cell")
            columns = format_count(column_count, "column")
            return f"the row has {cells}, and the table {columns}"
        return ""

    def _parse_line_leniently(self, line: str) -> Row | None:
        """Parse a line whose quotes are literal, as in most TSV, or followed by spaces; None if invalid."""
        delimiter = self._layout.delimiter
        if delimiter in ",;":
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if line.count('"') % 2 == 1 or '\\"' in line:
                return None
        else:
            row = line.rstrip("\n").split(delimiter)
        return None if self._describe_row_error(row) else row
