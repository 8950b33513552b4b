"""An index directory: immutable versions, and a pointer to the current one that is swapped atomically."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ilk.errors import IlkError, NotFoundError, SetupError
from ilk.storage.array_store import ArrayStore
from ilk.storage.index_version import IndexVersion, make_corruption_error, write_manifest

MARKER_FILE = "ilk-index"
# A line of the history file. The versions before it contain removed documents, so they must not be restored.
ERASURE_MARKER = "-"
RETAINED_VERSION_COUNT = 2  # the current version, and the previous one for rollback
MAX_VERSION_NAME_LENGTH = 99  # a name comes from a request, and must be a valid file name
MAX_QUOTED_NAME_LENGTH = 40  # of a version name in an error message
MTIME_TOLERANCE_SECONDS = 1e-3  # a file's modification time is stored with rounding


class VersionNotVisibleError(IlkError):
    """A request names a version that this machine's view of the index directory does not show yet."""

    code = "UNAVAILABLE"


class Lineage(NamedTuple):
    """How a new version relates to earlier ones. A workspace stores it as a JSON list, in field order."""

    base_version: str = ""  # the version that it updates; empty for a full build
    erases_history: bool = False  # if true, no earlier version is retained for rollback


FULL_BUILD = Lineage()


def is_index_directory(path: Path) -> bool:
    """Return whether `path` is an index, even without its marker, so that it is never read as documents."""
    return (path / MARKER_FILE).is_file() or any(path.glob("versions/*/term.counts*.npy"))


