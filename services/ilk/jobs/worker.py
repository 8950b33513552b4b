"""The Celery worker. Child processes run the tasks; the main process renews leases and requeues tasks."""

import logging
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import billiard
from celery import Celery, signals
from celery.exceptions import CPendingDeprecationWarning
from celery.worker import state as worker_state
from celery.worker.consumer import Consumer
from kombu import Connection
from kombu.exceptions import OperationalError
from kombu.transport import redis as redis_transport
from kombu.transport import virtual as virtual_transport
from redis import RedisError

from ilk.errors import IlkError
from ilk.jobs import BUILD_QUEUE, QUEUES
from ilk.jobs.build_tasks import remove_job_directory
from ilk.jobs.inbox import drain_inbox
from ilk.jobs.job_store import (
    CELERY_PREFIX,
    CONNECT_TIMEOUT_SECONDS,
    QUEUED_AT_HEADER,
    SOCKET_TIMEOUT_SECONDS,
    JobStore,
    get_redis_url,
    translate_redis_errors,
)
from ilk.jobs.metrics import register_queue_metrics
from ilk.jobs.records import QueuedTask, Task
from ilk.jobs.task_runner import TaskRunner
from ilk.rpc.allocator import tune_allocator
from ilk.rpc.errors import PermissionDeniedError, UnavailableError
from ilk.rpc.observability import configure_logging, serve_metrics
from ilk.rpc.settings import Settings

CELERY_TASK_NAME = "ilk.step"
POLL_INTERVAL_SECONDS = 0.2  # for the inbox, new jobs and lost tasks
CLEANUP_INTERVAL_SECONDS = 1
RECONNECT_INTERVAL_SECONDS = 1
MIN_RENEWALS_PER_LEASE = 4  # so that one late renewal does not lose the lease
CHILD_START_TIMEOUT_SECONDS = 60
DURABLE_REDIS_CONFIG = {"appendonly": "yes", "maxmemory-policy": "noeviction"}

logger = logging.getLogger(__name__)


class _FastReconnectConsumer(Consumer):
    def ensure_connected(self, conn: Connection) -> Connection:
        """Retry at a fixed interval. Celery's backoff grows to 30 s, which delays work after an outage."""
        return conn.ensure_connection(
            max_retries=None,
            callback=worker_state.maybe_shutdown,
            interval_start=RECONNECT_INTERVAL_SECONDS,
            interval_step=0,
        )


class _SlotReleasingQoS(redis_transport.QoS):
    """Frees a message's prefetch slot even if Redis does not record its acknowledgement.

    kombu frees the slot only after that write succeeds. Celery logs the error and carries on, so a worker
    with no other slot would never read from its queue again. Redis may deliver the message a second time,
    which is harmless.
    """

    def ack(self, delivery_tag: str) -> None:
        try:
            super().ack(delivery_tag)
        except RedisError:
            virtual_transport.QoS.ack(self, delivery_tag)
            raise

    def reject(self, delivery_tag: str, requeue: bool = False) -> None:
        try:
            super().reject(delivery_tag, requeue)
        except RedisError:
            virtual_transport.QoS.ack(self, delivery_tag)
            raise


def _create_celery_app(settings: Settings) -> Celery:
    app = Celery("ilk", broker=get_redis_url(settings), fixups=[])
    app.conf.update(
        accept_content=["json"],
        task_ignore_result=True,
        task_acks_late=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_enable_remote_control=False,
        worker_proc_alive_timeout=CHILD_START_TIMEOUT_SECONDS,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,  # a full Redis rejects the write that marks a message as received
        broker_transport_options={
            "global_keyprefix": CELERY_PREFIX,
            "priority_steps": [0],
            "socket_timeout": SOCKET_TIMEOUT_SECONDS,
            "socket_connect_timeout": CONNECT_TIMEOUT_SECONDS,
            "max_retries": 0,
        },
    )
    return app


def send_tasks(app: Celery, queued_tasks: list[QueuedTask]) -> None:
    try:
        for queue, task, queued_at in queued_tasks:
            headers = {QUEUED_AT_HEADER: queued_at}
            app.send_task(CELERY_TASK_NAME, task, queue=queue, headers=headers, ignore_result=True)
    except OperationalError, RedisError:
        raise UnavailableError("Redis did not accept a task.") from None


