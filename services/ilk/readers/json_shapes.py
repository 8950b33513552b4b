"""Extract the records from JSON that is one object, as APIs and data frame libraries write it."""

from typing import Any

from ilk.readers.columns import is_text_column_name, normalize_column_name

MIN_KEYED_TEXTS = 30  # fewer strings in an object may be the fields of one record, and not texts by id
# In a wrapper, one list holds nearly all the data, and any text beside the list only describes it.
MIN_RECORD_LIST_FRACTION = 0.9  # of the size of all candidate lists
MAX_DESCRIPTION_LENGTH = 200  # characters
MIN_LIST_TO_DESCRIPTION_RATIO = 10
_TEXT_LIST_NAMES = ("texts", "documents", "data")


def extract_wrapped_records(value: object) -> list[Any] | None:
    """Return the records inside `value`, or None if it is itself one record."""
    if not isinstance(value, dict):
        return None
    return _extract_table_rows(value) or _find_record_list(value)


def _extract_table_rows(table: dict[str, Any]) -> list[Any] | None:
    """Return the rows of a table that is stored by column or by id, or None if `table` is not one."""
    values = list(table.values())
    value_types = set(map(type, values))
    has_text_column = any(is_text_column_name(normalize_column_name(name)) for name in table)

    if value_types == {dict} and all(value.keys() == values[0].keys() for value in values):
        inner_keys = values[0].keys()
        if has_text_column or all(map(str.isdecimal, inner_keys)):  # {column: {id: cell}}
            rows_by_id = {
                row_id: {column: table[column][row_id] for column in table} for row_id in inner_keys
            }
            return _attach_ids(rows_by_id)
        return _attach_ids(table) if len(table) > 1 else None  # {id: {column: cell}}

    if value_types == {list}:
        has_equal_lengths = len(set(map(len, values))) == 1
        if has_equal_lengths and has_text_column and "items" not in table:  # {column: [cell]}
            return [dict(zip(table, row, strict=True)) for row in zip(*values, strict=True)]
        if "columns" in table and "data" in table:  # pandas' orient="split"
            columns = list(map(str, table["columns"]))
            return [
                dict(zip(columns, row, strict=False)) if isinstance(row, list) else row
                for row in table["data"]
            ]

    is_large_string_map = value_types == {str} and len(table) >= MIN_KEYED_TEXTS
    if is_large_string_map and "text" not in map(normalize_column_name, table):  # {id: text}
        return _attach_ids({row_id: {"text": text} for row_id, text in table.items()})
    return None


def _attach_ids(records_by_id: dict[str, dict[str, Any]]) -> list[Any]:
    """Return the records with their keys as ids, unless the keys are row numbers, which are not unique."""
    row_numbers = [str(row_index) for row_index in range(len(records_by_id))]
    if list(records_by_id) == row_numbers:
        return list(records_by_id.values())
    return [{"id": record_id} | record for record_id, record in records_by_id.items()]


def _find_record_list(wrapper: dict[str, Any]) -> list[Any] | None:
    """Return the records of a wrapper such as {"count": 2, "results": [...]}, or None if it is not one."""
    candidates = [
        value
        for name, value in wrapper.items()
        if isinstance(value, list)
        and value
        and (isinstance(value[0], dict) or normalize_column_name(name) in _TEXT_LIST_NAMES)
    ]
    sizes = [len(repr(candidate)) for candidate in candidates]
    largest_size = max(sizes, default=0)
    if largest_size <= MIN_RECORD_LIST_FRACTION * sum(sizes):
        return None
    length_limit = min(MAX_DESCRIPTION_LENGTH, largest_size / MIN_LIST_TO_DESCRIPTION_RATIO)
    for name, value in wrapper.items():
        if (
            isinstance(value, str)
            and len(value) >= length_limit
            and is_text_column_name(normalize_column_name(name))
        ):
            return None
    return candidates[sizes.index(largest_size)]
