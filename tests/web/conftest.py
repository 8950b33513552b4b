import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

# Only ends a test that is broken. A first request may have to compile Numba kernels on a busy machine.
TIMEOUT_MS = 300_000


@dataclass
class UiServer:
    """A running `ilk ui` process. `page_url` is the URL that it printed, which contains `api_key`."""

    page_url: str
    origin: str
    api_key: str
    sets_directory: Path
    process: subprocess.Popen


@pytest.fixture(scope="module")
def browser():
    """Chromium from PATH, or else Playwright's build. `make test` installs one of them."""
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), timeout=TIMEOUT_MS)


@pytest.fixture(scope="module")
def start_ui_server(tmp_path_factory):
    """A function that starts `ilk ui`. Its browser is `echo`, so line 2 of stdout is the login URL."""
    environment = os.environ | {"XDG_STATE_HOME": str(tmp_path_factory.mktemp("state")), "BROWSER": "echo"}
    with ExitStack() as stack:

        def start_server(source, sets_directory=None, port=0):
            sets_directory = sets_directory or tmp_path_factory.mktemp("sets")
            command = [
                sys.executable,
                "-m",
                "ilk",
                "ui",
                source,
                "--sets",
                sets_directory,
                "--port",
                str(port),
            ]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            page_url = process.stdout.readline().strip()
            origin, api_key = page_url.split("/#key=")
            return UiServer(page_url, origin, api_key, sets_directory, process)

        yield start_server


@pytest.fixture(scope="module")
def ui_server(start_ui_server, synthetic_index):
    """A server on the synthetic corpus.

    Each test creates a new set. None is deleted, because a request in flight could write the file again.
    """
    return start_ui_server(synthetic_index)


@pytest.fixture
def page(browser):
    """A browser tab. An uncaught JavaScript error fails the test."""
    uncaught_errors = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(TIMEOUT_MS)
        context.on("weberror", lambda web_error: uncaught_errors.append(web_error.error))
        yield context.new_page()
    assert not uncaught_errors
