"""Jobs from submission to expiry, with the job API and the tasks in this process."""

import json
import shutil

import pytest

import ilk
from deploy.compose import find_free_port
from ilk.cli.main import main
from ilk.errors import InvalidRequestError, NotFoundError, SetupError
from ilk.jobs import build_tasks, service, submission
from ilk.jobs.inbox import INBOX_KEY, REJECTIONS_KEY, drain_inbox
from ilk.jobs.records import has_ended
from ilk.rpc.errors import ConflictError, ResourceExhaustedError, UnavailableError
from ilk.storage import compression
from ilk.storage.index_directory import IndexDirectory
from ilk.storage.index_version import write_manifest
from ilk.v1 import jobs_pb2 as pb
from ilk.v1.expansion_pb2 import ExpandRequest
from ilk.v1.senses_pb2 import SensesRequest
from tests.synthetic_corpus import generate_documents, write_corpus
from tests.waiting import wait_until

EXPAND_REQUEST = {"expand": {"seeds": ["Honda", "Ford"], "top": 5}}
SENSES_REQUEST = {"senses": {"term": "Honda"}}  # it takes exactly one task


@pytest.fixture
def embedded_orchestrator(root):
    return ilk.open(root / "synthetic").orchestrator


def submit_job(queue, requests=(EXPAND_REQUEST,), **fields):
    """Submit a job, by default to the corpus "synthetic", and return its id."""
    if "path" not in fields:
        fields.setdefault("corpus", "synthetic")
    return queue.service.SubmitJob(pb.SubmitJobRequest(requests=requests, **fields)).job.id


def submit_build(queue, index_path, *input_paths, **options):
    build = {"inputs": [str(path) for path in input_paths]}
    if options:
        build["options"] = options
    return submit_job(queue, [], path=str(index_path), build=build)


def run_until_ended(queue, job_id):
    """Run tasks, including postponed ones, until the job has ended, and return the job."""

    def run_and_check():
        queue.run_tasks()
        return has_ended(queue.get_job(job_id))

    wait_until(run_and_check)
    return queue.get_job(job_id)


def get_first_entities(queue, job_id):
    return queue.list_results(job_id).results[0].expand.entities


def read_current_version(index_path):
    return IndexDirectory(index_path).read_current_name()


def test_invalid_request_fails_alone(queue, embedded_orchestrator):
    invalid_lines = [
        (b"{", "INVALID_ARGUMENT"),
        (b"[]", "INVALID_ARGUMENT"),
        (b'{"seeds": ["Toyta"]}', "NOT_FOUND"),
        (b'{"seed": []}', "INVALID_ARGUMENT"),
        (b"\xff", "INVALID_ARGUMENT"),
        (b" " * (9 << 20), "INVALID_ARGUMENT"),
    ]
    invalid_requests = [{"line": line} for line, _ in invalid_lines]
    job_id = submit_job(queue, [EXPAND_REQUEST, *invalid_requests, {"senses": {"term": "Georgia"}}])
    queue.run_tasks()
    page = queue.list_results(job_id)
    first_result, *failed_results, last_result = page.results
    assert first_result.expand == embedded_orchestrator.Expand(ExpandRequest(**EXPAND_REQUEST["expand"]))
    assert last_result.senses == embedded_orchestrator.Senses(SensesRequest(term="Georgia"))
    assert [result.error.code for result in failed_results] == [code for _, code in invalid_lines]
    assert (page.job.state, page.job.done, page.job.failed) == (pb.JOB_STATE_DONE, 8, 6)
    assert page.job.source == first_result.expand.source


def test_idempotency_key_creates_one_job(queue):
    assert submit_job(queue, idempotency_key="k") == "k"
    assert submit_job(queue, idempotency_key="k") == "k"
    parts = [{"idempotency_key": "k", "corpus": "synthetic"}, {"requests": [EXPAND_REQUEST]}]
    assert queue.service.UploadJob(pb.UploadJobRequest(part=part) for part in parts).job.id == "k"
    with pytest.raises(ConflictError):
        submit_job(queue, [EXPAND_REQUEST, EXPAND_REQUEST], idempotency_key="k")
    assert len(queue.service.ListJobs(pb.ListJobsRequest()).jobs) == 1
    assert not queue.store.redis.keys("ilk:upload:*")


