"""Run the whole stack as local processes, with no container engine. This is `make up` and `make down`."""

import argparse
import json
import os
import secrets
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from deploy.compose import GRPC_PORT, METRICS_PORT, REPOSITORY_ROOT, load_process_specs

START_TIMEOUT_SECONDS = 120  # for each process
STOP_TIMEOUT_SECONDS = 30  # the stop_grace_period of docker-compose.yml
HEALTH_POLL_SECONDS = 0.1
EXIT_POLL_SECONDS = 0.02
SECRET_BYTES = 16
LOG_TAIL_LENGTH = 1000  # characters of a log that a startup error quotes
START_TIME_TOLERANCE_SECONDS = 2  # psutil's start times shift when the system clock is adjusted
PROCESS_FILE_NAME = "processes.json"  # process name -> [pid, start time]
# `start_stack` does not pass these on from its environment, because the stack assigns them.
ASSIGNED_VARIABLES = ("ILK_REDIS_URL", "ILK_LISTEN", "ILK_METRICS")


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stop_processes(processes: Iterable[psutil.Process], stop_signal: int = signal.SIGTERM) -> None:
    """Signal `processes` and wait for them and their descendants. Kill those left after the timeout."""
    process_tree = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process_tree += [process, *process.children(recursive=True)]
            process.send_signal(stop_signal)
    timeout = 0 if stop_signal == signal.SIGKILL else STOP_TIMEOUT_SECONDS
    deadline = time.monotonic() + timeout
    while alive_processes := [process for process in process_tree if _is_alive(process)]:
        if time.monotonic() > deadline:
            for process in alive_processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        time.sleep(EXIT_POLL_SECONDS)


class Stack:
    """The processes of docker-compose.yml, with their data and logs under `directory`.

    `variables` is added to the environment of every process, and overrides the compose file.
    """

    def __init__(
        self,
        directory: Path,
        variables: Mapping[str, str] | None = None,
        replica_counts: Mapping[str, int] | None = None,
    ) -> None:
        self.directory = directory
        self.indexes_directory = directory / "data" / "indexes"
        self.variables = dict(variables or {})
        self.token = self.variables.get("ILK_TOKEN") or secrets.token_hex(SECRET_BYTES)
        credentials = {"ILK_TOKEN": self.token, "ILK_REDIS_PASSWORD": secrets.token_hex(SECRET_BYTES)}
        self.specs = load_process_specs(directory, credentials | self.variables, replica_counts or {})
        self.processes: dict[str, psutil.Popen] = {}

    @property
    def api_address(self) -> str:
        return f"127.0.0.1:{self.specs['orchestrator'].ports[GRPC_PORT]}"

    @property
    def client_environment(self) -> dict[str, str]:
        """The variables that a client needs to call the API and to reach the queue."""
        worker_environment = self.specs["worker"].environment
        return {name: worker_environment[name] for name in ("ILK_TOKEN", "ILK_REDIS_URL")}

    def get_metrics_url(self, name: str) -> str:
        return f"http://127.0.0.1:{self.specs[name].ports[METRICS_PORT]}/metrics"

    def get_log_path(self, name: str) -> Path:
        return self.directory / f"{name}.log"

    def start_processes(self, *names: str) -> None:
        """Start the named processes, or without names all that are not running."""
        for name in names or [name for name in self.specs if name not in self.processes]:
            with self.get_log_path(name).open("ab") as log_file:
                self.processes[name] = psutil.Popen(
                    self.specs[name].command,
                    env=self._build_environment(name),
                    stdin=subprocess.DEVNULL,
                    stdout=log_file,
                    stderr=log_file,
                    start_new_session=True,
                )

    def wait_until_healthy(self, *names: str) -> None:
        """Wait until the named processes, or without names all started ones, pass their health checks."""
        for name in names or self.processes:
            deadline = time.monotonic() + START_TIMEOUT_SECONDS
            while not self._is_healthy(name):
                has_exited = self.processes[name].poll() is not None
                if has_exited or time.monotonic() > deadline:
                    log_tail = self.get_log_path(name).read_text()[-LOG_TAIL_LENGTH:]
                    raise RuntimeError(f"{name} did not start. Its log ends:\n{log_tail}")
                time.sleep(HEALTH_POLL_SECONDS)

    def stop_processes(self, *names: str, stop_signal: int = signal.SIGTERM) -> list[int]:
        """Stop the named processes, or without names all of them, and return their exit statuses."""
        processes = [self.processes.pop(name) for name in names or list(self.processes)]
        stop_processes(processes, stop_signal)
        return [process.wait() for process in processes]

    def _build_environment(self, name: str) -> dict[str, str]:
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("ILK_")}
        return inherited | self.specs[name].environment | self.variables

    def _is_listening(self, name: str) -> bool:
        with suppress(psutil.NoSuchProcess):
            connections = self.processes[name].net_connections()
            return any(connection.status == psutil.CONN_LISTEN for connection in connections)
        return False

    def _is_healthy(self, name: str) -> bool:
        # Each health check starts a process, which would compete for CPU with those that are starting.
        if not self._is_listening(name):
            return False
        command = self.specs[name].health_check
        return subprocess.run(command, env=self._build_environment(name), capture_output=True).returncode == 0


