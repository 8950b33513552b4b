"""List the files inside a zip or tar archive."""

import tarfile
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import cast

from ilk.readers.files import FileOpener, InputFile, is_hidden
from ilk.readers.input_stream import BadFileError, InputStream

_ZIP_ENCRYPTED_FLAG = 0x1


def list_zip_members(stream: InputStream) -> Iterator[InputFile]:
    """Yield the files of a zip archive, sorted by path."""
    with stream.open_seekable() as file, zipfile.ZipFile(file) as archive:
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.flag_bits & _ZIP_ENCRYPTED_FLAG:
                raise BadFileError("the archive has a password. Extract it first")
            if not member.is_dir():
                yield from _yield_unless_hidden(stream, member.filename, partial(archive.open, member))


def list_tar_members(stream: InputStream) -> Iterator[InputFile]:
    """Yield the files of a tar archive. It is streamed, so read each file before requesting the next."""
    with tarfile.open(fileobj=stream.binary, mode="r|") as archive:
        for member in archive:
            if member.isfile():
                opener = cast(FileOpener, partial(archive.extractfile, member))  # never None for a file
                yield from _yield_unless_hidden(stream, member.name, opener)
            elif not member.isdir():
                stream.context.report_skipped(
                    "link", f"{stream.file.display_name}/{member.name}", "in an archive"
                )


def _yield_unless_hidden(stream: InputStream, member_path: str, opener: FileOpener) -> Iterator[InputFile]:
    member_path = member_path.removeprefix("./")
    display_name = f"{stream.file.display_name}/{member_path}"
    if is_hidden(member_path):
        stream.context.report_skipped("hidden file", display_name)
    else:
        name = f"{stream.file.name}/{member_path}" if stream.file.name else ""
        yield InputFile(display_name, name, opener, is_explicit=False)
