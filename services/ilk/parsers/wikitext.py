"""Extract the visible text of a MediaWiki article, with mwparserfromhell."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ilk.parsers.text_cleaning import clean_text

if TYPE_CHECKING:
    from mwparserfromhell.nodes import Tag, Wikilink
    from mwparserfromhell.wikicode import Wikicode

# The parser scans to the end of its input for each construct (template, link, tag or table) that is not
# closed. To keep the time linear, it receives the article in fragments that have few such constructs.
FRAGMENT_LENGTH = 2000  # characters, after which a fragment ends as soon as no construct is open
MAX_OPEN_CONSTRUCTS = 50
MAX_FRAGMENT_CONSTRUCTS = 1000  # bounds a fragment that is one long line or template

# Every wiki accepts these English names. The dump reader converts a wiki's own names to them.
FILE_PREFIX = "File:"
CATEGORY_PREFIX = "Category:"
_INVISIBLE_LINK_TARGET = re.compile(
    # A dump does not list namespace aliases such as "Bild", so the extension also identifies a file.
    r"(?:file|image|category)\s*:|[^:]+:.*\.(?:jpe?g|png|gif|svg|tiff?|webp|og[gav]|webm|pdf|djvu)$",
    re.IGNORECASE,
)
_INTERLANGUAGE_TARGET = re.compile(r"(?:[a-z]{2,3}(?:-[a-z]+)*|simple):")

# Elements whose content is not prose. Their content has its own syntax, so they are removed before parsing.
_INVISIBLE_TAGS = (
    "ref|references|math|chem|ce|gallery|imagemap|timeline|score|graph|hiero|mapframe|syntaxhighlight|source|"
    "templatedata|categorytree|inputbox|includeonly"
)
_INVISIBLE_ELEMENT = re.compile(
    rf"""<!--.*?(?:-->|\Z)
    | <(?:{_INVISIBLE_TAGS})(?:\s[^<>]*)?/>
    | <({_INVISIBLE_TAGS})(?:\s[^<>]*)?> (?: [^<]++ | <(?!/?\1\b) )*+ </\1\s*>""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_BLOCK_TAGS = frozenset(["br", "hr", "p", "div", "blockquote", "li", "table", "caption", "tr", "td", "th"])
_DELIMITER = re.compile(
    r"""(?P<line_end>\n)
    | (?P<void_tag> </?(?:br|hr|wbr)\b[^<>]*> | <\w[^<>]*/> )
    | </(?P<end_tag>\w+)\s*>
    | <(?P<start_tag>\w++)(?=[^<>]*+>)
    | (?P<opener> <(?=\S) | \{\{ | \{\| | \[\[ | \[(?=//|[a-z]+:) )
    | (?P<closer> \}\} | ^[ \t]*\|\}(?!\}) | \]\] | \] )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_OPENER_BY_CLOSER = {"}}": "{{", "|}": "{|", "]]": "[[", "]": "["}
_LEFTOVER_MARKUP = re.compile(
    r"""'{2,}  # bold and italic
    | __[A-Z]+__  # a switch such as __NOTOC__
    | ^(?:\*[ ])+(?=\*[ ])  # the outer bullets of a nested list item
    | </?(?:li|p|div|span|font|center|small|big|sub|sup|[biu])(?:\s+\w+=[^<>]*)?>  # an unpaired tag""",
    re.MULTILINE | re.VERBOSE,
)


def strip_wikitext(wikitext: str) -> str:
    """Return the prose, headings, list items and table cells of an article, without markup."""
    import mwparserfromhell

    fragments = _split_into_fragments(_INVISIBLE_ELEMENT.sub("", wikitext))
    # Bold and italic marks are often unbalanced, so they are removed from the text and not parsed.
    texts = (
        _render_wikicode(mwparserfromhell.parse(fragment, skip_style_tags=True)) for fragment in fragments
    )
    return _LEFTOVER_MARKUP.sub("", "".join(texts))


def _split_into_fragments(wikitext: str) -> Iterator[str]:
    """Split `wikitext` between lines or table rows, and wherever it has too many constructs."""
    start = 0
    construct_count = 0
    open_constructs: list[str] = []  # a stack of opening delimiters and tag names
    prefix = ""  # reopens a table that the previous fragment ended in
    for delimiter in _DELIMITER.finditer(wikitext):
        if delimiter["line_end"]:
            end = delimiter.end()
            if end - start < FRAGMENT_LENGTH:
                continue
            is_between_rows = open_constructs == ["{|"] and wikitext.startswith("|-", end)
            if open_constructs and not is_between_rows:
                continue
            yield prefix + wikitext[start:end] + ("|}" if is_between_rows else "")
            prefix = "{|\n" if is_between_rows else ""
            start = end
            construct_count = 0
        elif delimiter["closer"] or delimiter["end_tag"]:
            opener = _OPENER_BY_CLOSER.get(delimiter[0].strip()) or delimiter["end_tag"].lower()
            if open_constructs and open_constructs[-1] == opener:
                open_constructs.pop()
        else:
            if len(open_constructs) >= MAX_OPEN_CONSTRUCTS or construct_count >= MAX_FRAGMENT_CONSTRUCTS:
                yield prefix + wikitext[start : delimiter.start()]
                prefix = ""
                start = delimiter.start()
                construct_count = 0
                open_constructs.clear()
            if not delimiter["void_tag"]:
                open_constructs.append(delimiter["opener"] or delimiter["start_tag"].lower())
            construct_count += 1
    # The end of a table is often in a template, which is not expanded.
    yield prefix + wikitext[start:] + ("\n|}" if open_constructs == ["{|"] else "")


def _render_wikicode(wikicode: Wikicode) -> str:
    """Return the visible text. Templates give none, because their definitions are not available."""
    from mwparserfromhell import nodes

    parts = []
    for node in wikicode.nodes:
        match node:
            case nodes.Text():
                parts.append(node.value)
            case nodes.Wikilink():
                parts.append(_render_link(node))
            case nodes.Tag():
                parts.append(_render_tag(node))
            case nodes.HTMLEntity():
                parts.append(clean_text(node.normalize()))
            case nodes.Heading():
                parts.append(f"\n{_render_wikicode(node.title).strip()}\n")
            case nodes.ExternalLink(title=label) if label:
                parts.append(_render_wikicode(label))
    return "".join(parts)


def _render_link(link: Wikilink) -> str:
    """Return a link's label, or "" if it embeds a file, assigns a category or names a translation."""
    target = _render_wikicode(link.title).strip()
    if _INVISIBLE_LINK_TARGET.match(target):
        return ""
    if link.text:
        return _render_wikicode(link.text)
    # A leading colon makes an ordinary link to a category or to another language.
    return "" if _INTERLANGUAGE_TARGET.match(target) else target.removeprefix(":")


def _render_tag(tag: Tag) -> str:
    """Return the text of an HTML element, or of wiki markup that stands for one, such as a table cell."""
    if tag.wiki_markup in ("*", "#"):
        return "* "  # the sentence splitter recognizes a list item by its bullet
    text = _render_wikicode(tag.contents)
    if str(tag.tag).lower() in _BLOCK_TAGS:
        return f"\n{text.strip()}\n"
    return text
