"""Detect multiword terms: count candidate spans in each shard, then classify them by their corpus counts.

The numeric thresholds in the rules are heuristics. Changing one changes the terms of an index, and so
requires a new ANALYZER_VERSION.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ilk.arrays import (
    BoolArray,
    HashArray,
    IntArray,
    KeyedSums,
    combine_hashes,
    find_true_runs,
    make_batch_slices,
    shift_array,
    stored_as,
)
from ilk.extraction.abbreviations import load_long_forms
from ilk.extraction.context_counts import ContextType, classify_contexts, mask_reliable_case
from ilk.extraction.truecasing import truecase_tokens
from ilk.extraction.user_dictionary import mask_phrases_hiding_user_terms
from ilk.languages import load_language
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.storage.global_ids import search_sorted_bulk
from ilk.storage.workspace import MAX_PARTITIONS, Workspace
from ilk.text_index.tokens import MAX_PHRASE_LENGTH, TokenStream

MAX_SINGLETON_NAME_LENGTH = 4  # a longer run of capitalized words that occurs once is a headline
SHARDS_PER_PARTITION = 8  # one merge task sums about as many spans as this many shards have
CLASSIFIER_BATCH_SIZE = 50_000  # in spans; bounds the memory of the rules' temporary arrays


class SpanType(IntEnum):
    NAME = 0  # Honda, Los Angeles Kings
    LINKED = 1  # Bank of England
    COORDINATED = 2  # Trinidad and Tobago
    NUMBERED = 3  # iPhone 14 Pro
    POSSESSIVE = 4  # McDonald's
    COMMON = 5  # carbon dioxide, French horn


@stored_as("hashes", "words")
class Phrases(NamedTuple):
    """The accepted multiword terms."""

    hashes: HashArray  # sorted
    words: IntArray  # word ids, shape (phrase_count, MAX_PHRASE_LENGTH), padded with zeros


def gather_span_words(word_ids: IntArray, starts: IntArray, ends: IntArray) -> IntArray:
    """Return each `word_ids[start:end]` as a zero-padded row, shape (span_count, MAX_PHRASE_LENGTH)."""
    positions = starts[:, None] + np.arange(MAX_PHRASE_LENGTH)
    words = word_ids[np.minimum(positions, len(word_ids) - 1)]
    return np.where(positions < ends[:, None], words, 0).astype(np.int32)


def hash_spans(words: IntArray) -> HashArray:
    """Return a hash of each row of word ids. Padding does not affect it."""
    hashes = np.zeros(len(words), np.uint64)
    for column in words.T:
        rows = np.flatnonzero(column)
        hashes[rows] = combine_hashes(hashes[rows], column[rows])
    return hashes


def slice_spans(words: IntArray, starts: IntArray | int, ends: IntArray | int) -> IntArray:
    """Return `row[start:end]` for each row of `words`, padded with zeros to the same shape."""
    columns = np.broadcast_to(np.reshape(starts, (-1, 1)) + np.arange(MAX_PHRASE_LENGTH), words.shape)
    is_inside = (columns < np.reshape(ends, (-1, 1))) & (columns < MAX_PHRASE_LENGTH)
    return np.take_along_axis(words, np.minimum(columns, MAX_PHRASE_LENGTH - 1), axis=1) * is_inside


def get_last_words(words: IntArray) -> IntArray:
    """Return the last word id of each zero-padded row, which is the head of its phrase."""
    return words[np.arange(len(words)), np.count_nonzero(words, axis=1) - 1]


def _mask_name_tokens(tokens: TokenStream) -> BoolArray:
    """Return whether each token is part of a name. That includes inner particles, but not honorifics."""
    is_honorific = tokens.has_flag(TokenFlag.HONORIFIC)
    precedes_name = tokens.has_flag(TokenFlag.NAME, 1)
    is_name = tokens.has_flag(TokenFlag.NAME) & ~(is_honorific & precedes_name)
    starts, ends = find_true_runs(tokens.has_flag(TokenFlag.PARTICLE))
    is_inner_particle = is_name[starts - 1] & is_name[ends] & (ends - starts <= 2)
    is_name[starts[is_inner_particle]] = True
    is_name[ends[is_inner_particle] - 1] = True
    # An honorific that ends a name is part of it: "Prime Minister", "Vice President".
    return is_name | (is_honorific & shift_array(is_name, -1) & ~precedes_name)


def _generate_candidate_spans(
    tokens: TokenStream, is_cased: bool
) -> Iterator[tuple[SpanType, IntArray, IntArray]]:
    """Yield (span_type, starts, ends) for each pattern of candidate spans."""
    flags = tokens.flags
    is_name = _mask_name_tokens(tokens)
    starts, ends = find_true_runs(is_name)
    yield SpanType.NAME, starts, ends

    # Gap i lies between names i and i + 1.
    gap_lengths = starts[1:] - ends[:-1]
    gap_first_flags = flags[ends[:-1]]
    gap_last_flags = flags[starts[1:] - 1]
    starts_with_link = has_any_flag(gap_first_flags, TokenFlag.LINK)
    ends_with_link = has_any_flag(gap_last_flags, TokenFlag.LINK)
    is_linked = starts_with_link & ~has_any_flag(gap_first_flags, TokenFlag.DETERMINER)
    is_linked &= (gap_lengths == 2) & ends_with_link & has_any_flag(gap_last_flags, TokenFlag.DETERMINER)
    is_linked |= (gap_lengths == 1) & starts_with_link
    is_coordinated = has_any_flag(gap_first_flags, TokenFlag.CONJUNCTION) & ~is_linked
    is_coordinated &= (gap_lengths <= 2) & ((gap_lengths == 1) | ends_with_link)
    yield SpanType.LINKED, starts[:-1][is_linked], ends[1:][is_linked]
    yield SpanType.COORDINATED, starts[:-1][is_coordinated], ends[1:][is_coordinated]
    is_linked_twice = is_linked[:-1] & is_linked[1:]
    yield SpanType.LINKED, starts[:-2][is_linked_twice], ends[2:][is_linked_twice]

    # A number is not part of the preceding name in a numeric table, or before a unit or a month.
    number_counts = tokens.count_per_sentence(tokens.has_flag(TokenFlag.NUMBER))
    word_counts = tokens.count_per_sentence(tokens.has_flag(TokenFlag.FUNCTION | TokenFlag.COMMON))
    comma_counts = tokens.count_per_sentence(tokens.has_flag(TokenFlag.COMMA))
    is_table_row = (number_counts > word_counts) & (comma_counts == 0) & ~tokens.sentences.is_title
    flags_after_number = flags[np.minimum(ends + 1, len(flags) - 1)]
    is_numbered = has_any_flag(flags[ends], TokenFlag.VERSION)
    is_numbered &= ~has_any_flag(flags_after_number, TokenFlag.NUMBER | TokenFlag.CALENDAR)
    is_numbered &= ~has_any_flag(flags[ends - 1], TokenFlag.CALENDAR)
    is_numbered &= ~is_table_row[tokens.sentence_indices[starts]]
    yield SpanType.NUMBERED, starts[is_numbered], ends[is_numbered] + 1
    continues_after_number = is_numbered[:-1] & (gap_lengths == 1)
    yield SpanType.NUMBERED, starts[:-1][continues_after_number], ends[1:][continues_after_number]

    is_possessive = has_any_flag(flags[ends], TokenFlag.POSSESSIVE)
    yield SpanType.POSSESSIVE, starts[is_possessive], ends[is_possessive] + 1

    is_common = tokens.has_flag(TokenFlag.COMMON)
    can_start = is_common | (is_name & ~shift_array(is_name, -1))
    starts_bigram = can_start & shift_array(is_common, 1) & ~(is_name & shift_array(is_name, 1))
    if not is_cased:
        starts_bigram |= (
            is_common & ~is_name & shift_array(is_name & ~is_common, 1) & ~shift_array(is_name, 2)
        )
    starts_possessive = can_start & tokens.has_flag(TokenFlag.POSSESSIVE, 1) & is_name
    starts_trigram = (
        (starts_bigram | starts_possessive) & shift_array(is_common, 2) & ~shift_array(is_common, 3)
    )
    for length, is_start in ((2, starts_bigram), (3, starts_trigram)):
        ngram_starts = np.flatnonzero(is_start)
        yield SpanType.COMMON, ngram_starts, ngram_starts + length


def _count_title_spans(tokens: TokenStream, edge_flags: TokenFlag) -> KeyedSums:
    """Count the short spans that are a whole title, list item or quotation.

    The first and the last word must have one of `edge_flags`.
    """
    is_quote = tokens.has_flag(TokenFlag.QUOTE)
    delimiters = np.flatnonzero((tokens.ids == 0) | is_quote)
    starts = delimiters[:-1] + 1
    ends = delimiters[1:]
    is_title = (tokens.ids[starts - 1] == 0) & (tokens.ids[ends] == 0)
    is_title &= (tokens.sentences.is_title | tokens.sentences.is_item)[tokens.sentence_indices[starts - 1]]
    is_quoted = is_quote[starts - 1] & is_quote[ends]
    word_flags = CONTENT_FLAGS | TokenFlag.FUNCTION | TokenFlag.POSSESSIVE | TokenFlag.PARTICLE
    cumulative_nonwords = np.cumsum(~tokens.has_flag(word_flags))
    is_candidate = (is_title | is_quoted) & (cumulative_nonwords[ends - 1] == cumulative_nonwords[starts - 1])
    is_candidate &= (ends - starts > 1) & (ends - starts < MAX_PHRASE_LENGTH)
    is_candidate &= has_any_flag(tokens.flags[starts], edge_flags)
    is_candidate &= has_any_flag(tokens.flags[ends - 1], edge_flags)
    if edge_flags == TokenFlag.NAME:
        cumulative_common_words = np.cumsum(tokens.has_flag(TokenFlag.COMMON))
        is_candidate &= np.diff(cumulative_common_words[delimiters]) == 0
    words = gather_span_words(tokens.ids, starts[is_candidate], ends[is_candidate])
    return KeyedSums.from_rows(hash_spans(words), np.ones(len(words), np.int32), words)


def count_candidate_spans(workspace: Workspace, shard_index: int) -> None:
    """Truecase a shard, and save the context counts of its candidate spans.

    A span's example row is its padded word ids, followed by its SpanType.
    """
    shard = workspace.get_shard(shard_index)
    word_flags = workspace.common.load_array("word.flags")
    original_tokens = TokenStream.from_shard(shard, "words.as_written", word_flags)
    tokens = TokenStream(truecase_tokens(workspace, original_tokens), word_flags, original_tokens.sentences)
    shard.save("words", tokens.ids)
    is_cased = load_language(workspace.settings["language"]).is_cased
    shard.save("title_spans", _count_title_spans(tokens, TokenFlag.NAME if is_cased else CONTENT_FLAGS))

    candidates = [
        (np.full(len(starts), span_type), starts, ends)
        for span_type, starts, ends in _generate_candidate_spans(tokens, is_cased)
    ]
    span_types, starts, ends = map(np.concatenate, zip(*candidates, strict=True))
    is_short_enough = ends - starts <= MAX_PHRASE_LENGTH
    span_types, starts, ends = (column[is_short_enough] for column in (span_types, starts, ends))
    words = gather_span_words(tokens.ids, starts, ends)
    contexts = classify_contexts(tokens, starts, ends, mask_reliable_case(original_tokens))
    examples = np.column_stack([words, span_types.astype(np.int32)])
    shard.save("spans", KeyedSums.from_rows(hash_spans(words), contexts, examples))


def _mask_informative_spans(spans: KeyedSums) -> BoolArray:
    """Return False for n-grams of common words that occur once. They are most spans, and no evidence."""
    span_types = spans.examples[:, MAX_PHRASE_LENGTH]
    return (span_types != SpanType.COMMON) | (spans.sums[:, ContextType.ALL] >= 2)


def count_span_partitions(workspace: Workspace) -> int:
    """Return the number of `merge_span_counts` tasks, which is even."""
    return min(2 * (workspace.shard_count // (2 * SHARDS_PER_PARTITION) + 1), MAX_PARTITIONS)


def merge_span_counts(workspace: Workspace, partition_index: int) -> None:
    """Sum the shards' counts for one partition of the span hashes."""
    hash_partition = (partition_index, count_span_partitions(workspace))
    spans = workspace.merge_keyed_sums("spans", _mask_informative_spans, hash_partition)
    workspace.get_partition("spans", partition_index).save("spans", spans)


