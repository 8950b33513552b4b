"""Deduplication across shards: global ids for strings, and the first occurrence of each key.

Both merge sorted hashes from disk, so no build step holds a dictionary of the whole corpus.

A *first occurrence* is a string or a key that no earlier shard, and no earlier row of its own shard, has.
`name` is always the name of an array that every shard has.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import xxhash

from ilk.arrays import (
    Array,
    BoolArray,
    HashArray,
    IntArray,
    find_group_starts,
    lengths_to_offsets,
    search_sorted,
    sort_unique,
)
from ilk.storage.array_store import ArrayStore, StringArray
from ilk.storage.sorted_runs import concatenate_slices, split_key_ranges
from ilk.storage.workspace import Workspace

KEYS_PER_RANGE = 4_000_000  # bounds the memory of a merge


def hash_strings(strings: StringArray) -> HashArray:
    encoded_strings = strings.data.tobytes().split(b"\0")[:-1]
    return np.fromiter(map(xxhash.xxh3_64_intdigest, encoded_strings), np.uint64, len(encoded_strings))


def search_sorted_bulk(sorted_values: Array, queries: Array) -> IntArray:
    """Return `search_sorted(sorted_values, queries)`, faster for many unordered `queries`.

    The queries are sorted first, so that successive searches stay in the CPU cache.
    """
    order = np.argsort(queries)
    indices = np.empty(len(queries), np.int64)
    indices[order] = search_sorted(sorted_values, queries[order])
    return indices


def save_string_hashes(shard: ArrayStore, name: str) -> None:
    """Save the sorted hashes of the distinct strings in the shard's array `name`, for `GlobalIdAssigner`."""
    hashes = hash_strings(shard.load_strings(name))
    order = np.argsort(hashes)
    shard.save(f"{name}.hashes", hashes[order])
    shard.save(f"{name}.order", order.astype(np.int32))


class GlobalIdAssigner:
    """Assigns consecutive ids to the strings in every shard's array `name`, in order of first occurrence.

    `hashes` has the distinct hashes of all shards, sorted. `global_ids` is parallel to it, with -1 for a
    string that has no id yet.
    """

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._name = name
        self._next_id = 0
        runs = workspace.open_sorted_runs(f"{name}.hashes")
        key_ranges = split_key_ranges(runs, KEYS_PER_RANGE)
        self.hashes = np.concatenate([sort_unique(concatenate_slices(runs, slices)) for slices in key_ranges])
        self.global_ids = np.full(len(self.hashes), -1, np.int32)

    def assign_ids(self, shard: ArrayStore) -> tuple[IntArray, IntArray]:
        """Return the global id of each string of the next `shard`, and the indices of first occurrences."""
        order = shard.load_array(f"{self._name}.order")
        hash_indices = np.empty(len(order), np.int64)
        hash_indices[order] = self.hashes.searchsorted(shard.load_array(f"{self._name}.hashes"))
        first_indices = np.flatnonzero(self.global_ids[hash_indices] < 0)
        new_ids = np.arange(self._next_id, self._next_id + len(first_indices))
        self.global_ids[hash_indices[first_indices]] = new_ids
        self._next_id += len(new_ids)
        return self.global_ids[hash_indices], first_indices


def save_row_keys(shard: ArrayStore, name: str, keys: Array, row_indices: IntArray) -> None:
    """Save the distinct `keys` in sorted order, each with the row in which it first occurs.

    `row_indices` is parallel to `keys`. `find_first_occurrences` reads the result.
    """
    unique_keys, first_indices = np.unique(keys, return_index=True)
    shard.save(f"{name}.keys", unique_keys)
    shard.save(f"{name}.rows", row_indices[first_indices].astype(np.int32))


def find_first_occurrences(
    workspace: Workspace, names: Sequence[str], row_counts: IntArray
) -> Iterator[BoolArray]:
    """Yield a mask for each shard i, of length `row_counts[i]`, of the rows that are first occurrences.

    Each of `names` is a set of keys from `save_row_keys`. A row is a first occurrence if it has the first
    occurrence of a key in every set.
    """
    shard_offsets = lengths_to_offsets(row_counts)
    # For each row, the number of key sets in which it has a first occurrence.
    first_occurrence_counts = workspace.common.allocate_array(
        f"{names[0]}.first_occurrence_counts", shard_offsets[-1], np.uint8
    )
    for name in names:
        key_runs = workspace.open_sorted_runs(f"{name}.keys")
        row_runs = workspace.open_sorted_runs(f"{name}.rows")
        for slices in split_key_ranges(key_runs, KEYS_PER_RANGE):
            keys = concatenate_slices(key_runs, slices)
            slice_lengths = [run_slice.stop - run_slice.start for run_slice in slices]
            global_rows = concatenate_slices(row_runs, slices) + np.repeat(shard_offsets[:-1], slice_lengths)
            order = np.argsort(keys, kind="stable")
            first_indices = order[find_group_starts(keys[order])]
            first_occurrence_counts[global_rows[first_indices]] += 1
    for shard_counts in np.split(np.asarray(first_occurrence_counts), shard_offsets[1:-1]):
        yield shard_counts == len(names)
