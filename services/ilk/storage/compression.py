"""Zstandard compression, of rows in blocks for random access, and of whole arrays."""

from collections.abc import Sequence
from compression import zstd
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ilk.arrays import Array, ByteArray, IntArray, find_row_offsets, lengths_to_offsets, stored_as
from ilk.storage.array_store import ArrayStore

ZSTD_LEVEL = 5
ROWS_PER_BLOCK = 128  # reading one row decompresses its whole block

# Whole arrays are compressed only within this size range. Most such arrays have a row for each term, so
# they dominate the index of a small corpus. A larger array stays memory-mapped, which lets processes share
# it and bounds the time to open an index.
MIN_COMPRESSED_BYTES = 1 << 12
MAX_COMPRESSED_BYTES = 1 << 23
MAX_COMPRESSION_RATIO = 0.85  # compressed size / original size; above it an array stays uncompressed
SAMPLE_LENGTH = 1 << 15  # elements that are compressed first, to estimate that ratio


def compress_values(values: Array) -> ByteArray:
    """Compress `values` with a byte shuffle: the first bytes of all elements, then the second, and so on.

    Bytes of the same significance are similar, so they compress better side by side.
    """
    element_bytes = np.ascontiguousarray(values).view(np.uint8).reshape(-1, values.itemsize)
    return np.frombuffer(zstd.compress(element_bytes.T.tobytes(), ZSTD_LEVEL), np.uint8)


def decompress_values(data: ByteArray, dtype: DTypeLike) -> Array:
    """Return the one-dimensional array of `dtype` that `compress_values` made `data` from."""
    item_size = np.dtype(dtype).itemsize
    byte_planes = np.frombuffer(zstd.decompress(data.data), np.uint8).reshape(item_size, -1)
    element_bytes = byte_planes if item_size == 1 else np.column_stack(list(byte_planes))
    return element_bytes.reshape(-1).view(dtype)


def compute_block_starts(row_count: int, rows_per_block: int) -> IntArray:
    """Return the first row of each block, then `row_count`."""
    return np.append(np.arange(0, row_count, rows_per_block), row_count)


@stored_as("offsets", "first_rows", "data")
class CompressedRows(NamedTuple):
    """Zero-terminated rows of bytes, compressed in blocks so that a few can be read without the rest."""

    offsets: IntArray  # the start of each block in `data`, then the end
    first_rows: IntArray  # the first row of each block, then the row count
    data: ByteArray

    @classmethod
    def from_rows(cls, values: ByteArray) -> CompressedRows:
        """Compress `values`, a concatenation of zero-terminated rows."""
        row_offsets = find_row_offsets(values)
        first_rows = compute_block_starts(len(row_offsets) - 1, ROWS_PER_BLOCK)
        blocks = [compress_values(values[start:end]) for start, end in pairwise(row_offsets[first_rows])]
        block_sizes = np.array([len(block) for block in blocks], np.int64)
        data = np.concatenate(blocks) if blocks else np.zeros(0, np.uint8)
        return cls(lengths_to_offsets(block_sizes), first_rows, data)

    def get_rows(self, row_indices: IntArray) -> bytes:
        """Return these rows concatenated, each with its terminator. Ascending `row_indices` are fastest."""
        block_indices = self.first_rows.searchsorted(row_indices, "right") - 1
        indices_in_block = row_indices - self.first_rows[block_indices]
        locations = zip(block_indices.tolist(), indices_in_block.tolist(), strict=True)
        rows: list[bytes] = []
        for block_index, block_locations in groupby(locations, itemgetter(0)):
            block = self.data[self.offsets[block_index] : self.offsets[block_index + 1]]
            block_rows = zstd.decompress(block.data).split(b"\0")
            rows.extend(block_rows[index_in_block] for _, index_in_block in block_locations)
        return b"\0".join([*rows, b""])


def concatenate_blocks(sources: Sequence[ArrayStore], name: str, output: ArrayStore) -> None:
    """Concatenate the `CompressedRows` or `PackedIntegers` named `name` of all `sources` into `output`."""
    output.save_concatenated(f"{name}.data", sources)
    output.save_concatenated_offsets(f"{name}.offsets", sources)
    output.save_concatenated_offsets(f"{name}.first_rows", sources)


class ArrayEncoding(NamedTuple):
    """How to restore a compressed array. A manifest stores it as a JSON list, in this field order."""

    dtype: str
    shape: tuple[int, ...]
    stored_dtype: str
    is_delta_encoded: bool


def compress_array(array: Array) -> tuple[ByteArray, ArrayEncoding] | None:
    """Return the compressed `array` and its encoding, or None if it is better left uncompressed.

    Non-negative integers are first delta-encoded if they ascend, and narrowed to the smallest dtype.
    """
    if not MIN_COMPRESSED_BYTES <= array.nbytes <= MAX_COMPRESSED_BYTES:
        return None
    values = array.reshape(-1)
    is_ascending = False
    if array.dtype.kind in "iu" and values.min() >= 0:
        is_ascending = bool((values[1:] >= values[:-1]).all())
        if is_ascending:
            values = np.diff(values, prepend=values.dtype.type(0))
        values = values.astype(np.min_scalar_type(values.max()))

    sample_start = max(len(values) - SAMPLE_LENGTH, 0) // 2
    sample = values[sample_start : sample_start + SAMPLE_LENGTH]
    if len(compress_values(sample)) > MAX_COMPRESSION_RATIO * len(sample) * array.itemsize:
        return None
    encoding = ArrayEncoding(array.dtype.str, array.shape, values.dtype.str, is_ascending)
    return compress_values(values), encoding


def decompress_array(data: ByteArray, encoding: ArrayEncoding) -> Array:
    """Return the array that `compress_array` made `data` and `encoding` from, read-only."""
    array = decompress_values(data, encoding.stored_dtype).astype(encoding.dtype, copy=False)
    if encoding.is_delta_encoded:
        array = array.cumsum(dtype=encoding.dtype)
    array = array.reshape(encoding.shape)
    # Memory-mapped arrays are read-only. Numba would compile each kernel again for a writable array.
    array.flags.writeable = False
    return array
