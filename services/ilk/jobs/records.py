"""Typed records of jobs and tasks, and their conversion to and from the job's Redis hash.

The field strings in `to_hash` and `from_hash` are job record format 1, which is stored and partly public.
"""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, cast

from ilk.errors import SetupError
from ilk.v1 import jobs_pb2

RECORD_FORMAT = 1
# The subtask that starts a job, and that moves a build from each stage to the next.
COORDINATOR_SUBTASK = -1

type JobType = Literal["batch", "build"]
type JobState = Literal["queued", "running", "done", "failed", "cancelled", "expired"]
type HashFields = dict[str, str]

_PROTO_STATES: dict[JobState, jobs_pb2.JobState] = {
    "queued": jobs_pb2.JOB_STATE_QUEUED,
    "running": jobs_pb2.JOB_STATE_RUNNING,
    "done": jobs_pb2.JOB_STATE_DONE,
    "failed": jobs_pb2.JOB_STATE_FAILED,
    "cancelled": jobs_pb2.JOB_STATE_CANCELLED,
    "expired": jobs_pb2.JOB_STATE_EXPIRED,
}
_STATE_NAMES = {proto_state: name for name, proto_state in _PROTO_STATES.items()}


@dataclass(frozen=True)
class JobSpec:
    """What the client submitted, apart from the requests of a batch."""

    job_type: JobType
    corpus: str = ""
    path: str = ""
    build_json: str = ""  # the `Build` message of a build

    def to_hash(self) -> HashFields:
        """Return the hash fields. Their order is part of the job's digest."""
        fields = {"kind": self.job_type, "corpus": self.corpus, "path": self.path}
        if self.build_json:
            fields["build"] = self.build_json
        return fields


@dataclass(frozen=True)
class CorpusLocation:
    """A corpus name as a server resolved it at submission."""

    corpus: str
    index_path: str  # empty if the server does not open the index itself

    def to_hash(self) -> HashFields:
        return {"corpus": self.corpus, "index": self.index_path}


@dataclass(frozen=True)
class BatchSource:
    """The index version that answers every request of a batch."""

    corpus: str
    version: str  # empty until the coordinator subtask has run
    index_path: str  # empty if only the corpus name is known
    is_served: bool  # false if the worker must open `index_path` instead of calling the deployed services

    def to_hash(self) -> HashFields:
        fields = {"served": "yes" if self.is_served else "", "corpus": self.corpus, "version": self.version}
        if self.index_path:
            fields["index"] = self.index_path
        return fields


@dataclass(frozen=True)
class JobFailure:
    """Why a job failed or stopped. `code` is the name of a gRPC status."""

    code: str
    message: str

    def to_hash(self) -> HashFields:
        return {"error_code": self.code, "error_message": self.message}


@dataclass(frozen=True)
class BuildStart:
    """What a build records once it has read its inputs."""

    stage_count: int
    notices: Sequence[str]

    def to_hash(self) -> HashFields:
        return {"total": str(self.stage_count), "notices": json.dumps(self.notices)}


@dataclass(frozen=True)
class BuildResult:
    """What a build records once it has published its version."""

    version: str
    notices: Sequence[str]

    def to_hash(self) -> HashFields:
        return {"version": self.version, "notices": json.dumps(self.notices)}


def _parse_timestamp(text: str | None) -> float | None:
    return None if text is None else float(text)


