"""Extract the text and the lists of a Markdown document, with markdown-it-py."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

from ilk.parsers.html import parse_html
from ilk.parsers.parsed_document import ListPattern, ParsedDocument, extract_item_name

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# markdown-it-py takes quadratic time in the length of a paragraph, so a longer one is parsed in chunks.
MAX_INLINE_LENGTH = 10_000  # characters
MAX_INLINE_NESTING = 10  # the time for each unclosed bracket is proportional to this
_INLINE_CHUNK = re.compile(rf".{{1,{MAX_INLINE_LENGTH}}}(?:(?<=\s)|\Z)|.{{{MAX_INLINE_LENGTH}}}", re.DOTALL)

# YAML between "---" lines, or TOML between "+++" lines.
_FRONT_MATTER = re.compile(
    r"(?P<fence>---|\+\+\+)\r?\n(?P<fields>[\w-]+ ?[:=].{0,10000}?)\n(?P=fence)\s*(?:\n|\Z)", re.DOTALL
)
_TITLE_FIELD = re.compile(r"^title ?[:=](.*)", re.MULTILINE)
_TASK_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_LINE_BREAK_TAG = re.compile(r"<br\b", re.IGNORECASE)


def parse_markdown(markdown: str, title: str = "") -> ParsedDocument:
    """Return the text and the lists of CommonMark with tables. A non-empty `title` overrides front matter.

    Fenced code, comments, link destinations and link definitions are omitted.
    """
    if front_matter := _FRONT_MATTER.match(markdown):
        markdown = markdown[front_matter.end() :]
        if not title and (title_field := _TITLE_FIELD.search(front_matter["fields"])):
            title = title_field[1].strip(" \r\"'")
    parsed = ParsedDocument(title)
    _TokenWalker(parsed).walk_document(markdown)
    return parsed


@cache
def _create_parsers() -> tuple[MarkdownIt, MarkdownIt]:
    """Return (block parser, inline parser). The block parser leaves the content of blocks unparsed."""
    from markdown_it import MarkdownIt

    # This preset is CommonMark with tables and strikethrough.
    block_parser = MarkdownIt("js-default", {"html": True})
    block_parser.disable("inline")
    block_parser.disable("code")  # in MDX and MkDocs, an indented block is prose
    inline_parser = MarkdownIt("js-default", {"html": True, "maxNesting": MAX_INLINE_NESTING})
    return block_parser, inline_parser


@dataclass
class _OpenList:
    heading: str
    line_indices: list[int] = field(default_factory=list)  # of each item's first paragraph


class _TokenWalker:
    """Adds the text and the lists of markdown-it's tokens to a `ParsedDocument`."""

    def __init__(self, parsed: ParsedDocument) -> None:
        self._parsed = parsed
        self._block_parser, self._inline_parser = _create_parsers()
        self._environment: dict[str, object] = {}  # where markdown-it keeps the link definitions
        self._heading = ""
        self._open_lists: list[_OpenList] = []
        self._is_at_item_start = False
        self._table_rows: list[list[int]] = []  # the line index of each cell

    def walk_document(self, markdown: str) -> None:
        previous_type = ""
        for token in self._block_parser.parse(markdown, self._environment):
            match token.type:
                case "inline":
                    self._add_block_text(self._render_inline(token.content), previous_type)
                case "html_block":
                    self._add_html_block(token.content)
                case "bullet_list_open" | "ordered_list_open":
                    self._open_list()
                case "bullet_list_close" | "ordered_list_close":
                    self._close_list()
                case "list_item_open":
                    self._is_at_item_start = True
                case "list_item_close":
                    self._is_at_item_start = False
                case "tr_open":
                    self._table_rows.append([])
                case "table_close":
                    self._close_table()
            previous_type = token.type

    def _render_inline(self, content: str) -> str:
        chunks = _INLINE_CHUNK.findall(content)
        texts = (
            _render_tokens(self._inline_parser.parseInline(chunk, self._environment)) for chunk in chunks
        )
        return "".join(texts).strip()

    def _add_block_text(self, text: str, opening_type: str) -> None:
        """Add the text of a paragraph, heading or cell, whose opening token has `opening_type`."""
        if opening_type in ("th_open", "td_open"):
            self._table_rows[-1].append(self._parsed.add_line(text))
        elif self._is_at_item_start:
            # Only the first line of an item can be its name.
            first_line, _, other_lines = _TASK_CHECKBOX.sub("", text).partition("\n")
            self._open_lists[-1].line_indices.append(self._parsed.add_line(first_line))
            if other_lines:
                self._parsed.add_line(other_lines)
        elif text:
            self._parsed.add_line(text)
            if opening_type == "heading_open":
                self._heading = text
        self._is_at_item_start = False

    def _add_html_block(self, html: str) -> None:
        block = parse_html(html)
        line_offset = len(self._parsed.lines)
        self._parsed.lines += block.lines
        self._parsed.item_line_indices.update(line_offset + index for index in block.item_line_indices)
        for markup_list in block.lists:
            self._parsed.add_list_from_items(
                markup_list.pattern, markup_list.heading or self._heading, markup_list.items
            )

    def _open_list(self) -> None:
        """Start a list, whose heading is the item that it is nested in, or else the last heading."""
        heading = self._heading
        if self._open_lists and self._open_lists[-1].line_indices:
            parent_line_index = self._open_lists[-1].line_indices[-1]
            heading = extract_item_name(self._parsed.lines[parent_line_index])
        self._open_lists.append(_OpenList(heading))

    def _close_list(self) -> None:
        closed_list = self._open_lists.pop()
        self._parsed.add_list_from_lines(ListPattern.MARKDOWN, closed_list.heading, closed_list.line_indices)

    def _close_table(self) -> None:
        """Add each column as a list. markdown-it gives every row as many cells as the header."""
        for header_index, *cell_indices in zip(*self._table_rows, strict=True):
            self._parsed.add_list_from_lines(
                ListPattern.TABLE, self._parsed.lines[header_index], cell_indices
            )
        self._table_rows.clear()


def _render_tokens(tokens: list[Token]) -> str:
    """Return the text of inline tokens, including code spans and the alternative text of images."""
    parts = []
    for token in tokens:
        if token.children:
            parts.append(_render_tokens(token.children))
        elif token.type in ("text", "text_special", "code_inline"):
            parts.append(token.content)
        elif token.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif token.type == "html_inline" and _LINE_BREAK_TAG.match(token.content):
            parts.append("\n\n")
    return "".join(parts)
