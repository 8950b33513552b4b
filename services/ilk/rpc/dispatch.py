"""Call services without knowing whether they run in this process or in another."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import copy_context
from functools import partial
from types import SimpleNamespace
from typing import Any, cast

from google.protobuf.message import Message

from ilk.rpc.service_registry import ServiceSpec

type ContextFactory = Callable[[], AbstractContextManager[object]]

# The executor starts threads only when they are needed, which is after any fork.
_executor = ThreadPoolExecutor(max_workers=64)


class RemoteMethod(partial[Any]):
    """A client's method. Calling it waits for another process, so several calls can overlap."""


def call_concurrently[Response](*calls: tuple[Callable[[Any], Response], Message]) -> list[Response]:
    """Return the response to each (method, request), in order.

    Remote calls after the first run in threads. In-process calls gain nothing from threads, so they run here.
    """
    futures: dict[int, Future[Response]] = {}
    for index, (method, request) in enumerate(calls):
        if index > 0 and isinstance(method, RemoteMethod):
            futures[index] = _executor.submit(copy_context().run, method, request)
    return [
        futures[index].result() if index in futures else method(request)
        for index, (method, request) in enumerate(calls)
    ]


def wrap_servicer[Api](spec: ServiceSpec[Api], servicer: Api, create_context: ContextFactory) -> Api:
    """Return a servicer that does all its work inside `create_context()`.

    A streaming method leaves the context between responses, so the caller's code runs outside it.
    """
    methods = {}
    for method in spec.load_descriptor().methods:
        call = _call_streaming if method.server_streaming else _call_unary
        methods[method.name] = partial(call, create_context, getattr(servicer, method.name))
    return cast("Api", SimpleNamespace(methods))


def _call_unary[Response](
    create_context: ContextFactory, method: Callable[[Message], Response], request: Message
) -> Response:
    with create_context():
        return method(request)


def _call_streaming(
    create_context: ContextFactory, method: Callable[[Message], Iterator[Message]], request: Message
) -> Iterator[Message]:
    responses = _call_unary(create_context, method, request)
    while True:
        with create_context():
            response = next(responses, None)
        if response is None:
            return
        yield response
