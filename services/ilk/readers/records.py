"""Convert records (table rows, JSON values, Python objects) to documents."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from ilk.parsers.document import Document
from ilk.readers.columns import (
    ID_COLUMNS,
    MAX_NULL_LENGTH,
    STANDARD_TEXT_COLUMNS,
    TITLE_COLUMNS,
    ColumnSelection,
    flatten_record,
    is_null,
    normalize_column_name,
    select_columns,
)
from ilk.readers.context import (
    EXCEEDS_RECORD_LIMIT,
    MAX_NAME_LENGTH,
    MAX_RECORD_LENGTH,
    ReadContext,
    format_truncated_list,
)

MAX_ID_LENGTH = 2000  # characters
# The first records of an input decide which columns are read. The sample ends at either limit.
MAX_SAMPLE_RECORDS = 200
MAX_SAMPLE_CHARACTERS = 2_000_000
MAX_LISTED_FIELDS = 20  # in an error message

_SIMPLE_RECORD_FIELDS = {"id", "title", "text"}

# (position, record). The position is for messages: a line number, a record number or a pandas index label.
type PositionedRecord = tuple[Any, Any]


def convert_records(
    records: Iterable[PositionedRecord],
    display_name: str,
    position_unit: str,
    make_id: Callable[[int, str], str],
    context: ReadContext,
) -> Iterator[Document]:
    """Yield a document for each record that has text. A record is a dictionary, a string or None.

    Messages locate a record as "`display_name`, `position_unit` position". For a record without an id,
    `make_id` receives its number from 1 and its text.
    """
    records = iter(records)
    sample = _take_sample(records)
    if not sample:
        return
    sample_dicts: list[Mapping[Any, Any]] = [record for _, record in sample if isinstance(record, dict)]
    if not sample_dicts or any(isinstance(record, str) for _, record in sample):
        sample_dicts.append({"text": "A bare string is a text."})
    converter = _RecordConverter(select_columns(sample_dicts, display_name, context), context)

    def format_location(position: object) -> str:
        return f"{display_name}, {position_unit} {position}"

    for record_number, (position, record) in enumerate(chain(sample, records), 1):
        try:
            document = converter.convert_record(record)
        except (ValueError, RecursionError) as error:
            context.report_bad_record(format_location(position), str(error))
            continue
        if not document.text:
            if not document.title:
                context.report_skipped("record", format_location(position), "with no text")
                continue
            context.add_notice("Read only the title of {} with no text", "record", format_location(position))
        yield document if document.id else document._replace(id=make_id(record_number, document.text))


def _take_sample(records: Iterator[PositionedRecord]) -> list[PositionedRecord]:
    sample = []
    character_count = 0
    for position, record in records:
        sample.append((position, record))
        character_count += sum(len(value) for _, value in flatten_record(record) if isinstance(value, str))
        if len(sample) == MAX_SAMPLE_RECORDS or character_count > MAX_SAMPLE_CHARACTERS:
            break
    return sample


class _RecordConverter:
    """Converts the records of one input, whose `columns` have been selected."""

    def __init__(self, columns: ColumnSelection, context: ReadContext) -> None:
        self._columns = columns
        self._required_id_field = context.id_field
        self._nested_columns = [
            column for column in (*columns.text_columns, *columns.id_columns) if "." in column
        ]
        self._has_default_columns = columns == ColumnSelection(
            STANDARD_TEXT_COLUMNS, TITLE_COLUMNS, ID_COLUMNS
        )
        self._joins_text_columns = bool(context.text_fields) and len(columns.text_columns) > 1

    def convert_record(self, record: Any) -> Document:
        """Return the document, with an empty id if the record has none. Raise ValueError if it is bad."""
        if self._is_simple_record(record):
            title = record.get("title")
            return Document(
                record["id"].strip(), record["text"].strip(), "" if is_null(title) else title.strip()
            )
        if is_null(record):
            return Document("", "")
        fields = self._normalize_fields(record)
        text, markup = self._extract_text(fields)
        url = _get_first_value(fields, ["url"])
        document_id = _get_first_value(fields, self._columns.id_columns)
        if self._required_id_field and not document_id and text:
            raise ValueError(f'its "{self._required_id_field}" is empty')
        if not document_id and markup == "html":
            document_id = url  # many posts may share a URL, but a page's URL is unique
        elif not document_id and markup == "list":
            document_id = _get_first_value(fields, ["source"])
        if len(text) > MAX_RECORD_LENGTH:
            raise ValueError(f"the text is {EXCEEDS_RECORD_LIMIT}")
        if len(document_id) > MAX_ID_LENGTH:
            raise ValueError(f"the id is longer than the limit of {MAX_ID_LENGTH:,} characters")
        title = _get_first_value(fields, self._columns.title_columns)
        domain = _get_first_value(fields, ["domain"])
        return Document(document_id, text, title, markup, domain or url)

    def _is_simple_record(self, record: Any) -> bool:
        """Return whether the fast path applies: most large corpora have only an id, a title and a text."""
        return (
            self._has_default_columns
            and type(record) is dict
            and record.keys() <= _SIMPLE_RECORD_FIELDS
            and type(record.get("text")) is type(record.get("id")) is type(record.get("title", "")) is str
            and MAX_NULL_LENGTH < len(record["text"]) <= MAX_RECORD_LENGTH
            and len(record["id"]) <= MAX_ID_LENGTH
            and not is_null(record["id"])
        )

    def _normalize_fields(self, record: object) -> dict[str, Any]:
        """Return the record's values by normalized column name, including the selected nested columns."""
        if isinstance(record, str):
            return {"text": record}
        if not isinstance(record, dict):
            raise ValueError('expected an object such as {"text": "..."}')
        fields = {normalize_column_name(name): value for name, value in record.items()}
        if len(fields) < len(record):  # names such as "Text" and "text" collided, so keep the text of both
            for column in set(self._columns.text_columns) & fields.keys():
                values = [value for name, value in record.items() if normalize_column_name(name) == column]
                fields[column] = values if len(values) > 1 else values[0]
        for column in self._nested_columns:
            values = [value for path, value in flatten_record(record) if path == column]
            root_column = column.partition(".")[0]
            if values:
                fields[column] = values if len(values) > 1 else values[0]
            elif root_column in fields and is_null(fields[root_column]):
                fields[column] = None
        return fields

    def _extract_text(self, fields: dict[str, Any]) -> tuple[str, str]:
        """Return (text, markup), as `Document` defines them."""
        text_columns = self._columns.text_columns
        present_columns = [column for column in text_columns if column in fields]
        if not present_columns:
            expected_column = "text" if text_columns == STANDARD_TEXT_COLUMNS else text_columns[0]
            field_names = format_truncated_list(list(fields), MAX_LISTED_FIELDS) or "no fields"
            raise ValueError(f'no "{expected_column}" field among {field_names}')
        filled_columns = [column for column in present_columns if not is_null(fields[column])]
        if not filled_columns:
            return "", ""
        if self._joins_text_columns and len(filled_columns) > 1:
            return "\n\n".join(_convert_to_text(fields[column], column) for column in filled_columns), ""
        column = filled_columns[0]
        if column == "items":
            return _join_list_items(fields[column]), "list"
        markup = column if column in ("html", "markdown") else ""
        return _convert_to_text(fields[column], column), markup


