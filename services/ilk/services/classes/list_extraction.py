"""Build steps that extract each shard's lists, and assign corpus-wide ids to entries, items and domains.

In array names, "written" stands for the distinct strings of markup, and "found" for a shard's lists.

`raw_lists` defines lists, entries, items, domains and co-listing.
"""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np

from ilk.arrays import HashArray, IntArray, find_group_starts, lengths_to_offsets
from ilk.extraction.term_ids import load_coordination_lists, load_shard_tokens, load_term_counts
from ilk.languages.name_normalization import hash_names
from ilk.services.classes.raw_lists import RawLists
from ilk.storage.array_store import ArrayStore, StringArray
from ilk.storage.global_ids import GlobalIdAssigner, save_string_hashes, search_sorted_bulk
from ilk.storage.workspace import Workspace

# A markup string refers to the term that is spelled in exactly its case, if that term has this fraction of
# the count of the most frequent term with the same normalized name.
MIN_EXACT_CASE_FRACTION = 0.1


class _KeyGroups(NamedTuple):
    keys: HashArray  # distinct and ascending
    first_indices: IntArray  # for each of `keys`, the index of its first occurrence
    group_indices: IntArray  # for each occurrence, its index in `keys`


def _group_keys(keys: HashArray) -> _KeyGroups:
    order = np.argsort(keys)
    starts = find_group_starts(keys[order])
    group_sizes = np.diff(starts, append=len(keys))
    group_indices = np.empty(len(keys), np.int32)
    group_indices[order] = np.repeat(np.arange(len(starts)), group_sizes)
    return _KeyGroups(keys[order[starts]], np.minimum.reduceat(order, starts), group_indices)


def _concatenate_int32(markup_values: list[int], text_values: IntArray) -> IntArray:
    return np.append(np.array(markup_values, np.int32), text_values).astype(np.int32)


def extract_lists(workspace: Workspace, shard_index: int) -> None:
    """Save a shard's lists: those of markup, then the coordination lists of its running text."""
    shard = workspace.get_shard(shard_index)
    # Each new string gets the next entry id after the terms. The empty string is the missing heading.
    new_entry_ids = count(len(load_term_counts(workspace)))
    entry_ids: dict[str, int] = defaultdict(new_entry_ids.__next__, {"": 0})
    markup_lists = shard.load_json("marked_lists")  # each is (document index, pattern, heading, items)
    markup_documents = [document for document, _, _, _ in markup_lists]
    markup_patterns = [pattern for _, pattern, _, _ in markup_lists]
    markup_lengths = [len(items) for _, _, _, items in markup_lists]
    markup_entries = [entry_ids[item] for _, _, _, items in markup_lists for item in items]
    markup_headings = [entry_ids[heading] for _, _, heading, _ in markup_lists]

    tokens = load_shard_tokens(workspace, shard_index)
    text_lists = load_coordination_lists(workspace, shard_index)
    first_item_positions = text_lists.item_positions[text_lists.offsets[:-1]]
    documents = _concatenate_int32(markup_documents, tokens.document_indices[first_item_positions])
    lists = RawLists(
        offsets=lengths_to_offsets(_concatenate_int32(markup_lengths, np.diff(text_lists.offsets))),
        entries=_concatenate_int32(markup_entries, tokens.ids[text_lists.item_positions]),
        patterns=_concatenate_int32(markup_patterns, text_lists.patterns).astype(np.uint8),
        domains=documents,  # the shard's "domains" has one name for each document
        documents=documents,
        headings=_concatenate_int32(markup_headings, tokens.ids[text_lists.hypernym_positions]),
    )
    save_shard_lists(shard, lists, list(entry_ids)[1:])


def save_shard_lists(shard: ArrayStore, lists: RawLists, markup_strings: list[str]) -> None:
    """Save `lists`, whose ids are local to the shard.

    The entry ids after the terms refer to `markup_strings`. A domain is an index into the shard's "domains".
    """
    shard.save("found", lists)
    shard.save("written", StringArray.from_strings(markup_strings))
    shard.save("written.keys", hash_names(markup_strings))
    save_string_hashes(shard, "written")


def assign_domain_ids(workspace: Workspace) -> None:
    """Give each host an id. A document without a URL is a domain of its own, with an id after the hosts'."""
    hosts = {host for shard in workspace.iter_shards() for host in shard.load_strings("domains").to_list()}
    host_ids = {host: domain_id for domain_id, host in enumerate(sorted(hosts - {""}))}
    workspace.output.save("domain_names", StringArray.from_strings(list(host_ids)))
    # Every document uses up one fallback id, whether or not it has a host.
    fallback_ids = count(len(host_ids))
    for shard in workspace.iter_shards():
        domain_ids = map(host_ids.get, shard.load_strings("domains").to_list(), fallback_ids, strict=False)
        shard.save("domain_numbers", np.fromiter(domain_ids, np.int32))


