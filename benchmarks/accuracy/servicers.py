"""Scoring servicers that let a benchmark record or change the ranker's input."""

import re
from collections.abc import Callable

import numpy as np

from ilk.arrays import IntArray
from ilk.rpc.conversion import decode_tensor
from ilk.services.scoring.pipeline import score_candidates
from ilk.services.scoring.ranker import get_round_ranker
from ilk.services.scoring.service import ScoringService, decode_scoring_input, encode_scoring_result
from ilk.v1.scoring_pb2 import ScoreCandidatesRequest, ScoreCandidatesResponse


def get_feature_group(feature_name: str) -> str:
    """Return the part of `feature_name` before its separator, such as "left" for "left.seeds"."""
    return re.split("[.~:]", feature_name)[0]


class AblatingScoringService(ScoringService):
    """Replaces each feature whose name passes `is_ablated` by its mean over the candidates."""

    def __init__(self, is_ablated: Callable[[str], bool]) -> None:
        self._is_ablated = is_ablated

    def ScoreCandidates(
        self, request: ScoreCandidatesRequest, context: object = None
    ) -> ScoreCandidatesResponse:
        scoring_input = decode_scoring_input(request)
        values = scoring_input.features.values
        ablated_rows = np.flatnonzero([self._is_ablated(name) for name in scoring_input.features.names])
        values[ablated_rows] = values[ablated_rows].mean(axis=1, keepdims=True)
        result = score_candidates(get_round_ranker(request.round), scoring_input, request.max_new_members)
        return encode_scoring_result(result)


class RecordingScoringService(ScoringService):
    """Records the term ids of each round's candidates."""

    def __init__(self) -> None:
        self.candidates_by_round: list[IntArray] = []

    def ScoreCandidates(
        self, request: ScoreCandidatesRequest, context: object = None
    ) -> ScoreCandidatesResponse:
        self.candidates_by_round.append(decode_tensor(request.candidate_set.candidates))
        return super().ScoreCandidates(request)
