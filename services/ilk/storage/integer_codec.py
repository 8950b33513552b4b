"""A variable-length bit code for mostly small integers, in blocks that can be decoded independently.

A block starts with a header: the bit length of its largest value. The bit length selects 16 buckets of
increasing width that cover the values. Each value is then coded as its bucket index, followed by its
offset within that bucket. Bits fill each 64-bit word from the least significant end.

The kernels index with unsigned integers, which spares Numba its check for negative indices, and multiply
by booleans in place of branches.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, njit, uint64
from numpy.typing import NDArray

from ilk.arrays import IntArray, RaggedArray, find_row_offsets, sort_unique, stored_as
from ilk.storage.compression import compute_block_starts

ROWS_PER_BLOCK = 16
ASCENDING_VALUES_PER_BLOCK = 32

_WORD_BITS = 64
_PADDING_WORDS = 2  # each read or write touches two words
_HEADER_BITS = 5  # a bit length from 0 to 31
_BUCKET_BITS = 4
_WIDTH_EXPONENT = 1.5  # with it, values that follow Zipf's law fill the buckets about evenly

# Both tables have shape (bit length, bucket): the bits of an offset in the bucket, and its first value.
_BUCKET_WIDTHS = np.rint(
    np.arange(1 << _HEADER_BITS)[:, None] * np.linspace(0, 1, 1 << _BUCKET_BITS) ** _WIDTH_EXPONENT
).astype(np.int64)
_BUCKET_STARTS = np.cumsum(1 << _BUCKET_WIDTHS, axis=1) - (1 << _BUCKET_WIDTHS)


@njit(cache=True, nogil=True)
def _write_bits(words: NDArray[np.uint64], bit_position: int, code: int) -> None:
    """Append `code` at `bit_position`. All later bits of `words` must be zero."""
    word_index = uint64(bit_position >> 6)
    shift = uint64(bit_position & 63)
    words[word_index] |= uint64(code) << shift
    # Two shifts, because a single one by 64 bits is undefined.
    words[word_index + uint64(1)] = (uint64(code) >> uint64(1)) >> (uint64(63) - shift)


@njit(inline="always")
def _read_bits(words: NDArray[np.uint64], bit_position: int) -> int:
    """Return the 64 bits that start at `bit_position`."""
    word_index = uint64(bit_position >> 6)
    shift = uint64(bit_position & 63)
    low_bits = words[word_index] >> shift
    high_bits = (words[word_index + uint64(1)] << uint64(1)) << (uint64(63) - shift)
    return int64(low_bits | high_bits)


@njit(cache=True, nogil=True)
def _encode_blocks(
    values: IntArray,
    value_offsets: IntArray,
    bit_lengths: IntArray,
    is_delta_encoded: bool,
    bit_offsets: IntArray,
    words: NDArray[np.uint64],
) -> None:
    """Encode the blocks of `values` that `value_offsets` delimits, filling `bit_offsets` and `words`."""
    bit_position = 0
    for block_index, bit_length in enumerate(bit_lengths):
        _write_bits(words, bit_position, int64(bit_length))
        bit_position += _HEADER_BITS
        previous_value = 0
        for value in values[value_offsets[block_index] : value_offsets[block_index + 1]]:
            # The mask wraps a negative delta around.
            coded_value = (value - previous_value) & ((1 << bit_length) - 1)
            bucket = 0
            for step in (8, 4, 2, 1):  # binary search over the 16 buckets
                bucket += step * (_BUCKET_STARTS[bit_length, bucket + step] <= coded_value)
            offset_in_bucket = coded_value - _BUCKET_STARTS[bit_length, bucket]
            _write_bits(words, bit_position, (offset_in_bucket << _BUCKET_BITS) | bucket)
            bit_position += _BUCKET_BITS + _BUCKET_WIDTHS[bit_length, bucket]
            previous_value = value * is_delta_encoded
        bit_offsets[block_index + 1] = bit_position


@njit(cache=True, nogil=True)
def _decode_rows(
    bit_offsets: IntArray,
    first_rows: IntArray,
    words: NDArray[np.uint64],
    row_indices: IntArray,
    is_delta_encoded: bool,
    output_offsets: IntArray,
    output_values: IntArray,
) -> None:
    """Decode the rows `row_indices` into the ragged array (`output_offsets`, `output_values`)."""
    current_row = block_end_row = bit_position = bit_length = value = output_length = 0
    for output_row, target_row in enumerate(row_indices):
        if not current_row <= target_row < block_end_row:
            block_index = np.searchsorted(first_rows, target_row, "right") - 1
            current_row = first_rows[block_index]
            block_end_row = first_rows[block_index + 1]
            bit_length = _read_bits(words, bit_offsets[block_index]) & ((1 << _HEADER_BITS) - 1)
            bit_position = bit_offsets[block_index] + _HEADER_BITS
            value = 0
        while current_row <= target_row:
            code = _read_bits(words, bit_position)
            table_index = (uint64(bit_length), uint64(code & ((1 << _BUCKET_BITS) - 1)))
            offset_in_bucket = (code >> _BUCKET_BITS) & ((1 << _BUCKET_WIDTHS[table_index]) - 1)
            coded_value = _BUCKET_STARTS[table_index] + offset_in_bucket
            bit_position += _BUCKET_BITS + _BUCKET_WIDTHS[table_index]
            value = (value * is_delta_encoded + coded_value) & ((1 << bit_length) - 1)
            # A value of a skipped row is written too, and then overwritten by the next one.
            output_values[uint64(output_length)] = value
            output_length += current_row == target_row
            current_row += is_delta_encoded | (coded_value == 0)
        output_offsets[output_row + 1] = output_length


@stored_as("offsets", "first_rows", "data")
class PackedIntegers(NamedTuple):
    """Integers from 0 to 2**31 - 1, bit-packed for random access.

    Read the result of `from_rows` with `get_rows`, and the result of `from_ascending` with `get_values`.
    """

    offsets: IntArray  # the start of each block in `data`, in bits, then the end
    first_rows: IntArray  # the first row of each block, then the row count
    data: NDArray[np.uint64]

    @classmethod
    def from_rows(cls, values: IntArray) -> PackedIntegers:
        """Encode `values`, a concatenation of zero-terminated rows."""
        row_offsets = find_row_offsets(values)
        first_rows = compute_block_starts(len(row_offsets) - 1, ROWS_PER_BLOCK)
        return cls._from_blocks(values, row_offsets[first_rows], first_rows, is_delta_encoded=False)

    @classmethod
    def from_ascending(cls, values: IntArray) -> PackedIntegers:
        """Delta-encode `values`, each as a row of its own. A decrease is valid, but takes more bits."""
        first_rows = compute_block_starts(len(values), ASCENDING_VALUES_PER_BLOCK)
        return cls._from_blocks(values, first_rows, first_rows, is_delta_encoded=True)

    @classmethod
    def _from_blocks(
        cls, values: IntArray, value_offsets: IntArray, first_rows: IntArray, is_delta_encoded: bool
    ) -> PackedIntegers:
        block_maxima = np.maximum.reduceat(values, value_offsets[:-1])
        _, bit_lengths = np.frexp(block_maxima)
        bit_offsets = np.zeros(len(value_offsets), np.int64)
        words = np.zeros(len(values) + _PADDING_WORDS, np.uint64)
        _encode_blocks(
            values.astype(np.int32), value_offsets, bit_lengths, is_delta_encoded, bit_offsets, words
        )
        word_count = bit_offsets[-1] // _WORD_BITS + _PADDING_WORDS if len(values) else 0
        # The last offset includes the padding, so that `concatenate_blocks` can append another array.
        bit_offsets[-1] = _WORD_BITS * word_count
        return cls(bit_offsets, first_rows, words[:word_count])

    def get_rows(self, row_indices: IntArray) -> RaggedArray:
        """Return these rows, each with its terminating zero. `row_indices` must be distinct."""
        block_ends = sort_unique(self.first_rows.searchsorted(row_indices, "right"))
        bit_count = (self.offsets[block_ends] - self.offsets[block_ends - 1]).sum()
        max_value_count = bit_count // _BUCKET_BITS  # no code is shorter than its bucket index
        return self._decode(row_indices, max_value_count, is_delta_encoded=False)

    def get_values(self, indices: IntArray) -> IntArray:
        """Return the values at `indices`."""
        return self._decode(indices, len(indices), is_delta_encoded=True).values

    def _decode(self, row_indices: IntArray, max_value_count: int, is_delta_encoded: bool) -> RaggedArray:
        offsets = np.zeros(len(row_indices) + 1, np.int64)
        values = np.empty(max_value_count, np.int32)
        _decode_rows(*self, row_indices.astype(np.int64), is_delta_encoded, offsets, values)
        return RaggedArray(offsets, values[: offsets[-1]])
