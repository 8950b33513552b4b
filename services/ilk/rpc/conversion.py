"""Convert between arrays and internal messages.

The Numba kernels check no bounds, so everything that is decoded for them is validated here.

`ilk.features.query` defines queries, candidates and features. A *source* names a corpus and one version of
its index.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Protocol

import numpy as np

from ilk.arrays import Array, FloatArray, IntArray, RaggedArray
from ilk.errors import InvalidRequestError
from ilk.features.embeddings import BYTES_PER_VECTOR
from ilk.features.query import CandidateEmbeddings, CandidateSet, ExpansionQuery, FeatureMatrix, NegativeClass
from ilk.storage.catalog import Catalog
from ilk.storage.index_version import IndexVersion
from ilk.v1 import common_pb2

MAX_MEMBER_WEIGHT = 1_000_000  # so that no sum or ratio of weights overflows float32
MIN_TOTAL_SEED_WEIGHT = 1 / MAX_MEMBER_WEIGHT  # exclusive; the sum of the seeds' weights is a divisor
# The services in one process receive the same query and candidate set in turn, so each is decoded once.
DECODE_CACHE_SIZE = 8


class FeatureRequest(Protocol):
    """Any request to compute the features of a candidate set."""

    @property
    def source(self) -> common_pb2.Source: ...

    @property
    def candidate_set(self) -> common_pb2.CandidateSet: ...


def encode_tensor(values: Array) -> common_pb2.Tensor:
    return common_pb2.Tensor(dtype=values.dtype.str, shape=values.shape, data=values.tobytes())


def decode_tensor(message: common_pb2.Tensor) -> Array:
    """Return a read-only array. A tensor that was never set is an empty array of integers."""
    if not message.dtype:
        return np.zeros(0, np.int32)
    return np.frombuffer(message.data, message.dtype).reshape(tuple(message.shape))


def encode_ragged(rows: RaggedArray, weights: FloatArray | None = None) -> common_pb2.RaggedArray:
    """Encode `rows`. With `weights`, one for each value, the message is a sparse matrix in CSR form."""
    return common_pb2.RaggedArray(
        offsets=encode_tensor(rows.offsets),
        values=encode_tensor(rows.values),
        weights=None if weights is None else encode_tensor(weights),
    )


def decode_ragged(message: common_pb2.RaggedArray) -> RaggedArray:
    return RaggedArray(decode_tensor(message.offsets), decode_tensor(message.values))


def decode_query(message: common_pb2.ExpansionQuery) -> ExpansionQuery:
    return _decode_serialized_query(message.SerializeToString())


@lru_cache(DECODE_CACHE_SIZE)
def _decode_serialized_query(serialized: bytes) -> ExpansionQuery:
    message = common_pb2.ExpansionQuery.FromString(serialized)
    weights = list(message.weights)
    seed_count = len(message.seeds)
    if not 0 < seed_count <= len(message.members) == len(weights):
        raise InvalidRequestError("A query needs seeds, and a weight for each member.")
    is_in_range = all(0 <= weight <= MAX_MEMBER_WEIGHT for weight in weights)
    if not (is_in_range and sum(weights[:seed_count]) > MIN_TOTAL_SEED_WEIGHT):
        raise InvalidRequestError(
            f"Weights must be from 0 to {MAX_MEMBER_WEIGHT:,}, and the seeds' weights must sum to more than "
            f"{MIN_TOTAL_SEED_WEIGHT:f}."
        )
    return ExpansionQuery(
        seeds=np.fromiter(message.seeds, np.int32),
        members=np.fromiter(message.members, np.int32),
        weights=np.array(weights, np.float32),
        attributes=np.fromiter(message.attributes, np.int32),
        negatives=np.fromiter(message.negatives, np.int32),
        negative_classes=tuple(
            NegativeClass(term_class.label, tuple(term_class.members))
            for term_class in message.negative_classes
        ),
    )


def decode_candidate_set(message: common_pb2.CandidateSet) -> CandidateSet:
    return _decode_serialized_candidate_set(message.SerializeToString())


@lru_cache(DECODE_CACHE_SIZE)
def _decode_serialized_candidate_set(serialized: bytes) -> CandidateSet:
    message = common_pb2.CandidateSet.FromString(serialized)
    query = decode_query(message.query)
    candidates = decode_tensor(message.candidates).astype(np.int32)
    previous_scores = decode_tensor(message.previous_scores).astype(np.float32)
    if candidates.ndim != 1 or previous_scores.shape != candidates.shape:
        raise InvalidRequestError("A candidate set needs a previous score for each candidate.")
    if not len(candidates) or (candidates[1:] <= candidates[:-1]).any():
        raise InvalidRequestError("The candidates must be distinct term ids in ascending order.")
    candidate_set = CandidateSet(query, candidates, previous_scores)
    if (candidates.take(candidate_set.labeled_indices, mode="clip") != query.labeled_terms).any():
        raise InvalidRequestError("The candidates must include all members and negatives.")
    return candidate_set


def encode_features(
    matrices: Sequence[FeatureMatrix], embeddings: CandidateEmbeddings | None = None
) -> common_pb2.FeatureMatrix:
    """Encode `matrices` of the same candidates as one matrix, with the candidates' `embeddings` if given."""
    names, values = FeatureMatrix.concatenate(matrices)
    message = common_pb2.FeatureMatrix(names=names, values=encode_tensor(values))
    if embeddings:
        message.embedding_names[:] = embeddings.names
        message.embeddings.CopyFrom(encode_tensor(embeddings.vectors))
    return message


