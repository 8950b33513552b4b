"""Find the abbreviations that the text defines, as "long form (ABBR)" or "ABBR (long form)".

The algorithm is from Schwartz and Hearst (2003), "A simple algorithm for identifying abbreviation
definitions in biomedical text".
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ilk.arrays import IntArray, KeyedSums, combine_hashes, expand_ranges, lengths_to_offsets
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import MAX_PHRASE_LENGTH, TokenStream

# These lengths count characters. The first two are from the paper.
MIN_SHORT_FORM_LENGTH = 2
MAX_SHORT_FORM_LENGTH = 10
MAX_WORDLIKE_LENGTH = 4  # a longer word in brackets is usually a gloss, unless it is the exact initials
MIN_LENGTH_RATIO = 2  # of a long form to its short form

_LONG_FORM_FLAGS = (
    CONTENT_FLAGS | TokenFlag.FUNCTION | TokenFlag.LINK | TokenFlag.PARTICLE | TokenFlag.VERSION
)
_WORD_PART = re.compile(r"[^\W_]+")


class Definitions(NamedTuple):
    """The distinct definitions of a corpus."""

    short_forms: IntArray  # word ids
    long_forms: IntArray  # word ids, shape (definition_count, MAX_PHRASE_LENGTH), padded with zeros
    counts: IntArray


def find_long_form_start(short_form: str, words: Sequence[str]) -> int | None:
    """Return the index in `words` at which the long form of `short_form` starts, or None if there is none.

    The long form ends with the last of `words`. Exact initials take precedence over the paper's shortest
    match, which would drop the first word of "acute asthma attack (AAA)".
    """
    characters = "".join(filter(str.isalnum, short_form.lower()))
    if len(characters) < MIN_SHORT_FORM_LENGTH or characters.isdigit():
        return None
    words = [word.lower() for word in words]
    start = _match_initials(characters, words)
    if start is None and characters.endswith("s") and words[-1].endswith("s"):
        start = _match_initials(characters[:-1], words)
    is_wordlike = short_form.isalpha() and short_form[1:].islower()
    if start is None and not (is_wordlike and len(short_form) > MAX_WORDLIKE_LENGTH):
        start = _match_characters(characters, words)
    if start is None:
        return None

    long_form = words[start:]
    max_word_count = min(len(characters) + 5, 2 * len(characters))  # from the paper
    is_shortened = len(" ".join(long_form)) >= MIN_LENGTH_RATIO * len(characters)
    if len(long_form) > max_word_count or not is_shortened or short_form.lower() in long_form:
        return None
    return start


def _match_initials(characters: str, words: Sequence[str]) -> int | None:
    """Return the start of the last `words` whose initials are `characters`. A hyphen separates words."""
    initials = ""
    for start in reversed(range(len(words))):
        parts = _WORD_PART.findall(words[start].removesuffix("'s"))
        initials = "".join(part[0] for part in parts) + initials
        if len(initials) >= len(characters):
            return start if initials == characters else None
    return None


def _match_characters(characters: str, words: Sequence[str]) -> int | None:
    """Return the start of the fewest last `words` that contain `characters` in order (the paper's figure 1).

    The first character must begin a word. Unlike in the paper, the last word must contain the last
    character, so that "dopamine neurons (DA)" defines nothing.
    """
    if characters[-1] not in words[-1]:
        return None
    text = " ".join(words)
    offset = len(text)
    for character in reversed(characters[1:]):
        offset = text.rfind(character, 0, offset)
        if offset < 0:
            return None
    offset = text.rfind(characters[0], 0, offset)
    while offset > 0 and text[offset - 1].isalnum():
        offset = text.rfind(characters[0], 0, offset)
    return text.count(" ", 0, offset) if offset >= 0 else None


def _generate_candidates(tokens: TokenStream) -> Iterator[tuple[IntArray, IntArray, IntArray, bool]]:
    """Yield (short_positions, starts, ends, is_whole) for each of the two orders of a definition.

    The long form is a suffix of the tokens from start to end, or all of them if `is_whole`.
    """
    is_delimiter = ~tokens.has_flag(_LONG_FORM_FLAGS) | tokens.has_flag(TokenFlag.COPULA)
    delimiters = np.flatnonzero(is_delimiter)
    bracket_indices = np.flatnonzero(has_any_flag(tokens.flags[delimiters], TokenFlag.OPEN_BRACKET))
    previous_delimiters = delimiters[bracket_indices - 1]
    brackets = delimiters[bracket_indices]
    next_delimiters = delimiters[bracket_indices + 1]
    inner_lengths = next_delimiters - brackets - 1
    is_closed = has_any_flag(tokens.flags[next_delimiters], TokenFlag.CLOSE_BRACKET)
    has_comment = has_any_flag(tokens.flags[next_delimiters], TokenFlag.COMMA)  # "(ABBR, 10 mg)"
    follows_word = previous_delimiters < brackets - 1

    rows = follows_word & (inner_lengths == 1) & (is_closed | has_comment)
    starts = np.maximum(previous_delimiters + 1, brackets - MAX_PHRASE_LENGTH)
    yield brackets[rows] + 1, starts[rows], brackets[rows], False

    rows = follows_word & (inner_lengths > 1) & (inner_lengths <= MAX_PHRASE_LENGTH) & is_closed
    yield brackets[rows] - 1, brackets[rows] + 1, next_delimiters[rows], True


def _generate_definitions(workspace: Workspace, shard_index: int) -> Iterator[list[int]]:
    """Yield the word ids of each definition in a shard: the short form, then the long form."""
    shard = workspace.get_shard(shard_index)
    word_flags = workspace.common.load_array("word.flags")
    surfaces = workspace.common.load_strings("word.surfaces")
    tokens = TokenStream.from_shard(shard, "words", word_flags)
    # Truecasing distrusts capitals after a bracket, and so turns "(NO)" into "(no)".
    written_ids = shard.load_array("words.as_written")
    for short_positions, starts, ends, is_whole in _generate_candidates(tokens):
        rows = np.flatnonzero(has_any_flag(word_flags[written_ids[short_positions]], CONTENT_FLAGS))
        short_ids = written_ids[short_positions[rows]]
        positions, _ = expand_ranges(starts[rows], ends[rows])
        word_ids = tokens.ids[positions]
        words = surfaces.take_strings(word_ids).to_list()
        word_ranges = pairwise(lengths_to_offsets(ends[rows] - starts[rows]).tolist())
        short_forms = surfaces.take_strings(short_ids).to_list()
        for short_id, short_form, (start, end) in zip(short_ids, short_forms, word_ranges, strict=True):
            if len(short_form) > MAX_SHORT_FORM_LENGTH:
                continue
            offset = find_long_form_start(short_form, words[start:end])
            if offset is None or (is_whole and offset > 0):
                continue
            if word_flags[word_ids[start + offset]] & CONTENT_FLAGS:
                yield [short_id, *word_ids[start + offset : end]]


def count_definitions(workspace: Workspace, shard_index: int) -> None:
    """Save a shard's definitions. An example row is the short form, followed by the padded long form."""
    definitions = list(_generate_definitions(workspace, shard_index))
    examples = np.zeros((len(definitions), 1 + MAX_PHRASE_LENGTH), np.int32)
    for row, word_ids in zip(examples, definitions, strict=True):
        row[: len(word_ids)] = word_ids
    hashes = np.zeros(len(examples), np.uint64)
    for column in examples.T:
        hashes = combine_hashes(hashes, column)
    counts = KeyedSums.from_rows(hashes, np.ones(len(examples), np.int32), examples)
    workspace.get_shard(shard_index).save("definitions", counts)


def load_definitions(workspace: Workspace) -> Definitions:
    """Return the total of the results of `count_definitions`."""
    _, counts, examples = workspace.merge_keyed_sums("definitions")
    return Definitions(examples[:, 0], examples[:, 1:], counts)


def load_long_forms(workspace: Workspace) -> IntArray:
    """Return the long forms of several words, as zero-padded rows of word ids. Rows may repeat."""
    long_forms = load_definitions(workspace).long_forms
    return long_forms[long_forms[:, 1] != 0]
