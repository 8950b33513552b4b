"""The stack of docker-compose.yml as real processes, and a batch that runs through a series of faults."""

import shutil
import signal
import time
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import ilk
from deploy.stack import START_TIMEOUT_SECONDS, Stack
from ilk.jobs.service import MAX_PAGE_SIZE, JobService
from ilk.rpc.client import create_channel, create_client
from ilk.rpc.errors import UnavailableError
from ilk.rpc.service_registry import JOBS, ORCHESTRATOR
from ilk.rpc.settings import Settings
from ilk.v1 import jobs_pb2 as pb
from ilk.v1.expansion_pb2 import ExpandRequest
from tests import synthetic_corpus
from tests.waiting import wait_until

WINDOW = 4
OUTAGE_SECONDS = 0.5
# The requests vary, so that a reply under the wrong index is noticed.
REQUESTS = [
    ExpandRequest(
        corpus="posts",
        seeds=[members[index % 10], members[(index + 3) % 10]],
        top=5 + index % 23,
        evidence=index % 2,
    )
    for index, members in enumerate(islice(cycle(synthetic_corpus.CLASS_MEMBERS.values()), 200))
]


class FaultyStack(Stack):
    """A stack that serves the corpus "posts", and whose workers run faulty_worker.py.

    The replica "topics-2" reads `stale_indexes_directory`, a copy that never gets new versions.
    """

    def __init__(self, directory, index_path, variables):
        super().__init__(directory, {"ILK_WINDOW": str(WINDOW)} | variables, {"topics": 2})
        self.control_directory = directory / "control"
        self.control_directory.mkdir()
        self.stale_indexes_directory = directory / "stale-indexes"
        shutil.copytree(index_path, self.indexes_directory / "posts")
        shutil.copytree(self.indexes_directory, self.stale_indexes_directory)
        self.specs["topics-2"].command[-1] = str(self.stale_indexes_directory)  # the value of --folder
        worker_script = Path(__file__).with_name("faulty_worker.py")
        for name in ("worker", "builder"):
            self.specs[name].command[1:3] = [str(worker_script), str(self.control_directory)]  # for "-m ilk"
        redis_url = self.client_environment["ILK_REDIS_URL"]
        settings = Settings(token=self.token, redis_url=redis_url, retry_seconds=START_TIMEOUT_SECONDS)
        self.client_settings = settings
        self.orchestrator = create_client(ORCHESTRATOR, create_channel(self.api_address, settings), settings)
        self.job_service = create_client(JOBS, create_channel(self.api_address, settings), settings)
        self._local_job_service = JobService(settings)  # it works while the orchestrator is down

    def count_results(self, job_id):
        """Return how many leading requests of the job have a result, or None while Redis is down."""
        request = pb.ListResultsRequest(id=job_id, page_size=MAX_PAGE_SIZE)
        try:
            return len(self._local_job_service.ListResults(request).results)
        except UnavailableError:
            return None

    def wait_for_results(self, job_id, min_count):
        """Wait until at least `min_count` leading requests have a result, and return how many do."""
        result_count = None

        def has_enough_results():
            nonlocal result_count
            result_count = self.count_results(job_id)
            return result_count is not None and result_count >= min_count

        wait_until(has_enough_results)
        return result_count


@contextmanager
def run_stack(directory, index_path, variables):
    stack = FaultyStack(directory, index_path, variables)
    try:
        stack.start_processes()
        stack.wait_until_healthy()
        yield stack
    finally:
        stack.stop_processes(stop_signal=signal.SIGKILL)


def _kill_and_restart(stack, names):
    stack.stop_processes(*names, stop_signal=signal.SIGKILL)
    time.sleep(OUTAGE_SECONDS)
    stack.start_processes()


def _terminate_and_restart_all(stack):
    stack.wait_until_healthy()  # a process that is still starting has no SIGTERM handler yet
    exit_statuses = stack.stop_processes()
    assert set(exit_statuses) == {0}
    time.sleep(OUTAGE_SECONDS)
    stack.start_processes()


def _kill_worker_between_save_and_send(stack):
    trigger_file = stack.control_directory / "crash-before-send"
    trigger_file.touch()
    wait_until(lambda: not trigger_file.exists())


def _rebuild_index_twice(stack):
    """An index always keeps two versions, so after two builds only its lease keeps the job's version."""
    for seed in (1, 2):
        documents = synthetic_corpus.generate_documents(150, seed)
        corpus_file = synthetic_corpus.write_corpus(stack.directory / "new.jsonl", documents)
        expected = ilk.build(corpus_file, stack.indexes_directory / "posts").orchestrator.Expand(REQUESTS[0])
        for _ in range(3):  # enough calls to reach both replicas of the topics service
            assert stack.orchestrator.Expand(REQUESTS[0]) == expected


FAULTS = {
    "kill -9 of worker": partial(_kill_and_restart, names=["worker"]),
    "kill -9 of retrieval": partial(_kill_and_restart, names=["retrieval"]),
    "kill -9 of topics": partial(_kill_and_restart, names=["topics", "topics-2"]),
    "kill -9 of classes": partial(_kill_and_restart, names=["classes"]),
    "kill -9 of scoring": partial(_kill_and_restart, names=["scoring"]),
    "kill -9 of orchestrator": partial(_kill_and_restart, names=["orchestrator"]),
    "kill -9 of redis": partial(_kill_and_restart, names=["redis"]),
    "SIGTERM to all": _terminate_and_restart_all,
    "a kill between saving a round and queuing the next": _kill_worker_between_save_and_send,
    "two index swaps with one stale replica": _rebuild_index_twice,
}


def run_batch_with_faults(stack):
    """Run REQUESTS as one job, and inject each of FAULTS while it runs.

    Return the job id, and for each fault the seconds from its end until every interrupted request has ended.
    """
    limit_file = stack.control_directory / "request-limit"
    limit_file.write_text("2")
    submission = pb.SubmitJobRequest(corpus="posts", requests=[{"expand": request} for request in REQUESTS])
    job_id = stack.job_service.SubmitJob(submission).job.id
    stack.wait_for_results(job_id, 1)
    recovery_seconds = {}
    for fault_name, inject_fault in FAULTS.items():
        inject_fault(stack)
        fault_end_time = time.monotonic()
        # At most WINDOW requests were in progress, so one more than that proves that the job has resumed.
        target_count = stack.wait_for_results(job_id, 0) + WINDOW + 1
        assert target_count < len(REQUESTS), "the job ended before the last fault"
        limit_file.write_text(str(target_count + WINDOW))
        stack.wait_for_results(job_id, target_count)
        assert stack.job_service.GetJob(pb.GetJobRequest(id=job_id)).job.state == pb.JOB_STATE_RUNNING
        recovery_seconds[fault_name] = time.monotonic() - fault_end_time
    limit_file.unlink()
    stack.wait_for_results(job_id, len(REQUESTS))
    return job_id, recovery_seconds
