"""Documents as bags of words. A word id is a term id, so the words are the most frequent terms."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ilk.arrays import (
    IntArray,
    expand_ranges,
    find_group_starts,
    lengths_to_offsets,
    pack_pairs,
    stored_as,
    unpack_pairs,
)
from ilk.storage.array_store import ArrayStore
from ilk.storage.integer_codec import PackedIntegers
from ilk.text_index.tokens import BOUNDARY_TOKEN_ID, TokenStream

MAX_VOCABULARY_SIZE = 20_000  # word ids must fit in uint16
MAX_WORD_COUNT = 255  # in one document; counts are uint8

PACKED_OFFSETS_ARRAY = "packed_bags.offsets"
PACKED_WORDS_ARRAY = "packed_bags.words"


@stored_as("offsets", "words", "counts")
class BagsOfWords(NamedTuple):
    """Word counts in CSR layout, with one row for each document."""

    offsets: IntArray
    word_ids: IntArray
    counts: IntArray

    @classmethod
    def from_tokens(cls, tokens: TokenStream, document_count: int, vocabulary_size: int) -> BagsOfWords:
        """Count the tokens whose ids are below `vocabulary_size`, except the sentence boundary."""
        is_word = (tokens.ids != BOUNDARY_TOKEN_ID) & (tokens.ids < vocabulary_size)
        keys = np.sort(pack_pairs(tokens.document_indices[is_word], tokens.ids[is_word]))
        run_starts = find_group_starts(keys)
        document_indices, word_ids = unpack_pairs(keys[run_starts])
        counts = np.minimum(np.diff(run_starts, append=len(keys)), MAX_WORD_COUNT)
        offsets = lengths_to_offsets(np.bincount(document_indices, minlength=document_count))
        return cls(offsets, word_ids.astype(np.uint16), counts.astype(np.uint8))

    @classmethod
    def from_packed(cls, store: ArrayStore, document_indices: IntArray) -> BagsOfWords:
        """Load the documents at `document_indices` from the arrays that `save_packed` wrote."""
        token_offsets = store.load_array(PACKED_OFFSETS_ARRAY)
        starts = token_offsets[document_indices]
        ends = token_offsets[document_indices + 1]
        positions, rows = expand_ranges(starts, ends)
        word_ids = store.load_record(PACKED_WORDS_ARRAY, PackedIntegers).get_values(positions)
        run_starts = find_group_starts(pack_pairs(rows, word_ids))
        offsets = run_starts.searchsorted(lengths_to_offsets(ends - starts))
        counts = np.diff(run_starts, append=len(positions))
        return cls(offsets, word_ids[run_starts], counts)

    def save_packed(self, store: ArrayStore) -> None:
        """Save in the index's format, which repeats each word id by its count: a zero delta is cheap."""
        token_offsets = lengths_to_offsets(self.counts)[self.offsets]
        repeated_word_ids = np.repeat(self.word_ids, self.counts)
        store.save(PACKED_OFFSETS_ARRAY, token_offsets)
        store.save(PACKED_WORDS_ARRAY, PackedIntegers.from_ascending(repeated_word_ids))

    def to_matrix(self, vocabulary_size: int) -> sparse.csr_array:
        """Return the float32 word counts, shape (document_count, vocabulary_size)."""
        return sparse.csr_array(
            (self.counts.astype(np.float32), self.word_ids.astype(np.int32), self.offsets.astype(np.int32)),
            shape=(len(self.offsets) - 1, vocabulary_size),
        )