class PhraseClassifier:
    """Decides which candidate spans are terms, with one rule for each SpanType.

    A rule takes `words`, shape (span_count, MAX_PHRASE_LENGTH), and `contexts`, the spans' context counts,
    shape (span_count, len(ContextType)). It returns whether each span is accepted.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.spans = workspace.common.load_record("spans", KeyedSums)
        self.is_cased = load_language(workspace.settings["language"]).is_cased
        self.word_flags = workspace.common.load_array("word.flags")
        self.word_contexts = workspace.common.load_array("word.context_counts")
        self.lowercase_ids = workspace.common.load_array("word.lowercase_ids")

    def classify_spans(self, span_type: SpanType, words: IntArray, contexts: IntArray) -> BoolArray:
        rules = {
            SpanType.NAME: self._classify_names,
            SpanType.LINKED: self._classify_linked_names,
            SpanType.COORDINATED: self._classify_coordinated_names,
            SpanType.NUMBERED: self._classify_numbered_names,
            SpanType.POSSESSIVE: self._classify_possessive_names,
            SpanType.COMMON: self._classify_collocations,
        }
        return rules[span_type](words, contexts)

    def get_counts(self, words: IntArray) -> IntArray:
        """Return how often each row of `words` occurs as a candidate span."""
        return self.spans.get_sums(hash_spans(words))[:, ContextType.ALL]

    def _is_frequent_in_lowercase(self, word_ids: IntArray) -> BoolArray:
        lowercase_ids = self.lowercase_ids[word_ids]
        lowercase_counts = self.word_contexts[lowercase_ids, ContextType.ALL]
        capitalized_counts = self.word_contexts[word_ids, ContextType.RELIABLE_CASE]
        return (lowercase_ids != word_ids) & (10.0 * lowercase_counts > capitalized_counts)

    def _split_at_links(self, words: IntArray) -> tuple[IntArray, IntArray, IntArray]:
        """Return the column of the first link word, the name before it, and the name after the last link."""
        is_link = ~has_any_flag(self.word_flags[words], TokenFlag.NAME | TokenFlag.PARTICLE) & (words != 0)
        first_links = is_link.argmax(axis=1)
        last_links = MAX_PHRASE_LENGTH - 1 - is_link[:, ::-1].argmax(axis=1)
        left_names = slice_spans(words, 0, first_links)
        right_names = slice_spans(words, last_links + 1, MAX_PHRASE_LENGTH)
        return first_links, left_names, right_names

    def _classify_names(self, words: IntArray, contexts: IntArray) -> BoolArray:
        """Accept a run of name words, unless it is a headline or ends in a much more frequent name."""
        lengths = np.count_nonzero(words, axis=1)
        counts = contexts[:, ContextType.ALL]
        is_rare = (counts <= 2) & (contexts[:, ContextType.TITLE] == 0)
        is_accepted = (lengths > 1) & ((lengths <= MAX_SINGLETON_NAME_LENGTH) | (counts > 1))
        for prefix_length in (1, 2, 3):
            rows = np.flatnonzero(is_accepted & (lengths >= prefix_length + 2) & is_rare)
            suffix_counts = self.get_counts(slice_spans(words[rows], prefix_length, MAX_PHRASE_LENGTH))
            is_accepted[rows] = suffix_counts < 4 * counts[rows]
        if not self.is_cased:
            # Without spaces, adjacent words are often two terms. A span must recur or contain a rare word.
            min_word_counts = np.where(words != 0, self.word_contexts[words, ContextType.ALL], np.inf).min(
                axis=1
            )
            common_word_counts = has_any_flag(self.word_flags[words], TokenFlag.COMMON).sum(axis=1)
            is_mixed = (common_word_counts > 0) & (common_word_counts < lengths)
            is_uniform_name = ~is_mixed & ((counts >= 2) | (common_word_counts == 0))
            is_accepted &= (counts >= 0.3 * min_word_counts) | is_uniform_name
        return is_accepted

    def _classify_linked_names(self, words: IntArray, contexts: IntArray) -> BoolArray:
        """Accept a span that covers much of one side's occurrences, or has a common noun head: Gulf of X."""
        first_links, left_names, right_names = self._split_at_links(words)
        rows = np.arange(len(words))
        counts = contexts[:, ContextType.ALL]
        coverage = counts / np.maximum(
            np.minimum(self.get_counts(left_names), self.get_counts(right_names)), 1
        )
        link_flags = self.word_flags[words[rows, first_links]]
        is_list_link = has_any_flag(link_flags, TokenFlag.SLASH | TokenFlag.CONJUNCTION)
        has_common_head = self._is_frequent_in_lowercase(words[rows, first_links - 1])
        has_common_head &= ~has_any_flag(link_flags, TokenFlag.POSSESSIVE) & ~is_list_link
        is_cohesive = (counts >= 2) & (coverage >= np.where(is_list_link, 0.3, 0.2))
        is_title = (contexts[:, ContextType.TITLE] > 0) & (counts >= 2)
        return is_cohesive | (has_common_head & ((counts >= 2) | (coverage >= 0.5))) | is_title

    def _classify_coordinated_names(self, words: IntArray, contexts: IntArray) -> BoolArray:
        """Accept a span only if one side seldom occurs without the other."""
        _, left_names, right_names = self._split_at_links(words)
        counts = contexts[:, ContextType.ALL]
        min_side_counts = np.minimum(self.get_counts(left_names), self.get_counts(right_names))
        is_title = contexts[:, ContextType.TITLE] > 0
        return (counts >= np.where(is_title, 3, 8)) & (
            counts >= np.where(is_title, 0.25, 0.7) * min_side_counts
        )

    def _classify_numbered_names(self, words: IntArray, contexts: IntArray) -> BoolArray:
        """Accept a span that is used as a name: after an article, in a list, as a title, or repeatedly."""
        flags = self.word_flags[words]
        number_columns = has_any_flag(flags, TokenFlag.VERSION).argmax(axis=1)
        base_counts = self.get_counts(slice_spans(words, 0, number_columns))
        counts = contexts[:, ContextType.ALL]
        right_boundary_counts = contexts[:, ContextType.RIGHT_BOUNDARY]
        # "the Honda I bought": a numeral that is also a function word must usually end the noun phrase.
        is_ambiguous = has_any_flag(flags, TokenFlag.FUNCTION).any(axis=1) & (
            right_boundary_counts < 0.6 * counts
        )
        has_year = has_any_flag(flags, TokenFlag.CALENDAR).any(axis=1) & (contexts[:, ContextType.TITLE] == 0)
        is_ambiguous |= has_year & ((counts < 5) | (counts < 0.1 * base_counts))
        name_context_types = [ContextType.AFTER_DETERMINER, ContextType.TITLE, ContextType.LIST_ITEM]
        is_used_as_name = contexts[:, name_context_types].any(axis=1)
        is_used_as_name &= (right_boundary_counts > 0) | (counts >= 0.2 * base_counts)
        is_repeated = (counts >= 2) & (counts >= 0.01 * base_counts) & (right_boundary_counts >= 0.3 * counts)
        return ~is_ambiguous & (is_repeated | is_used_as_name)

    def _classify_possessive_names(self, words: IntArray, contexts: IntArray) -> BoolArray:
        """Accept a name that usually has its possessive marker, often with no noun after it."""
        base_counts = self.get_counts(slice_spans(words, 0, np.count_nonzero(words, axis=1) - 1))
        counts = contexts[:, ContextType.ALL]
        has_right_boundary = contexts[:, ContextType.RIGHT_BOUNDARY] >= 0.3 * counts
        return (counts >= 3) & (counts >= 0.7 * base_counts) & has_right_boundary

    def _classify_collocations(self, words: IntArray, contexts: IntArray) -> BoolArray:
        """Accept an n-gram that occurs as a noun phrase and has a high NPMI.

        NPMI is the normalized pointwise mutual information of its first and last words.
        """
        counts = contexts[:, ContextType.ALL].astype(float)
        first_words = words[:, 0]
        first_contexts = self.word_contexts[first_words] + 1e-3
        head_contexts = self.word_contexts[get_last_words(words)] + 1e-3
        first_counts = np.maximum(first_contexts[:, ContextType.ALL], counts)
        head_counts = np.maximum(head_contexts[:, ContextType.ALL], counts)
        # Smoothed, because a small corpus misestimates how rare a word is.
        token_count = self.word_contexts[:, ContextType.ALL].sum() + 1e4
        npmi = np.log(counts * token_count / (first_counts * head_counts)) / np.log(token_count / counts)
        trigram_rows = np.flatnonzero(np.count_nonzero(words, axis=1) == 3)
        bigram_counts = [
            self.get_counts(slice_spans(words[trigram_rows], start, start + 2)) for start in (0, 1)
        ]
        npmi[trigram_rows] *= counts[trigram_rows] >= 0.4 * np.maximum(*bigram_counts)
        has_boundaries = contexts[:, ContextType.RIGHT_BOUNDARY] >= 0.4 * counts
        has_boundaries &= contexts[:, ContextType.LEFT_BOUNDARY] >= 0.4 * counts
        if not self.is_cased:
            coverage = counts / np.minimum(first_counts, head_counts)
            return has_boundaries & (((counts >= 3) & (npmi >= 0.5) & (coverage >= 0.15)) | (coverage >= 0.6))

        is_noun = (head_contexts[:, ContextType.NOMINAL] >= 0.04 * head_counts) | (
            counts >= 0.3 * head_counts
        )
        is_noun &= contexts[:, ContextType.NOMINAL] + contexts[:, ContextType.LIST_ITEM] >= 0.15 * counts
        is_noun &= contexts[:, ContextType.AFTER_VERB_CUE] <= 0.25 * counts
        starts_with_name = has_any_flag(self.word_flags[first_words], TokenFlag.NAME)
        starts_with_noun = first_contexts[:, ContextType.NOMINAL] >= 0.15 * first_counts  # not an adjective
        min_npmi = np.select([starts_with_name, starts_with_noun], [0.5, 0.28], 0.43) + 0.4 / counts
        is_list_item = (contexts[:, ContextType.LIST_ITEM] >= 2) & (npmi >= 0.35) & ~starts_with_name
        is_title = (contexts[:, ContextType.TITLE] > 0) & (contexts[:, ContextType.RELIABLE_CASE] > 0)
        is_title &= (counts >= 2) & (npmi >= 0.25)
        return is_title | (has_boundaries & is_noun & ((npmi >= min_npmi) | is_list_item))


