"""Interactive Unigram Mixtures (Sadamitsu et al. 2012, section 3.2).

One parent topic is split into child topics, supervised by the terms of the user's class and negative classes.
A free child has no supervised terms. `ilk.services.topics` defines these words and the notation.
"""

import numpy as np
from scipy import sparse

from ilk.arrays import Array, FloatArray
from ilk.services.topics.unigram_mixture import (
    UnigramMixture,
    compute_posterior,
    compute_statistics,
    run_m_step,
)

MIN_CHILD_COUNT = 5
EM_ITERATIONS = 8
SUPERVISION_DECAY = 0.8  # multiplies the weight w of eq. 8 in each iteration
PARENT_PSEUDO_DOCUMENTS = 3  # each child is smoothed toward the parent as if by this many of its documents
MIN_WORD_PSEUDO_COUNT = 1e-4


def _normalize_rows(values: Array) -> FloatArray:
    """Scale each row to sum to 1. A row of zeros stays zero."""
    return values / np.maximum(values.sum(axis=1, keepdims=True), 1e-30)


def select_parent_topic(log_prior: FloatArray, seed_likelihoods: FloatArray) -> int:
    """Return the topic with the highest sum of p(z|v) over the seeds (eqs. 9 and 10).

    `seed_likelihoods` is p(v|z), shape (seed_count, topic_count).
    """
    seed_posteriors = _normalize_rows(seed_likelihoods * np.exp(log_prior))
    return int(seed_posteriors.sum(axis=0).argmax())


def compute_supervised_posterior(supervised_counts: Array) -> FloatArray:
    """Return p_s(z|d), the fraction of each document's supervised terms that belongs to each topic (eq. 7).

    `supervised_counts` is (document_count, child_count): the mentions of each child's supervised terms.
    A document without a supervised term gets zeros.
    """
    return _normalize_rows(supervised_counts)


def interpolate_posteriors(
    supervised_posterior: FloatArray, model_posterior: FloatArray, supervision_weight: float
) -> FloatArray:
    """Return p(z|d) by eq. 8 for the documents with a supervised term, and by eq. 6 for the others.

    Both posteriors and the result are (document_count, child_count).
    """
    weights = supervision_weight * supervised_posterior.any(axis=1, keepdims=True)
    return (weights * supervised_posterior + (1 - weights) * model_posterior).astype(np.float32)


def _initialize_posterior(supervised_posterior: FloatArray, class_count: int) -> FloatArray:
    """Return the p(z|d) of the first M-step.

    Children that start equal give every document a uniform posterior, so the free ones would stay equal.
    Instead the unsupervised documents are dealt round-robin to the free children, with a total weight of at
    most the number of supervised documents.
    """
    document_count, child_count = supervised_posterior.shape
    unsupervised_rows = np.flatnonzero(~supervised_posterior.any(axis=1))
    free_children = class_count + np.arange(len(unsupervised_rows)) % (child_count - class_count)
    supervised_ratio = document_count / max(len(unsupervised_rows), 1) - 1
    posterior = supervised_posterior.astype(np.float32)
    posterior[unsupervised_rows, free_children] = min(1, supervised_ratio)
    return posterior


def fit_child_topics(
    word_counts: sparse.csr_array, supervised_counts: Array, parent_word_probabilities: FloatArray
) -> tuple[UnigramMixture, FloatArray]:
    """Return the mixture of child topics, and its p(z|d) with shape (document_count, child_count).

    `word_counts` is (document_count, word_count) and `supervised_counts` is (document_count, class_count).
    The first children are those classes, and the others, at least one, are free.
    `parent_word_probabilities` is p(v|z) of the parent topic.
    """
    class_count = supervised_counts.shape[1]
    free_child_count = max(MIN_CHILD_COUNT - class_count, 1)
    padded_counts = np.pad(supervised_counts, ((0, 0), (0, free_child_count)))
    supervised_posterior = compute_supervised_posterior(padded_counts)

    pseudo_token_count = PARENT_PSEUDO_DOCUMENTS * word_counts.sum() / max(word_counts.shape[0], 1)
    pseudo_counts = pseudo_token_count * parent_word_probabilities + MIN_WORD_PSEUDO_COUNT
    pseudo_counts = pseudo_counts[:, None].astype(np.float32)

    posterior = _initialize_posterior(supervised_posterior, class_count)
    for iteration in range(1, EM_ITERATIONS + 1):
        model = run_m_step(compute_statistics(word_counts, posterior), pseudo_counts)
        model_posterior, _ = compute_posterior(model, word_counts)
        posterior = interpolate_posteriors(
            supervised_posterior, model_posterior, SUPERVISION_DECAY**iteration
        )
    return model, posterior
