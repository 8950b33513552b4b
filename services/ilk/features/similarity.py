"""Kernels that compute the similarity of each candidate to a class, in one term-feature matrix.

Each measure is the dot product of a candidate's normalized row with a query vector over the features of the
labeled terms. A query vector is built from three statistics of each feature:

- mean: its mean weight in the normalized rows of the members, the seeds or the negatives
- support: the weighted fraction of those terms that have it
- background_rate: the fraction of the non-member candidates that have it

The statistics are leave-one-out: a labeled term is scored without its own contribution to them.
`offsets`, `entries` and `slots` are described in `sparse_rows`.
"""

import numpy as np
from numba import uint64
from numpy import float32

from ilk.arrays import FloatArray, IntArray
from ilk.features.kernels import inline_kernel, kernel, prefetch_rows
from ilk.features.query import LABEL_COUNT, MEMBER, MIN_TOTAL_WEIGHT, NEGATIVE, SEED
from ilk.features.sparse_rows import (
    MAX_WEIGHT,
    NORM_SMOOTHING,
    SUPPORT,
    WEIGHT_BITS,
    WEIGHT_SUM,
    clear_slots,
    count_entries,
    decode_gap,
    decode_weight,
    get_row_range,
    sum_weighted_rows,
)

# The ranker's inputs are named "GROUP.MEASURE", so these strings are part of the trained model.
MEASURE_NAMES = (
    "pure",  # features whose other terms have a high prior probability of being in the class
    "members",  # similarity to the members
    "seeds",  # features that all seeds share
    "distinct",  # features that separate the members from the other candidates
)
CONTRAST_MEASURE_NAMES = (  # only for a query with negatives
    "unlike_negatives",  # features of the seeds and members that the negatives lack
    "negatives",  # features of the negatives that the seeds and members lack
    "seeds_not_negatives",  # features that separate the seeds from the negatives and the other candidates
)

# The rows of the result of `compute_similarities`.
_SIZE_ROW = 0
_PURITY_ROW = 1
_FIRST_MEASURE_ROW = 2

# Pass 0 computes the three measures after "pure", and pass 1 the three contrast measures.
_MEASURES_PER_PASS = 3
_PURITY_SCALE = _MEASURES_PER_PASS  # the column of `query_vectors` after those of the measures

# The columns of `candidate_totals`, which sums over the candidates that have a feature.
_NON_MEMBER_COUNT = 0
_PRIOR_SUM = 1

_PURITY_SMOOTHING = 0.1  # added to the number of terms with a feature
_EPSILON = 1e-6  # avoids a division by zero
_SIZE_OFFSET = 2  # subtracted from the fourth root of a row's norm; the ranker is trained with this offset

type Triple = tuple[float32, float32, float32]  # one value per label, or per measure of a pass

_UNLABELED = (float32(0), float32(0), float32(0))


@inline_kernel
def _compute_label_scales(label_totals: FloatArray, excluded_weights: Triple) -> Triple:
    """Return the reciprocal of each label's total weight without `excluded_weights`."""
    min_total = float32(MIN_TOTAL_WEIGHT)
    return (
        float32(1) / max(label_totals[MEMBER] - excluded_weights[MEMBER], min_total),
        float32(1) / max(label_totals[SEED] - excluded_weights[SEED], min_total),
        float32(1) / max(label_totals[NEGATIVE] - excluded_weights[NEGATIVE], min_total),
    )


@inline_kernel
def _compute_mean_and_support(
    statistics: FloatArray,
    label: int,
    slot: int | np.uint64,
    excluded_weights: Triple,
    excluded_value: float32,
    label_scales: Triple,
) -> tuple[float32, float32]:
    """Return a feature's mean and support among the terms with `label`, without the excluded term."""
    excluded_weight = excluded_weights[label]
    scale = label_scales[label]
    mean = max(statistics[label, slot, WEIGHT_SUM] - excluded_weight * excluded_value, float32(0)) * scale
    support = max(statistics[label, slot, SUPPORT] - excluded_weight, float32(0)) * scale
    return mean, support


