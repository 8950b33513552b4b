"""Read HTML files."""

import re
from collections.abc import Iterator

from ilk.parsers.document import Document
from ilk.readers.decoding import DecodingError, decode_bytes
from ilk.readers.input_stream import BadFileError, InputStream

DECLARATION_SEARCH_SIZE = 8192  # bytes
# A declaration that can be read as ASCII cannot be UTF-16, so the HTML standard disregards that label.
_CHARSET_DECLARATION = re.compile(
    rb"""<(?:meta|\?xml)[^<>]{0,200}(?:charset|encoding)\s*=\s*["']?(?!utf-?16)([\w-]+)""", re.IGNORECASE
)


def read_html(stream: InputStream) -> Iterator[Document]:
    """Yield the page as one document."""
    data = stream.read_all_bytes()
    try:
        text, _ = decode_bytes(data, [find_declared_charset(data), stream.context.encoding])
    except DecodingError as error:
        raise BadFileError(str(error)) from None
    yield Document(stream.make_document_id(None, text), text, markup="html")


def find_declared_charset(html: bytes) -> str | None:
    """Return the encoding label in a page's <meta> element or XML declaration."""
    declaration = _CHARSET_DECLARATION.search(html[:DECLARATION_SEARCH_SIZE])
    return declaration[1].decode() if declaration else None
