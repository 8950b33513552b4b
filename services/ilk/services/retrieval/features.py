"""The ranker's inputs that come from the candidates' contexts and names.

The feature names are part of the trained model.
"""

import numpy as np

from ilk.arrays import FloatArray, IntArray
from ilk.features.embeddings import LIST_EMBEDDING, TOPICAL_EMBEDDING, dequantize_vectors, gather_vectors
from ilk.features.feature_index import FeatureIndex
from ilk.features.query import MEMBER, SEED, CandidateEmbeddings, CandidateSet, FeatureMatrix
from ilk.services.retrieval.defining_words import compute_defining_word_features
from ilk.services.retrieval.feature_groups import (
    ADJACENT,
    ALL_GROUPS,
    GROUPS_BY_EMBEDDING,
    HYPERNYMS,
    LEXICAL_VALUE_SCALE,
    WORD_GROUPS,
)
from ilk.storage.index_version import IndexVersion

# The ranker is trained with these scales.
ASSOCIATION_DIVISOR = 4
REVERSE_ASSOCIATION_SCALE = 3
TAG_AGREEMENT_SCALE = 2
LOG_FREQUENCY_DIVISOR = 5

HEAD_EMBEDDING = "head"


class ContextIndex(FeatureIndex):
    """The retrieval service's feature groups, embeddings and lexical features."""

    def __init__(self, version: IndexVersion) -> None:
        super().__init__(version, ALL_GROUPS, list(GROUPS_BY_EMBEDDING))
        self._term_counts = version.load_array("term.counts")
        self._tags = version.load_array("symbol.tags")  # part of speech, or word shape without a tagger
        self._lexical_values = version.load_array("trait.values")
        # In an index of format 1, each term is its own head.
        has_heads = version.has_array("term.heads")
        self._head_terms = (
            version.load_array("term.heads") if has_heads else np.arange(len(self._term_counts))
        )
        # "trait:NAME" is a lexical feature's value, and "gap:NAME" its distance from the members' mean.
        names = [*version.load_strings("trait.names").to_list(), "frequency"]
        self._lexical_names = (*(f"trait:{name}" for name in names), *(f"gap:{name}" for name in names))

    def get_topical_vectors(self, terms: IntArray) -> FloatArray:
        """Return the unit vectors of `terms` in the topical embedding, or zeros for rare terms."""
        return dequantize_vectors(gather_vectors(self._embeddings[TOPICAL_EMBEDDING], terms))

    def get_embeddings(self, terms: IntArray) -> CandidateEmbeddings:
        """Add the vector of each term's last word. A rare phrase has few contexts, but its head has many."""
        names, vectors = super().get_embeddings(terms)
        head_vectors = gather_vectors(self._embeddings[LIST_EMBEDDING], self._head_terms[terms])
        all_vectors = np.concatenate([vectors, head_vectors[:, None]], axis=1)
        return CandidateEmbeddings((*names, HEAD_EMBEDDING), all_vectors)

    def compute_features(self, candidate_set: CandidateSet) -> list[FeatureMatrix]:
        """Return each group's similarities, then the defining-word, tag, association and lexical features."""
        defining_word_features = [
            compute_defining_word_features(self.matrices[group.name], candidate_set) for group in WORD_GROUPS
        ]
        tag_features = {"tag:seeds": self._compute_tag_agreement(candidate_set)}
        return [
            *super().compute_features(candidate_set),
            *defining_word_features,
            FeatureMatrix.from_dict(tag_features | self._compute_associations(candidate_set)),
            self._compute_lexical_features(candidate_set),
        ]

    def _compute_tag_agreement(self, candidate_set: CandidateSet) -> FloatArray:
        """Return the scaled fraction of the other seeds that share each candidate's tag."""
        tags = self._tags[candidate_set.candidates]
        seed_weights = candidate_set.label_weights[:, SEED]
        matching_weights = np.bincount(tags, seed_weights)[tags] - seed_weights
        return TAG_AGREEMENT_SCALE * matching_weights / candidate_set.leave_one_out_totals[SEED]

    def _compute_associations(self, candidate_set: CandidateSet) -> dict[str, FloatArray]:
        """Return how strongly each candidate and the members have each other as features.

        A term that is the members' hypernym, or that follows them in longer terms, is seldom a member.

        - "kinds:has_members": the members are its hypernyms
        - "kinds:of_members": it is a hypernym of the members
        - "adjacent:has_members": it follows the members in longer terms
        - "adjacent:of_members": it precedes them
        """
        features = {}
        for group in (HYPERNYMS, ADJACENT):
            matrix = self.matrices[group.name]
            association = matrix.compute_association(candidate_set)[MEMBER]
            reverse_association = matrix.compute_reverse_association(candidate_set)
            features[f"{group.name}:has_members"] = np.log1p(association / ASSOCIATION_DIVISOR)
            features[f"{group.name}:of_members"] = np.log1p(REVERSE_ASSOCIATION_SCALE * reverse_association)
        return features

    def _compute_lexical_features(self, candidate_set: CandidateSet) -> FeatureMatrix:
        """Return each lexical feature, and its distance from the weighted mean of the other members."""
        candidates = candidate_set.candidates
        result = np.empty((len(self._lexical_names), len(candidates)), np.float32)
        values, distances = result.reshape(2, -1, len(candidates))  # views of the two halves of `result`
        stored_values = self._lexical_values.take(candidates, axis=0).T
        np.multiply(stored_values, np.float32(1 / LEXICAL_VALUE_SCALE), out=values[:-1])
        values[-1] = np.log(self._term_counts[candidates], dtype=np.float32) / LOG_FREQUENCY_DIVISOR

        total_weight = candidate_set.query.weights.sum()
        member_means = values @ candidate_set.label_weights[:, MEMBER] / total_weight
        # This factor turns a member's distance from the mean into its distance from the mean without it.
        leave_one_out_scales = total_weight / candidate_set.leave_one_out_totals[MEMBER]
        np.multiply(np.abs(values - member_means[:, None]), leave_one_out_scales, out=distances)
        return FeatureMatrix(self._lexical_names, result)
