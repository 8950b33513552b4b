"""`make up` and `make down`."""

import json
import shutil
import subprocess
import sys

import psutil

from deploy.compose import REPOSITORY_ROOT, find_free_port
from deploy.stack import PROCESS_FILE_NAME

HANG_TIMEOUT_SECONDS = 600  # only so that a broken test ends


def test_up_serves_calls_and_jobs_and_down_stops_every_process(synthetic_index, tmp_path):
    run_directory = tmp_path / "run"

    def run_stack_command(*arguments):
        command = [sys.executable, "-m", "deploy.stack", "--directory", run_directory, *map(str, arguments)]
        return subprocess.run(command, cwd=REPOSITORY_ROOT, capture_output=True, text=True)

    index_path = shutil.copytree(synthetic_index, tmp_path / "posts")
    port = find_free_port()
    try:
        up_result = run_stack_command("up", "--port", port, index_path)
        assert up_result.returncode == 0, up_result.stderr
        identities = json.loads((run_directory / PROCESS_FILE_NAME).read_text())
        processes = [psutil.Process(pid) for pid, _start_time in identities.values()]
        processes += [child for process in processes for child in process.children()]
        assert "up already" in run_stack_command("up", "--port", port).stderr
        script = f"""
            . {run_directory}/env
            ilk() {{ {sys.executable} -m ilk "$@"; }}
            ilk jobs result --wait $(echo '{{"seeds": ["Honda"]}}' | ilk jobs submit {index_path} --batch -)
            ilk expand grpc://127.0.0.1:{port}/posts Honda --format json --evidence 0
        """
        output = subprocess.check_output(["bash", "-ec", script], text=True, timeout=HANG_TIMEOUT_SECONDS)
        queued_reply, served_reply = output.splitlines()
        assert queued_reply == served_reply
        assert "Nissan" in served_reply
    finally:
        down_result = run_stack_command("down")
    assert down_result.stdout == "Stopped 8 processes.\n"
    for process in processes:
        assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
