"""Submit the jobs of producers that have only a Redis client: JSON messages in the list `ilk:inbox`."""

import hashlib
import json
import logging
from typing import Any

from ilk.api.json_lines import encode_json
from ilk.errors import IlkError, InvalidRequestError
from ilk.jobs.job_store import JobStore, translate_redis_errors
from ilk.jobs.records import JobFailure, JobSpec
from ilk.jobs.submission import submit_job, validate_job_id
from ilk.rpc.contract import MAX_REQUEST_BYTES, parse_request
from ilk.rpc.errors import ConflictError, sanitize_error
from ilk.v1.jobs_pb2 import BatchRequest, SubmitJobRequest

INBOX_KEY = "ilk:inbox"
REJECTIONS_KEY = "ilk:inbox:refused"
MAX_REJECTIONS = 100
MESSAGE_VERSION = 1
MESSAGE_FIELDS = ("version", "id", "corpus", "path", "requests", "build")
MAX_QUOTED_FIELD_LENGTH = 40  # in an error message
MAX_QUOTED_MESSAGE_BYTES = 200  # in a rejection, so that the producer can recognize its message

logger = logging.getLogger(__name__)


def _parse_submission(fields: dict[str, Any], message_bytes: int) -> SubmitJobRequest:
    if fields.get("version") != MESSAGE_VERSION:
        raise InvalidRequestError(f'This worker reads messages with "version": {MESSAGE_VERSION}.')
    if message_bytes > MAX_REQUEST_BYTES:
        raise InvalidRequestError(
            f"The message is larger than {MAX_REQUEST_BYTES >> 20} MiB. Split the batch."
        )
    for name in fields:
        if name not in MESSAGE_FIELDS:
            raise InvalidRequestError(
                f'A message has no field "{name[:MAX_QUOTED_FIELD_LENGTH]}". '
                f"Its fields are {', '.join(MESSAGE_FIELDS)}."
            )
    if "build" not in fields and not isinstance(fields.get("requests"), list):
        raise InvalidRequestError('A message needs "requests", which is an array, or "build".')
    try:
        job_fields = {name: fields.get(name) for name in ("corpus", "path", "build")}
        submission = parse_request(job_fields, SubmitJobRequest())
        requests = fields.get("requests") or ()
        submission.requests.extend(BatchRequest(line=encode_json(request)) for request in requests)
    except InvalidRequestError:
        raise
    except Exception:
        # Any other exception would leave the message at the head of the inbox, blocking all later ones.
        raise InvalidRequestError("The message is malformed.") from None
    submission.idempotency_key = fields["id"]
    return submission


def _submit_message(store: JobStore, message: bytes) -> None:
    """Create the message's job. Raise if the message has no valid id, or the id of another job."""
    try:
        fields = json.loads(message)
        job_id = validate_job_id(fields["id"])
    except ValueError, RecursionError, KeyError, TypeError:
        raise InvalidRequestError('The message is not a JSON object with an "id".') from None
    try:
        submit_job(store, _parse_submission(fields, len(message)))
    except InvalidRequestError as error:
        # The producer polls the job record, so the error is reported as a failed job.
        public_error = sanitize_error(error)
        failure = JobFailure(public_error.code, str(public_error))
        digest = hashlib.sha256(message).hexdigest()
        with store.open_upload() as empty_upload:
            store.create_job(job_id, digest, JobSpec("batch"), empty_upload, failure=failure)


def _record_rejection(store: JobStore, message: bytes, error: IlkError) -> None:
    logger.warning("rejected an inbox message: %s", error)
    message_prefix = message[:MAX_QUOTED_MESSAGE_BYTES].decode(errors="replace")
    rejection = encode_json({"code": error.code, "message": str(error), "start": message_prefix})
    store.redis.lrem(REJECTIONS_KEY, 0, rejection)  # several workers may reject the same message
    store.redis.lpush(REJECTIONS_KEY, rejection)
    store.redis.ltrim(REJECTIONS_KEY, 0, MAX_REJECTIONS - 1)


@translate_redis_errors()
def drain_inbox(store: JobStore) -> None:
    """Submit every message in the inbox.

    A message is removed only after its job is stored, so a crash loses none. Submission is idempotent, so a
    message that is processed twice creates one job.
    """
    while (message := store.redis.lindex(INBOX_KEY, 0)) is not None:
        try:
            _submit_message(store, message)
        except (InvalidRequestError, ConflictError) as error:
            _record_rejection(store, message, error)
        store.redis.lrem(INBOX_KEY, 1, message)
