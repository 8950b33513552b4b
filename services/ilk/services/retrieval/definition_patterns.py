"""Lexical patterns that find the definitions and hypernyms of terms in a shard's text.

A position is an index into the shard's token stream.
"""

from typing import NamedTuple, Self

import numpy as np

from ilk.arrays import BoolArray, IntArray, expand_ranges, find_group_starts, find_true_runs
from ilk.extraction.coordination_lists import CoordinationLists, mask_outside_brackets
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.text_index.tokens import TokenStream

# These limits count tokens.
MAX_DEFINITION_LENGTH = 14
MAX_PARENTHETICAL_LENGTH = 40  # of brackets that are skipped between a subject and its copula
MAX_SUBJECT_OFFSET = 3  # from the sentence boundary to X, in "X is ..."
MAX_INVERTED_SUBJECT_OFFSET = 10  # from the first token to X, in "The HYPERNYM of Y is X"
MAX_HYPERNYM_OFFSET = 2  # from the start of a definition to its noun phrase

# A list that names its class is more reliable than a noun that is merely close, so it counts this many times.
LIST_HYPERNYM_WEIGHT = 2

NAME_FLAGS = TokenFlag.NAME | TokenFlag.PROPER


class FeaturePairs(NamedTuple):
    """Parallel arrays with one element for each occurrence of a feature with a term."""

    features: IntArray
    terms: IntArray


class Definitions(NamedTuple):
    """Parallel positions of each defined term and of the first token of its definition."""

    subjects: IntArray
    starts: IntArray

    @classmethod
    def concatenate(cls, *parts: Definitions) -> Self:
        subjects, starts = zip(*parts, strict=True)
        return cls(np.concatenate(subjects), np.concatenate(starts))


class _HypernymPositions(NamedTuple):
    """Parallel positions of each hypernym and of the term that is an instance of it."""

    hypernyms: IntArray
    instances: IntArray


def _find_copula_definitions(tokens: TokenStream) -> Definitions:
    """Match "X is ..." at the start of a sentence.

    If the sentence follows a title that is a single term, it also defines that term.
    """
    positions = np.flatnonzero(mask_outside_brackets(tokens, MAX_PARENTHETICAL_LENGTH))
    # Indices into `positions` of the first copula in each sentence.
    copula_indices = np.flatnonzero(has_any_flag(tokens.flags[positions], TokenFlag.COPULA))
    copula_indices = copula_indices[find_group_starts(tokens.sentence_indices[positions[copula_indices]])]
    copulas = positions[copula_indices]
    sentences = tokens.sentence_indices[copulas]
    starts = copulas + 1

    subjects = positions[copula_indices - 1]
    has_subject = has_any_flag(tokens.flags[subjects], CONTENT_FLAGS)
    has_subject &= subjects - tokens.boundary_positions[sentences] <= MAX_SUBJECT_OFFSET

    previous_sentences = np.maximum(sentences - 1, 0)
    titles = tokens.boundary_positions[previous_sentences] + 1
    has_title = tokens.sentences.is_title[previous_sentences] & (sentences > 0)
    has_title &= has_any_flag(tokens.flags[titles], CONTENT_FLAGS)
    has_title &= (tokens.ids[titles + 1] == 0) | has_any_flag(
        tokens.flags[titles + 1], TokenFlag.OPEN_BRACKET
    )
    return Definitions.concatenate(
        Definitions(subjects[has_subject], starts[has_subject]),
        Definitions(titles[has_title], starts[has_title]),
    )


def _match_flags(tokens: TokenStream, starts: IntArray, *pattern: TokenFlag) -> BoolArray:
    """Return whether the consecutive tokens from each of `starts` have the flags of `pattern`."""
    matches = [
        has_any_flag(tokens.flags.take(starts + offset, mode="clip"), flags)
        for offset, flags in enumerate(pattern)
    ]
    return np.logical_and.reduce(matches)


def _find_name_definitions(tokens: TokenStream) -> Definitions:
    """Match "X, the HYPERNYM", "X (HYPERNYM)" and "The HYPERNYM of Y is X", where X is a name."""
    names = np.flatnonzero(tokens.has_flag(NAME_FLAGS))
    has_appositive = _match_flags(tokens, names + 1, TokenFlag.COMMA, TokenFlag.DETERMINER, TokenFlag.COMMON)
    has_parenthetical = _match_flags(
        tokens, names + 1, TokenFlag.OPEN_BRACKET, TokenFlag.COMMON, TokenFlag.CLOSE_BRACKET
    )

    follows_copula = _match_flags(tokens, names - 1, TokenFlag.COPULA)
    is_modifier = _match_flags(tokens, names + 1, CONTENT_FLAGS | TokenFlag.POSSESSIVE)
    complements = names[follows_copula & ~is_modifier]
    sentence_starts = tokens.boundary_positions[tokens.sentence_indices[complements]] + 1
    is_inverted = complements - sentence_starts <= MAX_INVERTED_SUBJECT_OFFSET
    is_inverted &= _match_flags(tokens, sentence_starts, TokenFlag.DETERMINER, TokenFlag.COMMON)
    return Definitions.concatenate(
        Definitions(names[has_appositive], names[has_appositive] + 2),  # from the determiner
        Definitions(names[has_parenthetical], names[has_parenthetical] + 1),  # from the bracket
        Definitions(complements[is_inverted], sentence_starts[is_inverted]),
    )


