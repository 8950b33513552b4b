"""Read documents from Python objects: strings, dictionaries, a data frame or one of its columns."""

from collections.abc import Iterator, Mapping
from typing import Any

from ilk.parsers.document import Document
from ilk.readers.context import ReadContext
from ilk.readers.input_stream import make_content_id
from ilk.readers.records import PositionedRecord, convert_records

OBJECTS_LABEL = "The data"  # takes the place of a file name in messages
ARROW_BATCH_SIZE = 1000  # rows


def read_objects(data: Any, context: ReadContext) -> Iterator[Document]:
    """Yield the documents in `data`. A default id uses the pandas index label, or else the index from 0."""
    index_labels = data.index if _is_pandas(data) else None

    def make_id(record_number: int, text: str) -> str:
        row_index = record_number - 1
        position = row_index if index_labels is None else index_labels[row_index]
        return make_content_id("row", position, text)

    return convert_records(_read_rows(data), OBJECTS_LABEL, "row", make_id, context)


def is_data_frame(data: object) -> bool:
    """Return whether `data` is a pandas, Polars or Arrow table, without importing those libraries."""
    return _is_pandas(data) or _is_polars(data) or _is_arrow(data)


def _is_pandas(data: object) -> bool:
    return hasattr(data, "iloc")


def _is_polars(data: object) -> bool:
    return hasattr(data, "iter_rows")


def _is_arrow(data: object) -> bool:
    return hasattr(data, "to_batches")


def _read_rows(data: Any) -> Iterator[PositionedRecord]:
    if _is_pandas(data):
        return _read_pandas_rows(data)
    if _is_polars(data):
        rows = data.iter_rows(named=True)
    elif _is_arrow(data):
        rows = (row for batch in data.to_batches(ARROW_BATCH_SIZE) for row in batch.to_pylist())
    else:
        rows = data
    return enumerate(map(_convert_to_builtin, rows))


def _read_pandas_rows(data: Any) -> Iterator[PositionedRecord]:
    frame = data.to_frame("text") if data.ndim == 1 else data
    if frame.index.name is not None:  # a named index holds the user's ids
        id_columns = {name: frame.index for name in ("id", str(frame.index.name)) if name not in frame}
        frame = frame.assign(**id_columns)
    frame = frame.astype(object)
    frame = frame.where(frame.notna(), None)
    for index_label, *cells in frame.itertuples(name=None):
        row = dict(zip(frame.columns, cells, strict=True))
        yield index_label, _convert_to_builtin(row)


def _convert_to_builtin(value: Any) -> Any:
    """Return `value` with Python's built-in types in place of those of NumPy and Arrow."""
    if isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {name: _convert_to_builtin(child) for name, child in value.items()}
    if hasattr(value, "as_py"):
        return value.as_py()
    return value.tolist() if hasattr(value, "tolist") else value
