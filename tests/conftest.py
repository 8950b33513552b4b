import os
import subprocess
import sys
from itertools import count

import pytest
from hypothesis import HealthCheck, settings

import ilk
from tests.synthetic_corpus import generate_documents, write_corpus

COMMAND_TIMEOUT_SECONDS = 300

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=100,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Start the full-stack tests first. They are the slowest and mostly idle, so the others overlap them."""
    items.sort(key=lambda item: item.path.name != "test_worker.py")


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """Keep the tests away from a developer's own servers, Redis and cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ILK_")]:
            patch.delenv(name)
        patch.setenv("ILK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def synthetic_file(tmp_path_factory):
    """The path of the synthetic corpus, as JSON Lines."""
    return write_corpus(tmp_path_factory.mktemp("synthetic") / "synthetic.jsonl", generate_documents())


@pytest.fixture(scope="session")
def synthetic_index(synthetic_file):
    """The path of an index of the synthetic corpus. All tests share it, so none may modify it."""
    index_path = synthetic_file.with_suffix("")
    ilk.build(synthetic_file, index_path)
    return index_path


@pytest.fixture(scope="session")
def corpus(synthetic_index):
    return ilk.open(synthetic_index)


@pytest.fixture
def build_test_index(tmp_path):
    """A function that builds an index of texts or records with the given options, and returns its path."""
    index_counter = count()

    def build_index(records, **options):
        index_path = tmp_path / f"index-{next(index_counter)}"
        input_file = write_corpus(index_path.with_suffix(".jsonl"), records)
        ilk.build(input_file, index_path, **options)
        return index_path

    return build_index


@pytest.fixture(scope="session")
def run_ilk():
    """A function that runs the `ilk` command in a subprocess, and returns its `CompletedProcess`."""

    def run_command(*arguments, stdin=None):
        command = [sys.executable, "-m", "ilk", *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, encoding="utf-8", timeout=COMMAND_TIMEOUT_SECONDS
        )

    return run_command
