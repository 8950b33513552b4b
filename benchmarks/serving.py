"""Measure the cost of serving and queuing, with real processes on loopback.

python -m benchmarks.serving [INDEX SUITE] [--only BENCHMARK...]

Without an index it uses the small synthetic corpus of the tests. The large batch always does, because it
measures the queue and would take half an hour on a real corpus.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched, cycle, islice
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import numpy as np

import ilk
from benchmarks.serving_tools import (
    build_synthetic_index,
    connect_job_service,
    connect_orchestrator,
    measure_memory_mb,
    open_stack,
    print_result,
    start_and_wait,
    start_dns_server,
    time_call_ms,
)
from deploy.compose import GRPC_PORT
from deploy.stack import Stack
from ilk.errors import IlkError
from ilk.evaluation.suite import Query, Suite
from ilk.orchestrator.expansion_loop import METHODS
from ilk.v1 import jobs_pb2 as pb
from ilk.v1.expansion_pb2 import ExpandRequest, ExpandResponse
from tests import synthetic_corpus

BACKEND_SERVICES = ("retrieval", "topics", "classes", "scoring")
ALL_SERVICES = (*BACKEND_SERVICES, "orchestrator")
SAMPLE_SIZE = 30
REQUESTS_PER_UPLOAD_PART = 1000
JOB_TIMEOUT_SECONDS = 3600


class Workload(NamedTuple):
    index_path: Path
    queries: list[Query]

    @property
    def requests(self) -> list[ExpandRequest]:
        """A request with only the seeds, for each query."""
        return [ExpandRequest(seeds=query["seeds"]) for query in self.queries]

    @property
    def sampled_requests(self) -> list[ExpandRequest]:
        """At most SAMPLE_SIZE of `requests`, evenly spaced."""
        stride = len(self.queries) // SAMPLE_SIZE + 1
        return self.requests[::stride]


def _build_full_request(query: Query, method: str) -> ExpandRequest:
    names = {field: query.get(field) for field in ("seeds", "attributes", "negatives")}
    return ExpandRequest(**names, method=method, top=400, evidence=1)


def _submit_batch(stack: Stack, requests: list[ExpandRequest], batch_size: int) -> str:
    """Submit `batch_size` requests, cycling through `requests`, and return the job id."""
    batch = [pb.BatchRequest(expand=request) for request in islice(cycle(requests), batch_size)]
    chunks = batched(batch, REQUESTS_PER_UPLOAD_PART, strict=False)
    parts = (pb.UploadJobRequest(part=pb.SubmitJobRequest(requests=chunk)) for chunk in chunks)
    return connect_job_service(stack).UploadJob(parts).job.id


def _wait_for_job(stack: Stack, job_id: str) -> pb.Job:
    updates = connect_job_service(stack).WatchJob(pb.WatchJobRequest(id=job_id), timeout=JOB_TIMEOUT_SECONDS)
    *_, last_update = updates
    assert last_update.job.state == pb.JOB_STATE_DONE
    return last_update.job


def _run_batch(stack: Stack, requests: list[ExpandRequest], batch_size: int) -> pb.Job:
    return _wait_for_job(stack, _submit_batch(stack, requests, batch_size))


def _fetch_replies(stack: Stack, job: pb.Job) -> list[ExpandResponse]:
    job_service = connect_job_service(stack)
    request = pb.ListResultsRequest(id=job.id)
    replies = []
    while len(replies) < job.total:
        page = job_service.ListResults(request)
        replies += [result.expand for result in page.results]
        request.page_token = page.next_page_token
    return replies


def _get_duration_seconds(job: pb.Job) -> float:
    return (job.end_time.ToMilliseconds() - job.create_time.ToMilliseconds()) / 1000


def compare_replies(workload: Workload) -> None:
    """Count the requests whose embedded, served and queued replies are equal, bit for bit.

    Each query runs with only its seeds, then with its attributes and negatives. The paper's slower methods
    get one query each.
    """
    requests = workload.requests
    requests += [_build_full_request(query, "fused") for query in workload.queries]
    requests += [
        _build_full_request(query, method) for query, method in zip(workload.queries, METHODS, strict=False)
    ]
    embedded_replies = list(map(ilk.open(workload.index_path).orchestrator.Expand, requests))
    with open_stack(workload.index_path) as stack:
        start_and_wait(stack, *ALL_SERVICES, "redis", "worker")
        served_replies = list(map(connect_orchestrator(stack).Expand, requests))
        queued_replies = _fetch_replies(stack, _run_batch(stack, requests, len(requests)))
    reply_triples = zip(embedded_replies, served_replies, queued_replies, strict=True)
    equal_count = sum(embedded == served == queued for embedded, served, queued in reply_triples)
    print_result(f"equality: {equal_count} of {len(requests)} replies are equal embedded, served and queued")


def measure_latency(workload: Workload, repeat_count: int = 5) -> None:
    """Time each request embedded and then through five processes, so that both run under the same load."""
    requests = workload.sampled_requests
    with open_stack(workload.index_path) as stack:
        start_and_wait(stack, *ALL_SERVICES)
        calls = (ilk.open(workload.index_path).orchestrator.Expand, connect_orchestrator(stack).Expand)

        def time_requests() -> list[list[float]]:
            return [[time_call_ms(call, request) for call in calls] for request in requests]

        time_requests()  # warm-up
        times_ms = np.array([time_requests() for _ in range(repeat_count)])  # (repeat, request, call)
    summaries = {"median": np.median(times_ms, axis=0), f"best of {repeat_count}": times_ms.min(axis=0)}
    for summary_name, summary in summaries.items():
        embedded_ms, served_ms = summary.T
        print_result(
            f"latency, {summary_name}: embedded {median(embedded_ms):.1f} ms, "
            f"served {median(served_ms - embedded_ms):+.1f} ms"
        )


def measure_large_batch(
    workload: Workload, batch_size: int, calls_per_sample: int = 5, sample_interval_seconds: float = 3
) -> None:
    """Measure memory during a large batch, and direct calls with the worker running and suspended.

    To save time, 19 of every 20 requests of the batch run only one round. Direct calls run all rounds.
    """
    requests = workload.requests
    one_round_requests = [ExpandRequest(seeds=request.seeds, rounds=1) for request in requests]
    batch_requests = [*islice(cycle(one_round_requests), 19), requests[0]]
    direct_requests = cycle(requests)
    busy_times_ms = []
    idle_times_ms = []
    memory_samples = []
    with open_stack(workload.index_path) as stack:
        start_and_wait(stack, *ALL_SERVICES, "redis", "worker")
        expand = connect_orchestrator(stack).Expand
        job_service = connect_job_service(stack)
        _run_batch(stack, requests, SAMPLE_SIZE)  # warm-up
        job_id = _submit_batch(stack, batch_requests, batch_size)
        [worker_child] = stack.processes["worker"].children()
        while (done_count := job_service.GetJob(pb.GetJobRequest(id=job_id)).job.done) < batch_size:
            sample = list(islice(direct_requests, calls_per_sample))
            busy_times_ms += [time_call_ms(expand, request) for request in sample]
            worker_child.suspend()
            try:
                idle_times_ms += [time_call_ms(expand, request) for request in sample]
            finally:
                worker_child.resume()
            memory_samples.append((done_count, measure_memory_mb(stack)))
            time.sleep(sample_interval_seconds)
        job = _wait_for_job(stack, job_id)
    print_result(f"batch: {job.done:,} requests, {job.failed} failed, in {_get_duration_seconds(job):.0f} s")
    for sample_index in (len(memory_samples) // 10, len(memory_samples) // 2, -1):
        done_count, memory_mb = memory_samples[sample_index]
        print_result(f"batch: after {done_count:,}, MB {memory_mb}")
    idle_ms = median(idle_times_ms)
    busy_ms = median(busy_times_ms)
    print_result(
        f"batch: direct calls {idle_ms:.1f} ms alone, {busy_ms:.1f} ms beside it, x{busy_ms / idle_ms:.2f}"
    )


def measure_worker_scaling(workload: Workload, batch_size: int = 200, repeat_count: int = 3) -> None:
    """Compare one worker with two. Each runs the services in its own process, so that it can use a core."""
    requests = workload.sampled_requests
    with open_stack(workload.index_path, {"worker": 2}) as stack:

        def measure_throughput() -> float:
            """Return requests per second in the fastest batch, since the first one also opens the index."""
            jobs = [_run_batch(stack, requests, batch_size) for _ in range(repeat_count)]
            return batch_size / min(map(_get_duration_seconds, jobs))

        stack.variables = {f"ILK_{name.upper()}": "" for name in BACKEND_SERVICES}
        stack.variables["ILK_ROOTS"] = str(stack.indexes_directory)
        stack.specs["orchestrator"].command.extend(["--folder", str(stack.indexes_directory)])
        start_and_wait(stack, "redis", "orchestrator", "worker")
        one_worker_rate = measure_throughput()
        start_and_wait(stack, "worker-2")
        two_worker_rate = measure_throughput()
    print_result(
        f"workers: {one_worker_rate:.1f} a second with one, {two_worker_rate:.1f} with two, "
        f"x{two_worker_rate / one_worker_rate:.2f}"
    )


def measure_replica_discovery(
    workload: Workload, timeout_seconds: float = 120, call_interval_seconds: float = 0.2
) -> None:
    """Time how soon a new replica gets calls once its service's DNS name resolves to it, as in Kubernetes."""
    with open_stack(workload.index_path, {"scoring": 2}) as stack:
        addresses = ["127.0.0.1"]
        dns_port = start_dns_server(addresses)
        scoring_port = stack.specs["scoring"].ports[GRPC_PORT]
        scoring_target = f"dns://127.0.0.1:{dns_port}/scoring.test:{scoring_port}"
        stack.specs["orchestrator"].environment["ILK_SCORING"] = scoring_target
        replica = stack.specs["scoring-2"]
        replica_address = f"127.0.0.2:{scoring_port}"
        replica.environment["ILK_LISTEN"] = replica_address
        replica.health_check[-1] = replica_address
        start_and_wait(stack, *ALL_SERVICES)
        expand = connect_orchestrator(stack).Expand
        request = workload.requests[0]
        expand(request)  # a new connection is the worst case: the name is resolved again when it ages out
        start_time = time.monotonic()
        start_and_wait(stack, "scoring-2")
        addresses.append("127.0.0.2")
        replica_log = stack.get_log_path("scoring-2")
        deadline = start_time + timeout_seconds
        while "ScoringService/" not in replica_log.read_text() and time.monotonic() < deadline:
            expand(request)
            time.sleep(call_interval_seconds)
        print_result(f"replica: the second was called {time.monotonic() - start_time:.0f} s after its start")


