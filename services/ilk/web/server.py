"""Serve the review page on the loopback interface."""

import os
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from filelock import FileLock
from platformdirs import user_state_path

from ilk.api.corpus import Corpus
from ilk.errors import SetupError
from ilk.web.review_api import ReviewApi
from ilk.web.routes import create_application

HOST = "127.0.0.1"
_API_KEY_BYTES = 24
_LOGIN_TOKEN_BYTES = 16


def serve_review_page(
    corpus: Corpus, sets_directory: Path, port: int, on_ready: Callable[[str, str], None]
) -> None:
    """Serve until the process is stopped.

    Once the port accepts connections, `on_ready(page_url, login_url)` is called. `page_url` contains the API
    key. `login_url` works only once: it is for a browser's command line, which other users can read.
    """
    listener = _open_listener(port)
    api_key = _load_or_create_api_key()
    login_token = secrets.token_hex(_LOGIN_TOKEN_BYTES)
    application = create_application(ReviewApi(corpus, sets_directory), api_key, login_token)

    _, bound_port = listener.getsockname()
    origin = f"http://{HOST}:{bound_port}"
    on_ready(f"{origin}/#key={api_key}", f"{origin}/{login_token}")

    config = uvicorn.Config(application, log_level="warning", lifespan="off")
    uvicorn.Server(config).run([listener])


def _open_listener(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise SetupError(f"Port {port} cannot be used: {reason}. Choose another with --port.") from None
    # Without this, the body of each response waits 40 ms for the browser to acknowledge the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _load_or_create_api_key() -> str:
    """Return the user's API key. It is persistent, so an open tab can send its changes after a restart."""
    key_path = user_state_path("ilk", ensure_exists=True) / "ui-key"
    with FileLock(key_path.with_suffix(".lock")):
        key_path.touch(mode=0o600)
        api_key = key_path.read_text().strip()
        if not api_key:
            api_key = secrets.token_urlsafe(_API_KEY_BYTES)
            key_path.write_text(api_key)
        return api_key
