"""One round of scoring, on arrays: `build_features`, then `score_candidates`.

`ilk.features.query` defines seeds, members, negatives and candidates. A *competing cluster* is a group of top
candidates that scores low as a whole; a reply lists it under `rivals`. ilk finds those itself, whereas a
negative class is made of the user's negatives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ilk.arrays import Array, BoolArray, FloatArray, IntArray
from ilk.features.embeddings import (
    LIST_EMBEDDING,
    TOPICAL_EMBEDDING,
    concatenate_embeddings,
    dequantize_vectors,
)
from ilk.features.query import MEMBER, NEGATIVE, SEED, CandidateEmbeddings, CandidateSet, FeatureMatrix
from ilk.features.schema import get_feature_spec
from ilk.services.scoring.embedding_features import (
    MIN_CLUSTER_SIZE,
    compute_cluster_margins,
    compute_cosine_features,
    find_competing_clusters,
)
from ilk.services.scoring.normalization import NormalizedFeatures, normalize_features
from ilk.services.scoring.ranker import Ranker
from ilk.services.scoring.relevance_feedback import compute_feedback_features, find_rejected_group
from ilk.services.scoring.selection import compute_f1_threshold, compute_seed_recall_threshold, select_members

CLUSTERING_EMBEDDINGS = (LIST_EMBEDDING, TOPICAL_EMBEDDING)  # those in which candidates form clusters

# The ranker was trained with these scales, so changing one needs a new training run.
PROBABILITY_CLIP = 0.003  # keeps the log-odds finite
LOG_ODDS_DIVISOR = 3
LOG_ODDS_OFFSET = 0.7
MARGIN_SCALE = 4

PLAUSIBLE_THRESHOLD_RATIO = 0.5  # below this fraction of the threshold, a candidate is clearly no member
REJECTED_GROUP_FACTOR = 0.02  # multiplies the probabilities of a group that the negatives reject
MAX_REPORTED_CLUSTERS = 3
MAX_REPORTED_CLUSTER_SIZE = 6


class ScoringInput(NamedTuple):
    """All that `score_candidates` needs. None of it depends on the ranker of this round."""

    candidate_set: CandidateSet
    features: NormalizedFeatures
    clustering_vectors: Array  # quantized, (candidate_count, len(CLUSTERING_EMBEDDINGS), byte_count)
    feedback_scores: FloatArray | None  # (candidate_count,), or None without negatives
    competing_clusters: list[IntArray]  # candidate indices


class ScoringResult(NamedTuple):
    """The outcome of one round."""

    probabilities: FloatArray  # (candidate_count,)
    score_threshold: float  # the lowest probability that is accepted
    member_ids: IntArray  # the term ids of the seeds, then of the next round's other members
    member_weights: FloatArray
    outlier_seed_indices: IntArray
    competing_classes: list[IntArray]  # term ids, the most central first


def _compute_previous_round_features(
    candidate_set: CandidateSet, clustering_vectors: Array, competing_clusters: list[IntArray]
) -> FeatureMatrix:
    """Return the previous round's scores, and the margins over the competing clusters that they reveal."""
    is_new = candidate_set.previous_scores == 0
    probabilities = candidate_set.previous_scores.clip(PROBABILITY_CLIP, 1 - PROBABILITY_CLIP)
    log_odds = np.log(probabilities / (1 - probabilities))
    member_weights = candidate_set.label_weights[:, MEMBER]
    margins = compute_cluster_margins(clustering_vectors, member_weights, competing_clusters)
    return FeatureMatrix.from_dict(
        {
            "previous:odds": (log_odds / LOG_ODDS_DIVISOR + LOG_ODDS_OFFSET) * ~is_new,
            "previous:new": is_new,
            "rivals:margin": MARGIN_SCALE * margins,
        }
    )


def _collect_feedback_vectors(
    embeddings: CandidateEmbeddings, features: NormalizedFeatures
) -> dict[str, FloatArray]:
    """Return the representations for relevance feedback: each embedding, all together, and the features."""
    embedding_vectors = dequantize_vectors(embeddings.vectors).swapaxes(0, 1)
    vectors_by_name = dict(zip(embeddings.names, embedding_vectors, strict=True))
    vectors_by_name["all"] = concatenate_embeddings(embeddings.vectors)
    is_included = [not get_feature_spec(name).measures_negatives for name in features.names]
    vectors_by_name["views"] = features.values[is_included].T
    return vectors_by_name


