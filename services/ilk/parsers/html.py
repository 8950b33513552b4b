"""Extract the visible text and the lists of an HTML page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from ilk.parsers.parsed_document import ListPattern, ParsedDocument, extract_item_name

# HTML5 parsing takes quadratic time in both of these, so a page that exceeds one is parsed in fragments.
MAX_DEPTH = 1000  # open elements
MAX_SELECT_OPTIONS = 2000

MAX_CELL_SPAN = 100  # columns or rows
MAX_SPAN_DIGITS = 8  # a longer colspan or rowspan is treated as malformed
MIN_MENU_LINKS = 3
LANGUAGE_SAMPLE_LENGTH = 200_000  # characters of HTML


def _make_tag_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


# selectolax names text nodes "-text" and comments "-comment".
_INVISIBLE_TAGS = _make_tag_set(
    "script style noscript template svg math iframe object canvas textarea rt rp title -comment"
)
_INLINE_TAGS = _make_tag_set(
    "a abbr b bdi bdo big cite code data del dfn em font i img ins kbd mark nobr q ruby s samp small span "
    "strike strong sub sup time tt u var wbr"
)
# Void elements and elements whose end tag is optional. Their start tags do not accumulate depth.
_NON_NESTING_TAGS = _make_tag_set(
    "area base br col dd dt embed hr img input li link meta option p source td th tr wbr "
    "circle ellipse line path polygon polyline rect stop use"
)
_HEADING_TAGS = _make_tag_set("h1 h2 h3 h4 h5 h6 caption legend label summary dt")
_LIST_PATTERN_BY_TAG = {
    "ul": ListPattern.UL,
    "menu": ListPattern.UL,
    "ol": ListPattern.OL,
    "select": ListPattern.SELECT,
    "datalist": ListPattern.SELECT,
    "optgroup": ListPattern.SELECT,
    "table": ListPattern.TABLE,
}
_LINK_SEPARATORS = " \n\r\t\xa0|·•"
# Comments and raw-text elements match as a whole, with no `name`, so that tags inside them are not counted.
_TAG = re.compile(
    r"""<!--.*?(?:-->|\Z) | <(script|style|textarea|title|iframe|xmp)\b.*?(?:</\1|\Z)
    | <(?P<end>/?)(?P<name>[a-z][^\s/>]*) (?: =\s*+"[^"]*+" | =\s*+'[^']*+' | [^>] )*+""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_TAG_OR_SCRIPT = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)


def parse_html(html: str, title: str = "") -> ParsedDocument:
    """Return the text and the lists of a page. A non-empty `title` overrides the `<title>` element."""
    parsed = ParsedDocument(title)
    walker = _TreeWalker(parsed)
    for fragment in _split_into_fragments(html):
        tree = LexborHTMLParser(fragment)
        if not parsed.title and (title_node := tree.css_first("title")):
            parsed.title = title_node.text()
        if tree.body:
            walker.walk_tree(tree.body)
    return parsed


def extract_approximate_text(html: str) -> str:
    """Return enough of a page's text to detect its language, at a fraction of the cost of parsing."""
    text = _TAG_OR_SCRIPT.sub(" ", html[:LANGUAGE_SAMPLE_LENGTH])
    return " ".join(text.split())


def _split_into_fragments(html: str) -> Iterator[str]:
    """Split `html` wherever it exceeds MAX_DEPTH or MAX_SELECT_OPTIONS."""
    if html.count("<") <= 2 * MAX_DEPTH:  # too few tags to be slow
        yield html
        return
    start = depth = option_count = 0
    open_counts: Counter[str] = Counter()
    prefix = ""  # reopens a `select` that the previous fragment ended in
    for tag in _TAG.finditer(html):
        name = (tag["name"] or "").lower()
        if name and name not in _NON_NESTING_TAGS:
            if not tag["end"]:
                open_counts[name] += 1
                depth += 1
            elif open_counts[name] > 0:
                open_counts[name] -= 1
                depth -= 1
        if name == "select":
            option_count = 0
        elif name == "option" and not tag["end"]:
            option_count += 1
        if depth > MAX_DEPTH or option_count > MAX_SELECT_OPTIONS:
            yield prefix + html[start : tag.start()]
            prefix = "<select>" if option_count > MAX_SELECT_OPTIONS else ""
            start = tag.start()
            depth = option_count = 0
            open_counts.clear()
    yield prefix + html[start:]


@dataclass
class _OpenList:
    """A list or table element that the walk is inside. A list is treated as a table with one column."""

    pattern: ListPattern
    heading: str
    line_indices_by_column: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    header_by_column: dict[int, str] = field(default_factory=dict)
    last_spanned_row_by_column: dict[int, int] = field(default_factory=dict)
    row_number: int = 0  # from 1
    column: int = 0
    next_column: int = 0
    pending_tag: str = ""  # the tag of the item or cell whose first line has not been seen yet
    last_item: str = ""  # the heading of a list nested in this one

    def start_item(self, node: LexborNode, tag: str) -> None:
        # A first option with an empty value is a prompt such as "Choose one".
        is_prompt = (
            tag == "option" and not self.line_indices_by_column and node.attrs.get("value", "-") in ("", None)
        )
        self.pending_tag = "" if is_prompt else tag
        self.last_item = ""

    def start_row(self) -> None:
        self.row_number += 1
        self.next_column = 0

    def start_cell(self, node: LexborNode, tag: str) -> None:
        # Skip the columns that a cell of an earlier row still covers.
        while (
            self.last_spanned_row_by_column.get(self.next_column, 0) >= self.row_number
            and self.next_column < MAX_CELL_SPAN
        ):
            self.next_column += 1
        self.column = self.next_column
        self.next_column += _parse_span(node, "colspan")
        self.last_spanned_row_by_column[self.column] = self.row_number + _parse_span(node, "rowspan") - 1
        self.pending_tag = tag
        self.last_item = ""

    def set_item_text(self, text: str, line_index: int) -> None:
        """Record the first line of the pending item or cell."""
        if self.pending_tag == "th" and self.row_number == 1:
            self.header_by_column[self.column] = text
        else:
            self.line_indices_by_column[self.column].append(line_index)
        self.pending_tag = ""
        self.last_item = text


