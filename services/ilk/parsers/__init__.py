"""Parsers that convert markup (HTML, Markdown, wikitext) to lines of text and lists."""
