import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from ilk.svd import compute_truncated_svd, normalize_sparse_rows


def make_low_rank_matrix(singular_values, row_count, column_count):
    """Return a sparse float32 matrix with these `singular_values`, and its right singular vectors."""
    rng = np.random.default_rng(0)
    left_vectors = np.linalg.qr(rng.standard_normal((row_count, len(singular_values)))).Q
    right_vectors = np.linalg.qr(rng.standard_normal((column_count, len(singular_values)))).Q
    matrix = left_vectors * singular_values @ right_vectors.T
    return sparse.csr_array(matrix.astype(np.float32)), right_vectors


def reconstruct_matrix(svd):
    return svd.compute_left_vectors() * svd.singular_values @ svd.compute_right_vectors().T


def test_matches_the_leading_components_of_an_exact_svd():
    rank = 6
    rng = np.random.default_rng(0)
    topic_word_distributions = rng.dirichlet(np.full(200, 0.05), rank)
    document_topics = rng.integers(rank, size=300)
    word_counts = rng.poisson(60 * topic_word_distributions[document_topics]).astype(np.float32)
    word_counts[7] = 0  # an empty document
    matrix = normalize_sparse_rows(sparse.csr_array(word_counts))

    svd = compute_truncated_svd(matrix, rank)

    exact = np.linalg.svd(normalize(word_counts), full_matrices=False)
    np.testing.assert_allclose(svd.singular_values, exact.S[:rank], rtol=1e-3)
    expected_reconstruction = exact.U[:, :rank] * exact.S[:rank] @ exact.Vh[:rank]
    np.testing.assert_allclose(reconstruct_matrix(svd), expected_reconstruction, atol=0.01)


@pytest.mark.parametrize("shape", [(200, 50), (50, 200)])
def test_recovers_planted_components(shape):
    expected_singular_values = [10, 7, 4, 2]
    matrix, expected_right_vectors = make_low_rank_matrix(expected_singular_values, *shape)

    svd = compute_truncated_svd(matrix, rank=4)

    np.testing.assert_allclose(svd.singular_values, expected_singular_values, rtol=1e-4)
    cosines = svd.compute_right_vectors().T @ expected_right_vectors
    np.testing.assert_allclose(np.abs(cosines), np.eye(4), atol=1e-3)
    left_vectors = svd.compute_left_vectors()
    np.testing.assert_allclose(left_vectors.T @ left_vectors, np.eye(4), atol=1e-3)


@pytest.mark.parametrize("singular_values", [[3, 2], [0, 0]])
def test_components_beyond_the_rank_of_the_matrix_are_negligible(singular_values):
    matrix, _ = make_low_rank_matrix(singular_values, row_count=5, column_count=4)

    svd = compute_truncated_svd(matrix, rank=8)

    np.testing.assert_allclose(svd.singular_values, singular_values + [0] * 6, atol=0.01)
    np.testing.assert_allclose(reconstruct_matrix(svd), matrix.toarray(), atol=1e-3)


def test_repeated_calls_return_identical_arrays():
    matrix = sparse.random_array((80, 60), density=0.1, format="csr", dtype=np.float32, rng=0)

    np.testing.assert_equal(compute_truncated_svd(matrix, rank=5), compute_truncated_svd(matrix, rank=5))
