"""Kernels for matrices whose features are themselves terms: how strongly one term has another as a feature.

`offsets`, `entries` and `slots` are described in `sparse_rows`.
"""

import numpy as np
from numba import uint64

from ilk.arrays import FloatArray, IntArray
from ilk.features.kernels import kernel, prefetch_rows
from ilk.features.query import MEMBER
from ilk.features.sparse_rows import (
    WEIGHT_SUM,
    clear_slots,
    decode_gap,
    decode_weight,
    get_row_range,
    sum_weighted_rows,
)


@kernel
def gather_weights(
    offsets: IntArray, entries: IntArray, candidates: IntArray, features: IntArray, slots: IntArray
) -> FloatArray:
    """Return the weights of the ascending `features` in each candidate's row.

    The result is (feature_count, candidate_count).
    """
    weights = np.zeros((len(features) + 1, len(candidates)), np.float32)  # by slot; slot 0 is unused
    for feature_index, feature in enumerate(features):
        slots[feature] = feature_index + 1
    max_feature = uint64(features[-1] if len(features) else 0)
    for candidate_index, candidate in enumerate(candidates):
        prefetch_rows(offsets, entries, candidates, candidate_index)
        column = uint64(0)
        for position in get_row_range(offsets, candidate):
            entry = entries[position]
            column += decode_gap(entry)
            if column > max_feature:
                break
            if slots[column]:
                weights[slots[column], candidate_index] += decode_weight(entry)
    clear_slots(slots, features)
    return weights[1:]


@kernel
def compute_association(
    offsets: IntArray,
    entries: IntArray,
    candidates: IntArray,
    terms: IntArray,
    label_weights: FloatArray,
    slots: IntArray,
) -> FloatArray:
    """Return, for each label, the label-weighted sum of the columns `terms` in each candidate's row.

    label_weights is (term_count, label_count), and the result is (label_count, candidate_count).
    A candidate's own column is skipped.
    """
    association = np.zeros((label_weights.shape[1], len(candidates)), np.float32)
    max_term = uint64(terms.max())
    for term_index, term in enumerate(terms):
        slots[term] = term_index + 1
    for candidate_index, candidate in enumerate(candidates):
        prefetch_rows(offsets, entries, candidates, candidate_index)
        column = uint64(0)
        for position in get_row_range(offsets, candidate):
            entry = entries[position]
            column += decode_gap(entry)
            if column > max_term:
                break
            if slots[column] and column != uint64(candidate):
                for label in range(len(association)):
                    label_weight = label_weights[slots[column] - 1, label]
                    association[label, candidate_index] += label_weight * decode_weight(entry)
    clear_slots(slots, terms)
    return association


@kernel
def compute_reverse_association(
    offsets: IntArray,
    entries: IntArray,
    candidates: IntArray,
    members: IntArray,
    label_weights: FloatArray,
    slots: IntArray,
) -> FloatArray:
    """Return each candidate's weight as a column of the weighted sum of the members' normalized rows."""
    features, statistics = sum_weighted_rows(offsets, entries, members, label_weights, 1, slots)
    association = np.empty(len(candidates), np.float32)
    for candidate_index, candidate in enumerate(candidates):
        association[candidate_index] = statistics[MEMBER, slots[candidate], WEIGHT_SUM]
    clear_slots(slots, features)
    return association
