"""The job store, with tasks that are lost, duplicated, late and out of order."""

import json
import random
from functools import partial

import pytest

from ilk.jobs.job_store import CELERY_PREFIX, JobStore
from ilk.jobs.records import COORDINATOR_SUBTASK, Task
from ilk.jobs.submission import submit_job
from ilk.rpc.settings import Settings
from ilk.v1.jobs_pb2 import SubmitJobRequest
from tests.waiting import wait_until

STEPS_PER_REQUEST = 3
DUPLICATION_PROBABILITY = 0.2
SURVIVAL_PROBABILITY = 0.8  # of a task on its way to the queue, and of a worker that has claimed one
REQUEUE_PROBABILITY = 0.05
WRITE_PROBABILITY = 0.7
MAX_ITERATIONS = 200_000


def submit_batch(store, request_count):
    """Submit a batch whose request lines are their own indices."""
    requests = [{"line": b"%d" % index} for index in range(request_count)]
    return submit_job(store, SubmitJobRequest(corpus="c", requests=requests))


def simulate_task(store, claimed):
    """Return the write of a task whose work is to append "+" to its request's state."""
    task = claimed.task
    if task.subtask == COORDINATOR_SUBTASK:
        return partial(store.fan_out, task, claimed.job.total_count)
    state = (claimed.round_state or claimed.request_line) + b"+"
    if task.step < STEPS_PER_REQUEST - 1:
        return partial(store.save_round, task, state)
    return partial(store.finish_request, task, state, b"message")


def take_random_item(items, rng):
    """Return any item. It sometimes stays in `items`, to be delivered again."""
    index = rng.randrange(len(items))
    return items[index] if rng.random() < DUPLICATION_PROBABILITY else items.pop(index)


def read_redis_time(store):
    seconds, microseconds = store.redis.time()
    return seconds + microseconds / 1e6


def requeue_tasks(store):
    return [queued.task for queued in store.requeue_lost_tasks("queries")]


@pytest.mark.parametrize("seed", range(12))
def test_every_step_takes_effect_exactly_once(redis_url, seed):
    rng = random.Random(seed)
    request_count = rng.choice([0, 1, 7, 25])
    window = rng.choice([1, 3, 50])
    store = JobStore(Settings(redis_url=redis_url, window=window, lease_seconds=0.001))
    job_id = submit_batch(store, request_count)
    tasks = []
    pending_writes = []

    for _ in range(MAX_ITERATIONS):
        is_idle = not tasks and not pending_writes
        if is_idle and store.get_record(job_id).state == "done":
            break
        if rng.random() < REQUEUE_PROBABILITY or is_idle:
            tasks += requeue_tasks(store)
        if tasks:
            claimed = store.claim_task(take_random_item(tasks, rng))
            if claimed and rng.random() < SURVIVAL_PROBABILITY:
                pending_writes.append(simulate_task(store, claimed))
        if pending_writes and rng.random() < WRITE_PROBABILITY:
            write = take_random_item(pending_writes, rng)
            tasks += [queued.task for queued in write() if rng.random() < SURVIVAL_PROBABILITY]
        assert store.redis.zcard("ilk:waiting:queries") + store.redis.zcard("ilk:running") <= window

    record = store.get_record(job_id)
    assert (record.state, record.done_count) == ("done", request_count)
    expected_results = {b"%d" % index: b"%d+++" % index for index in range(request_count)}
    assert store.redis.hgetall(f"ilk:job:{job_id}:results") == expected_results
    assert not store.redis.exists("ilk:running", "ilk:waiting:queries", f"ilk:job:{job_id}:units")


def test_task_that_is_still_in_the_queue_is_not_requeued(redis_url):
    lease_seconds = 0.01
    store = JobStore(Settings(redis_url=redis_url, lease_seconds=lease_seconds))
    submit_batch(store, 1)
    [queued] = store.requeue_lost_tasks("queries")
    store.redis.lpush(CELERY_PREFIX + "queries", json.dumps({"headers": {"queued": queued.queued_at}}))
    wait_until(lambda: read_redis_time(store) > queued.queued_at + 10 * lease_seconds)
    assert requeue_tasks(store) == []
    store.redis.delete(CELERY_PREFIX + "queries")
    assert requeue_tasks(store) == [queued.task]


def test_renewed_lease_prevents_a_second_attempt(redis_url):
    short_lease_store = JobStore(Settings(redis_url=redis_url, lease_seconds=1e-6))
    long_lease_store = JobStore(Settings(redis_url=redis_url, lease_seconds=1000))
    task = Task(submit_batch(short_lease_store, 1), COORDINATOR_SUBTASK, 0)
    assert short_lease_store.claim_task(task).attempt_count == 1

    long_lease_store.renew_leases([task])
    assert requeue_tasks(short_lease_store) == []
    assert short_lease_store.claim_task(task) is None

    short_lease_store.renew_leases([task])
    assert requeue_tasks(short_lease_store) == [task]
    assert short_lease_store.claim_task(task).attempt_count == 2