@pytest.mark.parametrize(
    "fields",
    [
        {"idempotency_key": "a:results"},
        {"idempotency_key": "../a"},
        {"path": "relative"},
        {"path": "/a", "corpus": "a"},
        {"path": "/a", "build": {}, "requests": []},
        {"requests": [EXPAND_REQUEST] * 4},
    ],
)
def test_malformed_job_is_rejected_and_leaves_no_keys(queue, monkeypatch, fields):
    monkeypatch.setattr(submission, "MAX_BATCH_REQUESTS", 3)
    with pytest.raises(InvalidRequestError):
        submit_job(queue, **fields)
    assert queue.store.redis.keys() == []


def test_jobs_are_listed_in_pages_newest_first(queue):
    job_ids = [submit_job(queue) for _ in range(3)]
    first_page = queue.service.ListJobs(pb.ListJobsRequest(page_size=2))
    submit_job(queue)  # a new job must not shift the later pages
    second_page = queue.service.ListJobs(
        pb.ListJobsRequest(page_size=2, page_token=first_page.next_page_token)
    )
    assert [job.id for job in [*first_page.jobs, *second_page.jobs]] == job_ids[::-1]
    assert not second_page.next_page_token


def test_results_are_listed_in_pages_as_they_finish(create_queue, monkeypatch):
    queue = create_queue(window=1)
    job_id = submit_job(queue, [SENSES_REQUEST] * 5)
    queue.run_tasks(max_count=3)  # the coordinator and two requests
    first_page = queue.list_results(job_id)
    assert [result.number for result in first_page.results] == [0, 1]
    assert first_page.next_page_token == "2"

    queue.run_tasks()
    last_page = queue.list_results(job_id, page_token="2")
    assert [result.number for result in last_page.results] == [2, 3, 4]
    assert last_page.next_page_token == ""

    monkeypatch.setattr(service, "MAX_PAGE_BYTES", 1)
    assert queue.list_results(job_id).next_page_token == "1"
    with pytest.raises(InvalidRequestError):
        queue.list_results(job_id, page_token="-1")


def test_cancelled_job_keeps_its_finished_results(create_queue):
    queue = create_queue(window=1)
    job_id = submit_job(queue, [SENSES_REQUEST] * 3)
    updates = queue.service.WatchJob(pb.WatchJobRequest(id=job_id))
    assert next(updates).job.state == pb.JOB_STATE_QUEUED
    queue.run_tasks(max_count=2)  # the coordinator and one request
    assert next(updates).job.done == 1
    queue.service.CancelJob(pb.CancelJobRequest(id=job_id))
    queue.run_tasks()
    assert [update.job.state for update in updates] == [pb.JOB_STATE_CANCELLED]
    error_codes = [result.error.code for result in queue.list_results(job_id).results]
    assert error_codes == ["", "CANCELLED", "CANCELLED"]


def test_expired_job_differs_from_an_unknown_one(create_queue):
    queue = create_queue(result_seconds=0.05)
    job_id = submit_job(queue)
    queue.run_tasks()
    wait_until(lambda: not queue.store.redis.keys(f"ilk:job:{job_id}:*"))
    wait_until(lambda: queue.get_job(job_id).state == pb.JOB_STATE_EXPIRED)
    with pytest.raises(SetupError, match="expired"):
        queue.list_results(job_id)
    with pytest.raises(NotFoundError):
        queue.list_results("unknown")


def test_job_with_a_newer_record_format_asks_for_an_upgrade(queue):
    job_id = submit_job(queue)
    queue.store.redis.hset(f"ilk:job:{job_id}", "format", 2)
    with pytest.raises(SetupError, match="newer ilk"):
        queue.get_job(job_id)
    queue.run_tasks()
    assert "newer ilk" in queue.store.get_record(job_id).failure.message


