"""Give Numba a writable cache directory if it has none. Without one, importing a cached kernel fails."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def _can_create_directory(directory: Path) -> bool:
    existing_ancestor = next(path for path in (directory, *directory.parents) if os.path.lexists(path))
    return os.access(existing_ancestor, os.W_OK)


def _is_private(directory: Path) -> bool:
    """Return whether the current user owns `directory` and no other user has access to it."""
    status = directory.lstat()
    return status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)


def ensure_numba_cache() -> None:
    """Set NUMBA_CACHE_DIR to a temporary directory if Numba's default locations are read-only.

    That is the case for a read-only install run by a user without a home directory, as in many containers.
    """
    if os.environ.get("NUMBA_CACHE_DIR") or os.access(Path(__file__).parent, os.W_OK):
        return
    import tempfile

    from platformdirs import user_cache_path

    if _can_create_directory(user_cache_path("numba")):
        return
    try:
        cache_directory = Path(tempfile.gettempdir(), f"ilk-numba-{os.getuid()}")
    except FileNotFoundError:
        return  # No directory is writable. The client of a server still works, since it runs no kernel.
    with suppress(FileExistsError):
        cache_directory.mkdir(stat.S_IRWXU)
    # Numba executes the cached code, so no other user may have been able to write it.
    if not _is_private(cache_directory):
        cache_directory = Path(tempfile.mkdtemp(prefix="ilk-numba-"))
    os.environ["NUMBA_CACHE_DIR"] = str(cache_directory)