def select_phrases(workspace: Workspace) -> None:
    """Save the candidate spans that the rules accept, and the title spans that recur, as `Phrases`."""
    partitions = [
        workspace.get_partition("spans", index) for index in range(count_span_partitions(workspace))
    ]
    for name in ("spans.keys", "spans.sums", "spans.examples"):
        workspace.common.save_concatenated(name, partitions)
    classifier = PhraseClassifier(workspace)
    hashes, contexts, examples = classifier.spans
    words = examples[:, :MAX_PHRASE_LENGTH]
    span_types = examples[:, MAX_PHRASE_LENGTH]
    is_accepted = np.zeros(len(hashes), bool)
    for span_type in SpanType:
        type_rows = np.flatnonzero(span_types == span_type)
        for batch in make_batch_slices(len(type_rows), CLASSIFIER_BATCH_SIZE):
            rows = type_rows[batch]
            is_accepted[rows] = classifier.classify_spans(span_type, words[rows], contexts[rows])

    title_spans = workspace.merge_keyed_sums("title_spans", lambda spans: spans.sums >= 2)
    words = np.concatenate([words[is_accepted], title_spans.examples, load_long_forms(workspace)])
    hashes, first_rows = np.unique(hash_spans(words), return_index=True)
    words = words[first_rows]
    word_counts = classifier.word_contexts[:, ContextType.ALL]
    is_kept = ~mask_phrases_hiding_user_terms(workspace, words, classifier.get_counts, word_counts)
    workspace.common.save("merged_phrases", Phrases(hashes[is_kept], words[is_kept]))


