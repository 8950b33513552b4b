"""The commands of docker-compose.yml as real processes: Redis, each service, and Celery workers."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections import Counter
from pathlib import Path

import pytest
import redis

import ilk
from deploy.conda_forge import find_program
from ilk.errors import CorruptIndexError, NotFoundError
from ilk.orchestrator.build_runner import build_index
from ilk.orchestrator.expansion_loop import METHODS
from ilk.readers import InputReader
from ilk.rpc.client import create_channel, create_client
from ilk.rpc.errors import ResourceExhaustedError, UnavailableError
from ilk.rpc.request_context import RequestContext, use_request_context
from ilk.rpc.service_registry import JOBS
from ilk.storage.index_directory import IndexDirectory
from ilk.v1 import jobs_pb2 as pb
from ilk.v1.expansion_pb2 import ExpandRequest
from ilk.v1.orchestrator_pb2 import ListCorporaRequest
from tests.jobs import faults
from tests.synthetic_corpus import CLASS_MEMBERS, generate_documents, write_corpus
from tests.waiting import wait_until

LEASE_SECONDS = 2
HANG_TIMEOUT_SECONDS = 600  # only so that a broken test ends
EXPAND_REQUEST = ExpandRequest(corpus="synthetic", seeds=["Honda", "Ford"])
EXPAND_LINE = b'{"seeds": ["Honda"]}'


@pytest.fixture(scope="module")
def stack(synthetic_index, tmp_path_factory):
    """A running stack that serves two corpora: "synthetic", and "posts", which tests may rebuild."""
    variables = {"ILK_LEASE_SECONDS": str(LEASE_SECONDS), "ILK_RETRY_SECONDS": "1"}
    with (
        faults.run_stack(tmp_path_factory.mktemp("stack"), synthetic_index, variables) as stack,
        pytest.MonkeyPatch.context() as patch,
    ):
        for directory in (stack.indexes_directory, stack.stale_indexes_directory):
            shutil.copytree(synthetic_index, directory / "synthetic")
        for name, value in stack.client_environment.items():
            patch.setenv(name, value)
        yield stack


@pytest.fixture(autouse=True)
def _restore_stack(stack):
    """A test that fails while a process is stopped must not make the later tests fail."""
    yield
    stopped_names = stack.specs.keys() - stack.processes.keys()
    if stopped_names:
        stack.start_processes()
        stack.wait_until_healthy(*stopped_names)


@pytest.fixture
def data_directory(stack):
    """The directory in the workers' ILK_ROOTS. An index directly inside it is not served."""
    return stack.indexes_directory.parent


@pytest.fixture
def redis_client(stack):
    return redis.Redis.from_url(stack.client_environment["ILK_REDIS_URL"], decode_responses=True)


def submit_batch(stack, *lines):
    request = pb.SubmitJobRequest(corpus="synthetic", requests=[{"line": line} for line in lines])
    return stack.job_service.SubmitJob(request).job.id


def wait_for_job(stack, job_id):
    *_, last_update = stack.job_service.WatchJob(pb.WatchJobRequest(id=job_id))
    return last_update.job


def fetch_final_results(stack, job_id):
    wait_for_job(stack, job_id)
    return stack.job_service.ListResults(pb.ListResultsRequest(id=job_id, page_size=1000)).results


def assert_batch_succeeds(stack):
    [result] = fetch_final_results(stack, submit_batch(stack, EXPAND_LINE))
    assert result.expand.entities


def read_log_records(stack, process_name):
    *complete_lines, _partial_line = stack.get_log_path(process_name).read_text().split("\n")
    return [json.loads(line) for line in complete_lines]


def read_control_lines(stack, file_name):
    path = stack.control_directory / file_name
    return path.read_text().splitlines() if path.exists() else []


