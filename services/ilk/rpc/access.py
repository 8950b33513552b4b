"""Access control: without a token a server listens only on loopback, and with one every call must send it."""

import hmac
import ipaddress
import re

from ilk.errors import InvalidRequestError, SetupError
from ilk.rpc.settings import Settings

MAX_PORT = 65535
_ADDRESS = re.compile(r"(?P<host>\[[0-9a-fA-F:.]+\]|[\w.-]+):(?P<port>\d{1,5})", re.ASCII)


def parse_address(address: str) -> tuple[str, int]:
    """Split HOST:PORT. An IPv6 host keeps its brackets."""
    match = _ADDRESS.fullmatch(address)
    if not match or int(match["port"]) > MAX_PORT:
        raise InvalidRequestError(f'"{address[:80]}" is not HOST:PORT, such as 127.0.0.1:50051.')
    return match["host"], int(match["port"])


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def parse_listen_address(address: str, settings: Settings) -> tuple[str, int]:
    """Split HOST:PORT, and refuse a host that other machines can reach unless `settings` has a token."""
    host, port = parse_address(address)
    if not _is_loopback(host) and not settings.token:
        raise SetupError(f"Other machines could reach {address}. Set ILK_TOKEN, or listen on 127.0.0.1.")
    return host, port


def format_authorization(settings: Settings) -> str:
    """Return the value of the authorization header for the token in `settings`."""
    return f"Bearer {settings.token.get_secret_value()}"


def is_authorized(authorization: str, settings: Settings) -> bool:
    """Return whether a call with this authorization header may proceed. The comparison is constant-time."""
    if not settings.token:
        return True
    expected = format_authorization(settings).encode()
    return hmac.compare_digest(authorization.encode(errors="replace"), expected)
