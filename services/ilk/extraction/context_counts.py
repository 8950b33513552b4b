"""Count the grammatical contexts in which each word occurs. The counts replace a part-of-speech tagger."""

from enum import IntEnum

import numpy as np

from ilk.arrays import (
    BoolArray,
    IntArray,
    KeyedSums,
    find_group_starts,
    pack_pairs,
    shift_array,
    unpack_pairs,
)
from ilk.extraction.vocabulary import count_words, load_unique_sentences
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import TokenStream

MAX_NAME_TITLE_LENGTH = 5  # in tokens; a longer title is capitalized as a headline, not as a name


class ContextType(IntEnum):
    """The columns of a table of context counts, whose rows are words, spans or terms."""

    ALL = 0
    RELIABLE_CASE = 1  # capitalization is not forced by the position
    RIGHT_BOUNDARY = 2  # no common word follows
    LEFT_BOUNDARY = 3  # no content word precedes
    NOMINAL = 4  # RIGHT_BOUNDARY, and after a determiner or preposition
    AFTER_DETERMINER = 5
    AFTER_VERB_CUE = 6
    BEFORE_POSSESSIVE = 7
    LIST_ITEM = 8  # between two list separators
    TITLE = 9  # the whole title of a document


def classify_contexts(
    tokens: TokenStream, starts: IntArray, ends: IntArray, has_reliable_case: BoolArray
) -> BoolArray:
    """Return which context types each span has, shape (span_count, len(ContextType)).

    `starts` and `ends` are token positions. `has_reliable_case` is the result of `mask_reliable_case`.
    """
    previous_flags = tokens.flags[starts - 1]
    next_flags = tokens.flags[ends]
    has_right_boundary = ~has_any_flag(next_flags, TokenFlag.COMMON)
    separators = TokenFlag.COMMA | TokenFlag.CONJUNCTION
    follows_separator = has_any_flag(previous_flags, separators)
    precedes_separator = has_any_flag(next_flags, separators | TokenFlag.FULL_STOP)
    starts_sentence = tokens.ids[starts - 1] == 0
    ends_sentence = (tokens.ids[ends] == 0) | has_any_flag(next_flags, TokenFlag.OPEN_BRACKET)
    is_in_title = tokens.sentences.is_title[tokens.sentence_indices[starts]]
    columns = {
        ContextType.ALL: np.ones(len(starts), bool),
        ContextType.RELIABLE_CASE: has_reliable_case[starts],
        ContextType.RIGHT_BOUNDARY: has_right_boundary,
        ContextType.LEFT_BOUNDARY: ~has_any_flag(previous_flags, CONTENT_FLAGS),
        ContextType.NOMINAL: has_right_boundary & has_any_flag(previous_flags, TokenFlag.NOUN_CUE),
        ContextType.AFTER_DETERMINER: has_any_flag(previous_flags, TokenFlag.DETERMINER),
        ContextType.AFTER_VERB_CUE: has_any_flag(previous_flags, TokenFlag.VERB_CUE),
        ContextType.BEFORE_POSSESSIVE: has_any_flag(next_flags, TokenFlag.POSSESSIVE),
        ContextType.LIST_ITEM: follows_separator & precedes_separator,
        ContextType.TITLE: starts_sentence & ends_sentence & is_in_title,
    }
    return np.column_stack([columns[context_type] for context_type in ContextType])


def sum_contexts(ids: IntArray, contexts: BoolArray) -> KeyedSums:
    """Return the rows of `contexts`, shape (occurrence_count, len(ContextType)), summed by `ids`.

    Occurrences with the same id and contexts are counted together first. When ids repeat often, that is
    faster than `KeyedSums.from_rows` alone.
    """
    bitmasks = np.zeros(len(ids), np.int64)
    for context_type in ContextType:
        bitmasks |= contexts[:, context_type].astype(np.int16) << context_type.value
    keys = np.sort(pack_pairs(ids, bitmasks))
    group_starts = find_group_starts(keys)
    group_ids, group_bitmasks = unpack_pairs(keys[group_starts])
    group_sizes = np.diff(group_starts, append=len(keys)).astype(np.int32)
    bit_indices = np.arange(len(ContextType), dtype=np.int32)
    group_contexts = (group_bitmasks.astype(np.int32)[:, None] >> bit_indices) & 1
    return KeyedSums.from_rows(group_ids, group_contexts * group_sizes[:, None])


def mask_reliable_case(tokens: TokenStream) -> BoolArray:
    """Return whether each token's capitalization is informative.

    It is not at the start of a sentence or quotation, nor anywhere in a headline.
    """
    is_prose_token = tokens.has_flag(TokenFlag.COMMON | TokenFlag.COMMA | TokenFlag.COPULA)
    is_in_prose = tokens.broadcast_to_tokens(tokens.count_per_sentence(is_prose_token) > 0)
    starts_clause = (shift_array(tokens.ids, -1) == 0) | tokens.has_flag(TokenFlag.CLAUSE_OPENER, -1)
    return is_in_prose & ~starts_clause


def count_word_contexts(workspace: Workspace, shard_index: int) -> None:
    """Save a shard's tokens as global word ids, its words' context counts, and its name bigrams."""
    shard = workspace.get_shard(shard_index)
    word_ids, sentences = load_unique_sentences(workspace, shard)
    shard.save("sentences", sentences)
    shard.save("words.as_written", word_ids)

    tokens = TokenStream(word_ids, workspace.common.load_array("word.flags"), sentences)
    has_reliable_case = mask_reliable_case(tokens)
    positions = np.flatnonzero(word_ids)
    contexts = classify_contexts(tokens, positions, positions + 1, has_reliable_case)
    shard.save("word_uses", sum_contexts(word_ids[positions], contexts))
    shard.save("name_bigrams", _count_name_bigrams(tokens, has_reliable_case))


def _count_name_bigrams(tokens: TokenStream, has_reliable_case: BoolArray) -> KeyedSums:
    """Count the pairs of adjacent name words that have reliable case or are in a short title."""
    sentence_lengths = np.diff(tokens.boundary_positions) - 1
    is_short_title = tokens.sentences.is_title & (sentence_lengths <= MAX_NAME_TITLE_LENGTH)
    is_reliable = has_reliable_case | tokens.broadcast_to_tokens(is_short_title)
    starts = np.flatnonzero(
        tokens.has_flag(TokenFlag.NAME) & tokens.has_flag(TokenFlag.NAME, 1) & is_reliable
    )
    bigrams = pack_pairs(tokens.ids[starts], tokens.ids[starts + 1])
    return KeyedSums.from_rows(bigrams, np.ones(len(bigrams), bool))


def merge_word_context_counts(workspace: Workspace) -> None:
    context_counts = workspace.merge_dense_sums("word_uses", count_words(workspace))
    workspace.common.save("word.context_counts", context_counts)


def merge_name_bigrams(workspace: Workspace) -> None:
    workspace.common.save("name_bigrams", workspace.merge_keyed_sums("name_bigrams").keys)
