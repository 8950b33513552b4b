"""The jobs in Redis. job_store.lua makes every change to a job, and documents the keys."""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from itertools import chain
from typing import Any, NamedTuple

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from ilk.errors import NotFoundError, SetupError
from ilk.jobs.records import (
    RECORD_FORMAT,
    BatchSource,
    BuildResult,
    BuildStart,
    ClaimedTask,
    CorpusLocation,
    HashFields,
    JobFailure,
    JobRecord,
    JobSpec,
    QueuedTask,
    Task,
)
from ilk.rpc.errors import ConflictError, ResourceExhaustedError, UnavailableError
from ilk.rpc.settings import Settings

CELERY_PREFIX = "ilk:celery:"
QUEUED_AT_HEADER = "queued"  # the Celery message header that holds `QueuedTask.queued_at`
SOCKET_TIMEOUT_SECONDS = 10
CONNECT_TIMEOUT_SECONDS = 2
UPLOAD_TTL_SECONDS = 3600  # after this long, Redis deletes an upload whose sender was killed
DIRECTORY_TOKEN_LENGTH = 12

type ScriptArgument = str | bytes | int


def get_redis_url(settings: Settings) -> str:
    url = settings.redis_url.get_secret_value()
    if not url.startswith(("redis://", "rediss://")):
        raise SetupError("Jobs need Redis. Set ILK_REDIS_URL to an address such as redis://127.0.0.1:6379/0.")
    return url


@contextmanager
def translate_redis_errors() -> Iterator[None]:
    """Raise Redis errors as ilk errors, without the original text, which contains the server's address."""
    try:
        yield
    except redis.AuthenticationError:
        raise SetupError("Redis refused the password. Check ILK_REDIS_URL.") from None
    except redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError:
        raise UnavailableError("Cannot reach Redis. Try again when it is back.") from None
    except redis.ResponseError as error:
        is_out_of_memory = "maxmemory" in str(error)
        cannot_write_to_disk = str(error).startswith("MISCONF")
        if is_out_of_memory or cannot_write_to_disk:
            raise ResourceExhaustedError(
                "Redis is full. Try again later, or free it with `ilk jobs expire`."
            ) from None
        raise


def _flatten_fields(fields: HashFields) -> Iterator[str]:
    """Return field, value, field, value and so on, as HSET takes them."""
    return chain.from_iterable(fields.items())


class ListedJob(NamedTuple):
    job_id: str
    sequence_number: int  # increases in the order of submission


class StoredResult(NamedTuple):
    """The result of one request. A failed request has only `line`, and an unfinished one has neither."""

    line: bytes | None
    message: bytes | None  # a serialized `Result`


class RequestUpload:
    """A temporary hash that collects the requests of a batch until `JobStore.create_job` renames it."""

    def __init__(self, client: redis.Redis) -> None:
        self._redis = client
        self.key = f"ilk:upload:{uuid.uuid4().hex}"
        self.request_count = 0

    @translate_redis_errors()
    def append_lines(self, lines: list[bytes]) -> None:
        with self._redis.pipeline(transaction=False) as pipeline:
            pipeline.hset(self.key, mapping=dict(enumerate(lines, self.request_count)))
            pipeline.expire(self.key, UPLOAD_TTL_SECONDS)
            pipeline.hlen(self.key)
            stored_count = pipeline.execute()[-1]
        self.request_count += len(lines)
        if stored_count != self.request_count:
            raise UnavailableError("Redis lost a part of the batch during its upload. Submit it again.")


