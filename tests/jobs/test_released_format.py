"""Finished jobs in job record format 1 must stay readable.

fixtures/format_1/jobs.json was written by commit 1a19848, which built the synthetic corpus and then ran a
batch on it, with its paths changed to /data. It holds the two submissions, every Redis key afterwards, and
that commit's replies. Never regenerate it with newer code.
"""

import base64
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from google.protobuf.json_format import ParseDict

from ilk.jobs import records
from ilk.jobs.job_store import JobStore
from ilk.jobs.service import JobService
from ilk.rpc.settings import Settings
from ilk.v1 import jobs_pb2 as pb

FIXTURE = json.loads((Path(__file__).parents[1] / "fixtures" / "format_1" / "jobs.json").read_text())
EXPECTED_LISTING = ParseDict(FIXTURE["replies"]["ListJobs"], pb.ListJobsResponse())
EXPECTED_JOBS = {job.id: job for job in EXPECTED_LISTING.jobs}
EXPECTED_RESULTS = [ParseDict(result, pb.Result()) for result in FIXTURE["replies"]["ListResults"]]


def restore_keys(client, keys):
    """Write the keys without their time to live."""
    for key, fields in keys["hashes"].items():
        client.hset(key, mapping=fields)
    for key, fields in keys["binary_hashes"].items():
        client.hset(key, mapping={name: base64.b64decode(value) for name, value in fields.items()})
    for key, scores in keys["sorted_sets"].items():
        client.zadd(key, scores)
    client.mset(keys["strings"])


@pytest.fixture
def service(redis_url, monkeypatch):
    """A JobService on the fixture's keys, with its clock frozen just after the last job ended."""
    settings = Settings(redis_url=redis_url)
    restore_keys(JobStore(settings).redis, FIXTURE["redis"])
    frozen_time = EXPECTED_JOBS["batch-1"].end_time.seconds + 1
    monkeypatch.setattr(records, "time", SimpleNamespace(time=lambda: frozen_time))
    return JobService(settings)


@pytest.mark.parametrize("job_id", ["batch-1", "build-1"])
def test_status_is_unchanged(service, job_id):
    job = service.GetJob(pb.GetJobRequest(id=job_id)).job
    assert job == EXPECTED_JOBS[job_id]
    assert job.state == pb.JOB_STATE_DONE


def test_listing_is_unchanged(service):
    assert service.ListJobs(pb.ListJobsRequest()) == EXPECTED_LISTING


def test_batch_results_are_unchanged_as_messages(service):
    page = service.ListResults(pb.ListResultsRequest(id="batch-1"))
    assert list(page.results) == EXPECTED_RESULTS
    assert [result.WhichOneof("outcome") for result in page.results] == ["expand", "senses", "error", "error"]


def test_batch_results_are_unchanged_as_lines(service):
    stored_lines = FIXTURE["redis"]["hashes"]["ilk:job:batch-1:results"]
    expected = [
        result
        if result.HasField("error")
        else pb.Result(number=result.number, line=stored_lines[str(result.number)].encode())
        for result in EXPECTED_RESULTS
    ]
    assert list(service.ListResults(pb.ListResultsRequest(id="batch-1", lines=True)).results) == expected


def test_build_has_no_results(service):
    page = service.ListResults(pb.ListResultsRequest(id="build-1"))
    assert page == pb.ListResultsResponse(job=EXPECTED_JOBS["build-1"])


@pytest.mark.parametrize("fields", FIXTURE["submissions"], ids=lambda fields: fields["idempotency_key"])
def test_repeated_submission_has_the_same_digest(service, fields):
    request = ParseDict(fields, pb.SubmitJobRequest())
    assert service.SubmitJob(request).job == EXPECTED_JOBS[request.idempotency_key]
