"""The user dictionary (`--terms`): each user term is one token, however the analyzer would split it.

The *analyzer* is the tokenizer and tagger of a language. A *content word* is a token that can be a term,
unlike a function word or punctuation. A *phrase* is a sequence of words that the build merges into one term.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from ilk.arrays import BoolArray, IntArray
from ilk.languages import load_language
from ilk.languages.base import (
    CONTENT_FLAGS,
    USER_TERM_TAG,
    Language,
    TokenFlag,
    TokenizedText,
    normalize_text,
)
from ilk.languages.name_patterns import is_code
from ilk.languages.tokenization import compute_word_shape
from ilk.readers.context import format_truncated_list
from ilk.storage.index_version import IndexVersion
from ilk.storage.workspace import Workspace
from ilk.text_index.lexicon import Lexicon
from ilk.text_index.tokens import BOUNDARY_TOKEN_ID

MAX_USER_TERMS = 100_000
MAX_REPORTED_MISSING_TERMS = 5
URL_LOOKBEHIND = 200  # in characters; bounds the search for the start of a URL before a match

# During tokenization, each term is replaced by a placeholder: this prefix, then the term's index with
# letters for digits. Every analyzer keeps a word of only letters whole.
_PLACEHOLDER_PREFIX = "Qzxterm"
_PLACEHOLDER = re.compile(f"{_PLACEHOLDER_PREFIX}([a-j]+)")
_DIGITS_TO_LETTERS = str.maketrans("0123456789", "abcdefghij")
_LETTERS_TO_DIGITS = str.maketrans("abcdefghij", "0123456789")

_WORD_CHARACTER = "[^\\W\u3040-\u30ff\u3400-\u9fff]"  # excludes kana and kanji, which have no word boundaries
_WORD_CONTINUATION = re.compile(f"[-@.]?{_WORD_CHARACTER}")
_UNFINISHED_WORD = re.compile(f"(?:{_WORD_CHARACTER}[-@.]?|://\\S*)$")


class _TermMatcher:
    """Replaces user terms in text with placeholders.

    `terms` holds the user terms that need a placeholder. A user term that the analyzer already tokenizes as
    one content word needs none.
    """

    def __init__(self, language_code: str, user_terms: tuple[str, ...]) -> None:
        from ahocorasick_rs import AhoCorasick

        language = load_language(language_code)
        normalized_terms = [term for term in map(_normalize_spacing, user_terms) if term]
        self.terms = _exclude_content_words(language, normalized_terms)
        # A term of only function words must match in case: "The Who" is not "the who".
        self._is_case_sensitive = [_has_only_function_words(language, term) for term in self.terms]
        self._automaton = AhoCorasick(list(map(_lowercase_preserving_length, self.terms)))

    def insert_placeholders(self, sentence: str) -> str:
        """Return `sentence` with its terms replaced. Of overlapping matches, the leftmost longest wins."""
        text = _normalize_spacing(sentence)
        matches = self._automaton.find_matches_as_indexes(
            _lowercase_preserving_length(text), overlapping=True
        )
        segments = []
        previous_end = 0
        for term_index, start, end in sorted(matches, key=lambda match: (match[1], -match[2], match[0])):
            if start < previous_end or _is_inside_word(text, start, end):
                continue
            if self._is_case_sensitive[term_index] and text[start:end] != self.terms[term_index]:
                continue
            placeholder = _PLACEHOLDER_PREFIX + str(term_index).translate(_DIGITS_TO_LETTERS)
            segments += [text[previous_end:start], placeholder]
            previous_end = end
        return " ".join([*segments, text[previous_end:]]) if segments else sentence

    def resolve_placeholder(self, surface: str) -> str | None:
        """Return the term that `surface` replaces, or None if it is not a placeholder."""
        match = _PLACEHOLDER.fullmatch(surface)
        if not match:
            return None
        term_index = int(match[1].translate(_LETTERS_TO_DIGITS))
        return self.terms[term_index] if term_index < len(self.terms) else None


_get_term_matcher = lru_cache(maxsize=1)(_TermMatcher)


def _normalize_spacing(text: str) -> str:
    return " ".join(normalize_text(text).split())


def _lowercase_preserving_length(text: str) -> str:
    return text.replace("İ", "I").lower()  # İ is the only letter whose lowercase form is longer


def _exclude_content_words(language: Language, terms: list[str]) -> list[str]:
    """Return the `terms` that `language` does not tokenize as exactly one content word, or as a code."""
    tokenized = language.tokenize(terms)
    flags = list(map(language.compute_flags, tokenized.surface_forms, tokenized.tags, strict=True))
    boundaries = np.flatnonzero(tokenized.token_ids == BOUNDARY_TOKEN_ID)
    remaining_terms = []
    for term, (start, end) in zip(terms, pairwise(boundaries), strict=True):
        first_id = tokenized.token_ids[start + 1]
        is_one_token = end == start + 2 and tokenized.surface_forms[first_id] == term
        if is_code(term) or not (is_one_token and flags[first_id] & CONTENT_FLAGS):
            remaining_terms.append(term)
    return remaining_terms


def _has_only_function_words(language: Language, term: str) -> bool:
    return all(language.compute_flags(word, "") & TokenFlag.FUNCTION for word in term.lower().split())


def _is_inside_word(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` is part of a longer word, an email address or a URL."""
    # The match ends inside a word if its last character and the text after it both belong to a word.
    if _WORD_CONTINUATION.match(text, end) and _WORD_CONTINUATION.match(text, end - 1):
        return True
    # It starts inside one if a word or a URL runs up to it, and its first character continues that.
    follows_unfinished_word = _UNFINISHED_WORD.search(text, max(start - URL_LOOKBEHIND, 0), start)
    return bool(follows_unfinished_word and _WORD_CONTINUATION.match(text, start))