@inline_kernel
def _compute_query_values(
    pass_index: int,
    statistics: FloatArray,
    slot: int | np.uint64,
    excluded_weights: Triple,
    excluded_value: float32,
    label_scales: Triple,
    background_rate: float32,
) -> Triple:
    """Return one feature's value in the three query vectors of a pass.

    One term is left out: its label weights are `excluded_weights`, and its normalized row has
    `excluded_value` for this feature.
    """
    member_mean, member_support = _compute_mean_and_support(
        statistics, MEMBER, slot, excluded_weights, excluded_value, label_scales
    )
    seed_mean, seed_support = _compute_mean_and_support(
        statistics, SEED, slot, excluded_weights, excluded_value, label_scales
    )
    if pass_index == 0:
        excess_support = max(member_support - background_rate, float32(0))
        margin = excess_support / (member_support + background_rate + background_rate + float32(_EPSILON))
        member_value = member_mean * np.sqrt(member_support)
        values = (
            member_value,  # "members"
            seed_mean * seed_support * seed_support,  # "seeds"
            member_value * margin * margin * margin,  # "distinct"
        )
    else:
        negative_mean, negative_support = _compute_mean_and_support(
            statistics, NEGATIVE, slot, excluded_weights, excluded_value, label_scales
        )
        negative_absence = (float32(1) - negative_support) ** 2
        positive_absence = (float32(1) - seed_support) * (float32(1) - member_support)
        margin = max(seed_support - negative_support - background_rate, float32(0))
        positive_value = seed_mean * seed_support + member_mean * member_support
        values = (
            positive_value * negative_absence * negative_absence,  # "unlike_negatives"
            negative_mean * negative_support * positive_absence * positive_absence,  # "negatives"
            seed_mean * margin * margin * margin * margin,  # "seeds_not_negatives"
        )
    return values


@inline_kernel
def _decode_column(match: int) -> np.uint64:
    return uint64(match) >> uint64(WEIGHT_BITS)


