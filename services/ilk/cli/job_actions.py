"""The actions of `ilk jobs`. They call a JobService: a server's, or one in this process that uses Redis."""

import time
import uuid
from argparse import Namespace
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

from google.protobuf.json_format import MessageToDict

from ilk.api.json_lines import batch_lines, build_error_reply
from ilk.api.loading import Address, is_server_url
from ilk.cli.batch import read_request_lines
from ilk.cli.index_commands import collect_build_options
from ilk.cli.output import print_notice, write_json, write_line
from ilk.errors import InvalidRequestError, SetupError
from ilk.jobs.records import get_state_name, has_ended
from ilk.rpc.errors import ResourceExhaustedError, UnavailableError, create_error
from ilk.rpc.interfaces import JobApi
from ilk.rpc.service_registry import JOBS
from ilk.rpc.settings import load_settings
from ilk.v1 import jobs_pb2

POLL_SECONDS = 0.1
RECONNECT_SECONDS = 0.5
IDLE_NOTICE_SECONDS = 5  # a job that is still queued after this long probably has no worker
PAGE_SIZE = 1000  # the largest that the service allows


def _connect_service(server_url: str | None) -> JobApi:
    if server_url:
        return Address.from_url(server_url).create_client(JOBS)
    from ilk.jobs.service import JobService

    return JobService(load_settings())


def _format_absolute_path(path: str | Path) -> str:
    text = str(Path(path).absolute())
    if not text.isprintable():
        raise InvalidRequestError("A path in a job must be printable UTF-8 text.")
    return text


def _print_job(job: jobs_pb2.Job) -> None:
    fields = MessageToDict(job, preserving_proto_field_name=True, always_print_fields_with_no_presence=True)
    write_json(fields | {"state": get_state_name(job)})


def _get_exit_status(job: jobs_pb2.Job) -> int:
    """Return 1 if a request of the ended `job` failed, and raise the job's own error if it has one."""
    if job.HasField("error"):
        raise create_error(job.error.code, job.error.message)
    return 1 if job.failed else 0


class _JobPoller:
    """Polls a job through restarts of Redis and of the server, and prints each reason for waiting once."""

    def __init__(self, service: JobApi, job_id: str) -> None:
        self._service = service
        self._job_id = job_id
        self._start_time = time.monotonic()
        self._printed_reasons: set[str] = set()
        self._has_connected = False

    def call_with_retry[Request, Response](
        self, method: Callable[[Request], Response], request: Request
    ) -> Response:
        while True:
            try:
                response = method(request)
            except (UnavailableError, ResourceExhaustedError) as error:
                if not self._has_connected:  # more likely a wrong address than a restart
                    raise
                self._print_reason(str(error))
                time.sleep(RECONNECT_SECONDS)
            else:
                self._has_connected = True
                return response

    def fetch_job(self) -> jobs_pb2.Job:
        return self.call_with_retry(self._service.GetJob, jobs_pb2.GetJobRequest(id=self._job_id)).job

    def wait_for_progress(self, job: jobs_pb2.Job) -> None:
        self._print_reason(job.waiting_for)
        waited_seconds = time.monotonic() - self._start_time
        if job.state == jobs_pb2.JOB_STATE_QUEUED and waited_seconds > IDLE_NOTICE_SECONDS:
            self._print_reason("No worker has begun the job. Is `ilk worker` running?")
        time.sleep(POLL_SECONDS)

    def wait_until_ended(self) -> jobs_pb2.Job:
        while not has_ended(job := self.fetch_job()):
            self.wait_for_progress(job)
        return job

    def _print_reason(self, reason: str) -> None:
        if reason and reason not in self._printed_reasons:
            self._printed_reasons.add(reason)
            print_notice(f"Waiting. {reason}")


