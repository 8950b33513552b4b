"""A sparse matrix format with 16 bits per entry, and the basic kernels over it.

Row i is `entries[offsets[i]:offsets[i + 1]]`, with its columns ascending and delta-encoded. An entry holds
the gap from the previous column in its upper 12 bits, and a weight from 1 to 15 in its lower 4. A gap of
4,096 or more is preceded by an escape entry of weight 0, whose gap is multiplied by 4,096.

Kernels that need a map from column to a small integer take `slots`: an int32 scratch array with one element
per column. It is all zeros on entry and, unless a kernel says otherwise, on return.
"""

import numpy as np
from numba import uint64
from numpy import float32

from ilk.arrays import FloatArray, IntArray, RaggedArray
from ilk.features.kernels import inline_kernel, kernel, prefetch_rows

WEIGHT_BITS = 4
GAP_BITS = 12
MAX_WEIGHT = (1 << WEIGHT_BITS) - 1  # also the mask of an entry's weight
MAX_COLUMNS = 1 << (2 * GAP_BITS)  # the largest gap that an escape entry and a normal entry can hold

NORM_SMOOTHING = 1.5  # added to a row's squared norm, so that an empty row's norm is not zero

# The last axis of the statistics that `sum_weighted_rows` returns.
WEIGHT_SUM = 0
SUPPORT = 1


@inline_kernel
def get_row_range(offsets: IntArray, row_id: int) -> range:
    """Return the positions of a row's entries. A slice would pay for reference counting."""
    return range(uint64(offsets[uint64(row_id)]), uint64(offsets[uint64(row_id) + uint64(1)]))


@inline_kernel
def decode_gap(entry: int) -> np.uint64:
    is_escape = (entry & MAX_WEIGHT) == 0
    return (uint64(entry) >> uint64(WEIGHT_BITS)) << uint64(GAP_BITS * is_escape)


@inline_kernel
def decode_weight(entry: int) -> float32:
    return float32(entry & MAX_WEIGHT)


@kernel
def _encode_sorted_keys(row_count: int, keys: IntArray) -> tuple[IntArray, IntArray]:
    """Return the offsets and entries for the sorted keys of `encode_rows`. An empty row's end offset is 0."""
    offsets = np.zeros(row_count + 1, np.uint32)
    entries = np.empty(2 * len(keys), np.uint16)
    entry_count = 0
    previous_column = 0
    for key in keys:
        row_id = key >> 32
        column = (key & 0xFFFFFFFF) >> WEIGHT_BITS
        continues_row = offsets[row_id + 1] > 0
        gap = column - previous_column * continues_row
        previous_column = column
        # To avoid a branch, the escape entry is always written, and overwritten if it is not needed.
        escape_gap = gap >> GAP_BITS
        entries[entry_count] = escape_gap << WEIGHT_BITS
        entry_count += escape_gap > 0
        entries[entry_count] = (gap << WEIGHT_BITS) | (key & MAX_WEIGHT)
        entry_count += 1
        offsets[row_id + 1] = entry_count
    return offsets, entries[:entry_count]


def encode_rows(row_count: int, row_ids: IntArray, columns: IntArray, weights: IntArray) -> RaggedArray:
    """Encode `row_count` rows from parallel arrays of entries in any order. Weights are from 1 to 15."""
    keys = (row_ids.astype(np.int64) << 32) | (columns.astype(np.int64) << WEIGHT_BITS) | weights
    keys.sort()
    offsets, entries = _encode_sorted_keys(row_count, keys)
    return RaggedArray(np.maximum.accumulate(offsets), entries)


@kernel
def decode_rows(offsets: IntArray, entries: IntArray) -> tuple[FloatArray, IntArray, IntArray]:
    """Return the rows as the (data, indices, indptr) arrays of `scipy.sparse.csr_array`."""
    capacity = offsets[-1] - offsets[0]
    weights = np.empty(capacity, float32)
    columns = np.empty(capacity, np.int32)
    csr_offsets = np.zeros(len(offsets), np.int32)
    nonzero_count = 0
    for row_id in range(len(offsets) - 1):
        column = uint64(0)
        for position in get_row_range(offsets, row_id):
            entry = entries[position]
            column += decode_gap(entry)
            weights[nonzero_count] = decode_weight(entry)
            columns[nonzero_count] = column
            nonzero_count += weights[nonzero_count] > 0  # an escape entry is overwritten
        csr_offsets[row_id + 1] = nonzero_count
    return weights[:nonzero_count], columns[:nonzero_count], csr_offsets


@inline_kernel
def clear_slots(slots: IntArray, columns: IntArray) -> None:
    for column in columns:
        slots[uint64(column)] = 0


@inline_kernel
def count_entries(offsets: IntArray, row_ids: IntArray) -> np.int64:
    """Return the total number of entries in the rows `row_ids`, including escape entries."""
    entry_count = np.int64(0)
    for row_id in row_ids:
        entry_count += np.int64(offsets[row_id + 1] - offsets[row_id])
    return entry_count


@kernel
def compute_row_norms(offsets: IntArray, entries: IntArray, row_ids: IntArray) -> FloatArray:
    """Return the smoothed L2 norm of each row in `row_ids`."""
    norms = np.empty(len(row_ids), float32)
    for index, row_id in enumerate(row_ids):
        prefetch_rows(offsets, entries, row_ids, index)
        squared_norm = float32(NORM_SMOOTHING)
        for position in get_row_range(offsets, row_id):
            weight = decode_weight(entries[position])
            squared_norm += weight * weight
        norms[index] = np.sqrt(squared_norm)
    return norms


@kernel
def sum_weighted_rows(
    offsets: IntArray,
    entries: IntArray,
    terms: IntArray,
    label_weights: FloatArray,
    label_count: int,
    slots: IntArray,
) -> tuple[IntArray, FloatArray]:
    """Sum the L2-normalized rows of `terms`, once for each of the first `label_count` labels.

    label_weights is (term_count, at least label_count). Each feature of these rows gets a slot from 1 up,
    which is left in `slots` for the caller to clear. Slot 0 stands for all other features.

    Returns the feature id of each slot, and statistics of shape (label_count, at least slot_count, 2):
    WEIGHT_SUM is the weighted sum, and SUPPORT is the total label weight of the terms with the feature.
    """
    norms = compute_row_norms(offsets, entries, terms)
    capacity = 1 + count_entries(offsets, terms)
    features = np.zeros(capacity, np.int32)
    statistics = np.zeros((label_count, capacity, 2), float32)
    last_slot = 0
    for index, term in enumerate(terms):
        for label in range(len(statistics)):
            label_weight = label_weights[index, label]
            if label_weight > 0:
                scale = label_weight / norms[index]
                feature = uint64(0)
                for position in get_row_range(offsets, term):
                    entry = entries[position]
                    feature += decode_gap(entry)
                    # Branchless, because the CPU cannot predict whether a feature is new.
                    is_new = slots[feature] == 0
                    last_slot += is_new
                    slot = uint64(slots[feature] + is_new * last_slot)
                    slots[feature] = slot
                    features[slot] = feature
                    weight = decode_weight(entry)
                    statistics[label, slot, WEIGHT_SUM] += scale * weight
                    statistics[label, slot, SUPPORT] += label_weight * min(weight, float32(1))
    return features[: last_slot + 1], statistics
