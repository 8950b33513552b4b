"""Select from scored candidates: the score threshold, and the weighted members of the next round.

`ilk.features.query` defines seeds, members and candidates. Each array of probabilities is one-dimensional,
with one probability of membership for each candidate or seed.
"""

from typing import NamedTuple

import numpy as np

from ilk.arrays import Array, FloatArray, IntArray, sample_evenly, select_top_k
from ilk.features.embeddings import concatenate_embeddings
from ilk.features.query import CandidateSet

# A class is larger than the sum of its candidates' probabilities: some members are not candidates, and the
# ranker's training labels miss others. A larger factor lowers the threshold. Tuned on the development suites.
CLASS_SIZE_CORRECTION = 1.7
MIN_SEEDS_FOR_RECALL_ESTIMATE = 20  # fewer seeds are too small a sample of the class

# New members are sampled evenly from this many times as many candidates, so that they span a large class.
MEMBER_OVERSAMPLING = 2

# With three seeds, two that are close would outvote a third that widens the class.
MIN_SEEDS_FOR_REWEIGHTING = 4
FULL_WEIGHT_SCORE_RATIO = 0.1  # a seed has weight 1 from this fraction of the median seed's score upward
MIN_SEED_WEIGHT = 0.1
OUTLIER_SEED_WEIGHT = 0.25  # a seed with a lower weight is reported as an outlier

DENSITY_KERNEL_CONCENTRATION = 7  # k in the kernel exp(k * (cosine - 1))
DENSITY_EXPONENT = 0.8  # at 1, duplicates would share exactly one member's weight
MAX_DENSITY_SAMPLE_SIZE = 256  # keeps the density estimate linear in the member count


class MemberSelection(NamedTuple):
    """The terms that represent the class in the next round."""

    candidate_indices: IntArray  # (member_count,): the seeds come first
    weights: FloatArray  # (member_count,)
    outlier_seed_indices: IntArray  # indices into the seeds


def compute_f1_threshold(probabilities: FloatArray, size_correction: float = CLASS_SIZE_CORRECTION) -> float:
    """Return the lowest probability to accept such that the expected F1 is highest, or 1 for no candidates.

    The class size is estimated as `size_correction` times the sum of `probabilities`.
    """
    if not len(probabilities):
        return 1.0
    descending = np.sort(probabilities)[::-1]
    expected_hits = np.cumsum(descending)
    accepted_counts = np.arange(1, len(descending) + 1)
    class_size = size_correction * expected_hits[-1]
    half_f1 = expected_hits / (accepted_counts + class_size)
    return float(descending[np.argmax(half_f1)])


def compute_seed_recall_threshold(probabilities: FloatArray, seed_probabilities: FloatArray) -> float:
    """Return the threshold with the best F1 as estimated from the seeds, or 1 if there are too few seeds.

    Many seeds are a sample of the class, so the fraction of them above a threshold estimates its recall, and
    recall squared over the accepted count rises and falls with F1. This finds the boundary of a class that
    fills the whole candidate set, where no member stands out and all `probabilities` are low.
    """
    if len(seed_probabilities) < MIN_SEEDS_FOR_RECALL_ESTIMATE:
        return 1.0
    thresholds = np.sort(seed_probabilities)[::-1]
    accepted_counts = len(probabilities) - np.sort(probabilities).searchsorted(thresholds)
    recalled_seed_counts = np.arange(1, len(thresholds) + 1)
    f1_proxy = recalled_seed_counts**2 / (accepted_counts + recalled_seed_counts)
    return float(thresholds[np.argmax(f1_proxy)])


def compute_seed_weights(seed_probabilities: FloatArray) -> FloatArray:
    """Return a weight for each seed, which falls below 1 if its leave-one-out probability is very low."""
    if len(seed_probabilities) < MIN_SEEDS_FOR_REWEIGHTING:
        return np.ones(len(seed_probabilities))
    full_weight_score = FULL_WEIGHT_SCORE_RATIO * np.median(seed_probabilities) + 1e-6
    return np.clip(seed_probabilities / full_weight_score, MIN_SEED_WEIGHT, 1)


def downweight_redundant_members(vectors: FloatArray, weights: FloatArray) -> FloatArray:
    """Return `weights` divided by a kernel density estimate at each member, rescaled to the same sum.

    `vectors` is (member_count, dimension_count), with unit rows. The top results form a tight cluster, so at
    full weight they would narrow the class to that cluster.
    """
    sample = sample_evenly(np.arange(len(weights)), MAX_DENSITY_SAMPLE_SIZE)
    cosines = vectors @ vectors[sample].T
    kernel = np.exp(DENSITY_KERNEL_CONCENTRATION * (cosines - 1))
    kernel[sample, np.arange(len(sample))] = 0  # a member is not its own neighbor
    densities = 1 + kernel @ weights[sample] * len(weights) / len(sample)
    reduced_weights = weights / densities**DENSITY_EXPONENT
    return reduced_weights * weights.sum() / reduced_weights.sum()


def select_members(
    candidate_set: CandidateSet,
    quantized_vectors: Array,
    probabilities: FloatArray,
    eligible_indices: IntArray,
    max_new_members: int,
) -> MemberSelection:
    """Return the seeds and up to `max_new_members` of the candidates at `eligible_indices`, with weights.

    `quantized_vectors` is (candidate_count, embedding_count, byte_count).
    """
    seed_indices = candidate_set.labeled_indices[: len(candidate_set.query.seeds)]
    seed_weights = compute_seed_weights(probabilities[seed_indices])
    top_ranks = select_top_k(probabilities[eligible_indices], MEMBER_OVERSAMPLING * max_new_members)
    new_indices = sample_evenly(eligible_indices[top_ranks], max_new_members)

    member_indices = np.append(seed_indices, new_indices)
    member_vectors = concatenate_embeddings(quantized_vectors[member_indices])
    member_weights = np.append(seed_weights, probabilities[new_indices])
    return MemberSelection(
        candidate_indices=member_indices,
        weights=downweight_redundant_members(member_vectors, member_weights),
        outlier_seed_indices=np.flatnonzero(seed_weights < OUTLIER_SEED_WEIGHT),
    )
