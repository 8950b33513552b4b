"""The result of parsing a document: lines of text, and the lists that its markup defines."""

import math
import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

MAX_ITEM_LENGTH = 60  # characters; a longer list entry is prose and not a name
MAX_ITEM_WORDS = 6
MAX_HEADING_LENGTH = 80  # characters
MAX_LIST_LENGTH = 400  # items; a longer list is split into parts of equal length
# Bounds the regular expressions' work on a long line, and leaves room for text that they strip.
_MAX_SCANNED_LENGTH = 4 * MAX_ITEM_LENGTH

_DESCRIPTION_SEPARATOR = re.compile(r": | [-–—|] |：")
_TRAILING_PARENTHETICAL = re.compile(r" ?[(（\[][^()（）\[\]]*[)）\]]$")
_LEADING_NUMBER = re.compile(r"^\d{1,3}[.)] ")
_LETTER = re.compile(r"[^\W\d_]")
_SURROUNDING_PUNCTUATION = ' ,;:|*•·›»«>→▾▼-–—/、。"“”\u200b\ufeff'


class ListPattern(IntEnum):
    """The syntax of a raw list. An index stores these values.

    The first four occur in running text, and match the patterns of `ilk.extraction.coordination_lists`.
    """

    SERIES = 0  # "A, B and C"
    PAIR = 1  # "A and B"
    COMMAS = 2  # "A, B, C"
    LINES = 3  # consecutive short lines
    UL = 4
    OL = 5
    SELECT = 6
    TABLE = 7  # a column of an HTML or Markdown table
    LINKS = 8  # adjacent links
    MARKDOWN = 9
    IMPORTED = 10  # the "items" field of a record


# The patterns are ordered: those within one sentence, then LINES, then those of markup.
LAST_SENTENCE_PATTERN = ListPattern.COMMAS
FIRST_MARKUP_PATTERN = ListPattern.UL


class MarkupList(NamedTuple):
    """A list that is defined by markup and not by the wording of a sentence."""

    pattern: ListPattern
    heading: str
    items: list[str]


def extract_item_name(line: str) -> str:
    """Return the name in a list entry, without its number, parenthetical or description.

    Return "" if the entry is too long to be a name or has no letter.
    """
    name = _LEADING_NUMBER.sub("", line[:_MAX_SCANNED_LENGTH])
    name = _DESCRIPTION_SEPARATOR.split(name, maxsplit=1)[0].strip(_SURROUNDING_PUNCTUATION)
    name = _TRAILING_PARENTHETICAL.sub("", name).strip(_SURROUNDING_PUNCTUATION)
    if name.count(".") == 1:  # an abbreviation such as "U.S." keeps its final period
        name = name.removesuffix(".")
    is_short = len(name) <= MAX_ITEM_LENGTH and name.count(" ") < MAX_ITEM_WORDS
    return name if is_short and _LETTER.search(name) else ""


class ParsedDocument:
    """A document without markup. Each element of `lines` is a block of text that no sentence crosses."""

    def __init__(self, title: str = "") -> None:
        self.title = title
        self.lines: list[str] = []
        self.item_line_indices: set[int] = set()  # the lines that consist of exactly one list item
        self.lists: list[MarkupList] = []

    def add_line(self, text: str) -> int:
        """Append `text` to `lines` and return its index."""
        self.lines.append(text)
        return len(self.lines) - 1

    def add_list_from_lines(self, pattern: ListPattern, heading: str, line_indices: Iterable[int]) -> None:
        """Add a list of the names in the lines at `line_indices`."""
        names = []
        for line_index in line_indices:
            line = self.lines[line_index]
            if name := extract_item_name(line):
                names.append(name)
                if name == line:
                    self.item_line_indices.add(line_index)
        self.add_list_from_items(pattern, heading, names)

    def add_list_from_items(self, pattern: ListPattern, heading: str, names: Iterable[str]) -> None:
        """Add a list of the distinct `names`, if there are at least two."""
        items = list(dict.fromkeys(names))
        if len(items) < 2:
            return
        heading = heading[:MAX_HEADING_LENGTH].strip(_SURROUNDING_PUNCTUATION)
        part_count = math.ceil(len(items) / MAX_LIST_LENGTH)
        for part_index in range(part_count):
            start = part_index * len(items) // part_count
            end = (part_index + 1) * len(items) // part_count
            self.lists.append(MarkupList(pattern, heading, items[start:end]))