def _fsync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class IndexDirectory:
    """Opens, publishes, leases and prunes the versions of the index at `path`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._pointer_file = path / "current"
        self._versions_directory = path / "versions"
        self._history_file = path / "history"  # a line for each version that has been current, oldest first
        self._leases_directory = path / "leases"  # a file for each leased version; its mtime is the expiry

    # Reading

    def is_built(self) -> bool:
        return self._pointer_file.exists()

    def read_current_name(self) -> str:
        if not self.is_built():
            raise NotFoundError(f"{self.path.name} holds no finished index. Make one with `ilk build`.")
        name = self._pointer_file.read_text(errors="replace").strip()
        if not self._has_version(name):
            raise make_corruption_error(self.path, "its current version is missing")
        return name

    def open_version(self, name: str = "") -> IndexVersion:
        """Open the version `name`, or the current version if `name` is empty."""
        if name and not self._has_version(name):
            if name in self._read_history():
                raise NotFoundError(
                    f"The index {self.path.name} no longer has the requested version. Retry the request."
                )
            raise VersionNotVisibleError(
                f"The requested version of the index {self.path.name} is not visible to a service yet."
            )
        return IndexVersion(self._versions_directory / (name or self.read_current_name()))

    def list_versions(self) -> list[str]:
        """Return the names of the versions that can be restored, the most recently current first."""
        since_erasure = takewhile(lambda line: line != ERASURE_MARKER, reversed(self._read_history()))
        return [name for name in dict.fromkeys(since_erasure) if self._has_version(name)]

    def _has_version(self, name: str) -> bool:
        is_valid_name = name.isalnum() and len(name) <= MAX_VERSION_NAME_LENGTH
        return is_valid_name and (self._versions_directory / name).is_dir()

    def _read_history(self) -> list[str]:
        if not self._history_file.exists():
            return []
        return self._history_file.read_text(errors="replace").split()

    # Leases

    def acquire_lease(self, name: str, seconds: float) -> float:
        """Protect the version `name` from pruning for `seconds`. Return the expiry as a Unix time."""
        expiry = time.time() + seconds
        lease_file = self._leases_directory / name
        # A reader of a read-only volume cannot write a lease. It relies on the previous version's retention.
        with suppress(OSError):
            self._leases_directory.mkdir(exist_ok=True)
            if self._read_lease_expiry(name) < expiry:
                lease_file.touch()
                os.utime(lease_file, (expiry, expiry))
        return expiry

    def release_lease(self, name: str, expiry: float) -> None:
        """End early the lease that expires at `expiry`, unless another reader has extended it."""
        if self._read_lease_expiry(name) < expiry + MTIME_TOLERANCE_SECONDS:
            (self._leases_directory / name).unlink(missing_ok=True)

    def _read_lease_expiry(self, name: str) -> float:
        lease_file = self._leases_directory / name
        return lease_file.stat().st_mtime if lease_file.exists() else 0

    # Building

    def initialize_directory(self) -> None:
        """Create the directory and its marker file. Raise SetupError if `path` holds anything else."""
        if is_index_directory(self.path):
            return
        if self.path.exists() and (self.path.is_file() or any(self.path.iterdir())):
            raise SetupError(f"{self.path} exists and is not an ilk index. Choose another directory.")
        self.path.mkdir(parents=True, exist_ok=True)
        (self.path / MARKER_FILE).write_text(
            "This directory is an ilk index. `ilk build` writes all of it.\n"
        )

    def get_job_directory(self, job_id: str) -> Path:
        """Return the working directory of a queued build.

        It outlives any one process, so the process that ends the job deletes it.
        """
        return self.path / f"job-{job_id}"

    @contextmanager
    def open_build_directory(self) -> Iterator[Path]:
        """Lock the index for one local build, and yield a temporary directory on the same file system.

        If the first build of a new index fails, the index directory is deleted too.
        """
        is_new = not self.path.exists()
        self.initialize_directory()
        try:
            with FileLock(self.path / "build.lock", timeout=0):
                for abandoned_directory in self.path.glob("build-*"):
                    shutil.rmtree(abandoned_directory)
                try:
                    with tempfile.TemporaryDirectory(prefix="build-", dir=self.path) as build_directory:
                        yield Path(build_directory)
                finally:
                    if is_new and not self.is_built() and not any(self.path.glob("job-*")):
                        shutil.rmtree(self.path)
        except Timeout:
            raise SetupError(f"Another build is writing {self.path}. Wait for it to end.") from None

    # Publishing

    def check_base_version(self, base_version: str, *also_accepted: str) -> None:
        """Raise SetupError unless the current version is `base_version` or one of `also_accepted`.

        An update of a version that is no longer current would undo whatever was published in between.
        A full build, whose `base_version` is empty, always passes.
        """
        if base_version and self.read_current_name() not in (base_version, *also_accepted):
            raise SetupError(
                f"The current version of the index {self.path.name} changed during this update, "
                "so the update was discarded. Make it again."
            )

    def finalize_and_publish(
        self, output: ArrayStore, metadata: dict[str, Any], lineage: Lineage = FULL_BUILD
    ) -> IndexVersion:
        """Write the manifest of a build's `output`, and make it the current version."""
        name = write_manifest(output, metadata)
        return self.publish_version(output, name, lineage)

    def publish_version(self, output: ArrayStore, name: str, lineage: Lineage = FULL_BUILD) -> IndexVersion:
        """Move `output`, for which `write_manifest` returned `name`, into the index and make it current.

        An interrupted call can be repeated.
        """
        files = list(output.path.iterdir()) if output.path.exists() else []
        if files:
            for path in [*files, output.path]:
                _fsync_path(path)
        with self._make_publish_lock():
            self.check_base_version(lineage.base_version, name)
            version_directory = self._versions_directory / name
            self._versions_directory.mkdir(exist_ok=True)
            if version_directory.exists():
                # The same input was built before, and its files may have been corrupted since.
                for file in files:
                    file.replace(version_directory / file.name)
            else:
                output.path.rename(version_directory)
            _fsync_path(self._versions_directory)
            self._set_current_version(name, lineage.erases_history)
            self._delete_unused_versions()
            return IndexVersion(version_directory)

    def roll_back(self, name: str = "") -> IndexVersion:
        """Make the version `name` current, or the previous version if `name` is empty."""
        self.read_current_name()  # raises before the lock file is created in a directory that is no index
        with self._make_publish_lock():
            current_name = self.read_current_name()
            other_names = self._list_other_versions(current_name)
            if not other_names:
                raise NotFoundError(f"The index {self.path.name} has no other version to roll back to.")
            if name and name not in (current_name, *other_names):
                raise NotFoundError(
                    f'There is no version "{name[:MAX_QUOTED_NAME_LENGTH]}". '
                    f"There are: {', '.join(other_names)}."
                )
            version = self.open_version(name or other_names[0])
            self._set_current_version(version.name)
        return version

    def prune_versions(self) -> None:
        """Delete every version except the current one, the previous one and those under a lease."""
        retained_names = self.list_versions()[:RETAINED_VERSION_COUNT]
        if len(list(self._versions_directory.iterdir())) > len(retained_names):
            with self._make_publish_lock():
                self._delete_unused_versions()

    def _make_publish_lock(self) -> FileLock:
        return FileLock(self.path / "publish.lock")

    def _list_other_versions(self, current_name: str) -> list[str]:
        return [name for name in self.list_versions() if name != current_name]

    def _set_current_version(self, name: str, erases_history: bool = False) -> None:
        new_pointer_file = self.path / "current.new"
        new_pointer_file.write_text(f"{name}\n")
        _fsync_path(new_pointer_file)
        with self._history_file.open("a") as history:
            history.write(f"{ERASURE_MARKER}\n{name}\n" if erases_history else f"{name}\n")
        new_pointer_file.replace(self._pointer_file)
        _fsync_path(self.path)

    def _delete_unused_versions(self) -> None:
        """Prune the versions. The caller must hold the publish lock."""
        current_name = self.read_current_name()
        retained_names = [current_name, *self._list_other_versions(current_name)][:RETAINED_VERSION_COUNT]
        for version_directory in list(self._versions_directory.iterdir()):
            name = version_directory.name
            if name not in retained_names and self._read_lease_expiry(name) < time.time():
                # Rename first, so that a killed process leaves no partial version under a valid name.
                pruned_directory = version_directory.rename(version_directory.with_suffix(".pruned"))
                shutil.rmtree(pruned_directory, ignore_errors=True)
                (self._leases_directory / name).unlink(missing_ok=True)
