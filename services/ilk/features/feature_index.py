"""The term-feature matrices and embeddings of one service, queried together.

`ilk.features` defines both meanings of "feature", and `ilk.features.query` defines queries and candidates.
"""

import threading
from collections.abc import Sequence

import numpy as np

from ilk.arrays import FloatArray, IntArray, normalize_l2
from ilk.features.candidate_generation import pop_top_terms, select_approximate_top_k
from ilk.features.embeddings import (
    LIST_EMBEDDING,
    dequantize_vectors,
    gather_embeddings,
    gather_vectors,
    project_vectors,
)
from ilk.features.query import CandidateEmbeddings, CandidateSet, ExpansionQuery, FeatureMatrix
from ilk.features.term_feature_matrix import FeatureGroupConfig, TermFeatureMatrix
from ilk.storage.index_version import IndexVersion

SHORTLIST_FACTOR = 5  # the inverted indexes retrieve this many terms per requested candidate

# A posting list starts with its most frequent terms. Only a large class needs the rest, which add noise,
# so the number of postings that are read per feature grows with the number of candidates.
MIN_POSTINGS_PER_FEATURE = 100
CANDIDATES_PER_POSTING = 4

COSINE_WEIGHT = 2.5  # the shortlist is ranked by log(sparse score) + COSINE_WEIGHT * cosine
DEFAULT_COSINE = 0.5  # for a term that is too rare to have a vector


class FeatureIndex:
    """Generates candidates for a query, and computes their features."""

    def __init__(
        self,
        version: IndexVersion,
        configs: Sequence[FeatureGroupConfig],
        embedding_names: Sequence[str] = (),
    ) -> None:
        """`embedding_names` are the embeddings that `get_embeddings` returns."""
        self.matrices = {config.name: TermFeatureMatrix(version, config) for config in configs}
        self._embedding_names = tuple(embedding_names)
        self._embeddings = {
            name: version.load_array(f"{name}.vectors") for name in (*embedding_names, LIST_EMBEDDING)
        }
        self._term_count = len(version.load_array("term.counts"))
        self._thread_state = threading.local()

    def generate_candidates(self, query: ExpansionQuery, count: int) -> IntArray:
        """Return up to `count` term ids, unordered: a sparse shortlist, reranked by the list embedding."""
        terms, sparse_scores = self._retrieve_shortlist(query, count)
        cosines = self._compute_centroid_cosines(query, terms)
        scores = sparse_scores * np.exp(COSINE_WEIGHT * cosines)
        return terms[select_approximate_top_k(scores, count)]

    def _retrieve_shortlist(self, query: ExpansionQuery, candidate_count: int) -> tuple[IntArray, FloatArray]:
        """Return the terms that have the most of the query's top features, and their scores."""
        # The thread gets its accumulators back only on success, so a failed call leaves no stale scores.
        accumulators = vars(self._thread_state).pop("accumulators", None)
        if accumulators is None:
            capacity = self._term_count + 1  # the kernel writes one element past the last scored term
            accumulators = (np.zeros(capacity, np.float32), np.zeros(capacity, np.int32))
        term_scores, scored_terms = accumulators

        max_postings = max(MIN_POSTINGS_PER_FEATURE, candidate_count // CANDIDATES_PER_POSTING)
        scored_count = 0
        for matrix in self.matrices.values():
            if matrix.config.candidate_weight:
                scored_count = matrix.accumulate_scores(
                    query, max_postings, term_scores, scored_terms, scored_count
                )
        shortlist = pop_top_terms(
            term_scores, scored_terms[:scored_count], SHORTLIST_FACTOR * candidate_count
        )
        self._thread_state.accumulators = accumulators
        return shortlist

    def _compute_centroid_cosines(self, query: ExpansionQuery, terms: IntArray) -> FloatArray:
        """Return the cosine of each term with the members' weighted centroid, in the list embedding."""
        embedding = self._embeddings[LIST_EMBEDDING]
        member_vectors = dequantize_vectors(gather_vectors(embedding, query.members))
        centroid = normalize_l2(query.weights @ member_vectors)
        # The added axes stand for one embedding and one direction.
        cosines = project_vectors(gather_vectors(embedding, terms)[:, None], centroid[None, None])[0, 0]
        cosines[terms >= len(embedding)] = DEFAULT_COSINE
        return cosines

    def compute_features(self, candidate_set: CandidateSet) -> list[FeatureMatrix]:
        """Return the candidates' similarities to the class, one `FeatureMatrix` per feature group."""
        return [
            matrix.compute_similarities(candidate_set)
            for matrix in self.matrices.values()
            if matrix.config.computes_similarity
        ]

    def get_embeddings(self, terms: IntArray) -> CandidateEmbeddings:
        """Return the quantized vectors of `terms` in each of this service's embeddings."""
        embeddings = [self._embeddings[name] for name in self._embedding_names]
        return CandidateEmbeddings(self._embedding_names, gather_embeddings(embeddings, terms))
