import pytest

from ilk.parsers.document import Document
from ilk.parsers.markdown import MAX_INLINE_LENGTH, parse_markdown

MARKDOWN_TEXT = """\
## C#
Some *plain* [text](http://a.example) on snake_case.

- **Asia**: the largest
  1. Laos
  2. Nepal

- [Europe](europe.md)

```
- not
- items
```
Metals
------
* [x] tin
* [ ] zinc

| Land | Size |
|---|--:|
| Peru | 9 |
| Chile | 2 |
"""


def test_lists_and_table_columns():
    assert [
        (markup_list.pattern.name, markup_list.heading, markup_list.items)
        for markup_list in parse_markdown(MARKDOWN_TEXT).lists
    ] == [
        ("MARKDOWN", "Asia", ["Laos", "Nepal"]),
        ("MARKDOWN", "C#", ["Asia", "Europe"]),
        ("MARKDOWN", "Metals", ["tin", "zinc"]),
        ("TABLE", "Land", ["Peru", "Chile"]),
    ]


def test_formatting_and_fenced_code_are_removed():
    text = "\n".join(parse_markdown(MARKDOWN_TEXT).lines)
    assert "Some plain text on snake_case." in text
    assert "items" not in text


def test_front_matter_gives_only_the_title():
    parsed = Document("", '---\ntitle: "Tea"\nlayout: post\n---\nIt is hot.', markup="markdown").parse()
    assert (parsed.title, parsed.lines) == ("Tea", ["It is hot."])


def test_front_matter_may_be_toml_and_does_not_override_a_title():
    markdown = "+++\ntitle = 'Tea'\n+++\nIt is hot."
    assert parse_markdown(markdown).title == "Tea"
    assert parse_markdown(markdown, "Mate").title == "Mate"


@pytest.mark.parametrize(
    ("markdown", "expected_lines"),
    [
        ("<!-- A note\n\nin two paragraphs -->\n\nTea <!-- hidden -->is hot.", ["Tea is hot."]),
        ('The [guide](http://a.example "Kept by Ann (draft)") helps.', ["The guide helps."]),
        ('The [notes][key] help.\n\n[key]: http://a.example "Mirror"', ["The notes help."]),
        ("Call `a * b_c` on ![a *red* cup](cup.png).", ["Call a * b_c on a red cup."]),
        ("2 * 3 \\* 4 &amp; ~~five~~", ["2 * 3 * 4 & five"]),
        ("> Quoted\n> text", ["Quoted\ntext"]),
        ("````\n```\ncode\n```\n````\nTea", ["Tea"]),
        ("!!! note\n\n    Indented prose.", ["!!! note", "Indented prose."]),
        ("<div><script>var x</script><p>Tea</p></div>", ["Tea"]),
        ("| A | B |\n|-|-|\n| a \\| b |", ["A", "B", "a | b", ""]),
    ],
)
def test_only_visible_text_is_extracted(markdown, expected_lines):
    assert parse_markdown(markdown).lines == expected_lines


@pytest.mark.parametrize(
    "markdown",
    [
        "# Languages\n- [Rust][1]\n- Kotlin\n\n[1]: http://a.example",
        "# Languages\n- Rust\n  is on two lines\n\n  and has a second paragraph\n-\n- Kotlin",
        "# Languages\n> 1) Rust\n> 2) Kotlin",
        "# Languages\n<ul><li>Rust<li>Kotlin</ul>",
        "Languages | Year\n-|-\nRust | 2015\nKotlin",
    ],
)
def test_list_syntaxes_give_the_same_items(markdown):
    parsed = parse_markdown(markdown)
    (markup_list,) = parsed.lists
    assert (markup_list.heading, markup_list.items) == ("Languages", ["Rust", "Kotlin"])
    assert [parsed.lines[index] for index in sorted(parsed.item_line_indices)] == ["Rust", "Kotlin"]


def test_paragraph_longer_than_a_chunk_loses_no_text():
    repeat_count = MAX_INLINE_LENGTH // 2
    assert parse_markdown("*hot* teas " * repeat_count).lines == [" ".join(["hot teas"] * repeat_count)]
