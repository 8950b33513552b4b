"""Step 3 of the method "fused": rank each candidate's members, and select the candidates that add a sense.

A *candidate* here is a possible class, from `sense_candidates`. `ilk.services.classes` defines senses.
"""

from collections.abc import Sequence

import numpy as np

from ilk.arrays import BoolArray, FloatArray, IntArray, select_top_k, sort_unique
from ilk.services.classes.candidate_features import (
    TOP_MEMBER_COUNT,
    RankedCandidate,
    compute_pair_features,
    compute_quality_features,
    stack_sparse_rows,
)
from ilk.services.classes.list_index import ListSample
from ilk.services.classes.raw_lists import SemanticClass
from ilk.services.classes.sense_candidates import DEFAULT_CANDIDATE_SIZE, CandidateBuilder, ClassCandidate
from ilk.services.classes.sense_models import BinaryClassifier, RegressionForest, SenseModels

MAX_CLASSES = 6
MIN_GAIN = 0.22  # the quality times distinctness that a further class needs
MIN_FIRST_CLASS_DOMAINS = 3  # so that one site's class does not come before that of many sites
MAX_CLASS_OVERLAP = 0.75  # a class with this fraction of an earlier one's top members is a duplicate
CANDIDATE_SIZE_RATIO = 1.5  # items taken for each member requested, if the default size is too small

# How steeply a candidate's weight in a class falls with its quality and its similarity to that class.
ENSEMBLE_EXPONENT = 4
QUALITY_EPSILON = 1e-6  # keeps the total weight above zero
# The minimum score of a member, relative to the first member's.
MIN_RELATIVE_SCORE_IN_TOP = 0.05  # among the first TOP_MEMBER_COUNT
MIN_RELATIVE_SCORE = 0.15  # after those


def rank_members(candidate: ClassCandidate, membership_model: BinaryClassifier) -> RankedCandidate:
    probabilities = membership_model.predict(candidate.member_features)
    return RankedCandidate.from_probabilities(candidate, probabilities)


def _find_widely_supported(sample: ListSample, candidates: Sequence[ClassCandidate]) -> BoolArray:
    """Return which candidates have lists from enough domains to be the first class."""
    domain_counts = np.array(
        [len(sort_unique(sample.domains[candidate.query_list_scores > 0])) for candidate in candidates]
    )
    return domain_counts >= min(MIN_FIRST_CLASS_DOMAINS, domain_counts.max())


def _select_candidates(
    qualities: FloatArray, may_be_first: BoolArray, pair_features: FloatArray, model: RegressionForest
) -> dict[int, FloatArray]:
    """Greedily select the best candidate, then each good one that is distinct from all selected so far.

    Returns the selected candidates' indices, in order of selection, each with its distinctness from all.

    `qualities` and `may_be_first` are (candidate_count,), and `pair_features` is
    (candidate_count, candidate_count, feature_count).
    """
    selected: dict[int, FloatArray] = {}
    gains = np.where(may_be_first, qualities, -1)
    while not selected or (gains.max() >= MIN_GAIN and len(selected) < MAX_CLASSES):
        index = int(gains.argmax())
        distinctness = model.predict(pair_features[index])
        distinctness[index] = 0
        selected[index] = distinctness
        gains = qualities * np.min(list(selected.values()), axis=0)
    return selected


def _select_members(items: IntArray, scores: FloatArray, max_count: int) -> SemanticClass:
    """Return up to `max_count` of the best `items`, without those that score far below the first."""
    ranking = select_top_k(scores, max_count)
    is_top = np.arange(len(ranking)) < TOP_MEMBER_COUNT
    min_scores = np.where(is_top, MIN_RELATIVE_SCORE_IN_TOP, MIN_RELATIVE_SCORE) * scores[ranking[0]]
    ranking = ranking[scores[ranking] >= min_scores]
    return SemanticClass(items[ranking], scores[ranking])


def _is_duplicate(new_class: SemanticClass, earlier_class: SemanticClass) -> bool:
    top_members = set(new_class.items[:TOP_MEMBER_COUNT].tolist())
    shared_members = top_members.intersection(earlier_class.items[:TOP_MEMBER_COUNT].tolist())
    return len(shared_members) >= MAX_CLASS_OVERLAP * len(top_members)


def select_classes(
    builder: CandidateBuilder, candidates: Sequence[ClassCandidate], models: SenseModels, max_members: int
) -> list[SemanticClass]:
    """Return the classes of the query term, in order of selection.

    Each candidate is assigned to the selected candidate that it is least distinct from. A class's member
    scores are a weighted mean over its assigned candidates, which evens out the variance of one seed cluster.
    """
    if not candidates:
        return []
    ranked_candidates = [rank_members(candidate, models.membership) for candidate in candidates]
    qualities = models.quality.predict(compute_quality_features(builder.sample, ranked_candidates))
    may_be_first = _find_widely_supported(builder.sample, candidates)
    pair_features = compute_pair_features(builder, ranked_candidates)
    selected = _select_candidates(qualities, may_be_first, pair_features, models.distinctness)

    if max_members > DEFAULT_CANDIDATE_SIZE:
        for index in selected:
            larger_candidate = builder.build_candidate(
                candidates[index].seeds, int(max_members * CANDIDATE_SIZE_RATIO)
            )
            ranked_candidates[index] = rank_members(larger_candidate, models.membership)

    items, probabilities = stack_sparse_rows(
        [(ranked.members, ranked.probabilities[ranked.ranking]) for ranked in ranked_candidates]
    )
    min_distinctness = np.min(list(selected.values()), axis=0)
    classes: list[SemanticClass] = []
    for index, distinctness in selected.items():
        is_assigned = distinctness == min_distinctness
        weights = ((qualities + QUALITY_EPSILON) * (1 - distinctness)) ** ENSEMBLE_EXPONENT * is_assigned
        scores = weights @ probabilities / weights.sum()
        scores *= probabilities[index] > 0  # only the selected candidate's items can be members
        new_class = _select_members(items, scores, len(ranked_candidates[index].ranking))
        if not any(_is_duplicate(new_class, earlier_class) for earlier_class in classes):
            classes.append(new_class)
    return classes
