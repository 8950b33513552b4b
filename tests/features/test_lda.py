from itertools import pairwise

import numpy as np
import pytest

from ilk.features import lda
from tests.synthetic_topics import TOPIC_COUNT, assert_topics_recovered, generate_word_counts

LDA_PRIORS = lda.DirichletPriors(alpha=0.1, beta=0.02)
PLSI_PRIORS = lda.DirichletPriors(alpha=0, beta=0)


@pytest.mark.parametrize("priors", [LDA_PRIORS, PLSI_PRIORS])
@pytest.mark.parametrize("random_seed", range(3))
def test_em_never_decreases_the_objective(random_seed, priors):
    word_counts = generate_word_counts(random_seed, mixes_topics=True)
    statistics = lda.fit_lda(word_counts, TOPIC_COUNT, priors, iteration_count=0, random_seed=random_seed)
    objectives = []
    for _ in range(30):
        topic_distributions = lda.estimate_topic_distributions(statistics.by_document, priors)
        word_distributions = lda.estimate_word_distributions(statistics.by_word, priors)
        statistics, log_likelihood = lda.run_e_step(word_counts, topic_distributions, word_distributions)
        topic_log_prior = priors.alpha * np.log(topic_distributions).sum()
        word_log_prior = priors.beta * np.log(word_distributions).sum()
        objectives.append(log_likelihood + topic_log_prior + word_log_prior)
    assert all(later >= earlier - 0.02 for earlier, later in pairwise(objectives))
    assert objectives[-1] > objectives[0] + 100


def test_lda_recovers_synthetic_topics():
    word_counts = generate_word_counts(0, mixes_topics=True)
    statistics = lda.fit_lda(word_counts, TOPIC_COUNT, LDA_PRIORS, iteration_count=60)
    assert_topics_recovered(lda.estimate_word_distributions(statistics.by_word, LDA_PRIORS))
