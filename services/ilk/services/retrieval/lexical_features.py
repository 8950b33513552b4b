"""Build the features that come from a term's name and grammatical usage, and not from its context words."""

import re
from array import array
from collections.abc import Iterable, Iterator

import numpy as np
import xxhash

from ilk.arrays import FloatArray, IntArray, make_batch_slices
from ilk.extraction.context_counts import ContextType
from ilk.extraction.overlapping_terms import DOMINANCE, EXPECTED_MENTIONS, SCORED_MENTIONS
from ilk.extraction.term_ids import load_term_counts
from ilk.features.matrix_builder import build_term_feature_matrix
from ilk.features.pair_counts import make_feature_keys, pack_pair_counts
from ilk.languages import load_language
from ilk.languages.base import TokenFlag, has_any_flag
from ilk.services.retrieval.feature_groups import ADJACENT, COMPOUNDS, LEXICAL_VALUE_SCALE, SPELLING
from ilk.storage.array_store import StringArray
from ilk.storage.global_ids import hash_strings
from ilk.storage.sorted_runs import make_memory_run
from ilk.storage.workspace import Workspace

NAMES_PER_BATCH = 10_000

SPELLING_FEATURES_PER_NAME = 4
SUFFIX_LENGTH = 3  # characters; one in an uncased script
UNCASED_WORD_LENGTH = 2  # characters that stand in for the first or last word in an uncased script
MAX_TAG_WORD_COUNT = 3  # longer names share the "tag" feature of this word count

MAX_UNSPACED_COMPOUND_LENGTH = 16  # characters; a longer name without spaces is not split
COMPOUND_RATE_SMOOTHING = 0.5

# The "words" and "characters" features reach 1 at these counts.
MAX_SPACE_COUNT = 3
MAX_CHARACTER_COUNT = 16

# The stored name of each feature that is the fraction of a term's mentions in one type of context.
CONTEXT_RATE_FEATURES = {
    "trusted": ContextType.RELIABLE_CASE,
    "closed": ContextType.RIGHT_BOUNDARY,
    "opened": ContextType.LEFT_BOUNDARY,
    "nominal": ContextType.NOMINAL,
    "determined": ContextType.AFTER_DETERMINER,
    "verbal": ContextType.AFTER_VERB_CUE,
    "possessing": ContextType.BEFORE_POSSESSIVE,
    "listed": ContextType.LIST_ITEM,
}

_DIGITS = re.compile(r"\d+")


def _extract_spelling_features(names: list[str], tags: list[int], is_cased: bool) -> list[str]:
    """Return SPELLING_FEATURES_PER_NAME strings for each name. Their hashes are part of the index."""
    features: list[str] = []
    for name, tag in zip(names, tags, strict=True):
        masked_name = name if name.isalpha() else _DIGITS.sub("0", name)
        words = masked_name.replace("-", " ").split() or [masked_name]
        if is_cased:
            suffix = masked_name[-SUFFIX_LENGTH:]
            last_word = words[-1].lower()
            first_word = words[0].lower()
        else:
            suffix = masked_name[-1]
            last_word = masked_name[-UNCASED_WORD_LENGTH:]
            first_word = masked_name[:UNCASED_WORD_LENGTH]
        word_count = min(len(words), MAX_TAG_WORD_COUNT)
        features += (f"end {suffix}", f"tag {tag} {word_count}", f"last {last_word}", f"first {first_word}")
    return features


def build_spelling_matrix(workspace: Workspace) -> None:
    """Build the matrix of the SPELLING group."""
    output = workspace.output
    is_cased = load_language(workspace.settings["language"]).is_cased
    all_terms = np.arange(1, len(load_term_counts(workspace)))  # id 0 is the sentence boundary
    runs = []
    for batch in make_batch_slices(len(all_terms), NAMES_PER_BATCH):
        terms = all_terms[batch]
        names = output.load_strings("symbol.names").get_range(terms[0], terms[-1] + 1)
        tags = output.load_array("symbol.tags")[terms].tolist()
        features = _extract_spelling_features(names, tags, is_cased)
        feature_keys = make_feature_keys(hash_strings(StringArray.from_strings(features)))
        packed_pairs = pack_pair_counts(feature_keys, np.repeat(terms, SPELLING_FEATURES_PER_NAME))
        runs.append(make_memory_run(packed_pairs))
    build_term_feature_matrix(workspace, SPELLING, runs)


def _generate_splits(names: Iterable[str], uses_spaces: bool) -> Iterator[tuple[str, str]]:
    """Yield every (prefix, suffix) split of each name: between words, or between unspaced characters."""
    for name in names:
        if " " in name:
            words = name.split()
            for split_index in range(1, len(words)):
                yield " ".join(words[:split_index]), " ".join(words[split_index:])
        elif not uses_spaces and not name.isascii() and len(name) <= MAX_UNSPACED_COMPOUND_LENGTH:
            for split_index in range(1, len(name)):
                yield name[:split_index], name[split_index:]


