"""Find the files that paths, glob patterns and URLs refer to."""

import glob
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ilk.errors import InputError, SetupError
from ilk.readers.context import ReadContext
from ilk.storage.index_directory import is_index_directory

STANDARD_INPUT = "-"
_URL_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/@]*:[^/@]*@|\?[^/]*=.*")  # "user:password@", or a query string
_WILDCARD = re.compile(r"[*?\[]")

type FileOpener = Callable[[], AbstractContextManager[IO[bytes]]]


class InputFile(NamedTuple):
    """A file that has been found but not opened: local, remote, in an archive, or standard input."""

    display_name: str  # for messages: the path as it was found, or the URL
    name: str  # for document ids; empty for a pipe, which has no stable name
    open: FileOpener
    is_explicit: bool  # named by the user, as opposed to found in a directory or an archive
    fingerprint: str = ""  # changes when the file does


def is_url(value: object) -> bool:
    return isinstance(value, str) and _URL_SCHEME.match(value) is not None


def is_hidden(relative_path: str) -> bool:
    """Return whether any component of `relative_path` is a dotfile or macOS archive metadata."""
    components = (component for component in relative_path.split("/") if component != ".")
    return any(component.startswith(".") or component == "__MACOSX" for component in components)


def find_files(
    location: str | os.PathLike[str], base_directory: Path, context: ReadContext
) -> Iterator[InputFile]:
    """Yield the files at `location` in sorted order, with names relative to `base_directory`.

    Only a string can be standard input, a URL or a glob pattern. A `Path` is taken literally.
    """
    if location == STANDARD_INPUT:
        yield InputFile("standard input", "", lambda: nullcontext(sys.stdin.buffer), is_explicit=True)
        return
    if is_url(location):
        yield from _find_remote_files(str(location), context)
        return
    path = Path(os.path.expanduser(location))  # noqa: PTH111 (Path.expanduser raises for an unknown user)
    if location != "" and os.path.lexists(path):
        yield from _find_local_files(path, base_directory, context, is_explicit=True)
    elif isinstance(location, str) and _WILDCARD.search(location):
        matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
        if not matches:
            raise InputError(f"No file matches {location}.")
        for match in map(Path, matches):
            if not any(map(is_index_directory, match.parents)):
                yield from _find_local_files(match, base_directory, context, is_explicit=False)
    else:
        raise InputError(f"{location} does not exist.")


def _find_local_files(
    path: Path, base_directory: Path, context: ReadContext, is_explicit: bool
) -> Iterator[InputFile]:
    if path.is_dir():
        if is_index_directory(path):
            context.report_skipped("ilk index", str(path))
        elif path.is_symlink() and not is_explicit:
            context.report_skipped("symbolic link", str(path), "to a directory")
        else:
            for child in sorted(path.iterdir()):
                if is_hidden(child.name):
                    context.report_skipped("hidden file", str(child))
                else:
                    yield from _find_local_files(child, base_directory, context, is_explicit=False)
    elif path.is_file():
        # Unlike the modification time, the status change time cannot be set back.
        status = path.stat()
        fingerprint = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        name = _get_canonical_name(path, base_directory)
        yield InputFile(str(path), name, lambda: path.open("rb"), is_explicit, fingerprint)
    elif is_explicit:
        yield InputFile(str(path), "", lambda: path.open("rb"), is_explicit)
    else:
        context.report_skipped("special file", str(path), "(broken link, pipe or device)")


def _get_canonical_name(path: Path, base_directory: Path) -> str:
    """Return a name that is unique to the file and independent of how `path` was spelled."""
    absolute_path = path.parent.resolve() / path.name
    return min(os.path.relpath(absolute_path, base_directory), str(absolute_path), key=len)


def _find_remote_files(url: str, context: ReadContext) -> Iterator[InputFile]:
    import fsspec

    redacted_url = _URL_CREDENTIALS.sub("", url)
    try:
        filesystem, path = fsspec.url_to_fs(url)
        is_pattern = _WILDCARD.search(path) is not None
        if url.lower().startswith("http") or (not is_pattern and filesystem.isfile(path)):
            entries = {path: filesystem.info(path)}
        elif is_pattern:
            entries = filesystem.glob(path, detail=True)
        else:
            entries = filesystem.find(path, detail=True)
    except ImportError as error:
        raise SetupError(f"{redacted_url} needs one more package. {error}.") from None
    except Exception as error:  # each storage client has its own exception types
        message = str(error).replace(url, redacted_url)
        raise InputError(f"{redacted_url} cannot be read: {message}.") from None
    metadata_by_path = {
        name: metadata for name, metadata in sorted(entries.items()) if metadata["type"] == "file"
    }
    if not metadata_by_path:
        raise InputError(f"There is no file at {redacted_url}.")
    # The filesystem's paths may lack the scheme and the host, so labels take those from the URL.
    path_prefix = _get_directory_prefix(path)
    url_prefix = _get_directory_prefix(redacted_url.rstrip("/"))
    for file_path, metadata in metadata_by_path.items():
        is_explicit = file_path == path
        relative_path = file_path.removeprefix(path_prefix)
        display_name = redacted_url if is_explicit else url_prefix + relative_path
        if not is_explicit and is_hidden(relative_path):
            context.report_skipped("hidden file", display_name)
        else:
            fingerprint = repr(sorted(metadata.items()))
            yield InputFile(
                display_name,
                display_name,
                partial(filesystem.open, file_path, "rb"),
                is_explicit,
                fingerprint,
            )


def _get_directory_prefix(pattern: str) -> str:
    """Return `pattern` up to and including the last "/" before any wildcard."""
    literal_prefix = _WILDCARD.split(pattern)[0]
    return literal_prefix[: literal_prefix.rfind("/") + 1]
