"""Sample the ranker's training queries from suites, and simulate a user's feedback on their results."""

import copy
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.suites import is_frequent_spelling
from ilk.arrays import IntArray
from ilk.errors import IlkError
from ilk.evaluation.suite import Suite, make_name_key
from ilk.orchestrator.expansion_loop import start_expansion
from ilk.orchestrator.internal_services import Services
from ilk.rpc.conversion import decode_tensor
from ilk.storage.catalog import Catalog
from ilk.text_index.lexicon import Lexicon
from ilk.v1.expansion_pb2 import ExpandRequest, RoundState

REFERENCE_QUERY_COUNT = 640  # a suite's examples are weighted by sqrt(this / its query count)

# The distribution of the training queries.
QUERIES_PER_CLASS = 16
MIN_QUERIES_PER_SUITE = 160  # so that a suite of few classes is not a few heavily weighted queries
FIXED_SEED_QUERY_COUNT = 2  # the first queries of a class keep the suite's seeds
SEED_COUNT_CHOICES = (1, 2, 3, 3, 3, 3, 3, 5, 9)
MIN_SEED_FREQUENCY = 4
MIN_USABLE_SEEDS = 6  # a class with fewer in its corpus gets no queries
GUIDED_PROBABILITY = 0.35
GUIDANCE_FIELD_PROBABILITY = 0.85  # that a guided query has negatives, and independently attributes
MIN_SEEDS_FOR_WRONG_SEED = 4
WRONG_SEED_PROBABILITY = 0.6
# Some queries ask for twice the class's size. Features are normalized over the candidates, whose count grows
# with `top`, so the ranker must see long rankings too.
WHOLE_CLASS_PROBABILITY = 0.4
MAX_TOP = 1500

# The simulated relevance feedback.
REVIEWED_RESULT_COUNT = 10
REJECTED_RESULT_COUNT = 3
OTHER_CLASS_REJECTION_COUNT = 2
OTHER_CLASS_MAX_RANK = 60


class FeedbackMode(Enum):
    """How a simulated user labels the results of a query."""

    REVIEW_TOP = auto()  # accepts or rejects each of the top results
    REJECT_UNLISTED = auto()  # rejects the first results that the class does not list
    # An unlisted result may be a member that the labels miss. Only a member of another class is a certain
    # negative, which shows the ranker what a true negative does.
    REJECT_OTHER_CLASSES = auto()


@dataclass
class TrainingQuery:
    """One expansion in progress, with its gold labels as term ids."""

    state: RoundState
    lexicon: Lexicon
    class_index: int  # in its suite
    member_ids: IntArray
    suite_member_ids: IntArray  # the members of all classes of the suite
    weight: float


class WeightedSuite(NamedTuple):
    suite: Suite
    weight: float = 1.0  # multiplies the weight of its queries


def find_member_ids(lexicon: Lexicon, members: list[list[str]]) -> IntArray:
    """Return the sorted ids of the terms named in `members`, preferring a term with the exact case."""
    names = [name for member_names in members for name in member_names]
    name_keys = {make_name_key(name) for name in names}
    member_ids = set()
    for name in names:
        matches = lexicon.find_candidate_terms(name)
        exact_ids = [term_id for term_id, is_exact in matches.items() if is_exact]
        for term_id in exact_ids or matches:
            if make_name_key(lexicon.get_name(term_id)) in name_keys:
                member_ids.add(term_id)
    return np.array(sorted(member_ids), np.int64)