def _build_compound_matrices(workspace: Workspace, uses_spaces: bool) -> tuple[IntArray, IntArray]:
    """Build the matrices of the COMPOUNDS and ADJACENT groups from the terms inside longer terms.

    Returns the term ids of the prefix and of the suffix of each split. 0 stands for a part that is no term.
    """
    spellings = workspace.output.load_strings("spelling.names").to_list()
    spelling_terms = workspace.output.load_array("spelling.terms").tolist()
    term_by_spelling = dict(zip(spellings, spelling_terms, strict=True))

    # Flat sequences of pairs, which take far less memory than lists of tuples.
    hash_term_pairs = array("Q")
    prefix_suffix_pairs = array("Q")
    for prefix, suffix in _generate_splits(term_by_spelling, uses_spaces):
        prefix_term = term_by_spelling.get(prefix, 0) if len(prefix) > 1 else 0
        suffix_term = term_by_spelling.get(suffix, 0) if len(suffix) > 1 else 0
        if prefix_term:
            feature = f"_ {_DIGITS.sub('0', suffix)}"
            hash_term_pairs.extend((xxhash.xxh3_64_intdigest(feature.encode()), prefix_term))
        if suffix_term:
            feature = f"{prefix} _"
            hash_term_pairs.extend((xxhash.xxh3_64_intdigest(feature.encode()), suffix_term))
        if prefix_term or suffix_term:
            prefix_suffix_pairs.extend((prefix_term, suffix_term))

    feature_hashes, terms = np.asarray(hash_term_pairs).reshape(-1, 2).T
    compound_pairs = pack_pair_counts(make_feature_keys(feature_hashes), terms)
    build_term_feature_matrix(workspace, COMPOUNDS, [make_memory_run(compound_pairs)])

    prefix_terms, suffix_terms = np.array(prefix_suffix_pairs, np.int64).reshape(-1, 2).T
    both_are_terms = (prefix_terms > 0) & (suffix_terms > 0)
    adjacent_pairs = pack_pair_counts(prefix_terms[both_are_terms], suffix_terms[both_are_terms])
    build_term_feature_matrix(workspace, ADJACENT, [make_memory_run(adjacent_pairs)])
    return prefix_terms, suffix_terms


def _compute_compound_rates(part_terms: IntArray, term_counts: IntArray) -> FloatArray:
    """Return how often each term is in `part_terms`, scaled to [0, 1) relative to its frequency."""
    counts = np.bincount(part_terms, minlength=len(term_counts))
    return counts / (counts + COMPOUND_RATE_SMOOTHING * np.sqrt(term_counts) + COMPOUND_RATE_SMOOTHING)


def build_lexical_features(workspace: Workspace) -> None:
    """Build the compound matrices, and a dense table of lexical features with values from 0 to 1.

    The table is "trait.values", shape (term_count, feature_count), and "trait.names" names its columns.
    The names are also inputs of the ranker.
    """
    output = workspace.output
    is_cased = load_language(workspace.settings["language"]).is_cased
    term_counts = load_term_counts(workspace)
    names = output.load_strings("symbol.names").get_range(0, len(term_counts))
    token_flags = output.load_array("symbol.roles")[: len(term_counts)]
    context_counts = workspace.common.load_array("term.uses")
    prefix_terms, suffix_terms = _build_compound_matrices(workspace, uses_spaces=is_cased)
    space_counts = np.array([min(name.count(" "), MAX_SPACE_COUNT) for name in names])
    character_counts = np.array([min(len(name), MAX_CHARACTER_COUNT) for name in names])
    termhood_sums = workspace.common.load_array("term.termhood_sums")
    scored_counts = termhood_sums[:, SCORED_MENTIONS]
    mean_termhood = termhood_sums[:, EXPECTED_MENTIONS] / np.maximum(scored_counts, 1)

    context_rates = {
        feature_name: context_counts[:, context_type] / (term_counts + 1)
        for feature_name, context_type in CONTEXT_RATE_FEATURES.items()
    }
    features = context_rates | {
        # How often it starts or ends a longer term, which tells a manufacturer from its models.
        "opens": _compute_compound_rates(prefix_terms, term_counts),
        "closes": _compute_compound_rates(suffix_terms, term_counts),
        "plural": output.load_array("term.plural_shares"),  # the fraction of its mentions in the plural
        "titled": context_counts[:, ContextType.TITLE] > 0,  # it is the whole title of a document
        "named": has_any_flag(token_flags, TokenFlag.NAME),  # it is a proper name
        "capitals": np.array([name.isupper() for name in names]),
        "digits": np.array([_DIGITS.search(name) is not None for name in names]),
        "words": space_counts / MAX_SPACE_COUNT,
        "characters": (character_counts / MAX_CHARACTER_COUNT) ** 0.5,
        # These four are 0 for a term that the termhood model did not score, as in an index of format 1.
        "termhood": np.sqrt(mean_termhood),
        "dominance": termhood_sums[:, DOMINANCE] / np.maximum(scored_counts, 1),
        "scored": scored_counts > 0,
        "overlapping": workspace.common.load_array("term.overlapping_counts") / np.maximum(term_counts, 1),
    }
    values: FloatArray = np.column_stack(list(features.values()))
    output.save("trait.names", StringArray.from_strings(list(features)))
    output.save("trait.values", np.round(values * LEXICAL_VALUE_SCALE).astype(np.uint8))
