"""Latent Dirichlet Allocation (Blei et al. 2003), fitted by EM on its smoothed point estimate.

With both priors at zero this is pLSI (Hofmann 1999), so one kernel serves both. `word_counts` is always a
(document_count, word_count) matrix.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from ilk.arrays import FloatArray, IntArray, stored_as

MIN_PSEUDO_COUNT = 1e-10  # keeps products clear of subnormal numbers, which are very slow to compute with


class DirichletPriors(NamedTuple):
    """The symmetric priors, as pseudo-counts."""

    alpha: float  # for each topic of a document
    beta: float  # for each word of a topic


@stored_as("by_document", "by_word")
class SufficientStatistics(NamedTuple):
    """The expected number of tokens that each topic generated."""

    by_document: FloatArray  # (document_count, topic_count)
    by_word: FloatArray  # (word_count, topic_count)


def estimate_word_distributions(word_topic_counts: FloatArray, priors: DirichletPriors) -> FloatArray:
    """Return p(v|z), shape (word_count, topic_count): the M-step for the topics."""
    smoothed_counts = word_topic_counts + np.float32(max(priors.beta, MIN_PSEUDO_COUNT))
    topic_totals = smoothed_counts.sum(axis=0, dtype=np.float64).astype(np.float32)
    return smoothed_counts / topic_totals


def estimate_topic_distributions(document_topic_counts: FloatArray, priors: DirichletPriors) -> FloatArray:
    """Return p(z|d), shape (document_count, topic_count): the M-step for the documents."""
    smoothed_counts = document_topic_counts + np.float32(max(priors.alpha, MIN_PSEUDO_COUNT))
    return smoothed_counts / smoothed_counts.sum(axis=1, keepdims=True)


@njit(cache=True, nogil=True, fastmath=True)
def _accumulate_statistics(
    offsets: IntArray,
    word_ids: IntArray,
    counts: FloatArray,
    topic_distributions: FloatArray,
    word_distributions: FloatArray,
    statistics: SufficientStatistics,
) -> float:
    """Add n(v,d) p(z|d,v) to `statistics` for each entry of a CSR matrix, and return the log-likelihood."""
    log_likelihood = 0.0
    for document in range(len(topic_distributions)):
        topic_probabilities = topic_distributions[document]
        document_topic_counts = statistics.by_document[document]
        for entry in range(offsets[document], offsets[document + 1]):
            word_probabilities = word_distributions[word_ids[entry]]
            word_topic_counts = statistics.by_word[word_ids[entry]]
            likelihood = np.float32(0)
            for topic in range(len(topic_probabilities)):
                likelihood += topic_probabilities[topic] * word_probabilities[topic]
            scale = counts[entry] / likelihood
            for topic in range(len(topic_probabilities)):
                expected_count = topic_probabilities[topic] * word_probabilities[topic] * scale
                document_topic_counts[topic] += expected_count
                word_topic_counts[topic] += expected_count
            log_likelihood += counts[entry] * np.log(likelihood)
    return log_likelihood


def run_e_step(
    word_counts: sparse.csr_array, topic_distributions: FloatArray, word_distributions: FloatArray
) -> tuple[SufficientStatistics, float]:
    """Return the sufficient statistics and the log-likelihood of `word_counts`, which must be float32.

    `topic_distributions` is p(z|d) and `word_distributions` is p(v|z), as the M-steps return them.
    """
    statistics = SufficientStatistics(np.zeros_like(topic_distributions), np.zeros_like(word_distributions))
    log_likelihood = _accumulate_statistics(
        word_counts.indptr,
        word_counts.indices,
        word_counts.data,
        topic_distributions,
        word_distributions,
        statistics,
    )
    return statistics, log_likelihood


def run_em(
    word_counts: sparse.csr_array,
    statistics: SufficientStatistics,
    fixed_word_topic_counts: FloatArray | int,
    priors: DirichletPriors,
    iteration_count: int,
) -> SufficientStatistics:
    """Continue EM from the `statistics` of the documents in `word_counts`, and return their new statistics.

    `fixed_word_topic_counts` is the contribution of all other documents, or 0 if there are none.
    """
    for _ in range(iteration_count):
        word_distributions = estimate_word_distributions(statistics.by_word + fixed_word_topic_counts, priors)
        topic_distributions = estimate_topic_distributions(statistics.by_document, priors)
        statistics, _ = run_e_step(word_counts, topic_distributions, word_distributions)
    return statistics


def fit_lda(
    word_counts: sparse.csr_array,
    topic_count: int,
    priors: DirichletPriors,
    iteration_count: int,
    random_seed: int = 0,
) -> SufficientStatistics:
    """Run EM from a random initialization, for documents that fit in memory."""
    rng = np.random.default_rng(random_seed)
    topic_distributions = rng.dirichlet(np.ones(topic_count), word_counts.shape[0]).astype(np.float32)
    word_counts = word_counts.astype(np.float32)
    word_topic_counts = np.ascontiguousarray(word_counts.T @ topic_distributions)
    statistics = SufficientStatistics(topic_distributions, word_topic_counts)
    return run_em(word_counts, statistics, 0, priors, iteration_count)
