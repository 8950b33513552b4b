"""Normalize features to one scale for all corpora and classes, so that one ranker can weigh them.

`ilk.features.schema` declares the normalization of each feature.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ilk.arrays import FloatArray, IntArray
from ilk.features.query import MEMBER, CandidateSet, FeatureMatrix
from ilk.features.schema import REQUEST_FEATURE_NAMES, Normalization, get_feature_spec

REFERENCE_TOP_K = 15  # a feature is normalized by the mean of its highest values
LOG_RATIO_FLOOR = 0.01  # keeps the logarithm of a zero similarity finite
COSINE_SCALE = 3


class NormalizedFeatures(NamedTuple):
    """The input of the ranker. The query features are the same for all candidates of a request."""

    names: tuple[str, ...]
    values: FloatArray  # (feature_count, candidate_count)
    query_names: tuple[str, ...]
    query_values: FloatArray  # (query_feature_count,)


class _FeatureLayout(NamedTuple):
    """The features sorted by normalization: similarities, then cosines, then the rest."""

    names: tuple[str, ...]
    source_rows: IntArray  # the row of each name in the unsorted matrix
    similarity_end: int
    cosine_end: int
    summarized_rows: IntArray  # the features whose mean over the members is a query feature
    query_names: tuple[str, ...]
    has_attributes: bool


@lru_cache(32)
def _compute_layout(feature_names: tuple[str, ...]) -> _FeatureLayout:
    unsorted_specs = [get_feature_spec(name) for name in feature_names]
    normalizations = [spec.normalization for spec in unsorted_specs]
    source_rows = np.argsort(normalizations, kind="stable")
    specs = [unsorted_specs[row] for row in source_rows]
    similarity_count = normalizations.count(Normalization.LOG_RATIO)
    summarized_names = [spec.name for spec in specs if spec.is_summarized]
    return _FeatureLayout(
        names=tuple(spec.name for spec in specs),
        source_rows=source_rows,
        similarity_end=similarity_count,
        cosine_end=similarity_count + normalizations.count(Normalization.SHIFT),
        summarized_rows=np.flatnonzero([spec.is_summarized for spec in specs]),
        query_names=(*summarized_names, *REQUEST_FEATURE_NAMES),
        has_attributes=any(spec.measures_attributes for spec in specs),
    )


def _compute_top_k_means(values: FloatArray) -> FloatArray:
    """Return the mean of the REFERENCE_TOP_K highest values in each row, shape (row_count, 1)."""
    count = min(REFERENCE_TOP_K, values.shape[1])
    top_values = np.partition(values, -count, axis=1)[:, -count:]
    return top_values.sum(axis=1, keepdims=True) / count


def _compute_query_values(
    values: FloatArray, layout: _FeatureLayout, candidate_set: CandidateSet
) -> FloatArray:
    """Return the query features, in the order of `layout.query_names`.

    The members' mean in a normalized feature tells the ranker how well that feature detects this class.

    `values` is (feature_count, candidate_count).
    """
    query = candidate_set.query
    total_weight = float(query.weights.sum())
    member_weights = candidate_set.label_weights[:, MEMBER]
    member_sums = values @ member_weights
    member_means = member_sums[layout.summarized_rows] / total_weight
    log_member_count = math.log(total_weight) / 2 - 1
    has_single_seed = len(query.seeds) == 1
    has_negatives = len(query.negatives) > 0
    request_values = [log_member_count, has_single_seed, has_negatives, layout.has_attributes]
    return np.concatenate([member_means, request_values], dtype=np.float32)


def normalize_features(features: FeatureMatrix, candidate_set: CandidateSet) -> NormalizedFeatures:
    """Rescale each similarity and cosine so that its top-k mean maps to about 1, and add query features."""
    layout = _compute_layout(features.names)
    values = features.values.take(layout.source_rows, axis=0)
    similarities = slice(layout.similarity_end)
    cosines = slice(layout.similarity_end, layout.cosine_end)
    top_k_means = _compute_top_k_means(values[: layout.cosine_end])

    ratios = np.maximum(values[similarities], 0) / np.maximum(top_k_means[similarities], 1e-12)
    values[similarities] = np.log(ratios + LOG_RATIO_FLOOR) / 2 + 1
    values[cosines] = COSINE_SCALE * values[cosines] + (1 - COSINE_SCALE * top_k_means[cosines])

    query_values = _compute_query_values(values, layout, candidate_set)
    return NormalizedFeatures(layout.names, values, layout.query_names, query_values)