@dataclass(frozen=True, kw_only=True)
class JobRecord:
    """The hash `ilk:job:ID`, without the fields that only job_store.lua uses. Times are Unix seconds."""

    job_id: str
    record_format: int
    job_type: JobType
    state: JobState  # never "expired": Redis stores only `expires_at`
    path: str
    build_json: str
    directory_token: str  # random, so that a reused job id gets a new working directory
    source: BatchSource  # a build sets only its corpus and, at the end, its version
    total_count: int  # requests of a batch, or stages of a build
    done_count: int
    failed_count: int
    waiting_for: str
    notices: tuple[str, ...]
    failure: JobFailure | None
    created_at: float | None
    ended_at: float | None
    expires_at: float | None

    @classmethod
    def from_hash(cls, job_id: str, fields: Mapping[str, str]) -> Self:
        """Parse the hash. Absent fields get defaults, so that a newer format reaches `validate_format`."""
        failure = None
        if "error_code" in fields:
            failure = JobFailure(fields["error_code"], fields.get("error_message", ""))
        source = BatchSource(
            corpus=fields.get("corpus", ""),
            version=fields.get("version", ""),
            index_path=fields.get("index", ""),
            is_served=bool(fields.get("served")),
        )
        return cls(
            job_id=job_id,
            record_format=int(fields["format"]),
            job_type=cast(JobType, fields.get("kind")),
            state=cast(JobState, fields.get("state")),
            path=fields.get("path", ""),
            build_json=fields.get("build", ""),
            directory_token=fields.get("token", ""),
            source=source,
            total_count=int(fields.get("total", 0)),
            done_count=int(fields.get("done", 0)),
            failed_count=int(fields.get("failed", 0)),
            waiting_for=fields.get("waiting_for", ""),
            notices=tuple(json.loads(fields.get("notices", "[]"))),
            failure=failure,
            created_at=_parse_timestamp(fields.get("created")),
            ended_at=_parse_timestamp(fields.get("ended")),
            expires_at=_parse_timestamp(fields.get("expires")),
        )

    def validate_format(self) -> None:
        if self.record_format > RECORD_FORMAT:
            raise SetupError(
                f"The job has record format {self.record_format}, so a newer ilk submitted it. "
                "Upgrade this one."
            )

    def to_proto(self) -> jobs_pb2.Job:
        self.validate_format()
        is_expired = self.expires_at is not None and self.expires_at <= time.time()
        job = jobs_pb2.Job(
            id=self.job_id,
            kind=self.job_type,
            state=_PROTO_STATES["expired" if is_expired else self.state],
            total=self.total_count,
            done=self.done_count,
            failed=self.failed_count,
            waiting_for=self.waiting_for,
        )
        job.source.corpus = self.source.corpus
        job.source.version = self.source.version
        # A notice may quote a file name that is not valid UTF-8, which a proto string must be.
        job.notices.extend(notice.encode(errors="replace").decode() for notice in self.notices)
        if self.failure:
            job.error.code = self.failure.code
            job.error.message = self.failure.message
        for timestamp, seconds in (
            (job.create_time, self.created_at),
            (job.end_time, self.ended_at),
            (job.expire_time, self.expires_at),
        ):
            if seconds is not None:
                timestamp.FromMilliseconds(int(seconds * 1000))
        return job


class Task(NamedTuple):
    """One step of one subtask of a job. The fields are the positional arguments of the Celery task.

    `step` counts the saved rounds of a batch request, and is the stage index in a build.
    """

    job_id: str
    subtask: int
    step: int


class QueuedTask(NamedTuple):
    """A task that the job store has marked as waiting, and that the caller must now send to Celery."""

    queue: str
    task: Task
    queued_at: float


class ClaimedTask(NamedTuple):
    """A task that a worker has leased, with all the input that it needs."""

    task: Task
    attempt_count: int  # includes this attempt
    round_state: bytes  # a serialized `RoundState`; empty before a request's first round
    request_line: bytes
    job: JobRecord


# The call to the job store that saves a task's work and returns the tasks that follow. It is separate from
# the work so that it can be retried alone while Redis is unavailable.
type PendingWrite = Callable[[], list[QueuedTask]]


def has_ended(job: jobs_pb2.Job) -> bool:
    return job.state not in (jobs_pb2.JOB_STATE_QUEUED, jobs_pb2.JOB_STATE_RUNNING)


def get_state_name(job: jobs_pb2.Job) -> str:
    """Return the job's state as the command line prints it, such as "running"."""
    return _STATE_NAMES.get(job.state, "unspecified")
