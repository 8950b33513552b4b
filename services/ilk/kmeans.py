"""Spherical k-means (Dhillon and Modha 2001), for the initial topics and for a query's competing clusters.

scikit-learn and SciPy have only Euclidean k-means, which does not normalize the centroids. Importing
`sklearn.cluster` also takes 0.5 s of CPU time, against 1 s for a whole command-line query.
"""

import numpy as np

from ilk.arrays import BoolArray, FloatArray, normalize_l2

CENTROID_TRIALS = 6  # sampled for each initial centroid


def select_initial_centroids(points: FloatArray, centroid_count: int) -> FloatArray:
    """Select rows of unit `points` by greedy k-means++ (Arthur and Vassilvitskii 2007) on cosine distance."""
    rng = np.random.default_rng(0)
    # Each distance starts at its maximum, 2. A zero vector gets 0, so it is never sampled.
    distances = 2 * points.any(axis=1).astype(np.float32)
    centroid_indices = []
    for _ in range(centroid_count):
        cumulative_distances = np.cumsum(distances, dtype=np.float64)
        trials = cumulative_distances.searchsorted(rng.random(CENTROID_TRIALS) * cumulative_distances[-1])
        trial_distances = np.clip(1 - points[trials] @ points.T, 0, distances)
        best_trial = trial_distances.sum(axis=1).argmin()
        distances = trial_distances[best_trial]
        centroid_indices.append(trials[best_trial])
    return points[centroid_indices]


def run_spherical_kmeans(
    points: FloatArray, initial_centroids: FloatArray, iteration_count: int
) -> BoolArray:
    """Cluster unit `points`, (point_count, dimension_count), by cosine. A cluster can end up empty.

    `initial_centroids` is (cluster_count, dimension_count). The points are assigned `iteration_count` times.
    Return the last assignments, (cluster_count, point_count), with one true value in each column.
    """
    cluster_indices = np.arange(len(initial_centroids))[:, None]
    centroids = initial_centroids
    for _ in range(iteration_count):
        cosines = points @ centroids.T
        assignments = cosines.argmax(axis=1) == cluster_indices
        centroids = normalize_l2(assignments.astype(np.float32) @ points)
    return assignments
