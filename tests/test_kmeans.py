import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from ilk.arrays import normalize_l2
from ilk.kmeans import run_spherical_kmeans, select_initial_centroids

CLUSTER_SIZES = [200, 60, 30, 10]
DIMENSION_COUNT = 32


def make_clustered_points(seed):
    """Return unit points around one random direction for each of CLUSTER_SIZES, and their labels."""
    rng = np.random.default_rng(seed)
    directions = rng.standard_normal((len(CLUSTER_SIZES), DIMENSION_COUNT))
    labels = np.repeat(np.arange(len(CLUSTER_SIZES)), CLUSTER_SIZES)
    noise = rng.normal(scale=0.1, size=(len(labels), DIMENSION_COUNT))
    return normalize_l2(directions[labels] + noise).astype(np.float32), labels


@pytest.mark.parametrize("seed", range(5))
def test_recovers_planted_clusters_of_unequal_size(seed):
    points, expected_labels = make_clustered_points(seed)
    initial_centroids = select_initial_centroids(points, len(CLUSTER_SIZES))

    assignments = run_spherical_kmeans(points, initial_centroids, iteration_count=5)

    assert (assignments.sum(axis=0) == 1).all()
    assert adjusted_rand_score(expected_labels, assignments.argmax(axis=0)) == 1


def test_iterations_correct_initial_centroids_from_the_same_cluster():
    angles = np.radians([0, 10, 20, 80, 90, 100])
    points = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)

    assignments = run_spherical_kmeans(points, points[:2], iteration_count=3)

    assert assignments.argmax(axis=0).tolist() == [0, 0, 0, 1, 1, 1]


def test_duplicate_initial_centroid_leaves_an_empty_cluster():
    points = np.eye(2, dtype=np.float32)

    assignments = run_spherical_kmeans(points, points[[0, 0, 1]], iteration_count=3)

    assert assignments.sum(axis=1).tolist() == [1, 0, 1]


def test_zero_vectors_are_not_selected_as_initial_centroids():
    points = np.zeros((100, 3), np.float32)
    points[[20, 50, 70]] = np.eye(3)

    centroids = select_initial_centroids(points, centroid_count=3)

    assert centroids.sum(axis=0).tolist() == [1, 1, 1]
