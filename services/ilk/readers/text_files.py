"""Read plain text and Markdown: as one document, as one document per line, or as a long text in parts."""

import re
from collections.abc import Iterator
from statistics import median

from ilk.languages.sentence_splitting import WRAP_WIDTHS
from ilk.parsers.document import Document
from ilk.readers.context import EXCEEDS_RECORD_LIMIT, MAX_RECORD_LENGTH
from ilk.readers.input_stream import BYTE_ORDER_MARK, BadFileError, InputStream, has_undecodable_bytes

# A longer text is split: a book as one document would have one topic mixture, and fill a worker's memory.
MAX_UNSPLIT_LENGTH = 100_000  # characters
MIN_PART_LENGTH = 10_000
MAX_PART_LENGTH = 20_000
_PART_BOUNDARIES = [  # in order of preference
    re.compile(r"\n\s*?\n"),  # a paragraph
    re.compile(r"[.!?。！？]\n"),  # a sentence that ends a line
    re.compile(r"[.!?] (?=[^\Wa-z])|。"),  # a sentence
    re.compile(r"\n"),
    re.compile(r"\s"),
]

# The thresholds of `has_one_document_per_line`.
MIN_LINE_COUNT = 20
MIN_NONBLANK_FRACTION = 0.8
MIN_SENTENCE_END_FRACTION = 0.6
LINE_WIDTH_QUANTILE = 0.9
MAX_WRAP_SHORTFALL = 10  # characters by which the median line of wrapped text is shorter than its width
MIN_SPACES_PER_LINE = 3  # lines with fewer are names
_SENTENCE_ENDINGS = tuple('.!?。！？"”»)')


def read_lines(stream: InputStream) -> Iterator[Document]:
    """Yield one document per non-blank line."""
    stripped_lines = (line.strip() for _, line in stream.read_lines())
    for record_number, text in enumerate(filter(None, stripped_lines), 1):
        yield Document(stream.make_document_id(record_number, text), text)


def read_text(stream: InputStream) -> Iterator[Document]:
    """Yield the file as one document, or in parts if it is longer than MAX_UNSPLIT_LENGTH."""
    text = stream.text.read(MAX_UNSPLIT_LENGTH + 1)
    if len(text) <= MAX_UNSPLIT_LENGTH:
        text = _validate_text(stream, text)
        yield Document(stream.make_document_id(None, text), text.strip())
        return
    part_number = 1
    line_number = 1
    while text:
        part_length = _find_part_length(text)
        part = _validate_text(stream, text[:part_length], line_number)
        if part.strip():
            yield Document(stream.make_document_id(part_number, part), part.strip())
            part_number += 1
        line_number += part.count("\n")
        text = text[part_length:]
        if len(text) < MAX_PART_LENGTH:
            text += stream.text.read(MAX_PART_LENGTH - len(text))


def read_markdown(stream: InputStream) -> Iterator[Document]:
    """Yield the file as one document."""
    text = stream.text.read(MAX_RECORD_LENGTH + 1)
    if len(text) > MAX_RECORD_LENGTH:
        raise BadFileError(f"the file is {EXCEEDS_RECORD_LIMIT}")
    text = _validate_text(stream, text)
    yield Document(stream.make_document_id(None, text), text.strip(), markup="markdown")


def has_one_document_per_line(head_text: str) -> bool:
    """Return False for paragraphs separated by blank lines, for wrapped text, and for a list of names."""
    all_lines = head_text.strip().split("\n")
    lines = [line.strip() for line in all_lines if line.strip()]
    if len(lines) < MIN_LINE_COUNT or len(lines) < MIN_NONBLANK_FRACTION * len(all_lines):
        return False
    sentence_end_count = sum(line.endswith(_SENTENCE_ENDINGS) for line in lines)
    if sentence_end_count > MIN_SENTENCE_END_FRACTION * len(lines):
        return True
    lengths = sorted(map(len, lines))
    width = lengths[int(LINE_WIDTH_QUANTILE * len(lengths))]
    is_wrapped = width in WRAP_WIDTHS and median(lengths) > width - MAX_WRAP_SHORTFALL
    if is_wrapped:
        return False
    return width > WRAP_WIDTHS.stop or median(line.count(" ") for line in lines) >= MIN_SPACES_PER_LINE


def _find_part_length(text: str) -> int:
    """Return the offset of the best boundary between MIN_PART_LENGTH and MAX_PART_LENGTH."""
    if len(text) < MAX_PART_LENGTH:
        return len(text)
    for boundary in _PART_BOUNDARIES:
        if match := boundary.search(text, MIN_PART_LENGTH, MAX_PART_LENGTH):
            return match.end()
    return MAX_PART_LENGTH


def _validate_text(stream: InputStream, text: str, first_line_number: int = 1) -> str:
    """Return `text` without a byte order mark, or raise BadFileError at its first undecodable line."""
    if has_undecodable_bytes(text):
        for line_number, line in enumerate(text.split("\n"), first_line_number):
            if has_undecodable_bytes(line):
                raise BadFileError(stream.encoding_error_message, line_number)
    return text.removeprefix(BYTE_ORDER_MARK)