def _run_client(
    stack: Stack, workload: Workload, deadline: float, client_index: int, retry_delay_seconds: float = 0.2
) -> list[tuple[str, float]]:
    """Call Expand until `deadline`, and return each call's status code and milliseconds.

    `retry_delay_seconds` is the delay that the server asks for when it rejects a call.
    """
    expand = connect_orchestrator(stack).Expand
    outcomes = []
    for request in islice(cycle(workload.requests), client_index, None):
        start_time = time.monotonic()
        if start_time > deadline:
            break
        status_code = "OK"
        try:
            expand(request)
        except IlkError as error:
            status_code = error.code
        outcomes.append((status_code, (time.monotonic() - start_time) * 1000))
        if status_code != "OK":
            time.sleep(retry_delay_seconds)
    return outcomes


def measure_overload(
    workload: Workload, duration_seconds: int, client_count: int = 64, memory_sample_count: int = 4
) -> None:
    """Measure latency and memory with more concurrent clients than the server accepts."""
    times_ms_by_code = defaultdict(list)
    with open_stack(workload.index_path) as stack, ThreadPoolExecutor(client_count) as pool:
        start_and_wait(stack, *ALL_SERVICES)
        expand = connect_orchestrator(stack).Expand
        for request in workload.sampled_requests:  # warm-up
            expand(request)
        deadline = time.monotonic() + duration_seconds
        client_outcomes = pool.map(partial(_run_client, stack, workload, deadline), range(client_count))
        for sample_number in range(1, memory_sample_count + 1):
            time.sleep(duration_seconds / memory_sample_count)
            elapsed_seconds = sample_number * duration_seconds // memory_sample_count
            print_result(f"overload: after {elapsed_seconds} s, MB {measure_memory_mb(stack)}")
        for outcomes in client_outcomes:
            for status_code, time_ms in outcomes:
                times_ms_by_code[status_code].append(time_ms)
    for status_code, times_ms in times_ms_by_code.items():
        percentiles = quantiles(times_ms, n=100, method="inclusive")
        print_result(
            f"overload: {len(times_ms):,} {status_code}, median {median(times_ms):.0f} ms, "
            f"99th percentile {percentiles[-1]:.0f} ms"
        )


