"""Select the sentences that best show why a term is in a class."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from ilk.arrays import FloatArray, IntArray, KeyedSums, search_sorted, select_top_k, sort_unique
from ilk.features.query import ExpansionQuery
from ilk.languages.base import normalize_text
from ilk.text_index.sentence_store import SentenceStore

# A sentence's relevance is the sum of these weights for the query terms that it contains.
SEED_WEIGHT = 2.0
MEMBER_WEIGHT = 0.7
ATTRIBUTE_WEIGHT = 1.0
SEED_DOCUMENT_WEIGHT = 0.5  # added if its document mentions a seed

# Its score is sqrt(relevance) - LENGTH_PENALTY * |log(length / IDEAL_SENTENCE_LENGTH)|.
IDEAL_SENTENCE_LENGTH = 16  # tokens
LENGTH_PENALTY = 0.7

MAX_SENTENCES_PER_QUERY_TERM = 2000
MAX_SENTENCES_PER_RESULT = 500
MAX_SNIPPET_LENGTH = 400  # characters
ELLIPSIS = "…"

_CACHED_CHARACTER_COUNT = 1 << 14

# Two adjacent letters or digits of a script that separates words with spaces.
_WORD_INTERIOR = re.compile(r"[^\W_\u3000-\u9fff]{2}")


class Snippet(NamedTuple):
    """An evidence sentence, in which `text[start:end]` is the term's name."""

    text: str
    document_id: str
    start: int
    end: int


def _weight_query_terms(query: ExpansionQuery, attributes: IntArray) -> dict[int, float]:
    """Return the weight of each seed, member and attribute, in that order. A term keeps its first weight."""
    seed_count = len(query.seeds)
    term_weights: dict[int, float] = {}
    for terms, weight in (
        (query.members[:seed_count], SEED_WEIGHT),
        (query.members[seed_count:], MEMBER_WEIGHT),
        (attributes, ATTRIBUTE_WEIGHT),
    ):
        for term in terms.tolist():
            term_weights.setdefault(term, weight)
    return term_weights


def _score_sentences(
    store: SentenceStore, query: ExpansionQuery, attributes: IntArray, terms: IntArray
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return parallel arrays: sentences that mention `terms`, the term's index (ascending), a score."""
    term_weights = _weight_query_terms(query, attributes)
    query_sentences, query_term_indices = store.sample_postings(
        np.array(list(term_weights)), MAX_SENTENCES_PER_QUERY_TERM, evenly_spaced=False
    )
    mention_weights = np.array(list(term_weights.values()), np.float32)[query_term_indices]
    sentence_weights = KeyedSums.from_rows(query_sentences, mention_weights)
    seed_sentences = query_sentences[query_term_indices < len(query.seeds)]
    seed_documents = sort_unique(store.get_document_indices(seed_sentences))

    sentences, term_indices = store.sample_postings(terms, MAX_SENTENCES_PER_RESULT, evenly_spaced=False)
    # A result that is itself a member is no evidence for itself.
    self_weights = np.array([term_weights.get(term, 0) for term in terms.tolist()])
    context_weights = np.maximum(sentence_weights.get_sums(sentences) - self_weights[term_indices], 0)
    is_in_seed_document = search_sorted(seed_documents, store.get_document_indices(sentences)) >= 0
    relevance = context_weights + SEED_DOCUMENT_WEIGHT * is_in_seed_document
    length_deviations = np.abs(np.log(store.sentence_lengths[sentences] / IDEAL_SENTENCE_LENGTH))
    return sentences, term_indices, np.sqrt(relevance) - LENGTH_PENALTY * length_deviations


def find_snippets(
    store: SentenceStore,
    query: ExpansionQuery,
    attributes: IntArray,
    terms: IntArray,
    spellings: list[list[str]],
    snippets_per_term: int,
) -> list[list[Snippet]]:
    """Return the best snippets for each of `terms`. `spellings` has each term's name and aliases.

    A sentence scores higher for the seeds, members and attributes in it, and for a readable length.
    """
    sentences, term_indices, scores = _score_sentences(store, query, attributes, terms)
    term_offsets = term_indices.searchsorted(np.arange(len(terms) + 1)).tolist()
    indices_per_term = [
        (start + select_top_k(scores[start:end], snippets_per_term)).tolist()
        for start, end in pairwise(term_offsets)
    ]
    selected_sentences = sentences[[index for indices in indices_per_term for index in indices]]
    document_ids = map(store.get_document_id, store.get_document_indices(selected_sentences).tolist())
    sources = zip(store.get_texts(selected_sentences), document_ids, strict=True)
    return [
        [_make_snippet(text, document_id, names) for text, document_id in islice(sources, len(indices))]
        for indices, names in zip(indices_per_term, spellings, strict=True)
    ]


def _make_snippet(text: str, document_id: str, spellings: list[str]) -> Snippet:
    """Locate the term in a sentence, and truncate a long sentence to a window around it."""
    start, end = locate_name(text, spellings)
    if len(text) <= MAX_SNIPPET_LENGTH:
        return Snippet(text, document_id, start, end)
    window_start = max(0, start - MAX_SNIPPET_LENGTH // 2)
    window_end = window_start + MAX_SNIPPET_LENGTH
    prefix = ELLIPSIS if window_start > 0 else ""
    suffix = ELLIPSIS if window_end < len(text) else ""
    shift = len(prefix) - window_start
    return Snippet(prefix + text[window_start:window_end] + suffix, document_id, start + shift, end + shift)


@lru_cache(maxsize=_CACHED_CHARACTER_COUNT)
def _normalize_character(character: str) -> str:
    return normalize_text(character).lower()


def _normalize_with_offsets(text: str) -> tuple[str, Sequence[int]]:
    """Return `text` normalized and lowercased, and the offset in `text` of each character of the result."""
    lowercase_text = text.lower()
    if len(lowercase_text) == len(text) and normalize_text(text) == text:
        return lowercase_text, range(len(text) + 1)
    # A character may become several characters, or none.
    replacements = list(map(_normalize_character, text))
    offsets = [offset for offset, replacement in enumerate(replacements) for _ in replacement]
    return "".join(replacements), [*offsets, len(text)]


def _is_inside_word(text: str, offset: int) -> bool:
    return _WORD_INTERIOR.fullmatch(text[offset - 1 : offset + 1]) is not None


def locate_name(text: str, spellings: list[str]) -> tuple[int, int]:
    """Return the start and end in `text` of the longest of a term's `spellings`, or (0, 0).

    If no spelling occurs, the words of the first spelling are tried, from the last to the first.
    """
    normalized_text, offsets = _normalize_with_offsets(text)
    for name in [*sorted(spellings, key=len, reverse=True), *reversed(spellings[0].split())]:
        lowercase_name = name.lower()
        start = normalized_text.find(lowercase_name)
        while start >= 0:
            end = start + len(lowercase_name)
            if not (_is_inside_word(normalized_text, start) or _is_inside_word(normalized_text, end)):
                return offsets[start], offsets[end - 1] + 1
            start = normalized_text.find(lowercase_name, start + 1)
    return 0, 0