def build_features(
    candidate_set: CandidateSet,
    service_features: Sequence[FeatureMatrix],
    embeddings: CandidateEmbeddings,
    round_number: int,
) -> ScoringInput:
    """Add the scoring service's features to `service_features`, and normalize them.

    These are the centroid cosines, the previous round's features if `round_number` is above 1, and relevance
    feedback if the query has negatives.
    """
    matrices = [*service_features, compute_cosine_features(embeddings, candidate_set)]
    clustering_columns = [embeddings.names.index(name) for name in CLUSTERING_EMBEDDINGS]
    clustering_vectors = embeddings.vectors.take(clustering_columns, axis=1)
    clusters: list[IntArray] = []
    if round_number > 1:
        clusters = find_competing_clusters(clustering_vectors, candidate_set.prior_probability)
        matrices.append(_compute_previous_round_features(candidate_set, clustering_vectors, clusters))
    features = normalize_features(FeatureMatrix.concatenate(matrices), candidate_set)

    feedback_scores = None
    if len(candidate_set.query.negatives):
        vectors_by_name = _collect_feedback_vectors(embeddings, features)
        feedback = compute_feedback_features(vectors_by_name, candidate_set.label_weights)
        features = features._replace(
            names=features.names + feedback.names, values=np.vstack([features.values, feedback.values])
        )
        feedback_scores = feedback.values.mean(axis=0)
    return ScoringInput(candidate_set, features, clustering_vectors, feedback_scores, clusters)


def _list_competing_classes(scoring_input: ScoringInput, is_non_member: BoolArray) -> list[IntArray]:
    """Return the term ids of the competing clusters that are still large enough within `is_non_member`."""
    term_ids = scoring_input.candidate_set.candidates
    competing_classes = []
    for cluster in scoring_input.competing_clusters:
        non_member_indices = cluster[is_non_member[cluster]]
        if len(non_member_indices) >= MIN_CLUSTER_SIZE:
            competing_classes.append(term_ids[non_member_indices[:MAX_REPORTED_CLUSTER_SIZE]])
    return competing_classes[:MAX_REPORTED_CLUSTERS]


def score_candidates(ranker: Ranker, scoring_input: ScoringInput, max_new_members: int) -> ScoringResult:
    """Score the candidates, set the threshold, and select up to `max_new_members` to join the seeds."""
    candidate_set = scoring_input.candidate_set
    seed_weights = candidate_set.label_weights[:, SEED]
    negative_weights = candidate_set.label_weights[:, NEGATIVE]
    is_unlabeled = seed_weights + negative_weights == 0
    seed_indices = np.flatnonzero(seed_weights)
    probabilities = ranker.predict_probabilities(scoring_input.features)

    if scoring_input.feedback_scores is not None:
        # A group that straddles the threshold would be too small to detect from its accepted members alone.
        plausible_threshold = PLAUSIBLE_THRESHOLD_RATIO * compute_f1_threshold(probabilities[is_unlabeled])
        plausible_indices = np.flatnonzero(is_unlabeled & (probabilities >= plausible_threshold))
        rejected_indices = find_rejected_group(scoring_input.feedback_scores, plausible_indices, seed_indices)
        probabilities[rejected_indices] *= REJECTED_GROUP_FACTOR

    unlabeled_probabilities = probabilities[is_unlabeled]
    score_threshold = min(
        compute_f1_threshold(unlabeled_probabilities),
        compute_seed_recall_threshold(unlabeled_probabilities, probabilities[seed_indices]),
    )
    # Without the size correction the threshold is stricter, so only confident candidates become members.
    member_threshold = compute_f1_threshold(unlabeled_probabilities, size_correction=1)
    eligible_indices = np.flatnonzero(is_unlabeled & (probabilities >= member_threshold))
    members = select_members(
        candidate_set, scoring_input.clustering_vectors, probabilities, eligible_indices, max_new_members
    )
    is_non_member = is_unlabeled & (probabilities < PLAUSIBLE_THRESHOLD_RATIO * score_threshold)
    return ScoringResult(
        probabilities=probabilities,
        score_threshold=score_threshold,
        member_ids=candidate_set.candidates[members.candidate_indices],
        member_weights=members.weights,
        outlier_seed_indices=members.outlier_seed_indices,
        competing_classes=_list_competing_classes(scoring_input, is_non_member),
    )
