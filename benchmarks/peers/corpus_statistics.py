"""The statistics of a corpus that the peer methods use: skip-pattern counts and skip-gram vectors."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from gensim.models import KeyedVectors
from scipy import sparse

from benchmarks.peers.skipgram import compute_term_vectors, load_token_ids
from ilk.arrays import Array, FloatArray, IntArray, combine_hashes, lengths_to_offsets, shift_array
from ilk.features.pair_counts import PairCounts, make_feature_keys, merge_pair_counts, pack_pair_counts
from ilk.languages.base import TokenFlag, has_any_flag
from ilk.storage.index_version import IndexVersion
from ilk.storage.sorted_runs import make_memory_run
from ilk.text_index.lexicon import Lexicon

# The number of tokens that each type of skip pattern has before and after its term.
PATTERN_WINDOWS = ((1, 1), (2, 1), (1, 2), (2, 0), (0, 2), (2, 2))
MIN_CANDIDATE_COUNT = 3  # mentions


class PatternMatrix(NamedTuple):
    """A weight for each term and skip pattern, in both layouts."""

    by_term: sparse.csr_array  # (term_count, pattern_count)
    by_pattern: sparse.csr_array  # (pattern_count, term_count)

    @classmethod
    def from_weights(cls, structure: sparse.csr_array, weights: Array) -> PatternMatrix:
        """Return the matrix that has `weights` at the nonzeros of `structure`, which is by pattern."""
        data = weights.astype(np.float32)
        by_pattern = sparse.csr_array((data, structure.indices, structure.indptr), structure.shape)
        return cls(by_pattern.T.tocsr(), by_pattern)

    def sum_term_rows(self, terms: IntArray) -> tuple[IntArray, FloatArray]:
        """Return the ids of the patterns that `terms` have, and the summed weight of each."""
        rows = self.by_term[terms]
        patterns, pattern_indices = np.unique(rows.indices, return_inverse=True)
        return patterns, np.bincount(pattern_indices, rows.data)


class CorpusStatistics:
    """Each statistic is computed on first use."""

    def __init__(self, version: IndexVersion, load_skipgram: Callable[[], KeyedVectors]) -> None:
        self.version = version
        self.lexicon = version.get_component(Lexicon)
        self._load_skipgram = load_skipgram
        token_flags = self.lexicon.token_flags
        if version.metadata["language"] == "ja":  # the flags come from a part-of-speech tagger
            is_noun = has_any_flag(token_flags, TokenFlag.NAME | TokenFlag.COMMON)
        else:
            is_noun = version.load_array("symbol.is_noun") | has_any_flag(token_flags, TokenFlag.NAME)
        term_counts = self.lexicon.term_counts
        self.is_candidate = (term_counts >= MIN_CANDIDATE_COUNT) & is_noun[: len(term_counts)]

    @cached_property
    def term_vectors(self) -> FloatArray:
        return compute_term_vectors(self.version, self._load_skipgram())

    @cached_property
    def pattern_counts(self) -> sparse.csr_array:
        """The (pattern_count, term_count) counts of the patterns that at least two terms have."""
        token_ids = load_token_ids(self.version)
        is_candidate_token = np.pad(self.is_candidate, (0, len(self.lexicon.token_flags)))
        positions = np.flatnonzero(is_candidate_token[token_ids])
        context_by_offset = {}
        for direction in (-1, 1):
            adjacent_tokens = shift_array(token_ids, direction)[positions]
            outer_tokens = shift_array(token_ids, 2 * direction)[positions]
            context_by_offset[direction] = adjacent_tokens
            # Past a sentence boundary, which is token 0, a pattern has only more boundaries.
            context_by_offset[2 * direction] = outer_tokens * (adjacent_tokens > 0)

        runs = []
        for window_id, (left_size, right_size) in enumerate(PATTERN_WINDOWS, start=1):
            hashes = combine_hashes(0, np.array([window_id]))
            for offset in range(-left_size, right_size + 1):
                if offset != 0:
                    hashes = combine_hashes(hashes, context_by_offset[offset])
            runs.append(make_memory_run(pack_pair_counts(make_feature_keys(hashes), token_ids[positions])))
        batches = merge_pair_counts(runs, min_terms=2)
        pairs = PairCounts(*map(np.concatenate, zip(*batches, strict=True)))
        offsets = lengths_to_offsets(pairs.terms_per_feature).astype(np.int32)
        shape = (len(pairs.terms_per_feature), len(self.is_candidate))
        return sparse.csr_array((pairs.counts, pairs.terms, offsets), shape)

    @cached_property
    def incidence(self) -> PatternMatrix:
        """1 where a term has a pattern."""
        return PatternMatrix.from_weights(self.pattern_counts, np.ones(self.pattern_counts.nnz))

    @cached_property
    def tfidf(self) -> PatternMatrix:
        """The TF-IDF weights of SetExpan and CaSE."""
        terms_per_pattern = np.diff(self.pattern_counts.indptr)
        idf = np.log(self.is_candidate.sum() / terms_per_pattern)
        weights = np.log1p(self.pattern_counts.data) * np.repeat(idf, terms_per_pattern)
        return PatternMatrix.from_weights(self.pattern_counts, weights)

    @cached_property
    def tfidf_totals(self) -> FloatArray:
        """The summed TF-IDF weight of all the patterns of each term."""
        return self.tfidf.by_term.sum(axis=1)
