"""Detect the delimiter and the header of a CSV file from its first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from statistics import median_high
from typing import NamedTuple

from ilk.readers.columns import normalize_column_name

NO_DELIMITER = "\x1f"  # does not occur in text, so each line is one cell and its commas are text
SAMPLE_ROW_COUNT = 200
MAX_PREAMBLE_ROWS = 30  # rows above the header, such as a title
MAX_COLUMN_NAME_LENGTH = 59
# Has a letter, has at most six words, and does not end like a sentence.
_COLUMN_NAME = re.compile(r"(?=.*[^\W\d])(?:\S+\s+){0,5}\S*(?<![.!。])")

# A delimiter's score is the fraction of rows that are as wide as the header, plus these bonuses.
EXPECTED_COLUMN_BONUS = 1.4
DISTINCT_HEADER_BONUS = 0.5
# NO_DELIMITER has fixed scores. Both are below EXPECTED_COLUMN_BONUS, because a title such as "Comments"
# may be above a wider table.
SINGLE_COLUMN_SCORE = 0.8
SINGLE_EXPECTED_COLUMN_SCORE = 1.3

type Row = list[str]


class CsvLayout(NamedTuple):
    delimiter: str
    column_names: list[str]  # a column without a name has its number, from 1
    preamble_row_count: int  # non-empty rows above the header
    has_header: bool
    has_expected_column: bool  # whether the header has a name that the caller is looking for


def has_content(row: Row) -> bool:
    return any(map(str.strip, row))


def resembles_header(row: Row) -> bool:
    """Return whether every non-empty cell could be the name of a column."""
    return all(
        len(cell) <= MAX_COLUMN_NAME_LENGTH and _COLUMN_NAME.fullmatch(cell.strip())
        for cell in row
        if cell.strip()
    )


def detect_layout(head_text: str, delimiters: str, has_expected_column: Callable[[Row], bool]) -> CsvLayout:
    """Return the layout that best fits `head_text`. The order of `delimiters` breaks ties.

    `has_expected_column` returns whether a row has the name of a column that the caller is looking for.
    """
    scored_layouts = []
    for delimiter in delimiters + NO_DELIMITER:
        rows = _parse_sample_rows(head_text, delimiter) or [[""]]
        layout = _detect_header(rows, delimiter, has_expected_column)
        scored_layouts.append((_score_layout(layout, rows), layout))
    _, best_layout = max(scored_layouts, key=lambda scored_layout: scored_layout[0])
    return best_layout


def _parse_sample_rows(text: str, delimiter: str) -> list[Row]:
    """Return the first non-empty rows, up to any syntax error."""
    rows: list[Row] = []
    with suppress(csv.Error):
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        rows.extend(islice(filter(has_content, reader), SAMPLE_ROW_COUNT))
    return rows


def _score_layout(layout: CsvLayout, rows: list[Row]) -> float:
    if layout.delimiter == NO_DELIMITER:
        starts_with_expected_column = layout.has_expected_column and not layout.preamble_row_count
        return SINGLE_EXPECTED_COLUMN_SCORE if starts_with_expected_column else SINGLE_COLUMN_SCORE
    column_count = len(layout.column_names)
    if column_count <= 1:
        return 0.0
    table_rows = rows[layout.preamble_row_count :]
    matching_fraction = sum(len(row) == column_count for row in table_rows) / len(table_rows)
    score = matching_fraction
    if layout.has_expected_column:
        score += EXPECTED_COLUMN_BONUS
    if layout.has_header and matching_fraction > 0.5 and not all(map(resembles_header, table_rows)):
        score += DISTINCT_HEADER_BONUS
    return score


def _detect_header(rows: list[Row], delimiter: str, has_expected_column: Callable[[Row], bool]) -> CsvLayout:
    column_count = _estimate_column_count(rows)
    candidate_indices = _find_header_candidates(rows, column_count)
    # A data cell such as "Comment" in a column of categories is not a header; such a value repeats.
    expected_indices = [
        index
        for index in candidate_indices
        if has_expected_column(rows[index])
        and (
            index == candidate_indices[0]
            or (resembles_header(rows[index]) and not _has_repeated_cell(rows, index))
        )
    ]
    if expected_indices:
        header_index = expected_indices[0]
    else:
        full_width_indices = (index for index in candidate_indices if len(rows[index]) >= column_count)
        header_index = next(full_width_indices, candidate_indices[0])
        if not resembles_header(rows[header_index]):
            column_numbers = _make_column_names([""] * column_count)
            return CsvLayout(delimiter, column_numbers, 0, has_header=False, has_expected_column=False)

    # The row found may name groups of columns. Then the real header follows it, and data follows that.
    next_index = header_index + 1
    resemblances = [resembles_header(row) for row in rows[next_index : next_index + 3]]
    if next_index in (expected_indices or candidate_indices) and resemblances == [True, False, False]:
        header_index = next_index
    column_names = _make_column_names(rows[header_index])
    return CsvLayout(
        delimiter, column_names, header_index, has_header=True, has_expected_column=bool(expected_indices)
    )


def _estimate_column_count(rows: list[Row]) -> int:
    """Return the most frequent row width. Rows of several cells count double, and the wider wins a tie."""
    row_counts = Counter(map(len, rows))
    return max(row_counts, key=lambda width: (row_counts[width] * min(width, 2), width))


def _find_header_candidates(rows: list[Row], column_count: int) -> list[int]:
    """Return the indices of the leading rows that fill more than half as many cells as a typical row."""
    filled_counts = [sum(bool(cell.strip()) for cell in row) for row in rows]
    typical_count = median_high(
        count for count, row in zip(filled_counts, rows, strict=True) if len(row) == column_count
    )
    min_width = 1 if column_count == 1 else 2
    candidate_indices = [
        index
        for index, row in enumerate(rows[: MAX_PREAMBLE_ROWS + 1])
        if filled_counts[index] > typical_count / 2 and len(row) >= min_width
    ]
    return candidate_indices or [0]


def _has_repeated_cell(rows: list[Row], row_index: int) -> bool:
    """Return whether a different row has the same value in some column. A repeated header does not count."""
    row = rows[row_index]
    return any(
        cell and cell == other_cell
        for other_row in rows
        if other_row != row
        for cell, other_cell in zip(row, other_row, strict=False)
    )


def _make_column_names(header: Row) -> list[str]:
    """Return distinct names, using the column's number for an empty name and as a suffix for a duplicate."""
    names_by_normalized_name: dict[str, str] = {}
    for column_number, cell in enumerate(header, 1):
        name = cell.strip() or str(column_number)
        if normalize_column_name(name) in names_by_normalized_name:
            name = f"{name}_{column_number}"
        names_by_normalized_name[normalize_column_name(name)] = name
    return list(names_by_normalized_name.values())
