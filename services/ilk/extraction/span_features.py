"""Enumerate the candidate spans in a stream of words, and compute the inputs of the termhood model.

A candidate is a run of 1 to MAX_PHRASE_LENGTH words, so candidates overlap. Its features come from the
corpus counts of its words and neighbors, and from n-gram counts in its stream. None names a particular word.
"""

from typing import NamedTuple

import numpy as np

from ilk.arrays import BoolArray, FloatArray, HashArray, IntArray, combine_hashes
from ilk.extraction.context_counts import ContextType
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import BOUNDARY_TOKEN_ID, MAX_PHRASE_LENGTH

# Words that may be inside a term. Other punctuation ends it, since joining tokens cannot restore its spacing.
_INNER_FLAGS = (
    CONTENT_FLAGS
    | TokenFlag.FUNCTION
    | TokenFlag.NUMBER
    | TokenFlag.VERSION
    | TokenFlag.PARTICLE
    | TokenFlag.LINK
    | TokenFlag.POSSESSIVE
)
MAX_NONCONTENT_WORDS = 3  # "Lord of the Rings" has two

_MODEL_FLAGS = [
    "NAME",
    "COMMON",
    "PREDICATE",
    "NUMBER",
    "VERSION",
    "FUNCTION",
    "DETERMINER",
    "NOUN_CUE",
    "VERB_CUE",
    "COPULA",
    "COMMA",
    "CONJUNCTION",
    "SLASH",
    "PARTICLE",
    "LINK",
    "HONORIFIC",
    "CALENDAR",
    "OPEN_BRACKET",
    "CLOSE_BRACKET",
    "FULL_STOP",
    "POSSESSIVE",
    "QUOTE",
]
_RATE_CONTEXTS = {
    "right_boundary": ContextType.RIGHT_BOUNDARY,
    "left_boundary": ContextType.LEFT_BOUNDARY,
    "nominal": ContextType.NOMINAL,
    "after_determiner": ContextType.AFTER_DETERMINER,
    "after_verb_cue": ContextType.AFTER_VERB_CUE,
    "list_item": ContextType.LIST_ITEM,
}
# These English endings tell verbs, adverbs and adjectives from nouns, where there is no tagger.
_SUFFIXES = {
    "past": ("ed",),
    "gerund": ("ing",),
    "adverb": ("ly",),
    "plural": ("s",),
    "adjective": ("al", "ic", "ous", "ive", "ar", "ary", "ble", "ful", "ent", "ant"),
    "abstract": ("tion", "sion", "ment", "ness", "ity", "ence", "ance"),
}
LOG_COUNT_SCALE = 5  # brings logarithms of counts to about the range of the other features
MAX_WORD_LENGTH = 12  # characters; the length feature saturates here

# The words of a span whose features the model sees. "inner" is the mean over all its words.
WORD_SLOTS = ("previous", "first", "last", "next", "inner")


class CandidateSpans(NamedTuple):
    """Each field has one row for each candidate."""

    starts: IntArray  # token positions
    ends: IntArray  # exclusive
    hashes: HashArray  # as `hash_spans` gives them


class SpanFeatures(NamedTuple):
    """The inputs of the termhood model for the candidates of one stream."""

    spans: CandidateSpans
    span_feature_names: tuple[str, ...]
    span_values: FloatArray  # (span_count, span_feature_count)
    word_feature_names: tuple[str, ...]
    word_values: FloatArray  # (distinct_word_count, word_feature_count)
    word_rows: IntArray  # the row of `word_values` for each token


def _count_ngrams(word_ids: IntArray, is_inner: BoolArray) -> tuple[HashArray, IntArray]:
    """Return the hash and the stream's count of the n-gram at each position, shape (n, token_count).

    n runs from 0 to MAX_PHRASE_LENGTH + 1. An n-gram with a token outside `is_inner` has the count 0.
    """
    shape = (MAX_PHRASE_LENGTH + 2, len(word_ids))
    hashes = np.zeros(shape, np.uint64)
    counts = np.zeros(shape, np.int32)
    starts = np.arange(len(word_ids) - 1)
    for length in range(1, MAX_PHRASE_LENGTH + 2):
        starts = starts[is_inner[starts + length - 1]]
        hashes[length, starts] = combine_hashes(hashes[length - 1, starts], word_ids[starts + length - 1])
        counts[length, starts] = 1
        # Only an n-gram whose prefix recurs can recur, which spares most of the sorting.
        recurring = starts[counts[length - 1, starts] != 1]
        _, inverse, group_sizes = np.unique(
            hashes[length, recurring], return_inverse=True, return_counts=True
        )
        counts[length, recurring] = group_sizes[inverse]
    return hashes, counts


def _enumerate_spans(
    flags: IntArray, hashes: HashArray, counts: IntArray, is_letter: BoolArray
) -> CandidateSpans:
    """Return the n-grams that start with a content word, and end with one, a number or a single letter."""
    is_content = has_any_flag(flags, CONTENT_FLAGS)
    can_end = is_content | has_any_flag(flags, TokenFlag.VERSION) | is_letter
    noncontent_totals = np.cumulative_sum(~is_content, include_initial=True)
    parts = []
    for length in range(1, MAX_PHRASE_LENGTH + 1):
        starts = np.flatnonzero(is_content & (counts[length] > 0))
        ends = starts + length
        noncontent_counts = noncontent_totals[ends] - noncontent_totals[starts]
        starts = starts[can_end[ends - 1] & (noncontent_counts <= MAX_NONCONTENT_WORDS)]
        parts.append((starts, starts + length, hashes[length, starts]))
    return CandidateSpans(*map(np.concatenate, zip(*parts, strict=True)))


