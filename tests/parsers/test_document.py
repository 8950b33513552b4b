import pytest

from ilk.parsers.document import Document


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[1;31mHonda\x1b[0m wins\0\0", "Honda wins"),
        ("Cafe\u0301 \ud83d", "Café ?"),
        ("AT&amp;T is <b>big</b>.<br /><br />Mail <jo@example.org>", "AT&T is big. Mail <jo@example.org>"),
        ("Use <p> if a<b, and R&D; &notes;", "Use <p> if a<b, and R&D; &notes;"),
    ],
)
def test_escape_codes_tags_and_entities_are_removed(text, expected):
    assert " ".join(Document("", text).parse().lines).split() == expected.split()


def test_html_without_declared_markup_gives_its_lists():
    parsed = Document("", "<p>Metals</p><ul><li>tin</li><li>zinc</li></ul>").parse()
    assert parsed.lists[0].items == ["tin", "zinc"]


def test_malformed_url_gives_no_domain():
    assert Document("a", "", url="http://[oops").get_domain() == ""