def _find_running_processes(directory: Path) -> dict[str, psutil.Process]:
    """Return the processes of an earlier `start_stack` that are still alive, by name."""
    process_file = directory / PROCESS_FILE_NAME
    if not process_file.exists():
        return {}
    processes = {}
    for name, (pid, start_time) in json.loads(process_file.read_text()).items():
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            # The system may have reused the pid.
            is_same_process = abs(process.create_time() - start_time) < START_TIME_TOLERANCE_SECONDS
            if is_same_process and _is_alive(process):
                processes[name] = process
    return processes


def _collect_variables(directory: Path, port: int, index_paths: list[Path]) -> dict[str, str]:
    """Return the user's ILK_ variables, with the API's port and with the indexes added to ILK_ROOTS."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("ILK_") and value and name not in ASSIGNED_VARIABLES
    }
    roots = [str(directory / "data"), *(str(path.resolve()) for path in index_paths)]
    if "ILK_ROOTS" in variables:
        roots.append(variables["ILK_ROOTS"])
    return variables | {"ILK_PORTS": str(port), "ILK_ROOTS": os.pathsep.join(roots)}


def _link_indexes(indexes_directory: Path, index_paths: list[Path]) -> None:
    """Replace the symbolic links in `indexes_directory` with one for each of `index_paths`."""
    for link in filter(Path.is_symlink, indexes_directory.iterdir()):
        link.unlink()
    for target in map(Path.resolve, index_paths):
        (indexes_directory / target.name).symlink_to(target)


def start_stack(directory: Path, port: int, index_paths: list[Path]) -> None:
    if _find_running_processes(directory):
        sys.exit("The stack is up already. Run `make down` first.")
    for index_path in index_paths:
        if not (index_path / "current").exists():
            sys.exit(f"{index_path} is not an index. Make one with `ilk build`.")
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold the token and Redis's password
    stack = Stack(directory, _collect_variables(directory, port, index_paths))
    _link_indexes(stack.indexes_directory, index_paths)
    try:
        stack.start_processes()
        identities = {name: (process.pid, process.create_time()) for name, process in stack.processes.items()}
        (directory / PROCESS_FILE_NAME).write_text(json.dumps(identities))
        stack.wait_until_healthy()
    except BaseException:
        stack.stop_processes()
        raise
    exports = (f"export {name}={shlex.quote(value)}\n" for name, value in stack.client_environment.items())
    (directory / "env").write_text("".join(exports))
    print(f"ilk is at grpc://{stack.api_address}, and serves every index in {stack.indexes_directory}.")
    print(f"For its token and its queue, run: . {directory / 'env'}")


def stop_stack(directory: Path) -> None:
    processes = _find_running_processes(directory)
    stop_processes(process for name, process in processes.items() if name != "redis")
    stop_processes(processes.values())  # Redis stops last, so that the workers can save their work
    print(f"Stopped {len(processes)} processes.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["up", "down"])
    parser.add_argument("index_paths", metavar="INDEX", type=Path, nargs="*")
    parser.add_argument("--port", type=int, default=GRPC_PORT)
    parser.add_argument("--directory", type=Path, default=REPOSITORY_ROOT / ".run", help="for data and logs")
    options = parser.parse_intermixed_args()
    try:
        if options.action == "up":
            start_stack(options.directory.absolute(), options.port, options.index_paths)
        else:
            stop_stack(options.directory)
    except (RuntimeError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
