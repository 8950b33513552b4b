import os
import tempfile
from pathlib import Path

import pytest

from ilk.numba_cache import ensure_numba_cache


@pytest.fixture
def fallback_directory(tmp_path, monkeypatch):
    """The cache directory if no other is writable. `os.access` is patched because root ignores file modes."""
    monkeypatch.setattr(os, "environ", {"HOME": "/nonexistent"})
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"ilk-numba-{os.getuid()}"


def test_cache_is_a_private_directory_without_a_writable_home(fallback_directory):
    ensure_numba_cache()
    assert os.environ["NUMBA_CACHE_DIR"] == str(fallback_directory)
    assert fallback_directory.stat().st_mode & 0o777 == 0o700


def test_world_writable_directory_is_not_used(fallback_directory):
    fallback_directory.mkdir()
    fallback_directory.chmod(0o777)
    ensure_numba_cache()
    cache_directory = Path(os.environ["NUMBA_CACHE_DIR"])
    assert cache_directory != fallback_directory
    assert cache_directory.is_dir()