def test_a_full_redis_refuses_jobs_and_can_be_freed(queue):
    client = queue.store.redis
    finished_id = submit_job(queue)
    queue.run_tasks()
    unfinished_id = submit_job(queue)
    queue.run_tasks(max_count=2)

    client.config_set("maxmemory", 1)
    for requests in ([EXPAND_REQUEST], []):
        with pytest.raises(ResourceExhaustedError, match="full"):
            submit_job(queue, requests)
    queue.run_tasks()
    client.config_resetstat()
    assert get_first_entities(queue, finished_id)
    # Redis 8 allows the reads of a transaction at maxmemory, but Redis 7 does not.
    assert "cmdstat_multi" not in client.info("commandstats")
    assert queue.service.ExpireJob(pb.ExpireJobRequest(id=finished_id)).job.state == pb.JOB_STATE_EXPIRED

    client.config_set("maxmemory", 0)
    client.zadd("ilk:waiting:queries", {f"{unfinished_id}/0": 1}, xx=True)  # make its lost task overdue
    queue.run_tasks()
    assert get_first_entities(queue, unfinished_id)


def test_redis_errors_do_not_reveal_its_address(create_queue, redis_url):
    with pytest.raises(UnavailableError, match=r"^Cannot reach Redis\. Try again when it is back\.$"):
        submit_job(create_queue(redis_url=f"redis://127.0.0.1:{find_free_port()}"))
    wrong_password_url = redis_url.replace("@", "x@")
    with pytest.raises(SetupError, match="password"):
        submit_job(create_queue(redis_url=wrong_password_url))


def test_unavailable_service_does_not_use_up_attempts(create_queue):
    outage = {"scoring": f"127.0.0.1:{find_free_port()}", "retry_seconds": 0.001, "lease_seconds": 1e-6}
    queue = create_queue(**outage)
    expand_id = submit_job(queue)
    senses_id = submit_job(queue, [SENSES_REQUEST])  # it needs no scoring service
    for _ in range(6):
        queue.run_tasks()
    assert "scoring" in queue.get_job(expand_id).waiting_for
    assert queue.get_job(senses_id).state == pb.JOB_STATE_DONE

    create_queue(lease_seconds=1e-6).run_tasks()
    assert get_first_entities(queue, expand_id)
    assert not queue.get_job(expand_id).waiting_for

    stalled_id = submit_job(queue)
    stalled_job = run_until_ended(create_queue(**outage, stall_seconds=0.01), stalled_id)
    assert stalled_job.state == pb.JOB_STATE_FAILED
    assert queue.list_results(stalled_id).results[0].error.code == "UNAVAILABLE"


def test_batch_path_may_name_documents(queue, root, embedded_orchestrator):
    job_id = submit_job(queue, path=str(root / "synthetic.jsonl"))
    queue.run_tasks()
    expected = embedded_orchestrator.Expand(ExpandRequest(**EXPAND_REQUEST["expand"]))
    assert queue.list_results(job_id).results[0].expand == expected


def test_job_cannot_use_paths_outside_the_roots(queue, create_queue, root, tmp_path):
    outside = shutil.copytree(root, tmp_path / "root-sibling")  # its name starts with that of the root
    (root / "linked").symlink_to(outside / "synthetic")
    (root / "documents").mkdir()
    (root / "documents" / "linked.jsonl").symlink_to(outside / "synthetic.jsonl")
    (root / "unknown-suffixes").mkdir()
    (root / "unknown-suffixes" / "linked.bin").symlink_to(outside / "synthetic.jsonl")
    forbidden_paths = [
        outside / "synthetic",
        outside / "missing",
        root / ".." / outside.name,
        root / "linked",
        root / "documents",
    ]
    corpus_file = root / "synthetic.jsonl"
    job_ids = [
        *(submit_job(queue, path=str(path)) for path in forbidden_paths),
        submit_job(queue, corpus="linked"),
        *(submit_build(queue, root / "new", path) for path in forbidden_paths),
        submit_build(queue, outside / "new", corpus_file),
        submit_build(queue, root / "linked", corpus_file),
        submit_build(queue, root / "new", corpus_file, spacy=str(outside)),
        submit_build(queue, root / "new", root / "unknown-suffixes", format="json"),
    ]
    queue.run_tasks()
    job_ids.append(submit_job(queue, path=str(root / "synthetic")))
    create_queue(roots=[]).run_tasks()
    assert {queue.get_job(job_id).error.code for job_id in job_ids} == {"PERMISSION_DENIED"}
    assert not (outside / "new").exists()
    assert not (root / "new").exists()


