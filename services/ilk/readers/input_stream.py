"""An open input file: its decompressed bytes, and its text."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Buffer, Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any

import xxhash

from ilk.errors import InputError
from ilk.readers.context import EXCEEDS_RECORD_LIMIT, MAX_RECORD_LENGTH, ReadContext
from ilk.readers.decoding import DecodingError, decode_bytes
from ilk.readers.files import InputFile

HEAD_SIZE = 1 << 18  # bytes that can be inspected before the file is read
BYTE_ORDER_MARK = "\ufeff"
# A file may decompress to DECOMPRESSION_ALLOWANCE bytes plus MAX_COMPRESSION_RATIO times its size.
DECOMPRESSION_ALLOWANCE = 100_000_000
MAX_COMPRESSION_RATIO = 200

_DECOMPRESSOR_BY_SIGNATURE: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9][1\x17][Ar]": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": zstd.open,  # a data frame or a skippable frame
}
_READ_ERRORS = (
    OSError,
    EOFError,
    NotImplementedError,  # a zip member with an unsupported compression method
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


class BadFileError(Exception):
    """The rest of a file cannot be read. `line_number` is 0 if the error has no position."""

    def __init__(self, message: str, line_number: int = 0) -> None:
        super().__init__(message)
        self.line_number = line_number


@contextmanager
def report_file_errors(file: InputFile, context: ReadContext) -> Iterator[None]:
    """Report an error that ends the reading of `file` to `context`, with the file's display name."""
    try:
        yield
    except BadFileError as error:
        location = (
            f"{file.display_name}, line {error.line_number}" if error.line_number else file.display_name
        )
        context.report_bad_file(location, str(error))
    except UnicodeError, DecodingError:  # multibyte codecs raise for bytes that cannot become surrogates
        context.report_bad_file(file.display_name, "the text has another encoding. Name it with --encoding")
    except _READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        context.report_bad_file(file.display_name, f"cannot be read ({reason})")


class DecompressionLimit:
    """Rejects a decompression bomb: a file that expands far more than real text does."""

    def __init__(self, display_name: str) -> None:
        self._label = display_name
        self._compressed_size = 0
        self._decompressed_size = 0

    def add_compressed_bytes(self, size: int) -> None:
        self._compressed_size += size

    def add_decompressed_bytes(self, size: int) -> None:
        """Count `size` bytes of output, and raise InputError if the total exceeds the limit."""
        self._decompressed_size += size
        if self._decompressed_size > DECOMPRESSION_ALLOWANCE + MAX_COMPRESSION_RATIO * self._compressed_size:
            raise InputError(
                f"{self._label} decompresses to more than the limit of {DECOMPRESSION_ALLOWANCE // 10**6} MB "
                f"plus {MAX_COMPRESSION_RATIO} times its size. If you trust the file, decompress it first."
            )


class _CountingReader(io.RawIOBase):
    """Passes the size of each read from `file` to `count_bytes`."""

    def __init__(self, file: IO[bytes], count_bytes: Callable[[int], None]) -> None:
        self._file = file
        self._count_bytes = count_bytes
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        data = self._file.read(len(view))
        self._count_bytes(len(data))
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    def tell(self) -> int:
        return self._position


