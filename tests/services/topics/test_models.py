from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse

from ilk.arrays import RaggedArray
from ilk.features import lda
from ilk.services.topics.features import sample_dissimilar_tuples
from ilk.services.topics.initialization import cluster_documents
from ilk.services.topics.interactive_mixture import (
    compute_supervised_posterior,
    fit_child_topics,
    interpolate_posteriors,
    select_parent_topic,
)
from ilk.services.topics.model_store import TopicModel, compute_topic_features, quantize_posterior
from ilk.services.topics.topic_summary import select_characteristic_words
from ilk.services.topics.unigram_mixture import (
    PSEUDO_COUNT,
    compute_posterior,
    compute_statistics,
    run_e_step,
    run_m_step,
)
from tests.synthetic_corpus import CLASS_MEMBERS, TOPIC_WORDS
from tests.synthetic_topics import (
    DOCUMENT_COUNT,
    TOPIC_COUNT,
    VOCABULARY_SIZE,
    assert_topics_recovered,
    generate_word_counts,
)

UNIFORM_WORD_PROBABILITIES = np.full(VOCABULARY_SIZE, 1 / VOCABULARY_SIZE)


def initialize_mixture(word_counts):
    return run_m_step(compute_statistics(word_counts, cluster_documents(word_counts, TOPIC_COUNT)))


@pytest.mark.parametrize("random_seed", range(3))
def test_mixture_em_never_decreases_the_objective(random_seed):
    word_counts = generate_word_counts(random_seed, mixes_topics=True)
    initial_posterior = np.random.default_rng(random_seed).dirichlet(np.ones(TOPIC_COUNT), DOCUMENT_COUNT)
    model = run_m_step(compute_statistics(word_counts, initial_posterior))
    objectives = []
    for _ in range(15):
        statistics = run_e_step(model, word_counts)
        smoothing_term = PSEUDO_COUNT * (model.log_prior.sum() + model.log_word_probabilities.sum())
        objectives.append(statistics.log_likelihood[0] + smoothing_term)
        model = run_m_step(statistics)
    assert all(later >= earlier - 1e-3 for earlier, later in pairwise(objectives))
    assert objectives[-1] > objectives[0] + 100


def test_mixture_recovers_synthetic_topics():
    word_counts = generate_word_counts(0, mixes_topics=False)
    model = run_m_step(run_e_step(initialize_mixture(word_counts), word_counts))
    assert_topics_recovered(np.exp(model.log_word_probabilities))


def test_posteriors_sum_to_one_for_empty_and_huge_documents():
    empty_document = np.zeros((1, VOCABULARY_SIZE))
    huge_document = np.full((1, VOCABULARY_SIZE), 1e6)
    word_counts = sparse.vstack(
        [generate_word_counts(0, mixes_topics=True), empty_document, huge_document], "csr", np.float32
    )
    mixture_posterior, _ = compute_posterior(initialize_mixture(word_counts), word_counts)
    plsi_priors = lda.DirichletPriors(alpha=0, beta=0)
    plsi_statistics = lda.fit_lda(word_counts, TOPIC_COUNT, plsi_priors, iteration_count=20)
    plsi_posterior = lda.estimate_topic_distributions(plsi_statistics.by_document, plsi_priors)
    supervised_counts = np.eye(word_counts.shape[0], 2)
    _, refit_posterior = fit_child_topics(word_counts, supervised_counts, UNIFORM_WORD_PROBABILITIES)
    for posterior in (mixture_posterior, plsi_posterior, refit_posterior):
        np.testing.assert_allclose(posterior.sum(axis=1), 1, atol=1e-4)


def test_supervised_posterior_matches_the_papers_example_of_eq_7():
    """{Civic, Cadillac} is all car; {Civic, Vespa} is half car and half motorcycle."""
    word_counts = np.array([[1, 1, 0], [1, 0, 1], [0, 0, 0]])
    word_topics = np.array([[1, 0], [1, 0], [0, 1]])
    expected = [[1, 0], [0.5, 0.5], [0, 0]]
    assert compute_supervised_posterior(word_counts @ word_topics).tolist() == expected


def test_interpolation_changes_only_supervised_documents():
    posterior = interpolate_posteriors(np.array([[1.0, 0], [0, 0]]), np.full((2, 2), 0.5), 0.5)
    assert posterior.tolist() == [[0.75, 0.25], [0.5, 0.5]]


def test_parent_topic_is_selected_by_posterior_not_likelihood():
    assert select_parent_topic(np.log([0.9, 0.1]), np.array([[0.01, 0.03], [0.01, 0.02]])) == 0


def test_refit_has_a_child_for_each_class_and_a_free_one():
    word_counts = generate_word_counts(0, mixes_topics=False)
    _, posterior = fit_child_topics(word_counts, np.eye(DOCUMENT_COUNT, 7), UNIFORM_WORD_PROBABILITIES)
    assert posterior.shape == (DOCUMENT_COUNT, 8)


def test_topic_features_average_posteriors_and_select_dissimilar_tuples():
    model = TopicModel(np.ones(2), None, *quantize_posterior(np.eye(2), kept_topic_count=2))
    tuple_documents = RaggedArray(np.array([0, 1, 3, 4]), np.array([0, 0, 1, 1]))
    features = compute_topic_features(model, tuple_documents)
    assert features.toarray().tolist() == [[1, 0], [0.5, 0.5], [0, 1]]
    assert sample_dissimilar_tuples(features, np.array([0])).tolist() == [2]


def test_characteristic_word_is_more_probable_in_the_topic_than_in_the_corpus():
    assert select_characteristic_words(np.log([0.1, 0.6, 0.3]), np.array([0.1, 0.8, 0.1]), 1).tolist() == [2]


@pytest.mark.parametrize("model", ["lda", "um"])
def test_corpus_lists_its_topics(corpus, model):
    topics = corpus.topics(model, words=5)
    assert sum(topic.share for topic in topics) == pytest.approx(1, abs=0.01)
    assert all(topic.coherence < 0 for topic in topics)
    template_words = {"juice", "Slice", "add", "ate", "ripe", "fruits"}
    fruit_words = {*CLASS_MEMBERS["fruit"], *TOPIC_WORDS["fruit"].split(), *template_words}
    assert any(set(topic.words) <= fruit_words for topic in topics)
