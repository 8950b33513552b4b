"""Choose the columns of a table, or the fields of JSON records, that hold the text, the title and the id."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from ilk.readers.context import ReadContext, format_truncated_list
from ilk.readers.input_stream import BadFileError

# The columns of ilk's own record format. A record's text is the first of these that is not null.
STANDARD_TEXT_COLUMNS = ("html", "markdown", "text", "items")
TITLE_COLUMNS = ("heading", "title", "subject", "headline")
ID_COLUMNS = ("id", "_id", "doc_id", "document_id")
METADATA_COLUMNS = ("url", "domain", "source")
_TEXT_COLUMN_NAMES = """
    text html markdown body content contents message review comment description abstract summary article post
    tweet sentence paragraph passage document transcript note notes feedback answer response selftext story
"""
_TEXT_COLUMN_WORDS = frozenset(_TEXT_COLUMN_NAMES.split())

_NULL_STRINGS = frozenset(
    ["", "null", "NULL", "NaN", "nan", "N/A", "n/a", "NA", "#N/A", "None", "\\N", "<NA>"]
)
MAX_NULL_LENGTH = 8  # characters, including padding; longer strings are not looked up
MAX_NESTING_DEPTH = 6  # levels of a record that are searched for fields

MIN_PROSE_WORDS = 4  # mean words per value of a column of prose
PROSE_SAMPLE_LENGTH = 200  # characters of each value that are examined
_JAPANESE_CHARACTER = re.compile("[\u3041-\u30ff\u4e00-\u9fff]")
_JAPANESE_CHARACTERS_PER_WORD = 2

_MAX_LISTED_COLUMNS = 30  # in an error message
_MAX_LISTED_NAME_LENGTH = 60


class ColumnSelection(NamedTuple):
    """The normalized names of the columns to read, each in order of preference."""

    text_columns: tuple[str, ...]
    title_columns: tuple[str, ...]
    id_columns: tuple[str, ...]


@lru_cache(maxsize=1 << 12)
def normalize_column_name(name: object) -> str:
    """Return `name` in lowercase, with underscores in place of spaces and hyphens."""
    folded_name = unicodedata.normalize("NFKC", str(name)).strip().casefold()
    return re.sub(r"[\s-]+", "_", folded_name)


def is_text_column_name(column: str) -> bool:
    """Return whether the last word of a normalized name suggests text: body, review_text, post.content."""
    last_word = re.split(r"[._]", column)[-1]
    return last_word in _TEXT_COLUMN_WORDS or column == "items"


def is_null(value: object) -> bool:
    """Return whether `value` is a missing value in the notation of any common tool."""
    if isinstance(value, str):
        return len(value) <= MAX_NULL_LENGTH and value.strip() in _NULL_STRINGS
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def flatten_record(value: object, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Yield (path, scalar) for a nested record. A path is like "post.body"; a list's elements share one."""
    if isinstance(value, Mapping) and depth < MAX_NESTING_DEPTH:
        for name, child in value.items():
            column = normalize_column_name(name)
            yield from flatten_record(child, f"{path}.{column}" if path else column, depth + 1)
    elif isinstance(value, list) and value and depth < MAX_NESTING_DEPTH:
        for element in value:
            yield from flatten_record(element, path, depth + 1)
    else:
        yield path, value


def select_columns(
    sample: list[Mapping[Any, Any]], display_name: str, context: ReadContext
) -> ColumnSelection:
    """Return the columns that `context` names, or else those that the `sample` of records suggests.

    Raise BadFileError if a named column is missing or the text column is ambiguous.
    `display_name` names the input in messages.
    """
    strings_by_column = _collect_strings(sample)
    requested_columns = [normalize_column_name(name) for name in context.text_fields]
    requested_id_columns = (normalize_column_name(context.id_field),) if context.id_field else ()
    for column in (*requested_columns, *requested_id_columns):
        if column not in strings_by_column:
            raise BadFileError(
                f'there is no column "{column}". The columns are {_format_columns(strings_by_column)}'
            )
    id_columns = requested_id_columns or ID_COLUMNS

    if requested_columns:
        text_columns, title_columns = _split_requested_columns(requested_columns)
    else:
        non_text_columns = (*TITLE_COLUMNS, *id_columns, *METADATA_COLUMNS)
        prose_columns = [
            column
            for column, strings in strings_by_column.items()
            if column not in non_text_columns and _is_prose(strings)
        ]
        text_columns = _infer_text_columns(strings_by_column, prose_columns)
        if not text_columns:
            raise BadFileError(
                "it is not clear which column holds the text. "
                f"Name one or more with --text-field: {_format_columns(strings_by_column)}"
            )
        title_columns = [] if text_columns[0] in TITLE_COLUMNS else list(TITLE_COLUMNS)
        for column in prose_columns:
            if column not in text_columns:
                context.report_skipped(
                    "column", f'"{column}" of {display_name}', "of more text, which --text-field can add"
                )

    for column in (*title_columns, *text_columns):
        if strings_by_column.get(column):
            context.text_columns[column] = None
    return ColumnSelection(tuple(text_columns), tuple(title_columns), id_columns)


