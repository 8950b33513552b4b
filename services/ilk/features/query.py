"""The inputs and outputs of feature computation: the query, its candidates and their features.

A *class* is the set of terms that the user wants. Its *seeds* are the examples that the user gave, and its
*members* are the seeds and the terms that earlier rounds added. *Negatives* are terms that the user marked as
outside the class, and *attributes* are terms that co-occur with it, such as "engine" for car makers. A
*candidate* is a term to score, and a *feature* here is one input of the ranker.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ilk.arrays import FloatArray, IntArray

# The training labels that a term can have, as the columns of a `label_weights` array. A seed is also a
# member. They are unrelated to a class label, which is the name of a class.
MEMBER = 0
SEED = 1
NEGATIVE = 2
LABEL_COUNT = 3  # the width of `label_weights`; `ExpansionQuery.label_count` of its columns are in use

MIN_TOTAL_WEIGHT = 1e-3  # the floor of a label's leave-one-out total, which is used as a divisor


class NegativeClass(NamedTuple):
    """Negatives that belong to one class, such as motorcycle makers in a query for car makers."""

    label: int  # the class label as a term id, or 0 if the class has no name
    members: tuple[int, ...]


@dataclass(frozen=True)
class ExpansionQuery:
    """What is known about a class at the start of a round, as term ids."""

    seeds: IntArray
    members: IntArray  # the seeds, then the terms that earlier rounds added
    weights: FloatArray  # parallel to `members`
    attributes: IntArray
    negatives: IntArray
    negative_classes: tuple[NegativeClass, ...] = ()

    @classmethod
    def from_seeds(cls, terms: IntArray) -> Self:
        """Return a query whose only members are the seeds `terms`, each with weight 1."""
        seeds = np.asarray(terms, np.int32)
        weights = np.ones(len(seeds), np.float32)
        return cls(seeds, members=seeds, weights=weights, attributes=seeds[:0], negatives=seeds[:0])

    @cached_property
    def labeled_terms(self) -> IntArray:
        """The members, then the negatives."""
        return np.concatenate([self.members, self.negatives])

    @cached_property
    def term_id_range(self) -> tuple[int, int]:
        """The lowest and the highest id among the seeds, members, negatives and attributes."""
        terms = [*self.seeds.tolist(), *self.labeled_terms.tolist(), *self.attributes.tolist()]
        return min(terms), max(terms)

    @cached_property
    def label_weights(self) -> FloatArray:
        """The weight of each labeled term for each label, shape (len(labeled_terms), LABEL_COUNT)."""
        label_weights = np.zeros((len(self.labeled_terms), LABEL_COUNT), np.float32)
        label_weights[: len(self.members), MEMBER] = self.weights
        label_weights[: len(self.seeds), SEED] = self.seed_weights
        label_weights[len(self.members) :, NEGATIVE] = 1
        return label_weights

    @property
    def label_count(self) -> int:
        """The number of leading columns of `label_weights` in use: all, or all but the column NEGATIVE."""
        return LABEL_COUNT if len(self.negatives) else LABEL_COUNT - 1

    @property
    def seed_weights(self) -> FloatArray:
        return self.weights[: len(self.seeds)]


@dataclass(frozen=True)
class CandidateSet:
    """A query and the terms to score for it."""

    query: ExpansionQuery
    candidates: IntArray  # ascending term ids, which include all of the query's labeled terms
    previous_scores: FloatArray  # each candidate's score in the previous round, or 0 if it is new

    @cached_property
    def labeled_indices(self) -> IntArray:
        """The index in `candidates` of each of the query's labeled terms."""
        return self.candidates.searchsorted(self.query.labeled_terms)

    @cached_property
    def label_weights(self) -> FloatArray:
        """The weight of each candidate for each label, shape (candidate_count, LABEL_COUNT)."""
        label_weights = np.zeros((len(self.candidates), LABEL_COUNT), np.float32)
        label_weights[self.labeled_indices] = self.query.label_weights
        return label_weights

    @cached_property
    def prior_probability(self) -> FloatArray:
        """Each candidate's probability of being in the class, before this round.

        It is a seed's weight, capped at 1; 0 for a negative; and the previous score for any other term.
        """
        seed_weights = self.label_weights[:, SEED]
        probabilities = np.where(seed_weights > 0, np.minimum(seed_weights, 1), self.previous_scores)
        return probabilities * (1 - self.label_weights[:, NEGATIVE])

    @cached_property
    def leave_one_out_totals(self) -> FloatArray:
        """Each label's total weight minus each candidate's own, shape (LABEL_COUNT, candidate_count)."""
        label_totals = self.query.label_weights.sum(axis=0)
        return np.maximum(label_totals[:, None] - self.label_weights.T, MIN_TOTAL_WEIGHT)


class FeatureMatrix(NamedTuple):
    """Named inputs of the ranker for each candidate."""

    names: tuple[str, ...]
    values: FloatArray  # (feature_count, candidate_count)

    @classmethod
    def from_dict(cls, values_by_name: dict[str, FloatArray]) -> Self:
        return cls(tuple(values_by_name), np.array(list(values_by_name.values()), np.float32))

    @classmethod
    def concatenate(cls, matrices: Sequence[FeatureMatrix]) -> Self:
        """Return all features of `matrices`, which must describe the same candidates."""
        names, values = zip(*matrices, strict=True)
        return cls(sum(names, ()), np.concatenate(values, dtype=np.float32))


class CandidateEmbeddings(NamedTuple):
    """The quantized vectors of each candidate in the named embeddings."""

    names: tuple[str, ...]
    vectors: IntArray  # (candidate_count, embedding_count, BYTES_PER_VECTOR)
