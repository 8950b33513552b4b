import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from ilk.errors import SetupError
from ilk.orchestrator.process_pool import open_process_pool
from tests.waiting import wait_until

# It has no main guard. With a thread of its own it cannot be forked.
HOST_SCRIPT = """
import json, os, sys, threading, time
from ilk.orchestrator.process_pool import open_process_pool

if sys.argv[1] == "threaded":
    threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
print("started", flush=True)
with open_process_pool(2) as pool:
    command = pool.submit(eval, "__import__('sys').orig_argv").result()
    print(json.dumps([pool.submit(os.getpid).result(), command]), flush=True)
    pool.submit(time.sleep, 600).result()
"""


@contextmanager
def run_host(directory, mode):
    script = directory / "host.py"
    script.write_text(HOST_SCRIPT)
    with subprocess.Popen(
        [sys.executable, script, mode], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "started\n"
            yield process, *json.loads(process.stdout.readline())
        finally:
            process.kill()


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("mode", ["single-threaded", "threaded"])
def test_only_a_host_without_threads_is_forked_and_workers_die_with_it(tmp_path, mode):
    with run_host(tmp_path, mode) as (process, worker_pid, command):
        assert worker_pid != process.pid and not has_exited(worker_pid)
        assert (mode in command) == (mode == "single-threaded" and sys.platform == "linux")
    wait_until(lambda: has_exited(worker_pid))


def test_an_error_ends_the_tasks_that_are_running():
    with pytest.raises(KeyError), open_process_pool(2) as pool:
        worker_pid = pool.submit(os.getpid).result()
        wait_until(pool.submit(time.sleep, 600).running)
        raise KeyError
    assert has_exited(worker_pid)


def test_a_killed_worker_is_a_clear_error():
    with pytest.raises(SetupError, match="fewer --workers"), open_process_pool(2) as pool:
        pool.submit(os._exit, 9).result()
