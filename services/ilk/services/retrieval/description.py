"""Turn a ranking of term ids into what a reply shows: the label, attributes, entities and evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ilk.arrays import IntArray
from ilk.features.query import ExpansionQuery
from ilk.services.retrieval.class_labels import find_attributes, find_label
from ilk.services.retrieval.evidence import Snippet, find_snippets
from ilk.storage.index_version import IndexVersion
from ilk.text_index.lexicon import Lexicon
from ilk.text_index.sentence_store import SentenceStore

MIN_MERGEABLE_TERMS = 60  # this many top terms may be merged, even if fewer were accepted


class Entity(NamedTuple):
    """One or more ranked terms that name the same thing within a class, such as Rangers and Texas Rangers."""

    rank: int  # the index of its best term in the ranking
    spellings: list[str]  # its name, then its aliases
    frequency: int
    is_case_sensitive: bool


class CompetingClass(NamedTuple):
    """A nearby class that the scoring service separated from the query's class."""

    label: str
    member_names: list[str]


class ClassDescription(NamedTuple):
    label: str
    attributes: IntArray
    attribute_names: list[str]
    competing_classes: list[CompetingClass]
    entities: list[Entity]
    evidence: list[list[Snippet]]  # parallel to `entities`, or empty if none was requested


def _find_root(parents: dict[int, int], index: int) -> int:
    while index in parents:
        index = parents[index]
    return index


def _link_short_names(lexicon: Lexicon, terms: IntArray, hidden_count: int) -> dict[int, int]:
    """Return a union-find forest over the indices of `terms`, in which each root is the lowest of its tree.

    The first `hidden_count` terms are hidden. A short name joins only its best-ranked longer name, so it
    never connects two longer ones.
    """
    term_list = terms.tolist()
    hidden_terms = set(term_list[:hidden_count])
    # A hidden term that is also ranked joins the tree of index 0, which is hidden.
    parents = {index: 0 for index in range(hidden_count, len(term_list)) if term_list[index] in hidden_terms}
    # In reverse, so that the first index of a repeated term wins.
    unlinked_indices = dict(zip(reversed(term_list), reversed(range(len(term_list))), strict=True))

    short_terms, long_indices = lexicon.shorter_terms.gather_rows(terms)
    for short_term, long_index in zip(short_terms.tolist(), long_indices.tolist(), strict=True):
        if short_term in unlinked_indices:
            short_root = _find_root(parents, unlinked_indices.pop(short_term))
            long_root = _find_root(parents, long_index)
            if short_root != long_root:
                parents[max(short_root, long_root)] = min(short_root, long_root)
    return parents


def _group_ranked_terms(
    lexicon: Lexicon, ranked_terms: IntArray, accepted_count: int, hidden_terms: IntArray, entity_count: int
) -> list[list[int]]:
    """Return the top `entity_count` entities, best first, each as its indices in `ranked_terms`.

    The other names of a hidden term are left out with it.
    """
    hidden_count = len(hidden_terms)
    hidden_set = set(hidden_terms.tolist())
    mergeable_count = max(accepted_count, MIN_MERGEABLE_TERMS)
    linked_terms = np.concatenate([hidden_terms, ranked_terms[:mergeable_count]])
    parents = _link_short_names(lexicon, linked_terms, hidden_count)

    ranks_by_root: dict[int, list[int]] = {}
    for rank, term in enumerate(ranked_terms.tolist()):
        if len(ranks_by_root) == entity_count and rank >= mergeable_count:
            break
        root = _find_root(parents, hidden_count + rank)
        if root < hidden_count or term in hidden_set:
            continue
        if root in ranks_by_root or len(ranks_by_root) < entity_count:
            ranks_by_root.setdefault(root, []).append(rank)
    return list(ranks_by_root.values())


def _build_entities(lexicon: Lexicon, ranked_terms: IntArray, rank_groups: list[list[int]]) -> list[Entity]:
    """Merge the spellings and frequencies of the terms in each of `rank_groups`."""
    max_rank = max(map(max, rank_groups), default=0)
    terms = ranked_terms[: max_rank + 1]
    spellings = lexicon.get_spellings(terms)
    frequencies = lexicon.term_counts[terms].tolist()
    is_case_sensitive = lexicon.is_case_sensitive[terms].tolist()
    entities = []
    for rank, *merged_ranks in rank_groups:
        for merged_rank in merged_ranks:
            spellings[rank] += spellings[merged_rank]
            frequencies[rank] += frequencies[merged_rank]
            is_case_sensitive[rank] |= is_case_sensitive[merged_rank]
        entities.append(Entity(rank, spellings[rank], frequencies[rank], is_case_sensitive[rank]))
    return entities


def _label_competing_clusters(
    version: IndexVersion, clusters: Sequence[IntArray], class_label: str
) -> list[CompetingClass]:
    """Label each cluster. One with the class's own label is dropped: it holds uncertain members."""
    lexicon = version.get_component(Lexicon)
    competing_classes = []
    for members in clusters:
        label = find_label(version, ExpansionQuery.from_seeds(members), members)
        if not label or label != class_label:
            member_names = [lexicon.get_name(term) for term in members.tolist()]
            competing_classes.append(CompetingClass(label, member_names))
    return competing_classes


def describe_class(
    version: IndexVersion,
    query: ExpansionQuery,
    ranked_terms: IntArray,
    *,
    accepted_count: int,
    hidden_terms: IntArray,
    competing_clusters: Sequence[IntArray],
    entity_count: int,
    snippets_per_entity: int,
) -> ClassDescription:
    """Describe the class of `query`, whose accepted terms are the first `accepted_count` of `ranked_terms`.

    The result has up to `entity_count` entities, without `hidden_terms` and their other names.
    """
    lexicon = version.get_component(Lexicon)
    accepted_terms = ranked_terms[:accepted_count]
    label = find_label(version, query, accepted_terms)
    attributes = (
        query.attributes if len(query.attributes) else find_attributes(version, query, accepted_terms)
    )
    rank_groups = _group_ranked_terms(lexicon, ranked_terms, accepted_count, hidden_terms, entity_count)
    entities = _build_entities(lexicon, ranked_terms, rank_groups)

    evidence = []
    if snippets_per_entity:
        entity_terms = ranked_terms[[entity.rank for entity in entities]]
        spellings = [entity.spellings for entity in entities]
        sentence_store = version.get_component(SentenceStore)
        evidence = find_snippets(
            sentence_store, query, attributes, entity_terms, spellings, snippets_per_entity
        )
    return ClassDescription(
        label=label,
        attributes=attributes,
        attribute_names=[lexicon.get_name(term) for term in attributes.tolist()],
        competing_classes=_label_competing_clusters(version, competing_clusters, label),
        entities=entities,
        evidence=evidence,
    )
