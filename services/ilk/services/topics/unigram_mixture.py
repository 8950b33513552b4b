"""Unigram Mixtures (Nigam et al. 2000), by the equations of Sadamitsu et al. (2012).

`word_counts` is always a (document_count, word_count) matrix.

`posterior` is always (document_count, topic_count). `ilk.services.topics` defines the notation.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ilk.arrays import FloatArray, stored_as

PSEUDO_COUNT = 0.05  # added to every word count and document count, so that no probability is zero
# Far smaller posteriors would be subnormal numbers, which are very slow to compute with.
MIN_LOG_POSTERIOR_RATIO = -40


# The stored names are in field order, here and below.
@stored_as("log_prior", "log_words")
class UnigramMixture(NamedTuple):
    """The parameters of a mixture, in which one topic generates all words of a document."""

    log_prior: FloatArray  # (topic_count,): log p(z)
    log_word_probabilities: FloatArray  # (word_count, topic_count): log p(v|z)


@stored_as("documents", "words", "log_likelihood")
class MixtureStatistics(NamedTuple):
    """The sufficient statistics of an E-step. Those of disjoint sets of documents can be summed."""

    document_counts: FloatArray  # (topic_count,): the sum over d of p(z|d)
    word_topic_counts: FloatArray  # (word_count, topic_count): the sum over d of n(v,d) p(z|d)
    log_likelihood: FloatArray  # (1,): log p(D), eq. 3


def compute_posterior(model: UnigramMixture, word_counts: sparse.csr_array) -> tuple[FloatArray, FloatArray]:
    """Return p(z|d), shape (document_count, topic_count), by eq. 6, and each document's log p(d)."""
    log_joint = word_counts @ model.log_word_probabilities + model.log_prior
    max_log_joint = log_joint.max(axis=1, keepdims=True)
    scaled_joint = np.exp(np.maximum(log_joint - max_log_joint, MIN_LOG_POSTERIOR_RATIO))
    normalizers = scaled_joint.sum(axis=1, keepdims=True)
    log_likelihoods = np.log(normalizers) + max_log_joint
    return scaled_joint / normalizers, log_likelihoods[:, 0]


def compute_statistics(
    word_counts: sparse.csr_array, posterior: FloatArray, log_likelihood: float = 0
) -> MixtureStatistics:
    """Return the sufficient statistics under `posterior`, which is p(z|d)."""
    return MixtureStatistics(posterior.sum(axis=0), word_counts.T @ posterior, np.array([log_likelihood]))


def run_e_step(model: UnigramMixture, word_counts: sparse.csr_array) -> MixtureStatistics:
    """Return the sufficient statistics under the posterior of `model`."""
    posterior, log_likelihoods = compute_posterior(model, word_counts)
    return compute_statistics(word_counts, posterior, log_likelihoods.sum(dtype=np.float64))


def run_m_step(
    statistics: MixtureStatistics, word_pseudo_counts: FloatArray | float = PSEUDO_COUNT
) -> UnigramMixture:
    """Return p(v|z) by eq. 4 and p(z) by eq. 5, both smoothed.

    `word_pseudo_counts` is a scalar or has shape (word_count, 1).
    """
    document_counts = statistics.document_counts + PSEUDO_COUNT
    word_topic_counts = statistics.word_topic_counts + word_pseudo_counts
    return UnigramMixture(
        log_prior=np.log(document_counts / document_counts.sum()),
        log_word_probabilities=np.log(word_topic_counts / word_topic_counts.sum(axis=0)),
    )
