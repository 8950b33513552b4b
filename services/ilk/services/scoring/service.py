"""ScoringService: converts between messages and the arrays of the scoring algorithms."""

import numpy as np
from scipy import sparse

from ilk.rpc.conversion import (
    decode_candidate_set,
    decode_embeddings,
    decode_features,
    decode_ragged,
    decode_tensor,
    encode_tensor,
)
from ilk.services.scoring.pipeline import ScoringInput, ScoringResult, build_features, score_candidates
from ilk.services.scoring.ranker import get_round_ranker
from ilk.services.scoring.svm import score_tuples
from ilk.v1 import common_pb2, scoring_pb2


def decode_scoring_input(request: scoring_pb2.ScoreCandidatesRequest) -> ScoringInput:
    """Decode the arrays of `request`, and return `build_features` of them."""
    return build_features(
        candidate_set=decode_candidate_set(request.candidate_set),
        service_features=[decode_features(message) for message in request.features],
        embeddings=decode_embeddings(request.features),
        round_number=request.round,
    )


def encode_scoring_result(result: ScoringResult) -> scoring_pb2.ScoreCandidatesResponse:
    return scoring_pb2.ScoreCandidatesResponse(
        scores=encode_tensor(result.probabilities),
        score_threshold=result.score_threshold,
        rivals=[common_pb2.TermClass(members=term_ids.tolist()) for term_ids in result.competing_classes],
        members=result.member_ids.tolist(),
        weights=result.member_weights.tolist(),
        outlier_seeds=result.outlier_seed_indices.tolist(),
    )


def _decode_sparse_matrix(message: common_pb2.RaggedArray) -> sparse.csr_array:
    """Return the matrix whose column indices are the values of `message`. Without weights, values are 1."""
    offsets, columns = decode_ragged(message)
    has_weights = message.HasField("weights")
    weights = decode_tensor(message.weights) if has_weights else np.ones(len(columns), np.float32)
    shape = (len(offsets) - 1, columns.max(initial=0) + 1)
    return sparse.csr_array((weights, columns, offsets), shape=shape, copy=True)


class ScoringService:
    """Implements `ScoringService` of scoring.proto. It reads no index."""

    def ScoreCandidates(
        self, request: scoring_pb2.ScoreCandidatesRequest
    ) -> scoring_pb2.ScoreCandidatesResponse:
        ranker = get_round_ranker(request.round)
        max_new_members = max(request.max_new_members, 0)
        result = score_candidates(ranker, decode_scoring_input(request), max_new_members)
        return encode_scoring_result(result)

    def ScoreTuples(self, request: scoring_pb2.ScoreTuplesRequest) -> scoring_pb2.ScoreTuplesResponse:
        scores = score_tuples(
            context_features=_decode_sparse_matrix(request.contexts),
            topic_features=_decode_sparse_matrix(request.topics) if request.HasField("topics") else None,
            positive_indices=decode_tensor(request.positives),
            negative_indices=decode_tensor(request.negatives),
        )
        return scoring_pb2.ScoreTuplesResponse(scores=encode_tensor(scores))
