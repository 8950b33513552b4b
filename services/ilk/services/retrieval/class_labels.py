"""Find the words for a class: its label and its attributes. Also group negatives into labeled classes."""

import numpy as np

from ilk.arrays import FloatArray, IntArray, normalize_l2, sample_evenly
from ilk.features.query import ExpansionQuery, NegativeClass
from ilk.features.term_feature_matrix import FeatureGroupConfig
from ilk.languages.base import TokenFlag, has_any_flag
from ilk.services.retrieval.feature_groups import DEFINITIONS, HYPERNYMS, NEARBY
from ilk.services.retrieval.features import ContextIndex
from ilk.storage.index_version import IndexVersion
from ilk.text_index.lexicon import Lexicon

# The weight of each feature group as a source of nouns.
ATTRIBUTE_GROUP_WEIGHTS = {NEARBY: 1.0}
LABEL_GROUP_WEIGHTS = {HYPERNYMS: 6.0, DEFINITIONS: 1.0, NEARBY: 1.0}

WORDS_PER_GROUP = 60  # the top features of each group that are considered
MAX_ATTRIBUTES = 6
MAX_LABEL_CANDIDATES = 12
MAX_SAMPLED_SEEDS = 20  # whose hypernyms decide whether an accepted term may be the label

# A label's score is multiplied by its countability, which reaches 1 at this fraction of plural mentions.
COUNTABLE_PLURAL_FRACTION = 0.1
MIN_COUNTABILITY = 0.25

MIN_CLUSTER_COSINE = 0.5  # to a cluster's centroid, from which a negative joins that cluster
MAX_NEGATIVE_CLASSES = 6
RESERVED_NOUN_COUNT = 10  # the members' top nouns, which cannot label a negative class


def _rank_shared_nouns(
    version: IndexVersion,
    query: ExpansionQuery,
    group_weights: dict[FeatureGroupConfig, float],
    excluded_terms: IntArray,
    count: int,
) -> tuple[IntArray, FloatArray]:
    """Return the `count` common nouns that are most characteristic of the members, and their scores.

    The seeds, the negatives and `excluded_terms` are left out.
    """
    matrices = version.get_component(ContextIndex).matrices
    token_flags = version.get_component(Lexicon).token_flags
    is_noun = version.load_array("symbol.is_noun")
    excluded = {*query.seeds.tolist(), *query.negatives.tolist(), *excluded_terms.tolist()}
    total_scores: dict[int, float] = {}
    for group, group_weight in group_weights.items():
        words, scores = matrices[group.name].select_top_features(
            query.members, query.weights, WORDS_PER_GROUP
        )
        scores *= np.float32(group_weight)
        is_common_noun = has_any_flag(token_flags[words], TokenFlag.COMMON)
        if group is not HYPERNYMS:  # a hypernym pattern is itself evidence of a noun
            is_common_noun &= is_noun[words]
        for word, score in zip(words[is_common_noun].tolist(), scores[is_common_noun].tolist(), strict=True):
            if word not in excluded:
                total_scores[word] = total_scores.get(word, 0) + score
    top_nouns = sorted(total_scores, key=total_scores.__getitem__, reverse=True)[:count]
    return np.array(top_nouns, np.int32), np.array([total_scores[noun] for noun in top_nouns])


def find_attributes(version: IndexVersion, query: ExpansionQuery, accepted_terms: IntArray) -> IntArray:
    """Return the nouns that occur most characteristically near the members, and are not in the class."""
    nouns, _ = _rank_shared_nouns(version, query, ATTRIBUTE_GROUP_WEIGHTS, accepted_terms, MAX_ATTRIBUTES)
    return nouns


def _find_hypernym(version: IndexVersion, query: ExpansionQuery, excluded_terms: IntArray) -> tuple[int, str]:
    """Return the term id of the members' most likely hypernym and its spelling, or (0, "").

    A class name is a count noun, so a noun that occurs in the plural is preferred, and is spelled so.
    """
    lexicon = version.get_component(Lexicon)
    language = lexicon.language
    nouns, scores = _rank_shared_nouns(
        version, query, LABEL_GROUP_WEIGHTS, excluded_terms, MAX_LABEL_CANDIDATES
    )
    if not len(nouns):
        return 0, ""
    noun_spellings = lexicon.get_spellings(nouns)
    plural_fractions = version.load_array("term.plural_shares")[nouns]
    countability = np.clip(plural_fractions / COUNTABLE_PLURAL_FRACTION, MIN_COUNTABILITY, 1)
    is_specific = [language.generic_nouns.isdisjoint(spellings) for spellings in noun_spellings]
    best_index = int((scores * countability * is_specific).argmax())

    hypernym = int(nouns[best_index])
    spellings = noun_spellings[best_index]
    if countability[best_index] == 1:
        for spelling in spellings:
            is_plural = not set(language.generate_singulars(spelling)).isdisjoint(spellings)
            if is_plural:
                return hypernym, spelling
    return hypernym, spellings[0]


def find_label(version: IndexVersion, query: ExpansionQuery, accepted_terms: IntArray) -> str:
    """Return the class's label, or "". An accepted term qualifies only as a hypernym of most seeds."""
    accepted_terms = np.sort(accepted_terms)
    seeds = sample_evenly(query.seeds, MAX_SAMPLED_SEEDS)
    hypernym_matrix = version.get_component(ContextIndex).matrices[HYPERNYMS.name]
    hyponym_counts = (hypernym_matrix.gather_weights(accepted_terms, seeds) > 0).sum(axis=1)
    is_hypernym_of_most = 2 * hyponym_counts > len(seeds)
    _, label = _find_hypernym(version, query, accepted_terms[~is_hypernym_of_most])
    return label


def _cluster_terms(terms: IntArray, vectors: FloatArray) -> list[list[int]]:
    """Cluster `terms` by their unit `vectors`: each in turn joins the nearest cluster or starts one."""
    vector_sums = np.zeros((MAX_NEGATIVE_CLASSES, vectors.shape[1]), np.float32)
    clusters: list[list[int]] = []
    for term, vector in zip(terms.tolist(), vectors, strict=True):
        cosines = normalize_l2(vector_sums) @ vector
        cluster_index = int(cosines.argmax())
        if cosines[cluster_index] < MIN_CLUSTER_COSINE and len(clusters) < MAX_NEGATIVE_CLASSES:
            cluster_index = len(clusters)
            clusters.append([])
        clusters[cluster_index].append(term)
        vector_sums[cluster_index] += vector
    return clusters


def group_negatives(version: IndexVersion, query: ExpansionQuery) -> list[NegativeClass]:
    """Cluster the query's negatives by topic, and name each cluster by a hypernym that the members lack."""
    vectors = version.get_component(ContextIndex).get_topical_vectors(query.negatives)
    member_nouns, _ = _rank_shared_nouns(
        version, query, LABEL_GROUP_WEIGHTS, query.attributes, RESERVED_NOUN_COUNT
    )
    excluded_terms = np.concatenate([query.labeled_terms, query.attributes, member_nouns])
    negative_classes = []
    for cluster in _cluster_terms(query.negatives, vectors):
        hypernym, _ = _find_hypernym(version, ExpansionQuery.from_seeds(np.array(cluster)), excluded_terms)
        negative_classes.append(NegativeClass(hypernym, tuple(cluster)))
    return negative_classes
