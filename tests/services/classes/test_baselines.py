import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilk.services.classes.baselines import (
    build_incidence_matrix,
    cluster_k_medoids,
    compute_importance,
    merge_groups,
)
from ilk.services.classes.list_index import ListSample
from ilk.services.classes.options import SenseOptions


def make_sample(rows):
    """Return a ListSample with only the fields that preprocessing reads."""
    items = np.concatenate(rows)
    row_indices = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    return ListSample(
        list_ids=None,
        offsets=None,
        entries=items,
        items=items,
        row_indices=row_indices,
        domains=None,
        patterns=None,
    )


@pytest.mark.parametrize(
    ("min_frequency", "expected_items"), [(0, [2, 3, 4]), (2, [2, 3]), (3, [2]), (99, [2])]
)
def test_preprocessing_drops_rare_items_but_never_all(min_frequency, expected_items):
    rows = [[1, 2, 3], [1, 4], [3, 2, 1], [1, 2]]
    matrix, items = build_incidence_matrix(make_sample(rows), query_item=1, min_frequency=min_frequency)
    assert items.tolist() == expected_items
    nonempty_rows = [row for row in rows if set(row) & set(expected_items)]
    assert matrix.toarray().tolist() == [[item in row for item in expected_items] for row in nonempty_rows]


@pytest.mark.parametrize(
    ("merge_by", "threshold", "expected_groups"),
    [
        ("jaccard", 1 / 4, [[0, 1, 2], [3, 4], [5, 6]]),
        ("jaccard", 1 / 2, [[0, 1], [1, 2], [3, 4], [5, 6]]),
        ("items", 0.5, [[0, 1, 2], [3, 4, 5, 6]]),
    ],
)
def test_groups_merge_down_to_the_threshold(merge_by, threshold, expected_groups):
    class_labels = np.array([0, 0, 0, 1, 1, 1, 1])
    similarity = (class_labels == class_labels[:, None]) - np.eye(len(class_labels))
    groups = list(np.array([[0, 1], [1, 2], [3, 4], [5, 6]]))
    merged_groups = merge_groups(
        groups, similarity, SenseOptions(merge_by=merge_by, merge_threshold=threshold)
    )
    assert [group.tolist() for group in merged_groups] == expected_groups


def test_importance_interpolates_class_and_query_similarity():
    similarity = np.array([[0, 8, 0], [8, 0, 4], [0, 4, 0]])
    importance = compute_importance(np.array([1, 2]), 0, similarity, class_weight=0.25)
    assert importance.tolist() == [0.25 * 2 + 0.75 * 8, 0.25 * 2]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=30).map(np.array))
def test_k_medoids_recovers_well_separated_clusters(expected_labels):
    points = 1000 * expected_labels + np.arange(len(expected_labels)) % 5
    distances = np.abs(points - points[:, None]).astype(float)
    labels = cluster_k_medoids(distances, len(set(expected_labels)))
    assert ((labels == labels[:, None]) == (expected_labels == expected_labels[:, None])).all()
