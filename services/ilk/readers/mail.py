"""Read email: single messages and mbox files."""

import codecs
import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import Message
from typing import NamedTuple, cast

from ilk.parsers.document import Document
from ilk.parsers.html import parse_html
from ilk.readers.context import EXCEEDS_RECORD_LIMIT, MAX_RECORD_LENGTH
from ilk.readers.decoding import decode_bytes
from ilk.readers.html_files import find_declared_charset
from ilk.readers.input_stream import BadFileError, InputStream

MAX_MESSAGE_SIZE = 100_000_000  # bytes, including attachments
MAX_HEADER_LENGTH = 2000  # characters
# Not every program escapes a body line that starts with "From ", so a separator must also have a time.
MBOX_SEPARATOR = re.compile(rb"From \S+ .{0,60}\d\d:\d\d|From -?\s*$")
_ESCAPED_FROM_LINE = re.compile(rb">+From ")
_UTF16_SAMPLE_SIZE = 8  # bytes; header names are ASCII, so in UTF-16 these include a NUL


class _Body(NamedTuple):
    text: str
    is_html: bool


def read_mail(stream: InputStream) -> Iterator[Document]:
    """Yield one document per message, with the subject as its title and the Message-ID as its id."""
    if b"\0" in stream.head[:_UTF16_SAMPLE_SIZE]:
        raise BadFileError("mail cannot be UTF-16. Save it as UTF-8")
    for message_number, (line_number, data) in enumerate(_split_messages(stream), 1):
        location = stream.format_location(line_number)
        try:
            document = _parse_message(data, location, stream)
        except (ValueError, MessageError, RecursionError) as error:
            stream.context.report_bad_record(location, str(error))
        else:
            yield document._replace(id=document.id or stream.make_document_id(message_number, document.text))


def _split_messages(stream: InputStream) -> Iterator[tuple[int, bytearray]]:
    """Yield (first line number, message). An oversized message is truncated just past MAX_MESSAGE_SIZE."""
    is_mbox = MBOX_SEPARATOR.match(stream.head.lstrip(codecs.BOM_UTF8 + b"\r\n")) is not None
    first_line_number = 1
    message = bytearray()
    lines = iter(lambda: stream.binary.readline(MAX_RECORD_LENGTH), b"")
    for line_number, line in enumerate(lines, 1):
        line = line.removeprefix(codecs.BOM_UTF8)
        if is_mbox and MBOX_SEPARATOR.match(line):
            if message:
                yield first_line_number, message
            first_line_number = line_number
            message = bytearray()
        elif len(message) <= MAX_MESSAGE_SIZE and (message or line.strip()):
            message += line[1:] if is_mbox and _ESCAPED_FROM_LINE.match(line) else line
    if message:
        yield first_line_number, message


def _parse_message(data: bytearray, location: str, stream: InputStream) -> Document:
    """Return the message as a document, with an empty id if it has no Message-ID."""
    if len(data) > MAX_MESSAGE_SIZE:
        raise ValueError(f"the message is larger than the limit of {MAX_MESSAGE_SIZE // 10**6} MB")
    message = message_from_bytes(data)
    bodies = list(_extract_bodies(message, location, stream))
    if sum(len(body.text) for body in bodies) > MAX_RECORD_LENGTH:
        raise ValueError(f"the text is {EXCEEDS_RECORD_LIMIT}")
    message_id = _decode_header(message, "message-id", stream).strip("<>")
    subject = _decode_header(message, "subject", stream)
    if len(bodies) == 1:
        (body,) = bodies
        return Document(message_id, body.text.strip(), subject, "html" if body.is_html else "")
    # A document has one type of markup, so several bodies are joined as plain text.
    texts = (
        "\n\n".join(parse_html(body.text).lines) if body.is_html else body.text.strip() for body in bodies
    )
    return Document(message_id, "\n\n".join(texts), subject)


def _extract_bodies(part: Message, location: str, stream: InputStream) -> Iterator[_Body]:
    """Yield the texts of a MIME part that a mail client would display, and count the attachments."""
    content_type = part.get_content_type()
    if part.is_multipart():
        for subpart in cast(list[Message], part.get_payload()):
            bodies = _extract_bodies(subpart, location, stream)
            if content_type != "multipart/alternative":
                yield from bodies
            elif nonblank_bodies := [body for body in bodies if body.text.strip()]:
                yield from nonblank_bodies
                break
    elif content_type.startswith("multipart"):
        raise ValueError("the multipart message has no valid boundary")
    elif content_type in ("text/plain", "text/html") and part.get_content_disposition() != "attachment":
        data = cast(bytes, part.get_payload(decode=True))
        is_html = content_type == "text/html"
        page_charset = find_declared_charset(data) if is_html else None
        yield _Body(_decode_text(data, stream, part.get_content_charset(), page_charset), is_html)
    else:
        stream.context.report_skipped(
            "mail attachment", f"{part.get_filename() or content_type} in {location}"
        )


def _decode_text(data: bytes, stream: InputStream, *charsets: str | None) -> str:
    text, _ = decode_bytes(data, [*charsets, stream.context.encoding])
    return text.replace("\r\n", "\n")


def _decode_header(message: Message, header_name: str, stream: InputStream) -> str:
    """Return a header as one line, decoding both raw non-ASCII bytes and RFC 2047 encoded words."""
    value = next((value for name, value in message.raw_items() if name.lower() == header_name), "")
    if not value.isascii():  # raw bytes have no charset of their own, so that of the body applies
        value = _decode_text(value.encode("ascii", "surrogateescape"), stream, *message.get_charsets())
    unfolded_value = " ".join(value.split())[:MAX_HEADER_LENGTH]
    # "subject" selects the parser for unstructured headers, which also accepts a malformed Message-ID.
    header = policy.default.header_factory("subject", unfolded_value)
    return " ".join(str(header).split())
