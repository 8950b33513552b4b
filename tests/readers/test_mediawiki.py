import sys
from xml.sax.saxutils import escape

import pytest

from ilk.errors import InputError
from tests.readers.helpers import read_documents, read_file, read_texts

GERMAN_SITEINFO = """<siteinfo><namespaces>
<namespace key="0" /><namespace key="6">Datei</namespace><namespace key="14">Kategorie</namespace>
</namespaces></siteinfo>"""


def make_revision(wikitext, year=2020):
    timestamp = f"{year}-01-01T00:00:00Z"
    return (
        f"<revision><id>99</id><timestamp>{timestamp}</timestamp><text>{escape(wikitext)}</text></revision>"
    )


def make_page(page_id, title, content, namespace=0):
    return f"<page><title>{title}</title><ns>{namespace}</ns><id>{page_id}</id>{content}</page>"


def make_dump(*elements):
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/">{"".join(elements)}</mediawiki>'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_articles_are_read_without_gensim(tmp_path, monkeypatch, encoding):
    monkeypatch.setitem(sys.modules, "gensim", None)
    dump = make_dump(
        make_page(1, "Tea", make_revision("'''Tea''' is [[drink|drunk]].")),
        make_page(2, "Chai", make_revision("#REDIRECT [[Tea]]")),
    )
    (document,), notices = read_file(tmp_path / "a.xml", dump.encode(encoding))
    assert (document.id, document.title, document.parse().lines) == ("1", "Tea", ["Tea is drunk."])
    assert "1 wiki page" in notices


def test_redirects_namespaces_and_links_are_recognized_in_any_language(tmp_path):
    wikitext = "[[Datei:Tasse.xcf|mini|Eine [[Tasse]]]]Tee ist [[heiß]].[[kategorie :Getränk|Tee]]"
    dump = make_dump(
        GERMAN_SITEINFO,
        make_page(1, "Tee", make_revision(wikitext)),
        make_page(2, "Chai", '<redirect title="Tee" />' + make_revision("#WEITERLEITUNG [[Tee]]")),
        make_page(3, "Kategorie:Getränk", make_revision("Alle Getränke."), namespace=14),
    )
    (document,), notices = read_file(tmp_path / "a.xml", dump)
    assert document.parse().lines == ["Tee ist heiß."]
    assert "2 wiki pages with no article, such as redirects: Chai; Kategorie:Getränk" in notices


@pytest.mark.parametrize("years", [(2001, 2002, 2003), (2003, 2002, 2001), (2001, 2003, 2002)])
def test_newest_revision_is_read(tmp_path, years):
    revisions = "".join(make_revision(f"Written in {year}.", year) for year in years)
    dump = make_dump(make_page(1, "Tea", revisions), make_page(2, "Mate", make_revision("Older.", 1999)))
    assert read_texts(tmp_path / "a.xml", dump) == ["Written in 2003.", "Older."]


@pytest.mark.parametrize(
    "content", [make_dump(make_page(1, "Tea", make_revision("Hot.")))[:-5], "<html></html>"]
)
def test_truncated_dump_or_other_xml_is_rejected(tmp_path, content):
    with pytest.raises(InputError, match=r"a\.xml: not a complete MediaWiki dump"):
        read_documents(tmp_path / "a.xml", content, format="wiki")
