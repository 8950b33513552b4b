"""One feature group's sparse matrix, with a row per term and a column per feature, at query time.

A *feature group* is one type of evidence about terms, such as their left contexts, and a *feature* is one
such context. `ilk.features.query` defines candidates and labels.
"""

import threading
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ilk.arrays import FloatArray, IntArray, RaggedArray
from ilk.features import association, candidate_generation, similarity
from ilk.features.query import CandidateSet, ExpansionQuery, FeatureMatrix
from ilk.storage.index_version import IndexVersion

QUERY_FEATURE_COUNT = 100  # the top features of a class that generate its candidates
ATTRIBUTE_WEIGHT = np.float32(0.7)  # an attribute's score, as a fraction of the top feature's

_thread_state = threading.local()


class FeatureGroupConfig(NamedTuple):
    """How the matrix of one feature group, such as left contexts, is built and used."""

    name: str  # the prefix of its arrays in the index, and of its inputs to the ranker
    max_features_per_term: int
    dimensions: int = 0  # of its SVD factors; 0 for none
    features_are_terms: bool = False  # whether its columns are token ids
    candidate_weight: float = 0  # its weight in candidate generation; 0 for none
    generates_rare_terms: bool = False  # whether it generates terms that occur only once in a large corpus
    computes_similarity: bool = True  # whether terms that share its features count as similar


def get_scratch_slots(column_count: int) -> IntArray:
    """Return this thread's all-zero `slots` array for the sparse kernels. The caller must leave it zeroed."""
    if len(getattr(_thread_state, "slots", ())) < column_count:
        _thread_state.slots = np.zeros(column_count, np.int32)
    return _thread_state.slots[:column_count]


class TermFeatureMatrix:
    """Runs the sparse kernels on the matrix that `config` names in an index version."""

    def __init__(self, version: IndexVersion, config: FeatureGroupConfig) -> None:
        self.config = config
        self._version = version
        name = config.name
        self._rows = version.load_record(f"{name}.rows", RaggedArray)
        self._column_count = int(version.load_array(f"{name}.width")[0])
        # "NAME:size" grows with the norm of a term's row, and so with the evidence behind its measures.
        self._feature_names = (f"{name}:size", *(f"{name}.{measure}" for measure in similarity.MEASURE_NAMES))
        self._contrast_names = tuple(f"{name}.{measure}" for measure in similarity.CONTRAST_MEASURE_NAMES)

    @cached_property
    def _inverted_index(self) -> RaggedArray:
        return self._version.load_record(f"{self.config.name}.columns", RaggedArray)

    @property
    def _slots(self) -> IntArray:
        return get_scratch_slots(self._column_count)

    def select_top_features(
        self, terms: IntArray, term_weights: FloatArray, count: int, support_exponent: int = 1
    ) -> tuple[IntArray, FloatArray]:
        """Return the `count` most characteristic features of `terms`, unordered, and their scores.

        A higher `support_exponent` favors features that most of the terms have.

        `term_weights` is parallel to `terms`.
        """
        return candidate_generation.select_top_features(
            *self._rows, terms, term_weights, support_exponent, count, self._slots
        )

    def accumulate_scores(
        self,
        query: ExpansionQuery,
        max_postings: int,
        term_scores: FloatArray,
        scored_terms: IntArray,
        scored_count: int,
    ) -> int:
        """Add to `term_scores` for each of the query's top features that a term has.

        `candidate_generation.accumulate_scores` describes the other parameters and the result.
        """
        features, feature_scores = self.select_top_features(query.members, query.weights, QUERY_FEATURE_COUNT)
        if self.config.features_are_terms and len(query.attributes) and len(feature_scores):
            attribute_scores = np.full(len(query.attributes), ATTRIBUTE_WEIGHT * feature_scores.max())
            features = np.append(features, query.attributes)
            feature_scores = np.append(feature_scores, attribute_scores)
        return candidate_generation.accumulate_scores(
            *self._inverted_index,
            features,
            feature_scores,
            float(self.config.candidate_weight),
            max_postings,
            term_scores,
            scored_terms,
            scored_count,
        )

    def compute_similarities(self, candidate_set: CandidateSet) -> FeatureMatrix:
        """Return each candidate's row size, and the measures of its similarity to the class."""
        query = candidate_set.query
        names = self._feature_names + self._contrast_names if len(query.negatives) else self._feature_names
        values = similarity.compute_similarities(
            *self._rows,
            candidate_set.candidates,
            candidate_set.labeled_indices,
            query.label_weights,
            candidate_set.prior_probability,
            self._slots,
        )
        return FeatureMatrix(names, values)

    def gather_weights(self, features: IntArray, terms: IntArray) -> FloatArray:
        """Return the weights of the ascending `features` for `terms`, shape (feature_count, term_count)."""
        return association.gather_weights(*self._rows, terms, features, self._slots)

    def compute_association(self, candidate_set: CandidateSet) -> FloatArray:
        """Return how strongly each candidate has the other members, seeds and negatives as features.

        The result is (LABEL_COUNT, candidate_count). The matrix's features must be terms.
        """
        query = candidate_set.query
        return association.compute_association(
            *self._rows, candidate_set.candidates, query.labeled_terms, query.label_weights, self._slots
        )

    def compute_reverse_association(self, candidate_set: CandidateSet) -> FloatArray:
        """Return how strongly the members have each candidate as a feature. Features must be terms."""
        query = candidate_set.query
        return association.compute_reverse_association(
            *self._rows, candidate_set.candidates, query.members, query.label_weights, self._slots
        )