def _collect_strings(records: list[Mapping[Any, Any]]) -> dict[str, list[str]]:
    """Return the non-null strings of every column. A column without strings has an empty list."""
    strings_by_column: dict[str, list[str]] = defaultdict(list)
    for record in records:
        for column, value in flatten_record(record):
            strings = strings_by_column[column]
            if isinstance(value, str) and not is_null(value):
                strings.append(value)
    return strings_by_column


def _split_requested_columns(requested_columns: list[str]) -> tuple[list[str], list[str]]:
    """Return (text columns, title columns). One title column is the title if another column gives text."""
    distinct_columns = list(dict.fromkeys(requested_columns))
    body_columns = [column for column in distinct_columns if column not in TITLE_COLUMNS]
    if not body_columns:
        return distinct_columns, []
    title_columns = [column for column in TITLE_COLUMNS if column in distinct_columns][:1]
    other_title_columns = [
        column for column in requested_columns if column in TITLE_COLUMNS and column not in title_columns
    ]
    return body_columns + other_title_columns, title_columns


def _infer_text_columns(strings_by_column: dict[str, list[str]], prose_columns: list[str]) -> list[str]:
    """Return the columns that hold the text, or an empty list if the choice is ambiguous."""
    filled_standard_columns = {column for column in STANDARD_TEXT_COLUMNS if strings_by_column.get(column)}
    # Orders have "items" too, so that column is a list to import only if no other column holds prose.
    if any(column != "items" for column in prose_columns):
        filled_standard_columns.discard("items")
    if filled_standard_columns:
        return list(STANDARD_TEXT_COLUMNS)

    text_named_columns = [column for column in strings_by_column if is_text_column_name(column)]
    if candidates := [column for column in text_named_columns if strings_by_column[column]]:
        largest = max(candidates + prose_columns, key=lambda column: sum(map(len, strings_by_column[column])))
        has_competitor = any(column in prose_columns and column != largest for column in candidates)
        return [largest] if largest in candidates and not has_competitor else []
    if prose_columns:
        return prose_columns if len(prose_columns) == 1 else []

    # The sample has no text, but later records may.
    if any(column in strings_by_column for column in STANDARD_TEXT_COLUMNS):
        return list(STANDARD_TEXT_COLUMNS)
    fallback_columns = text_named_columns or [
        column for column in TITLE_COLUMNS if column in strings_by_column
    ]
    if not fallback_columns and len(strings_by_column) == 1:
        fallback_columns = [
            column for column in strings_by_column if column not in (*ID_COLUMNS, *METADATA_COLUMNS)
        ]
    return fallback_columns[:1]


def _is_prose(strings: list[str]) -> bool:
    """Return whether `strings` average MIN_PROSE_WORDS words, and most consist mainly of letters."""
    word_count = 0
    alphabetic_count = 0
    for string in strings:
        prefix = string[:PROSE_SAMPLE_LENGTH]
        word_count += prefix.count(" ") + 1
        word_count += len(_JAPANESE_CHARACTER.findall(prefix)) // _JAPANESE_CHARACTERS_PER_WORD
        if sum(map(str.isalpha, prefix)) > len(prefix) / 2:
            alphabetic_count += 1
    return word_count >= MIN_PROSE_WORDS * len(strings) and alphabetic_count > len(strings) / 2


def _format_columns(columns: Iterable[str]) -> str:
    quoted_names = [f'"{column[:_MAX_LISTED_NAME_LENGTH]}"' for column in columns]
    return format_truncated_list(quoted_names, _MAX_LISTED_COLUMNS) or "none"
