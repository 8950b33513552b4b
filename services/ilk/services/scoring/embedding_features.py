"""Compare candidates in embedding space: with the class's centroids, and with competing clusters.

A competing cluster is a group of top candidates that scores low as a whole. It acts as a negative class that
the user did not have to name. `quantized_vectors` is always (candidate_count, embedding_count, byte_count).
"""

from functools import lru_cache

import numpy as np

from ilk.arrays import Array, BoolArray, FloatArray, IntArray, normalize_l2, select_top_k
from ilk.features.embeddings import concatenate_embeddings, dequantize_vectors, project_vectors
from ilk.features.query import CandidateEmbeddings, CandidateSet, FeatureMatrix
from ilk.kmeans import run_spherical_kmeans

LABEL_NAMES = ("members", "seeds", "negatives")  # the columns of `CandidateSet.label_weights`
MIN_SQUARED_CENTROID_NORM = 0.05  # leaving out a group's only row makes its centroid zero

# The number of top candidates that are clustered grows with the expected class size.
BASE_CLUSTERED_COUNT = 30
CLUSTERED_COUNT_PER_MEMBER = 4
MAX_CLUSTERED_COUNT = 200
CLUSTER_COUNT = 10
KMEANS_ITERATIONS = 3
MIN_CLUSTER_SIZE = 4
MAX_COMPETING_PROBABILITY = 0.35  # a cluster with a higher mean probability is part of the class


def compute_centroid_cosines(quantized_vectors: Array, group_weights: FloatArray) -> FloatArray:
    """Return each candidate's leave-one-out cosine to the weighted centroid of each group.

    `group_weights` is (group_count, candidate_count), and the result is
    (embedding_count, group_count, candidate_count). For a unit vector x with weight w in the sum s, the
    cosine to s - wx is (x.s - w) / sqrt(s.s - w(2 x.s - w)).
    """
    grouped_indices = np.flatnonzero(group_weights.sum(axis=0))
    grouped_vectors = dequantize_vectors(quantized_vectors[grouped_indices]).swapaxes(0, 1)
    group_sums = group_weights[:, grouped_indices] @ grouped_vectors
    dot_products = project_vectors(quantized_vectors, group_sums)
    self_weights = group_weights * (dot_products != 0)  # a zero vector added nothing to the sum
    sum_squared_norms = np.vecdot(group_sums, group_sums)[..., None]
    squared_norms = sum_squared_norms - self_weights * (2 * dot_products - self_weights)
    return (dot_products - self_weights) / np.sqrt(np.maximum(squared_norms, MIN_SQUARED_CENTROID_NORM))


@lru_cache(8)
def _list_cosine_feature_names(embedding_names: tuple[str, ...], label_count: int) -> tuple[str, ...]:
    labels = LABEL_NAMES[:label_count]
    return tuple(f"{embedding}~{label}" for embedding in embedding_names for label in labels)


def compute_cosine_features(embeddings: CandidateEmbeddings, candidate_set: CandidateSet) -> FeatureMatrix:
    """Return the cosines to the centroids of the members, the seeds and any negatives, in each embedding."""
    label_count = candidate_set.query.label_count
    group_weights = candidate_set.label_weights.T[:label_count].copy()
    cosines = compute_centroid_cosines(embeddings.vectors, group_weights)
    names = _list_cosine_feature_names(embeddings.names, label_count)
    return FeatureMatrix(names, cosines.reshape(-1, len(candidate_set.candidates)))


def _cluster_ranked_points(points: FloatArray) -> BoolArray:
    """Run spherical k-means on unit `points`, which are sorted by descending probability."""
    # Quadratic spacing puts more of the initial centroids near the top, where the near misses are.
    last_index = len(points) - 1
    initial_indices = {
        cluster**2 * last_index // (CLUSTER_COUNT - 1) ** 2 for cluster in range(CLUSTER_COUNT)
    }
    return run_spherical_kmeans(points, points[sorted(initial_indices)], KMEANS_ITERATIONS)


def find_competing_clusters(quantized_vectors: Array, prior_probability: FloatArray) -> list[IntArray]:
    """Cluster the top candidates, and return the clusters whose mean `prior_probability` is low.

    The most probable cluster comes first. Each is an array of candidate indices, the most central first.
    """
    expected_class_size = int(prior_probability.sum())
    clustered_count = BASE_CLUSTERED_COUNT + CLUSTERED_COUNT_PER_MEMBER * expected_class_size
    top_indices = select_top_k(prior_probability, min(MAX_CLUSTERED_COUNT, clustered_count))
    points = concatenate_embeddings(quantized_vectors[top_indices])
    # The direction that all top candidates share cannot tell them apart.
    mean_point = points.sum(axis=0) / len(points)
    points = normalize_l2(points - mean_point)
    assignments = _cluster_ranked_points(points)

    sizes = assignments.sum(axis=1)
    mean_probabilities = (assignments @ prior_probability[top_indices] / np.maximum(sizes, 1)).tolist()
    competing_clusters = [
        cluster
        for cluster, size in enumerate(sizes.tolist())
        if size >= MIN_CLUSTER_SIZE and mean_probabilities[cluster] < MAX_COMPETING_PROBABILITY
    ]
    competing_clusters.sort(key=mean_probabilities.__getitem__, reverse=True)

    # Weighting by probability keeps a cluster's near misses central where unrelated terms have joined it.
    weighted_centroids = (assignments * prior_probability[top_indices]) @ points
    centrality = (points * weighted_centroids[assignments.argmax(axis=0)]).sum(axis=1)
    centrality_order = np.argsort(-centrality, kind="stable")
    sorted_indices = top_indices[centrality_order]
    sorted_assignments = assignments[:, centrality_order]
    return [sorted_indices[sorted_assignments[cluster]] for cluster in competing_clusters]


def compute_cluster_margins(
    quantized_vectors: Array, member_weights: FloatArray, competing_clusters: list[IntArray]
) -> FloatArray:
    """Return each candidate's cosine to the class minus its highest cosine to a competing cluster.

    The cosines are leave-one-out, and averaged over the embeddings.
    """
    group_weights = np.zeros((1 + len(competing_clusters), len(quantized_vectors)), np.float32)
    group_weights[0] = member_weights
    for group, candidate_indices in enumerate(competing_clusters, start=1):
        group_weights[group, candidate_indices] = 1
    cosines = compute_centroid_cosines(quantized_vectors, group_weights).mean(axis=0)
    return cosines[0] - cosines[1:].max(axis=0, initial=0)