def _convert_to_text(value: object, column: str) -> str:
    """Return a string stripped, or a list of strings joined as paragraphs."""
    if is_null(value):
        return ""
    if isinstance(value, list):
        paragraphs = (_convert_to_text(element, column) for element in value)
        return "\n\n".join(filter(None, paragraphs))
    if not isinstance(value, str):
        raise ValueError(f'"{column}" is not a string')
    return value.strip()


def _join_list_items(items: object) -> str:
    """Return the value of an "items" field with one item per line."""
    if not isinstance(items, list) or not all(isinstance(item, str | int | float | None) for item in items):
        raise ValueError('"items" is not a list of strings')
    names = [" ".join(str(item).split()) for item in items if item is not None]
    if any(len(name) > MAX_NAME_LENGTH for name in names):
        raise ValueError(f"an item is longer than the limit of {MAX_NAME_LENGTH} characters")
    return "\n".join(filter(None, names))


def _get_first_value(fields: dict[str, Any], columns: Iterable[str]) -> str:
    """Return the first non-null value among `columns` as a string, or "" if there is none."""
    for column in columns:
        if column not in fields or is_null(fields[column]):
            continue
        value = fields[column]
        if isinstance(value, dict) and len(value) == 1:
            (value,) = value.values()  # MongoDB writes an id as {"$oid": "..."}
        if isinstance(value, float) and value.is_integer():
            value = int(value)  # pandas converts an integer column with a missing value to floats
        return str(value).strip()
    return ""
