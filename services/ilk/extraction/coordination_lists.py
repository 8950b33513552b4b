"""Find lists in running text: "A, B and other C", "A/B", and consecutive short lines."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ilk.arrays import (
    BoolArray,
    IntArray,
    expand_ranges,
    find_true_runs,
    lengths_to_offsets,
    shift_array,
    stored_as,
)
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.text_index.tokens import TokenStream

# All lengths count tokens.
MAX_PARENTHETICAL_LENGTH = 10  # includes the brackets; a parenthetical this short does not end a list
MAX_ITEM_GAP = 5  # the separators and fillers between two items
MAX_INNER_CHUNK_LENGTH = 2  # a longer chunk is a clause, and ends the list
MAX_HYPERNYM_GAP = 3  # between the last item and a hypernym that follows it

MAX_LINE_LENGTH = 16
MAX_LINE_PREFIX_LENGTH = 2  # a bullet or a number before the item
MAX_LINE_FUNCTION_WORDS = 1  # a line with more is prose
MIN_LINE_COUNT = 3

_SEPARATORS = TokenFlag.COMMA | TokenFlag.CONJUNCTION | TokenFlag.SLASH


class CoordinationPattern(IntEnum):
    SERIES = 0  # three or more items, with a conjunction
    PAIR = 1  # two items, with a conjunction or a slash
    COMMAS = 2  # three or more items without a conjunction; often an address
    LINES = 3  # one item on each line


@stored_as("offsets", "item_positions", "patterns", "hypernym_positions")
class CoordinationLists(NamedTuple):
    """List i has its items at the token positions `item_positions[offsets[i]:offsets[i + 1]]`."""

    offsets: IntArray
    item_positions: IntArray
    patterns: IntArray  # a CoordinationPattern for each list
    hypernym_positions: IntArray  # for each list, the position of the term that names its class, or 0


class _Chunks(NamedTuple):
    """Maximal runs of content words. Each list item is the head word of one chunk."""

    starts: IntArray
    ends: IntArray


def find_coordination_lists(tokens: TokenStream, is_noun: BoolArray) -> CoordinationLists:
    """Return all the lists of a shard. `is_noun` is indexed by token id."""
    is_outside = mask_outside_brackets(tokens, MAX_PARENTHETICAL_LENGTH)
    is_inside = ~is_outside | (tokens.ids == 0)
    parts = [
        _find_inline_lists(tokens, is_noun, np.flatnonzero(is_outside)),
        _find_inline_lists(tokens, is_noun, np.flatnonzero(is_inside)),
        _find_line_lists(tokens),
    ]
    return CoordinationLists(
        offsets=lengths_to_offsets(np.concatenate([np.diff(part.offsets) for part in parts])),
        item_positions=np.concatenate([part.item_positions for part in parts]),
        patterns=np.concatenate([part.patterns for part in parts]),
        hypernym_positions=np.concatenate([part.hypernym_positions for part in parts]),
    )


def mask_outside_brackets(tokens: TokenStream, max_length: int) -> BoolArray:
    """Return whether each token is outside every parenthetical of at most `max_length` tokens."""
    is_bracket = tokens.has_flag(TokenFlag.OPEN_BRACKET | TokenFlag.CLOSE_BRACKET)
    delimiters = np.flatnonzero(is_bracket | (tokens.ids == 0))
    starts = delimiters[:-1]
    ends = delimiters[1:] + 1
    is_parenthetical = has_any_flag(tokens.flags[starts], TokenFlag.OPEN_BRACKET)
    is_parenthetical &= has_any_flag(tokens.flags[ends - 1], TokenFlag.CLOSE_BRACKET)
    is_parenthetical &= ends - starts <= max_length
    inside_positions, _ = expand_ranges(starts[is_parenthetical], ends[is_parenthetical])
    is_outside = np.ones(len(tokens.ids), bool)
    is_outside[inside_positions] = False
    return is_outside


def _count_in_ranges(mask: BoolArray, starts: IntArray, ends: IntArray) -> IntArray:
    prefix_sums = np.cumulative_sum(mask, dtype=np.int64, include_initial=True)
    return prefix_sums[ends] - prefix_sums[starts]


def _find_inline_lists(tokens: TokenStream, is_noun: BoolArray, positions: IntArray) -> CoordinationLists:
    """Return the lists in the subsequence of `tokens` at `positions`.

    The functions that this one calls work with indices into that subsequence.
    """
    flags = tokens.flags[positions]
    chunks = _Chunks(*find_true_runs(has_any_flag(flags, CONTENT_FLAGS)))
    first_chunks, last_chunks, patterns = _group_chunks(flags, chunks)
    offsets = lengths_to_offsets(last_chunks + 1 - first_chunks)

    # "Honda cars" lists Honda, and "green pears" lists pears.
    is_name = has_any_flag(flags, TokenFlag.NAME)
    heads = np.where(is_name[chunks.starts] & ~is_name[chunks.ends - 1], chunks.starts, chunks.ends - 1)
    item_chunks, _ = expand_ranges(first_chunks, last_chunks + 1)
    items = heads[item_chunks]
    # The first chunk may begin before the list does, and the last chunk may continue into a verb.
    items[offsets[:-1]] = chunks.ends[first_chunks] - 1
    first_words = chunks.starts[last_chunks]
    second_words = np.minimum(first_words + 1, chunks.ends[last_chunks] - 1)
    is_first_word_nominal = is_noun[tokens.ids[positions[first_words]]] | is_name[first_words]
    items[offsets[1:] - 1] = np.where(is_first_word_nominal, first_words, second_words)

    hypernyms = _find_hypernyms(flags, chunks, first_chunks, last_chunks)
    hypernym_positions = np.where(hypernyms >= 0, positions[hypernyms], 0)
    return CoordinationLists(offsets, positions[items], patterns, hypernym_positions)


def _group_chunks(flags: IntArray, chunks: _Chunks) -> tuple[IntArray, IntArray, IntArray]:
    """Return each list's first chunk index, last chunk index (inclusive) and pattern."""
    # Gap i lies between chunks i and i + 1.
    gap_starts = chunks.ends[:-1]
    gap_ends = chunks.starts[1:]

    def mask_gaps_containing(token_mask: BoolArray) -> BoolArray:
        return _count_in_ranges(token_mask, gap_starts, gap_ends) > 0

    has_separator = mask_gaps_containing(has_any_flag(flags, _SEPARATORS))
    has_other_token = mask_gaps_containing(~has_any_flag(flags, _SEPARATORS | TokenFlag.LIST_FILLER))
    has_conjunction = mask_gaps_containing(has_any_flag(flags, TokenFlag.CONJUNCTION | TokenFlag.SLASH))
    joins_items = has_separator & ~has_other_token & (gap_ends - gap_starts <= MAX_ITEM_GAP)
    is_clause = (chunks.ends - chunks.starts)[1:-1] > MAX_INNER_CHUNK_LENGTH
    joins_items[1:] &= ~(joins_items[:-1] & is_clause)

    first_chunks, last_chunks = find_true_runs(joins_items)
    is_conjoined = _count_in_ranges(has_conjunction, first_chunks, last_chunks) > 0
    is_pair = last_chunks - first_chunks == 1
    patterns = np.select(
        [is_pair, is_conjoined],
        [CoordinationPattern.PAIR, CoordinationPattern.SERIES],
        CoordinationPattern.COMMAS,
    )
    is_list = is_conjoined | ~is_pair
    return first_chunks[is_list], last_chunks[is_list], patterns[is_list]


