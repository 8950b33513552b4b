"""Find sentences that duplicate an earlier one, such as quoted replies, signatures and templates."""

import numpy as np
import xxhash

from ilk.arrays import BoolArray, HashArray, IntArray, combine_hashes, lengths_to_offsets, shift_array
from ilk.errors import InputError
from ilk.extraction.rare_codes import mask_codes
from ilk.languages.base import TokenizedText
from ilk.languages.name_patterns import is_word
from ilk.storage.array_store import ArrayStore
from ilk.storage.global_ids import find_first_occurrences, save_row_keys
from ilk.storage.workspace import Workspace

# In words. A short line, such as a list item, often recurs independently, so it is a duplicate only
# together with the previous or the next line.
MAX_SHORT_SENTENCE_LENGTH = 3
MAX_SENTENCE_COUNT = 2_000_000_000  # sentence ids are 32-bit integers
# Each sentence has two fingerprints, and it is a duplicate if either occurred earlier.
FINGERPRINT_NAMES = ("before", "after")
_NEIGHBOR_OFFSETS = (-1, 1)


def save_fingerprints(shard: ArrayStore, text: TokenizedText, is_title: BoolArray) -> None:
    """Save the fingerprints of the sentences of `text`. `is_title` has shape (sentence_count,)."""
    sentence_indices, hashes, word_counts = _hash_sentences(text, is_title)
    is_short = (word_counts <= MAX_SHORT_SENTENCE_LENGTH) & ~is_title[sentence_indices]
    for name, offset in zip(FINGERPRINT_NAMES, _NEIGHBOR_OFFSETS, strict=True):
        hashes_with_neighbor = combine_hashes(combine_hashes(0, hashes), shift_array(hashes, offset))
        save_row_keys(shard, name, np.where(is_short, hashes_with_neighbor, hashes), sentence_indices)


def _hash_sentences(text: TokenizedText, is_title: BoolArray) -> tuple[IntArray, HashArray, IntArray]:
    """Return the index, the hash and the word count of each sentence that has a word.

    The hash ignores case, punctuation, addresses and codes.
    """
    hashes_by_id = [
        xxhash.xxh3_64_intdigest(surface.lower().encode()) if is_word(surface) else 0
        for surface in text.surface_forms
    ]
    vocabulary_hashes = np.array(hashes_by_id, np.uint64)
    vocabulary_hashes[mask_codes(text.surface_forms, text.tags)] = 0
    token_hashes = vocabulary_hashes[text.token_ids]
    token_sentences = np.cumsum(text.token_ids == 0) - 1
    is_hashed = token_hashes != 0
    word_hashes = token_hashes[is_hashed]

    all_word_counts = np.bincount(token_sentences[is_hashed], minlength=len(is_title))
    sentence_indices = np.flatnonzero(all_word_counts)
    word_counts = all_word_counts[sentence_indices]
    starts = lengths_to_offsets(word_counts)[:-1]
    positions_in_sentence = np.arange(len(word_hashes)) - np.repeat(starts, word_counts)
    hash_sums = np.add.reduceat(combine_hashes(word_hashes, positions_in_sentence), starts)
    return sentence_indices, combine_hashes(hash_sums, is_title[sentence_indices]), word_counts


def mark_duplicate_sentences(workspace: Workspace) -> None:
    """Save each shard's mask of sentences to keep, and the global index of each shard's first document."""
    shards = list(workspace.iter_shards())
    sentence_counts = np.array([len(shard.load_array("read.sentences.is_title")) for shard in shards])
    first_occurrence_masks = find_first_occurrences(workspace, FINGERPRINT_NAMES, sentence_counts)
    distinct_count = 0
    for shard, is_first_occurrence in zip(shards, first_occurrence_masks, strict=True):
        shard.save("kept", is_first_occurrence)
        distinct_count += int(is_first_occurrence.sum())
    if distinct_count > MAX_SENTENCE_COUNT:
        raise InputError(
            f"An index holds up to {MAX_SENTENCE_COUNT:,} distinct sentences, "
            f"and this corpus has {distinct_count:,}. Split the corpus."
        )
    document_counts = [len(shard.load_array("document_ids.offsets")) - 1 for shard in shards]
    workspace.common.save("first_documents", lengths_to_offsets(np.array(document_counts)))