def tokenize_with_user_terms(sentences: list[str], settings: dict[str, Any]) -> TokenizedText:
    """Tokenize `sentences` in `settings["language"]`, with each of `settings["terms"]` as one token."""
    language = load_language(settings["language"])
    if not settings.get("terms"):
        return language.tokenize(sentences)
    matcher = _get_term_matcher(settings["language"], tuple(settings["terms"]))
    text = language.tokenize(list(map(matcher.insert_placeholders, sentences)))

    # A restored term may equal another surface form, so the vocabulary is rebuilt.
    analysis_by_surface: dict[str, tuple[str, str]] = {}  # (tag, normalized form)
    restored_surfaces = []
    for surface, tag, normalized_form in zip(
        text.surface_forms, text.tags, text.normalized_forms, strict=True
    ):
        term = matcher.resolve_placeholder(surface)
        if term is None:
            analysis_by_surface.setdefault(surface, (tag, normalized_form))
            restored_surfaces.append(surface)
        else:
            # USER_TERM_TAG makes a term of a token that would not be one by its spelling alone.
            is_content_word = language.compute_flags(term, "") & CONTENT_FLAGS and not is_code(term)
            term_tag = compute_word_shape(term) if is_content_word else USER_TERM_TAG
            analysis_by_surface[term] = (term_tag, "")
            restored_surfaces.append(term)
    id_by_surface = {surface: token_id for token_id, surface in enumerate(analysis_by_surface)}
    new_ids = np.array([id_by_surface[surface] for surface in restored_surfaces], np.int32)
    return TokenizedText(
        token_ids=new_ids[text.token_ids],
        surface_forms=list(analysis_by_surface),
        tags=[tag for tag, _ in analysis_by_surface.values()],
        normalized_forms=[normalized_form for _, normalized_form in analysis_by_surface.values()],
    )


def mask_phrases_hiding_user_terms(
    workspace: Workspace,
    phrase_words: IntArray,
    get_counts: Callable[[IntArray], IntArray],
    word_counts: IntArray,
) -> BoolArray:
    """Return whether each phrase contains a user term that has most of its occurrences inside phrases.

    `phrase_words` is (phrase_count, max_phrase_length): each phrase's word ids, padded with 0. `get_counts`
    maps it to each phrase's corpus frequency. `word_counts` is (word_count,): each word's corpus frequency.
    """
    user_terms = set(map(_normalize_spacing, workspace.settings.get("terms") or ()))
    if not user_terms:
        return np.zeros(len(phrase_words), bool)
    surfaces = workspace.common.load_strings("word.surfaces").to_list()
    is_user_term = np.array([surface in user_terms for surface in surfaces])
    weights = np.repeat(get_counts(phrase_words), phrase_words.shape[1])
    counts_in_phrases = np.bincount(phrase_words.ravel(), weights, minlength=len(surfaces))
    is_hidden = is_user_term & (counts_in_phrases > word_counts / 2)
    return is_hidden[phrase_words].any(axis=1)


def describe_missing_terms(version: IndexVersion, terms: list[str]) -> list[str]:
    """Return one notice about the `terms` that are not in the index, or no notice if all are."""
    missing_terms = [term for term in terms if not version.get_component(Lexicon).find_candidate_terms(term)]
    if not missing_terms:
        return []
    examples = format_truncated_list(missing_terms, MAX_REPORTED_MISSING_TERMS)
    return [f"The text lacks {len(missing_terms):,} of your terms: {examples}."]
