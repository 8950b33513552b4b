"""`ilk worker` with fault injection: `python faulty_worker.py CONTROL_DIRECTORY worker ...`.

A test triggers a fault with a word in a request, or with a file in the control directory:

    "crashing" in a request   kills the process, after adding the job id to the file "crashes"
    "blocking" in a request   adds the job id to the file "blocks", then reads the named pipe "fifo"
    request-limit             keeps the requests from this index on at their second round
    crash-before-send         kills the process once, between saving a round and sending the next task
    fail-next-ack             makes one acknowledgement of a Celery message fail, as if Redis were down
    build-task-limit          blocks a build once the file "build-tasks" lists this many finished tasks
"""

import math
import os
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import redis
from kombu.transport.redis import QoS

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as `main` does, before NumPy is imported

from ilk.cli.main import main
from ilk.jobs import build_tasks, query_tasks, worker

REPEAT_DELAY_SECONDS = 0.1  # so that repeated rounds leave the CPU to the processes that restart
POLL_SECONDS = 0.05

control_directory = Path(sys.argv[1])
real_run_query_task = query_tasks.run_query_task
real_run_task = build_tasks.run_task
real_send_tasks = worker.send_tasks
real_ack = QoS.ack


def append_line(file_name, *values):
    with (control_directory / file_name).open("a") as file:
        print(*values, file=file)


def read_limit(file_name):
    with suppress(FileNotFoundError):
        return int((control_directory / file_name).read_text() or 0)  # it is empty while a test writes it
    return math.inf


def kill_process():
    os.kill(os.getpid(), signal.SIGKILL)


def run_query_task_with_faults(claimed, store, resolver):
    if b"crashing" in claimed.request_line:
        append_line("crashes", claimed.task.job_id)
        kill_process()
    if b"blocking" in claimed.request_line:
        append_line("blocks", claimed.task.job_id)
        (control_directory / "fifo").read_text()
    write = real_run_query_task(claimed, store, resolver)
    if claimed.round_state and claimed.task.subtask >= read_limit("request-limit"):
        # Discard the round and repeat it. The batch stays active but cannot end, however long a fault takes.
        time.sleep(REPEAT_DELAY_SECONDS)
        return partial(store.save_round, claimed.task, claimed.round_state)
    return write


def send_tasks_with_faults(app, queued_tasks):
    trigger_file = control_directory / "crash-before-send"
    follows_saved_round = any(queued.task.step > 0 for queued in queued_tasks)
    if follows_saved_round and trigger_file.exists():
        trigger_file.unlink()
        kill_process()
    real_send_tasks(app, queued_tasks)


def ack_with_faults(qos, delivery_tag):
    trigger_file = control_directory / "fail-next-ack"
    if trigger_file.exists():
        trigger_file.unlink()
        raise redis.ConnectionError("Connection reset by peer")
    real_ack(qos, delivery_tag)


def count_build_tasks():
    return len((control_directory / "build-tasks").read_text().splitlines())


def run_task_with_faults(workspace_path, *task_indices):
    real_run_task(workspace_path, *task_indices)
    append_line("build-tasks", *task_indices)
    while count_build_tasks() >= read_limit("build-task-limit"):
        time.sleep(POLL_SECONDS)


query_tasks.run_query_task = run_query_task_with_faults
build_tasks.run_task = run_task_with_faults
worker.send_tasks = send_tasks_with_faults
QoS.ack = ack_with_faults
sys.exit(main(sys.argv[2:]))
