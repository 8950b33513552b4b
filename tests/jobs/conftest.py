import shutil
from collections import deque

import pytest

from deploy.stack import Stack
from ilk.jobs import QUEUES
from ilk.jobs.job_store import JobStore
from ilk.jobs.service import JobService
from ilk.jobs.task_runner import TaskRunner
from ilk.orchestrator.blas_threads import limit_blas_threads
from ilk.rpc.settings import Settings
from ilk.v1 import jobs_pb2 as pb

LONG_LEASE_SECONDS = 1000  # no lease ends during a test, unless the test sets a shorter one


@pytest.fixture(scope="session")
def _redis_server_url(tmp_path_factory):
    stack = Stack(tmp_path_factory.mktemp("redis"))
    stack.start_processes("redis")
    try:
        stack.wait_until_healthy()
        yield stack.client_environment["ILK_REDIS_URL"]
    finally:
        stack.stop_processes()


@pytest.fixture
def redis_url(_redis_server_url):
    """The URL of an empty Redis that the tests have started."""
    client = JobStore(Settings(redis_url=_redis_server_url)).redis
    client.flushall()
    client.config_set("maxmemory", 0)
    return _redis_server_url


class InProcessQueue:
    """The job API and a worker in this process, on a real Redis. A deque takes the place of Celery."""

    def __init__(self, settings):
        self.settings = settings
        self.store = JobStore(settings)
        self.service = JobService(settings)
        self._queued_tasks = deque()
        self._runner = TaskRunner(settings, self._queued_tasks.extend)

    def run_tasks(self, max_count=None):
        """Requeue lost tasks once, then run tasks until none is left or `max_count` have run."""
        for queue_name in QUEUES:
            self._queued_tasks.extend(self.store.requeue_lost_tasks(queue_name))
        run_count = 0
        while self._queued_tasks and run_count != max_count:
            with limit_blas_threads():  # as in `ilk worker`
                self._runner.run_task(self._queued_tasks.popleft().task)
            run_count += 1

    def get_job(self, job_id):
        return self.service.GetJob(pb.GetJobRequest(id=job_id)).job

    def list_results(self, job_id, **fields):
        return self.service.ListResults(pb.ListResultsRequest(id=job_id, **fields))


@pytest.fixture
def root(synthetic_index, synthetic_file, tmp_path):
    """The directory in ILK_ROOTS. It holds the corpus "synthetic.jsonl" and its index "synthetic"."""
    root = tmp_path / "root"
    shutil.copytree(synthetic_index, root / "synthetic")
    shutil.copy(synthetic_file, root / "synthetic.jsonl")
    return root


@pytest.fixture
def create_queue(redis_url, root):
    defaults = {"redis_url": redis_url, "roots": [root], "lease_seconds": LONG_LEASE_SECONDS}
    return lambda **overrides: InProcessQueue(Settings(**defaults | overrides))


@pytest.fixture
def queue(create_queue):
    return create_queue()
