"""Logs as JSON lines on standard error, and Prometheus metrics over HTTP."""

import json
import logging
import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import Counter, Gauge, Histogram, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from ilk.errors import SetupError
from ilk.rpc.access import is_authorized, parse_listen_address
from ilk.rpc.request_context import get_request_context
from ilk.rpc.settings import Settings

CALL_COUNT = Counter("ilk_calls", "Calls that have ended.", ["method", "code"])
CALLS_IN_PROGRESS = Gauge("ilk_calls_in_progress", "Calls that are being answered.")
CALL_SECONDS = Histogram(
    "ilk_call_seconds",
    "The duration of calls.",
    ["method"],
    buckets=(0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
)


class JsonLogFormatter(logging.Formatter):
    """Formats a record as one JSON object, with the request id and without the token or Redis's password.

    The items of a record's `extra={"fields": {...}}` become further keys.
    """

    def __init__(self, process_name: str, settings: Settings) -> None:
        super().__init__()
        self._process_name = process_name
        password = urlsplit(settings.redis_url.get_secret_value()).password or ""
        self._secrets = {settings.token.get_secret_value(), password, unquote(password)} - {""}

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "part": self._process_name,
            "pid": record.process,
            "message": self._redact_secrets(record.getMessage()),
            "request_id": get_request_context().request_id,
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self._redact_secrets(self.formatException(record.exc_info))
        return json.dumps(entry)

    def _redact_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def configure_logging(process_name: str, settings: Settings) -> None:
    """Send all logs and warnings of this process to standard error. `process_name` is each line's "part"."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLogFormatter(process_name, settings))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("ilk").setLevel(settings.log_level)
    logging.captureWarnings(True)


class _SilentRequestHandler(WSGIRequestHandler):
    timeout = 10  # seconds, so that an idle connection does not keep its thread

    def log_message(self, format: str, *args: object) -> None:
        """Write no access log, whose lines would not be JSON."""


def serve_metrics(settings: Settings) -> None:
    """Serve /health and /metrics at ILK_METRICS, if it is set, until the process exits.

    Only /health needs no token.
    """
    if not settings.metrics:
        return
    metrics_application = make_wsgi_app()

    def handle_request(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/health":
            status = "200 OK"
        elif is_authorized(environ.get("HTTP_AUTHORIZATION", ""), settings):
            return metrics_application(environ, start_response)
        else:
            status = "401 Unauthorized"
        start_response(status, [("Content-Type", "text/plain")])
        return [status.encode()]

    host, port = parse_listen_address(settings.metrics, settings)
    try:
        server = make_server(host, port, handle_request, ThreadingWSGIServer, _SilentRequestHandler)
    except OSError as error:
        raise SetupError(f"Cannot serve metrics at {settings.metrics}: {error.strerror}.") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
