"""Read Parquet files, one batch of rows at a time."""

from collections.abc import Iterator
from typing import Any

from ilk.parsers.document import Document
from ilk.readers.columns import ID_COLUMNS, normalize_column_name
from ilk.readers.input_stream import BadFileError, InputStream
from ilk.readers.records import convert_records

# Both are small, so that memory does not grow with the size of a row group.
BATCH_SIZE = 64  # rows
READ_BUFFER_SIZE = 1 << 20  # bytes


def read_parquet(stream: InputStream) -> Iterator[Document]:
    """Yield one document per row."""
    records = enumerate(_read_rows(stream), 1)
    return convert_records(records, stream.file.display_name, "row", stream.make_document_id, stream.context)


def _read_rows(stream: InputStream) -> Iterator[dict[str, Any]]:
    """Yield each row, with None in the columns that can hold neither the text nor the id."""
    import pyarrow
    from pyarrow import parquet

    context = stream.context
    requested_columns = set(
        map(normalize_column_name, (*context.text_fields, context.id_field or "", *ID_COLUMNS))
    )
    with stream.open_seekable() as file:
        try:
            parquet_file = parquet.ParquetFile(file, buffer_size=READ_BUFFER_SIZE, pre_buffer=False)
            row_groups = map(parquet_file.metadata.row_group, range(parquet_file.num_row_groups))
            stream.limit.add_decompressed_bytes(sum(row_group.total_byte_size for row_group in row_groups))
            # Vectors and images can be far larger than the text, so they are not loaded.
            schema = parquet_file.schema_arrow
            loaded_columns = [
                field.name
                for field in schema
                if normalize_column_name(field.name) in requested_columns
                or "string" in str(field.type)
                or field.type == pyarrow.null()
            ]
            null_fields = dict.fromkeys(name for name in schema.names if name not in loaded_columns)
            for batch in parquet_file.iter_batches(BATCH_SIZE, columns=loaded_columns, use_threads=False):
                stream.limit.add_decompressed_bytes(batch.nbytes)
                for row in batch.to_pylist():
                    yield null_fields | row
        except pyarrow.ArrowException as error:
            raise BadFileError(f"not a complete Parquet file ({error})") from None
