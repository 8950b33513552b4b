"""External merging: process sorted arrays that do not fit in memory together, one key range at a time.

A *run* is one shard's array of sorted keys, or an array of values that is parallel to those keys.
"""

import mmap
import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ilk.arrays import Array
from ilk.storage.array_store import ArrayStore

# Runs are passed as functions that load them. A loader of a run on disk maps the file on every call, so that
# few files are mapped at a time.
type RunLoader = Callable[[], Array]

SAMPLES_PER_RANGE = 1000  # keys that are sampled for each key range, to find its boundaries
# Each key range maps every run. If ranges did not grow with the number of runs, the time spent opening
# files would be quadratic in that number.
MIN_KEYS_PER_RUN = 300


def make_memory_run(values: Array) -> RunLoader:
    return lambda: values


def open_disk_run(store: ArrayStore, name: str) -> RunLoader:
    """Return a loader of the array `name`. It parses the header only once, as that is slower than mapping."""
    array = store.load_array(name)
    shape = array.shape
    dtype = array.dtype
    byte_count = array.nbytes
    path = str(store.get_array_path(name))

    def map_array() -> Array:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            mapping = mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)
        finally:
            os.close(descriptor)
        header_length = len(mapping) - byte_count
        return np.ndarray(shape, dtype, mapping, header_length)

    return map_array


def slice_run(run: RunLoader, run_slice: slice) -> RunLoader:
    return lambda: run()[run_slice]


def find_hash_partition(runs: Sequence[RunLoader], partition_index: int, partition_count: int) -> list[slice]:
    """Return the slice of each run of 64-bit hashes that falls in one of `partition_count` equal ranges."""
    min_hash = np.uint64((partition_index << 64) // partition_count)
    max_hash = np.uint64(((partition_index + 1) << 64) // partition_count - 1)
    slices = []
    for run in runs:
        hashes = run()
        slices.append(slice(hashes.searchsorted(min_hash), hashes.searchsorted(max_hash, "right")))
    return slices


def _find_split_offsets(keys: Array, boundary_keys: Array) -> Array:
    """Return 0, the index in the sorted `keys` of each of `boundary_keys`, and the number of keys."""
    return np.concatenate([[0], keys.searchsorted(boundary_keys), [len(keys)]])


def split_key_ranges(runs: Sequence[RunLoader], range_size: int, low_bits: int = 0) -> Iterator[list[slice]]:
    """Split the keys of `runs` into ranges, and yield each range's slice of every run.

    A range has about `range_size` keys, counted over all runs, and there is at least one range.
    Keys that differ only in their lowest `low_bits` bits share a range.
    """
    range_size = max(range_size, MIN_KEYS_PER_RUN * len(runs))
    stride = max(1, range_size // SAMPLES_PER_RANGE)
    # The copies let each file be unmapped before the next one is mapped.
    sampled_keys = np.sort(np.concatenate([run()[stride - 1 :: stride].copy() for run in runs]))
    samples_per_range = range_size // stride
    boundary_keys = (sampled_keys[samples_per_range::samples_per_range] >> low_bits) << low_bits
    offsets = np.array([_find_split_offsets(run(), boundary_keys) for run in runs])  # (runs, ranges + 1)
    for range_index in range(len(boundary_keys) + 1):
        starts = offsets[:, range_index].tolist()
        ends = offsets[:, range_index + 1].tolist()
        yield [slice(start, end) for start, end in zip(starts, ends, strict=True)]


def concatenate_slices(runs: Sequence[RunLoader], slices: Sequence[slice]) -> Array:
    """Return `slices[i]` of each run i, concatenated. The result is not sorted."""
    return np.concatenate([run()[run_slice].copy() for run, run_slice in zip(runs, slices, strict=True)])
