"""Step 1 of the method "fused": cluster a term's neighbors into seed clusters, one for each possible class.

A seed cluster is a few items that appear to belong to one class.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.cluster.hierarchy import linkage

from ilk.arrays import BoolArray, FloatArray, IntArray, select_top_k, sort_unique
from ilk.features.embeddings import (
    CONTEXT_EMBEDDING,
    TOPICAL_EMBEDDING,
    dequantize_vectors,
    gather_embeddings,
)
from ilk.services.classes.list_index import ListIndex, ListSample
from ilk.services.classes.raw_lists import PATTERN_WEIGHT_ARRAY, ScoredIds, select_top_nonzero
from ilk.storage.index_version import IndexVersion


class TreeCut(NamedTuple):
    """One flat clustering of an average-linkage tree."""

    max_distance: float
    cluster_count: int  # how many of its best clusters become seed clusters


MAX_SEEDS = 8  # in one seed cluster
MAX_SEED_OVERLAP = 0.6  # a seed cluster that shares this fraction with an earlier one is a duplicate

# The neighbors that are clustered.
MAX_COLISTED_NEIGHBORS = 130
MAX_EMBEDDING_NEIGHBORS = 12
EMBEDDING_NEIGHBOR_WEIGHT = 0.2  # stands in for the list support, which they lack
MAX_FULL_WEIGHT_LENGTH = 12  # a longer list gives each of its items less, which leaves room for a rare sense
LIST_COUNT_SMOOTHING = 2  # an item in n lists keeps n / (n + 2) of its support
MAX_SEARCHED_TERMS = 10_000  # the most frequent terms, among which embedding neighbors are searched
# The context and the topical embedding. Topical similarity alone finds related terms of other classes.
SEARCH_WEIGHTS = np.array([[1], [0.3]], np.float32)

# The clustering.
EMBEDDING_SIMILARITY_WEIGHT = 0.25  # in the similarity of two items; the rest is their co-occurrence cosine
ITEM_TREE_CUTS = (TreeCut(0.65, 4), TreeCut(0.45, 3))
LIST_TREE_CUTS = (TreeCut(0.45, 4),)
SINGLETON_PENALTY = 0.01  # multiplies the score of a cluster of one item
MAX_CLUSTERED_LISTS = 100
MAX_COUNTED_NEIGHBORS = 6  # a list's weight stops growing linearly at this number of neighbors


class TermEmbeddings:
    """The context embedding and the topical embedding of the terms of an index version."""

    def __init__(self, version: IndexVersion) -> None:
        names = (CONTEXT_EMBEDDING, TOPICAL_EMBEDDING)
        self._quantized = [version.load_array(f"{name}.vectors") for name in names]

    def get_vectors(self, items: IntArray) -> FloatArray:
        """Return unit vectors, shape (2, len(items), dimensions); zeros for a rare term or a non-term."""
        quantized = gather_embeddings(self._quantized, items)
        return dequantize_vectors(quantized.swapaxes(0, 1))

    @cached_property
    def _searched_vectors(self) -> FloatArray:
        return np.hstack([dequantize_vectors(vectors[:MAX_SEARCHED_TERMS]) for vectors in self._quantized])

    def find_neighbors(self, item: int, count: int) -> IntArray:
        """Return up to `count` frequent terms whose embeddings are nearest to that of `item`."""
        query_vectors = self.get_vectors(np.array([item]))[:, 0] * SEARCH_WEIGHTS
        similarities = self._searched_vectors @ query_vectors.ravel()
        similarities[item : item + 1] = 0  # a slice, since the item may not be among the searched terms
        neighbors = select_top_k(similarities, count)
        return neighbors[similarities[neighbors] > 0]


@njit(cache=True, nogil=True)
def cut_linkage_tree(tree: FloatArray, max_distance: float) -> BoolArray:
    """Return the (cluster_count, point_count) membership mask of a SciPy linkage matrix cut at a distance.

    SciPy's `fcluster` takes longer to validate a linkage matrix than `linkage` takes to compute it.
    """
    point_count = len(tree) + 1
    labels = np.full(2 * point_count - 1, -1)
    cluster_count = 0
    for node in range(2 * point_count - 2, -1, -1):  # from the root down
        merge = node - point_count  # the node's row in `tree`; negative for a leaf
        if labels[node] < 0 and (merge < 0 or tree[merge, 2] <= max_distance):
            labels[node] = cluster_count
            cluster_count += 1
        if merge >= 0:
            labels[int(tree[merge, 0])] = labels[node]
            labels[int(tree[merge, 1])] = labels[node]
    return labels[:point_count] == np.arange(cluster_count).reshape(-1, 1)


def _cluster_points(similarity: FloatArray, cuts: Sequence[TreeCut]) -> list[tuple[BoolArray, int]]:
    """Return, for each cut, its (cluster_count, point_count) mask and the number of clusters to keep."""
    if len(similarity) < 2:
        return [(np.ones((1, len(similarity)), bool), 1)]
    points = np.arange(len(similarity))
    upper_triangle = similarity[points[:, None] < points]
    tree = linkage(np.maximum(1 - upper_triangle, 0), "average")
    return [(cut_linkage_tree(tree, cut.max_distance), cut.cluster_count) for cut in cuts]


def _select_neighbors(
    list_index: ListIndex, embeddings: TermEmbeddings, query_item: int, sample: ListSample
) -> ScoredIds:
    """Return the items to cluster and their weights: co-listed items, then embedding neighbors."""
    length_discounts = np.minimum(1, MAX_FULL_WEIGHT_LENGTH / sample.list_lengths)
    list_weights = PATTERN_WEIGHT_ARRAY[sample.patterns] * length_discounts
    items, support = list_index.compute_sample_support(sample, list_weights)
    list_counts = list_index.count_lists(items)
    support *= (items != query_item) * list_counts / (list_counts + LIST_COUNT_SMOOTHING)
    top = select_top_nonzero(support, MAX_COLISTED_NEIGHBORS)

    nearest_items = list_index.entry_items[embeddings.find_neighbors(query_item, MAX_EMBEDDING_NEIGHBORS)]
    new_items = np.setdiff1d(nearest_items, np.append(items[top], query_item))
    neighbors = np.append(items[top], new_items).astype(np.int32)
    weights = np.append(support[top], np.full(len(new_items), EMBEDDING_NEIGHBOR_WEIGHT))
    return neighbors, weights


def _compute_similarity(list_index: ListIndex, embeddings: TermEmbeddings, items: IntArray) -> FloatArray:
    """Return the (len(items), len(items)) similarity, from co-occurrence and from both embeddings."""
    cooccurrence_cosines = list_index.compute_cooccurrence_cosines(items, len(items))
    similarity = cooccurrence_cosines * (1 - EMBEDDING_SIMILARITY_WEIGHT)
    vectors = np.hstack(list(embeddings.get_vectors(items)))
    summed_cosines = np.maximum(vectors @ vectors.T, 0)  # of two embeddings, so up to 2
    similarity += summed_cosines * (EMBEDDING_SIMILARITY_WEIGHT / 2)
    np.fill_diagonal(similarity, 1)
    return similarity


def _cluster_items(similarity: FloatArray, neighbor_weights: FloatArray) -> list[FloatArray]:
    """Cluster the neighbors, and return each neighbor's centrality in each of the best clusters.

    This separates classes that lists mix, such as the herbs and the vegetables of recipes.
    """
    clusters: list[FloatArray] = []
    for masks, cluster_count in _cluster_points(similarity, ITEM_TREE_CUTS):
        weights = masks * np.sqrt(neighbor_weights, dtype=np.float32)
        centralities = weights * (weights @ similarity) / weights.sum(axis=1, keepdims=True)
        seed_totals = np.sort(centralities, axis=1)[:, -MAX_SEEDS:].sum(axis=1)
        cluster_scores = seed_totals * np.where(masks.sum(axis=1) > 1, 1, SINGLETON_PENALTY)
        clusters.extend(centralities[select_top_k(cluster_scores, cluster_count)])
    return clusters


def _cluster_lists(
    similarity: FloatArray, neighbor_indices: IntArray, sample: ListSample
) -> list[FloatArray]:
    """Cluster the term's lists, and return each neighbor's centrality in each of the best clusters.

    This separates classes that share members, such as languages and cuisines. `neighbor_indices` has the
    row in `similarity` of each of `sample.items`, or -1.
    """
    is_neighbor = neighbor_indices >= 0
    incidence = np.zeros((len(sample.list_ids), len(similarity)), np.float32)
    incidence[sample.row_indices[is_neighbor], neighbor_indices[is_neighbor]] = 1
    neighbor_counts = incidence.sum(axis=1)
    list_weights: FloatArray = (
        PATTERN_WEIGHT_ARRAY[sample.patterns]
        * np.minimum(neighbor_counts, MAX_COUNTED_NEIGHBORS)
        * np.sqrt(neighbor_counts / sample.list_lengths)
    )
    selected = select_top_k(
        list_weights, min(MAX_CLUSTERED_LISTS, int(np.count_nonzero(neighbor_counts > 1)))
    )
    if not len(selected):
        return []

    incidence = incidence[selected]
    list_products = incidence @ similarity @ incidence.T
    norms = np.sqrt(list_products.diagonal())
    list_cosines = list_products / norms / norms[:, None]
    _, domain_indices, lists_per_domain = np.unique(
        sample.domains[selected], return_inverse=True, return_counts=True
    )
    # The norm per neighbor is high for a list whose items are similar to each other.
    list_weights = list_weights[selected] * norms / neighbor_counts[selected]
    list_weights = list_weights / np.sqrt(lists_per_domain[domain_indices])

    clusters: list[FloatArray] = []
    for masks, cluster_count in _cluster_points(list_cosines, LIST_TREE_CUTS):
        top_clusters = select_top_k(masks @ list_weights, cluster_count)
        weights = (masks * list_weights)[top_clusters] @ incidence
        clusters.extend(weights * (weights @ similarity))
    return clusters


def find_seed_clusters(
    list_index: ListIndex, embeddings: TermEmbeddings, query_item: int, sample: ListSample
) -> list[IntArray]:
    """Return the seed clusters of `query_item`, each as ascending item ids. `sample` has its lists."""
    if not len(sample.list_ids):
        nearest_terms = embeddings.find_neighbors(query_item, MAX_SEEDS // 2 + 1)
        nearest_items = sort_unique(list_index.entry_items[nearest_terms])
        nearest_items = nearest_items[nearest_items != query_item]
        return [nearest_items] if len(nearest_items) else []
    neighbors, neighbor_weights = _select_neighbors(list_index, embeddings, query_item, sample)
    if not len(neighbors):
        return []
    similarity = _compute_similarity(list_index, embeddings, neighbors)
    list_clusters = _cluster_lists(similarity, list_index.locate_items(neighbors, sample.items), sample)
    item_clusters = _cluster_items(similarity, neighbor_weights)

    seed_clusters: list[set[int]] = []
    for centralities in list_clusters + item_clusters:
        seeds = set(neighbors[select_top_nonzero(centralities, MAX_SEEDS)].tolist())
        if not any(_is_duplicate(seeds, earlier_seeds) for earlier_seeds in seed_clusters):
            seed_clusters.append(seeds)
    return [np.array(sorted(seeds), np.int32) for seeds in seed_clusters]


def _is_duplicate(seeds: set[int], other_seeds: set[int]) -> bool:
    return len(seeds & other_seeds) >= MAX_SEED_OVERLAP * max(len(seeds), len(other_seeds))
