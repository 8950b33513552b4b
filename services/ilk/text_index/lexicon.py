"""The terms of an index version, with lookup by id, by name, by prefix and by edit distance."""

import re
import sys
from bisect import bisect_left
from functools import cached_property, lru_cache
from itertools import islice

import numpy as np

from ilk.arrays import BoolArray, IntArray, RaggedArray, lengths_to_offsets, sort_unique
from ilk.languages import load_language
from ilk.languages.name_normalization import has_matching_signs, normalize_name
from ilk.storage.index_version import IndexVersion

MAX_SUGGESTION_TERMS = 300_000  # only the most frequent terms are scanned for spelling suggestions
MIN_SUGGESTION_SIMILARITY = 0.6  # 1 - edit distance / length of the longer name
MAX_SUFFIX_SEARCH_TERMS = 50_000  # only the most frequent terms are scanned for a last word
MIN_COMPLETION_TERMHOOD = 0.2  # below this mean probability, most overlapping phrases are fragments
KEY_CACHE_SIZE = 8192  # every binary search starts with the same few keys


class Lexicon:
    """The vocabulary of an index version.

    Token id 0 is the sentence boundary. The terms follow in order of decreasing frequency, and then all
    other words, so a term id is also a token id. A spelling is a term's name or one of its aliases, and
    its key is its normalized form.

    Attributes:
        language: the language of the corpus.
        term_counts: the number of occurrences, by term id.
        token_flags: the `TokenFlag` bits, by token id.
        is_case_sensitive: by term id, whether another case spells another token, as with "US" and "us".
        shorter_terms: for each term id, the shorter terms that may name the same entity.
    """

    def __init__(self, version: IndexVersion) -> None:
        self._version = version
        self.language = load_language(version.metadata["language"])
        self.term_counts = version.load_array("term.counts")
        self.token_flags = version.load_array("symbol.roles")
        self.is_case_sensitive = version.load_array("term.case_matters")
        self.shorter_terms = version.load_record("term.shorter", RaggedArray)
        self._token_names = version.load_strings("symbol.names")
        self._spellings = version.load_strings("spelling.names")  # grouped by term id
        self._spelling_term_ids = version.load_array("spelling.terms")
        self._spellings_by_key = version.load_array("spelling.by_key")  # spelling indices, sorted by key
        spelling_counts = np.bincount(self._spelling_term_ids, minlength=len(self.term_counts))
        self._spelling_offsets = lengths_to_offsets(spelling_counts)
        self._get_key = lru_cache(KEY_CACHE_SIZE)(self._compute_key)

    def get_name(self, token_id: int) -> str:
        return self._token_names.get_string(token_id)

    def get_spellings(self, term_ids: IntArray) -> list[list[str]]:
        """Return, for each of `term_ids`, its name followed by its aliases."""
        starts = self._spelling_offsets[term_ids]
        ends = self._spelling_offsets[term_ids + 1]
        return self._spellings.get_ranges(starts, ends)

    def complete_prefix(self, prefix: str, count: int) -> IntArray:
        """Return the ids of the `count` most frequent terms that have a spelling starting with `prefix`.

        An improbable overlapping phrase is included only if `prefix` is all of it.
        """
        prefix_key = normalize_name(prefix)
        start = self._find_lower_bound(prefix_key)
        end = self._find_lower_bound(prefix_key + chr(sys.maxunicode))
        term_ids = self._spelling_term_ids[self._spellings_by_key[start:end]]
        is_whole = np.arange(start, end) < self._find_lower_bound(prefix_key + "\0")
        return sort_unique(term_ids[is_whole | ~self._is_improbable_phrase[term_ids]])[:count]

    @cached_property
    def _is_improbable_phrase(self) -> BoolArray:
        """By term id, whether the term is an overlapping phrase with little termhood."""
        names = self._version.load_strings("trait.names").to_list()
        if "termhood" not in names:  # an index of format 1 has no overlapping phrases
            return np.zeros(len(self.term_counts), bool)
        values = self._version.load_array("trait.values")
        max_value = np.iinfo(values.dtype).max
        termhood = (values[:, names.index("termhood")] / max_value) ** 2  # stored as its square root
        return (values[:, names.index("overlapping")] == max_value) & (termhood < MIN_COMPLETION_TERMHOOD)

    def find_candidate_terms(self, name: str) -> dict[int, bool]:
        """Return the ids of the terms that `name` can refer to, each with whether the match is exact.

        Case, width, accents and joining punctuation are always ignored. A plural or possessive ending
        and a leading article are removed, and other regional spellings tried, only if nothing matches.
        """
        for variant in self.language.generate_variants(" ".join(name.split())):
            if matches := self._match_spelling(variant):
                return matches
        return {}

    def find_terms_ending_with(self, words: str, count: int) -> list[int]:
        """Return the ids of the `count` most frequent terms whose name is other words and then `words`."""
        names = self._token_names
        end_offset = names.offsets[min(len(self.term_counts), MAX_SUFFIX_SEARCH_TERMS)]
        suffix = f" {words}\0".encode(errors="replace")  # each stored string ends with a NUL byte
        matches = re.finditer(re.escape(suffix), names.data[:end_offset].data)
        match_offsets = [match.start() for match in islice(matches, count)]
        return (names.offsets.searchsorted(match_offsets, "right") - 1).tolist()

    def suggest_names(self, name: str, count: int = 3) -> list[str]:
        """Return up to `count` term names closest to `name` by edit distance, the more frequent on a tie."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        query = " ".join(normalize_name(word) for word in name.replace("_", " ").split())
        matches = process.extract(
            query,
            self._lowercase_names,
            scorer=OSA.normalized_similarity,
            limit=count,
            score_cutoff=MIN_SUGGESTION_SIMILARITY,
        )
        return [self.get_name(term_id) for _, _, term_id in matches if term_id != 0]

    @cached_property
    def _lowercase_names(self) -> list[str]:
        term_count = min(len(self.term_counts), MAX_SUGGESTION_TERMS)
        return [name.lower() for name in self._token_names.get_range(0, term_count)]

    def _match_spelling(self, query: str) -> dict[int, bool]:
        """Return the terms with a spelling that has the key of `query`, each with whether one equals it."""
        key = normalize_name(query)
        matches: dict[int, bool] = {}
        for sorted_index in range(self._find_lower_bound(key), len(self._spellings_by_key)):
            if self._get_key(sorted_index) != key:
                break
            spelling_index = self._spellings_by_key[sorted_index]
            spelling = self._spellings.get_string(spelling_index)
            if has_matching_signs(query, spelling):
                term_id = int(self._spelling_term_ids[spelling_index])
                matches[term_id] = matches.get(term_id, False) or spelling == query
        return matches

    def _compute_key(self, sorted_index: int) -> str:
        return normalize_name(self._spellings.get_string(self._spellings_by_key[sorted_index]))

    def _find_lower_bound(self, key: str) -> int:
        """Return the index in `_spellings_by_key` of the first spelling whose key is not less than `key`."""
        return bisect_left(range(len(self._spellings_by_key)), key, key=self._get_key)
