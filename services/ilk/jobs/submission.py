"""Validate a submitted job and create it in the job store."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePath

from google.protobuf.json_format import MessageToDict

from ilk.api.json_lines import MAX_LINE_BYTES, batch_lines, encode_json
from ilk.errors import InvalidRequestError
from ilk.jobs.job_store import JobStore
from ilk.jobs.records import CorpusLocation, JobSpec
from ilk.v1.jobs_pb2 import BatchRequest, SubmitJobRequest

MAX_BATCH_REQUESTS = 1_000_000
MAX_BATCH_BYTES = 256 << 20
MAX_BUILD_INPUTS = 10_000
MAX_PATH_LENGTH = 4096
MAX_QUOTED_PATH_LENGTH = 80  # in an error message
# A job id is a part of Redis keys and of ID/SUBTASK members, so it has no ":" or "/".
_JOB_ID_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")


def validate_job_id(job_id: object) -> str:
    """Return `job_id` if it is a valid id or idempotency key."""
    if not (isinstance(job_id, str) and _JOB_ID_PATTERN.fullmatch(job_id)):
        raise InvalidRequestError(
            'An id or key is up to 100 letters, digits, "-", "_" and ".", the first a letter or a digit.'
        )
    return job_id


def _validate_path(path: str) -> None:
    if not PurePath(path).is_absolute() or "\0" in path or len(path) > MAX_PATH_LENGTH:
        raise InvalidRequestError(f'"{path[:MAX_QUOTED_PATH_LENGTH]}" is not an absolute path.')


def _serialize_build(request: SubmitJobRequest) -> str:
    """Validate the request of a build, and return its `Build` message as canonical JSON."""
    min_input_count = 0 if "remove" in request.build.options else 1
    has_valid_input_count = min_input_count <= len(request.build.inputs) <= MAX_BUILD_INPUTS
    if request.requests or not request.path or not has_valid_input_count:
        raise InvalidRequestError(
            "A build takes a path for its index and no requests. "
            f"It needs 1 to {MAX_BUILD_INPUTS:,} inputs, or ids to remove."
        )
    for input_path in request.build.inputs:
        _validate_path(input_path)
    try:
        return json.dumps(MessageToDict(request.build), sort_keys=True)
    except ValueError:
        raise InvalidRequestError("An option of the build is not a finite number.") from None


def _parse_job_spec(request: SubmitJobRequest) -> JobSpec:
    if request.corpus and request.path:
        raise InvalidRequestError("Set either corpus or path, not both.")
    if len(request.corpus) > MAX_PATH_LENGTH:
        raise InvalidRequestError(f"The corpus name is longer than {MAX_PATH_LENGTH:,} characters.")
    if request.path:
        _validate_path(request.path)
    corpus = request.corpus or PurePath(request.path).name
    if request.HasField("build"):
        return JobSpec("build", corpus, request.path, _serialize_build(request))
    return JobSpec("batch", corpus, request.path)


def _encode_request_line(request: BatchRequest) -> bytes:
    """Return the request as a line of `--batch`, which is the form that Redis stores."""
    if request.HasField("expand"):
        return encode_json(MessageToDict(request.expand, preserving_proto_field_name=True))
    if request.HasField("senses"):
        # The key "term" marks a senses request, even if the term is empty. A line without "evidence" means
        # no evidence, whereas a null keeps the default of the gRPC API.
        defaults = {"term": "", "evidence": None}
        return encode_json(defaults | MessageToDict(request.senses, preserving_proto_field_name=True))
    return request.line


def _iter_request_lines(parts: Iterable[SubmitJobRequest]) -> Iterator[bytes]:
    """Yield the line of each request, and raise as soon as the batch exceeds a limit."""
    requests = chain.from_iterable(part.requests for part in parts)
    total_bytes = 0
    for request_count, request in enumerate(requests, 1):
        # One byte over the limit is enough for the worker to fail this request alone as too long.
        line = _encode_request_line(request)[: MAX_LINE_BYTES + 1]
        total_bytes += len(line)
        if request_count > MAX_BATCH_REQUESTS or total_bytes > MAX_BATCH_BYTES:
            raise InvalidRequestError(
                f"A batch may have {MAX_BATCH_REQUESTS:,} requests and {MAX_BATCH_BYTES >> 20} MiB. Split it."
            )
        yield line


def submit_job(
    store: JobStore,
    request: SubmitJobRequest,
    later_parts: Iterable[SubmitJobRequest] = (),
    location: CorpusLocation | None = None,
) -> str:
    """Queue a job and return its id. `later_parts` holds the rest of the requests of a streamed batch.

    The digest tells a repeated submission from another job under the same key. It covers the spec and the
    length-prefixed lines, but neither `location` nor how the requests were split into parts.
    """
    job_id = validate_job_id(request.idempotency_key or uuid.uuid4().hex)
    spec = _parse_job_spec(request)
    digest = hashlib.sha256(json.dumps(spec.to_hash()).encode())
    request_lines = _iter_request_lines(chain([request], later_parts))
    with store.open_upload() as upload:
        for lines in batch_lines(request_lines):
            digest.update(b"".join(b"%d:%b" % (len(line), line) for line in lines))
            upload.append_lines(lines)
        store.create_job(job_id, digest.hexdigest(), spec, upload, location=location)
    return job_id
