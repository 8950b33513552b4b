"""Word counts generated from known topics, for the tests of the topic models."""

import numpy as np
from scipy import sparse

TOPIC_COUNT = 4
WORDS_PER_TOPIC = 10
VOCABULARY_SIZE = TOPIC_COUNT * WORDS_PER_TOPIC
DOCUMENT_COUNT = 200
TOKENS_PER_DOCUMENT = 40


def generate_word_counts(random_seed, *, mixes_topics):
    """Return documents over topics that share no words. With `mixes_topics`, each has several topics."""
    rng = np.random.default_rng(random_seed)
    concentration = 0.2 if mixes_topics else 1e-3
    topic_distributions = rng.dirichlet(np.full(TOPIC_COUNT, concentration), DOCUMENT_COUNT)
    word_distributions = np.repeat(topic_distributions, WORDS_PER_TOPIC, axis=1) / WORDS_PER_TOPIC
    counts = [rng.multinomial(TOKENS_PER_DOCUMENT, distribution) for distribution in word_distributions]
    return sparse.csr_array(np.array(counts, np.float32))


def assert_topics_recovered(word_probabilities):
    """Assert that for each true topic, a column of p(v|z) has nearly all its mass on that topic's words."""
    mass_by_true_topic = word_probabilities.reshape(TOPIC_COUNT, WORDS_PER_TOPIC, TOPIC_COUNT).sum(axis=1)
    assert (mass_by_true_topic.max(axis=1) > 0.9).all()
