"""The features of the quality model, for one class candidate, and of the distinctness model, for a pair.

A *class candidate* is a seed cluster that `sense_candidates` has grown into a possible class, and a *feature*
is one input of a model of `sense_models`. `raw_lists` defines items, domains and support.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ilk.arrays import FloatArray, IntArray, find_group_starts, normalize_l2, select_top_k
from ilk.services.classes.list_index import ListSample
from ilk.services.classes.member_features import BASE_FEATURE_COUNT, BASE_FEATURES, LOG_SMOOTHING
from ilk.services.classes.raw_lists import ScoredIds
from ilk.services.classes.seed_clusters import MAX_SEEDS
from ilk.services.classes.sense_candidates import SUMMARY_FEATURES, CandidateBuilder, ClassCandidate

TOP_MEMBER_COUNT = 10  # the best members, by which a class candidate is measured and compared
# A list is exclusive evidence for one of two candidates if its match score is this many times the other's.
EXCLUSIVE_MATCH_RATIO = 1.5

_SCALAR_FEATURES = (
    "mean_top_probability",
    "min_top_probability",
    "log_expected_size",
    "query_probability",
    "seed_fraction",
    "max_query_list_score",
    "log_query_list_support",
    "log_domain_count",
)
# The columns of `compute_quality_features`.
QUALITY_FEATURES = (
    *_SCALAR_FEATURES,
    *(f"top_mean.{name}" for name in BASE_FEATURES),
    *(f"query.{name}" for name in BASE_FEATURES),
    *(f"query_minus_top_mean.{name}" for name in BASE_FEATURES),
    *SUMMARY_FEATURES,
)
# The last axis of `compute_pair_features`.
PAIR_FEATURES = (
    "cosine.cooccurrence",
    "cosine.top_members",
    "cosine.query_list_scores",
    "cosine.sqrt_query_list_scores",
    "cosine.context",
    "cosine.topical",
    "cosine.matching_lists",
    "cosine.item_support",
    "cosine.heading_support",
    "min_log_exclusive_support",
    "max_log_exclusive_support",
    "min_log_exclusive_fraction",
)


class RankedCandidate(NamedTuple):
    """A class candidate whose items the membership model has scored."""

    candidate: ClassCandidate
    probabilities: FloatArray  # of membership, parallel to `candidate.items`
    ranking: IntArray  # indices into `candidate.items` by descending probability, without the query term

    @classmethod
    def from_probabilities(cls, candidate: ClassCandidate, probabilities: FloatArray) -> RankedCandidate:
        ranking = select_top_k(probabilities, len(probabilities))
        return cls(candidate, probabilities, ranking[ranking != candidate.query_index])

    @property
    def members(self) -> IntArray:
        """The item ids in the order of `ranking`."""
        return self.candidate.items[self.ranking]


def stack_sparse_rows(rows: Sequence[ScoredIds]) -> tuple[IntArray, FloatArray]:
    """Return the sorted union of the rows' ids, and their scores as a (len(rows), len(union)) matrix."""
    ids = np.concatenate([row_ids for row_ids, _ in rows])
    scores = np.concatenate([row_scores for _, row_scores in rows])
    distinct_ids, columns = np.unique(ids, return_inverse=True)
    row_indices = np.repeat(np.arange(len(rows)), [len(row_ids) for row_ids, _ in rows])
    matrix = np.zeros((len(rows), len(distinct_ids)), np.float32)
    matrix[row_indices, columns] = scores
    return distinct_ids, matrix


def _compute_log_support(sample: ListSample, list_scores: FloatArray) -> FloatArray:
    """Return the logarithm of the support that `list_scores`, shape (..., sample row count), add up to."""
    domain_scores = np.add.reduceat(list_scores, find_group_starts(sample.domains), axis=-1)
    support = np.log1p(domain_scores).sum(axis=-1)
    return np.log(support + LOG_SMOOTHING)


