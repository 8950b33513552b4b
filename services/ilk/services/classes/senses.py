"""Find the classes of a term by any method, and describe each: label, member names, seeds and evidence.

A *sense* is one class of a term, as a reply shows it, and its *label* is the name that is displayed for it.
`raw_lists` defines entries, items and domains, and `ilk.services.classes` the methods.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ilk.arrays import IntArray, KeyedSums, pack_pairs, unpack_pairs
from ilk.languages.base import TokenFlag, has_any_flag
from ilk.parsers.parsed_document import LAST_SENTENCE_PATTERN
from ilk.services.classes.baselines import find_baseline_classes
from ilk.services.classes.kernels import select_top_lists
from ilk.services.classes.list_index import DecodedList, ListIndex, ListSample, MatchingLists
from ilk.services.classes.options import SenseOptions
from ilk.services.classes.raw_lists import SemanticClass, select_top_nonzero
from ilk.services.classes.sense_candidates import CandidateBuilder
from ilk.services.classes.sense_models import load_shipped_models
from ilk.services.classes.sense_ranker import select_classes
from ilk.storage.index_version import IndexVersion

EXPANSION_SEED_COUNT = 5
LABELING_MEMBER_COUNT = 10  # the top members, whose lists give the class label and the spellings
MATCHED_MEMBER_COUNT = 30  # the top members, by which a class is recognized in a list
LIST_LENGTH_SMOOTHING = 2  # in the score of a supporting list

# "Such as" states a hypernym, whereas a heading only may be one.
SENTENCE_HYPERNYM_WEIGHT = 3
# A common noun is more likely to name a class than a title is.
NON_NOUN_HEADING_WEIGHT = 0.5
MAX_LABEL_LENGTH = 36  # bytes, including the terminator
FALLBACK_LABEL_MEMBER_COUNT = 3


class Sense(NamedTuple):
    """One class of a term. senses.proto documents the fields."""

    label: str
    members: list[tuple[str, float]]  # names and scores
    seeds: list[str]
    evidence_lists: list[DecodedList]
    list_count: int
    domain_count: int


class TermSenses(NamedTuple):
    term: str  # as the corpus writes it
    senses: list[Sense]  # by descending domain count
    list_count: int
    notice: str


def _assign_supporting_lists(
    list_index: ListIndex, sample: ListSample, classes: Sequence[SemanticClass]
) -> list[IntArray]:
    """Assign each list of `sample` to the class with the most members in it, or to all that tie.

    Returns, for each class, the row indices in `sample` of its lists, best first.
    """
    if not classes:
        return []
    # (class_count, list_count): how many of each class's top members each list holds.
    hit_counts = np.array(
        [
            list_index.count_hits(sample, semantic_class.items[:MATCHED_MEMBER_COUNT])
            for semantic_class in classes
        ]
    )
    is_best_class = hit_counts == hit_counts.max(axis=0)
    # Hits times precision (hits / length), so a list must hold many members and little else to score high.
    scores = hit_counts**2 / (sample.list_lengths + LIST_LENGTH_SMOOTHING) * is_best_class
    return [select_top_nonzero(class_scores, len(class_scores)) for class_scores in scores]


def _choose_spellings(list_index: ListIndex, list_ids: IntArray, items: IntArray) -> IntArray:
    """Return each item's most frequent entry in the lists `list_ids`.

    For example, that is "Apple" beside IBM, and "apple" beside pear.
    """
    list_entries, _ = list_index.lists.entry_rows.gather_rows(list_ids)
    item_indices = list_index.locate_items(items, list_index.entry_items[list_entries])
    is_member = item_indices >= 0
    pairs = pack_pairs(item_indices[is_member], list_index.map_to_terms(list_entries[is_member]))
    pair_counts = KeyedSums.from_rows(pairs, np.ones(len(pairs), np.int32))
    # The last assignment to an index wins: the most frequent entry and, in a tie, the lowest entry id.
    ascending_order = np.lexsort((-pair_counts.keys, pair_counts.sums))
    indices, entries = unpack_pairs(pair_counts.keys[ascending_order])
    spellings = items.copy()
    spellings[indices] = entries
    return spellings


def _find_class_label(list_index: ListIndex, members: IntArray, matches: MatchingLists) -> str:
    """Return the best supported heading of the lists that match `members`, or "" if there is none."""
    has_heading = list_index.lists.headings[matches.list_ids] > 0  # entry id 0 is no heading
    is_in_sentence = list_index.lists.patterns[matches.list_ids] <= LAST_SENTENCE_PATTERN
    list_scores = matches.scores * has_heading * np.where(is_in_sentence, SENTENCE_HYPERNYM_WEIGHT, 1)
    headings, support = list_index.compute_heading_support(*select_top_lists(matches.list_ids, list_scores))

    # A heading that is no term gets term id 0, the sentence boundary, which is not a common noun.
    heading_terms = np.where(headings < list_index.term_count, headings, 0)
    is_common_noun = has_any_flag(list_index.lexicon.token_flags[heading_terms], TokenFlag.COMMON)
    is_short = list_index.get_name_lengths(headings) <= MAX_LABEL_LENGTH
    support *= np.where(is_common_noun, 1, NON_NOUN_HEADING_WEIGHT) * is_short
    support *= ~np.isin(headings, members)
    return list_index.get_name(int(headings[support.argmax()])) if support.any() else ""


def _format_fallback_label(member_names: Sequence[str]) -> str:
    label = ", ".join(member_names[:FALLBACK_LABEL_MEMBER_COUNT])
    return f"{label}…" if len(member_names) > FALLBACK_LABEL_MEMBER_COUNT else label


def _describe_class(
    list_index: ListIndex,
    sample: ListSample,
    semantic_class: SemanticClass,
    supporting_rows: IntArray,
    ambiguous_items: IntArray,
    options: SenseOptions,
) -> Sense:
    """Return the Sense of a class. `ambiguous_items` are the query term and the other classes' members."""
    items, scores = semantic_class
    matches = list_index.find_matching_lists(items[:LABELING_MEMBER_COUNT].astype(np.int32))
    top_list_ids, _ = select_top_lists(matches.list_ids, matches.scores)
    named_count = max(options.max_members, MATCHED_MEMBER_COUNT)
    entries = _choose_spellings(list_index, top_list_ids, items[:named_count])
    names = [list_index.get_name(entry) for entry in entries.tolist()]

    # An ambiguous seed would cause semantic drift in an expansion, so those come last.
    term_indices = np.flatnonzero(entries < list_index.term_count)
    is_ambiguous = np.isin(items[term_indices], ambiguous_items)
    seed_indices = term_indices[np.argsort(is_ambiguous, kind="stable")][:EXPANSION_SEED_COUNT]

    # The evidence is the best list of each domain.
    _, first_indices = np.unique(sample.domains[supporting_rows], return_index=True)
    evidence_rows = supporting_rows[np.sort(first_indices)][: options.max_evidence_lists]
    return Sense(
        label=_find_class_label(list_index, items, matches) or _format_fallback_label(names),
        members=list(zip(names[: options.max_members], scores.tolist(), strict=False)),
        seeds=[names[index] for index in seed_indices],
        evidence_lists=[
            list_index.decode_list(list_id) for list_id in sample.list_ids[evidence_rows].tolist()
        ],
        list_count=len(supporting_rows),
        domain_count=len(first_indices),
    )


