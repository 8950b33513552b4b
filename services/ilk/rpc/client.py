"""Typed clients for the services. A client has its servicer's methods, and raises the same errors."""

import os
import random
import time
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, cast

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from ilk.errors import IlkError
from ilk.rpc.access import format_authorization
from ilk.rpc.contract import MAX_MESSAGE_BYTES, get_cardinality
from ilk.rpc.dispatch import RemoteMethod
from ilk.rpc.errors import DeadlineError, UnavailableError, create_error, raise_if_cancelled
from ilk.rpc.request_context import REQUEST_ID_HEADER, get_request_context
from ilk.rpc.service_registry import ServiceSpec
from ilk.rpc.settings import Settings

INITIAL_BACKOFF_SECONDS = 0.02
MAX_BACKOFF_SECONDS = 0.5
HEALTH_TIMEOUT_SECONDS = 5

_CHANNEL_OPTIONS = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.enable_http_proxy", 0),  # a proxy that is set for downloads would be sent the token
]
# What a status most likely means when gRPC itself, and not ilk's server, produced it.
_LIKELY_CAUSES = {
    "UNIMPLEMENTED": "Another service runs there.",
    "RESOURCE_EXHAUSTED": "A message is too large.",
}


def create_channel(address: str, settings: Settings, tls: bool = False) -> grpc.Channel:
    """Open a channel that balances calls over the replicas at `address`.

    `address` is HOST:PORT, where HOST may resolve to several replicas, or comma-separated IPV4:PORT pairs.
    """
    target = f"ipv4:{address}" if "," in address else address
    if tls or settings.tls_ca:
        root_certificates = settings.tls_ca.read_bytes() if settings.tls_ca else None
        credentials = grpc.ssl_channel_credentials(root_certificates)
        return grpc.secure_channel(target, credentials, _CHANNEL_OPTIONS)
    return grpc.insecure_channel(target, _CHANNEL_OPTIONS)


def check_health(channel: grpc.Channel, peer_name: str) -> None:
    """Raise UnavailableError unless the server, called `peer_name` in the error, reports SERVING."""
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    stub = health_pb2_grpc.HealthStub(channel)
    try:
        response = stub.Check(health_pb2.HealthCheckRequest(), timeout=HEALTH_TIMEOUT_SECONDS)
    except grpc.RpcError:
        raise UnavailableError(f"Cannot reach {peer_name}.") from None
    if response.status != response.SERVING:
        raise UnavailableError(f"{peer_name} is stopping.")


def create_client[Api](
    spec: ServiceSpec[Api], channel: grpc.Channel, settings: Settings, peer_name: str = ""
) -> Api:
    """Return a client for the service `spec`. Each method also takes a `timeout` in seconds.

    Errors call the server `peer_name`. The default hides an internal address from users of the API.
    """
    methods = {}
    for method in spec.load_descriptor().methods:
        caller = _MethodCaller(method, channel, settings, peer_name or f"the {spec.name} service")
        call = caller.call_streaming if method.server_streaming else caller.call_unary
        methods[method.name] = RemoteMethod(call)
    return cast("Api", SimpleNamespace(methods))


class _MethodCaller:
    """Calls one remote method, with the token, the request context, retries and error translation."""

    def __init__(
        self, method: MethodDescriptor, channel: grpc.Channel, settings: Settings, peer_name: str
    ) -> None:
        create_callable = getattr(channel, get_cardinality(method))
        self._send = create_callable(
            f"/{method.containing_service.full_name}/{method.name}",
            request_serializer=GetMessageClass(method.input_type).SerializeToString,
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )
        self._is_retryable = not method.client_streaming  # an attempt consumes the request iterator
        self._settings = settings
        self._peer_name = peer_name
        self._auth_metadata = [("authorization", format_authorization(settings))] if settings.token else []

    def call_unary(self, request: Message | Iterator[Message], timeout: float | None = None) -> Message:
        for call_options in self._generate_attempts(timeout):
            try:
                return self._send(request, **call_options)
            except grpc.RpcError as rpc_error:
                error = self._translate_error(rpc_error)
                if not (self._is_retryable and isinstance(error, UnavailableError)):
                    break
        raise error

    def call_streaming(self, request: Message, timeout: float | None = None) -> Iterator[Message]:
        is_retryable = self._is_retryable
        for call_options in self._generate_attempts(timeout):
            responses = self._send(request, **call_options)
            try:
                for response in responses:
                    is_retryable = False  # a retry would repeat the responses so far
                    yield response
                return
            except grpc.RpcError as rpc_error:
                error = self._translate_error(rpc_error)
                if not (is_retryable and isinstance(error, UnavailableError)):
                    break
            finally:
                responses.cancel()
        raise error

    def _generate_attempts(self, timeout: float | None) -> Iterator[dict[str, Any]]:
        """Yield the gRPC call options of each attempt, sleeping with exponential backoff between them.

        The channel sends each attempt to the next replica.
        """
        context = get_request_context()
        start_time = time.monotonic()
        deadline = min(context.deadline, start_time + (timeout or self._settings.timeout_seconds))
        request_id = context.request_id or os.urandom(16).hex()
        metadata = [(REQUEST_ID_HEADER, request_id), *self._auth_metadata]
        raise_if_cancelled()
        yield {"timeout": deadline - start_time, "metadata": metadata}

        retry_deadline = min(deadline, time.monotonic() + self._settings.retry_seconds)
        backoff = INITIAL_BACKOFF_SECONDS
        while time.monotonic() + backoff < retry_deadline:
            time.sleep(random.uniform(backoff / 2, backoff))
            backoff = min(2 * backoff, MAX_BACKOFF_SECONDS)
            raise_if_cancelled()
            yield {"timeout": deadline - time.monotonic(), "metadata": metadata}

    def _translate_error(self, rpc_error: grpc.RpcError) -> IlkError:
        code = rpc_error.code().name
        trailing_metadata = dict(cast("Any", rpc_error.trailing_metadata()) or ())
        is_from_ilk = "grpc-status-details-bin" in trailing_metadata
        if is_from_ilk:
            return create_error(code, rpc_error.details() or "")
        # gRPC's own text holds internal addresses, so it is replaced. A stopping server cancels its calls.
        if code in ("UNAVAILABLE", "CANCELLED"):
            return UnavailableError(
                f"Cannot reach {self._peer_name}. Check that it runs, and that both ends agree on TLS."
            )
        if code == "DEADLINE_EXCEEDED":
            return DeadlineError(f"A call to {self._peer_name} timed out.")
        message = f"A call to {self._peer_name} ended with {code}. {_LIKELY_CAUSES.get(code, '')}"
        return create_error(code, message.strip())
