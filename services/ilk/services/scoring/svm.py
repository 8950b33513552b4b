"""The classifier of Sadamitsu et al. (2012): an SVM with a second-order polynomial kernel.

scikit-learn is slow to import and the default method does not need it, so the functions import it.
"""

import numpy as np
from numba import njit
from scipy import sparse

from ilk.arrays import FloatArray, IntArray, select_top_k

MIN_FEATURE_COUNT = 5  # the paper's minimum count of a context feature in the training tuples
MAX_CONTEXT_FEATURES = 2500  # bounds the quadratic form, whose size is the square of this


@njit(cache=True, nogil=True, fastmath=True)
def _evaluate_quadratic_form(
    offsets: IntArray, columns: IntArray, values: FloatArray, matrix: FloatArray
) -> FloatArray:
    """Return x' A x for each row x of a CSR matrix, where A is the symmetric `matrix`."""
    results = np.zeros(len(offsets) - 1, np.float32)
    for row in range(len(results)):
        for entry in range(offsets[row], offsets[row + 1]):
            coefficients = matrix[columns[entry]]
            # By symmetry, the lower triangle and half of the diagonal give half of the sum.
            half_sum = coefficients[columns[entry]] * values[entry] / 2
            for earlier_entry in range(offsets[row], entry):
                half_sum += coefficients[columns[earlier_entry]] * values[earlier_entry]
            results[row] += 2 * half_sum * values[entry]
    return results


def build_design_matrix(
    context_features: sparse.csr_array, topic_features: sparse.csr_array | None, training_indices: IntArray
) -> sparse.csr_array:
    """Return a row for each tuple: its frequent context features, its topic features and the constant 1.

    The first two blocks are each scaled to unit length. The constant turns (x.y)^2 into (x.y + 1)^2.
    """
    from sklearn.preprocessing import normalize

    tuple_count, feature_count = context_features.shape
    feature_counts = np.bincount(context_features[training_indices].indices, minlength=feature_count)
    frequent_count = int((feature_counts >= MIN_FEATURE_COUNT).sum())
    kept_columns = np.sort(select_top_k(feature_counts, min(MAX_CONTEXT_FEATURES, frequent_count)))
    blocks = [
        normalize(block)
        for block in (context_features[:, kept_columns], topic_features)
        if block is not None and block.shape[1]
    ]
    constant_column = sparse.csr_array(np.ones((tuple_count, 1), np.float32))
    return sparse.hstack([*blocks, constant_column], format="csr", dtype=np.float32)


def score_tuples(
    context_features: sparse.csr_array,
    topic_features: sparse.csr_array | None,
    positive_indices: IntArray,
    negative_indices: IntArray,
) -> FloatArray:
    """Train the SVM on the labeled tuples, and return the paper's s(ent, attr) for every tuple.

    With the kernel (x.y + 1)^2, the sum over the support vectors is a quadratic form in x. Evaluating it
    costs a tuple the square of its few nonzero features, whatever the number of support vectors.
    """
    from sklearn.svm import SVC

    training_indices = np.concatenate([positive_indices, negative_indices])
    is_positive = np.arange(len(training_indices)) < len(positive_indices)
    design_matrix = build_design_matrix(context_features, topic_features, training_indices)
    training_rows = design_matrix[training_indices].toarray()
    kernel = (training_rows @ training_rows.T) ** 2
    svm = SVC(kernel="precomputed").fit(kernel, is_positive)

    support_vectors = training_rows[svm.support_]
    dual_coefficients = svm.dual_coef_[0].astype(np.float32)
    quadratic_form = (support_vectors.T * dual_coefficients) @ support_vectors
    scores = _evaluate_quadratic_form(
        design_matrix.indptr, design_matrix.indices, design_matrix.data, quadratic_form
    )
    return scores + np.float32(svm.intercept_[0])
