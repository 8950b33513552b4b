"""Split text into sentences, after removing email quote prefixes and hard line wraps."""

import re
from collections.abc import Callable, Iterable, Iterator

# A line with one of these lengths is taken to be hard-wrapped, so the next line continues it.
WRAP_WIDTHS = range(50, 101)
# A line of at least this length is also continued by a line that starts in lowercase.
MIN_WRAP_WIDTH = 25
# In characters. A query decompresses a whole sentence to show evidence, so its length is bounded.
MAX_SENTENCE_LENGTH = 10_000

_QUOTE_PREFIX = re.compile(r"(?:[ \t]{0,8}(?:[A-Za-z]{0,4}>|[|}#]|:(?=\s|$)))+")
_COLUMN_GAP = re.compile(r"\t|[^.!?:] {3}")
_BULLET = re.compile(r"(?:[-*+•o]|\d{1,3}[.)])\s")
# The longest allowed text that ends before a space, or else the longest allowed part of one word.
_SENTENCE_SEGMENT = re.compile(
    rf"\S.{{0,{MAX_SENTENCE_LENGTH - 1}}}(?<=\S)(?!\S)|\S{{1,{MAX_SENTENCE_LENGTH}}}", re.DOTALL
)


def split_into_sentences(text: str, find_sentence_ends: Callable[[str], Iterable[int]]) -> list[str]:
    """Return the sentences of `text`. `find_sentence_ends` returns their end offsets in one paragraph."""
    sentences = []
    for paragraph in _iter_paragraphs(text):
        start = 0
        for end in find_sentence_ends(paragraph):
            sentences.append(paragraph[start:end].lstrip())
            start = end
        if remainder := paragraph[start:].lstrip():
            sentences.append(remainder)
    return split_long_sentences(sentences)


def split_long_sentences(sentences: list[str]) -> list[str]:
    """Return `sentences`, with any that exceeds MAX_SENTENCE_LENGTH split at spaces."""
    if max(map(len, sentences), default=0) <= MAX_SENTENCE_LENGTH:
        return sentences
    return [segment for sentence in sentences for segment in _SENTENCE_SEGMENT.findall(sentence)]


def _iter_paragraphs(text: str) -> Iterator[str]:
    """Yield the lines of `text` without quote prefixes, with hard-wrapped lines joined."""
    paragraph_lines: list[str] = []
    previous_depth = 0
    previous_width = 0
    for line in text.splitlines():
        prefix = _QUOTE_PREFIX.match(line)
        quote_depth = len("".join(prefix[0].split())) if prefix else 0
        body = (line[prefix.end() :] if prefix else line).strip()
        is_table_row = len(body) <= WRAP_WIDTHS.stop and _COLUMN_GAP.search(body) is not None
        follows_wrapped_line = previous_width in WRAP_WIDTHS or (
            previous_width >= MIN_WRAP_WIDTH and body[:1].islower()
        )
        continues_paragraph = (
            body
            and follows_wrapped_line
            and quote_depth == previous_depth
            and not is_table_row
            and not _BULLET.match(body)
        )
        if paragraph_lines and not continues_paragraph:
            yield " ".join(paragraph_lines)
            paragraph_lines = []
        if body:
            paragraph_lines.append(body)
        previous_depth = quote_depth
        previous_width = 0 if is_table_row else len(line)
    if paragraph_lines:
        yield " ".join(paragraph_lines)
