import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC

from ilk.arrays import normalize_l2
from ilk.features.embeddings import dequantize_vectors, quantize_vectors
from ilk.services.scoring.embedding_features import compute_centroid_cosines
from ilk.services.scoring.relevance_feedback import find_rejected_group
from ilk.services.scoring.selection import (
    compute_f1_threshold,
    compute_seed_recall_threshold,
    downweight_redundant_members,
)
from ilk.services.scoring.svm import build_design_matrix, score_tuples


@pytest.mark.parametrize("random_seed", range(3))
def test_svm_scores_match_scikit_learns_polynomial_kernel(random_seed):
    rng = np.random.default_rng(random_seed)
    context_features = sparse.csr_array((rng.random((120, 30)) < 0.2).astype(np.float32))
    topic_features = sparse.csr_array(rng.dirichlet(np.ones(4), 120).astype(np.float32))
    design_matrix = build_design_matrix(context_features, topic_features, np.arange(80))
    rows = design_matrix.toarray()[:, :-1]  # coef0 replaces the constant column
    reference = SVC(kernel="poly", degree=2, gamma=1, coef0=1).fit(rows[:80], np.arange(80) < 40)
    scores = score_tuples(context_features, topic_features, np.arange(40), np.arange(40, 80))
    np.testing.assert_allclose(scores, reference.decision_function(rows), atol=0.01)


def test_design_matrix_omits_features_with_fewer_than_five_occurrences():
    context_features = sparse.csr_array(np.array([[1, 1]] * 4 + [[1, 0]] * 2, np.float32))
    design_matrix = build_design_matrix(context_features, None, np.arange(6))
    assert design_matrix.shape[1] == 2  # the frequent feature and the constant


@pytest.mark.parametrize("class_size", [12, 200])
def test_f1_threshold_adapts_to_the_class_size(class_size):
    probabilities = np.concatenate([np.linspace(0.95, 0.6, class_size), np.linspace(0.1, 0.001, 100) ** 2])
    assert (probabilities >= compute_f1_threshold(probabilities)).sum() == class_size


def test_group_is_rejected_only_if_it_is_distinct_and_has_no_seed():
    rng = np.random.default_rng(0)
    candidate_indices = np.arange(30)
    seed_indices = np.array([30])
    bimodal_scores = np.r_[rng.normal(-1, 0.1, 12), rng.normal(0.2, 0.1, 19)]
    scores_with_low_seed = np.r_[bimodal_scores[:30], -1]
    unimodal_scores = np.r_[rng.normal(-0.4, 0.5, 30), 1]
    assert sorted(find_rejected_group(bimodal_scores, candidate_indices, seed_indices)) == list(range(12))
    assert not len(find_rejected_group(scores_with_low_seed, candidate_indices, seed_indices))
    assert not len(find_rejected_group(unimodal_scores, candidate_indices, seed_indices))


def test_redundant_members_are_downweighted():
    vectors = np.eye(2, dtype=np.float32)[[0, 0, 0, 0, 1]]
    weights = downweight_redundant_members(vectors, np.ones(5))
    assert weights.sum() == pytest.approx(5)
    assert weights[4] > 2 * weights[0]


def test_centroid_cosines_leave_the_candidate_out():
    quantized_vectors = quantize_vectors(np.random.default_rng(0).standard_normal((5, 1, 8)))
    vectors = dequantize_vectors(quantized_vectors)[:, 0]
    cosines = compute_centroid_cosines(quantized_vectors, np.float32([[1, 1, 1, 0, 0]]))[0, 0]
    assert cosines[0] == pytest.approx(vectors[0] @ normalize_l2(vectors[1] + vectors[2]), abs=1e-5)
    assert cosines[4] == pytest.approx(vectors[4] @ normalize_l2(vectors[:3].sum(axis=0)), abs=1e-5)


def test_many_seeds_lower_the_threshold_for_a_class_with_low_probabilities():
    rng = np.random.default_rng(0)
    member_probabilities = rng.uniform(0.05, 0.9, 1100)
    non_member_probabilities = rng.uniform(0, 0.05, 3000)
    probabilities = np.append(member_probabilities[100:], non_member_probabilities)
    assert 0.045 < compute_seed_recall_threshold(probabilities, member_probabilities[:100]) < 0.1
    assert compute_seed_recall_threshold(probabilities, member_probabilities[:5]) == 1
