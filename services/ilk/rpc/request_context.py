"""The request that the current thread works on. Its id and deadline propagate to every call made for it."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import NamedTuple

REQUEST_ID_HEADER = "x-request-id"


class RequestContext(NamedTuple):
    request_id: str = ""
    deadline: float = math.inf  # in seconds of time.monotonic()
    is_active: Callable[[], bool] = lambda: True  # false once the caller has cancelled or timed out


_NO_REQUEST = RequestContext()
_current_context = ContextVar("request_context", default=_NO_REQUEST)


def get_request_context() -> RequestContext:
    return _current_context.get()


def use_request_context(context: RequestContext) -> AbstractContextManager[object]:
    """Make `context` the current one until the end of the `with` block."""
    return _current_context.set(context)
