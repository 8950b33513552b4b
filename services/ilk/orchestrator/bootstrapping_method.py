"""The four settings of Sadamitsu et al. 2012, as methods of the round loop.

An example is a tuple: an entity, an attribute, and all sentences in which the two are near each other.
The first stage trains an SVM on the members' tuples against tuples that are dissimilar in topic. With
negatives, a second stage trains another against the negatives' tuples, and filters the first's choices.

An *entity* is a term that may be in the class, and an *attribute* is a term that co-occurs with the class.
The topic models are LDA ("lda"), Unigram Mixtures ("um") and Interactive Unigram Mixtures ("ium"), which
`ilk.services.topics` calls a refit. Equation numbers are those of the paper.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ilk.arrays import FloatArray, IntArray, RaggedArray, sample_evenly, select_top_k, sigmoid, sort_unique
from ilk.orchestrator.internal_services import Services
from ilk.orchestrator.round_state import get_ranking_length, store_ranking
from ilk.rpc.conversion import decode_ragged, decode_tensor, encode_ragged, encode_tensor
from ilk.v1 import retrieval_pb2, scoring_pb2, topics_pb2
from ilk.v1.expansion_pb2 import RoundState

DEFAULT_ROUND_COUNT = 10
DEFAULT_PER_ROUND = 100  # entities that become members in a round
FIRST_STAGE_FACTOR = 2  # the first stage passes this many times `per_round` entities to the second
MAX_POSITIVE_TUPLES = 800  # and as many negative ones
# Eq. 1 accepts an entity whose summed SVM score is above zero, where the sigmoid is above a half.
SCORE_THRESHOLD = float(np.nextafter(0.5, 1))


class Tuples(NamedTuple):
    """Each field has one row for each tuple."""

    entities: IntArray  # term ids
    attributes: IntArray  # term ids
    context_features: RaggedArray  # feature ids
    documents: RaggedArray  # document indices

    def take_rows(self, rows: IntArray) -> Tuples:
        return Tuples(
            self.entities[rows],
            self.attributes[rows],
            self.context_features.take_rows(rows),
            self.documents.take_rows(rows),
        )


def _fetch_tuples(services: Services, state: RoundState) -> Tuples:
    request = retrieval_pb2.FindTuplesRequest(source=state.reply.source, query=state.query)
    batches = list(services.retrieval.FindTuples(request))
    return Tuples(
        np.concatenate([decode_tensor(batch.entities) for batch in batches]),
        np.concatenate([decode_tensor(batch.attributes) for batch in batches]),
        RaggedArray.concatenate([decode_ragged(batch.features) for batch in batches]),
        RaggedArray.concatenate([decode_ragged(batch.documents) for batch in batches]),
    )


def find_negative_tuples(tuples: Tuples, state: RoundState) -> IntArray:
    """Return the rows of the paper's negative tuples, T_IN = E_IN x (C_IN + A_P) + E_IN' x C_IN.

    E_IN are the user's negatives, C_IN the labels of their classes, A_P the attributes, and E_IN' the other
    entities that occur with such a label. The rows of E_IN come first, and the rest in a fixed random order.
    """
    query = state.query
    class_labels = [negative_class.label for negative_class in query.negative_classes]
    is_negative = np.isin(tuples.entities, query.negatives)
    is_member = np.isin(tuples.entities, query.members)
    is_inferred = np.isin(tuples.attributes, class_labels) & ~is_negative & ~is_member
    inferred_rows = np.random.default_rng(0).permutation(np.flatnonzero(is_inferred))
    return np.append(np.flatnonzero(is_negative), inferred_rows)


def sum_entity_scores(candidates: IntArray, tuple_entities: IntArray, tuple_scores: FloatArray) -> FloatArray:
    """Return the sum over attributes of s(entity, attribute) for each of the sorted `candidates` (eq. 1).

    `tuple_entities` and `tuple_scores` are (tuple_count,).
    """
    candidate_indices = np.searchsorted(candidates, tuple_entities)
    return np.bincount(candidate_indices, weights=tuple_scores, minlength=len(candidates))


def _score_tuples(
    services: Services,
    state: RoundState,
    tuples: Tuples,
    topic_model: str,
    positive_rows: IntArray,
    negative_rows: IntArray | None = None,
) -> FloatArray:
    """Train an SVM on some rows of `tuples`, and return its score for every row.

    An empty `topic_model` means context features alone. Without `negative_rows`, the negatives are as many
    tuples as there are positives, from those that are dissimilar to the positives under `topic_model`.
    """
    request = scoring_pb2.ScoreTuplesRequest(
        contexts=encode_ragged(tuples.context_features), positives=encode_tensor(positive_rows)
    )
    if topic_model:
        topics_request = topics_pb2.ComputeTupleTopicsRequest(
            source=state.reply.source,
            model=topic_model,
            query=state.query,
            documents=encode_ragged(tuples.documents),
            positives=request.positives,
        )
        topics = services.topics.ComputeTupleTopics(topics_request)
        request.topics.CopyFrom(topics.features)
    if negative_rows is None:
        negative_rows = decode_tensor(topics.dissimilar_tuples)[: len(positive_rows)]
    request.negatives.CopyFrom(encode_tensor(negative_rows))
    return decode_tensor(services.scoring.ScoreTuples(request).scores)


def _get_per_round(state: RoundState) -> int:
    return state.request.per_round or DEFAULT_PER_ROUND


@dataclass(frozen=True)
class BootstrappingMethod:
    """Implements ExpansionMethod with the topic model of each stage: "lda", "um" or "ium".

    `second_stage_model` is "" for a second stage on contexts alone, and None for no second stage.
    """

    first_stage_model: str
    second_stage_model: str | None = None

    @property
    def refits_topics(self) -> bool:
        return self.second_stage_model == "ium"

    def prepare_query(self, services: Services, state: RoundState) -> None:
        """Tuples need attributes, so find words that the seeds share if the request has none."""
        if not state.query.attributes:
            request = retrieval_pb2.DescribeClassRequest(source=state.reply.source, query=state.query)
            state.query.attributes.extend(services.retrieval.DescribeClass(request).attribute_terms)

    def get_round_count(self, state: RoundState) -> int:
        return state.request.rounds or DEFAULT_ROUND_COUNT

    def score_candidates(self, services: Services, state: RoundState) -> tuple[IntArray, FloatArray, float]:
        query = state.query
        tuples = _fetch_tuples(services, state)
        has_attribute = np.isin(tuples.attributes, query.attributes)
        is_positive = has_attribute & np.isin(tuples.entities, query.members)
        is_unlabeled = has_attribute & ~np.isin(tuples.entities, [*query.members, *query.negatives])
        positive_rows = sample_evenly(np.flatnonzero(is_positive), MAX_POSITIVE_TUPLES)
        candidates = sort_unique(tuples.entities[is_unlabeled])
        if not (len(positive_rows) and len(candidates)):
            return candidates[:0], np.zeros(0), SCORE_THRESHOLD

        tuple_scores = _score_tuples(services, state, tuples, self.first_stage_model, positive_rows)
        scores = sum_entity_scores(candidates, tuples.entities[is_unlabeled], tuple_scores[is_unlabeled])

        negative_rows = find_negative_tuples(tuples, state)[: len(positive_rows)]
        if self.second_stage_model is not None and len(negative_rows):
            selected_count = min(FIRST_STAGE_FACTOR * _get_per_round(state), int((scores > 0).sum()))
            selected = select_top_k(scores, selected_count)
            selected_rows = np.flatnonzero(is_unlabeled & np.isin(tuples.entities, candidates[selected]))
            tuple_scores = _score_second_stage(
                services, state, tuples, self.second_stage_model, positive_rows, negative_rows, selected_rows
            )
            second_scores = sum_entity_scores(candidates, tuples.entities[selected_rows], tuple_scores)
            scores = np.minimum(scores, 0)  # a candidate that was not selected cannot be accepted
            scores[selected] = second_scores[selected]
        return candidates, sigmoid(scores), SCORE_THRESHOLD

    def update_ranking(
        self, state: RoundState, candidates: IntArray, scores: FloatArray, score_threshold: float
    ) -> None:
        """Members stay, in the order in which they were accepted. The best other candidates follow."""
        new_member_count = min(_get_per_round(state), int(np.count_nonzero(scores >= score_threshold)))
        order = select_top_k(scores, new_member_count + get_ranking_length(state))
        state.done = new_member_count == 0
        state.query.members.extend(candidates[order[:new_member_count]].tolist())
        state.query.weights.extend([1.0] * new_member_count)

        old_count = state.accepted_count
        acceptance_rounds = np.where(np.arange(len(order)) < new_member_count, state.round, 0)
        store_ranking(
            state,
            np.append(decode_tensor(state.ranked_terms)[:old_count], candidates[order]),
            np.append(decode_tensor(state.scores)[:old_count], scores[order]),
            np.append(decode_tensor(state.acceptance_rounds)[:old_count], acceptance_rounds),
            old_count + new_member_count,
        )


def _score_second_stage(
    services: Services,
    state: RoundState,
    tuples: Tuples,
    topic_model: str,
    positive_rows: IntArray,
    negative_rows: IntArray,
    selected_rows: IntArray,
) -> FloatArray:
    """Return the score of each of `selected_rows`, by an SVM with as many positives as negatives."""
    example_count = len(negative_rows)
    balanced_positive_rows = sample_evenly(positive_rows, example_count)
    subset = tuples.take_rows(np.concatenate([balanced_positive_rows, negative_rows, selected_rows]))
    subset_positives = np.arange(example_count)
    subset_negatives = example_count + np.arange(example_count)
    subset_scores = _score_tuples(services, state, subset, topic_model, subset_positives, subset_negatives)
    return subset_scores[2 * example_count :]
