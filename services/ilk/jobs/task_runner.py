"""Run one task in a worker's child process: claim it, do its work, save that, and send the next tasks."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ilk.api.json_lines import build_error_reply, encode_json
from ilk.errors import IlkError, NotFoundError
from ilk.jobs import build_tasks, query_tasks
from ilk.jobs.job_store import JobStore
from ilk.jobs.records import (
    COORDINATOR_SUBTASK,
    ClaimedTask,
    JobFailure,
    JobRecord,
    PendingWrite,
    QueuedTask,
    Task,
)
from ilk.jobs.service_resolver import ServiceResolver
from ilk.rpc.errors import (
    PermissionDeniedError,
    ResourceExhaustedError,
    UnavailableError,
    create_error,
    sanitize_error,
)
from ilk.rpc.request_context import RequestContext, use_request_context
from ilk.rpc.settings import Settings

MAX_ATTEMPTS = 3
WRITE_TIMEOUT_SECONDS = 15  # how long a worker keeps finished work while Redis is unavailable
WRITE_RETRY_INTERVAL_SECONDS = 0.2
# The request does not cause these errors, so its task is postponed instead of failed.
TRANSIENT_ERROR_CODES = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "UNAUTHENTICATED")

logger = logging.getLogger(__name__)


def _retry_until_timeout(write: PendingWrite) -> list[QueuedTask]:
    deadline = time.monotonic() + WRITE_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(UnavailableError):
            return write()
        time.sleep(WRITE_RETRY_INTERVAL_SECONDS)
    return write()


def _format_request_id(task: Task) -> str:
    if task.subtask == COORDINATOR_SUBTASK:
        return task.job_id
    return f"{task.job_id}/{task.subtask}"


class TaskRunner:
    def __init__(self, settings: Settings, send_tasks: Callable[[list[QueuedTask]], None]) -> None:
        self._settings = settings
        self._send_tasks = send_tasks
        self._store = JobStore(settings)
        self._resolver = ServiceResolver(settings)

    def run_task(self, task: Task) -> None:
        """Run `task`. If this is interrupted at any point, `JobStore.requeue_lost_tasks` recovers the job."""
        with use_request_context(RequestContext(_format_request_id(task))):
            try:
                claimed = self._store.claim_task(task)
                if claimed is None:
                    return
                write = self._execute_task(claimed)
                next_tasks = _retry_until_timeout(write)
                self._send_tasks(next_tasks)
                self._clean_up_ended_build(claimed.job)
            except (UnavailableError, ResourceExhaustedError) as error:
                logger.warning("task will be requeued: %s", error)

    def _execute_task(self, claimed: ClaimedTask) -> PendingWrite:
        """Do the task's work, log its outcome, and return the write that saves its result or its error."""
        start_time = time.perf_counter()
        status_code = "OK"
        try:
            claimed.job.validate_format()
            if claimed.attempt_count > MAX_ATTEMPTS:
                raise create_error(
                    "ABORTED", f"The task was attempted {MAX_ATTEMPTS} times, and its worker died each time."
                )
            if claimed.job.job_type == "build":
                return build_tasks.run_build_task(claimed, self._store, self._settings)
            return query_tasks.run_query_task(claimed, self._store, self._resolver)
        except Exception as error:
            public_error = sanitize_error(error)
            status_code = public_error.code
            return self._create_error_write(claimed, public_error)
        finally:
            elapsed_ms = (time.perf_counter() - start_time) * 1000
            log_fields = {"step": claimed.task.step, "code": status_code, "ms": round(elapsed_ms, 2)}
            logger.info("task", extra={"fields": log_fields})

    def _create_error_write(self, claimed: ClaimedTask, error: IlkError) -> PendingWrite:
        """Return the write that postpones the task, fails its request, or fails the whole job."""
        task = claimed.task
        if error.code in TRANSIENT_ERROR_CODES:
            return partial(self._store.postpone_task, task, str(error), is_stalled=True)
        if claimed.job.job_type == "batch" and task.subtask != COORDINATOR_SUBTASK:
            return partial(self._store.fail_request, task, encode_json(build_error_reply(error)))
        return partial(self._store.fail_job, task, JobFailure(error.code, str(error)))

    def _clean_up_ended_build(self, job: JobRecord) -> None:
        """A task that was still running when its build was cancelled may have recreated the directories."""
        if job.job_type != "build":
            return
        with suppress(NotFoundError, PermissionDeniedError):
            if self._store.get_record(job.job_id).ended_at is not None:
                build_tasks.remove_job_directory(job, self._settings)
