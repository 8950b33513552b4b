"""A document as a reader produces it, and the choice of a parser for its markup."""

from typing import NamedTuple
from urllib.parse import urlsplit

from ilk.parsers.html import extract_approximate_text, parse_html
from ilk.parsers.markdown import parse_markdown
from ilk.parsers.parsed_document import ListPattern, ParsedDocument
from ilk.parsers.text_cleaning import clean_text, is_html, strip_html_tags
from ilk.parsers.wikitext import strip_wikitext


class Document(NamedTuple):
    """One document of a corpus, with its markup still in `text`."""

    id: str
    text: str
    title: str = ""
    markup: str = ""  # "html", "markdown", "wiki", "list" (one item per line), or "" for plain text
    url: str = ""  # a full URL or only a domain

    def get_domain(self) -> str:
        """Return the URL's host without "www.", or "" if the document counts as a domain of its own."""
        url = self.url if "//" in self.url else f"//{self.url}"
        try:
            host = urlsplit(url).hostname or ""
        except ValueError:
            return ""
        return host.removeprefix("www.").rstrip(".")

    def sample_text(self, length: int) -> str:
        """Return the first `length` characters of the text, for language detection."""
        text = extract_approximate_text(self.text) if self.markup == "html" else self.text
        return text[:length]

    def parse(self) -> ParsedDocument:
        """Return the text without markup, and the lists.

        Readers leave parsing to this method because they run in one process, and this runs in every worker.
        """
        text = clean_text(self.text)
        title = strip_html_tags(clean_text(self.title))
        if self.markup == "html" or (not self.markup and is_html(text)):
            return parse_html(text, title)
        if self.markup == "markdown":
            return parse_markdown(text, title)
        if self.markup == "list":
            return _parse_imported_list(text, title)
        parsed = ParsedDocument(title)
        parsed.add_line(strip_wikitext(text) if self.markup == "wiki" else strip_html_tags(text))
        return parsed


def _parse_imported_list(text: str, title: str) -> ParsedDocument:
    """Return a document that is one list, with each line of `text` as an item."""
    parsed = ParsedDocument(title)
    for item in text.split("\n"):
        line_index = parsed.add_line(item)
        parsed.item_line_indices.add(line_index)
    parsed.add_list_from_items(ListPattern.IMPORTED, title, parsed.lines)
    return parsed
