"""The tasks of a build: the steps of a local build, run in a directory that all workers share.

The coordinator subtask runs before each stage, with the stage index as its step, and fans out into the
stage's tasks. Before stage 0 it reads the inputs, and after the last stage it publishes the new version.
"""

import json
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from filelock import FileLock

from ilk.errors import SetupError
from ilk.extraction.user_dictionary import describe_missing_terms
from ilk.indexing.sharding import write_shards
from ilk.indexing.updates import load_lineage, write_update_shards
from ilk.jobs.job_store import JobStore
from ilk.jobs.records import (
    COORDINATOR_SUBTASK,
    BuildResult,
    BuildStart,
    ClaimedTask,
    JobRecord,
    PendingWrite,
    Task,
)
from ilk.jobs.validation import open_permitted_inputs, parse_job_options, validate_path_access
from ilk.orchestrator.build_plan import STAGES, collect_metadata, list_tasks
from ilk.orchestrator.build_runner import run_task
from ilk.rpc.settings import Settings
from ilk.storage.index_directory import IndexDirectory
from ilk.storage.index_version import write_manifest
from ilk.storage.workspace import Workspace


class _EarlierBuildError(Exception):
    """An earlier job builds the same index. This one waits for it, with no timeout."""


class _QueuedBuild:
    """The files of one build job. Each task creates its own instance."""

    def __init__(self, job: JobRecord, settings: Settings) -> None:
        self._job = job
        self._settings = settings
        self._index = IndexDirectory(Path(job.path))
        validate_path_access(self._index.path, settings)
        self.job_directory = self._index.get_job_directory(job.directory_token)
        self.workspace = Workspace(self.job_directory / "workspace")

    def _run_once[T](self, marker_name: str, action: Callable[[], T]) -> T:
        """Run `action` unless it has already completed for this job, and return its result, stored as JSON.

        A worker that lost its lease may still be running it, and a late second run would corrupt the files
        of later stages.
        """
        marker = self.job_directory / f"{marker_name}.done"
        with FileLock(marker.with_suffix(".lock")):
            if not marker.exists():
                result = action()
                temporary_file = marker.with_suffix(".new")
                temporary_file.write_text(json.dumps(result))
                temporary_file.replace(marker)
            return json.loads(marker.read_text())

    def read_inputs(self, earlier_builds: list[JobRecord]) -> list[str]:
        """Validate the job and write its shards. Return the notices on what was read and what was skipped."""
        build_fields = json.loads(self._job.build_json)
        input_paths = [Path(path) for path in build_fields.get("inputs", ())]
        json_options = build_fields.get("options", {})
        index_settings, read_context, update = parse_job_options(
            json_options, bool(input_paths), self._settings
        )
        reader = open_permitted_inputs(input_paths, self._settings, read_context, self._index.path)
        for earlier_build in earlier_builds:
            if os.path.realpath(earlier_build.path) == os.path.realpath(self._index.path):
                raise _EarlierBuildError(
                    f'The job "{earlier_build.job_id}" builds the same index, and comes first.'
                )
        base_version = self._index.open_version() if update else None
        self._index.initialize_directory()
        self.job_directory.mkdir(exist_ok=True)

        def write_workspace() -> list[str]:
            shutil.rmtree(self.workspace.path, ignore_errors=True)  # an interrupted attempt leaves files
            documents = reader.read_documents()
            if base_version is None or update is None:
                write_shards(self.workspace, documents, index_settings)
            else:
                write_update_shards(
                    self.workspace, base_version, documents, update.removed_ids, index_settings
                )
            if not input_paths:
                return []
            return [read_context.format_summary(), *read_context.format_notices()]

        return self._run_once("read", write_workspace)

    def run_subtask(self, stage_index: int, subtask: int) -> None:
        step_index, partition_index = list_tasks(stage_index, self.workspace)[subtask]

        def run_partition() -> None:
            self._index.check_base_version(load_lineage(self.workspace).base_version)
            run_task(self.workspace.path, stage_index, step_index, partition_index)

        self._run_once(f"{stage_index}-{subtask}", run_partition)

    def publish_version(self) -> BuildResult:
        index = self._index
        output = self.workspace.output
        # The metadata has its own marker because write_manifest moves the files that it is read from.
        metadata = self._run_once("facts", lambda: collect_metadata(self.workspace))
        version = self._run_once("seal", lambda: write_manifest(output, metadata))
        # Without a lease, the version could be pruned if the worker is killed while moving it.
        lease_end = index.acquire_lease(version, self._settings.version_seconds)
        self._run_once(
            "publish", lambda: index.publish_version(output, version, load_lineage(self.workspace)).name
        )
        user_terms = self.workspace.settings.get("terms") or []
        missing_term_notices = describe_missing_terms(index.open_version(version), user_terms)
        # A lease would keep this version, with its documents, after a later build has removed them.
        index.release_lease(version, lease_end)
        return BuildResult(version, [*self._job.notices, *missing_term_notices])


def _run_coordinator(build: _QueuedBuild, task: Task, store: JobStore) -> PendingWrite:
    stage_index = task.step
    if stage_index == len(STAGES):
        return partial(store.finish_build, task, build.publish_version())
    build_start = None
    if stage_index == 0:
        notices = build.read_inputs(store.list_earlier_builds(task.job_id))
        build_start = BuildStart(len(STAGES), notices)
    else:
        build.workspace.delete_shard_arrays(STAGES[stage_index - 1].obsolete_arrays)
    subtask_count = len(list_tasks(stage_index, build.workspace))
    return partial(store.fan_out, task, subtask_count, build_start)


def run_build_task(claimed: ClaimedTask, store: JobStore, settings: Settings) -> PendingWrite:
    """Do the work of a build's task, and return the write that saves it."""
    task = claimed.task
    build = _QueuedBuild(claimed.job, settings)
    try:
        if task.subtask == COORDINATOR_SUBTASK:
            return _run_coordinator(build, task, store)
        build.run_subtask(task.step, task.subtask)
        return partial(store.finish_build_subtask, task)
    except _EarlierBuildError as error:
        return partial(store.postpone_task, task, str(error), is_stalled=False)
    except OSError as error:
        raise SetupError(f"The build cannot read or write its files: {error.strerror}.") from error


def remove_job_directory(job: JobRecord, settings: Settings) -> None:
    """Remove the working files of a build that has ended."""
    shutil.rmtree(_QueuedBuild(job, settings).job_directory, ignore_errors=True)
