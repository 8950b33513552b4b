"""A server and its clients, over real sockets."""

import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace as FakeServicer

import grpc
import pytest
import trustme
from google.rpc.error_details_pb2 import RequestInfo, RetryInfo
from grpc_status import rpc_status

from deploy.compose import find_free_port
from ilk.errors import CorruptIndexError, IlkError, InvalidRequestError, NotFoundError, SetupError
from ilk.rpc.access import parse_listen_address
from ilk.rpc.client import check_health, create_channel
from ilk.rpc.errors import DeadlineError, ResourceExhaustedError, UnauthenticatedError, UnavailableError
from ilk.rpc.observability import JsonLogFormatter
from ilk.rpc.request_context import RequestContext, get_request_context, use_request_context
from ilk.rpc.server import Server
from ilk.rpc.settings import Settings, load_settings
from ilk.v1 import jobs_pb2
from ilk.v1.expansion_pb2 import ExpandRequest, ExpandResponse
from ilk.v1.orchestrator_pb2 import StreamExpandRequest, StreamExpandResponse
from ilk.v1.orchestrator_pb2_grpc import OrchestratorServiceStub
from ilk.v1.scoring_pb2 import ScoreCandidatesRequest, ScoreCandidatesResponse
from tests.waiting import wait_until

REQUEST = ExpandRequest(seeds=["Honda"])
OK_SERVICER = FakeServicer(Expand=lambda request: ExpandResponse(label="ok"))


def make_failing_servicer(error):
    def raise_error(request):
        raise error

    return FakeServicer(Expand=raise_error, StreamExpand=raise_error)


def test_an_error_keeps_its_class_and_text_in_calls_and_streams(start_server, connect_client):
    client = connect_client(
        start_server(orchestrator=make_failing_servicer(NotFoundError('"トヨダ" is not here.'))).address
    )
    with pytest.raises(NotFoundError, match="トヨダ"):
        client.Expand(REQUEST)
    with pytest.raises(NotFoundError, match="トヨダ"):
        list(client.StreamExpand(StreamExpandRequest()))


def test_a_long_error_keeps_its_code(start_server, connect_client):
    client = connect_client(
        start_server(orchestrator=make_failing_servicer(InvalidRequestError("𠮷" * 50_000))).address
    )
    for _ in range(20):  # gRPC refuses headers over its soft limit only now and then
        with pytest.raises(InvalidRequestError):
            client.Expand(REQUEST)


@pytest.mark.parametrize("error", [KeyError("/srv/private"), CorruptIndexError("/srv/private is corrupt")])
def test_internals_go_to_the_log_and_not_to_the_caller(start_server, connect_client, caplog, error):
    client = connect_client(start_server(orchestrator=make_failing_servicer(error)).address)
    with (
        use_request_context(RequestContext("request-7")),
        pytest.raises(IlkError, match="request id request-7") as raised,
    ):
        client.Expand(REQUEST)
    assert "private" not in str(raised.value) and "private" in caplog.text


def test_overload_is_refused_while_health_checks_and_job_streams_are_answered(start_server, connect_client):
    entered = threading.Semaphore(0)
    release = threading.Event()

    def expand_when_released(request):
        entered.release()
        release.wait(60)
        return ExpandResponse()

    slow_servicer = FakeServicer(Expand=expand_when_released)
    watch_servicer = FakeServicer(WatchJob=lambda request: iter([jobs_pb2.WatchJobResponse()]))
    address = start_server({"most_calls": 2}, orchestrator=slow_servicer, jobs=watch_servicer).address
    channel = create_channel(address, Settings())
    generated_stub = OrchestratorServiceStub(channel)
    pending_calls = [generated_stub.Expand.future(REQUEST) for _ in range(2)]
    assert entered.acquire(timeout=60) and entered.acquire(timeout=60)
    with pytest.raises(grpc.RpcError) as raised:
        generated_stub.Expand(REQUEST)
    assert raised.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    details = rpc_status.from_call(raised.value).details
    assert all(
        any(detail.Is(expected.DESCRIPTOR) for detail in details) for expected in (RetryInfo, RequestInfo)
    )
    with pytest.raises(ResourceExhaustedError):
        connect_client(address).Expand(REQUEST)
    check_health(channel, address)
    assert len(list(connect_client(address, "jobs").WatchJob(jobs_pb2.WatchJobRequest()))) == 1
    release.set()
    assert [call.result() for call in pending_calls] == [ExpandResponse()] * 2
    generated_stub.Expand(REQUEST)


