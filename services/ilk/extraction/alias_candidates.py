"""Generate alias candidates: pairs of surface forms whose spellings suggest that they name one entity."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import IntEnum
from itertools import compress
from typing import NamedTuple

import numpy as np

from ilk.arrays import HashArray, IntArray, find_group_starts, pack_pairs, stored_as
from ilk.extraction.abbreviations import load_definitions
from ilk.extraction.context_counts import ContextType
from ilk.extraction.span_detector import get_last_words, slice_spans
from ilk.extraction.surface_forms import FORM_ROWS, FormTable
from ilk.languages import load_language
from ilk.languages.base import TokenFlag, has_any_flag
from ilk.languages.name_normalization import count_minus_signs, normalize_name
from ilk.languages.regional_spelling import generate_american_spellings
from ilk.storage.array_store import ArrayStore, StringArray
from ilk.storage.global_ids import hash_strings, search_sorted_bulk
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import MAX_PHRASE_LENGTH


class AliasRelation(IntEnum):
    """How a variant relates to its base. In all relations after PLURAL, the base is a short form."""

    SPELLING = 0  # Red Wings, RedWings; also Apple, apple
    NORMALIZED_FORM = 1  # both are one entry of the analyzer's dictionary
    REGIONAL_SPELLING = 2  # tumour, tumor
    LONG_FORM_VARIANT = 3  # ciclosporin, ciclosporine: nearly equal long forms of one abbreviation
    PLURAL = 4  # apples, apple
    LAST_WORDS = 5  # Barack Obama, Obama
    FIRST_WORDS = 6  # Ford Motor Company, Ford
    ACRONYM = 7  # General Motors, GM
    MIDDLE_NAME = 8  # John F. Kennedy, John Kennedy
    HYPERNYM = 9  # Hudson River, river: never an alias, but evidence for FIRST_WORDS
    SUFFIX_CHARACTER = 10  # one more character, in a script that has no spaces between a name's parts
    DEFINITION = 11  # "heart rate (HR)", if that is the abbreviation's most frequent definition
    MINORITY_DEFINITION = 12  # any other definition of an abbreviation


# In these relations, the variant is the full name of its base.
FULL_NAME_RELATIONS = (AliasRelation.LAST_WORDS, AliasRelation.ACRONYM, AliasRelation.DEFINITION)
SENSE_PREFIX_LENGTH = 7  # long forms of one abbreviation are variants if their words share this many letters


@stored_as("variants", "bases", "relations")
class AliasPairs(NamedTuple):
    """Pairs of form ids. The variant is the rarer spelling, the plural or the longer name."""

    variants: IntArray
    bases: IntArray
    relations: IntArray  # an AliasRelation for each pair


@stored_as("variants", "base_hashes", "relations")
class _BaseSpellings(NamedTuple):
    """Pairs whose base is a generated spelling, which may not occur in the corpus."""

    variants: IntArray
    base_hashes: HashArray
    relations: IntArray


type _Candidates = Iterator[tuple[AliasRelation, IntArray, IntArray]]  # relation, variants, bases


def _pair_equal_keys(keys: HashArray, form_ids: IntArray, form_counts: IntArray) -> tuple[IntArray, IntArray]:
    """Return (variants, bases): each form, paired with the two most frequent forms that have its key."""
    order = np.argsort(keys)
    equals_next = keys[order[1:]] == keys[order[:-1]]
    has_duplicate = (np.append(equals_next, False) | np.append(False, equals_next))[: len(order)]
    duplicate_rows = np.sort(order[has_duplicate])
    keys = keys[duplicate_rows]
    form_ids = form_ids[duplicate_rows]

    order = np.lexsort((-form_counts[form_ids], keys))
    group_starts = find_group_starts(keys[order])
    group_start_by_row = np.repeat(group_starts, np.diff(group_starts, append=len(order)))
    ranks = np.arange(len(order)) - group_start_by_row
    after_first = np.flatnonzero(ranks > 0)
    after_second = np.flatnonzero(ranks > 1)
    variant_rows = np.concatenate([after_first, after_second])
    base_rows = np.concatenate([group_start_by_row[after_first], group_start_by_row[after_second] + 1])
    return form_ids[order[variant_rows]], form_ids[order[base_rows]]


def _generate_acronyms(surface: str) -> list[str]:
    initials = [word[0] for word in surface.replace("-", " ").split()]
    acronyms = {"".join(filter(str.isupper, initials)), "".join(initials).upper()}
    return [acronym for acronym in acronyms if len(acronym) >= 2]


def generate_base_spellings(workspace: Workspace, rows: slice, partition: ArrayStore) -> None:
    """Save the hashes of the possible singulars, stems, American spellings and acronyms of forms `rows`.

    Also save each form's number of minus signs.
    """
    language = load_language(workspace.settings["language"])
    surfaces = workspace.common.load_strings("form.surfaces").get_range(rows.start, rows.stop)
    forms = list(enumerate(surfaces, rows.start))
    is_recurring = workspace.common.load_array("form.context_counts")[rows, ContextType.ALL] >= 2
    candidates = [
        (form_id, singular, AliasRelation.PLURAL)
        for form_id, surface in forms
        for singular in language.generate_singulars(surface)
    ]
    if language.code == "en":
        candidates += [
            (form_id, spelling, AliasRelation.REGIONAL_SPELLING)
            for form_id, surface in forms
            for spelling in generate_american_spellings(surface)
        ]
    if not language.is_cased:
        candidates += [
            (form_id, surface[:-1], AliasRelation.SUFFIX_CHARACTER)
            for form_id, surface in forms
            if len(surface) > 2 and not surface[-1].isascii()
        ]
    candidates += [
        (form_id, acronym, AliasRelation.ACRONYM)
        for form_id, surface in compress(forms, is_recurring.tolist())
        if " " in surface and surface[0].isupper()
        for acronym in _generate_acronyms(surface)
    ]
    variants, bases, relations = zip(*candidates, strict=True) if candidates else ((), (), ())
    base_hashes = hash_strings(StringArray.from_strings(bases))
    spellings = _BaseSpellings(np.array(variants, np.int64), base_hashes, np.array(relations, np.int8))
    partition.save("base_spellings", spellings)
    partition.save("minus_counts", np.fromiter(map(count_minus_signs, surfaces), np.uint8))


def _generate_spelling_pairs(workspace: Workspace, forms: FormTable) -> _Candidates:
    common = workspace.common
    form_ids = np.flatnonzero(forms.can_be_term)
    partitions = FORM_ROWS.get_partition_stores(workspace)
    minus_counts = np.concatenate([partition.load_array("minus_counts") for partition in partitions])
    name_hashes = common.load_array("form.folded.hashes")[form_ids] + minus_counts[form_ids]
    yield AliasRelation.SPELLING, *_pair_equal_keys(name_hashes, form_ids, forms.counts)

    normalized_hashes = common.load_array("word.normalized_hashes")
    word_ids = form_ids[form_ids < forms.word_count]
    word_ids = word_ids[normalized_hashes[word_ids] != 0]
    yield (
        AliasRelation.NORMALIZED_FORM,
        *_pair_equal_keys(normalized_hashes[word_ids], word_ids, forms.counts),
    )

    # If several forms have the same text, the one with the highest id represents them.
    surface_hashes = common.load_array("form.surfaces.hashes")[form_ids]
    order = np.argsort(surface_hashes)
    group_starts = find_group_starts(surface_hashes[order])
    distinct_hashes = surface_hashes[order[group_starts]]
    representatives = np.maximum.reduceat(form_ids[order], group_starts)
    is_representative = np.zeros(len(forms.counts), bool)
    is_representative[representatives] = True

    spellings = (partition.load_record("base_spellings", _BaseSpellings) for partition in partitions)
    variants, base_hashes, relations = map(np.concatenate, zip(*spellings, strict=True))
    hash_indices = search_sorted_bulk(distinct_hashes, base_hashes)
    for relation in map(AliasRelation, np.unique(relations).tolist()):
        is_match = (relations == relation) & (hash_indices >= 0) & is_representative[variants]
        yield relation, variants[is_match], representatives[hash_indices[is_match]]


def _group_long_forms(long_forms: dict[int, str]) -> dict[int, int]:
    """Map each form id in `long_forms` to the first one that differs only in spacing, case or endings."""
    first_id_by_key: dict[str, int] = {}
    first_ids = {}
    for form_id, surface in long_forms.items():
        words = map(normalize_name, re.split("[ -]", surface))
        prefixes = " ".join(word.removesuffix("s")[:SENSE_PREFIX_LENGTH] for word in words)
        keys = (normalize_name(surface), prefixes)
        first_ids[form_id] = next((first_id_by_key[key] for key in keys if key in first_id_by_key), form_id)
        for key in keys:
            first_id_by_key.setdefault(key, first_ids[form_id])
    return first_ids


def _generate_definition_pairs(workspace: Workspace, forms: FormTable) -> _Candidates:
    """Pair each abbreviation with its long forms, and the variants of a long form with each other."""
    definitions = load_definitions(workspace)
    long_ids = forms.find_form_ids(definitions.long_forms)
    rows = np.flatnonzero((long_ids >= 0) & forms.can_be_term[long_ids])
    # The more frequent long form comes first, and so wins a tie between two senses.
    rows = rows[np.lexsort((long_ids[rows], -forms.counts[long_ids[rows]], -definitions.counts[rows]))]
    counts_by_short_id: dict[int, dict[int, int]] = defaultdict(dict)
    for row in rows.tolist():
        counts_by_short_id[definitions.short_forms[row]][long_ids[row]] = definitions.counts[row]

    surfaces = workspace.common.load_strings("form.surfaces")
    pairs: dict[AliasRelation, list[tuple[int, int]]] = defaultdict(list)
    for short_id, counts in counts_by_short_id.items():
        sense_ids = _group_long_forms({long_id: surfaces.get_string(long_id) for long_id in counts})
        sense_counts: Counter[int] = Counter()
        for long_id, sense_id in sense_ids.items():
            sense_counts[sense_id] += counts[long_id]
        [(main_sense_id, _)] = sense_counts.most_common(1)
        for long_id, sense_id in sense_ids.items():
            is_main = sense_id == main_sense_id
            relation = AliasRelation.DEFINITION if is_main else AliasRelation.MINORITY_DEFINITION
            pairs[relation].append((long_id, short_id))
            if long_id != sense_id:
                pairs[AliasRelation.LONG_FORM_VARIANT].append((long_id, sense_id))
    for relation, relation_pairs in pairs.items():
        variants, bases = np.array(relation_pairs, np.int64).T
        yield relation, variants, bases


def _generate_short_form_pairs(forms: FormTable, lowercase_ids: IntArray) -> _Candidates:
    """Pair each name with its parts. A name with a number has no short form: iPhone 14 is not iPhone."""
    words = forms.phrases.words
    form_ids = forms.word_count + np.arange(len(words))
    is_name_word = has_any_flag(forms.flags[words], TokenFlag.NAME | TokenFlag.PARTICLE)
    is_plain_name = (is_name_word | (words == 0)).all(axis=1) & (forms.counts[form_ids] > 0)
    words = words[is_plain_name]
    form_ids = form_ids[is_plain_name]
    lengths = np.count_nonzero(words, axis=1)
    for kept_count in (1, 2):
        rows = lengths > kept_count
        suffixes = slice_spans(words[rows], lengths[rows] - kept_count, lengths[rows])
        yield AliasRelation.LAST_WORDS, form_ids[rows], forms.find_form_ids(suffixes)
    for dropped_count in (1, 2):
        rows = lengths > dropped_count
        prefixes = slice_spans(words[rows], 0, lengths[rows] - dropped_count)
        yield AliasRelation.FIRST_WORDS, form_ids[rows], forms.find_form_ids(prefixes)
    yield AliasRelation.HYPERNYM, form_ids, lowercase_ids[get_last_words(words)]
    has_middle_name = lengths == 3
    outer_words = np.pad(words[has_middle_name][:, [0, 2]], ((0, 0), (0, MAX_PHRASE_LENGTH - 2)))
    yield AliasRelation.MIDDLE_NAME, form_ids[has_middle_name], forms.find_form_ids(outer_words)


def generate_alias_candidates(workspace: Workspace) -> None:
    """Save all candidate pairs, sorted by variant and then by base. A pair keeps its first relation."""
    common = workspace.common
    forms = FormTable(workspace)
    candidates = [
        (variants, bases, np.full(len(bases), relation, np.int8))
        for relation, variants, bases in (
            *_generate_definition_pairs(workspace, forms),
            *_generate_spelling_pairs(workspace, forms),
            *_generate_short_form_pairs(forms, common.load_array("word.lowercase_ids")),
        )
    ]
    variants, bases, relations = map(np.concatenate, zip(*candidates, strict=True))
    is_valid = (bases >= 0) & forms.can_be_term[bases]
    variants, bases, relations = (column[is_valid] for column in (variants, bases, relations))
    keys, first_rows = np.unique(pack_pairs(variants, bases), return_index=True)
    is_in_pair = np.zeros(len(forms.counts), bool)
    is_in_pair[variants] = True
    is_in_pair[bases] = True
    common.save("form.is_in_pair", is_in_pair)
    common.save("alias_pair_keys", keys)
    common.save("alias_pairs", AliasPairs(variants[first_rows], bases[first_rows], relations[first_rows]))


def find_pair_indices(workspace: Workspace, variants: IntArray, bases: IntArray) -> IntArray:
    """Return the index of each (variant, base) among the candidate pairs, or -1."""
    return search_sorted_bulk(workspace.common.load_array("alias_pair_keys"), pack_pairs(variants, bases))
