"""The errors of calls between processes, and what a remote caller may be told of any error."""

import logging

from ilk.errors import CorruptIndexError, IlkError, InvalidRequestError, NotFoundError, SetupError
from ilk.rpc.request_context import get_request_context

MAX_ERROR_MESSAGE_BYTES = 1200  # gRPC turns a long status text into RESOURCE_EXHAUSTED

logger = logging.getLogger(__name__)


class UnavailableError(IlkError):
    """A service or Redis is unreachable. The same call may succeed later."""

    code = "UNAVAILABLE"


class ResourceExhaustedError(IlkError):
    """A server is too busy, Redis is full or a message is too large."""

    code = "RESOURCE_EXHAUSTED"


class DeadlineError(IlkError):
    """The call timed out, or the caller cancelled it."""

    code = "DEADLINE_EXCEEDED"


class UnauthenticatedError(IlkError):
    """The token is missing or wrong."""

    code = "UNAUTHENTICATED"


class PermissionDeniedError(IlkError):
    """A job names a path outside ILK_ROOTS."""

    code = "PERMISSION_DENIED"


class ConflictError(IlkError):
    """An idempotency key was used before for another job."""

    code = "ALREADY_EXISTS"


# Listed explicitly, because other classes share these codes, and callers catch or retry on these.
_ERROR_TYPE_BY_CODE = {
    error_type.code: error_type
    for error_type in (
        ConflictError,
        CorruptIndexError,
        DeadlineError,
        InvalidRequestError,
        NotFoundError,
        PermissionDeniedError,
        ResourceExhaustedError,
        SetupError,
        UnauthenticatedError,
        UnavailableError,
    )
}


def raise_if_cancelled() -> None:
    """Raise DeadlineError if the caller of the current request has cancelled it or timed out."""
    if not get_request_context().is_active():
        raise DeadlineError("The call was cancelled, or its deadline passed.")


def create_error(code: str, message: str) -> IlkError:
    """Return the exception for the gRPC status name `code`, of the class that a local call would raise."""
    error = _ERROR_TYPE_BY_CODE.get(code, IlkError)(message)
    error.code = code
    return error


def sanitize_error(error: BaseException) -> IlkError:
    """Return an error that is safe to send to a remote caller.

    Unexpected errors and corrupt indexes name paths and internals, so their details go only to the log.
    """
    if isinstance(error, IlkError) and not isinstance(error, CorruptIndexError):
        truncated = str(error).encode(errors="replace")[:MAX_ERROR_MESSAGE_BYTES]
        return create_error(error.code, truncated.decode(errors="ignore"))
    logger.error("failure", exc_info=error)
    log_hint = f"The log has the details under the request id {get_request_context().request_id}."
    if isinstance(error, CorruptIndexError):
        return CorruptIndexError(f"The index is corrupt and must be built again. {log_hint}")
    return IlkError(f"ilk had an internal error. {log_hint}")