def _create_synthetic_workload(directory: Path) -> Workload:
    """Return the synthetic index, with five queries of three seeds for each of its classes."""
    queries: list[Query] = [
        {"seeds": members[offset : offset + 3]}
        for offset in range(5)
        for members in synthetic_corpus.CLASS_MEMBERS.values()
    ]
    return Workload(build_synthetic_index(directory), queries)


def main() -> None:
    benchmark_names = ["equality", "latency", "batch", "workers", "replica", "overload"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path, nargs="?")
    parser.add_argument("suite", type=Path, nargs="?")
    parser.add_argument("--only", choices=benchmark_names, nargs="+", default=benchmark_names)
    parser.add_argument("--requests", type=int, default=20_000, help="the size of the large batch")
    parser.add_argument("--seconds", type=int, default=120, help="the duration of the overload")
    options = parser.parse_args()
    if options.index and not options.suite:
        parser.error("an index needs a suite")
    with tempfile.TemporaryDirectory() as directory:
        synthetic_workload = _create_synthetic_workload(Path(directory))
        workload = synthetic_workload
        if options.index:
            workload = Workload(options.index.absolute(), Suite.load(options.suite).queries)
        benchmarks = {
            "equality": partial(compare_replies, workload),
            "latency": partial(measure_latency, workload),
            "batch": partial(measure_large_batch, synthetic_workload, options.requests),
            "workers": partial(measure_worker_scaling, workload),
            "replica": partial(measure_replica_discovery, workload),
            "overload": partial(measure_overload, workload, options.seconds),
        }
        for name in options.only:
            benchmarks[name]()


if __name__ == "__main__":
    main()
