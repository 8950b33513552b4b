"""The services of a deployment: a client where an address is set, and else a servicer in this process."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ilk.orchestrator.internal_services import Services, create_servicer
from ilk.rpc.client import create_channel, create_client
from ilk.rpc.dispatch import wrap_servicer
from ilk.rpc.errors import raise_if_cancelled
from ilk.rpc.service_registry import INTERNAL_SERVICES
from ilk.rpc.settings import Settings
from ilk.storage.catalog import Catalog


def opens_indexes(settings: Settings) -> bool:
    """Return whether a service that opens indexes has no address, and so runs in this process."""
    return any(spec.opens_indexes and not settings.get_host_address(spec.host) for spec in INTERNAL_SERVICES)


def create_clients(settings: Settings) -> dict[str, Any]:
    """Return a client for each internal service that has an address, by the service's name.

    Call this after any fork: a gRPC channel does not survive one.
    """
    channel_by_host = {}
    clients = {}
    for spec in INTERNAL_SERVICES:
        if address := settings.get_host_address(spec.host):
            if spec.host not in channel_by_host:
                channel_by_host[spec.host] = create_channel(address, settings)
            clients[spec.name] = create_client(spec, channel_by_host[spec.host], settings)
    return clients


@contextmanager
def _check_cancellation() -> Iterator[None]:
    raise_if_cancelled()
    yield


def create_deployed_services(catalog: Catalog, clients: Mapping[str, Any]) -> Services:
    """Use `clients`, and run each other service in this process.

    Like a client, such a servicer refuses to start work for a request that was cancelled.
    """
    services = dict(clients)
    for spec in INTERNAL_SERVICES:
        if spec.name not in services:
            services[spec.name] = wrap_servicer(spec, create_servicer(spec, catalog), _check_cancellation)
    return Services(**services)