def _merge_markup_strings(workspace: Workspace) -> tuple[HashArray, HashArray]:
    """Save the distinct markup strings of all shards, and return their exact and their normalized hashes."""
    assigner = GlobalIdAssigner(workspace, "written")
    new_strings = []
    normalized_hashes = []
    for shard in workspace.iter_shards():
        global_ids, new_indices = assigner.assign_ids(shard)
        shard.save("written.numbers", global_ids)
        new_strings.append(shard.load_strings("written").take_strings(new_indices))
        normalized_hashes.append(shard.load_array("written.keys")[new_indices])
    workspace.output.save("written.names", StringArray.concatenate(new_strings))
    exact_hashes = assigner.hashes[np.argsort(assigner.global_ids)]
    return exact_hashes, np.concatenate(normalized_hashes)


def _find_terms(spelling_groups: _KeyGroups, spelling_terms: IntArray, hashes: HashArray) -> IntArray:
    """Return the most frequent term that has a spelling with each of `hashes`, or 0."""
    # Spellings are sorted by term id, so the first spelling with a hash is that of its most frequent term.
    group_terms = spelling_terms[spelling_groups.first_indices]
    group_indices = search_sorted_bulk(spelling_groups.keys, hashes)
    return np.where(group_indices >= 0, group_terms[group_indices], 0)


def _compute_term_items(name_groups: _KeyGroups, spelling_terms: IntArray, term_count: int) -> IntArray:
    """Return each term's item: the most frequent term with a spelling of the same name."""
    items = np.arange(term_count, dtype=np.int32)
    group_terms = spelling_terms[name_groups.first_indices]
    main_spellings = find_group_starts(spelling_terms)
    items[spelling_terms[main_spellings]] = group_terms[name_groups.group_indices[main_spellings]]
    while (items != items[items]).any():  # follow each chain to its end
        items = items[items]
    return items


def assign_item_ids(workspace: Workspace) -> None:
    """Save each entry's item, each markup string's term (or 0), and the markup strings' lookup table."""
    common = workspace.common
    output = workspace.output
    term_counts = load_term_counts(workspace)
    exact_hashes, normalized_hashes = _merge_markup_strings(workspace)
    spelling_forms = common.load_array("spelling.forms")
    spelling_terms = output.load_array("spelling.terms")
    spelling_groups = _group_keys(common.load_array("form.folded.hashes")[spelling_forms])
    term_items = _compute_term_items(spelling_groups, spelling_terms, len(term_counts))

    markup_terms = _find_terms(spelling_groups, spelling_terms, normalized_hashes)
    if len(exact_hashes):
        spelling_groups = _group_keys(common.load_array("form.surfaces.hashes")[spelling_forms])
        exact_terms = _find_terms(spelling_groups, spelling_terms, exact_hashes)
        min_counts = np.maximum(MIN_EXACT_CASE_FRACTION * term_counts[markup_terms], 1)
        markup_terms = np.where(term_counts[exact_terms] >= min_counts, exact_terms, markup_terms)

    # The item of a markup string that is no term is the first string with the same normalized name.
    markup_groups = _group_keys(normalized_hashes)
    group_entries = len(term_counts) + markup_groups.first_indices
    markup_items = np.where(
        markup_terms > 0, term_items[markup_terms], group_entries[markup_groups.group_indices]
    )
    output.save("entry.items", np.concatenate([term_items, markup_items.astype(np.int32)]))
    output.save("written.terms", markup_terms.astype(np.int32))
    output.save("written.keys", markup_groups.keys)
    output.save("written.by_key", group_entries.astype(np.int32))


def load_shard_lists(workspace: Workspace, shard_index: int) -> RawLists:
    """Return a shard's lists with corpus-wide entry, domain and document ids."""
    shard = workspace.get_shard(shard_index)
    term_count = len(load_term_counts(workspace))
    global_string_ids = shard.load_array("written.numbers")

    def to_global_entries(local_entries: IntArray) -> IntArray:
        entries = local_entries.copy()
        is_markup = entries >= term_count
        entries[is_markup] = term_count + global_string_ids[entries[is_markup] - term_count]
        return entries

    lists = shard.load_record("found", RawLists)
    first_document = int(workspace.common.load_array("first_documents")[shard_index])
    return lists._replace(
        entries=to_global_entries(lists.entries),
        headings=to_global_entries(lists.headings),
        domains=shard.load_array("domain_numbers")[lists.domains],
        documents=lists.documents + first_document,
    )
