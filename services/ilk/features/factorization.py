"""Reduce stored term-feature matrices to dense embeddings.

A truncated SVD gives each matrix its factors, an intermediate result of the build. An embedding is the
top principal directions of the concatenated factors of several matrices.
"""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from ilk.arrays import FloatArray, RaggedArray, normalize_l2
from ilk.features.embeddings import EMBEDDING_DIMENSIONS, quantize_vectors
from ilk.features.sparse_rows import compute_row_norms, decode_rows
from ilk.storage.array_store import ArrayStore
from ilk.storage.workspace import Workspace
from ilk.svd import compute_truncated_svd

# Term ids are frequency ranks, so both limits select the most frequent terms.
MAX_FITTED_TERMS = 30_000  # the rows that a decomposition is fitted on
MAX_EMBEDDED_TERMS = 100_000  # the rows that are projected, and so get a vector

MIN_FITTED_TERMS_PER_FEATURE = 3
OVERSAMPLING = 7  # extra dimensions of the SVD's random basis
# The projection is scaled by eigenvalue ** -WHITENING_EXPONENT. 0.5 would keep the singular values, and 1
# would make all directions equally strong.
WHITENING_EXPONENT = 0.75

_MIN_WHITENED_EIGENVALUE = 1e-3  # keeps a direction without variance from being scaled up without limit
_FACTOR_SCALE = 127  # unit-length factors are stored as int8


def load_frequent_rows(output: ArrayStore, name: str) -> sparse.csr_array:
    """Return the rows of the matrix `name` for the terms that get an embedding."""
    offsets, entries = output.load_record(f"{name}.rows", RaggedArray)
    offsets = offsets[: MAX_EMBEDDED_TERMS + 1]
    column_count = output.load_array(f"{name}.width")[0]
    return sparse.csr_array(decode_rows(offsets, entries), shape=(len(offsets) - 1, column_count))


def _load_normalized_rows(output: ArrayStore, name: str) -> sparse.csr_array:
    """Return the frequent terms' L2-normalized rows, without the columns that too few fitted terms have."""
    rows = load_frequent_rows(output, name)
    offsets, entries = output.load_record(f"{name}.rows", RaggedArray)
    norms = compute_row_norms(offsets, entries, np.arange(rows.shape[0], dtype=np.int32))
    rows.data /= np.repeat(norms, np.diff(rows.indptr))
    terms_per_feature = np.bincount(rows[:MAX_FITTED_TERMS].indices)
    return rows[:, np.flatnonzero(terms_per_feature >= MIN_FITTED_TERMS_PER_FEATURE)]


def factorize_matrix(workspace: Workspace, name: str, dimensions: int) -> None:
    """Save the factors of the matrix `name`: unit vectors of shape (embedded_term_count, dimensions).

    A randomized SVD is fitted on the most frequent terms' rows, and the rarer terms are folded in.
    """
    rows = _load_normalized_rows(workspace.output, name)
    svd = compute_truncated_svd(rows[:MAX_FITTED_TERMS], dimensions + 1, OVERSAMPLING)

    # The top component is left out, since it is what all terms have in common.
    scales = np.maximum(svd.eigenvalues[1:], _MIN_WHITENED_EIGENVALUE) ** -WHITENING_EXPONENT
    scaled_rotation = (svd.rotation[:, 1:] * scales).astype(np.float32)
    feature_vectors = svd.projection @ scaled_rotation
    factors = normalize_l2(rows @ feature_vectors)
    workspace.common.save(f"{name}.factors", np.round(factors * _FACTOR_SCALE).astype(np.int8))


def load_factors(workspace: Workspace, names: Iterable[str]) -> FloatArray:
    """Return the concatenated factors of the matrices `names`, one row per embedded term."""
    quantized_factors = np.hstack([workspace.common.load_array(f"{name}.factors") for name in names])
    return quantized_factors * np.float32(1 / _FACTOR_SCALE)


def reduce_dimensions(workspace: Workspace, embedding_name: str, matrix_names: Iterable[str]) -> None:
    """Save an embedding: the factors of `matrix_names`, projected onto their top principal directions."""
    factors = load_factors(workspace, matrix_names)
    fitted_factors = factors[:MAX_FITTED_TERMS]
    gram_matrix = (fitted_factors.T @ fitted_factors).astype(np.float64)
    _, eigenvectors = np.linalg.eigh(gram_matrix)  # in ascending order of eigenvalue
    top_directions = eigenvectors[:, : -EMBEDDING_DIMENSIONS - 1 : -1]
    save_embedding(workspace.output, embedding_name, factors @ top_directions.astype(np.float32))


def save_embedding(output: ArrayStore, name: str, vectors: FloatArray) -> None:
    """Quantize `vectors`, one row per embedded term, and save them as NAME.vectors."""
    output.save(f"{name}.vectors", quantize_vectors(vectors))
