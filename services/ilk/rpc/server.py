"""Serve any of the services over gRPC. Admission, errors, logs and metrics are the same for each method."""

import logging
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import code_pb2, error_details_pb2, status_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from grpc_status import rpc_status

from ilk.errors import IlkError, InvalidRequestError, SetupError
from ilk.rpc.access import is_authorized, parse_listen_address
from ilk.rpc.contract import MAX_MESSAGE_BYTES, MAX_REQUEST_BYTES, get_cardinality
from ilk.rpc.errors import (
    DeadlineError,
    ResourceExhaustedError,
    UnauthenticatedError,
    raise_if_cancelled,
    sanitize_error,
)
from ilk.rpc.observability import CALL_COUNT, CALL_SECONDS, CALLS_IN_PROGRESS
from ilk.rpc.request_context import REQUEST_ID_HEADER, RequestContext, use_request_context
from ilk.rpc.service_registry import JOBS, SERVICES
from ilk.rpc.settings import Settings

SPARE_THREADS = 16  # they answer health checks and refuse calls while all other threads are busy
MAX_CONNECTION_AGE_SECONDS = 30  # then a client resolves the name again, and so finds new replicas
RETRY_DELAY_MILLISECONDS = 200  # suggested to a client in RetryInfo
_VALID_REQUEST_ID = re.compile(r"[\w./-]{1,128}", re.ASCII)

logger = logging.getLogger(__name__)


def _abort_call(context: grpc.ServicerContext, error: IlkError, request_id: str) -> NoReturn:
    """End the call with the status of `error` and the standard google.rpc error details."""
    status = status_pb2.Status(code=code_pb2.Code.Value(error.code), message=str(error))
    status.details.add().Pack(error_details_pb2.ErrorInfo(reason=error.code, domain="ilk"))
    status.details.add().Pack(error_details_pb2.RequestInfo(request_id=request_id))
    if error.code in ("UNAVAILABLE", "RESOURCE_EXHAUSTED"):
        retry_info = error_details_pb2.RetryInfo()
        retry_info.retry_delay.FromMilliseconds(RETRY_DELAY_MILLISECONDS)
        status.details.add().Pack(retry_info)
    context.abort_with_status(rpc_status.to_status(status))


def _create_request_context(context: grpc.ServicerContext) -> RequestContext:
    """Use the caller's request id if it is safe to log, and else a new one."""
    request_id = str(dict(context.invocation_metadata()).get(REQUEST_ID_HEADER, ""))
    if not _VALID_REQUEST_ID.fullmatch(request_id):
        request_id = uuid.uuid4().hex
    deadline = time.monotonic() + context.time_remaining()
    return RequestContext(request_id, deadline, context.is_active)