def _run_periodically(action: Callable[[], None], interval_seconds: float) -> None:
    """Call `action` forever in a daemon thread. An error that repeats is logged only once."""

    def run_loop() -> None:
        last_error_message = ""
        while True:
            try:
                action()
                last_error_message = ""
            except Exception as error:
                if str(error) != last_error_message:
                    last_error_message = str(error)
                    logger.warning(last_error_message, exc_info=not isinstance(error, IlkError))
            time.sleep(interval_seconds)

    threading.Thread(target=run_loop, daemon=True).start()


def _list_running_tasks() -> list[Task]:
    requests = list(worker_state.requests.values())  # a copy, because Celery's thread changes the dict
    return [Task(*request.args) for request in requests if request in worker_state.active_requests]


def _start_periodic_tasks(app: Celery, queues: Sequence[str], settings: Settings) -> None:
    """Start the threads of the main process.

    They renew the leases because compiled code in a task can hold the GIL of its child process.
    """
    store = JobStore(settings)

    def renew_and_requeue_tasks() -> None:
        store.renew_leases(_list_running_tasks())
        for queue in QUEUES:
            send_tasks(app, store.requeue_lost_tasks(queue))

    def clean_up_ended_builds() -> None:
        for job in store.iter_pending_cleanup():
            with suppress(PermissionDeniedError):
                remove_job_directory(job, settings)

    renewal_interval = min(POLL_INTERVAL_SECONDS, settings.lease_seconds / MIN_RENEWALS_PER_LEASE)
    _run_periodically(renew_and_requeue_tasks, renewal_interval)
    _run_periodically(partial(drain_inbox, store), POLL_INTERVAL_SECONDS)
    if BUILD_QUEUE in queues:
        _run_periodically(clean_up_ended_builds, CLEANUP_INTERVAL_SECONDS)
    logger.info("working", extra={"fields": {"queues": queues}})


def _check_redis_config(settings: Settings) -> None:
    """Warn if Redis can lose jobs, and raise on a wrong password.

    The worker still starts if Redis is unavailable or forbids the CONFIG command.
    """
    with suppress(UnavailableError, RedisError), translate_redis_errors():
        config = JobStore(settings).redis.config_get(*DURABLE_REDIS_CONFIG)
        if config != DURABLE_REDIS_CONFIG:
            logger.warning(
                "This Redis can lose jobs. Give it `appendonly yes` and `maxmemory-policy noeviction`."
            )


def _configure_json_logging(settings: Settings) -> None:
    def propagate_pool_logs(**_signal_arguments: object) -> None:
        billiard.get_logger().propagate = True

    configure_logging("worker", settings)
    # Celery leaves logging alone if this signal has any receiver.
    signals.setup_logging.connect(propagate_pool_logs, weak=False)
    warnings.filterwarnings("ignore", category=CPendingDeprecationWarning)
    # Celery prints plain text to standard output when it stops.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def run_worker(queues: Sequence[str], concurrency: int, settings: Settings) -> int:
    """Run the tasks of `queues` in `concurrency` processes until stopped, and return the exit status."""
    redis_transport.Channel.QoS = _SlotReleasingQoS  # kombu has no setting for this class
    app = _create_celery_app(settings)
    runner = TaskRunner(settings, partial(send_tasks, app))

    @app.task(name=CELERY_TASK_NAME)
    def run_step(job_id: str, subtask: int, step: int) -> None:
        runner.run_task(Task(job_id, subtask, step))

    tune_allocator()
    _configure_json_logging(settings)
    _check_redis_config(settings)
    register_queue_metrics(settings)
    serve_metrics(settings)
    signals.worker_ready.connect(lambda **_: _start_periodic_tasks(app, queues, settings), weak=False)
    worker = app.Worker(
        queues=queues,
        concurrency=concurrency,
        consumer_cls=_FastReconnectConsumer,
        quiet=True,
        redirect_stdouts=False,
        # With these features and remote control enabled, a restart of Redis crashes the worker.
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()
    return worker.exitcode or 0