def format_json_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def test_embedded_served_and_queued_batches_are_equal(stack, data_directory, run_ilk):
    expand_requests = [
        *({"seeds": members[:3], "evidence": 1} for members in CLASS_MEMBERS.values()),
        *({"seeds": ["Honda", "Ford"], "negatives": ["Yamaha"], "method": method} for method in METHODS),
        {"seeds": ["Toyta"]},
        {"seeds": ["Honda"], "top": 0},
        "no object",
    ]
    senses_requests = [{"term": "Georgia"}, {"term": "Honda", "method": "lda"}, {"term": "Toyta"}]
    expand_batch = format_json_lines(expand_requests)
    senses_batch = format_json_lines(senses_requests)

    def run_direct_batches(source):
        expand_output = run_ilk("expand", source, "--batch", "-", stdin=expand_batch).stdout
        senses_output = run_ilk("senses", source, "--batch", "-", stdin=senses_batch).stdout
        return expand_output + senses_output

    index_path = stack.indexes_directory / "synthetic"
    address = f"grpc://{stack.api_address}/synthetic"
    expected = run_direct_batches(index_path)
    assert expected.count('"error"') == 4
    assert expected.count("\n") == len(expand_requests) + len(senses_requests)
    assert run_direct_batches(address) == expected

    unserved_path = shutil.copytree(index_path, data_directory / "unserved")
    for source, server_options in [(index_path, []), (unserved_path, []), (address, ["--server", address])]:
        submitted = run_ilk("jobs", "submit", source, "--batch", "-", stdin=expand_batch + senses_batch)
        job_id = submitted.stdout.strip()
        queued = run_ilk("jobs", "result", job_id, "--wait", *server_options)
        assert (queued.stdout, queued.returncode) == (expected, 1)
    assert json.loads(run_ilk("jobs", "list", "--count", 1).stdout)["id"] == job_id


def test_batch_survives_every_fault(stack, corpus, redis_client):
    def count_answered_requests():
        return int(redis_client.hget("ilk:counts", "request_answered") or 0)

    initial_count = count_answered_requests()
    job_id, _ = faults.run_batch_with_faults(stack)
    expected_replies = []
    for request in faults.REQUESTS:
        embedded_request = ExpandRequest(seeds=request.seeds, top=request.top, evidence=request.evidence)
        reply = corpus.orchestrator.Expand(embedded_request)
        reply.source.corpus = "posts"
        expected_replies.append(reply)
    assert [result.expand for result in fetch_final_results(stack, job_id)] == expected_replies
    assert wait_for_job(stack, job_id).done == len(faults.REQUESTS)
    assert count_answered_requests() - initial_count == len(faults.REQUESTS)
    assert any(record.get("code") == "UNAVAILABLE" for record in read_log_records(stack, "topics-2"))


def test_request_that_kills_its_worker_fails_alone(stack):
    job_id = submit_batch(stack, b'{"seeds": ["crashing"]}', EXPAND_LINE)
    assert [result.error.code for result in fetch_final_results(stack, job_id)] == ["ABORTED", ""]
    assert read_control_lines(stack, "crashes") == [job_id] * 3


def test_worker_keeps_consuming_after_a_failed_acknowledgement(stack):
    trigger_file = stack.control_directory / "fail-next-ack"
    trigger_file.touch()
    assert_batch_succeeds(stack)
    assert not trigger_file.exists()


def test_task_may_run_longer_than_its_lease(stack, redis_client):
    fifo = stack.control_directory / "fifo"
    os.mkfifo(fifo)
    job_id = submit_batch(stack, b'{"term": "blocking"}')

    def get_lease_end():
        return redis_client.zscore("ilk:running", f"{job_id}/0") or 0

    with fifo.open("w"):  # the task blocks until the pipe is closed
        first_lease_end = get_lease_end() or time.time()
        wait_until(lambda: get_lease_end() > first_lease_end + LEASE_SECONDS)
    assert fetch_final_results(stack, job_id)[0].error.code == "NOT_FOUND"
    assert read_control_lines(stack, "blocks") == [job_id]


