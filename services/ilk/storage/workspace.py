"""The files of a build in progress, and the map-reduce steps and stages that read and write them."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ilk.arrays import Array, KeyedSums, get_stored_names
from ilk.storage.array_store import ArrayStore
from ilk.storage.sorted_runs import (
    RunLoader,
    concatenate_slices,
    find_hash_partition,
    open_disk_run,
    slice_run,
    split_key_ranges,
)

SUM_KEYS_PER_RANGE = 1_000_000  # bounds the memory of `merge_keyed_sums`
ROWS_PER_PARTITION = 10_000  # the most rows in a partition, until there are MAX_PARTITIONS
MAX_PARTITIONS = 256  # bounds the tasks and directories of one step


class Workspace:
    """The directories of one build. Steps communicate only through them, so any process can run any step.

    `common` has intermediate results for the whole corpus, and `output` becomes the new index version.
    Each shard and each partition has a directory too.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.common = ArrayStore(path / "common")
        self.output = ArrayStore(path / "output")

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The build's options, its language and its size. They exist once the input has been sharded."""
        return self.common.load_json("settings")

    @property
    def shard_count(self) -> int:
        return self.settings["shards"]

    def get_shard(self, shard_index: int) -> ArrayStore:
        return self.get_partition("shard", shard_index)

    def iter_shards(self) -> Iterator[ArrayStore]:
        return map(self.get_shard, range(self.shard_count))

    def get_partition(self, name: str, partition_index: int) -> ArrayStore:
        """Return the store for the results of one partition of the step or data set `name`."""
        return ArrayStore(self.path / f"{name}-{partition_index:05}")

    def delete_shard_arrays(self, names: Sequence[str]) -> None:
        """Delete the arrays or records `names` from every shard, usually before they are flushed to disk."""
        if not names:
            return
        prefixes = tuple(f"{name}." for name in names)
        for shard in self.iter_shards():
            for file in list(shard.path.iterdir()):
                if file.name.startswith(prefixes):
                    file.unlink(missing_ok=True)

    def open_sorted_runs(self, name: str) -> list[RunLoader]:
        """Return a loader of the array `name` of each shard. `sorted_runs` defines runs."""
        return [open_disk_run(shard, name) for shard in self.iter_shards()]

    def merge_keyed_sums(
        self,
        name: str,
        row_filter: Callable[[KeyedSums], Array] | None = None,
        hash_partition: tuple[int, int] | None = None,
    ) -> KeyedSums:
        """Return the total of the `KeyedSums` that the shards saved as `name`.

        `row_filter` gets the totals of one key range at a time, and returns a mask or the indices of the
        rows to keep. If the keys are hashes, `hash_partition` = (partition_index, partition_count)
        restricts the result to one partition of them.
        """
        # The keys are the first field.
        runs_by_field = [self.open_sorted_runs(f"{name}.{field}") for field in get_stored_names(KeyedSums)]
        if hash_partition:
            partition_slices = find_hash_partition(runs_by_field[0], *hash_partition)
            runs_by_field = [
                list(map(slice_run, runs, partition_slices, strict=True)) for runs in runs_by_field
            ]
        range_results = []
        for slices in split_key_ranges(runs_by_field[0], SUM_KEYS_PER_RANGE):
            totals = KeyedSums.from_rows(*(concatenate_slices(runs, slices) for runs in runs_by_field))
            kept_rows = row_filter(totals) if row_filter else slice(None)
            range_results.append([field[kept_rows] for field in totals])
        return KeyedSums(*(np.concatenate(arrays) for arrays in zip(*range_results, strict=True)))

    def merge_dense_sums(self, name: str, key_count: int) -> Array:
        """Return the total of the shards' `KeyedSums` `name`, with a row for each key below `key_count`."""
        first_sums = self.get_shard(0).load_array(f"{name}.sums")
        totals = np.zeros((key_count, *first_sums.shape[1:]), first_sums.dtype)
        for shard in self.iter_shards():
            totals[shard.load_array(f"{name}.keys")] += shard.load_array(f"{name}.sums")
        return totals


class Step(NamedTuple):
    """A task `run(workspace, partition_index)` for each of `count_partitions(workspace)` partitions.

    The tasks run in any order and in any process. A task writes only its own files, and none that it
    reads, so it is idempotent.
    """

    run: Callable[[Workspace, int], None]
    count_partitions: Callable[[Workspace], int]
    slack_stages: int = 0  # the number of following stages that do not need its results


class Stage(NamedTuple):
    """Steps that may run concurrently once all earlier stages have finished."""

    label: str  # shown in progress reports
    steps: list[Step]  # the slowest first
    obsolete_arrays: Sequence[str] = ()  # the shards' arrays or records that no later stage reads


def make_shard_step(run: Callable[[Workspace, int], None]) -> Step:
    """Return a step that calls `run(workspace, shard_index)` for each shard."""
    return Step(run, lambda workspace: workspace.shard_count)


def make_single_step(run: Callable[[Workspace], None]) -> Step:
    """Return a step that calls `run(workspace)` once."""
    return Step(lambda workspace, _: run(workspace), lambda _: 1)


def add_background_steps(steps: Sequence[Step], stages: Sequence[Stage]) -> list[Stage]:
    """Return `stages` with `steps` added, which may run at any time during them and so use idle workers."""
    first_stage, *later_stages = stages
    background_steps = [step._replace(slack_stages=len(later_stages)) for step in steps]
    return [first_stage._replace(steps=[*first_stage.steps, *background_steps]), *later_stages]


class RowPartitioner(NamedTuple):
    """Splits a table, such as the vocabulary, into row ranges that a step processes independently."""

    name: str  # the prefix of the partitions' directories
    count_rows: Callable[[Workspace], int]

    def get_row_ranges(self, workspace: Workspace) -> list[slice]:
        row_count = self.count_rows(workspace)
        partition_count = min(row_count // ROWS_PER_PARTITION + 1, MAX_PARTITIONS)
        boundaries = [row_count * index // partition_count for index in range(partition_count + 1)]
        return [slice(start, end) for start, end in pairwise(boundaries)]

    def count_partitions(self, workspace: Workspace) -> int:
        return len(self.get_row_ranges(workspace))

    def get_partition_stores(self, workspace: Workspace) -> list[ArrayStore]:
        return [
            workspace.get_partition(self.name, index) for index in range(self.count_partitions(workspace))
        ]

    def make_step(self, run: Callable[[Workspace, slice, ArrayStore], None]) -> Step:
        """Return a step that calls `run(workspace, row_range, partition_store)` for each partition."""

        def run_partition(workspace: Workspace, partition_index: int) -> None:
            row_range = self.get_row_ranges(workspace)[partition_index]
            run(workspace, row_range, workspace.get_partition(self.name, partition_index))

        return Step(run_partition, self.count_partitions)