@pytest.mark.parametrize(
    "options",
    [
        {"topic": 5},
        {"topics": "5"},
        {"topics": 1},
        {"spacy": "json"},
        {"shard_bytes": 1},
        {"text_field": [1]},
        {"encoding": "none"},
        {"remove": ["a"]},
        {"add": "yes"},
    ],
)
def test_invalid_option_fails_the_build(queue, root, options):
    job_id = submit_build(queue, root / "new", root / "synthetic.jsonl", **options)
    queue.run_tasks()
    assert queue.get_job(job_id).error.code == "INVALID_ARGUMENT"
    assert not list(root.glob("new/job-*"))


def test_queued_build_has_the_version_and_notices_of_a_local_one(queue, root, run_ilk, monkeypatch):
    lines = [
        json.dumps({"key": document["id"], "a": document["text"], "b": "Zürich"}, ensure_ascii=False)
        for document in generate_documents(60)
    ]
    corpus_file = root / "posts.data"
    corpus_file.write_text("\n".join([*lines, "{"]), encoding="cp1252")
    terms_file = root / "terms.txt"
    terms_file.write_text("the dealer\nnowhere\n")
    options = ["--format=json", "--encoding=cp1252", "--text-field=a", "--text-field=b", "--id-field=key"]
    options += ["--skip-bad", "--terms", terms_file]
    monkeypatch.setenv("ILK_REDIS_URL", queue.settings.redis_url.get_secret_value())
    job_id = run_ilk("jobs", "build", corpus_file, "-o", root / "new", *options).stdout.strip()
    queue.run_tasks()
    local_build = run_ilk("build", corpus_file, "-o", root / "local", "--workers", 1, *options)
    job = queue.get_job(job_id)
    assert job.source.version == read_current_version(root / "local")
    summary, skipped_notice, missing_terms_notice = job.notices
    assert "line 61" in skipped_notice
    assert f"{summary}\n{skipped_notice}\n{missing_terms_notice}\n" in local_build.stderr


def test_queued_updates_run_in_order_and_equal_local_ones(create_queue, root, monkeypatch):
    queue = create_queue(lease_seconds=0.01, stall_seconds=0.001)
    documents = list(generate_documents(60))
    initial_file = write_corpus(root / "initial.jsonl", documents[:40])
    added_file = write_corpus(root / "added.jsonl", documents[20:])
    removed_ids = [documents[0]["id"], documents[-1]["id"]]
    ids_file = root / "ids.txt"
    ids_file.write_text(removed_ids[1])
    monkeypatch.setenv("ILK_REDIS_URL", queue.settings.redis_url.get_secret_value())
    # The first tasks of new jobs are sent in the order of their keys, here the reverse of submission.
    arguments_by_key = {
        "c": [initial_file],
        "b": ["--add", added_file],
        "a": ["--remove", removed_ids[0], "--remove-file", ids_file],
    }
    for key, arguments in arguments_by_key.items():
        assert main(["jobs", "build", "-o", str(root / "new"), "--key", key, *map(str, arguments)]) == 0
    queue.run_tasks(max_count=1)
    assert 'The job "b" builds the same index' in queue.get_job("a").waiting_for
    run_until_ended(queue, "a")

    expected_versions = []
    for inputs, options in [(initial_file, {}), (added_file, {"add": True}), (None, {"remove": removed_ids})]:
        ilk.build(inputs, root / "local", **options)
        expected_versions.append(read_current_version(root / "local"))
    assert [queue.get_job(key).source.version for key in arguments_by_key] == expected_versions
    assert [path.name for path in (root / "new" / "versions").iterdir()] == expected_versions[-1:]


