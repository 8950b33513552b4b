import pytest

from ilk.rpc.client import create_channel, create_client
from ilk.rpc.server import Server
from ilk.rpc.service_registry import SERVICES
from ilk.rpc.settings import Settings


@pytest.fixture
def start_server():
    """Start a server in this process, on a real socket."""
    servers = []

    def start(settings=None, **servicers):
        fields = {"listen": "127.0.0.1:0", "grace_seconds": 0.1} | (settings or {})
        servers.append(Server(servicers, Settings(**fields)))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def connect_client():
    def connect(address, service="orchestrator", retry_seconds=0.1, **fields):
        settings = Settings(retry_seconds=retry_seconds, **fields)
        return create_client(SERVICES[service], create_channel(address, settings), settings)

    return connect