def _compute_word_features(
    workspace: Workspace, word_ids: IntArray, stream_counts: IntArray
) -> dict[str, FloatArray | BoolArray]:
    """Return the features of the distinct `word_ids`, which occur `stream_counts` times in the stream."""
    common = workspace.common
    flags = common.load_array("word.flags")[word_ids]
    all_context_counts = common.load_array("word.context_counts")
    context_counts = all_context_counts[word_ids]
    counts = context_counts[:, ContextType.ALL]
    lowercase_ids = common.load_array("word.lowercase_ids")[word_ids]
    lowercase_counts = all_context_counts[lowercase_ids, ContextType.ALL] * (lowercase_ids != word_ids)
    surfaces = common.load_strings("word.surfaces").take_strings(word_ids).to_list()

    features = {name.lower(): has_any_flag(flags, TokenFlag[name]) for name in _MODEL_FLAGS}
    for name, context_type in _RATE_CONTEXTS.items():
        features[f"{name}_rate"] = context_counts[:, context_type] / (counts + 1)
    for name, suffixes in _SUFFIXES.items():
        features[f"{name}_suffix"] = np.array([surface.endswith(suffixes) for surface in surfaces])
    return features | {
        "sentence_boundary": word_ids == BOUNDARY_TOKEN_ID,
        "log_count": np.log1p(stream_counts) / LOG_COUNT_SCALE,
        "inverse_count": 1 / (counts + 1),
        "lowercase_rate": lowercase_counts / (lowercase_counts + counts + 1),
        "length": np.array([min(len(surface), MAX_WORD_LENGTH) for surface in surfaces]) / MAX_WORD_LENGTH,
        "capital_letter": np.array([len(surface) == 1 and surface.isupper() for surface in surfaces]),
        "uppercase": np.array([surface.isupper() for surface in surfaces]),
        "capitalized": np.array([surface[:1].isupper() for surface in surfaces]),
        "alphabetic": np.array([surface.isalpha() for surface in surfaces]),
        "hyphenated": np.array(["-" in surface for surface in surfaces]),
    }


def _compute_span_features(spans: CandidateSpans, counts: IntArray) -> dict[str, FloatArray | BoolArray]:
    """Return each span's length, and how its count compares with those of its parts and extensions."""
    starts, ends, _ = spans
    lengths = ends - starts
    span_counts = counts[lengths, starts].astype(np.float32)
    related_counts = {
        "first_word": counts[1, starts],
        "last_word": counts[1, ends - 1],
        "prefix": counts[lengths - 1, starts],
        "suffix": counts[lengths - 1, starts + 1],
        "left_extension": counts[lengths + 1, starts - 1],
        "right_extension": counts[lengths + 1, starts],
        "left_bigram": counts[2, starts - 1],
        "right_bigram": counts[2, ends - 1],
    }
    features: dict[str, FloatArray | BoolArray] = {
        f"length_{length}": lengths == length for length in range(1, MAX_PHRASE_LENGTH + 1)
    }
    features["log_count"] = np.log(span_counts) / LOG_COUNT_SCALE
    features["inverse_count"] = 1 / span_counts
    for name, other_counts in related_counts.items():
        smaller_counts = np.minimum(span_counts, other_counts, dtype=np.float32)
        features[f"{name}_overlap"] = smaller_counts / np.maximum(span_counts, other_counts, dtype=np.float32)
        features[f"{name}_log_count"] = np.log1p(other_counts, dtype=np.float32) / LOG_COUNT_SCALE
    return features


def compute_span_features(workspace: Workspace, word_ids: IntArray) -> SpanFeatures:
    """Return the candidates among the truecased `word_ids`, and their features.

    `word_ids` has a boundary token before and after each sentence.
    """
    flags = workspace.common.load_array("word.flags")[word_ids]
    distinct_word_ids, word_rows, stream_counts = np.unique(word_ids, return_inverse=True, return_counts=True)
    word_features = _compute_word_features(workspace, distinct_word_ids, stream_counts)
    is_letter = word_features["capital_letter"][word_rows].astype(bool)
    # "Jupiter and Saturn" is two terms. The phrase rules find the rare name that has a conjunction.
    is_coordinator = has_any_flag(flags, TokenFlag.CONJUNCTION) & ~has_any_flag(flags, TokenFlag.LINK)
    is_inner = (has_any_flag(flags, _INNER_FLAGS) & ~is_coordinator) | is_letter
    hashes, counts = _count_ngrams(word_ids, is_inner)
    spans = _enumerate_spans(flags, hashes, counts, is_letter)
    span_features = _compute_span_features(spans, counts)
    return SpanFeatures(
        spans=spans,
        span_feature_names=tuple(span_features),
        span_values=np.stack(list(span_features.values()), dtype=np.float32).T,
        word_feature_names=tuple(word_features),
        word_values=np.stack(list(word_features.values()), axis=1, dtype=np.float32),
        word_rows=word_rows,
    )


def gather_slot(
    word_values: FloatArray, word_rows: IntArray, starts: IntArray, ends: IntArray, slot: str
) -> FloatArray:
    """Return the row of `word_values` for the word in `slot` of each span, shape (span_count, width).

    `word_rows` maps token positions to rows. `slot` is one of WORD_SLOTS.
    """
    if slot != "inner":
        positions = {"previous": starts - 1, "first": starts, "last": ends - 1, "next": ends}[slot]
        return word_values.take(word_rows[positions], axis=0)
    lengths = ends - starts
    sums = word_values.take(word_rows[starts], axis=0)
    for offset in range(1, lengths.max(initial=0)):
        is_longer = lengths > offset
        rows = slice(None) if is_longer.all() else is_longer
        sums[rows] += word_values.take(word_rows[starts[rows] + offset], axis=0)
    sums /= lengths[:, None]
    return sums
