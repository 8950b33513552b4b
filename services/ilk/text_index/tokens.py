"""A shard's sentences as one array of token ids, which is the input of the build steps after analysis."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ilk.arrays import Array, BoolArray, IntArray, shift_array, stored_as
from ilk.languages.base import TokenFlag, has_any_flag
from ilk.storage.array_store import ArrayStore

# The token id of the sentence boundary. No term has it, so an array of term ids also uses 0 for "no term".
BOUNDARY_TOKEN_ID = 0
MAX_PHRASE_LENGTH = 8  # in words


@stored_as("documents", "is_title", "is_item")
class SentenceTable(NamedTuple):
    """The attributes of a shard's sentences. Each array has shape (sentence_count,)."""

    documents: IntArray  # the index of the sentence's document within the shard
    is_title: BoolArray
    is_item: BoolArray  # a whole item of a markup list, and so probably one term


def filter_sentences(
    token_ids: IntArray, sentences: SentenceTable, is_kept: BoolArray
) -> tuple[IntArray, SentenceTable]:
    """Return `token_ids` and `sentences` with only the sentences for which `is_kept` is true."""
    sentence_indices = np.cumsum(token_ids == BOUNDARY_TOKEN_ID) - 1
    is_token_kept = np.append(is_kept, True)[sentence_indices]  # the final boundary is always kept
    return token_ids[is_token_kept], SentenceTable._make(column[is_kept] for column in sentences)


class TokenStream:
    """The tokens of a shard.

    `ids` has BOUNDARY_TOKEN_ID before and after every sentence. `flags` has the `TokenFlag` bits of
    each token. Every per-token array is parallel to `ids`.
    """

    def __init__(self, ids: IntArray, flags_by_id: IntArray, sentences: SentenceTable) -> None:
        self.ids = ids
        self.flags = flags_by_id[ids]
        self.sentences = sentences

    @classmethod
    def from_shard(cls, shard: ArrayStore, array_name: str, flags_by_id: IntArray) -> TokenStream:
        """Load the token ids that `shard` stores as `array_name`."""
        return cls(shard.load_array(array_name), flags_by_id, shard.load_record("sentences", SentenceTable))

    @cached_property
    def boundary_positions(self) -> IntArray:
        """The positions of the boundary tokens, shape (sentence_count + 1,)."""
        return np.flatnonzero(self.ids == BOUNDARY_TOKEN_ID)

    @cached_property
    def sentence_indices(self) -> IntArray:
        """The sentence index of each token. A boundary token belongs to the sentence that follows it."""
        return np.cumsum(self.ids == BOUNDARY_TOKEN_ID, dtype=np.int32) - 1

    @cached_property
    def document_indices(self) -> IntArray:
        """The document index of each token, within the shard."""
        return self.broadcast_to_tokens(self.sentences.documents)

    def has_flag(self, flags: TokenFlag, offset: int = 0) -> BoolArray:
        """Return, for each position i, whether the token at i + `offset` has any of `flags`."""
        mask = has_any_flag(self.flags, flags)
        return shift_array(mask, offset) if offset else mask

    def broadcast_to_tokens(self, sentence_values: Array) -> Array:
        """Return, for each token, its sentence's element of `sentence_values`. The final boundary gets 0."""
        padded_values = np.append(sentence_values, np.zeros(1, sentence_values.dtype))
        return padded_values[self.sentence_indices]

    def count_per_sentence(self, mask: BoolArray) -> IntArray:
        """Return the number of tokens in each sentence for which `mask` is true."""
        return np.bincount(self.sentence_indices[mask], minlength=len(self.boundary_positions))[:-1]
