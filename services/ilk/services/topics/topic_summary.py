"""Describe topics by their characteristic words, their size and their coherence.

`ilk.services.topics` defines the notation, and the parent, child and free topics of a refit.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ilk.arrays import FloatArray, IntArray, sample_evenly, select_top_k
from ilk.features.query import ExpansionQuery
from ilk.optional import require_gensim
from ilk.services.topics.model_store import MIXTURE_MODEL, TopicModelStore
from ilk.storage.index_version import IndexVersion
from ilk.text_index.lexicon import Lexicon

# Characteristic words come from this many times as many of a topic's most probable words. By the probability
# ratio alone, the rarest words would always lead.
WORD_SHORTLIST_FACTOR = 8
MIN_TOPIC_TOKEN_COUNT = 0.5  # a topic with fewer expected tokens is empty
MAX_COHERENCE_DOCUMENTS = 20_000


class TopicSummary(NamedTuple):
    topic_id: int
    words: list[str]
    proportion: float  # of all tokens; for a child topic, of the parent's documents
    role: str | None = None  # in a refit: "parent", "class", "not NAME" or "free"
    coherence: float | None = None  # not measured in a refit


def select_characteristic_words(
    log_word_probabilities: FloatArray, background_probabilities: FloatArray, word_count: int
) -> IntArray:
    """Return the indices of the `word_count` probable words of a topic with the highest p(v|z) / p(v).

    Both arrays have shape (vocabulary_size,). Index 0 is the sentence boundary, and is never returned.
    """
    shortlist_size = WORD_SHORTLIST_FACTOR * word_count
    shortlist = 1 + select_top_k(log_word_probabilities[1:].astype(np.float32), shortlist_size)
    log_ratios = log_word_probabilities[shortlist] - np.log(background_probabilities[shortlist])
    return shortlist[select_top_k(log_ratios, word_count)]


def compute_coherences(topic_words: list[IntArray], word_counts: sparse.csr_array) -> list[float]:
    """Return the UMass coherence (Mimno et al. 2011) of each array of word ids in `topic_words`.

    `word_counts` is (document_count, word_count). A topic with fewer than two words that occur in it gets 0.
    """
    require_gensim("Measuring topic coherence")
    from gensim.corpora import Dictionary
    from gensim.matutils import Sparse2Corpus
    from gensim.models.coherencemodel import CoherenceModel

    is_observed = np.bincount(word_counts.indices, minlength=word_counts.shape[1]) > 0
    observed_words = [word_ids[is_observed[word_ids]] for word_ids in topic_words]
    measurable_topics = [topic for topic, word_ids in enumerate(observed_words) if len(word_ids) > 1]
    coherences = [0.0] * len(topic_words)
    if not measurable_topics:
        return coherences

    vocabulary = np.unique(np.concatenate(observed_words))
    dictionary = Dictionary()
    dictionary.token2id = {str(word_id): column for column, word_id in enumerate(vocabulary)}
    model = CoherenceModel(
        topics=[[str(word_id) for word_id in observed_words[topic]] for topic in measurable_topics],
        corpus=Sparse2Corpus(word_counts[:, vocabulary], documents_columns=False),
        dictionary=dictionary,
        coherence="u_mass",
        topn=max(map(len, observed_words)),
    )
    for topic, coherence in zip(measurable_topics, model.get_coherence_per_topic(), strict=True):
        coherences[topic] = coherence
    return coherences


def _get_term_names(version: IndexVersion, term_ids: IntArray) -> list[str]:
    lexicon = version.get_component(Lexicon)
    return [lexicon.get_name(term_id) for term_id in term_ids]


def summarize_model(version: IndexVersion, model_name: str, word_count: int) -> list[TopicSummary]:
    """Describe the nonempty topics of a stored model, the largest first, by `word_count` words each."""
    store = version.get_component(TopicModelStore)
    model = store.load_model(model_name)
    nonempty_count = int((model.token_counts >= MIN_TOPIC_TOKEN_COUNT).sum())
    topic_ids = select_top_k(model.token_counts, nonempty_count).tolist()
    background = store.background_probabilities
    topic_words = [
        select_characteristic_words(model.log_word_probabilities[:, topic_id], background, word_count)
        for topic_id in topic_ids
    ]
    document_sample = sample_evenly(np.arange(len(model.top_topics)), MAX_COHERENCE_DOCUMENTS)
    coherences = compute_coherences(topic_words, store.load_word_counts(document_sample))
    proportions = model.token_counts / model.token_counts.sum()
    return [
        TopicSummary(topic_id, _get_term_names(version, word_ids), proportions[topic_id], coherence=coherence)
        for topic_id, word_ids, coherence in zip(topic_ids, topic_words, coherences, strict=True)
    ]


def summarize_refit(version: IndexVersion, query: ExpansionQuery, word_count: int) -> list[TopicSummary]:
    """Describe the parent topic of the refit for `query`, and then its children."""
    store = version.get_component(TopicModelStore)
    refit = store.refit_mixture(query)
    mixture = store.load_model(MIXTURE_MODEL)
    parent = refit.parent_topic
    parent_words = select_characteristic_words(
        mixture.log_word_probabilities[:, parent], store.background_probabilities, word_count
    )
    parent_proportion = mixture.token_counts[parent] / mixture.token_counts.sum()
    summaries = [TopicSummary(parent, _get_term_names(version, parent_words), parent_proportion, "parent")]

    lexicon = version.get_component(Lexicon)
    class_name_ids = [negative.label or negative.members[0] for negative in query.negative_classes]
    supervised_roles = ["class", *(f"not {lexicon.get_name(term_id)}" for term_id in class_name_ids)]
    background = store.background_probabilities[refit.word_ids]
    child_proportions = refit.posterior.sum(axis=0) / max(len(refit.posterior), 1)
    for child, proportion in enumerate(child_proportions):
        rows = select_characteristic_words(refit.log_word_probabilities[:, child], background, word_count)
        words = _get_term_names(version, refit.word_ids[rows])
        role = supervised_roles[child] if child < len(supervised_roles) else "free"
        summaries.append(TopicSummary(child, words, proportion, role))
    return summaries