def test_killed_build_resumes_and_equals_a_local_one(stack, data_directory, synthetic_index, tmp_path):
    corpus_file = write_corpus(data_directory / "posts.jsonl", generate_documents(240, 3))
    index = IndexDirectory(shutil.copytree(synthetic_index, data_directory / "rebuilt"))
    old_version = index.read_current_name()
    options = {"shard_bytes": 20_000}
    task_limit = 12
    limit_file = stack.control_directory / "build-task-limit"
    limit_file.write_text(str(task_limit))
    build = {"inputs": [str(corpus_file)], "options": options}
    job_id = stack.job_service.SubmitJob(pb.SubmitJobRequest(path=str(index.path), build=build)).job.id
    wait_until(lambda: len(read_control_lines(stack, "build-tasks")) >= task_limit)
    assert_batch_succeeds(stack)  # batches have their own queue

    stack.stop_processes("builder", stop_signal=signal.SIGKILL)
    assert ilk.open(index.path).expand(["Honda"]).version == old_version
    limit_file.unlink()
    stack.start_processes()
    documents = InputReader([corpus_file]).read_documents()
    expected_version = build_index(documents, tmp_path / "local", options, workers=1).name
    assert wait_for_job(stack, job_id).source.version == expected_version
    assert index.read_current_name() == expected_version
    run_counts = Counter(read_control_lines(stack, "build-tasks"))
    repeat_count = run_counts.total() - len(run_counts)
    assert 1 <= repeat_count <= 2  # only the tasks that the builder's two processes had claimed
    wait_until(lambda: not list(index.path.glob("job-*")))


def test_direct_calls_work_while_redis_is_full_or_down(stack, redis_client):
    original_limit = redis_client.config_get("maxmemory")["maxmemory"]
    redis_client.config_set("maxmemory", 1)
    try:
        with pytest.raises(ResourceExhaustedError, match="full"):
            submit_batch(stack, b"{}")
        assert stack.orchestrator.Expand(EXPAND_REQUEST).entities
    finally:
        redis_client.config_set("maxmemory", original_limit)

    stack.stop_processes("redis")
    no_retry_settings = stack.client_settings.model_copy(update={"retry_seconds": 0.01})
    job_service = create_client(JOBS, create_channel(stack.api_address, no_retry_settings), no_retry_settings)
    with pytest.raises(UnavailableError, match="Redis"):
        job_service.SubmitJob(pb.SubmitJobRequest(corpus="synthetic"))
    assert stack.orchestrator.Expand(EXPAND_REQUEST).entities

    stack.start_processes()
    assert_batch_succeeds(stack)


def test_corrupt_index_does_not_hide_the_others_in_its_directory(stack, synthetic_index):
    corrupt_path = shutil.copytree(synthetic_index, stack.indexes_directory / "corrupt")
    next(corrupt_path.glob("versions/*/manifest.json")).unlink()
    try:
        corpora = stack.orchestrator.ListCorpora(ListCorporaRequest()).corpora
        assert [corpus.source.corpus for corpus in corpora] == ["posts", "synthetic"]
        with pytest.raises(CorruptIndexError) as raised:
            stack.orchestrator.Expand(ExpandRequest(corpus="corrupt", seeds=["Honda"]))
        assert str(stack.directory) not in str(raised.value)
    finally:
        shutil.rmtree(corrupt_path)