class InputStream:
    """The content of `file`, read from `raw_file` and decompressed if it has a known signature.

    `binary` and `text` are the content as bytes and as text; use only one. `head` and `head_text` are its
    start, and do not advance the stream. A member of an archive shares the archive's `archive_limit`.
    """

    def __init__(
        self,
        file: InputFile,
        raw_file: IO[bytes],
        context: ReadContext,
        archive_limit: DecompressionLimit | None = None,
    ) -> None:
        self.file = file
        self.context = context
        self.limit = archive_limit or DecompressionLimit(file.display_name)
        # Set only if the content can be read directly, with no decompression.
        self._uncompressed_file = None if archive_limit else raw_file
        count_bytes = self.limit.add_decompressed_bytes if archive_limit else self.limit.add_compressed_bytes
        self.binary = io.BufferedReader(_CountingReader(raw_file, count_bytes), HEAD_SIZE)
        self.head = self.binary.peek()
        for signature, open_compressed in _DECOMPRESSOR_BY_SIGNATURE.items():
            if re.match(signature, self.head):
                reader = _CountingReader(open_compressed(self.binary), self.limit.add_decompressed_bytes)
                self.binary = io.BufferedReader(reader, HEAD_SIZE)
                self.head = self.binary.peek()
                self._uncompressed_file = None
                break

    def format_location(self, position: int, unit: str = "line") -> str:
        """Return a location for a message, such as "posts.csv, line 3"."""
        return f"{self.file.display_name}, {unit} {position}"

    def make_document_id(self, record_number: int | None, text: str) -> str:
        """Return an id for a document that has none. `record_number` is from 1, or None for a whole file."""
        if not self.file.name:
            return make_content_id("input", record_number or 1, text)
        return f"{self.file.name}:{record_number}" if record_number else self.file.name

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        """Yield the content as a seekable file, which is a temporary copy if necessary."""
        if self._uncompressed_file and self._uncompressed_file.seekable():
            file_size = self._uncompressed_file.seek(0, io.SEEK_END)
            self.limit.add_compressed_bytes(file_size - len(self.head))
            yield self._uncompressed_file
        else:
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(self.binary, copy)
                yield copy

    @cached_property
    def _decoded_head(self) -> tuple[str, str]:
        """The text of `head`, which may end inside a character, and the codec for the whole stream."""
        return decode_bytes(self.head, [self.context.encoding], errors="replace")

    @cached_property
    def head_text(self) -> str:
        """The text of `head`, for detecting a format. Its last line may be incomplete."""
        text, _ = self._decoded_head
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @property
    def encoding_error_message(self) -> str:
        name = self.text.encoding.upper()
        return f"the text is not {name}. Name its encoding with --encoding, such as cp1252"

    @cached_property
    def text(self) -> io.TextIOWrapper:
        """The content as text. Callers must check what they read with `has_undecodable_bytes`.

        Undecodable bytes become lone surrogates, so that an error can name the line and skip only its record.
        """
        _, codec_name = self._decoded_head
        return io.TextIOWrapper(self.binary, codec_name, "surrogateescape")

    def read_lines(self) -> Iterator[tuple[int, str]]:
        """Yield (line number from 1, line). A line that is too long or undecodable is a bad record."""
        read_line = self.text.readline
        line_number = 0
        while line := read_line(MAX_RECORD_LENGTH + 1):
            line_number += 1
            if len(line) > MAX_RECORD_LENGTH:
                location = self.format_location(line_number)
                self.context.report_bad_record(location, f"the line is {EXCEEDS_RECORD_LIMIT}")
                while line and not line.endswith("\n"):
                    line = read_line(MAX_RECORD_LENGTH)
            elif has_undecodable_bytes(line):
                self.context.report_bad_record(self.format_location(line_number), self.encoding_error_message)
            else:
                # Concatenated files have a byte order mark wherever one of them began.
                yield line_number, line.removeprefix(BYTE_ORDER_MARK)

    def read_all_bytes(self) -> bytes:
        """Return the whole content, or raise BadFileError if it exceeds the limit for one record."""
        data = self.binary.read(MAX_RECORD_LENGTH + 1)
        if len(data) > MAX_RECORD_LENGTH:
            raise BadFileError(f"the file is longer than the limit of {MAX_RECORD_LENGTH // 10**6} MB")
        return data


def has_undecodable_bytes(text: str) -> bool:
    """Return whether `text`, read from `InputStream.text`, has lone surrogates in place of invalid bytes."""
    if text.isascii():
        return False
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def make_content_id(prefix: str, position: object, text: str) -> str:
    """Return an id such as "input:17#5d41402a" for a document from a source without a name.

    The hash of `text` distinguishes the documents that two such sources have at the same position.
    """
    text_hash = xxhash.xxh32_hexdigest(text.encode(errors="replace"))
    return f"{prefix}:{position}#{text_hash}"
