"""Features of candidates and tuples, from the topics of the documents that mention them.

`ilk.services.topics` defines refits and their topics, and `ilk.orchestrator.bootstrapping_method` defines
tuples. A feature of TOPIC_FEATURE_GROUP is a topic, whereas the refit features are inputs of the ranker.
"""

import numpy as np
from scipy import sparse

from ilk.arrays import IntArray, search_sorted, select_top_k
from ilk.features.feature_index import FeatureIndex
from ilk.features.query import CandidateSet, FeatureMatrix
from ilk.features.term_feature_matrix import FeatureGroupConfig
from ilk.services.topics.model_store import TopicModelStore
from ilk.storage.index_version import IndexVersion
from ilk.text_index.sentence_store import SentenceStore

# A term's features are the most probable mixture topics of its documents.
TOPIC_FEATURE_GROUP = FeatureGroupConfig("topics", max_features_per_term=100)
MAX_MENTIONS_PER_CANDIDATE = 100  # bounds the cost of the refit features
REFIT_FEATURE_SCALE = 2  # the ranker was trained with this scale


class TopicFeatureIndex(FeatureIndex):
    """The term-topic matrix of one index version."""

    def __init__(self, version: IndexVersion) -> None:
        super().__init__(version, [TOPIC_FEATURE_GROUP])


def compute_refit_features(version: IndexVersion, candidate_set: CandidateSet) -> FeatureMatrix:
    """Return how each candidate's mentions divide among the topics of the query's interactive refit.

    The features are the fraction of its mentions in the parent topic, and of those, the smoothed fractions in
    the class's child topic and in the children of the negative classes.
    """
    query = candidate_set.query
    candidate_count = len(candidate_set.candidates)
    refit = version.get_component(TopicModelStore).refit_mixture(query)
    sentence_store = version.get_component(SentenceStore)
    sentences, candidate_indices = sentence_store.sample_postings(
        candidate_set.candidates, MAX_MENTIONS_PER_CANDIDATE
    )
    mention_counts = np.bincount(candidate_indices, minlength=candidate_count)

    refit_rows = search_sorted(refit.document_indices, sentence_store.get_document_indices(sentences))
    is_in_parent = refit_rows >= 0
    parent_candidates = candidate_indices[is_in_parent]
    posterior = refit.posterior[refit_rows[is_in_parent]]
    # Child 0 is the class, and the negative classes follow it.
    class_posterior = posterior[:, 0]
    negative_posterior = posterior[:, 1 : 1 + len(query.negative_classes)].sum(axis=1)

    parent_counts = np.bincount(parent_candidates, minlength=candidate_count)
    class_counts = np.bincount(parent_candidates, class_posterior, candidate_count)
    negative_counts = np.bincount(parent_candidates, negative_posterior, candidate_count)
    return FeatureMatrix.from_dict(
        {
            "refit:parent": REFIT_FEATURE_SCALE * parent_counts / np.maximum(mention_counts, 1),
            "refit:class": REFIT_FEATURE_SCALE * class_counts / (parent_counts + 1),
            "refit:negatives": REFIT_FEATURE_SCALE * negative_counts / (parent_counts + 1),
        }
    )


def sample_dissimilar_tuples(topic_features: sparse.csr_array, positive_indices: IntArray) -> IntArray:
    """Return the half of the other tuples whose topics are least like those at `positive_indices`.

    `topic_features` is (tuple_count, topic_count). The indices come in a fixed random order.
    """
    similarities = topic_features @ topic_features[positive_indices].sum(axis=0)
    similarities[positive_indices] = np.inf
    sample_size = (len(similarities) - len(positive_indices) + 1) // 2
    permutation = np.random.default_rng(0).permutation(len(similarities))
    least_similar = select_top_k(-similarities[permutation], sample_size)
    return permutation[np.sort(least_similar)]
