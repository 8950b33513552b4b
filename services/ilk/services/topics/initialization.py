"""The initial topics: k-means clusters of the documents' latent semantic vectors.

EM hardly moves a document between the topics of a mixture, because its posterior is nearly one-hot. So the
initialization decides the quality.

`word_counts` is (document_count, word_count), and `vectors` is (document_count, dimension_count).
"""

import numpy as np
from scipy import sparse

from ilk.arrays import FloatArray, normalize_l2
from ilk.kmeans import run_spherical_kmeans, select_initial_centroids
from ilk.svd import compute_truncated_svd, normalize_sparse_rows

KMEANS_ITERATIONS = 10


def _embed_documents(word_counts: sparse.csr_array, dimension_count: int) -> FloatArray:
    """Return a unit vector for each document, from a truncated SVD of its TF-IDF weights."""
    document_count, word_count = word_counts.shape
    document_frequencies = np.bincount(word_counts.indices, minlength=word_count)
    idf = np.log1p(document_count / np.maximum(document_frequencies, 1))
    tf_idf = word_counts.sqrt() * idf.astype(np.float32)
    rank = min(dimension_count, document_count, word_count)
    svd = compute_truncated_svd(normalize_sparse_rows(tf_idf), rank)
    return normalize_l2(svd.compute_left_vectors() * np.sqrt(svd.singular_values))


def cluster_documents(word_counts: sparse.csr_array, topic_count: int) -> FloatArray:
    """Return a one-hot p(z|d), shape (document_count, topic_count), from spherical k-means."""
    vectors = _embed_documents(word_counts, topic_count)
    cluster_count = min(topic_count, len(vectors))
    initial_centroids = select_initial_centroids(vectors, cluster_count)
    assignments = run_spherical_kmeans(vectors, initial_centroids, KMEANS_ITERATIONS)
    posterior = np.zeros((len(vectors), topic_count), np.float32)
    posterior[:, :cluster_count] = assignments.T
    return posterior