def _submit_batch(arguments: Namespace) -> None:
    header = jobs_pb2.SubmitJobRequest(idempotency_key=arguments.key)
    server_url = arguments.server
    if is_server_url(arguments.source):
        header.corpus = Address.from_url(arguments.source).corpus
        server_url = arguments.source
    elif server_url or Path(arguments.source).exists():
        header.path = _format_absolute_path(arguments.source)
    else:
        raise InvalidRequestError(f"{arguments.source} does not exist.")

    line_batches = batch_lines(read_request_lines(arguments.batch))
    # The file is opened here, because gRPC reads the rest on a thread that would hide the error.
    first_batch = list(islice(line_batches, 1))

    def generate_parts() -> Iterator[jobs_pb2.UploadJobRequest]:
        yield jobs_pb2.UploadJobRequest(part=header)
        for lines in chain(first_batch, line_batches):
            requests = [jobs_pb2.BatchRequest(line=line) for line in lines]
            yield jobs_pb2.UploadJobRequest(part=jobs_pb2.SubmitJobRequest(requests=requests))

    print(_connect_service(server_url).UploadJob(generate_parts()).job.id)


def _submit_build(arguments: Namespace) -> None:
    key = arguments.key or uuid.uuid4().hex  # so that a retry of the call cannot queue it twice
    request = jobs_pb2.SubmitJobRequest(idempotency_key=key, path=_format_absolute_path(arguments.output))
    request.build.inputs.extend(map(_format_absolute_path, arguments.inputs))
    try:
        request.build.options.update(collect_build_options(arguments))
    except UnicodeError:
        raise InvalidRequestError("An option of a job must be UTF-8 text.") from None
    print(_connect_service(arguments.server).SubmitJob(request).job.id)


def _print_results(arguments: Namespace) -> int:
    """Print a batch's replies as they come, or a build's final state."""
    service = _connect_service(arguments.server)
    poller = _JobPoller(service, arguments.id)
    job = poller.fetch_job()
    if not arguments.wait and not has_ended(job):
        raise SetupError(
            f"The job is {get_state_name(job)}, with {job.done:,} of {job.total:,} done. Add --wait."
        )
    if job.kind == "build":
        job = poller.wait_until_ended()
        _print_job(job)
        return _get_exit_status(job)

    request = jobs_pb2.ListResultsRequest(id=job.id, page_size=PAGE_SIZE, lines=True)
    while True:
        page = poller.call_with_retry(service.ListResults, request)
        for result in page.results:
            if result.HasField("error"):
                write_json(build_error_reply(create_error(result.error.code, result.error.message)))
            else:
                write_line(result.line)
        if not page.next_page_token:
            return _get_exit_status(poller.wait_until_ended())
        if len(page.results) < PAGE_SIZE and not has_ended(page.job):
            poller.wait_for_progress(page.job)
        request.page_token = page.next_page_token


def _print_status(arguments: Namespace) -> int:
    poller = _JobPoller(_connect_service(arguments.server), arguments.id)
    if not arguments.wait:
        _print_job(poller.fetch_job())
        return 0
    job = poller.wait_until_ended()
    _print_job(job)
    return _get_exit_status(job)


def _iterate_jobs(service: JobApi, page_size: int) -> Iterator[jobs_pb2.Job]:
    request = jobs_pb2.ListJobsRequest(page_size=page_size)
    while True:
        page = service.ListJobs(request)
        yield from page.jobs
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def _list_jobs(arguments: Namespace) -> None:
    if arguments.count < 1:
        raise InvalidRequestError("--count must be at least 1.")
    jobs = _iterate_jobs(_connect_service(arguments.server), min(arguments.count, PAGE_SIZE))
    for job in islice(jobs, arguments.count):
        _print_job(job)


def _cancel_job(arguments: Namespace) -> None:
    service = _connect_service(arguments.server)
    _print_job(service.CancelJob(jobs_pb2.CancelJobRequest(id=arguments.id)).job)


def _expire_job(arguments: Namespace) -> None:
    service = _connect_service(arguments.server)
    _print_job(service.ExpireJob(jobs_pb2.ExpireJobRequest(id=arguments.id)).job)


ACTIONS: dict[str, Callable[[Namespace], int | None]] = {
    "submit": _submit_batch,
    "build": _submit_build,
    "result": _print_results,
    "status": _print_status,
    "list": _list_jobs,
    "cancel": _cancel_job,
    "expire": _expire_job,
}
