"""Semantic classes by topic models and by clustering (Zhang, Zhu, Shi and Wen 2009).

Every method takes the lists that hold the query term, drops their rare items, groups the rest, and then
merges the groups and orders their members. The methods differ only in how they group.

`raw_lists` defines lists, entries, items, domains and co-listing.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy import sparse

from ilk.arrays import FloatArray, IntArray, RaggedArray, lengths_to_offsets, select_top_k, sort_unique
from ilk.features.lda import DirichletPriors, fit_lda
from ilk.services.classes.list_index import ListIndex, ListSample
from ilk.services.classes.options import DEFAULT_MERGE_THRESHOLDS, SenseOptions, parse_pattern
from ilk.services.classes.raw_lists import PATTERN_WEIGHT_ARRAY, SemanticClass, select_top_nonzero

MAX_ITEMS = 1000  # the most frequent co-listed items, which are grouped
GROUP_SIZE = 30  # items of a group that merging and ordering consider, unless more members are requested
MAX_CLUSTERS = 10  # the largest clusters of DBSCAN that are kept
MAX_KMEDOIDS_ITERATIONS = 50
MAX_RECOUNTED_LISTS = 2000  # of each item, when sim(a, b) is computed under custom pattern weights
# An item is in each topic whose expected count of it is at least this fraction of the highest.
MIN_TOPIC_FRACTION = 0.5
EPSILON = 1e-6


def build_incidence_matrix(
    sample: ListSample, query_item: int, min_frequency: int
) -> tuple[sparse.csr_array, IntArray]:
    """Preprocessing: return a binary (list_count, item_count) matrix, and the item id of each column.

    It omits the query term, the items in fewer than `min_frequency` lists (the paper's h), and lists that
    are then empty. h is capped at the highest frequency, so that a term in few lists still has a class.
    """
    items, item_indices, frequencies = np.unique(sample.items, return_inverse=True, return_counts=True)
    frequencies[items == query_item] = 0
    threshold = max(min(min_frequency, int(frequencies.max())), 1)
    is_kept_item = np.zeros(len(items), bool)
    is_kept_item[select_top_k(frequencies, MAX_ITEMS)] = True
    is_kept_item &= frequencies >= threshold

    is_kept_entry = is_kept_item[item_indices]
    item_columns = np.cumsum(is_kept_item) - 1
    columns = item_columns[item_indices[is_kept_entry]].astype(np.int32)
    row_lengths = np.bincount(sample.row_indices[is_kept_entry])
    offsets = lengths_to_offsets(row_lengths[row_lengths > 0]).astype(np.int32)
    shape = (len(offsets) - 1, is_kept_item.sum())
    matrix = sparse.csr_array((np.ones(len(columns), np.float32), columns, offsets), shape)
    return matrix, items[is_kept_item]


def cluster_k_medoids(distances: FloatArray, cluster_count: int) -> IntArray:
    """Return each point's cluster id: greedy initialization as in PAM, then alternation to convergence.

    `distances` is (point_count, point_count).
    """
    medoids: list[int] = []
    nearest_distances = np.full(len(distances), distances.max() + 1)
    while len(medoids) < cluster_count and nearest_distances.max() > EPSILON:
        total_costs = np.minimum(distances, nearest_distances).sum(axis=1)
        medoids.append(int(total_costs.argmin()))
        nearest_distances = np.minimum(nearest_distances, distances[medoids[-1]])
    for _ in range(MAX_KMEDOIDS_ITERATIONS):
        cluster_ids = distances[medoids].argmin(axis=0)
        new_medoids = []
        for cluster_id in np.unique(cluster_ids):
            points = np.flatnonzero(cluster_ids == cluster_id)
            total_distances = distances[np.ix_(points, points)].sum(axis=1)
            new_medoids.append(int(points[total_distances.argmin()]))
        if new_medoids == medoids:
            break
        medoids = new_medoids
    return cluster_ids


def cluster_dbscan(distances: FloatArray, radius: float, min_points: int) -> IntArray:
    """Return each point's cluster id, or -1 for noise.

    `distances` is (point_count, point_count).
    """
    from sklearn.cluster import DBSCAN  # slow to import, and no other method needs it

    return DBSCAN(radius, min_samples=min_points, metric="precomputed").fit_predict(distances)


def _cluster_rows(points: sparse.csr_array, options: SenseOptions) -> FloatArray:
    """Cluster the rows of `points` by cosine distance. Returns a binary (cluster_count, row_count) matrix."""
    products = (points @ points.T).toarray()
    norms = np.sqrt(products.diagonal())
    distances = np.maximum(1 - products / norms / norms[:, None], 0)
    if options.method in ("kmedoids-lists", "kmedoids-items"):
        cluster_ids = cluster_k_medoids(distances, options.topic_count)
    else:
        cluster_ids = cluster_dbscan(distances, options.radius, options.min_points)
    if cluster_ids.max() < 0:
        cluster_ids[:] = 0  # too few points for any to be dense
    cluster_sizes = np.bincount(cluster_ids[cluster_ids >= 0])
    largest_clusters = select_top_k(cluster_sizes, max(MAX_CLUSTERS, options.topic_count))
    return (cluster_ids == largest_clusters[:, None]).astype(np.float32)


def _fit_topics(incidence: sparse.csr_array, priors: DirichletPriors, options: SenseOptions) -> FloatArray:
    """Return the expected count of each item in each topic, or 0 where other topics explain it far better."""
    statistics = fit_lda(incidence, options.topic_count, priors, options.iterations)
    topic_item_counts = statistics.by_word.T
    is_in_topic = topic_item_counts >= MIN_TOPIC_FRACTION * topic_item_counts.max(axis=0)
    return topic_item_counts * is_in_topic


def _group_items(incidence: sparse.csr_array, options: SenseOptions) -> FloatArray:
    """Return the count of each item in each group, shape (group_count, item_count)."""
    match options.method:
        case "lda":
            return _fit_topics(incidence, DirichletPriors(options.alpha, options.beta), options)
        case "plsi":
            return _fit_topics(incidence, DirichletPriors(0, 0), options)
        case "kmedoids-lists" | "dbscan-lists":
            return _cluster_rows(incidence, options) @ incidence
        case "kmedoids-items" | "dbscan-items":
            return _cluster_rows(incidence.T.tocsr(), options) * incidence.sum(axis=0)
    raise ValueError(f'The method "{options.method}" is not a baseline.')


def compute_item_similarity(
    list_index: ListIndex, items: IntArray, pattern_weights: Mapping[str, float]
) -> FloatArray:
    """Return sim(a, b) for the distinct `items`, with a diagonal of zeros.

    With empty `pattern_weights` it is read from the index, where a pair counts 0 unless one of the two is
    among the other's MAX_COLISTED_ITEMS most similar items.
    """
    similarity = np.zeros((len(items), len(items)), np.float32)
    if not pattern_weights:
        table = list_index.get_colisted_items(items)
        rows = RaggedArray(table.offsets, table.items).row_indices
        columns = list_index.locate_items(items, table.items)
        is_present = columns >= 0
        similarity[rows[is_present], columns[is_present]] = table.similarities[is_present]
    else:
        weights = PATTERN_WEIGHT_ARRAY.copy()
        for pattern_name, weight in pattern_weights.items():
            weights[parse_pattern(pattern_name)] = weight
        for row, item in zip(similarity, items.tolist(), strict=True):
            sample = list_index.sample_lists(item, MAX_RECOUNTED_LISTS)
            colisted_items, support = list_index.compute_sample_support(sample, weights[sample.patterns])
            columns = list_index.locate_items(items, colisted_items)
            is_present = columns >= 0
            row[columns[is_present]] = support[is_present]
        np.fill_diagonal(similarity, 0)
    return np.maximum(similarity, similarity.T)


def _compute_group_similarity(masks: FloatArray, item_similarity: FloatArray, merge_by: str) -> FloatArray:
    """Return the similarity of each pair of groups, from binary (group_count, item_count) masks."""
    if merge_by == "jaccard":
        intersections = masks @ masks.T
        sizes = intersections.diagonal()
        return intersections / (sizes + sizes[:, None] - intersections)
    # sim(a, b) grows with the corpus, so that no one threshold would do. It is therefore divided by the
    # similarity inside the two groups.
    similarity_sums = masks @ item_similarity @ masks.T
    norms = np.sqrt(similarity_sums.diagonal()) + EPSILON
    return similarity_sums / norms / norms[:, None]


def merge_groups(
    groups: Sequence[IntArray], item_similarity: FloatArray, options: SenseOptions
) -> list[IntArray]:
    """Operation 1 of the paper: merge the two most similar groups until no pair reaches the threshold.

    A group is an array of indices into `item_similarity`, which is (item_count, item_count).
    """
    threshold = options.merge_threshold
    if threshold is None:
        threshold = DEFAULT_MERGE_THRESHOLDS[options.merge_by]
    masks = np.zeros((len(groups), len(item_similarity)), np.float32)
    for mask, group in zip(masks, groups, strict=True):
        mask[group] = 1
    while len(masks) > 1:
        group_similarity = _compute_group_similarity(masks, item_similarity, options.merge_by)
        first, second = max(combinations(range(len(masks)), 2), key=group_similarity.__getitem__)
        if group_similarity[first, second] < threshold:
            break
        masks[first] = np.maximum(masks[first], masks[second])
        masks = np.delete(masks, second, axis=0)
    return [np.flatnonzero(mask) for mask in masks]


def compute_importance(
    group: IntArray, query_index: int, item_similarity: FloatArray, class_weight: float
) -> FloatArray:
    """Operation 2 of the paper: return g(a|C) = λ sim(a, C) + (1 - λ) sim(a, q) for each a in `group`.

    `group` and `query_index` index `item_similarity`, which is (item_count, item_count). `class_weight` is λ.
    """
    class_similarity = item_similarity[np.ix_(group, group)].mean(axis=1)
    query_similarity = item_similarity[group, query_index]
    return class_weight * class_similarity + (1 - class_weight) * query_similarity


def _postprocess_classes(
    list_index: ListIndex, query_item: int, classes: Sequence[SemanticClass], options: SenseOptions
) -> list[SemanticClass]:
    """Merge similar classes, order their members by importance, and order the classes by its total."""
    class_items = [semantic_class.items for semantic_class in classes]
    items = sort_unique(np.concatenate([[query_item], *class_items]))
    query_index = int(np.searchsorted(items, query_item))
    similarity = compute_item_similarity(list_index, items, options.pattern_weights)
    groups = [np.searchsorted(items, members) for members in class_items]
    merged_classes = []
    for group in merge_groups(groups, similarity, options):
        scores = compute_importance(group, query_index, similarity, options.class_weight)
        ranking = select_top_k(scores, len(scores))
        merged_classes.append(SemanticClass(items[group[ranking]], scores[ranking]))
    return sorted(merged_classes, key=lambda merged_class: -merged_class.scores[:GROUP_SIZE].sum())


def find_baseline_classes(
    list_index: ListIndex, query_item: int, sample: ListSample, options: SenseOptions
) -> list[SemanticClass]:
    """Return the classes of `query_item` by the baseline `options.method`. `sample` has its lists."""
    if not len(sample.list_ids):
        return []
    incidence, items = build_incidence_matrix(sample, query_item, options.min_frequency)
    group_item_counts = _group_items(incidence, options)
    groups_by_size = select_top_k(group_item_counts.sum(axis=1), len(group_item_counts))
    classes = []
    for item_counts in group_item_counts[groups_by_size]:
        top = select_top_nonzero(item_counts, max(GROUP_SIZE, options.max_members))
        if len(top):
            classes.append(SemanticClass(items[top], item_counts[top]))
    if not options.postprocess:
        return classes
    return _postprocess_classes(list_index, query_item, classes, options)