def test_build_interrupted_after_writing_its_manifest_is_published(create_queue, root, monkeypatch):
    def write_manifest_and_fail_once(*arguments):
        monkeypatch.setattr(build_tasks, "write_manifest", write_manifest)
        write_manifest(*arguments)
        raise UnavailableError("The worker was lost.")

    queue = create_queue(lease_seconds=0.01)
    monkeypatch.setattr(compression, "MIN_COMPRESSED_BYTES", 64)  # so that write_manifest replaces files
    monkeypatch.setattr(build_tasks, "write_manifest", write_manifest_and_fail_once)
    job_id = submit_build(queue, root / "synthetic", remove=["car-0"])
    assert run_until_ended(queue, job_id).state == pb.JOB_STATE_DONE
    assert build_tasks.write_manifest is write_manifest


def test_queued_update_does_not_overwrite_a_concurrent_build(queue, root):
    job_id = submit_build(queue, root / "synthetic", remove=["car-0"])
    queue.run_tasks(max_count=3)
    ilk.build(["We saw Honda."], root / "synthetic")
    queue.run_tasks()
    assert "Make it again" in queue.get_job(job_id).error.message
    assert IndexDirectory(root / "synthetic").open_version().metadata["documents"] == 1


def test_late_duplicate_of_a_build_task_changes_nothing(queue, root, monkeypatch):
    corpus_file = write_corpus(root / "small.jsonl", generate_documents(60))
    job_id = submit_build(queue, root / "new", corpus_file)
    real_run_build_task = build_tasks.run_build_task
    earlier_tasks = []

    def run_and_repeat_earlier_tasks(claimed, store, settings):
        write = real_run_build_task(claimed, store, settings)
        for earlier_task in earlier_tasks[-12:]:
            late_write = real_run_build_task(earlier_task, store, settings)
            assert late_write() == []
        earlier_tasks.append(claimed)
        return write

    monkeypatch.setattr(build_tasks, "run_build_task", run_and_repeat_earlier_tasks)
    queue.run_tasks()
    ilk.build(corpus_file, root / "local")
    assert queue.get_job(job_id).source.version == read_current_version(root / "local")


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({"version": 2, "requests": []}, "version"),
        ({"request": []}, 'no field "request"'),
        ({"requests": "Honda"}, "array"),
        ({"corpus": 5, "requests": []}, "malformed"),
        ({"corpus": "\ud800", "requests": []}, "malformed"),
        ({"path": "/a", "build": {"inputs": ["/a"]}, "requests": 5}, "malformed"),
        ({"path": "/a", "build": {"inputs": ["/a"], "options": {"topics": 10**400}}}, "malformed"),
        ({"corpus": "wiki", "requests": []}, 'no corpus "wiki"'),
    ],
)
def test_invalid_inbox_message_becomes_a_failed_job(queue, fields, expected_text):
    queue.store.redis.rpush(INBOX_KEY, json.dumps({"version": 1, "id": "job-1"} | fields))
    drain_inbox(queue.store)
    queue.run_tasks()
    job = queue.get_job("job-1")
    assert job.state == pb.JOB_STATE_FAILED
    assert expected_text in job.error.message


def test_inbox_message_without_a_usable_id_is_rejected(queue):
    valid_fields = {"version": 1, "id": "job-1", "requests": [{"seeds": ["Honda"]}]}
    valid_message = json.dumps(valid_fields)
    conflicting_message = json.dumps(valid_fields | {"requests": []})
    malformed_messages = [b"\xff", b"[]", b"[" * 10_000, b'{"id": "a b"}']
    queue.store.redis.rpush(INBOX_KEY, valid_message, *malformed_messages, conflicting_message, valid_message)
    drain_inbox(queue.store)
    queue.run_tasks()
    rejections = queue.store.redis.lrange(REJECTIONS_KEY, 0, -1)
    error_codes = [json.loads(rejection)["code"] for rejection in rejections]
    assert error_codes == ["ALREADY_EXISTS"] + ["INVALID_ARGUMENT"] * 4
    assert queue.get_job("job-1").done == 1
    assert not queue.store.redis.exists(INBOX_KEY)