def find_senses(version: IndexVersion, name: str, options: SenseOptions) -> TermSenses:
    """Return the classes of the term or list item `name`. Raises NotFoundError if the corpus lacks it."""
    list_index = version.get_component(ListIndex)
    entry = list_index.resolve_entry(name)
    query_item = int(list_index.entry_items[entry])
    sample = list_index.sample_lists(query_item, options.max_sampled_lists)
    if options.method == "fused":
        builder = CandidateBuilder(version, query_item, sample)
        classes = select_classes(
            builder, builder.build_candidates(), load_shipped_models(), options.max_members
        )
    else:
        classes = find_baseline_classes(list_index, query_item, sample, options)

    senses = []
    rows_by_class = _assign_supporting_lists(list_index, sample, classes)
    for semantic_class, rows in zip(classes, rows_by_class, strict=True):
        other_members = [
            other.items[:MATCHED_MEMBER_COUNT] for other in classes if other is not semantic_class
        ]
        ambiguous_items = np.concatenate([[query_item], *other_members])
        senses.append(_describe_class(list_index, sample, semantic_class, rows, ambiguous_items, options))
    senses.sort(key=lambda sense: -sense.domain_count)

    term = list_index.get_name(entry)
    list_count = len(list_index.item_postings.get_row(query_item))
    notice = ""
    if not list_count:
        consequence = "so its class comes from its contexts alone" if senses else "so it has no classes"
        notice = f'"{term}" is in this corpus but in no list, {consequence}.'
    return TermSenses(term, senses, list_count, notice)
