"""The topic models of a published index, and their interactive refits for a query.

`ilk.services.topics` defines refits, their topics and the notation. Equation numbers are those of Sadamitsu
et al. 2012.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ilk.arrays import FloatArray, IntArray, RaggedArray, sample_evenly, search_sorted, sort_unique, stored_as
from ilk.features.query import ExpansionQuery
from ilk.services.topics.bag_of_words import BagsOfWords
from ilk.services.topics.interactive_mixture import fit_child_topics, select_parent_topic
from ilk.storage.index_version import IndexVersion
from ilk.text_index.sentence_store import SentenceStore

# The names of the models in requests. The first two are also the prefixes of their arrays in an index.
LDA_MODEL = "lda"
MIXTURE_MODEL = "um"  # Unigram Mixtures
INTERACTIVE_MODEL = "ium"  # Interactive Unigram Mixtures: a refit

PROBABILITY_SCALE = 255  # a stored p(z|d) is a uint8 in these units
MAJORITY_PROBABILITY = 128  # one half, in the same units
PSEUDO_COUNT = 1e-3  # keeps the logarithm of an empty count finite

# These bound the cost of a refit.
MAX_MENTIONS_PER_TERM = 2000
MAX_SAMPLED_DOCUMENTS = 2500  # of the parent topic, and as many again of those with a supervised term
REFIT_CACHE_SIZE = 32

type TermIds = tuple[int, ...]


# The stored names are in field order: "sizes" is `token_counts`, and "shares" is `top_probabilities`.
@stored_as("sizes", "log_words", "topics", "shares")
class TopicModel(NamedTuple):
    """A trained LDA or Unigram Mixtures model, as an index stores it."""

    token_counts: FloatArray  # (topic_count,): the expected number of tokens that each topic generated
    log_word_probabilities: FloatArray  # (word_count, topic_count): log p(v|z), as float16
    top_topics: IntArray  # (document_count, k): each document's most probable topics, in descending order
    top_probabilities: IntArray  # (document_count, k): their p(z|d) times PROBABILITY_SCALE

    def get_posterior(self, document_indices: IntArray) -> sparse.csr_array:
        """Return p(z|d), shape (len(document_indices), topic_count)."""
        probabilities = self.top_probabilities[document_indices].ravel() / np.float32(PROBABILITY_SCALE)
        topics = self.top_topics[document_indices].ravel()
        offsets = np.arange(len(document_indices) + 1) * self.top_topics.shape[1]
        shape = (len(document_indices), len(self.token_counts))
        return sparse.csr_array((probabilities, topics, offsets), shape=shape)


def quantize_posterior(posterior: FloatArray, kept_topic_count: int) -> tuple[IntArray, IntArray]:
    """Return the `top_topics` and `top_probabilities` of a `TopicModel` for `posterior`, which is p(z|d).

    `posterior` is (document_count, topic_count), and both results are (document_count, kept_topic_count).
    """
    top_topics = np.argsort(-posterior, axis=1, kind="stable")[:, :kept_topic_count]
    top_probabilities = np.round(PROBABILITY_SCALE * np.take_along_axis(posterior, top_topics, axis=1))
    return top_topics.astype(np.uint16), top_probabilities.astype(np.uint8)


class RefittedModel(NamedTuple):
    """The children of one parent topic. In order: the class, the negative classes, and free topics."""

    parent_topic: int
    document_indices: IntArray  # sorted: the sampled documents of the parent topic
    posterior: FloatArray  # (len(document_indices), child_count): p(z|d)
    word_ids: IntArray  # the words that occur in those documents
    log_word_probabilities: FloatArray  # (len(word_ids), child_count): log p(v|z)

    def get_posterior(self, document_indices: IntArray) -> sparse.csr_array:
        """Return p(z|d), shape (len(document_indices), child_count), with zeros outside the parent topic."""
        rows = search_sorted(self.document_indices, document_indices)
        zero_row = np.zeros(self.posterior.shape[1], np.float32)
        padded_posterior = np.vstack([self.posterior, zero_row])  # row -1, which a missing document gets
        return sparse.csr_array(padded_posterior[rows])


def compute_topic_features(model: TopicModel | RefittedModel, documents: RaggedArray) -> sparse.csr_array:
    """Return the mean p(z|d) over each row of `documents`, shape (row_count, topic_count) (eq. 2)."""
    row_lengths = np.diff(documents.offsets)
    mention_count = len(documents.values)
    weights = np.repeat(1 / np.maximum(row_lengths, 1), row_lengths).astype(np.float32)
    averaging_matrix = sparse.csr_array(
        (weights, np.arange(mention_count), documents.offsets), shape=(len(row_lengths), mention_count)
    )
    return averaging_matrix @ model.get_posterior(documents.values)


def _drop_unused_words(word_counts: sparse.csr_array) -> tuple[sparse.csr_array, IntArray]:
    """Return `word_counts` without its empty columns, and the word id of each remaining column.

    Column 0 always stays, so that it is the sentence boundary in a refit too.
    """
    is_used = np.bincount(np.append(word_counts.indices, 0)) > 0
    word_ids = np.flatnonzero(is_used)
    new_columns = np.cumsum(is_used, dtype=np.int32) - 1
    compact_counts = sparse.csr_array(
        (word_counts.data, new_columns[word_counts.indices], word_counts.indptr),
        shape=(word_counts.shape[0], len(word_ids)),
    )
    return compact_counts, word_ids


def _count_mentions(document_indices: IntArray, mention_documents: IntArray) -> IntArray:
    """Return how often each of the sorted `document_indices` occurs in `mention_documents`."""
    rows = search_sorted(document_indices, mention_documents)
    return np.bincount(rows[rows >= 0], minlength=len(document_indices))


class TopicModelStore:
    """Loads the topic models of one index version, and caches refits."""

    def __init__(self, version: IndexVersion) -> None:
        self._version = version
        self._sentences = version.get_component(SentenceStore)
        self._refit_cached = lru_cache(REFIT_CACHE_SIZE)(self._refit_uncached)

    @cached_property
    def background_probabilities(self) -> FloatArray:
        """p(v) over all documents, shape (word_count,)."""
        word_count = len(self.load_model(MIXTURE_MODEL).log_word_probabilities)
        counts = self._version.load_array("term.counts")[:word_count] + PSEUDO_COUNT
        return counts / counts.sum()

    @cached_property
    def _documents_by_topic(self) -> RaggedArray:
        """For each topic of the mixture, the documents in which it has most of the posterior."""
        mixture = self.load_model(MIXTURE_MODEL)
        document_indices = np.flatnonzero(mixture.top_probabilities[:, 0] >= MAJORITY_PROBABILITY)
        topics = mixture.top_topics[document_indices, 0]
        return RaggedArray.from_row_indices(topics, document_indices, len(mixture.token_counts))

    def load_model(self, name: str) -> TopicModel:
        """Return the model LDA_MODEL or MIXTURE_MODEL."""
        return self._version.load_record(name, TopicModel)

    def load_word_counts(self, document_indices: IntArray) -> sparse.csr_array:
        """Return the bags of words, shape (len(document_indices), word_count)."""
        bags = BagsOfWords.from_packed(self._version, document_indices)
        return bags.to_matrix(len(self.background_probabilities))

    def refit_mixture(self, query: ExpansionQuery) -> RefittedModel:
        """Return the refit for the seeds, attributes and negatives of `query`. All its rounds share one."""
        negative_classes = tuple(
            (*negative.members, negative.label) if negative.label else negative.members
            for negative in query.negative_classes
        )
        seeds = tuple(query.seeds.tolist())
        attributes = tuple(query.attributes.tolist())
        return self._refit_cached(seeds, attributes, negative_classes)

    def _refit_uncached(
        self, seeds: TermIds, attributes: TermIds, negative_classes: tuple[TermIds, ...]
    ) -> RefittedModel:
        parent_topic = self._select_parent_topic(seeds)
        supervised_terms = (seeds + attributes, *negative_classes)
        class_mentions = [self._sample_mentions(term_ids)[0] for term_ids in supervised_terms]
        document_indices = self._sample_documents(parent_topic, np.concatenate(class_mentions))
        # (document_count, class_count): how often each document mentions the terms of each class.
        supervised_counts = np.column_stack(
            [_count_mentions(document_indices, mention_documents) for mention_documents in class_mentions]
        )
        word_counts, word_ids = _drop_unused_words(self.load_word_counts(document_indices))
        log_probabilities = self.load_model(MIXTURE_MODEL).log_word_probabilities[word_ids, parent_topic]
        parent_word_probabilities = np.exp(log_probabilities, dtype=np.float32)
        children, posterior = fit_child_topics(word_counts, supervised_counts, parent_word_probabilities)
        return RefittedModel(
            parent_topic, document_indices, posterior, word_ids, children.log_word_probabilities
        )

    def _sample_mentions(self, term_ids: TermIds) -> tuple[IntArray, IntArray]:
        """Return each sampled mention's document, and the index of its term in `term_ids`."""
        sentences, term_indices = self._sentences.sample_postings(np.array(term_ids), MAX_MENTIONS_PER_TERM)
        return self._sentences.get_document_indices(sentences), term_indices

    def _select_parent_topic(self, seeds: TermIds) -> int:
        mixture = self.load_model(MIXTURE_MODEL)
        # Eq. 4 gives p(v|z) from the seeds' mentions, so a seed need not be in the model's vocabulary.
        mention_documents, seed_indices = self._sample_mentions(seeds)
        documents_by_seed = RaggedArray.from_row_indices(seed_indices, mention_documents, len(seeds))
        seed_topics = compute_topic_features(mixture, documents_by_seed).toarray()
        seed_likelihoods = seed_topics / np.maximum(mixture.token_counts, 1)
        log_prior = np.log(np.diff(self._documents_by_topic.offsets) + PSEUDO_COUNT)
        return select_parent_topic(log_prior, seed_likelihoods)

    def _sample_documents(self, topic: int, mention_documents: IntArray) -> IntArray:
        """Return the sorted union of two samples of the documents of `topic`.

        One is drawn from all of them, and the other from those that are also in `mention_documents`.
        """
        topic_documents = self._documents_by_topic.get_row(topic)
        supervised_documents = topic_documents[np.isin(topic_documents, mention_documents)]
        topic_sample = sample_evenly(topic_documents, MAX_SAMPLED_DOCUMENTS)
        supervised_sample = sample_evenly(supervised_documents, MAX_SAMPLED_DOCUMENTS)
        return sort_unique(np.append(topic_sample, supervised_sample))