def test_command_line_submits_watches_and_cancels_a_build(stack, data_directory, synthetic_file, run_ilk):
    forbidden_build = run_ilk("jobs", "build", synthetic_file, "-o", stack.indexes_directory / "new")
    status = run_ilk("jobs", "status", forbidden_build.stdout.strip(), "--wait")
    assert status.returncode == 1
    assert "ILK_ROOTS" in status.stderr

    corpus_file = shutil.copy(synthetic_file, data_directory)
    index_path = data_directory / "cancelled"
    (stack.control_directory / "build-tasks").write_text("")
    limit_file = stack.control_directory / "build-task-limit"
    limit_file.write_text("1")
    submitted = run_ilk("jobs", "build", corpus_file, "-o", index_path, "--topics", 5, "--key", "build-1")
    assert submitted.stdout == "build-1\n"
    wait_until(lambda: read_control_lines(stack, "build-tasks"))
    assert "Add --wait" in run_ilk("jobs", "result", "build-1").stderr
    assert json.loads(run_ilk("jobs", "cancel", "build-1").stdout)["state"] == "cancelled"
    limit_file.unlink()
    wait_until(lambda: not list(index_path.glob("job-*")))
    assert not IndexDirectory(index_path).is_built()


def test_job_for_an_unknown_corpus_is_rejected_at_submission(stack):
    with pytest.raises(NotFoundError, match="posts, synthetic"):
        stack.job_service.SubmitJob(pb.SubmitJobRequest(corpus="wiki"))


def test_logs_are_json_with_one_request_id_and_no_secrets(stack):
    def find_logging_components(request_id):
        process_names = stack.specs.keys() - {"redis"}
        records = (record for name in process_names for record in read_log_records(stack, name))
        return {record["part"] for record in records if record["request_id"] == request_id}

    with use_request_context(RequestContext("traced-call")):
        stack.orchestrator.Expand(EXPAND_REQUEST)
    job_id = submit_batch(stack, EXPAND_LINE)
    wait_for_job(stack, job_id)

    services = {"retrieval", "topics", "classes", "scoring"}
    # A process may log a call after it has replied.
    wait_until(lambda: find_logging_components("traced-call") == services | {"orchestrator"})
    wait_until(lambda: find_logging_components(f"{job_id}/0") == services | {"worker"})
    redis_password = stack.specs["redis"].environment["REDISCLI_AUTH"]
    for secret in (stack.token, redis_password):
        assert [name for name in stack.specs if secret in stack.get_log_path(name).read_text()] == []


def test_metrics_require_the_token(stack):
    def fetch_metrics(process_name, token):
        headers = {"Authorization": f"Bearer {token}"}
        request = urllib.request.Request(stack.get_metrics_url(process_name), headers=headers)
        return urllib.request.urlopen(request).read().decode()

    stack.orchestrator.Expand(EXPAND_REQUEST)
    call_counter = 'ilk_calls_total{code="OK",method="ScoringService/ScoreCandidates"}'
    wait_until(lambda: call_counter in fetch_metrics("scoring", stack.token))
    for process_name in ("worker", "orchestrator"):
        assert 'ilk_tasks_waiting{queue="queries"}' in fetch_metrics(process_name, stack.token)
    with pytest.raises(urllib.error.HTTPError, match="401"):
        fetch_metrics("scoring", "wrong")


def test_examples_in_the_docs_run(stack, pytestconfig):
    """One of the examples is a producer that has only a Redis client."""
    docs_directory = pytestconfig.rootpath / "docs"
    pages = "".join((docs_directory / name).read_text() for name in ("grpc.md", "operations.md"))
    examples = re.findall(r"```(python|bash)\n(.*?)```", pages, re.DOTALL)
    assert len(examples) == 4
    program_directories = [str(Path(program).parent) for program in (find_program("grpcurl"), sys.executable)]
    environment = os.environ | {"PATH": os.pathsep.join([*program_directories, os.environ["PATH"]])}
    interpreters = {"python": sys.executable, "bash": "bash"}
    for language, example in examples:
        code = example.replace("127.0.0.1:50051", stack.api_address).replace("posts", "synthetic")
        command = [interpreters[language], "-c", code]
        result = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=HANG_TIMEOUT_SECONDS
        )
        assert result.returncode == 0, result.stderr
        assert "Nissan" in result.stdout, result.stderr
