"""The corpora that one process serves, by name, with a cache of their open versions."""

import time
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path

from ilk.errors import InvalidRequestError, NotFoundError
from ilk.storage.index_directory import IndexDirectory, is_index_directory
from ilk.storage.index_version import IndexVersion

MAX_OPEN_VERSIONS = 3  # for each corpus: the current one, and those that running jobs may still use
MAX_QUOTED_NAME_LENGTH = 80  # of a corpus name in an error message
# A lease is renewed at most once in this fraction of its duration, so that few requests write to disk.
LEASE_RENEWAL_FRACTION = 0.1


def _make_absolute(path: Path) -> Path:
    """Return `path` as an absolute path with a usable name: a symlink keeps its own, and ".." is resolved."""
    return path.resolve() if path.name == ".." else path.absolute()


def _make_version_cache(index_path: Path) -> Callable[[str], IndexVersion]:
    return lru_cache(MAX_OPEN_VERSIONS)(IndexDirectory(index_path).open_version)


class Catalog:
    """Maps corpus names to indexes. A corpus is named after its index directory.

    The corpora are `index_paths`, and every index directly inside one of `root_directories` as soon as it
    is built. If `lease_seconds` is set, no build prunes a version until that long after its last use here.
    """

    def __init__(
        self, index_paths: Iterable[Path], root_directories: Iterable[Path] = (), lease_seconds: float = 0
    ) -> None:
        self._explicit_indexes: dict[str, IndexDirectory] = {}
        for path in map(_make_absolute, index_paths):
            registered_index = self._explicit_indexes.setdefault(path.name, IndexDirectory(path))
            if registered_index.path != path:
                raise InvalidRequestError(f'Two indexes are named "{path.name}". Rename one directory.')
        self._root_directories = [_make_absolute(path) for path in root_directories]
        self._cached_indexes = self._explicit_indexes
        self._lease_seconds = lease_seconds
        self._next_renewal_times: dict[tuple[str, str], float] = {}  # by corpus name and version name
        self._get_version_cache = cache(_make_version_cache)

    @property
    def indexes(self) -> dict[str, IndexDirectory]:
        """The indexes by corpus name, sorted. Each access scans the root directories again."""
        discovered_indexes = {
            path.name: IndexDirectory(path)
            for root_directory in self._root_directories
            for path in root_directory.iterdir()
            if is_index_directory(path) and IndexDirectory(path).is_built()
        }
        self._cached_indexes = dict(sorted((discovered_indexes | self._explicit_indexes).items()))
        return self._cached_indexes

    def resolve_name(self, corpus: str) -> str:
        """Return the corpus name that a request refers to. `corpus` may be empty if there is only one."""
        if corpus in self._cached_indexes:
            return corpus
        indexes = self.indexes
        if corpus in indexes:
            return corpus
        hint = f"There are: {', '.join(indexes)}." if indexes else "None has been built yet."
        if corpus or not indexes:
            raise NotFoundError(f'There is no corpus "{corpus[:MAX_QUOTED_NAME_LENGTH]}". {hint}')
        if len(indexes) > 1:
            raise InvalidRequestError(f"Name a corpus. {hint}")
        return next(iter(indexes))

    def get_index(self, corpus: str) -> IndexDirectory:
        name = self.resolve_name(corpus)  # may replace `_cached_indexes`
        return self._cached_indexes[name]

    def open_version(self, corpus: str, version_name: str = "") -> IndexVersion:
        """Return the version `version_name` of `corpus`, or its current version if that is empty."""
        index = self.get_index(corpus)
        version_name = version_name or index.read_current_name()
        version = self._get_version_cache(index.path)(version_name)
        if version.is_corrupt:
            # A build of the same input may have repaired the files since, under the same version name.
            self._get_version_cache.cache_clear()
            version = self._get_version_cache(index.path)(version_name)
        if self._lease_seconds:
            self._renew_lease(index, version_name)
        return version

    def _renew_lease(self, index: IndexDirectory, version_name: str) -> None:
        key = (index.path.name, version_name)
        now = time.monotonic()
        if self._next_renewal_times.get(key, 0) <= now:
            renewal_interval = self._lease_seconds * LEASE_RENEWAL_FRACTION
            self._next_renewal_times[key] = now + renewal_interval
            # The lease also has to cover a use just before the next renewal.
            index.acquire_lease(version_name, self._lease_seconds + renewal_interval)
