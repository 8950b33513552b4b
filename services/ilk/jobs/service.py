"""The JobService of jobs.proto. It needs Redis, but neither Celery nor an index."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from ilk.errors import InvalidRequestError, NotFoundError, SetupError
from ilk.jobs.job_store import JobStore
from ilk.jobs.records import CorpusLocation, has_ended
from ilk.jobs.submission import submit_job, validate_job_id
from ilk.rpc.errors import raise_if_cancelled
from ilk.rpc.settings import Settings
from ilk.v1 import jobs_pb2 as pb

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000
MAX_PAGE_BYTES = 3 << 20  # below the 4 MiB that a gRPC client accepts by default
RESULTS_PER_READ = 25  # bounds what is read from Redis in vain when a page reaches MAX_PAGE_BYTES
WATCH_INTERVAL_SECONDS = 0.1
_PAGE_TOKEN_PATTERN = re.compile(r"[0-9]{0,15}")


def _parse_paging(request: pb.ListJobsRequest | pb.ListResultsRequest) -> tuple[int, int | None]:
    """Return the page size and the page token, which is None for the first page."""
    if request.page_size < 0:
        raise InvalidRequestError(f"page_size must not be negative, but is {request.page_size}.")
    if not _PAGE_TOKEN_PATTERN.fullmatch(request.page_token):
        raise InvalidRequestError("page_token is not from this listing. Start again without one.")
    page_size = min(request.page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
    page_token = int(request.page_token) if request.page_token else None
    return page_size, page_token


def _create_expired_error(job_id: str) -> SetupError:
    return SetupError(f'The results of the job "{job_id}" have expired. Submit it again under a new key.')


class JobService:
    def __init__(
        self, settings: Settings, locate_corpus: Callable[[str], CorpusLocation] | None = None
    ) -> None:
        """A server passes `locate_corpus`, which validates the corpus name of a submitted batch."""
        self._settings = settings
        self._locate_corpus = locate_corpus

    @cached_property
    def _store(self) -> JobStore:
        """Created on first use, because a server without ILK_REDIS_URL must still start."""
        return JobStore(self._settings)

    def SubmitJob(self, request: pb.SubmitJobRequest) -> pb.SubmitJobResponse:
        return pb.SubmitJobResponse(job=self._submit_job(request))

    def UploadJob(self, requests: Iterator[pb.UploadJobRequest]) -> pb.UploadJobResponse:
        parts = (request.part for request in requests)
        first_part = next(parts, None)
        if first_part is None:
            raise InvalidRequestError("The stream has no parts.")
        return pb.UploadJobResponse(job=self._submit_job(first_part, parts))

    def GetJob(self, request: pb.GetJobRequest) -> pb.GetJobResponse:
        return pb.GetJobResponse(job=self._get_job(request.id))

    def WatchJob(self, request: pb.WatchJobRequest) -> Iterator[pb.WatchJobResponse]:
        previous_job = None
        while True:
            job = self._get_job(request.id)
            if job != previous_job:
                yield pb.WatchJobResponse(job=job)
            if has_ended(job):
                return
            previous_job = job
            time.sleep(WATCH_INTERVAL_SECONDS)
            raise_if_cancelled()

    def ListJobs(self, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
        page_size, before_sequence_number = _parse_paging(request)
        # One extra job shows whether another page follows.
        listed_jobs = self._store.list_newest_jobs(page_size + 1, before_sequence_number)
        page = listed_jobs[:page_size]
        response = pb.ListJobsResponse()
        if len(listed_jobs) > page_size:
            response.next_page_token = str(page[-1].sequence_number)
        for listed_job in page:
            with suppress(NotFoundError):  # the record was deleted, and no worker has unlisted it yet
                response.jobs.append(self._get_job(listed_job.job_id))
        return response

    def CancelJob(self, request: pb.CancelJobRequest) -> pb.CancelJobResponse:
        self._store.cancel_job(validate_job_id(request.id))
        return pb.CancelJobResponse(job=self._get_job(request.id))

    def ExpireJob(self, request: pb.ExpireJobRequest) -> pb.ExpireJobResponse:
        self._store.expire_job(validate_job_id(request.id))
        return pb.ExpireJobResponse(job=self._get_job(request.id))

    def ListResults(self, request: pb.ListResultsRequest) -> pb.ListResultsResponse:
        page_size, first_index = _parse_paging(request)
        job = self._get_unexpired_job(request.id)
        request_count = job.total if job.kind == "batch" else 0
        request_indices = range(first_index or 0, request_count)
        response = pb.ListResultsResponse(job=job)
        page_bytes = 0
        for result in self._iter_results(job, request_indices[:page_size], as_lines=request.lines):
            page_bytes += result.ByteSize()
            if page_bytes > MAX_PAGE_BYTES and response.results:
                break
            response.results.append(result)
        self._get_unexpired_job(job.id)  # the results may have expired during the read
        remaining_indices = request_indices[len(response.results) :]
        if remaining_indices:
            response.next_page_token = str(remaining_indices[0])
        return response

    def _get_job(self, job_id: str) -> pb.Job:
        return self._store.get_record(validate_job_id(job_id)).to_proto()

    def _get_unexpired_job(self, job_id: str) -> pb.Job:
        job = self._get_job(job_id)
        if job.state == pb.JOB_STATE_EXPIRED:
            raise _create_expired_error(job_id)
        return job

    def _submit_job(
        self, request: pb.SubmitJobRequest, later_parts: Iterable[pb.SubmitJobRequest] = ()
    ) -> pb.Job:
        store = self._store  # a missing ILK_REDIS_URL is reported before an unknown corpus
        location = None
        if self._locate_corpus and not request.path and not request.HasField("build"):
            location = self._locate_corpus(request.corpus)
        job_id = submit_job(store, request, later_parts, location)
        return self._get_job(job_id)

    def _iter_results(self, job: pb.Job, request_indices: range, *, as_lines: bool) -> Iterator[pb.Result]:
        """Yield the results in order, and stop at the first request that is still running."""
        for offset in range(0, len(request_indices), RESULTS_PER_READ):
            chunk_indices = request_indices[offset : offset + RESULTS_PER_READ]
            stored_results = self._store.read_results(job.id, chunk_indices)
            for index, (line, message) in zip(chunk_indices, stored_results, strict=True):
                if message is not None:
                    yield pb.Result(number=index, line=line) if as_lines else pb.Result.FromString(message)
                elif line is not None:
                    yield pb.Result(number=index, error=pb.Failure(**json.loads(line)["error"]))
                elif job.HasField("error"):  # the job failed or was cancelled before this request finished
                    yield pb.Result(number=index, error=job.error)
                elif has_ended(job):
                    raise _create_expired_error(job.id)
                else:
                    return
