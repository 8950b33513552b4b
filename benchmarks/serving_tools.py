"""Shared tools of the serving benchmarks: a local stack, its memory use, and a DNS server for replicas."""

import os
import shutil
import socket
import struct
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

import ilk
from deploy.stack import Stack
from ilk.rpc.client import create_channel, create_client
from ilk.rpc.interfaces import JobApi, OrchestratorApi
from ilk.rpc.service_registry import JOBS, ORCHESTRATOR
from ilk.rpc.settings import Settings
from tests import synthetic_corpus

# The DNS wire format, RFC 1035 section 4.1.
DNS_MAX_MESSAGE_BYTES = 512
DNS_HEADER_BYTES = 12
DNS_QUESTION_SUFFIX_BYTES = 5  # the name's terminating zero, the type and the class
DNS_RESPONSE_FLAGS = 0x8180  # a response without error, with recursion desired and available
DNS_QUESTION_NAME_POINTER = 0xC000 | DNS_HEADER_BYTES
DNS_TYPE_A = 1
DNS_CLASS_IN = 1


def print_result(line: str) -> None:
    print(f"{line}  [load {os.getloadavg()[0]:.1f}]", flush=True)


def time_call_ms[Request](call: Callable[[Request], object], request: Request) -> float:
    start_time = time.perf_counter()
    call(request)
    return (time.perf_counter() - start_time) * 1000


def build_synthetic_index(directory: Path) -> Path:
    """Index the synthetic corpus of the tests under `directory`, and return the path of the index."""
    index_path = directory / "synthetic"
    documents = synthetic_corpus.generate_documents()
    ilk.build(synthetic_corpus.write_corpus(index_path.with_suffix(".jsonl"), documents), index_path)
    return index_path


@contextmanager
def open_stack(index_path: Path, replica_counts: dict[str, int] | None = None) -> Iterator[Stack]:
    """Yield a stack that is set up to serve a copy of the index. No process has been started."""
    with tempfile.TemporaryDirectory() as directory:
        stack = Stack(Path(directory), replica_counts=replica_counts)
        shutil.copytree(index_path, stack.indexes_directory / index_path.name)
        try:
            yield stack
        finally:
            stack.stop_processes()


def start_and_wait(stack: Stack, *names: str) -> None:
    stack.start_processes(*names)
    stack.wait_until_healthy(*names)


def connect_orchestrator(stack: Stack) -> OrchestratorApi:
    settings = Settings(token=stack.token)
    return create_client(ORCHESTRATOR, create_channel(stack.api_address, settings), settings)


def connect_job_service(stack: Stack) -> JobApi:
    settings = Settings(token=stack.token)
    return create_client(JOBS, create_channel(stack.api_address, settings), settings)


def _measure_private_bytes(process: psutil.Process) -> int:
    memory_infos = (member.memory_info() for member in [process, *process.children()])
    return sum(memory.rss - memory.shared for memory in memory_infos)


def measure_memory_mb(stack: Stack) -> dict[str, int]:
    """Return the resident memory of each process with its children, without shared memory-mapped files."""
    return {name: _measure_private_bytes(process) >> 20 for name, process in stack.processes.items()}


def _build_dns_response(query: bytes, addresses: list[str]) -> bytes:
    question_end = query.index(0, DNS_HEADER_BYTES) + DNS_QUESTION_SUFFIX_BYTES
    question = query[DNS_HEADER_BYTES:question_end]
    question_type, _question_class = struct.unpack(">HH", question[-4:])
    records = []
    if question_type == DNS_TYPE_A:
        ttl_seconds = 0
        record_prefix = struct.pack(">HHHI", DNS_QUESTION_NAME_POINTER, DNS_TYPE_A, DNS_CLASS_IN, ttl_seconds)
        for packed_address in map(socket.inet_aton, addresses):
            records.append(record_prefix + struct.pack(">H", len(packed_address)) + packed_address)
    query_id = query[:2]
    section_counts = (1, len(records), 0, 0)  # questions, answers, authorities, additional records
    header = query_id + struct.pack(">5H", DNS_RESPONSE_FLAGS, *section_counts)
    return header + question + b"".join(records)


def start_dns_server(addresses: list[str]) -> int:
    """Resolve every name to the current contents of `addresses`, and return the server's loopback port."""
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 0))

    def answer_queries() -> None:
        while True:
            query, client_address = server.recvfrom(DNS_MAX_MESSAGE_BYTES)
            server.sendto(_build_dns_response(query, addresses), client_address)

    threading.Thread(target=answer_queries, daemon=True).start()
    return server.getsockname()[1]
