"""What the expansion methods share: their interface, and access to the ranking in a RoundState."""

from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from ilk.arrays import Array, FloatArray, IntArray, search_sorted
from ilk.orchestrator.internal_services import Services
from ilk.orchestrator.request_validation import get_top
from ilk.rpc.conversion import decode_tensor, encode_tensor
from ilk.v1.common_pb2 import Tensor
from ilk.v1.expansion_pb2 import RoundState


class ExpansionMethod(Protocol):
    """A choice of candidates, features and classifier for the one round loop."""

    @property
    def refits_topics(self) -> bool:
        """Whether negatives lead to an interactive refit of the topic model."""

    def prepare_query(self, services: Services, state: RoundState) -> None:
        """Complete `state.query` before the first round."""

    def get_round_count(self, state: RoundState) -> int:
        """Return the maximum number of rounds."""

    def score_candidates(self, services: Services, state: RoundState) -> tuple[IntArray, FloatArray, float]:
        """Return the candidates' term ids in ascending order, their scores, and the lowest accepted score."""

    def update_ranking(
        self, state: RoundState, candidates: IntArray, scores: FloatArray, score_threshold: float
    ) -> None:
        """Store the ranking that the scores give in `state`. `state.round` already counts this round.

        `scores` is parallel to `candidates`.
        """


def get_ranking_length(state: RoundState) -> int:
    """Return how many terms to rank. Excluded terms are ranked too, and dropped only from the response."""
    return get_top(state.request) + len(state.excluded_terms)


def align_to_candidates(state: RoundState, column: Tensor, candidates: IntArray, dtype: DTypeLike) -> Array:
    """Return the value in `column` for each of the sorted `candidates`, or 0 for one that is not ranked.

    `column` is parallel to `state.ranked_terms`, as `state.scores` is.
    """
    candidate_indices = search_sorted(candidates, decode_tensor(state.ranked_terms))
    is_candidate = candidate_indices >= 0
    values = np.zeros(len(candidates), dtype)
    values[candidate_indices[is_candidate]] = decode_tensor(column)[is_candidate]
    return values


def store_ranking(
    state: RoundState,
    ranked_terms: IntArray,
    scores: FloatArray,
    acceptance_rounds: IntArray,
    accepted_count: int,
) -> None:
    """Replace the ranking in `state`. The three arrays are parallel, and best first."""
    state.ranked_terms.CopyFrom(encode_tensor(ranked_terms.astype(np.int32)))
    state.scores.CopyFrom(encode_tensor(scores.astype(np.float32)))
    state.acceptance_rounds.CopyFrom(encode_tensor(acceptance_rounds.astype(np.int32)))
    state.accepted_count = accepted_count
