"""Run the stages of a build in a local process pool."""

import multiprocessing
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from heapq import heappop, heappush
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from ilk.errors import InvalidRequestError
from ilk.indexing.shard_analysis import analyze_documents
from ilk.indexing.sharding import ShardingProgress, write_shards
from ilk.indexing.updates import IndexUpdate, load_lineage, write_update_shards
from ilk.languages import detect_language
from ilk.orchestrator.blas_threads import limit_blas_threads
from ilk.orchestrator.build_plan import STAGES, collect_metadata, list_tasks
from ilk.orchestrator.process_pool import InProcessExecutor, open_process_pool
from ilk.parsers.document import Document
from ilk.storage.array_store import ArrayStore
from ilk.storage.index_directory import IndexDirectory
from ilk.storage.index_version import IndexVersion
from ilk.storage.workspace import Stage, Workspace

# Receives a description of the current work, and the completed fraction of the build if that is known.
type ProgressCallback = Callable[[str, float | None], None]

CLEANUP_THREADS = 4  # deleting files is mostly waiting for the disk


def run_task(workspace_path: Path, stage_index: int, step_index: int, partition_index: int) -> None:
    step = STAGES[stage_index].steps[step_index]
    with limit_blas_threads():
        step.run(Workspace(workspace_path), partition_index)


def _analyze_shard(shard: ArrayStore, settings: dict[str, Any]) -> None:
    with limit_blas_threads():
        analyze_documents(shard, settings)


def _choose_worker_count(requested_count: int | None) -> int:
    if requested_count is not None and requested_count < 1:
        raise InvalidRequestError("A build needs at least one worker.")
    if multiprocessing.current_process().daemon:
        return 1  # a daemon process may have no children
    if requested_count is None:
        from joblib import cpu_count

        return cpu_count()
    return requested_count


class _SpeculativeAnalyzer:
    """Analyzes shards while later ones are still being read, in the language detected from the first."""

    def __init__(self, workspace: Workspace, options: dict[str, Any], pool: Executor) -> None:
        self._workspace = workspace
        self._settings = dict(options)
        self._pool = pool
        self._futures: list[Future[None]] = []

    def submit_previous_shard(self, progress: ShardingProgress) -> None:
        """Stay one shard behind, because a corpus of one shard is not worth starting a process for."""
        if progress.shard_count <= 1:
            return
        if not self._settings.get("language"):
            self._settings["language"] = detect_language(progress.text_sample, validate_script=False)
        shard = self._workspace.get_shard(len(self._futures))
        self._futures.append(self._pool.submit(_analyze_shard, shard, self._settings))

    def collect_valid_futures(self) -> list[Future[None]]:
        """Return the first tasks of the first stage, or none if the whole input has another language."""
        if self._settings.get("language") == self._workspace.settings["language"]:
            return self._futures
        running_futures = [future for future in self._futures if not future.cancel()]
        wait(running_futures)
        return []


def build_index(
    documents: Iterable[Document],
    path: Path,
    options: dict[str, Any],
    workers: int | None = None,
    progress: ProgressCallback = lambda description, fraction: None,
    update: IndexUpdate | None = None,
) -> IndexVersion:
    """Index `documents`, and publish the result as the current version of the index at `path`.

    With `update`, the documents are added to those of the current version, less `update.removed_ids`.
    """
    index = IndexDirectory(path)
    worker_count = _choose_worker_count(workers)
    with index.open_build_directory() as build_directory, open_process_pool(worker_count) as pool:
        workspace = Workspace(build_directory.absolute())
        analyzer = _SpeculativeAnalyzer(workspace, options, pool)

        def handle_shard(sharding: ShardingProgress) -> None:
            progress(f"Read {sharding.document_count:,} documents", None)
            if worker_count > 1 and update is None:
                analyzer.submit_previous_shard(sharding)

        if update is None:
            write_shards(workspace, documents, options, handle_shard)
        else:
            base_version = index.open_version()
            write_update_shards(workspace, base_version, documents, update.removed_ids, options, handle_shard)
        if workspace.shard_count == 1:
            pool = InProcessExecutor()
            worker_count = 1

        with ThreadPoolExecutor(CLEANUP_THREADS) as cleanup_pool:
            started_futures = analyzer.collect_valid_futures()
            for stage in _run_stages(workspace, pool, worker_count, started_futures, progress):
                cleanup_pool.submit(workspace.delete_shard_arrays, stage.obsolete_arrays)
            metadata = collect_metadata(workspace)
            lineage = load_lineage(workspace)
            for directory in set(workspace.path.iterdir()) - {workspace.output.path}:
                cleanup_pool.submit(shutil.rmtree, directory, ignore_errors=True)
            return index.finalize_and_publish(workspace.output, metadata, lineage)


class _PendingTask(NamedTuple):
    """Sorts by urgency."""

    due_stage: int  # the stage that cannot end without it; later than `stage_index` for a background step
    stage_index: int
    step_index: int
    partition_index: int


def _run_stages(
    workspace: Workspace,
    pool: Executor,
    worker_count: int,
    started_futures: list[Future[None]],
    progress: ProgressCallback,
) -> Iterator[Stage]:
    """Run all stages, and yield each once it has ended. A free worker takes the task that is due first.

    `started_futures` are the first tasks of the first stage, which are already in `pool`.
    """
    pending_heap: list[_PendingTask] = []
    due_stage_by_future: dict[Future[None], int] = {}  # the submitted tasks that have not been collected
    finished_futures: SimpleQueue[Future[None]] = SimpleQueue()
    remaining_by_stage = Counter({0: len(started_futures)})

    def track_future(future: Future[None], due_stage: int) -> None:
        due_stage_by_future[future] = due_stage
        future.add_done_callback(finished_futures.put)

    def submit_pending_tasks(stage_index: int) -> None:
        while pending_heap:
            # One extra task of the current stage is queued, so that no worker waits for this process.
            is_due_now = pending_heap[0].due_stage == stage_index
            max_submitted = worker_count + 1 if is_due_now else worker_count
            if len(due_stage_by_future) >= max_submitted:
                return
            task = heappop(pending_heap)
            future = pool.submit(
                run_task, workspace.path, task.stage_index, task.step_index, task.partition_index
            )
            track_future(future, task.due_stage)

    for future in started_futures:
        track_future(future, due_stage=0)
    for stage_index, stage in enumerate(STAGES):
        started_count = len(started_futures) if stage_index == 0 else 0
        for step_index, partition_index in list_tasks(stage_index, workspace)[started_count:]:
            due_stage = stage_index + stage.steps[step_index].slack_stages
            heappush(pending_heap, _PendingTask(due_stage, stage_index, step_index, partition_index))
            remaining_by_stage[due_stage] += 1

        task_count = remaining_by_stage[stage_index]
        while remaining_by_stage[stage_index]:
            submit_pending_tasks(stage_index)
            future = finished_futures.get()
            future.result()  # raises the task's exception
            remaining_by_stage[due_stage_by_future.pop(future)] -= 1
            stage_fraction = 1 - remaining_by_stage[stage_index] / task_count
            progress(stage.label, (stage_index + stage_fraction) / len(STAGES))
        yield stage
