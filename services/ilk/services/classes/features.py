"""The list features of set expansion: how similar a candidate's co-listed terms are to the members'.

`raw_lists` defines lists, entries, items, domains and co-listing.
"""

from ilk.features.embeddings import EMBEDDING_DIMENSIONS, LIST_EMBEDDING
from ilk.features.feature_index import FeatureIndex
from ilk.features.query import CandidateSet, FeatureMatrix
from ilk.features.term_feature_matrix import FeatureGroupConfig
from ilk.storage.index_version import IndexVersion

MAX_FEATURES_PER_TERM = 300

# A term's features are its co-listed terms, and itself. So two terms are similar if they share lists, and
# also if they only share co-listed terms.
LIST_FEATURE_GROUP = FeatureGroupConfig(
    "lists",
    MAX_FEATURES_PER_TERM,
    dimensions=EMBEDDING_DIMENSIONS,
    features_are_terms=True,
    candidate_weight=1,
    generates_rare_terms=True,
)
# How strongly a candidate is co-listed with the members, with the seeds, and with the negatives.
_ASSOCIATION_FEATURES = ("lists.beside", "lists.beside_seeds", "lists.beside_negatives")


class ListFeatureIndex(FeatureIndex):
    """Generates expansion candidates and computes their features from co-occurrence in lists."""

    def __init__(self, version: IndexVersion) -> None:
        super().__init__(version, [LIST_FEATURE_GROUP], [LIST_FEATURE_GROUP.name, LIST_EMBEDDING])

    def compute_features(self, candidate_set: CandidateSet) -> list[FeatureMatrix]:
        similarity_features = super().compute_features(candidate_set)
        names = _ASSOCIATION_FEATURES[: candidate_set.query.label_count]
        association = self.matrices[LIST_FEATURE_GROUP.name].compute_association(candidate_set)
        return [*similarity_features, FeatureMatrix(names, association[: len(names)])]
