"""Translate the services of docker-compose.yml into local commands, with loopback ports and local paths."""

import random
import re
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from deploy.conda_forge import find_program

REPOSITORY_ROOT = Path(__file__).parent.parent
COMPOSE_FILE = REPOSITORY_ROOT / "docker-compose.yml"
# The ports inside a container.
GRPC_PORT = 50051
METRICS_PORT = 9100
REDIS_PORT = 6379
# Below the ephemeral ports of outgoing connections, so that a port is still free when its process restarts.
LOCAL_PORTS = range(15_000, 32_000)

_VARIABLE_PATTERN = re.compile(r"\$\{(?P<name>\w+)(?::[-?](?P<default>[^}]*))?\}")
_ADDRESS_PATTERN = re.compile(r"(?P<host>[a-z]+|[\d.]{7,}):(?P<port>\d{4,5})\b")
# The first component of an absolute path, at the start of a value or after a ":".
_TOP_DIRECTORY_PATTERN = re.compile(r"(?<![^:])/\w+")

type PortMap = dict[int, int]  # container port -> local port

_allocated_ports: set[int] = set()


def find_free_port() -> int:
    """Return an unused loopback port that no earlier call has returned."""
    while True:
        port = random.SystemRandom().choice(LOCAL_PORTS)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _allocated_ports:
            _allocated_ports.add(port)
            return port


class ProcessSpec(NamedTuple):
    """One replica of a compose service, as a local process."""

    command: list[str]
    health_check: list[str]
    environment: dict[str, str]
    ports: PortMap


def _resolve_executable(command: list[str]) -> list[str]:
    program, *arguments = command
    if program == "ilk":
        return [sys.executable, "-m", "ilk", *arguments]
    if program == "python":
        return [sys.executable, *arguments]
    return [find_program(program), *arguments]


def _create_process_spec(
    service: dict[str, Any], ports: PortMap, replica_ports: Mapping[str, list[PortMap]], directory: Path
) -> ProcessSpec:
    """`ports` belongs to this replica, and `replica_ports` has those of every replica by service name."""
    mounts = {}
    for volume in service["volumes"]:
        volume_name, mount_point, *_ = volume.split(":")
        mounts[mount_point] = directory / volume_name
        mounts[mount_point].mkdir(parents=True, exist_ok=True)

    def localize_address(match: re.Match[str]) -> str:
        """A service name stands for all its replicas, and an IP address for this process."""
        port_maps = replica_ports.get(match["host"], [ports])
        return ",".join(f"127.0.0.1:{port_map[int(match['port'])]}" for port_map in port_maps)

    def localize_directory(match: re.Match[str]) -> str:
        return str(mounts.get(match[0], match[0]))

    def localize_value(value: str) -> str:
        # Redis takes its host and its port as separate arguments.
        if value == "0.0.0.0":
            return "127.0.0.1"
        if value == str(REDIS_PORT):
            return str(ports[REDIS_PORT])
        value = _ADDRESS_PATTERN.sub(localize_address, value)
        return _TOP_DIRECTORY_PATTERN.sub(localize_directory, value)

    _, *health_check = service["healthcheck"]["test"]  # the first item is "CMD"
    return ProcessSpec(
        command=_resolve_executable([localize_value(value) for value in service["command"]]),
        health_check=_resolve_executable([localize_value(value) for value in health_check]),
        environment={name: localize_value(value) for name, value in service["environment"].items()},
        ports=ports,
    )


def _allocate_ports() -> PortMap:
    return {container_port: find_free_port() for container_port in (GRPC_PORT, METRICS_PORT, REDIS_PORT)}


def load_process_specs(
    directory: Path, variables: Mapping[str, str], replica_counts: Mapping[str, int]
) -> dict[str, ProcessSpec]:
    """Return each replica's process by name. The second replica of "topics" is named "topics-2".

    Volumes become subdirectories of `directory`. `variables` fills in the file's `${NAME}` references, and
    its ILK_PORTS, if set, is the port of the API.
    """
    compose_text = _VARIABLE_PATTERN.sub(
        lambda match: variables.get(match["name"], match["default"]), COMPOSE_FILE.read_text()
    )
    services = yaml.safe_load(compose_text)["services"]
    replica_ports = {
        name: [_allocate_ports() for _ in range(replica_counts.get(name, 1))] for name in services
    }
    if api_port := variables.get("ILK_PORTS"):
        replica_ports["orchestrator"][0][GRPC_PORT] = int(api_port)
    (directory / "data" / "indexes").mkdir(parents=True, exist_ok=True)  # as the Dockerfile does
    specs = {}
    for service_name, service in services.items():
        for replica_number, ports in enumerate(replica_ports[service_name], 1):
            process_name = service_name if replica_number == 1 else f"{service_name}-{replica_number}"
            specs[process_name] = _create_process_spec(service, ports, replica_ports, directory)
    return specs
