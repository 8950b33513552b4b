"""Array types and vectorized helpers that the build and the services share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BoolArray = NDArray[np.bool]
ByteArray = NDArray[np.uint8]
FloatArray = NDArray[np.floating]
HashArray = NDArray[np.uint64]
IntArray = NDArray[np.integer]

# Constants of SplitMix64. Hashes are stored in an index, so these are part of its format.
_FIRST_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SECOND_HASH_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_HASH_SHIFT = np.uint64(29)  # brings the well-mixed high bits of a product down to the low bits

_MAX_EXPONENT = 80  # exp(80) still fits in a float32
_MIN_NORM = 1e-12  # avoids a division by zero

_STORED_NAMES: dict[type, tuple[str, ...]] = {}


def stored_as[Record: type](*names: str) -> Callable[[Record], Record]:
    """Declare the name under which each field of a named tuple of arrays is stored, in field order.

    The names are part of the index format, so renaming a field must not change them.
    """

    def register(record_type: Record) -> Record:
        _STORED_NAMES[record_type] = names
        return record_type

    return register


def get_stored_names(record_type: type) -> tuple[str, ...]:
    """Return the names that `stored_as` declared for `record_type`."""
    return _STORED_NAMES[record_type]


def shift_array(values: Array, offset: int) -> Array:
    """Return an array whose element i is `values[i + offset]`, or zero where that is out of bounds."""
    shifted = np.zeros_like(values)
    if offset > 0:
        shifted[:-offset] = values[offset:]
    else:
        shifted[-offset:] = values[: max(len(values) + offset, 0)]
    return shifted


def find_true_runs(mask: BoolArray) -> tuple[IntArray, IntArray]:
    """Return the start and the exclusive end of each run of consecutive true values in `mask`."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def lengths_to_offsets(lengths: IntArray) -> IntArray:
    """Return the start of each row when rows of these `lengths` are concatenated, then the total length."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def find_row_offsets(values: IntArray) -> IntArray:
    """Return the start of each zero-terminated row of `values`, then the end of the last row."""
    return np.append(0, np.flatnonzero(values == 0) + 1)


def expand_ranges(starts: IntArray, ends: IntArray) -> tuple[IntArray, IntArray]:
    """Return the integers of every range `[starts[i], ends[i])` concatenated, and the i of each integer."""
    lengths = ends.astype(np.int64) - starts
    range_indices = np.repeat(np.arange(len(starts)), lengths)
    shifts = starts - lengths_to_offsets(lengths)[:-1]
    return np.arange(len(range_indices)) + shifts[range_indices], range_indices


def combine_hashes(state: Array | int, values: Array) -> HashArray:
    """Return the 64-bit hash of each of `values` combined with `state`, the same on every machine."""
    hashes = (values.astype(np.uint64) + np.asarray(state, np.uint64)) * _FIRST_HASH_MULTIPLIER
    hashes ^= hashes >> _HASH_SHIFT
    return hashes * _SECOND_HASH_MULTIPLIER


def pack_pairs(high: IntArray, low: IntArray) -> IntArray:
    """Pack pairs of 32-bit integers into int64 keys that sort by `high` and then by `low`."""
    return (high.astype(np.int64) << 32) | low


def unpack_pairs(keys: IntArray) -> tuple[IntArray, IntArray]:
    """Return the `high` and `low` arrays that `pack_pairs` made `keys` from."""
    return keys >> 32, keys & 0xFFFFFFFF


def find_group_starts(sorted_values: Array) -> IntArray:
    """Return the index of the first occurrence of each distinct value of `sorted_values`."""
    is_start = np.concatenate([[True], sorted_values[1:] != sorted_values[:-1]])
    return np.flatnonzero(is_start[: len(sorted_values)])  # the slice handles an empty array


def sort_unique(values: Array) -> Array:
    """Return the distinct `values`, sorted. Sorting is many times faster than the hashing of `np.unique`."""
    sorted_values = np.sort(values)
    return sorted_values[find_group_starts(sorted_values)]


def search_sorted(sorted_values: Array, queries: Array) -> IntArray:
    """Return the index in `sorted_values` of each of `queries`, or -1 for one that is absent."""
    if not len(sorted_values):
        return np.full(len(queries), -1)
    indices = np.minimum(np.searchsorted(sorted_values, queries), len(sorted_values) - 1)
    return np.where(sorted_values[indices] == queries, indices, -1)


def sample_evenly(values: Array, count: int) -> Array:
    """Return at most `count` evenly spaced elements of `values`."""
    if len(values) <= count:
        return values
    return values[np.arange(count) * len(values) // count]


def select_top_k(scores: Array, count: int) -> IntArray:
    """Return the indices of the `count` highest `scores`, highest first. Ties go to the lower index."""
    if 0 < count < len(scores):
        threshold = np.partition(scores, -count)[-count]
        candidates = np.flatnonzero(scores >= threshold)
        return candidates[np.argsort(-scores[candidates], kind="stable")[:count]]
    return np.argsort(-scores, kind="stable")[:count]


def sigmoid(values: Array) -> FloatArray:
    """Return 1 / (1 + exp(-values)). `scipy.special.expit` would take a tenth of a second to import."""
    return 1 / (1 + np.exp(np.minimum(-values, _MAX_EXPONENT)))


def normalize_l2(vectors: Array) -> FloatArray:
    """Return `vectors` scaled to unit length along the last axis. A zero vector stays zero."""
    norms = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return vectors / np.maximum(norms, _MIN_NORM)[..., None]


def make_batch_slices(count: int, size: int = 500_000) -> list[slice]:
    """Return at least one slice of `size` rows, and enough to cover `count` rows.

    Batches bound the memory of a computation whose temporary arrays are far larger than its result.
    """
    return [slice(start, start + size) for start in range(0, max(count, 1), size)]


@stored_as("offsets", "values")
class RaggedArray(NamedTuple):
    """Rows of different lengths: row i is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: IntArray  # (row_count + 1,)
    values: Array

    @classmethod
    def from_row_indices(cls, row_indices: IntArray, values: Array, row_count: int) -> RaggedArray:
        """Put `values[i]` into row `row_indices[i]`. Values keep their order within a row."""
        row_lengths = np.bincount(row_indices, minlength=row_count)
        order = np.argsort(row_indices, kind="stable")
        return cls(lengths_to_offsets(row_lengths), values[order])

    @classmethod
    def concatenate(cls, arrays: Sequence[RaggedArray]) -> RaggedArray:
        """Return the rows of all `arrays`, in order."""
        row_lengths = np.concatenate([np.diff(array.offsets) for array in arrays])
        return cls(lengths_to_offsets(row_lengths), np.concatenate([array.values for array in arrays]))

    @property
    def row_indices(self) -> IntArray:
        """The row index of each element of `values`."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def get_row(self, row_index: int) -> Array:
        return self.values[self.offsets[row_index] : self.offsets[row_index + 1]]

    def take_rows(self, row_indices: IntArray) -> RaggedArray:
        """Return a ragged array whose row i is row `row_indices[i]` of this one."""
        values, _ = self.gather_rows(row_indices)
        return RaggedArray(lengths_to_offsets(np.diff(self.offsets)[row_indices]), values)

    def gather_rows(self, row_indices: IntArray) -> tuple[Array, IntArray]:
        """Return the values of these rows concatenated, and each value's index into `row_indices`."""
        positions, source_indices = expand_ranges(self.offsets[row_indices], self.offsets[row_indices + 1])
        return self.values[positions], source_indices