def segment_tokens(
    tokens: TokenStream, phrases: Phrases, phrase_form_ids: IntArray
) -> tuple[IntArray, IntArray, IntArray]:
    """Merge each occurrence of a phrase into one token. Return the new tokens' starts, ends and form ids.

    Of overlapping matches the longest wins, and then the rightmost, because a phrase's head is on its right.
    """
    word_ids = tokens.ids
    is_name = _mask_name_tokens(tokens)
    can_continue = tokens.has_flag(
        CONTENT_FLAGS | TokenFlag.FUNCTION | TokenFlag.LINK | TokenFlag.PARTICLE | TokenFlag.VERSION
    )
    starts = np.flatnonzero(is_name | tokens.has_flag(TokenFlag.COMMON))
    hashes = combine_hashes(0, word_ids[starts])
    matches = []
    for length in range(2, MAX_PHRASE_LENGTH + 1):
        continues = can_continue[starts + length - 1]
        starts = starts[continues]
        hashes = combine_hashes(hashes[continues], word_ids[starts + length - 1])
        phrase_indices = search_sorted_bulk(phrases.hashes, hashes)
        is_match = phrase_indices >= 0
        matches.append((length, starts[is_match], phrase_indices[is_match]))

    form_ids = word_ids.astype(np.int32)
    token_lengths = np.ones(len(word_ids), np.int8)
    is_covered = np.zeros(len(word_ids), bool)
    for length, starts, phrase_indices in reversed(matches):
        ends = starts + length
        positions = starts[:, None] + np.arange(length)
        # A phrase must not take part of a name: "York and New" in "New York and New Jersey".
        splits_name = (is_name[starts - 1] & is_name[starts]) | (is_name[ends - 1] & is_name[ends])
        is_available = ~is_covered[positions].any(axis=1) & ~(splits_name & ~is_name[positions].all(axis=1))
        selected = np.flatnonzero(is_available)[_mask_nonoverlapping(starts[is_available], length)]
        is_covered[positions[selected]] = True
        token_lengths[positions[selected]] = 0
        token_lengths[starts[selected]] = length
        form_ids[starts[selected]] = phrase_form_ids[phrase_indices[selected]]
    starts = np.flatnonzero(token_lengths)
    return starts, starts + token_lengths[starts], form_ids[starts]


def _mask_nonoverlapping(starts: IntArray, length: int) -> BoolArray:
    """Return which spans of `length` tokens at the sorted `starts` to keep. Later spans win overlaps."""
    is_kept = np.ones(len(starts), bool)
    for index in np.flatnonzero(np.diff(starts) < length)[::-1].tolist():
        following = slice(index + 1, index + length)
        is_kept[index] = not (is_kept[following] & (starts[following] < starts[index] + length)).any()
    return is_kept
