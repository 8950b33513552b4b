import threading
from types import SimpleNamespace as FakeServicer

import pytest

from ilk.errors import NotFoundError
from ilk.rpc.dispatch import call_concurrently
from ilk.rpc.request_context import RequestContext, get_request_context, use_request_context
from ilk.v1.expansion_pb2 import ExpandRequest, ExpandResponse


def test_remote_calls_overlap_and_keep_their_order_id_and_errors(start_server, connect_client):
    barrier = threading.Barrier(3, timeout=60)

    def handle_expand(request):
        barrier.wait()
        if not request.method:
            raise NotFoundError("none")
        return ExpandResponse(label=request.method + get_request_context().request_id)

    expand = connect_client(start_server(orchestrator=FakeServicer(Expand=handle_expand)).address).Expand
    with use_request_context(RequestContext("-id")):
        replies = call_concurrently(*((expand, ExpandRequest(method=name)) for name in "abc"))
    assert [reply.label for reply in replies] == ["a-id", "b-id", "c-id"]
    with pytest.raises(NotFoundError):
        call_concurrently(*((expand, ExpandRequest(method=name)) for name in ("a", "b", "")))


def test_embedded_calls_stay_on_the_callers_thread():
    assert set(call_concurrently(*[(lambda _: threading.get_ident(), None)] * 3)) == {threading.get_ident()}