def _find_hypernyms(
    flags: IntArray, chunks: _Chunks, first_chunks: IntArray, last_chunks: IntArray
) -> IntArray:
    """Return the index into `flags` of each list's hypernym (the last word of an adjacent chunk), or -1."""
    hypernyms = np.full(len(first_chunks), -1, np.int64)

    # "cars such as A and B", or "cars, like A and B": the cue is one or two tokens before the list.
    previous_ends = chunks.ends[first_chunks - 1]
    for distance in (2, 1):
        cues = chunks.starts[first_chunks] - distance
        has_cue_before = has_any_flag(flags[cues], TokenFlag.HYPERNYM_BEFORE)
        has_cue_before &= (first_chunks > 0) & (cues - previous_ends <= 1)
        hypernyms[has_cue_before] = previous_ends[has_cue_before] - 1

    # "A, B and other cars"
    next_chunks = np.minimum(last_chunks + 1, len(chunks.starts) - 1)
    gap_starts = chunks.ends[last_chunks]
    gap_ends = chunks.starts[next_chunks]
    has_cue_after = _count_in_ranges(has_any_flag(flags, TokenFlag.HYPERNYM_AFTER), gap_starts, gap_ends) > 0
    has_cue_after &= (gap_ends - gap_starts <= MAX_HYPERNYM_GAP) & (next_chunks > last_chunks)
    hypernyms[has_cue_after] = chunks.ends[next_chunks[has_cue_after]] - 1
    return hypernyms


def _find_line_lists(tokens: TokenStream) -> CoordinationLists:
    """Return the runs of consecutive lines that begin with a term and are not prose."""
    starts = tokens.boundary_positions[:-1] + 1
    ends = tokens.boundary_positions[1:]
    content_positions = np.append(np.flatnonzero(tokens.has_flag(CONTENT_FLAGS)), len(tokens.ids))
    heads = content_positions[np.searchsorted(content_positions, starts)]
    begins_with_term = (heads < ends) & (heads - starts <= MAX_LINE_PREFIX_LENGTH)
    is_prose = tokens.count_per_sentence(tokens.has_flag(TokenFlag.FUNCTION)) > MAX_LINE_FUNCTION_WORDS
    is_prose |= has_any_flag(tokens.flags[ends - 1], TokenFlag.FULL_STOP)
    is_item_line = begins_with_term & (ends - starts <= MAX_LINE_LENGTH) & ~is_prose
    is_item_line &= ~(tokens.sentences.is_title | tokens.sentences.is_item)

    documents = tokens.sentences.documents
    joins_next_line = is_item_line & shift_array(is_item_line, 1) & (documents == shift_array(documents, 1))
    first_lines, last_lines = find_true_runs(joins_next_line)
    line_counts = last_lines + 1 - first_lines
    is_list = line_counts >= MIN_LINE_COUNT
    item_lines, _ = expand_ranges(first_lines[is_list], last_lines[is_list] + 1)
    list_count = np.count_nonzero(is_list)
    return CoordinationLists(
        offsets=lengths_to_offsets(line_counts[is_list]),
        item_positions=heads[item_lines],
        patterns=np.full(list_count, CoordinationPattern.LINES),
        hypernym_positions=np.zeros(list_count, np.int64),
    )