class _MethodHandler:
    """Serves one method. It parses requests itself, so a malformed or oversized one gets a normal error.

    `slots` limits the concurrent calls of all methods that share it.
    """

    def __init__(
        self, method: MethodDescriptor, servicer: object, slots: threading.Semaphore, max_request_bytes: int
    ) -> None:
        self._method = method
        self._servicer = servicer
        self._slots = slots
        self._max_request_bytes = max_request_bytes
        self._name = f"{method.containing_service.name}/{method.name}"
        self._request_type = GetMessageClass(method.input_type)
        self._duration_metric = CALL_SECONDS.labels(self._name)

    def create_grpc_handler(self) -> grpc.RpcMethodHandler:
        create_handler = getattr(grpc, f"{get_cardinality(self._method)}_rpc_method_handler")
        return create_handler(self._handle_streaming if self._method.server_streaming else self._handle_unary)

    def _handle_unary(self, payload: bytes | Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        with self._manage_call(context):
            return self._call_servicer(payload).SerializeToString()

    def _handle_streaming(self, payload: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        with self._manage_call(context):
            for response in self._call_servicer(payload):
                yield response.SerializeToString()
                raise_if_cancelled()

    def _call_servicer(self, payload: bytes | Iterator[bytes]) -> Any:
        """Return the response, or an iterator of responses if the method streams them."""
        request = self._parse_request(payload) if isinstance(payload, bytes) else self._parse_stream(payload)
        return getattr(self._servicer, self._method.name)(request)

    def _parse_stream(self, payloads: Iterator[bytes]) -> Iterator[Message]:
        try:
            yield from map(self._parse_request, payloads)
            # A cancelled stream can look as if it had ended normally. Only one more read tells them apart.
            next(payloads, None)
        except grpc.RpcError:
            raise DeadlineError("The caller cancelled the request stream.") from None
        raise_if_cancelled()

    def _parse_request(self, payload: bytes) -> Message:
        if len(payload) > self._max_request_bytes:
            raise InvalidRequestError(
                f"The request is larger than the limit of {self._max_request_bytes >> 20} MiB."
            )
        try:
            return self._request_type.FromString(payload)
        except DecodeError:
            raise InvalidRequestError(f"The request is not a {self._method.input_type.name}.") from None

    @contextmanager
    def _manage_call(self, context: grpc.ServicerContext) -> Iterator[None]:
        """Admit the call, turn its exception into a status, and record it in the metrics and the log."""
        request_context = _create_request_context(context)
        start_time = time.perf_counter()
        code = "CANCELLED"  # remains if the caller abandons a response stream
        with use_request_context(request_context):
            try:
                with self._acquire_slot():
                    yield
                code = "OK"
            except Exception as error:
                public_error = sanitize_error(error)
                code = public_error.code
                _abort_call(context, public_error, request_context.request_id)
            finally:
                self._record_call(code, time.perf_counter() - start_time)

    @contextmanager
    def _acquire_slot(self) -> Iterator[None]:
        if not self._slots.acquire(blocking=False):
            raise ResourceExhaustedError("The server is busy. Try again in a moment.")
        try:
            with CALLS_IN_PROGRESS.track_inprogress():
                yield
        finally:
            self._slots.release()

    def _record_call(self, code: str, seconds: float) -> None:
        CALL_COUNT.labels(self._name, code).inc()
        self._duration_metric.observe(seconds)
        fields = {"method": self._name, "code": code, "ms": round(seconds * 1000, 2)}
        logger.info("call", extra={"fields": fields})


class _AuthInterceptor(grpc.ServerInterceptor):
    """Refuses a call without the token before its request is read. Health checks need no token."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        authorization = dict(handler_call_details.invocation_metadata).get("authorization", "")
        is_health_check = handler_call_details.method.startswith(f"/{health.SERVICE_NAME}/")
        if is_health_check or is_authorized(authorization, self._settings):
            return continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(self._refuse_call)

    @staticmethod
    def _refuse_call(requests: Iterator[bytes], context: grpc.ServicerContext) -> NoReturn:
        error = UnauthenticatedError("The token is missing or wrong. Set ILK_TOKEN to the server's token.")
        CALL_COUNT.labels("", error.code).inc()
        _abort_call(context, error, _create_request_context(context).request_id)


class Server:
    """A running server. `servicers` maps the names in `SERVICES` to their implementations.

    `address` is HOST:PORT with the bound port, which differs from ILK_LISTEN if that asks for port 0.
    """

    def __init__(self, servicers: Mapping[str, object], settings: Settings) -> None:
        self._settings = settings
        # gRPC's own limit is above ilk's, so that a request slightly too large gets ilk's error message.
        is_public_only = all(SERVICES[name].is_public for name in servicers)
        max_receive_bytes = 2 * MAX_REQUEST_BYTES if is_public_only else MAX_MESSAGE_BYTES
        self._server = grpc.server(
            ThreadPoolExecutor(settings.most_calls + settings.most_streams + SPARE_THREADS),
            interceptors=[_AuthInterceptor(settings)] if settings.token else [],
            options=[
                ("grpc.so_reuseport", 0),  # or a second server would silently share the port
                ("grpc.max_receive_message_length", max_receive_bytes),
                ("grpc.max_connection_age_ms", MAX_CONNECTION_AGE_SECONDS * 1000),
                ("grpc.http2.min_ping_interval_without_data_ms", 5000),
            ],
        )
        self._health = health.HealthServicer()
        self._add_servicers(servicers)
        self._add_health_and_reflection([SERVICES[name].load_descriptor().full_name for name in servicers])
        self.address = self._bind_port()
        self._server.start()

    def stop(self) -> None:
        """Refuse new calls, and wait up to ILK_GRACE_SECONDS for those in progress."""
        self._health.enter_graceful_shutdown()
        self._server.stop(self._settings.grace_seconds).wait()

    def _add_servicers(self, servicers: Mapping[str, object]) -> None:
        call_slots = threading.Semaphore(self._settings.most_calls)
        stream_slots = threading.Semaphore(self._settings.most_streams)
        for name, servicer in servicers.items():
            spec = SERVICES[name]
            descriptor = spec.load_descriptor()
            max_request_bytes = MAX_REQUEST_BYTES if spec.is_public else MAX_MESSAGE_BYTES
            handlers = {}
            for method in descriptor.methods:
                # A job's streams mostly wait, so they must not take the slots of calls that compute.
                is_job_stream = spec is JOBS and (method.client_streaming or method.server_streaming)
                slots = stream_slots if is_job_stream else call_slots
                handler = _MethodHandler(method, servicer, slots, max_request_bytes)
                handlers[method.name] = handler.create_grpc_handler()
            service_handler = grpc.method_handlers_generic_handler(descriptor.full_name, handlers)
            self._server.add_generic_rpc_handlers([service_handler])

    def _add_health_and_reflection(self, full_names: list[str]) -> None:
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for full_name in full_names:
            self._health.set(full_name, health_pb2.HealthCheckResponse.SERVING)
        reflected_names = [*full_names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(reflected_names, self._server)

    def _bind_port(self) -> str:
        address = self._settings.listen
        key_file = self._settings.tls_key
        certificate_file = self._settings.tls_cert
        host, _ = parse_listen_address(address, self._settings)
        if bool(key_file) != bool(certificate_file):
            raise SetupError("TLS needs both ILK_TLS_CERT and ILK_TLS_KEY.")
        try:
            if key_file and certificate_file:
                key_pair = (key_file.read_bytes(), certificate_file.read_bytes())
                port = self._server.add_secure_port(address, grpc.ssl_server_credentials([key_pair]))
            else:
                port = self._server.add_insecure_port(address)
        except RuntimeError:
            causes = ["the port is taken", "the host is not this machine's"]
            if key_file:
                causes.append("ILK_TLS_KEY does not match ILK_TLS_CERT")
            raise SetupError(f"Cannot listen at {address}: {', or '.join(causes)}.") from None
        return f"{host}:{port}"