def decode_features(message: common_pb2.FeatureMatrix) -> FeatureMatrix:
    return FeatureMatrix(tuple(message.names), decode_tensor(message.values))


def decode_embeddings(messages: Iterable[common_pb2.FeatureMatrix]) -> CandidateEmbeddings:
    """Return the embeddings in all services' messages, shape (candidate_count, embedding_count, bytes)."""
    with_embeddings = [message for message in messages if message.embedding_names]
    names = tuple(name for message in with_embeddings for name in message.embedding_names)
    tensors = [decode_tensor(message.embeddings) for message in with_embeddings]
    vectors = np.concatenate(tensors, axis=1, dtype=np.int8)
    if vectors.shape[1:] != (len(names), BYTES_PER_VECTOR):
        raise InvalidRequestError(
            f"Each candidate needs a vector of {BYTES_PER_VECTOR} bytes for each embedding."
        )
    return CandidateEmbeddings(names, vectors)


def _validate_id_range(version: IndexVersion, min_id: int, max_id: int) -> None:
    # Id 0 is the sentence boundary, which the manifest does not count, so its count is the last valid id.
    last_term_id = version.metadata["terms"]
    if not 0 < min_id <= max_id <= last_term_id:
        raise InvalidRequestError(f"Term ids must be from 1 to {last_term_id:,} in this index version.")


def validate_term_ids(version: IndexVersion, term_ids: IntArray) -> IntArray:
    """Return `term_ids` as int32, or raise InvalidRequestError if one is not a term of `version`."""
    if len(term_ids):
        _validate_id_range(version, int(term_ids.min()), int(term_ids.max()))
    return term_ids.astype(np.int32)


def open_source(catalog: Catalog, source: common_pb2.Source) -> tuple[IndexVersion, common_pb2.Source]:
    """Return the index version that `source` names, and `source` with its defaults filled in."""
    corpus = catalog.resolve_name(source.corpus)
    version = catalog.open_version(corpus, source.version)
    return version, common_pb2.Source(corpus=corpus, version=version.name)


def open_query(
    catalog: Catalog, source: common_pb2.Source, message: common_pb2.ExpansionQuery
) -> tuple[IndexVersion, ExpansionQuery]:
    """Return the index version that `source` names, and the query, validated against that version."""
    version = catalog.open_version(source.corpus, source.version)
    query = decode_query(message)
    _validate_id_range(version, *query.term_id_range)
    return version, query


def open_candidate_set(catalog: Catalog, request: FeatureRequest) -> tuple[IndexVersion, CandidateSet]:
    """Return the index version that `request` names, and its candidates, validated against that version."""
    version = catalog.open_version(request.source.corpus, request.source.version)
    candidate_set = decode_candidate_set(request.candidate_set)
    _validate_id_range(version, *candidate_set.query.term_id_range)
    _validate_id_range(version, candidate_set.candidates[0], candidate_set.candidates[-1])
    return version, candidate_set
