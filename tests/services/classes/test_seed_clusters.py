import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from ilk.services.classes.seed_clusters import cut_linkage_tree


@given(st.lists(st.integers(0, 50), min_size=2, max_size=20), st.integers(0, 20))
def test_cut_linkage_tree_matches_scipy(points, max_distance):
    tree = linkage(np.array(points, float)[:, None], "average")
    masks = cut_linkage_tree(tree, float(max_distance))
    expected_labels = fcluster(tree, max_distance, "distance")
    assert ((masks.T @ masks) == (expected_labels == expected_labels[:, None])).all()
