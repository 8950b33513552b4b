import pytest

from ilk.parsers.wikitext import FRAGMENT_LENGTH, MAX_FRAGMENT_CONSTRUCTS, MAX_OPEN_CONSTRUCTS, strip_wikitext


def extract_lines(wikitext):
    return [" ".join(line.split()) for line in strip_wikitext(wikitext).splitlines() if line.strip()]


@pytest.mark.parametrize(
    ("wikitext", "expected_lines"),
    [
        ("x < 5 and [[Honda]] is > 3", ["x < 5 and Honda is > 3"]),
        ("'''Tea''' is ''[[drink|drunk]] in [[cup]]s.", ["Tea is drunk in cups."]),
        ("Tea{{cite|a={{b}}|c=[[Peru]]}} is hot.__NOTOC__", ["Tea is hot."]),
        ('Tea<ref name="a" /> is<ref>Smith, 1990</ref> hot<!-- check -->.', ["Tea is hot."]),
        ("It is <math>{{x}^2</math>large.", ["It is large."]),
        ("[[File:Tea.jpg|thumb|A [[cup]]]][[Bild:Tee.PNG|mini]]Tea[[category:Drinks]][[de:Tee]]", ["Tea"]),
        ("See [[:Category:Tea|teas]] and [[Star Trek: Voyager]].", ["See teas and Star Trek: Voyager."]),
        ("See [http://a.example the site][http://b.example] http://c.example", ["See the site"]),
        ("AT&amp;T &#233; &#xD800;", ["AT&T é ?"]),
        ("== Metals ==\n* tin\n** zinc\n# lead\n: Quoted", ["Metals", "* tin", "* zinc", "* lead", "Quoted"]),
        (
            '{| class="x"\n! Land !! City\n|-\n| style="a" | [[Peru]] || Lima\n|}',
            ["Land", "City", "Peru", "Lima"],
        ),
        ("{|\n| Peru\n{{end table}}", ["Peru"]),
        ("<small>Peru</small><br>Chile\n<li>Laos", ["Peru", "Chile", "Laos"]),
        ("<nowiki>[[literal]]</nowiki>", ["[[literal]]"]),
    ],
)
def test_only_visible_text_is_extracted(wikitext, expected_lines):
    assert extract_lines(wikitext) == expected_lines


def test_table_longer_than_a_fragment_gives_exactly_its_cells():
    names = [f"Town {index}" for index in range(3 * MAX_FRAGMENT_CONSTRUCTS)]
    rows = "".join(f'|-\n| align="left" | [[{name}]]\n' for name in names)
    assert extract_lines(f"{{|\n{rows}|}}\nEnd") == [*names, "End"]


def test_template_longer_than_a_fragment_is_removed():
    assert extract_lines("{{Infobox\n" + "| a = b\n" * FRAGMENT_LENGTH + "}}Tea") == ["Tea"]


@pytest.mark.parametrize("opener", ["{{a|", "[[a|", "<b>", "<ref>", "[http://a "])
def test_text_after_many_unclosed_constructs_is_kept(opener):
    assert extract_lines(opener * 10 * MAX_OPEN_CONSTRUCTS + "\n[[Honda]] wins")[-1] == "Honda wins"