def test_an_abandoned_stream_releases_its_slot(start_server, connect_client):
    endless_servicer = FakeServicer(
        StreamExpand=lambda request: iter(StreamExpandResponse, None), Expand=OK_SERVICER.Expand
    )
    client = connect_client(start_server({"most_calls": 1}, orchestrator=endless_servicer).address)
    replies = client.StreamExpand(StreamExpandRequest())
    next(replies)
    replies.close()

    def try_expand():
        try:
            return client.Expand(REQUEST).label
        except ResourceExhaustedError:
            return False

    assert wait_until(try_expand) == "ok"


def test_the_deadline_and_the_request_id_reach_the_next_service(start_server, connect_client):
    contexts = []

    def record_context(request):
        contexts.append(get_request_context())
        return ScoreCandidatesResponse()

    def call_scoring(request):
        scoring.ScoreCandidates(ScoreCandidatesRequest())
        return ExpandResponse()

    scoring = connect_client(
        start_server(scoring=FakeServicer(ScoreCandidates=record_context)).address, "scoring"
    )
    outer_servicer = FakeServicer(Expand=call_scoring)
    with use_request_context(RequestContext("from-the-user")):
        connect_client(start_server(orchestrator=outer_servicer).address).Expand(REQUEST, timeout=100)
    assert contexts[0].request_id == "from-the-user"
    assert 0 < contexts[0].deadline - time.monotonic() < 110


def test_work_stops_when_the_caller_cancels(start_server, connect_client):
    scoring = connect_client(
        start_server(scoring=FakeServicer(ScoreCandidates=lambda request: ScoreCandidatesResponse())).address,
        "scoring",
    )
    entered = threading.Event()
    stopped = threading.Event()

    def expand_forever(request):
        try:
            while True:
                scoring.ScoreCandidates(ScoreCandidatesRequest())
                entered.set()
        finally:
            stopped.set()

    address = start_server(orchestrator=FakeServicer(Expand=expand_forever)).address
    call = OrchestratorServiceStub(create_channel(address, Settings())).Expand.future(REQUEST)
    assert entered.wait(60)
    call.cancel()
    assert stopped.wait(60)
    with pytest.raises(DeadlineError):
        connect_client(address).Expand(REQUEST, timeout=0.2)


def test_a_call_waits_for_a_server_that_is_starting(start_server, connect_client):
    address = f"127.0.0.1:{find_free_port()}"
    with pytest.raises(UnavailableError, match="the orchestrator service") as raised:
        connect_client(address).Expand(REQUEST)
    assert address not in str(raised.value)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(connect_client(address, retry_seconds=60).Expand, REQUEST)
        time.sleep(0.2)
        start_server({"listen": address}, orchestrator=OK_SERVICER)
        assert call.result().label == "ok"


def test_replicas_share_calls_and_fail_over(start_server, connect_client):
    named_servicers = [
        FakeServicer(Expand=lambda request, name=name: ExpandResponse(label=name)) for name in "ab"
    ]
    servers = [
        start_server(orchestrator=servicer)
        for servicer in [*named_servicers, make_failing_servicer(UnavailableError("lagging"))]
    ]
    client = connect_client(",".join(server.address for server in servers), retry_seconds=60)
    labels = set()
    wait_until(lambda: labels.add(client.Expand(REQUEST).label) or labels == {"a", "b"})
    servers[0].stop()
    assert {client.Expand(REQUEST).label for _ in range(6)} == {"b"}


def test_a_stopping_server_finishes_its_calls(start_server, connect_client):
    entered = threading.Event()

    def expand_slowly(request):
        entered.set()
        time.sleep(0.3)
        return OK_SERVICER.Expand(request)

    slow_servicer = FakeServicer(Expand=expand_slowly)
    server = start_server({"grace_seconds": 60}, orchestrator=slow_servicer)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(connect_client(server.address).Expand, REQUEST)
        assert entered.wait(60)
        server.stop()
        assert call.result().label == "ok"