class JobStore:
    """Reads and changes jobs. The methods that return `QueuedTask`s leave it to the caller to send them."""

    def __init__(self, settings: Settings) -> None:
        try:
            # redis-py annotates each reply as a union of its synchronous and asynchronous types.
            self.redis: Any = redis.Redis.from_url(
                get_redis_url(settings),
                socket_timeout=SOCKET_TIMEOUT_SECONDS,
                socket_connect_timeout=CONNECT_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), retries=1),  # for a connection that a restart of Redis closed
            )
        except ValueError:
            raise SetupError(
                "ILK_REDIS_URL is malformed. Percent-encode any punctuation in its password."
            ) from None
        self._script = self.redis.register_script(files("ilk.jobs").joinpath("job_store.lua").read_text())
        self._script_settings = (
            settings.window,
            settings.lease_seconds,
            settings.stall_seconds,
            settings.result_seconds,
        )

    @translate_redis_errors()
    def _run_script(self, operation: str, *arguments: ScriptArgument) -> Any:
        """Run an operation of job_store.lua. The first argument is the job id, or "" if it takes none."""
        return self._script(args=[operation, *self._script_settings, *arguments])

    def _run_transition(self, operation: str, *arguments: ScriptArgument) -> list[QueuedTask]:
        """Run an operation that may queue tasks, and return them."""
        rows = self._run_script(operation, *arguments) or ()
        return [
            QueuedTask(queue.decode(), Task(job_id.decode(), subtask, step), float(queued_at))
            for queue, job_id, subtask, step, queued_at in rows
        ]

    # Operations for clients.

    @contextmanager
    def open_upload(self) -> Iterator[RequestUpload]:
        """Yield an empty upload, and delete it afterwards unless a job has taken it over."""
        upload = RequestUpload(self.redis)
        try:
            yield upload
        finally:
            with suppress(redis.RedisError):
                self.redis.unlink(upload.key)

    def create_job(
        self,
        job_id: str,
        digest: str,
        spec: JobSpec,
        upload: RequestUpload,
        *,
        location: CorpusLocation | None = None,
        failure: JobFailure | None = None,
    ) -> None:
        """Create a job, unless `job_id` exists with the same `digest`. With `failure`, it fails at once."""
        fields = {
            "format": str(RECORD_FORMAT),
            "total": str(upload.request_count),
            "token": uuid.uuid4().hex[:DIRECTORY_TOKEN_LENGTH],
        }
        fields |= spec.to_hash()
        if location:
            fields |= location.to_hash()
        if failure:
            fields |= failure.to_hash()
        outcome = self._run_script("create_job", job_id, digest, upload.key, *_flatten_fields(fields))
        if outcome == b"conflict":
            raise ConflictError(f'The key "{job_id}" was used for another job. Choose a new one.')

    def cancel_job(self, job_id: str) -> None:
        self._run_script("cancel_job", job_id)

    def expire_job(self, job_id: str) -> None:
        self._run_script("expire_job", job_id)

    @translate_redis_errors()
    def get_record(self, job_id: str) -> JobRecord:
        raw_fields = self.redis.hgetall(f"ilk:job:{job_id}")
        if not raw_fields:
            raise NotFoundError(f'There is no job "{job_id}".')
        fields = {name.decode(): value.decode() for name, value in raw_fields.items()}
        return JobRecord.from_hash(job_id, fields)

    @translate_redis_errors()
    def list_newest_jobs(self, max_count: int, before_sequence_number: int | None) -> list[ListedJob]:
        max_score = "+inf" if before_sequence_number is None else f"({before_sequence_number}"
        members = self.redis.zrevrangebyscore("ilk:jobs", max_score, "-inf", 0, max_count, withscores=True)
        return [ListedJob(job_id.decode(), int(score)) for job_id, score in members]

    def read_results(self, job_id: str, request_indices: range) -> list[StoredResult]:
        lines, messages = self._run_script("read_results", job_id, *request_indices)
        return [StoredResult(line, message) for line, message in zip(lines, messages, strict=True)]

    # Operations for tasks. Those that take a `task` do nothing unless its subtask is still at its step.

    def claim_task(self, task: Task) -> ClaimedTask | None:
        """Lease the task. Return None if it is obsolete, or if another worker holds its lease."""
        reply = self._run_script("claim_task", *task)
        if not reply:
            return None
        attempt_count, round_state, request_line, flat_fields_json = reply
        flat_fields = json.loads(flat_fields_json)
        fields = dict(zip(flat_fields[::2], flat_fields[1::2], strict=True))
        job = JobRecord.from_hash(task.job_id, fields)
        return ClaimedTask(task, attempt_count, round_state, request_line, job)

    def save_round(self, task: Task, round_state: bytes) -> list[QueuedTask]:
        """Store a request's state after a round, and queue its next round."""
        return self._run_transition("save_round", *task, round_state)

    def fan_out(
        self, task: Task, subtask_count: int, update: BatchSource | BuildStart | None = None
    ) -> list[QueuedTask]:
        """Replace the coordinator with `subtask_count` subtasks, and write `update` to the job record."""
        fields = update.to_hash() if update else {}
        return self._run_transition("fan_out", *task, subtask_count, *_flatten_fields(fields))

    def finish_request(self, task: Task, reply_line: bytes, result_message: bytes) -> list[QueuedTask]:
        return self._run_transition("finish_subtask", *task, reply_line, result_message)

    def fail_request(self, task: Task, error_line: bytes) -> list[QueuedTask]:
        return self._run_transition("finish_subtask", *task, error_line)

    def finish_build_subtask(self, task: Task) -> list[QueuedTask]:
        return self._run_transition("finish_subtask", *task)

    def finish_build(self, task: Task, result: BuildResult) -> list[QueuedTask]:
        return self._run_transition("end_job", *task, "done", *_flatten_fields(result.to_hash()))

    def fail_job(self, task: Task, failure: JobFailure) -> list[QueuedTask]:
        return self._run_transition("end_job", *task, "failed", *_flatten_fields(failure.to_hash()))

    def postpone_task(self, task: Task, reason: str, *, is_stalled: bool) -> list[QueuedTask]:
        """Release the task for a later attempt. A job that is stalled for ILK_STALL_SECONDS fails."""
        return self._run_transition("postpone_task", *task, reason, int(is_stalled))

    @translate_redis_errors()
    def list_earlier_builds(self, job_id: str) -> list[JobRecord]:
        """Return the unfinished builds that were submitted before `job_id`, newest first."""
        sequence_number = self.redis.zscore("ilk:builds", job_id) or 0
        earlier_ids = self.redis.zrangebyscore("ilk:builds", "-inf", f"({sequence_number}")
        return [self.get_record(earlier_id.decode()) for earlier_id in reversed(earlier_ids)]

    # Operations for a worker's periodic tasks.

    def renew_leases(self, tasks: list[Task]) -> None:
        if tasks:
            self._run_script("renew_leases", "", *(f"{task.job_id}/{task.subtask}" for task in tasks))

    @translate_redis_errors()
    def requeue_lost_tasks(self, queue: str) -> list[QueuedTask]:
        """Return the first task of each new job, and the tasks whose message or worker was lost."""
        oldest_message = self.redis.lindex(CELERY_PREFIX + queue, -1)
        headers = json.loads(oldest_message)["headers"] if oldest_message else {}
        return self._run_transition("requeue_lost_tasks", "", queue, headers.get(QUEUED_AT_HEADER, ""))

    def iter_pending_cleanup(self) -> Iterator[JobRecord]:
        """Yield the ended builds that need cleanup. A build stays pending until the iteration resumes."""
        with translate_redis_errors():
            for job_id in self.redis.smembers("ilk:litter"):
                with suppress(NotFoundError):
                    yield self.get_record(job_id.decode())
                self.redis.srem("ilk:litter", job_id)