def compute_quality_features(sample: ListSample, ranked_candidates: Sequence[RankedCandidate]) -> FloatArray:
    """Return QUALITY_FEATURES for each candidate. `sample` has the query term's lists.

    They measure how probable and coherent the top members are, and how the query term compares with them.
    """
    query_list_scores = np.array([ranked.candidate.query_list_scores for ranked in ranked_candidates])
    log_supports = _compute_log_support(sample, query_list_scores)
    log_domain_count = np.log1p(len(find_group_starts(sample.domains)))
    rows: list[FloatArray] = []
    for (candidate, probabilities, ranking), log_support in zip(ranked_candidates, log_supports, strict=True):
        top = ranking[:TOP_MEMBER_COUNT]
        scalars = {
            "mean_top_probability": probabilities[top].sum() / TOP_MEMBER_COUNT,
            "min_top_probability": probabilities[top[-1]],
            "log_expected_size": np.log1p(probabilities.sum()),
            "query_probability": probabilities[candidate.query_index],
            "seed_fraction": candidate.seed_count / MAX_SEEDS,
            "max_query_list_score": candidate.query_list_scores.max(initial=0),
            "log_query_list_support": log_support,
            "log_domain_count": log_domain_count,
        }
        base_features = candidate.member_features[:, :BASE_FEATURE_COUNT]
        top_mean = base_features[top].sum(axis=0) / len(top)
        query_features = base_features[candidate.query_index]
        blocks = [
            np.array([scalars[name] for name in _SCALAR_FEATURES]),
            top_mean,
            query_features,
            query_features - top_mean,
            candidate.summary_features,
        ]
        rows.append(np.concatenate(blocks))
    return np.array(rows)


def _compute_cosines(vectors: FloatArray) -> FloatArray:
    unit_vectors = normalize_l2(vectors)
    return unit_vectors @ unit_vectors.T


def _compute_sparse_cosines(rows: Sequence[ScoredIds]) -> FloatArray:
    _, matrix = stack_sparse_rows(rows)
    return _compute_cosines(matrix)


def compute_pair_features(
    builder: CandidateBuilder, ranked_candidates: Sequence[RankedCandidate]
) -> FloatArray:
    """Return PAIR_FEATURES for each pair, shape (candidate_count, candidate_count, len(PAIR_FEATURES)).

    They measure what two candidates share, and which of the query term's lists support only one of them.
    """
    candidates = [ranked.candidate for ranked in ranked_candidates]
    top_members = [ranked.members[:TOP_MEMBER_COUNT] for ranked in ranked_candidates]
    items, top_masks = stack_sparse_rows([(members, np.ones(len(members))) for members in top_members])
    item_cosines = builder.list_index.compute_cooccurrence_cosines(items, len(items))
    cooccurrence_products = top_masks @ item_cosines @ top_masks.T
    cooccurrence_norms = np.sqrt(cooccurrence_products.diagonal())
    context_vectors, topical_vectors = top_masks @ builder.embeddings.get_vectors(items)

    list_scores = np.array([candidate.query_list_scores for candidate in candidates])
    exclusive_scores = np.maximum(list_scores[:, None] - EXCLUSIVE_MATCH_RATIO * list_scores, 0)
    log_exclusive_support = _compute_log_support(builder.sample, exclusive_scores)
    log_exclusive_fraction = (
        log_exclusive_support - _compute_log_support(builder.sample, list_scores)[:, None]
    )

    features = {
        "cosine.cooccurrence": cooccurrence_products / cooccurrence_norms / cooccurrence_norms[:, None],
        "cosine.top_members": _compute_cosines(top_masks),
        "cosine.query_list_scores": _compute_cosines(list_scores),
        "cosine.sqrt_query_list_scores": _compute_cosines(np.sqrt(list_scores)),
        "cosine.context": _compute_cosines(context_vectors),
        "cosine.topical": _compute_cosines(topical_vectors),
        "cosine.matching_lists": _compute_sparse_cosines(
            [candidate.matching_lists for candidate in candidates]
        ),
        "cosine.item_support": _compute_sparse_cosines([candidate.item_support for candidate in candidates]),
        "cosine.heading_support": _compute_sparse_cosines(
            [candidate.heading_support for candidate in candidates]
        ),
        "min_log_exclusive_support": np.minimum(log_exclusive_support, log_exclusive_support.T),
        "max_log_exclusive_support": np.maximum(log_exclusive_support, log_exclusive_support.T),
        "min_log_exclusive_fraction": np.minimum(log_exclusive_fraction, log_exclusive_fraction.T),
    }
    return np.stack([features[name] for name in PAIR_FEATURES], axis=-1)
