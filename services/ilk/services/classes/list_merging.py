"""Build steps that deduplicate the lists of all shards and merge them by domain, one batch at a time.

`raw_lists` defines lists, entries, items, domains and co-listing.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ilk.arrays import HashArray, IntArray, combine_hashes, lengths_to_offsets, pack_pairs, unpack_pairs
from ilk.parsers.parsed_document import FIRST_MARKUP_PATTERN, MAX_LIST_LENGTH
from ilk.services.classes.list_extraction import load_shard_lists
from ilk.services.classes.raw_lists import RawLists
from ilk.storage.array_store import ArrayStore
from ilk.storage.global_ids import find_first_occurrences, save_row_keys
from ilk.storage.sorted_runs import concatenate_slices, open_disk_run, split_key_ranges
from ilk.storage.workspace import Workspace

# These bound the memory of the merge.
LISTS_PER_BATCH = 200_000
ENTRIES_PER_BATCH = 4_000_000


def _sort_by_domain(lists: RawLists, list_ids: IntArray) -> RawLists:
    """Return the lists `list_ids`, stably sorted by domain."""
    order = np.argsort(lists.domains[list_ids], kind="stable")
    return lists.take_lists(list_ids[order])


def _remove_repeated_items(lists: RawLists, entry_items: IntArray) -> RawLists:
    """Return `lists` with only the first entry of each item, and with none past MAX_LIST_LENGTH."""
    row_indices = lists.entry_rows.row_indices
    _, first_indices = np.unique(pack_pairs(row_indices, entry_items[lists.entries]), return_index=True)
    kept = np.sort(first_indices)
    positions_in_list = kept - lists.offsets[row_indices[kept]]
    is_nonempty = lists.entries[kept] > 0  # entry id 0 is the empty string
    kept = kept[(positions_in_list < MAX_LIST_LENGTH) & is_nonempty]
    lengths = np.bincount(row_indices[kept], minlength=len(lists.patterns))
    return lists._replace(offsets=lengths_to_offsets(lengths), entries=lists.entries[kept])


def _compute_duplicate_keys(lists: RawLists, entry_items: IntArray, host_count: int) -> HashArray:
    """Return a hash of each list that equals that of its duplicates.

    A duplicate has the same set of items as another list of its domain. Without URLs, independent evidence
    cannot be told from a copy of a file, so there a list in markup also duplicates one in any other document.
    """
    item_hashes = combine_hashes(combine_hashes(1, entry_items[lists.entries]), np.zeros(1))
    cumulative_hashes = np.append(np.uint64(0), np.cumsum(item_hashes))
    item_set_hashes = np.diff(cumulative_hashes[lists.offsets])  # a sum, so it ignores the order
    is_markup_without_url = (lists.domains >= host_count) & (lists.patterns >= FIRST_MARKUP_PATTERN)
    scopes = np.where(is_markup_without_url, 0, lists.domains + 1)
    return combine_hashes(item_set_hashes, scopes)


def clean_lists(workspace: Workspace, shard_index: int) -> None:
    """Save a shard's lists of two or more distinct items, sorted by domain, with their duplicate keys."""
    shard = workspace.get_shard(shard_index)
    entry_items = workspace.output.load_array("entry.items")
    lists = _remove_repeated_items(load_shard_lists(workspace, shard_index), entry_items)
    lists = _sort_by_domain(lists, np.flatnonzero(np.diff(lists.offsets) > 1))
    shard.save("clean", lists)
    shard.save("clean.sort_keys", pack_pairs(lists.domains, np.array(shard_index)))
    host_count = len(workspace.output.load_array("domain_names.offsets")) - 1
    duplicate_keys = _compute_duplicate_keys(lists, entry_items, host_count)
    save_row_keys(shard, "clean", duplicate_keys, np.arange(len(duplicate_keys)))


def _iter_list_batches(workspace: Workspace) -> Iterator[RawLists]:
    """Yield the lists of all shards, sorted by domain and without duplicates."""
    sort_key_runs = workspace.open_sorted_runs("clean.sort_keys")
    list_counts = np.array([len(load_run()) for load_run in sort_key_runs])
    first_occurrences = find_first_occurrences(workspace, ["clean"], list_counts)
    for shard, is_original in zip(workspace.iter_shards(), first_occurrences, strict=True):
        shard.save("clean.is_original", is_original)

    array_names = ("offsets", "entries", "patterns", "domains", "documents", "headings", "is_original")
    runs = {name: workspace.open_sorted_runs(f"clean.{name}") for name in array_names}
    for list_slices in split_key_ranges(sort_key_runs, LISTS_PER_BATCH):
        shard_offsets = [
            load_offsets()[list_slice.start : list_slice.stop + 1].copy()
            for load_offsets, list_slice in zip(runs["offsets"], list_slices, strict=True)
        ]
        lengths = np.concatenate([np.diff(offsets) for offsets in shard_offsets])
        entry_slices = [slice(offsets[0], offsets[-1]) for offsets in shard_offsets]
        lists = RawLists(
            offsets=lengths_to_offsets(lengths),
            entries=concatenate_slices(runs["entries"], entry_slices),
            patterns=concatenate_slices(runs["patterns"], list_slices),
            domains=concatenate_slices(runs["domains"], list_slices),
            documents=concatenate_slices(runs["documents"], list_slices),
            headings=concatenate_slices(runs["headings"], list_slices),
        )
        is_original = concatenate_slices(runs["is_original"], list_slices)
        yield _sort_by_domain(lists, np.flatnonzero(is_original))


def _save_item_postings(output: ArrayStore, batches: Sequence[ArrayStore], entry_count: int) -> None:
    """Merge the batches' sorted (item, list id) pairs into the index's "holding" record."""
    runs = [open_disk_run(batch, "postings") for batch in batches]
    posting_count = sum(len(load_run()) for load_run in runs)
    postings = output.allocate_array("holding.values", posting_count, np.int32)
    list_counts = np.zeros(entry_count, np.int64)
    start = 0
    for slices in split_key_ranges(runs, ENTRIES_PER_BATCH):
        items, list_ids = unpack_pairs(np.sort(concatenate_slices(runs, slices)))
        postings[start : start + len(list_ids)] = list_ids
        start += len(list_ids)
        np.add.at(list_counts, items, 1)
    output.save("holding.offsets", lengths_to_offsets(list_counts))


def merge_lists(workspace: Workspace) -> None:
    """Save the lists of the whole corpus, and for each item the ids of the lists that hold it."""
    output = workspace.output
    entry_items = output.load_array("entry.items")
    batches = []
    first_list_id = 0
    for batch_index, lists in enumerate(_iter_list_batches(workspace)):
        batch = workspace.get_partition("lists", batch_index)
        items = entry_items[lists.entries]
        list_ids = first_list_id + lists.entry_rows.row_indices
        batch.save("raw", lists)
        batch.save("raw.items", items)
        batch.save("postings", np.sort(pack_pairs(items, list_ids)))
        batches.append(batch)
        first_list_id += len(lists.patterns)
    output.save_concatenated_offsets("raw.offsets", batches)
    for name in ("raw.entries", "raw.patterns", "raw.domains", "raw.documents", "raw.headings"):
        output.save_concatenated(name, batches)
    workspace.common.save_concatenated("raw.items", batches)
    _save_item_postings(output, batches, len(entry_items))
