"""Relevance feedback: propagate the labels of the seeds and negatives to the candidates that resemble them.

A feedback score is positive toward the seeds and negative toward the negatives.
"""

import numpy as np

from ilk.arrays import FloatArray, IntArray, normalize_l2, sample_evenly
from ilk.features.query import MEMBER, NEGATIVE, SEED, FeatureMatrix

RIDGE_PENALTY = 0.5
MAX_EXAMPLES_PER_LABEL = 200  # bounds the kernel matrix that is inverted
SEED_TARGET = 0.5  # the regression target of a seed; that of a negative is -1
FEEDBACK_FEATURE_SCALE = 3

MIN_GROUP_SIZE = 3
# The fraction of the variance that a split in two must explain. Of a normal distribution it explains 0.64.
MIN_EXPLAINED_VARIANCE = 0.8
# A small sample splits well by chance, so this value over the sample size is added to the fraction above.
SMALL_SAMPLE_PENALTY = 1.2
MAX_REJECTED_MEAN_SCORE = -0.4


def fit_kernel_ridge(points: FloatArray, labeled_indices: IntArray, targets: FloatArray) -> FloatArray:
    """Fit kernel ridge regression to `targets`, and return its prediction for each row of `points`.

    `points` is (point_count, dimension_count), with unit rows. The kernel is c(1 + c) / 2 for the cosine c.
    The rows at `labeled_indices` get their leave-one-out predictions.
    """
    cosines = points @ points[labeled_indices].T
    kernel = cosines * (1 + cosines) / 2
    penalty = RIDGE_PENALTY * np.eye(len(labeled_indices), dtype=np.float32)
    inverse = np.linalg.inv(kernel[labeled_indices] + penalty)
    dual_coefficients = inverse @ targets
    predictions = kernel @ dual_coefficients
    predictions[labeled_indices] = targets - dual_coefficients / np.diag(inverse)
    return predictions


def compute_feedback_features(
    vectors_by_name: dict[str, FloatArray], label_weights: FloatArray
) -> FeatureMatrix:
    """Return one feedback score for each representation in `vectors_by_name`.

    Each representation is (candidate_count, dimension_count), and `label_weights` is
    (candidate_count, LABEL_COUNT).

    Near misses are close to the class in every representation, but they lie to one side of its centroid. So
    the vectors are centered on that centroid.
    """
    member_weights = label_weights[:, MEMBER]
    seed_weights = label_weights[:, SEED]
    negative_weights = label_weights[:, NEGATIVE]
    seed_indices = sample_evenly(np.flatnonzero(seed_weights), MAX_EXAMPLES_PER_LABEL)
    negative_indices = sample_evenly(np.flatnonzero(negative_weights), MAX_EXAMPLES_PER_LABEL)
    labeled_indices = np.append(seed_indices, negative_indices)
    targets = np.append(seed_weights[seed_indices] * SEED_TARGET, -negative_weights[negative_indices])
    features = {}
    for name, vectors in vectors_by_name.items():
        centroid = member_weights @ vectors / member_weights.sum()
        has_vector = vectors.any(axis=1, keepdims=True)
        points = normalize_l2((vectors - centroid) * has_vector)
        predictions = fit_kernel_ridge(points, labeled_indices, targets)
        features[f"marks:{name}"] = FEEDBACK_FEATURE_SCALE * predictions
    return FeatureMatrix.from_dict(features)


def _find_best_split(ascending_values: FloatArray) -> tuple[int, float]:
    """Split the values in two by Otsu's method. Return the lower group's size and the explained variance."""
    count = len(ascending_values)
    lower_sizes = np.arange(MIN_GROUP_SIZE, count - MIN_GROUP_SIZE + 1)
    deviation_sums = np.cumsum(ascending_values - ascending_values.mean())[lower_sizes - 1]
    denominators = lower_sizes * (count - lower_sizes) * ascending_values.var() + 1e-9
    explained_variances = deviation_sums**2 / denominators
    return lower_sizes[explained_variances.argmax()], explained_variances.max()


def find_rejected_group(
    feedback_scores: FloatArray, plausible_indices: IntArray, seed_indices: IntArray
) -> IntArray:
    """Return those of `plausible_indices` that form a separate group on the negatives' side, if any do.

    A near miss resembles true members too, so the ranker gives similarity to a negative little weight. But if
    the plausible candidates form two distinct groups, the negatives show which one the user does not mean.

    `feedback_scores` is (candidate_count,), and both arrays of indices index it.
    """
    sorted_indices = plausible_indices[np.argsort(feedback_scores[plausible_indices], kind="stable")]
    no_indices = sorted_indices[:0]
    if len(sorted_indices) < 2 * MIN_GROUP_SIZE:
        return no_indices
    sorted_scores = feedback_scores[sorted_indices]
    group_size, explained_variance = _find_best_split(sorted_scores)
    group_scores = sorted_scores[:group_size]

    is_distinct = explained_variance >= MIN_EXPLAINED_VARIANCE + SMALL_SAMPLE_PENALTY / len(sorted_scores)
    is_negative = group_scores.mean() < MAX_REJECTED_MEAN_SCORE
    if is_distinct and is_negative and feedback_scores[seed_indices].min() > group_scores[-1]:
        return sorted_indices[:group_size]
    return no_indices
