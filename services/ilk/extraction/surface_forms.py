"""Surface forms: every distinct word and phrase of the corpus, exactly as it is spelled.

A word's form id is its word id. The phrases follow, so phrase i has the form id `word_count + i`.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from ilk.arrays import BoolArray, HashArray, IntArray, lengths_to_offsets
from ilk.extraction.context_counts import ContextType, classify_contexts, mask_reliable_case, sum_contexts
from ilk.extraction.overlapping_terms import Mentions, find_phrase_mentions
from ilk.extraction.span_detector import Phrases, get_last_words, hash_spans, segment_tokens
from ilk.extraction.vocabulary import count_words
from ilk.languages import load_language
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.languages.name_normalization import normalize_name
from ilk.storage.array_store import ArrayStore, StringArray
from ilk.storage.global_ids import hash_strings, search_sorted_bulk
from ilk.storage.workspace import RowPartitioner, Workspace
from ilk.text_index.tokens import TokenStream


def _count_forms(workspace: Workspace) -> int:
    return count_words(workspace) + len(workspace.common.load_array("phrases.hashes"))


FORM_ROWS = RowPartitioner("forms", _count_forms)


class FormTable:
    """The attributes of all surface forms, indexed by form id."""

    def __init__(self, workspace: Workspace) -> None:
        common = workspace.common
        self.flags = common.load_array("form.flags")
        self.context_counts = common.load_array("form.context_counts")  # (form_count, len(ContextType))
        self.counts = self.context_counts[:, ContextType.ALL]
        self.word_count = count_words(workspace)
        self.phrases = common.load_record("phrases", Phrases)

    @cached_property
    def can_be_term(self) -> BoolArray:
        is_content = has_any_flag(self.flags, CONTENT_FLAGS)
        return is_content & ~has_any_flag(self.flags, TokenFlag.AFFIX) & (self.counts > 0)

    def find_form_ids(self, span_words: IntArray) -> IntArray:
        """Return the form id of each zero-padded row of word ids, or -1 if it is not a form."""
        phrase_indices = search_sorted_bulk(self.phrases.hashes, hash_spans(span_words))
        phrase_ids = np.where(phrase_indices < 0, -1, phrase_indices + self.word_count)
        is_single_word = (span_words[:, 0] != 0) & (span_words[:, 1] == 0)
        return np.where(is_single_word, span_words[:, 0], phrase_ids)


def build_form_strings(workspace: Workspace, rows: slice, partition: ArrayStore) -> None:
    """Save the text and the normalized ("folded") name of each form in `rows`, with their hashes."""
    language = load_language(workspace.settings["language"])
    word_surfaces = workspace.common.load_strings("word.surfaces")
    word_count = count_words(workspace)
    surfaces = word_surfaces.get_range(min(rows.start, word_count), min(rows.stop, word_count))

    phrase_rows = slice(max(rows.start - word_count, 0), max(rows.stop - word_count, 0))
    phrase_words = workspace.common.load_array("phrases.words")[phrase_rows]
    phrase_tokens = word_surfaces.take_strings(phrase_words[phrase_words != 0]).to_list()
    offsets = lengths_to_offsets(np.count_nonzero(phrase_words, axis=1)).tolist()
    surfaces += [language.join_tokens(phrase_tokens[start:end]) for start, end in pairwise(offsets)]

    _save_with_hashes(partition, "form.surfaces", surfaces)
    _save_with_hashes(partition, "form.folded", list(map(normalize_name, surfaces)))


def _save_with_hashes(store: ArrayStore, name: str, strings: list[str]) -> None:
    string_array = StringArray.from_strings(strings)
    store.save(name, string_array)
    store.save(f"{name}.hashes", hash_strings(string_array))


def concatenate_form_partitions(workspace: Workspace) -> None:
    """Concatenate the results of `build_form_strings`, and save each form's flags and head word."""
    common = workspace.common
    partitions = FORM_ROWS.get_partition_stores(workspace)
    for name in ("form.surfaces", "form.folded"):
        common.save_concatenated_offsets(f"{name}.offsets", partitions)
        common.save_concatenated(f"{name}.data", partitions)
        common.save_concatenated(f"{name}.hashes", partitions)

    word_flags = common.load_array("word.flags")
    phrase_heads = get_last_words(common.load_array("phrases.words"))
    head_flags = word_flags[phrase_heads]
    is_common_noun = has_any_flag(head_flags, TokenFlag.COMMON) & ~has_any_flag(head_flags, TokenFlag.NAME)
    phrase_flags = np.where(is_common_noun, TokenFlag.COMMON, TokenFlag.NAME)
    common.save("form.flags", np.append(word_flags, phrase_flags).astype(np.int32))
    common.save("form.heads", np.append(np.arange(len(word_flags)), phrase_heads).astype(np.int32))


def segment_shard(workspace: Workspace, shard_index: int) -> None:
    """Save a shard's tokens as form ids, its overlapping mentions, and the forms' context counts."""
    common = workspace.common
    shard = workspace.get_shard(shard_index)
    word_flags = common.load_array("word.flags")
    words = TokenStream.from_shard(shard, "words", word_flags)

    def find_form_ids(phrase_hashes: HashArray) -> IntArray:
        return len(word_flags) + common.load_array("phrases.hashes").searchsorted(phrase_hashes)

    merged_phrases = common.load_record("merged_phrases", Phrases)
    starts, ends, form_ids = segment_tokens(words, merged_phrases, find_form_ids(merged_phrases.hashes))
    shard.save("forms", form_ids)

    overlapping_phrases = common.load_record("overlapping_phrases", Phrases)
    hashes, mention_starts, mention_ends = find_phrase_mentions(
        words.ids, overlapping_phrases, len(word_flags)
    )
    mention_form_ids = find_form_ids(hashes)
    # A mention that starts or ends inside a merged phrase covers that whole token.
    first_tokens = starts.searchsorted(mention_starts, "right") - 1
    end_tokens = starts.searchsorted(mention_ends)
    shard.save("overlapping_mentions", Mentions(mention_form_ids, first_tokens, end_tokens))

    has_reliable_case = mask_reliable_case(TokenStream.from_shard(shard, "words.as_written", word_flags))
    is_in_sentence = form_ids != 0
    counted_starts = np.append(starts[is_in_sentence], mention_starts)
    counted_ends = np.append(ends[is_in_sentence], mention_ends)
    contexts = classify_contexts(words, counted_starts, counted_ends, has_reliable_case)
    shard.save("form_uses", sum_contexts(np.append(form_ids[is_in_sentence], mention_form_ids), contexts))


def merge_form_context_counts(workspace: Workspace) -> None:
    context_counts = workspace.merge_dense_sums("form_uses", _count_forms(workspace))
    workspace.common.save("form.context_counts", context_counts)