@stored_as("keys", "sums", "examples")
class KeyedSums(NamedTuple):
    """The result of a group-by-key sum, with one example row for each key."""

    keys: Array  # (key_count,), sorted and distinct
    sums: Array  # (key_count, ...)
    examples: Array  # (key_count, ...); it has no columns if there are no examples

    @classmethod
    def from_rows(cls, keys: Array, amounts: Array, examples: Array | None = None) -> KeyedSums:
        """Sum the rows of `amounts` that share a key, and keep the first row of `examples` for each key."""
        order = np.argsort(keys, kind="stable")
        group_starts = find_group_starts(keys[order])
        sums = np.add.reduceat(amounts[order], group_starts, dtype=np.result_type(amounts, np.int32))
        first_rows = order[group_starts]
        first_examples = np.empty((len(first_rows), 0)) if examples is None else examples[first_rows]
        return cls(keys[first_rows], sums, first_examples)

    def get_sums(self, keys: Array) -> Array:
        """Return the row of `sums` for each of `keys`, or zeros for a key that is absent."""
        indices = search_sorted(self.keys, keys)
        is_present = indices >= 0
        sums = np.zeros((len(keys), *self.sums.shape[1:]), self.sums.dtype)
        sums[is_present] = self.sums[indices[is_present]]
        return sums