def _parse_span(node: LexborNode, attribute: str) -> int:
    value = node.attrs.get(attribute) or ""
    if value.isdecimal() and len(value) <= MAX_SPAN_DIGITS:
        return min(int(value), MAX_CELL_SPAN)
    return 1


def _is_link_menu(node: LexborNode) -> bool:
    """Return whether `node` holds only links and separators: a menu without list markup."""
    link_count = 0
    for child in node.iter(include_text=True):
        if child.tag == "a":
            link_count += 1
        elif child.tag == "-text":
            if (child.text_content or "").strip(_LINK_SEPARATORS):
                return False
        elif child.tag != "br":
            return False
    return link_count >= MIN_MENU_LINKS


class _TreeWalker:
    """Adds the text and the lists of DOM trees to a `ParsedDocument`."""

    def __init__(self, parsed: ParsedDocument) -> None:
        self._parsed = parsed
        self._line_parts: list[str] = []
        self._open_lists: list[_OpenList] = []
        self._heading = ""
        self._footer_depth = 0

    def walk_tree(self, root: LexborNode) -> None:
        """Visit the nodes depth first, with an explicit stack: pages nest beyond the recursion limit."""
        # Each entry is (remaining children, block tag or "" if inline, is a list, is a footer).
        stack = [(root.iter(include_text=True), "", False, False)]
        while stack:
            children, parent_tag, parent_is_list, parent_is_footer = stack[-1]
            # The links of a menu are items, so each is a block although `a` is an inline element.
            is_in_menu = parent_is_list and self._open_lists[-1].pattern == ListPattern.LINKS
            for node in children:
                tag = node.tag or "-comment"
                if tag == "-text":
                    self._line_parts.append(node.text_content or "")
                elif tag in _INLINE_TAGS and not is_in_menu:
                    stack.append((node.iter(include_text=True), "", False, False))
                    break
                elif tag not in _INVISIBLE_TAGS:
                    self._flush_line()
                    is_footer = tag == "footer" or node.attrs.get("role") == "contentinfo"
                    if is_footer:
                        self._footer_depth += 1
                    is_list = self._enter_block(node, tag)
                    stack.append((node.iter(include_text=True), tag, is_list, is_footer))
                    break
            else:
                stack.pop()
                if parent_tag:
                    self._exit_block(parent_tag, parent_is_list)
                if parent_is_footer:
                    self._footer_depth -= 1
        self._flush_line()

    def _flush_line(self) -> None:
        """Add the text collected since the last block boundary as a line."""
        text = " ".join("".join(self._line_parts).split())
        self._line_parts.clear()
        if text:
            line_index = self._parsed.add_line(text)
            if self._open_lists and self._open_lists[-1].pending_tag:
                self._open_lists[-1].set_item_text(text, line_index)

    def _enter_block(self, node: LexborNode, tag: str) -> bool:
        """Handle the start of a block element, and return whether it opens a list."""
        parent_list = self._open_lists[-1] if self._open_lists else None
        if parent_list:
            if tag in ("li", "option", "a"):
                parent_list.start_item(node, tag)
            elif tag == "tr":
                parent_list.start_row()
            elif tag in ("td", "th"):
                parent_list.start_cell(node, tag)
        if tag in _LIST_PATTERN_BY_TAG:
            pattern = _LIST_PATTERN_BY_TAG[tag]
        elif tag != "a" and _is_link_menu(node):
            pattern = ListPattern.LINKS
        else:
            return False
        label = node.attrs.get("label") or node.attrs.get("aria-label")
        parent_item = extract_item_name(parent_list.last_item) if parent_list else ""
        self._open_lists.append(_OpenList(pattern, label or parent_item or self._heading))
        return True

    def _exit_block(self, tag: str, is_list: bool) -> None:
        self._flush_line()
        if tag in _HEADING_TAGS:
            self._heading = self._parsed.lines[-1] if self._parsed.lines else ""
        if is_list:
            self._close_list()
        elif self._open_lists and self._open_lists[-1].pending_tag == tag:
            self._open_lists[-1].pending_tag = ""  # the item was empty

    def _close_list(self) -> None:
        closed_list = self._open_lists.pop()
        # A footer's menus mix unrelated items, but its selector of country or language is a real list.
        if self._footer_depth and closed_list.pattern != ListPattern.SELECT:
            return
        for column, line_indices in closed_list.line_indices_by_column.items():
            heading = closed_list.header_by_column.get(column, closed_list.heading)
            self._parsed.add_list_from_lines(closed_list.pattern, heading, line_indices)
