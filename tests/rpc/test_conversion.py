from math import inf, nan

import numpy as np
import pytest

from ilk.errors import InvalidRequestError
from ilk.rpc.conversion import decode_candidate_set, decode_embeddings, decode_query, encode_tensor
from ilk.v1.common_pb2 import CandidateSet, ExpansionQuery, FeatureMatrix


@pytest.mark.parametrize("weights", [[1, nan], [inf, 1], [1, -1], [0, 1], [1e-39, 1e-39], [3e38, 3e38]])
def test_invalid_weights_are_refused(weights):
    with pytest.raises(InvalidRequestError, match="Weights must be"):
        decode_query(ExpansionQuery(seeds=[1], members=[1, 2], weights=weights))


@pytest.mark.parametrize("shape", [(3, 1, 0), (3, 1, 31), (3, 2, 32), (3, 32)])
def test_embeddings_of_another_size_are_refused(shape):
    with pytest.raises(InvalidRequestError, match="a vector of 32 bytes"):
        decode_embeddings(
            [FeatureMatrix(embedding_names=["usage"], embeddings=encode_tensor(np.zeros(shape, np.int8)))]
        )


@pytest.mark.parametrize(("candidates", "score_count"), [([1, 9, 2], 3), ([2, 3], 2), ([1, 2], 1), ([], 0)])
def test_an_unsorted_or_incomplete_candidate_set_is_refused(candidates, score_count):
    fields = {
        "candidates": encode_tensor(np.int32(candidates)),
        "previous_scores": encode_tensor(np.zeros(score_count, np.float32)),
    }
    with pytest.raises(InvalidRequestError):
        decode_candidate_set(
            CandidateSet(query=ExpansionQuery(seeds=[1], members=[1], weights=[1]), **fields)
        )
