"""Read the pages of a web archive (WARC or WET)."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any

from ilk.parsers.document import Document
from ilk.readers.context import EXCEEDS_RECORD_LIMIT, MAX_RECORD_LENGTH
from ilk.readers.decoding import decode_bytes
from ilk.readers.html_files import find_declared_charset
from ilk.readers.input_stream import BadFileError, InputStream

if TYPE_CHECKING:
    from fastwarc.warc import WarcRecord

READ_SIZE = 1 << 16  # bytes
_SUCCESS_STATUS_CODES = range(200, 300)
_MARKUP_BY_MEDIA_TYPE = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "",
    "text/markdown": "markdown",
}


def read_warc(stream: InputStream) -> Iterator[Document]:
    """Yield the successful responses, resources and conversions (WET) that are HTML or text."""
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    record_types = WarcRecordType.response | WarcRecordType.resource | WarcRecordType.conversion
    try:
        records = ArchiveIterator(stream.binary, record_types, auto_decode="none")
        for record_number, record in enumerate(records, 1):
            if document := _convert_record(record, record_number, stream):
                yield document
    except (OSError, ValueError) as error:
        raise BadFileError(f"not a complete WARC file ({error})") from None


def _convert_record(record: WarcRecord, record_number: int, stream: InputStream) -> Document | None:
    """Return the record's page, or None after reporting why it is skipped."""
    http_headers = record.http_headers
    url = (record.headers.get("WARC-Target-URI") or "").strip("<>")
    location = stream.format_location(record_number, "record")
    content_headers = record.headers if http_headers is None else http_headers
    content_type = content_headers.get("Content-Type") or "text/html"
    media_type = content_type.partition(";")[0].strip().lower()
    is_successful = http_headers is None or http_headers.status_code in _SUCCESS_STATUS_CODES
    if media_type not in _MARKUP_BY_MEDIA_TYPE or not is_successful:
        stream.context.report_skipped(
            "archived response", url or location, "with an error, a redirect or no text"
        )
        return None
    body = _read_body(record, stream)
    if len(body) > MAX_RECORD_LENGTH:
        stream.context.report_bad_record(location, f"the page is {EXCEEDS_RECORD_LIMIT}")
        return None
    http_charset = None if http_headers is None else record.http_charset
    # Any large crawl has mislabeled or truncated pages, so one of them must not stop the build.
    labels = [http_charset, find_declared_charset(body), stream.context.encoding]
    text, _ = decode_bytes(body, labels, errors="replace")
    if "\N{REPLACEMENT CHARACTER}" in text:
        notice = "Lost undecodable characters of {}, whose encoding --encoding can name"
        stream.context.add_notice(notice, "page", url or location)
    document_id = url or stream.make_document_id(record_number, text)
    return Document(document_id, text, markup=_MARKUP_BY_MEDIA_TYPE[media_type], url=url)


def _read_body(record: WarcRecord, stream: InputStream) -> bytes:
    """Return the decompressed body. An oversized one is truncated just past MAX_RECORD_LENGTH."""
    http_headers = record.http_headers
    stored_size = record.content_length
    body = record.reader.read(MAX_RECORD_LENGTH + 1)
    if len(body) < min(stored_size, MAX_RECORD_LENGTH):
        raise OSError("its last record is truncated")
    if http_headers is not None and len(body) <= MAX_RECORD_LENGTH:
        codings = (
            f"{http_headers.get('Content-Encoding') or ''} {http_headers.get('Transfer-Encoding') or ''}"
        )
        body = _remove_http_codings(body, codings)
        stream.limit.add_decompressed_bytes(max(len(body) - stored_size, 0))
    return body


def _remove_http_codings(body: bytes, codings: str) -> bytes:
    """Undo the content and transfer codings that `codings` lists in the order of their application.

    Crawlers often decompress a body but keep its headers, so a coding that fails is ignored.
    """
    from fastwarc import stream_io

    reader_by_coding: dict[str, Callable[[BytesIO], Any]] = {
        "chunked": stream_io.ChunkedReader,
        "gzip": stream_io.GzipReader,
        "x-gzip": stream_io.GzipReader,
        "deflate": partial(stream_io.GzipReader, zlib=True),
        "br": stream_io.BrotliReader,
        "zstd": stream_io.ZstdReader,
    }
    coding_names = codings.lower().replace(",", " ").split()
    for coding in reversed(coding_names):
        with suppress(KeyError, OSError, ValueError):
            reader = reader_by_coding[coding](BytesIO(body))
            output = bytearray()
            while len(output) <= MAX_RECORD_LENGTH and (chunk := reader.read(READ_SIZE)):
                output += chunk
            body = bytes(output) or body
    return body