def find_definitions(tokens: TokenStream) -> Definitions:
    """Return the matches of all definition patterns."""
    return Definitions.concatenate(_find_copula_definitions(tokens), _find_name_definitions(tokens))


def extract_definition_words(tokens: TokenStream, definitions: Definitions) -> FeaturePairs:
    """Pair each defined term with the content words and predicates of its definition."""
    sentence_ends = tokens.boundary_positions[tokens.sentence_indices[definitions.starts - 1] + 1]
    ends = np.minimum(definitions.starts + MAX_DEFINITION_LENGTH, sentence_ends)
    positions, definition_indices = expand_ranges(definitions.starts, ends)
    is_word = has_any_flag(tokens.flags[positions], CONTENT_FLAGS | TokenFlag.PREDICATE)
    subjects = definitions.subjects[definition_indices[is_word]]
    return FeaturePairs(tokens.ids[positions[is_word]], tokens.ids[subjects])


def _find_definition_hypernyms(tokens: TokenStream, definitions: Definitions) -> _HypernymPositions:
    """Match "X is a small HYPERNYM": the run of content words after a determiner or an opening bracket."""
    run_starts, run_ends = find_true_runs(tokens.has_flag(CONTENT_FLAGS))
    next_runs = np.searchsorted(run_starts, definitions.starts)
    is_noun_phrase = has_any_flag(
        tokens.flags[definitions.starts], TokenFlag.DETERMINER | TokenFlag.OPEN_BRACKET
    )
    is_noun_phrase &= next_runs < len(run_starts)
    subjects = definitions.subjects[is_noun_phrase]
    starts = definitions.starts[is_noun_phrase]
    next_runs = next_runs[is_noun_phrase]

    is_close = run_starts[next_runs] - starts <= MAX_HYPERNYM_OFFSET
    is_close &= tokens.sentence_indices[run_starts[next_runs]] == tokens.sentence_indices[starts]
    close_runs = next_runs[is_close]
    hypernyms, definition_indices = expand_ranges(run_starts[close_runs], run_ends[close_runs])
    return _HypernymPositions(hypernyms, subjects[is_close][definition_indices])


def _find_preceding_hypernyms(tokens: TokenStream, is_cased: bool) -> _HypernymPositions:
    """Match "the HYPERNYM X", as in "the planet Mars"."""
    names = np.flatnonzero(tokens.has_flag(NAME_FLAGS))
    has_linking_token = has_any_flag(tokens.flags[names - 1], TokenFlag.APPOSITIVE | TokenFlag.QUOTE)
    hypernyms = names - 1 - has_linking_token
    if not is_cased:
        return _HypernymPositions(hypernyms, names)
    # Without a tagger, only the preceding token distinguishes a noun from a verb.
    noun_cues = TokenFlag.DETERMINER | CONTENT_FLAGS | TokenFlag.POSSESSIVE
    has_noun_cue = has_any_flag(tokens.flags[hypernyms - 1], noun_cues)
    return _HypernymPositions(hypernyms[has_noun_cue], names[has_noun_cue])


def _find_list_hypernyms(lists: CoordinationLists) -> _HypernymPositions:
    """Match "HYPERNYMs such as X and Y" and "X, Y and other HYPERNYMs"."""
    hypernyms = np.repeat(lists.hypernym_positions, np.diff(lists.offsets))
    has_hypernym = hypernyms > 0
    return _HypernymPositions(hypernyms[has_hypernym], lists.item_positions[has_hypernym])


def extract_hypernyms(
    tokens: TokenStream,
    definitions: Definitions,
    coordination_lists: CoordinationLists,
    is_noun: BoolArray,
    is_cased: bool,
) -> FeaturePairs:
    """Pair each term with the common nouns that name its class. `is_noun` is indexed by token id."""
    matches = []
    for hypernyms, instances in (
        _find_definition_hypernyms(tokens, definitions),
        _find_preceding_hypernyms(tokens, is_cased),
    ):
        is_noun_match = is_noun[tokens.ids[hypernyms]]
        matches.append(_HypernymPositions(hypernyms[is_noun_match], instances[is_noun_match]))
    matches += [_find_list_hypernyms(coordination_lists)] * LIST_HYPERNYM_WEIGHT

    hypernyms = np.concatenate([match.hypernyms for match in matches])
    instances = np.concatenate([match.instances for match in matches])
    is_valid = has_any_flag(tokens.flags[hypernyms], TokenFlag.COMMON)
    is_valid &= has_any_flag(tokens.flags[instances], CONTENT_FLAGS)
    return FeaturePairs(tokens.ids[hypernyms[is_valid]], tokens.ids[instances[is_valid]])


def add_phrase_words(pairs: FeaturePairs, phrase_ends: IntArray, token_flags: IntArray) -> FeaturePairs:
    """Also count a phrase as its first and last word, so that "capital city" matches "state capital".

    For a name, only the last word counts, because it may be the hypernym: "Hudson River".
    phrase_ends is (token_id_count, 2): the term ids of each phrase's first and last word, or 0.
    """
    end_words = phrase_ends[pairs.features]
    is_name = ~has_any_flag(token_flags[pairs.features], TokenFlag.COMMON)
    end_words[is_name, 0] = 0
    pair_indices, end_indices = np.nonzero(end_words)
    return FeaturePairs(
        np.append(pairs.features, end_words[pair_indices, end_indices]),
        np.append(pairs.terms, pairs.terms[pair_indices]),
    )
