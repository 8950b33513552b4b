"""A saved set on disk, which several processes may change concurrently."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ilk.api.corpus import Corpus
from ilk.errors import InputError, InvalidRequestError, NotFoundError
from ilk.sets.model import SavedSet
from ilk.sets.review import Review, review
from ilk.sets.serialization import parse_set, serialize_set

SET_FILE_SUFFIX = ".ilk"
MAX_SET_FILE_BYTES = 32 << 20


class SetExistsError(InvalidRequestError):
    code = "ALREADY_EXISTS"


class SetFile:
    """Reads and writes one set file. Each write is atomic and holds an exclusive lock."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).resolve()

    def read(self) -> SavedSet:
        if not self.path.is_file():
            raise NotFoundError(f"There is no saved set {self.path.name} in {self.path.parent}.")
        try:
            if self.path.stat().st_size > MAX_SET_FILE_BYTES:
                raise InvalidRequestError(f"It is larger than the limit of {MAX_SET_FILE_BYTES >> 20} MiB.")
            return parse_set(self.path.read_bytes())
        except InvalidRequestError as error:
            raise InputError(f"{self.path.name} cannot be read. {error}") from None

    def create(self, saved_set: SavedSet) -> None:
        """Write a new file, or raise SetExistsError. A set without members is marked stale."""
        with self._lock_directory():
            if self.path.exists():
                raise SetExistsError(f"{self.path.name} exists already. Choose another name, or remove it.")
            is_stale = saved_set.stale or not saved_set.members
            self._write_atomically(replace(saved_set, stale=is_stale))

    @contextmanager
    def editing(self) -> Iterator[SavedSet]:
        """Yield the current set under the lock. Changes are saved unless the block raises."""
        with self._lock_directory():
            saved_set = self.read()
            original_text = serialize_set(saved_set)
            yield saved_set
            if serialize_set(saved_set) != original_text:
                self._write_atomically(replace(saved_set, stale=True))

    def run(self, corpus: Corpus, *, save: bool = False) -> Review:
        """Run the set on `corpus`. With `save`, also write the resulting members to the file."""
        # The ranking runs without the lock, so that it blocks no writer, and is repeated if the file changed.
        while True:
            result = review(corpus, self.read())
            if not save or result.problem:
                return result
            with self._lock_directory():
                if self.read() == result.saved_set:
                    self._save_members(result)
                    return result

    def _save_members(self, result: Review) -> None:
        updated_set = replace(result.saved_set, label=result.label, members=result.members, stale=False)
        if serialize_set(updated_set) != serialize_set(result.saved_set):
            self._write_atomically(updated_set)

    @contextmanager
    def _lock_directory(self) -> Iterator[None]:
        """Lock the parent directory: each write replaces the file, and a lock file would show up in git."""
        directory_descriptor = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(directory_descriptor, fcntl.LOCK_EX)
            yield
            os.fsync(directory_descriptor)
        finally:
            os.close(directory_descriptor)

    def _write_atomically(self, saved_set: SavedSet) -> None:
        saved_set.validate()
        content = serialize_set(saved_set).encode(errors="replace")
        temporary_path = self.path.with_name(f".{self.path.name}.draft")
        try:
            with temporary_path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if self.path.exists():
                shutil.copymode(self.path, temporary_path)
            temporary_path.replace(self.path)
        finally:
            temporary_path.unlink(missing_ok=True)