@kernel
def _filter_rows(
    offsets: IntArray, entries: IntArray, terms: IntArray, features: IntArray, column_count: int
) -> tuple[IntArray, IntArray, FloatArray]:
    """Restrict the rows of `terms` to the columns `features`.

    Returns the offsets and entries ("matches") of the restricted rows, and the norms of the full rows.
    A match is `column << WEIGHT_BITS | weight`.
    """
    # A bitset of the columns fits in the CPU cache, and `slots` does not.
    feature_bitset = np.zeros(column_count // 64 + 1, np.uint64)
    for feature in features:
        feature_bitset[uint64(feature >> 6)] |= uint64(1) << uint64(feature & 63)
    matches = np.empty(count_entries(offsets, terms) + 1, np.uint32)
    norms = np.empty(len(terms), float32)
    match_offsets = np.zeros(len(terms) + 1, np.uint32)
    match_count = uint64(0)
    for index, term in enumerate(terms):
        prefetch_rows(offsets, entries, terms, index)
        column = uint64(0)
        squared_norm = uint64(0)
        for position in get_row_range(offsets, term):
            entry = entries[position]
            column += decode_gap(entry)
            weight = uint64(entry & MAX_WEIGHT)
            # Branchless: every entry is written, and overwritten unless it matches.
            matches[match_count] = (column << uint64(WEIGHT_BITS)) | weight
            shifted_bits = feature_bitset[column >> uint64(6)] >> (column & uint64(63))
            match_count += shifted_bits & uint64(weight != 0)
            squared_norm += weight * weight
        match_offsets[index + 1] = match_count
        norms[index] = np.sqrt(float32(squared_norm) + float32(NORM_SMOOTHING))
    return match_offsets, matches, norms


@inline_kernel
def _accumulate_candidate_totals(
    match_offsets: IntArray,
    matches: IntArray,
    is_non_member: FloatArray,
    priors: FloatArray,
    slots: IntArray,
    candidate_totals: FloatArray,
) -> None:
    """Fill `candidate_totals`, shape (slot_count, 2), and replace the column in each match by its slot."""
    for index in range(len(priors)):
        non_member_count = is_non_member[index]
        prior = priors[index]
        for position in get_row_range(match_offsets, index):
            slot = uint64(slots[_decode_column(matches[position])])
            matches[position] = (slot << uint64(WEIGHT_BITS)) | uint64(matches[position] & MAX_WEIGHT)
            candidate_totals[slot, _NON_MEMBER_COUNT] += non_member_count
            candidate_totals[slot, _PRIOR_SUM] += prior


@inline_kernel
def _score_candidate(
    match_offsets: IntArray,
    matches: IntArray,
    index: int,
    query_vectors: FloatArray,
    candidate_totals: FloatArray,
    prior: float32,
) -> tuple[float32, Triple]:
    """Return the purity of candidate `index`, and the dot products of its row with the query vectors."""
    purity = first = second = third = float32(0)
    for position in get_row_range(match_offsets, index):
        slot = _decode_column(matches[position])
        weight = decode_weight(matches[position])
        mean_prior = (candidate_totals[slot, _PRIOR_SUM] - prior) * query_vectors[slot, _PURITY_SCALE]
        purity += weight * mean_prior * mean_prior * mean_prior
        first += weight * query_vectors[slot, 0]
        second += weight * query_vectors[slot, 1]
        third += weight * query_vectors[slot, 2]
    return purity, (first, second, third)


@inline_kernel
def _store_measures(result: FloatArray, pass_index: int, index: int, measures: Triple) -> None:
    row = _FIRST_MEASURE_ROW + pass_index * _MEASURES_PER_PASS
    result[row, index], result[row + 1, index], result[row + 2, index] = measures


@kernel
def compute_similarities(
    offsets: IntArray,
    entries: IntArray,
    candidates: IntArray,
    labeled_indices: IntArray,
    label_weights: FloatArray,
    priors: FloatArray,
    slots: IntArray,
) -> FloatArray:
    """Return the size of each candidate's row and its measures, shape (1 + measure_count, candidate_count).

    The measures are MEASURE_NAMES, followed by CONTRAST_MEASURE_NAMES if there are negatives.
    labeled_indices indexes `candidates`, label_weights is (labeled_count, LABEL_COUNT), and `priors` is each
    candidate's prior probability of being in the class.
    """
    label_totals = np.zeros(LABEL_COUNT, float32)
    is_non_member = np.ones(len(candidates), float32)
    for labeled_row, index in enumerate(labeled_indices):
        is_non_member[index] = label_weights[labeled_row, MEMBER] == 0
        for label in range(LABEL_COUNT):
            label_totals[label] += label_weights[labeled_row, label]
    pass_count = 2 if label_totals[NEGATIVE] > 0 else 1
    used_label_count = pass_count + 1  # the second pass adds NEGATIVE to MEMBER and SEED
    background_scale = float32(1 / max(float(is_non_member.sum()), 1))

    # Only the features of the labeled terms can contribute, so drop all others from the candidates' rows.
    features, statistics = sum_weighted_rows(
        offsets, entries, candidates[labeled_indices], label_weights, used_label_count, slots
    )
    match_offsets, matches, norms = _filter_rows(offsets, entries, candidates, features[1:], len(slots))
    candidate_totals = np.zeros((len(features), 2), float32)
    _accumulate_candidate_totals(match_offsets, matches, is_non_member, priors, slots, candidate_totals)
    clear_slots(slots, features)

    result = np.empty((_FIRST_MEASURE_ROW + pass_count * _MEASURES_PER_PASS, len(candidates)), float32)
    query_vectors = np.empty((len(features), _MEASURES_PER_PASS + 1), float32)
    full_scales = _compute_label_scales(label_totals, _UNLABELED)
    for pass_index in range(pass_count):
        # Build the query vectors for an unlabeled candidate, which is itself one of the non-members.
        for query_row in range(len(features)):
            non_member_count = candidate_totals[query_row, _NON_MEMBER_COUNT]
            background_rate = max(non_member_count - float32(1), float32(0)) * background_scale
            values = _compute_query_values(
                pass_index, statistics, query_row, _UNLABELED, float32(0), full_scales, background_rate
            )
            query_vectors[query_row, 0], query_vectors[query_row, 1], query_vectors[query_row, 2] = values
            term_count = non_member_count + statistics[MEMBER, query_row, SUPPORT]
            query_vectors[query_row, _PURITY_SCALE] = float32(1) / (term_count + float32(_PURITY_SMOOTHING))

        for index in range(len(candidates)):
            result[_PURITY_ROW, index], measures = _score_candidate(
                match_offsets, matches, index, query_vectors, candidate_totals, priors[index]
            )
            _store_measures(result, pass_index, index, measures)

        # Score each labeled term again, against query vectors that leave it out.
        for labeled_row, index in enumerate(labeled_indices):
            excluded_weights = (
                label_weights[labeled_row, MEMBER],
                label_weights[labeled_row, SEED],
                label_weights[labeled_row, NEGATIVE],
            )
            inverse_norm = float32(1) / norms[index]
            scales = _compute_label_scales(label_totals, excluded_weights)
            first = second = third = float32(0)
            for position in get_row_range(match_offsets, index):
                slot = _decode_column(matches[position])
                weight = decode_weight(matches[position])
                non_member_count = candidate_totals[slot, _NON_MEMBER_COUNT] - is_non_member[index]
                background_rate = non_member_count * background_scale
                values = _compute_query_values(
                    pass_index,
                    statistics,
                    slot,
                    excluded_weights,
                    weight * inverse_norm,
                    scales,
                    background_rate,
                )
                first += weight * values[0]
                second += weight * values[1]
                third += weight * values[2]
            _store_measures(result, pass_index, index, (first, second, third))

    for row in range(_PURITY_ROW, len(result)):
        for index in range(len(norms)):
            result[row, index] /= norms[index]
    for index in range(len(norms)):
        result[_SIZE_ROW, index] = np.sqrt(np.sqrt(norms[index])) - float32(_SIZE_OFFSET)
    return result