def test_internal_messages_may_be_large_and_users_requests_may_not(start_server, connect_client):
    echo_servicer = FakeServicer(
        ScoreCandidates=lambda request: ScoreCandidatesResponse(scores=request.candidate_set.candidates)
    )
    address = start_server(scoring=echo_servicer, orchestrator=OK_SERVICER).address
    large_request = ScoreCandidatesRequest(candidate_set={"candidates": {"data": bytes(20 << 20)}})
    assert len(connect_client(address, "scoring").ScoreCandidates(large_request).scores.data) == 20 << 20
    with pytest.raises(InvalidRequestError, match="16 MiB"):
        connect_client(address).Expand(ExpandRequest(seeds=["x" * (17 << 20)]))


def test_a_malformed_request_is_refused(start_server):
    channel = create_channel(start_server(orchestrator=OK_SERVICER).address, Settings())
    with pytest.raises(grpc.RpcError) as raised:
        channel.unary_unary("/ilk.v1.OrchestratorService/Expand")(b"\xff\xff")
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_an_upload_that_is_cancelled_does_not_look_complete(start_server):
    received = threading.Semaphore(0)
    test_ended = threading.Event()
    outcomes = []

    def count_parts(requests):
        try:
            outcomes.append(len([received.release() for _ in requests]))
        except DeadlineError:
            outcomes.append("cancelled")
        return jobs_pb2.UploadJobResponse()

    def generate_payloads():
        yield b""
        test_ended.wait(60)

    send = create_channel(
        start_server(jobs=FakeServicer(UploadJob=count_parts)).address, Settings()
    ).stream_unary("/ilk.v1.JobService/UploadJob")
    for _ in range(20):
        call = send.future(generate_payloads())
        assert received.acquire(timeout=60)
        call.cancel()
    wait_until(lambda: len(outcomes) == 20)
    test_ended.set()
    assert set(outcomes) == {"cancelled"}


def test_a_token_guards_all_but_health(start_server, connect_client):
    address = start_server({"token": "right"}, orchestrator=OK_SERVICER).address
    assert connect_client(address, token="right\n").Expand(REQUEST).label == "ok"
    for token in ("", "wrong"):
        with pytest.raises(UnauthenticatedError, match="ILK_TOKEN"):
            connect_client(address, token=token).Expand(REQUEST)
    channel = create_channel(address, Settings())
    check_health(channel, address)
    with pytest.raises(grpc.RpcError) as raised:
        list(
            channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")(
                iter([b""])
            )
        )
    assert raised.value.code() == grpc.StatusCode.UNAUTHENTICATED


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "ilk.example", "127.0.0.1.example", "0"])
def test_listening_beyond_loopback_needs_a_token(host):
    with pytest.raises(SetupError, match="ILK_TOKEN"):
        parse_listen_address(f"{host}:1", Settings())
    assert parse_listen_address(f"{host}:1", Settings(token="t")) == (host, 1)


def test_a_port_is_not_shared_silently(start_server):
    with pytest.raises(SetupError, match="port is taken"):
        Server({"orchestrator": OK_SERVICER}, Settings(listen=start_server(orchestrator=OK_SERVICER).address))


def test_tls(start_server, connect_client, tmp_path):
    authority = trustme.CA()
    files = {name: tmp_path / name for name in ("tls_ca", "tls_cert", "tls_key")}
    issued = authority.issue_cert("127.0.0.1")
    pems = (authority.cert_pem, issued.cert_chain_pems[0], issued.private_key_pem)
    for pem, file in zip(pems, files.values(), strict=True):
        pem.write_to_path(file)
    address = start_server(files, orchestrator=OK_SERVICER).address
    assert connect_client(address, tls_ca=files["tls_ca"]).Expand(REQUEST).label == "ok"
    with pytest.raises(UnavailableError, match="TLS"):
        connect_client(address).Expand(REQUEST)
    with pytest.raises(SetupError, match="both"):
        start_server({"tls_cert": files["tls_cert"]}, orchestrator=OK_SERVICER)


def test_logs_hide_secrets():
    formatter = JsonLogFormatter("all", Settings(token="tok3n", redis_url="redis://:pa%40ss@127.0.0.1/0"))
    error = ValueError("pa@ss")
    record = logging.makeLogRecord({"msg": "tok3n\npa%40ss", "exc_info": (ValueError, error, None)})
    line = json.loads(formatter.format(record))
    assert (line["message"], line["traceback"]) == ("***\n***", "ValueError: ***")


@pytest.mark.parametrize(("name", "value"), [("ILK_TOKEN", "sécret"), ("ILK_MOST_CALLS", "sécret")])
def test_an_invalid_setting_is_named_and_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=name) as raised:
        load_settings()
    assert value not in str(raised.value)
