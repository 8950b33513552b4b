"""Terms that overlap the token stream: `olive oil` beside `oil`, and `extra virgin olive oil` around both.

The phrase rules merge some spans into single tokens. The termhood model scores all spans, and its best other
spans become terms too. They have no token in the stream, so their mentions are kept as ranges of tokens.
"""

import math
from typing import NamedTuple

import numpy as np

from ilk.arrays import (
    FloatArray,
    HashArray,
    IntArray,
    KeyedSums,
    combine_hashes,
    expand_ranges,
    sample_evenly,
    search_sorted,
    select_top_k,
    stored_as,
)
from ilk.extraction.context_counts import ContextType
from ilk.extraction.span_detector import Phrases, gather_span_words
from ilk.extraction.span_features import CandidateSpans, compute_span_features
from ilk.extraction.termhood_model import load_termhood_model
from ilk.extraction.user_dictionary import mask_phrases_hiding_user_terms
from ilk.storage.global_ids import search_sorted_bulk
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import BOUNDARY_TOKEN_ID

WORDS_PER_PARTITION = 400_000  # about the size of the largest corpus that the model is trained on
# A larger corpus has an even sample of its shards scored, which bounds the model's share of a build.
MAX_SCORED_PARTITIONS = 4
MIN_EXPECTED_MENTIONS = 0.03  # the sum of a span's probabilities, from which it can become a term
MIN_MEAN_PROBABILITY = 0.02  # keeps out a frequent span that reaches that sum by repetition alone
MAX_OVERLAPPING_TERMS = 20_000

# The columns of a span's termhood sums.
SCORED_MENTIONS = 0
EXPECTED_MENTIONS = 1
DOMINANCE = 2  # see `compute_dominance`


@stored_as("ids", "starts", "ends")
class Mentions(NamedTuple):
    """Occurrences in a shard's token stream. Each field has shape (mention_count,)."""

    ids: IntArray  # form ids, or term ids once those are assigned
    starts: IntArray
    ends: IntArray  # exclusive


def _count_corpus_words(workspace: Workspace) -> int:
    return int(workspace.common.load_array("word.context_counts")[:, ContextType.ALL].sum())


def count_scored_partitions(workspace: Workspace) -> int:
    partition_count = math.ceil(_count_corpus_words(workspace) / WORDS_PER_PARTITION)
    return min(max(partition_count, 1), MAX_SCORED_PARTITIONS)


def _load_scored_words(workspace: Workspace, partition_index: int) -> IntArray:
    """Return the word ids of one scored partition: an equal share of the sampled shards' sentences.

    Partitions ignore the shards' boundaries, so an updated index has the terms of a full build if all of it
    is scored.
    """
    scored_fraction = MAX_SCORED_PARTITIONS * WORDS_PER_PARTITION / max(_count_corpus_words(workspace), 1)
    sample_size = math.ceil(scored_fraction * workspace.shard_count)
    shard_indices = sample_evenly(np.arange(workspace.shard_count), sample_size).tolist()
    shard_words = [workspace.get_shard(index).load_array("words")[1:] for index in shard_indices]
    word_ids = np.concatenate([[BOUNDARY_TOKEN_ID], *shard_words])

    boundaries = np.flatnonzero(word_ids == BOUNDARY_TOKEN_ID)
    sentence_offsets = np.linspace(0, len(boundaries) - 1, count_scored_partitions(workspace) + 1, dtype=int)
    start, end = boundaries[sentence_offsets[partition_index : partition_index + 2]]
    return word_ids[start : end + 1]


def compute_dominance(spans: CandidateSpans, probabilities: FloatArray, token_count: int) -> FloatArray:
    """Return each span's probability over the highest of any span that overlaps it, itself included.

    It is 1 for the best reading of some words, and low for a fragment or an extension of a better span.
    """
    positions, span_indices = expand_ranges(spans.starts, spans.ends)
    best_by_position = np.full(token_count, np.finfo(np.float32).tiny, np.float32)
    np.maximum.at(best_by_position, positions, probabilities[span_indices])
    best_by_span = np.zeros_like(probabilities)
    np.maximum.at(best_by_span, span_indices, best_by_position[positions])
    return probabilities / best_by_span


