"""The build steps that write what `SentenceStore` reads: templates, token ids, documents and postings."""

import math

import numpy as np

from ilk.arrays import ByteArray, IntArray, lengths_to_offsets, pack_pairs, sort_unique, unpack_pairs
from ilk.extraction.term_ids import load_shard_tokens, load_term_counts, load_term_mentions
from ilk.storage.array_store import ArrayStore
from ilk.storage.compression import CompressedRows, concatenate_blocks
from ilk.storage.integer_codec import PackedIntegers
from ilk.storage.workspace import MAX_PARTITIONS, Workspace
from ilk.text_index.sentence_store import MAX_STORED_SENTENCE_LENGTH
from ilk.text_index.templates import align_tokens, encode_templates

SHARDS_PER_POSTINGS_PARTITION = 8  # a partition of the terms has about as many postings as this many shards


def _build_templates(workspace: Workspace, shard: ArrayStore, token_ids: IntArray) -> ByteArray:
    """Return the templates of the sentences of `shard` that are not duplicates."""
    texts = shard.load_strings("read.texts")
    is_byte_kept = np.repeat(shard.load_array("kept"), np.diff(texts.offsets))
    text = texts.data[is_byte_kept]
    form_ids = shard.load_array("forms")[1:]
    surface_forms = workspace.common.load_strings("form.surfaces")
    positions = align_tokens(text, form_ids, surface_forms, ignore_initial_case=True)
    return encode_templates(text, token_ids, positions, workspace.output.load_strings("symbol.names"))


def pack_sentences(workspace: Workspace, shard_index: int) -> None:
    """Save a shard's sentences in their stored form, and its postings as sorted (term, sentence) keys."""
    shard = workspace.get_shard(shard_index)
    tokens = load_shard_tokens(workspace, shard_index)
    token_ids = tokens.ids[1:]  # without the leading boundary, each sentence is a zero-terminated row

    templates = _build_templates(workspace, shard, token_ids)
    shard.save("sentence.templates", CompressedRows.from_rows(templates))
    # The integer codec gives fewer bits to smaller values, so tokens are stored as their frequency ranks.
    frequency_ranks = workspace.common.load_array("symbol.ranks")[token_ids]
    shard.save("sentence.symbols", PackedIntegers.from_rows(frequency_ranks))
    sentence_lengths = np.minimum(np.diff(tokens.boundary_positions), MAX_STORED_SENTENCE_LENGTH)
    shard.save("sentence.lengths", sentence_lengths.astype(np.uint8))

    document_count = len(shard.load_strings("document_ids").offsets) - 1
    sentence_counts = np.bincount(tokens.sentences.documents, minlength=document_count)
    shard.save("document.sentences", lengths_to_offsets(sentence_counts))

    mentions = load_term_mentions(workspace, shard_index, tokens)
    shard.save("postings", sort_unique(pack_pairs(mentions.ids, tokens.sentence_indices[mentions.starts])))


def count_postings_partitions(workspace: Workspace) -> int:
    return min(math.ceil(workspace.shard_count / SHARDS_PER_POSTINGS_PARTITION), MAX_PARTITIONS)


def _compute_term_boundaries(workspace: Workspace) -> IntArray:
    """Return the first term id of each postings partition, then the term count.

    The partitions have about equal numbers of term occurrences.
    """
    term_counts = load_term_counts(workspace)
    occurrence_offsets = lengths_to_offsets(term_counts)
    partition_count = count_postings_partitions(workspace)
    partition_offsets = occurrence_offsets[-1] * np.arange(partition_count) // partition_count
    return np.append(occurrence_offsets[:-1].searchsorted(partition_offsets), len(term_counts))


def pack_postings(workspace: Workspace, partition_index: int) -> None:
    """Merge the postings of one range of term ids from all shards, and save them delta-encoded."""
    term_range = _compute_term_boundaries(workspace)[partition_index : partition_index + 2]
    key_range = pack_pairs(term_range, np.zeros_like(term_range))
    shard_keys = []
    first_sentence_id = 0
    for shard in workspace.iter_shards():
        keys = shard.load_array("postings")
        start, end = keys.searchsorted(key_range)
        # The low bits of a key are the sentence index within the shard, which this turns into a global id.
        shard_keys.append(keys[start:end] + first_sentence_id)
        first_sentence_id += len(shard.load_array("sentence.lengths"))
    term_ids, sentence_ids = unpack_pairs(np.sort(np.concatenate(shard_keys)))

    first_term_id, end_term_id = term_range
    partition = workspace.get_partition("postings", partition_index)
    partition.save("postings.offsets", term_ids.searchsorted(np.arange(first_term_id, end_term_id + 1)))
    partition.save("postings.sentences", PackedIntegers.from_ascending(sentence_ids))


def concatenate_sentences(workspace: Workspace) -> None:
    """Concatenate the results of `pack_sentences` and `pack_postings` into the build's output."""
    output = workspace.output
    shards = list(workspace.iter_shards())
    output.save_concatenated("document_ids.data", shards)
    output.save_concatenated_offsets("document_ids.offsets", shards)
    output.save_concatenated_offsets("document.sentences", shards)
    output.save_concatenated("sentence.lengths", shards)
    concatenate_blocks(shards, "sentence.templates", output)
    concatenate_blocks(shards, "sentence.symbols", output)

    partition_count = count_postings_partitions(workspace)
    partitions = [workspace.get_partition("postings", index) for index in range(partition_count)]
    output.save_concatenated_offsets("postings.offsets", partitions)
    concatenate_blocks(partitions, "postings.sentences", output)
