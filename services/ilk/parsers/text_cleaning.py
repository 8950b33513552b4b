"""Remove artifacts from plain text: terminal escape codes, decomposed accents, HTML tags and entities."""

import re
import unicodedata
from html import unescape

_ANSI_COLOR_CODE = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_HTML_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]{2,8});")
_INLINE_TAGS = "a|b|i|u|em|strong|span|font|code|sub|sup|img|mark|kbd"
_BLOCK_TAGS = "br|p|div|li|ul|ol|h[1-6]|table|tr|td|th|blockquote|pre|hr|details|summary"
_HTML_TAG = re.compile(
    rf"</?(?:(?P<inline>{_INLINE_TAGS})|{_BLOCK_TAGS})(?:\s[^<>]{{0,1000}})?/?>", re.IGNORECASE
)
# A start tag alone does not prove that a text is HTML: it may be the text's topic, or a placeholder.
_UNAMBIGUOUS_TAG = re.compile(rf"<br ?/?>|</(?:{_INLINE_TAGS}|{_BLOCK_TAGS})>", re.IGNORECASE)
_LEADING_BLOCK_TAG = re.compile(rf"\s*<(?:!doctype|html|body|{_BLOCK_TAGS})[\s>]", re.IGNORECASE)


def clean_text(text: str) -> str:
    """Return `text` in Unicode NFC, without lone surrogates, ANSI color codes or NUL characters."""
    if not text.isascii():
        # JSON can encode a lone surrogate, which no tokenizer accepts.
        text = text.encode(errors="replace").decode()
        text = unicodedata.normalize("NFC", text)
    if "\x1b" in text:
        text = _ANSI_COLOR_CODE.sub("", text)
    return text.replace("\0", " ")


def is_html(text: str) -> bool:
    """Return whether `text` is HTML from start to end, as opposed to plain text with a few tags."""
    return bool(
        _LEADING_BLOCK_TAG.match(text) and _UNAMBIGUOUS_TAG.search(text) and text.rstrip().endswith(">")
    )


def strip_html_tags(text: str) -> str:
    """Remove common HTML tags and decode entities. A block tag becomes a paragraph break."""
    if "<" in text and _UNAMBIGUOUS_TAG.search(text):
        text = _HTML_TAG.sub(lambda tag: "" if tag["inline"] else "\n\n", text)
    return _HTML_ENTITY.sub(_decode_entity, text) if "&" in text else text


def _decode_entity(entity: re.Match[str]) -> str:
    """Decode only a complete entity: `unescape` would also decode the "&not" of "&notes;"."""
    decoded = unescape(entity[0])
    return decoded if len(decoded) == 1 else entity[0]
