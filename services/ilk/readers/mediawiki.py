"""Read the articles of a MediaWiki XML dump."""

import re
from collections.abc import Iterator
from typing import IO
from xml.etree.ElementTree import Element, ParseError, iterparse

from ilk.parsers.document import Document
from ilk.parsers.wikitext import CATEGORY_PREFIX, FILE_PREFIX
from ilk.readers.context import EXCEEDS_RECORD_LIMIT, MAX_RECORD_LENGTH
from ilk.readers.input_stream import BadFileError, InputStream

# MediaWiki numbers its namespaces the same way in every language.
_ARTICLE_NAMESPACE = "0"
_ENGLISH_PREFIX_BY_NAMESPACE = {"6": FILE_PREFIX, "14": CATEGORY_PREFIX}
# For dumps that have no <redirect> elements.
_ENGLISH_REDIRECT = re.compile(r"\s*#redirect", re.IGNORECASE)


def read_mediawiki_dump(stream: InputStream) -> Iterator[Document]:
    """Yield the newest revision of each article, with the page id as its id."""
    local_prefixes: dict[str, re.Pattern[str]] = {}
    try:
        for element in _parse_top_level_elements(stream.binary):
            if _get_local_name(element) == "siteinfo":
                local_prefixes = _compile_local_prefixes(element)
            elif document := _convert_page(element, local_prefixes, stream):
                yield document
    except (ParseError, ValueError, LookupError) as error:  # the last two are for an unsupported encoding
        raise BadFileError(f"not a complete MediaWiki dump ({error})") from None


def _parse_top_level_elements(file: IO[bytes]) -> Iterator[Element]:
    """Yield <siteinfo> and each <page>, the latter with only its newest <revision>.

    Elements are discarded as they are read, so memory depends on neither the dump nor a page's history.
    """
    events = iterparse(file, events=("start", "end"))
    _, root = next(events)
    if _get_local_name(root) != "mediawiki":
        raise ValueError(f"the root element is <{_get_local_name(root)}>")
    page = newest_revision = None
    for event, element in events:
        name = _get_local_name(element)
        if event == "start":
            if name == "page":
                page = element
                newest_revision = None
        elif name == "revision" and page is not None:
            page.remove(element)
            if newest_revision is None or _get_timestamp(element) >= _get_timestamp(newest_revision):
                newest_revision = element
        elif name in ("siteinfo", "page"):
            if newest_revision is not None:
                element.append(newest_revision)
            yield element
            root.clear()


def _get_local_name(element: Element) -> str:
    """Return the tag without its XML namespace, which depends on the version of the export format."""
    return element.tag.rpartition("}")[2]


def _get_timestamp(revision: Element) -> str:
    """Return the time in ISO 8601, which sorts as a string."""
    return revision.findtext("{*}timestamp", "")


def _compile_local_prefixes(siteinfo: Element) -> dict[str, re.Pattern[str]]:
    """Return, by English prefix, a pattern for a link with the wiki's own prefix, such as "[[Kategorie:"."""
    patterns = {}
    for namespace in siteinfo.iterfind("{*}namespaces/{*}namespace"):
        english_prefix = _ENGLISH_PREFIX_BY_NAMESPACE.get(namespace.get("key", ""))
        if english_prefix and namespace.text:
            name_pattern = "[ _]".join(map(re.escape, namespace.text.split()))
            patterns[english_prefix] = re.compile(rf"\[\[ *{name_pattern} *:", re.IGNORECASE)
    return patterns


def _convert_page(
    page: Element, local_prefixes: dict[str, re.Pattern[str]], stream: InputStream
) -> Document | None:
    """Return the page's article, or None after reporting why it is skipped."""
    title = page.findtext("{*}title", "")
    page_id = page.findtext("{*}id") or title
    wikitext = page.findtext("{*}revision/{*}text", "")
    is_article = page.findtext("{*}ns", _ARTICLE_NAMESPACE) == _ARTICLE_NAMESPACE
    is_redirect = page.find("{*}redirect") is not None or _ENGLISH_REDIRECT.match(wikitext)
    if not is_article or is_redirect or not wikitext:
        stream.context.report_skipped("wiki page", title, "with no article, such as redirects")
        return None
    if len(wikitext) > MAX_RECORD_LENGTH:
        stream.context.report_bad_record(
            f"{stream.file.display_name}, page {page_id}", f"the text is {EXCEEDS_RECORD_LIMIT}"
        )
        return None
    # The article is parsed later, in a worker that does not have <siteinfo>.
    for english_prefix, local_prefix in local_prefixes.items():
        wikitext = local_prefix.sub(f"[[{english_prefix}", wikitext)
    return Document(page_id, wikitext, title, markup="wiki")
