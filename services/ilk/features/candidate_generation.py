"""Kernels for candidate generation: select a class's top features, then score the terms that have them.

This is term-at-a-time score accumulation over an inverted index. `offsets`, `entries` and `slots` are
described in `sparse_rows`.
"""

import numpy as np
from numba import uint64
from numpy import float32

from ilk.arrays import FloatArray, IntArray
from ilk.features.kernels import inline_kernel, kernel, prefetch_rows
from ilk.features.sparse_rows import (
    SUPPORT,
    WEIGHT_SUM,
    clear_slots,
    decode_gap,
    decode_weight,
    sum_weighted_rows,
)

# A histogram bucket is a float32's 8 exponent bits and the first 5 of its 23 fraction bits.
_BUCKET_COUNT = 1 << (8 + 5)
_BUCKET_SHIFT = 23 - 5

_EPSILON = 1e-20  # avoids a division by zero
_MIN_FEATURE_WEIGHT = 1e-12  # positive, because a score of zero marks a term that has not been seen


@inline_kernel
def _get_bucket(float_bits: int) -> int:
    return (float_bits >> _BUCKET_SHIFT) & (_BUCKET_COUNT - 1)


@kernel
def select_approximate_top_k(values: FloatArray, count: int) -> IntArray:
    """Return the ascending indices of the `count` highest values above zero. `values` is float32.

    The threshold comes from a histogram of the values' leading bits, so values within about 2% of it are
    ties. A tie goes to the lower index.
    """
    value_bits = values.view(np.int32)
    histogram = np.zeros(_BUCKET_COUNT, np.int32)
    threshold = 0
    for bits in value_bits:
        histogram[uint64(_get_bucket(bits))] += 1
        threshold = max(threshold, _get_bucket(bits))
    positive_count = len(value_bits) - histogram[0]
    if positive_count <= count:
        threshold = 0
    count_above = 0
    while threshold > 0 and count_above + histogram[threshold] <= count:
        count_above += histogram[threshold]
        threshold -= 1

    remaining_ties = count - count_above if threshold > 0 else 0
    selected = np.empty(min(count, len(values)), np.int32)
    selected_count = 0
    for index, bits in enumerate(value_bits):
        bucket = _get_bucket(bits)
        if bucket < threshold:
            continue
        if bucket == threshold:
            if remaining_ties <= 0:
                continue
            remaining_ties -= 1
        selected[selected_count] = index
        selected_count += 1
    return selected[:selected_count]


@kernel
def select_top_features(
    offsets: IntArray,
    entries: IntArray,
    terms: IntArray,
    term_weights: FloatArray,
    support_exponent: int,
    count: int,
    slots: IntArray,
) -> tuple[IntArray, FloatArray]:
    """Return the `count` most characteristic features of `terms`, unordered, and their scores.

    A feature's score is `mean * support ** support_exponent`, where mean is its mean weight in the terms'
    normalized rows, and support is the fraction of the terms that have it.
    """
    normalized_weights = (term_weights / term_weights.sum()).reshape(-1, 1)
    features, statistics = sum_weighted_rows(offsets, entries, terms, normalized_weights, 1, slots)
    clear_slots(slots, features)
    scores = statistics[0, : len(features), WEIGHT_SUM].copy()
    for _ in range(support_exponent):
        scores *= statistics[0, : len(features), SUPPORT]
    top_indices = select_approximate_top_k(scores, count)
    return features[top_indices], scores[top_indices]


@kernel
def accumulate_scores(
    offsets: IntArray,
    entries: IntArray,
    features: IntArray,
    feature_scores: FloatArray,
    group_weight: float,
    max_postings: int,
    term_scores: FloatArray,
    scored_terms: IntArray,
    scored_count: int,
) -> int:
    """Add the first `max_postings` postings of each feature, times its score, to `term_scores`.

    `offsets` and `entries` are the inverted index, with one row per feature. `feature_scores` is scaled to
    the L2 norm `group_weight`. `scored_terms[:scored_count]` lists the terms with a nonzero score: new ones
    are appended, and the new count is returned.
    """
    scale = float32(group_weight / np.sqrt((feature_scores * feature_scores).sum() + _EPSILON))
    for index, feature in enumerate(features):
        prefetch_rows(offsets, entries, features, index)
        feature_weight = max(feature_scores[index] * scale, float32(_MIN_FEATURE_WEIGHT))
        start = np.int64(offsets[feature])
        end = min(start + max_postings, offsets[feature + 1])
        term = uint64(0)
        for position in range(uint64(start), uint64(end)):
            entry = entries[position]
            term += decode_gap(entry)
            # Branchless: every term is appended, and overwritten unless it is new.
            previous_score = term_scores[term]
            scored_terms[uint64(scored_count)] = term
            term_scores[term] = previous_score + feature_weight * decode_weight(entry)
            scored_count += (previous_score == 0) & (decode_weight(entry) > 0)
    return scored_count


@kernel
def pop_top_terms(term_scores: FloatArray, scored_terms: IntArray, count: int) -> tuple[IntArray, FloatArray]:
    """Return the `count` highest-scoring terms and their scores, and reset `term_scores` to zeros."""
    scores = np.empty(len(scored_terms), float32)
    for index, term in enumerate(scored_terms):
        scores[index] = term_scores[uint64(term)]
        term_scores[uint64(term)] = 0
    top_indices = select_approximate_top_k(scores, count)
    return scored_terms[top_indices], scores[top_indices]