def _count_class_queries(suite: Suite) -> int:
    return max(QUERIES_PER_CLASS, MIN_QUERIES_PER_SUITE // len(suite.classes))


def sample_requests(
    suite: Suite, class_name: str, lexicon: Lexicon, rng: np.random.Generator
) -> Iterator[ExpandRequest]:
    """Yield requests with random seeds. Some have a wrong seed, attributes or negatives."""
    suite_queries = [query for query in suite.queries if query["class"] == class_name]
    is_usable_seed = partial(is_frequent_spelling, lexicon, min_frequency=MIN_SEED_FREQUENCY)
    usable_seeds = suite.list_known_names(class_name, is_usable_seed)
    if len(usable_seeds) < MIN_USABLE_SEEDS:
        return
    for query_index in range(_count_class_queries(suite)):
        query = suite_queries[query_index % len(suite_queries)]
        seed_count = min(rng.choice(SEED_COUNT_CHOICES), len(usable_seeds) // 2)
        seeds = rng.permutation(usable_seeds)[:seed_count].tolist()
        if query_index < FIXED_SEED_QUERY_COUNT:
            seeds = query["seeds"]
        is_guided = rng.random() < GUIDED_PROBABILITY
        negatives = query["negatives"] if is_guided and rng.random() < GUIDANCE_FIELD_PROBABILITY else []
        if len(seeds) >= MIN_SEEDS_FOR_WRONG_SEED and not negatives and rng.random() < WRONG_SEED_PROBABILITY:
            random_query = suite.queries[rng.integers(len(suite.queries))]
            wrong_seed = rng.choice([query["negatives"][0], random_query["seeds"][0]])
            seeds = [*seeds, wrong_seed]
        attributes = query["attributes"] if is_guided and rng.random() < GUIDANCE_FIELD_PROBABILITY else []
        request = ExpandRequest(corpus=suite.corpus, seeds=seeds, attributes=attributes, negatives=negatives)
        if rng.random() < WHOLE_CLASS_PROBABILITY:
            request.top = min(2 * len(suite.classes[class_name]), MAX_TOP)
        yield request


def start_queries(suites: list[WeightedSuite], catalog: Catalog, services: Services) -> list[TrainingQuery]:
    """Return the training queries of all classes, before their first round. Invalid requests are skipped."""
    queries = []
    for suite, suite_weight in suites:
        lexicon = catalog.open_version(suite.corpus).get_component(Lexicon)
        rng = np.random.default_rng(0)
        member_ids_by_class = {
            name: find_member_ids(lexicon, members) for name, members in suite.classes.items()
        }
        suite_member_ids = np.concatenate(list(member_ids_by_class.values()))
        query_count = len(suite.classes) * _count_class_queries(suite)
        weight = suite_weight * (REFERENCE_QUERY_COUNT / query_count) ** 0.5
        for class_index, (class_name, member_ids) in enumerate(member_ids_by_class.items()):
            for request in sample_requests(suite, class_name, lexicon, rng):
                with suppress(IlkError):
                    state = start_expansion(services, request)
                    queries.append(
                        TrainingQuery(state, lexicon, class_index, member_ids, suite_member_ids, weight)
                    )
    return queries


def simulate_feedback(query: TrainingQuery, mode: FeedbackMode) -> ExpandRequest | None:
    """Return the request of `query` with some of its results as seeds or negatives, or None if none apply."""
    ranked_ids = decode_tensor(query.state.ranked_terms)
    is_member = np.isin(ranked_ids, query.member_ids)
    match mode:
        case FeedbackMode.REVIEW_TOP:
            labeled_ranks = np.arange(min(REVIEWED_RESULT_COUNT, len(ranked_ids)))
        case FeedbackMode.REJECT_UNLISTED:
            labeled_ranks = np.flatnonzero(~is_member)[:REJECTED_RESULT_COUNT]
        case FeedbackMode.REJECT_OTHER_CLASSES:
            is_other_class = ~is_member & np.isin(ranked_ids, query.suite_member_ids)
            labeled_ranks = np.flatnonzero(is_other_class[:OTHER_CLASS_MAX_RANK])[
                :OTHER_CLASS_REJECTION_COUNT
            ]
    if not len(labeled_ranks):
        return None
    labeled_ids = ranked_ids[labeled_ranks]
    is_accepted = is_member[labeled_ranks]
    request = copy.deepcopy(query.state.request)
    request.seeds.extend(map(query.lexicon.get_name, labeled_ids[is_accepted]))
    request.negatives.extend(map(query.lexicon.get_name, labeled_ids[~is_accepted]))
    return request
