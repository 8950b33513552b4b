import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilk.parsers.html import MAX_DEPTH, MAX_SELECT_OPTIONS, _split_into_fragments, parse_html
from ilk.parsers.parsed_document import MAX_LIST_LENGTH, extract_item_name


def extract_lists(html):
    return [
        (markup_list.pattern.name.lower(), markup_list.heading, markup_list.items)
        for markup_list in parse_html(html).lists
    ]


def test_only_visible_text_is_extracted():
    parsed = parse_html(
        "<title>Fruit &amp; veg</title><style>p{}</style><script>var x</script><!-- no -->"
        "<p>A <b>ri</b>pe\n pear.<p>A plum.<br>A fig."
    )
    assert (parsed.title, parsed.lines) == ("Fruit & veg", ["A ripe pear.", "A plum.", "A fig."])


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<h2>Metals</h2><ul><li>gold<li><a>tin</a> (12)<li>iron: hard</ul>",
            [("ul", "Metals", ["gold", "tin", "iron"])],
        ),
        (
            "<ol><li>Asia<ul><li>Laos<li>Nepal</ul><li>Europe</ol>",
            [("ul", "Asia", ["Laos", "Nepal"]), ("ol", "", ["Asia", "Europe"])],
        ),
        (
            "<label>State:</label><select><option value=''>Choose<option>Ohio<option>Utah</select>",
            [("select", "State", ["Ohio", "Utah"])],
        ),
        (
            "<select><optgroup label=Cats><option>lion<option>lynx</optgroup></select>",
            [("select", "Cats", ["lion", "lynx"])],
        ),
        (
            "<table><tr><th>Land<th>City<th>Size<tr><td rowspan=2>Peru<td>Lima<td>9<tr><td>Cusco<td>1"
            "<tr><td>Chile<td>Arica<td>2</table>",
            [("table", "Land", ["Peru", "Chile"]), ("table", "City", ["Lima", "Cusco", "Arica"])],
        ),
        ("<nav><a>Golf</a> | <a>Polo</a><a><b>Judo</b></a></nav>", [("links", "", ["Golf", "Polo", "Judo"])]),
        ("<p>See <a>this</a>, <a>that</a> and <a>more</a>.", []),
        ("<footer><ul><li>Terms<li>Jobs</ul></footer>", []),
        ("<ul><li><li>one<li>two</div></b></table>", [("ul", "", ["one", "two"])]),
    ],
)
def test_lists(html, expected):
    assert extract_lists(html) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("2. Peru", "Peru"),
        ("U.S.", "U.S."),
        (".NET", ".NET"),
        ("C++ (3)", "C++"),
        ("1,200", ""),
        ("a b " * 9, ""),
    ],
)
def test_extract_item_name(line, expected):
    assert extract_item_name(line) == expected


@pytest.mark.parametrize(
    "start_tags", ["<div>", "<ul><li>", "<b>", "<table><tr><td>", "<span></p>", "<div/>", "<dl><dd>"]
)
def test_deep_nesting_loses_no_text(start_tags):
    assert parse_html("first" + start_tags * 5 * MAX_DEPTH + "<p>last").lines == ["first", "last"]


def test_depth_ignores_tags_in_attributes_comments_and_raw_text():
    for start_tags in ('<div title="</div>">', "<div><!-- </div> -->", "<div><textarea></div></textarea>"):
        assert len(list(_split_into_fragments(start_tags * 3 * MAX_DEPTH))) == 3
    assert len(list(_split_into_fragments("<div><p><br><b></b></div>" * 3 * MAX_DEPTH))) == 1


def test_tags_in_a_script_do_not_split_a_page():
    assert parse_html("<script>" + "a('<div>');" * 5 * MAX_DEPTH + "</script><p>text").lines == ["text"]


@pytest.mark.parametrize(
    ("list_tag", "item_tags"), [("ul", "<li>"), ("select", "<option>"), ("table", "<tr><td>")]
)
def test_long_list_is_split_without_loss(list_tag, item_tags):
    names = [f"item{index}" for index in range(3 * MAX_SELECT_OPTIONS + 50)]
    markup_lists = parse_html(f"<{list_tag}>{item_tags}{item_tags.join(names)}</{list_tag}>").lists
    assert [item for markup_list in markup_lists for item in markup_list.items] == names
    assert max(len(markup_list.items) for markup_list in markup_lists) <= MAX_LIST_LENGTH


TAGS = ["ul", "ol", "li", "table", "tr", "td", "th", "select", "option", "a", "div", "h1", "footer", "svg"]
HTML_TOKENS = [
    *(f"<{tag}>" for tag in TAGS),
    *(f"</{tag}>" for tag in TAGS),
    "x",
    "y z",
    "<",
    "&",
    "<td colspan=²>",
]


@given(st.lists(st.sampled_from(HTML_TOKENS), max_size=60))
def test_list_items_occur_in_the_lines_of_arbitrary_html(tokens):
    parsed = parse_html("".join(tokens))
    for markup_list in parsed.lists:
        assert len(set(markup_list.items)) == len(markup_list.items) > 1
        assert all(any(item in line for line in parsed.lines) for item in markup_list.items)
