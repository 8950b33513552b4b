"""The registry of input formats, and the detection of a file's format from its name or its content."""

import codecs
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from ilk.parsers.document import Document
from ilk.readers import (
    archives,
    csv_files,
    html_files,
    json_files,
    mail,
    mediawiki,
    parquet,
    text_files,
    warc,
)
from ilk.readers.input_stream import InputStream

# The keys are the values of --format.
READERS: dict[str, Callable[[InputStream], Iterator[Document]]] = {
    "json": json_files.read_json,
    "csv": csv_files.read_csv,
    "parquet": parquet.read_parquet,
    "text": text_files.read_text,
    "lines": text_files.read_lines,
    "markdown": text_files.read_markdown,
    "html": html_files.read_html,
    "mail": mail.read_mail,
    "warc": warc.read_warc,
    "wiki": mediawiki.read_mediawiki_dump,
}
ARCHIVE_READERS = {"zip": archives.list_zip_members, "tar": archives.list_tar_members}
UNDETERMINED = "undetermined"  # the name does not determine the format, so the content must

_SUFFIXES_BY_FORMAT = {
    "json": "json jsonl ndjson",
    "csv": "csv tsv tab psv",
    "parquet": "parquet pq",
    "markdown": "md markdown mdx",
    "html": "html htm xhtml",
    "mail": "eml mbox mbx",
    "warc": "warc wet",
    "zip": "zip",
    "tar": "tar tgz",
    UNDETERMINED: "txt text rst log xml",
}
FORMAT_BY_SUFFIX = {
    suffix: format_name
    for format_name, suffixes in _SUFFIXES_BY_FORMAT.items()
    for suffix in suffixes.split()
}
_COMPRESSION_SUFFIX = re.compile(r"\.(?:gz|gzip|bz2|xz|zst|zstd)$")
_SIGNATURE_BY_FORMAT = {
    "parquet": rb"PAR1",
    "warc": rb"WARC/\d",
    "zip": rb"PK\x03\x04",
    "tar": rb"(?s:.{257})ustar[\0 ]",
}
_MAIL_HEADER_BLOCK = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){3,}")
_REQUIRED_MAIL_HEADERS = (rb"(?im)^from:", rb"(?im)^subject:")
_JSON_START = re.compile(r'\s*(?:\{\s*"|\[\s*(?:\{|"[^\n]*"\s*[,\]]))')
_HTML_START = re.compile(r"\s*<(?:!doctype html|html)", re.IGNORECASE)
_XML_ROOT_SEARCH_SIZE = 400  # bytes

# A file is binary if its first bytes have too many control codes. Codes 0 and 4 are frequent in UTF-16 text.
_CONTROL_BYTE = re.compile(rb"[\1-\3\5-\x08\x0e-\x19]")
_BINARY_SAMPLE_SIZE = 1000
_MAX_CONTROL_BYTES = 10


def get_suffix(file_name: str) -> str:
    """Return the lowercase suffix without its dot, ignoring a compression suffix."""
    uncompressed_name = _COMPRESSION_SUFFIX.sub("", file_name.lower())
    suffix = PurePosixPath(uncompressed_name).suffix.removeprefix(".")
    # Wikimedia names the parts of a dump like pages-articles1.xml-p1p41242.bz2.
    return suffix.partition("-")[0]


def detect_format_from_name(file_name: str) -> str | None:
    """Return the name of a format, UNDETERMINED, or None if the suffix is that of an unsupported format."""
    suffix = get_suffix(file_name)
    if suffix in FORMAT_BY_SUFFIX:
        return FORMAT_BY_SUFFIX[suffix]
    # Split files and the files of mail directories end with a number, or with a host name and flags.
    is_format_suffix = suffix.isalnum() and not suffix.isdecimal()
    return None if is_format_suffix else UNDETERMINED


def detect_format_from_content(stream: InputStream) -> str | None:
    """Return the name of the format that the head of `stream` suggests, or None if it is unsupported."""
    for format_name, signature in _SIGNATURE_BY_FORMAT.items():
        if re.match(signature, stream.head):
            return format_name
    # Removing NUL bytes also finds the root element in UTF-16, which the XML parser reads.
    if b"<mediawiki" in stream.head[:_XML_ROOT_SEARCH_SIZE].replace(b"\0", b""):
        return "wiki"
    suffix = get_suffix(stream.file.display_name)
    is_binary = len(_CONTROL_BYTE.findall(stream.head[:_BINARY_SAMPLE_SIZE])) > _MAX_CONTROL_BYTES
    if suffix == "xml" or (is_binary and suffix not in FORMAT_BY_SUFFIX):
        return None
    if _starts_with_mail_headers(stream.head) or mail.MBOX_SEPARATOR.match(stream.head):
        return "mail"
    if _JSON_START.match(stream.head_text):
        return "json"
    if _HTML_START.match(stream.head_text):
        return "html"
    if csv_files.starts_with_header(stream):
        return "csv"
    return "lines" if text_files.has_one_document_per_line(stream.head_text) else "text"


def _starts_with_mail_headers(head: bytes) -> bool:
    header_block = _MAIL_HEADER_BLOCK.match(head.removeprefix(codecs.BOM_UTF8))
    return header_block is not None and all(
        re.search(header, header_block[0]) for header in _REQUIRED_MAIL_HEADERS
    )