def score_spans(workspace: Workspace, partition_index: int) -> None:
    """Save the termhood sums of the spans in one scored partition, with each span's word ids."""
    word_ids = _load_scored_words(workspace, partition_index)
    features = compute_span_features(workspace, word_ids)
    probabilities = load_termhood_model().predict_probabilities(features)

    starts, ends, hashes = features.spans
    dominance = compute_dominance(features.spans, probabilities, len(word_ids))
    amounts = np.column_stack([np.ones_like(probabilities), probabilities, dominance])
    hashes, sums, rows = KeyedSums.from_rows(hashes, amounts, np.arange(len(hashes)))
    is_word = ends[rows] - starts[rows] == 1
    # Most spans are improbable and occur once. Nothing reads their sums.
    is_kept = is_word | (sums[:, SCORED_MENTIONS] > 1) | (sums[:, EXPECTED_MENTIONS] >= MIN_EXPECTED_MENTIONS)
    words = gather_span_words(word_ids, starts[rows[is_kept]], ends[rows[is_kept]])
    partition = workspace.get_partition("termhood", partition_index)
    partition.save("termhood", KeyedSums(hashes[is_kept], sums[is_kept], words))


def select_overlapping_phrases(workspace: Workspace) -> None:
    """Save all phrases: those that the rules merge into tokens, and the model's best other spans."""
    parts = [
        workspace.get_partition("termhood", partition_index).load_record("termhood", KeyedSums)
        for partition_index in range(count_scored_partitions(workspace))
    ]
    termhood = KeyedSums.from_rows(*map(np.concatenate, zip(*parts, strict=True)))
    workspace.common.save("termhood", termhood)

    merged_phrases = workspace.common.load_record("merged_phrases", Phrases)
    hashes, sums, words = termhood
    expected_mentions = sums[:, EXPECTED_MENTIONS]
    is_eligible = (words[:, 1] != 0) & (search_sorted(merged_phrases.hashes, hashes) < 0)
    is_eligible &= expected_mentions >= MIN_EXPECTED_MENTIONS
    is_eligible &= expected_mentions >= MIN_MEAN_PROBABILITY * sums[:, SCORED_MENTIONS]
    eligible_rows = np.flatnonzero(is_eligible)
    # The alias rules could otherwise rename a user's term after a phrase that contains it.
    word_counts = workspace.common.load_array("word.context_counts")[:, ContextType.ALL]
    hides_user_term = mask_phrases_hiding_user_terms(
        workspace, words[eligible_rows], lambda _: sums[eligible_rows, SCORED_MENTIONS], word_counts
    )
    eligible_rows = eligible_rows[~hides_user_term]
    rows = np.sort(eligible_rows[select_top_k(expected_mentions[eligible_rows], MAX_OVERLAPPING_TERMS)])
    workspace.common.save("overlapping_phrases", Phrases(hashes[rows], words[rows]))

    all_hashes = np.append(merged_phrases.hashes, hashes[rows])
    all_words = np.concatenate([merged_phrases.words, words[rows]])
    order = np.argsort(all_hashes)
    workspace.common.save("phrases", Phrases(all_hashes[order], all_words[order]))


def find_phrase_mentions(
    word_ids: IntArray, phrases: Phrases, word_count: int
) -> tuple[HashArray, IntArray, IntArray]:
    """Return the hash, start and end of every occurrence of `phrases` in `word_ids`, overlapping or not."""
    starts = np.arange(len(word_ids) - 1)
    hashes = np.zeros(len(starts), np.uint64)
    parts = []
    for length, column in enumerate(phrases.words.T, start=1):
        # A position stays only while each of its words is in that column of some phrase.
        is_in_column = np.zeros(word_count, bool)
        is_in_column[column[column != 0]] = True
        is_possible_match = is_in_column[word_ids[starts + length - 1]]
        starts = starts[is_possible_match]
        hashes = combine_hashes(hashes[is_possible_match], word_ids[starts + length - 1])
        if length > 1:
            is_match = search_sorted_bulk(phrases.hashes, hashes) >= 0
            parts.append((hashes[is_match], starts[is_match], starts[is_match] + length))
    match_hashes, match_starts, match_ends = map(np.concatenate, zip(*parts, strict=True))
    return match_hashes, match_starts, match_ends


def load_termhood_sums(workspace: Workspace, span_hashes: HashArray) -> FloatArray:
    """Return the termhood sums of `span_hashes`, shape (span_count, 3), or zeros for an unscored span."""
    return workspace.common.load_record("termhood", KeyedSums).get_sums(span_hashes)
