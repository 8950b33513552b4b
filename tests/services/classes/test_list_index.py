import numpy as np
import pytest

import ilk
from ilk.parsers.parsed_document import ListPattern
from ilk.services.classes.baselines import compute_item_similarity
from ilk.services.classes.list_index import ListIndex
from ilk.services.classes.options import PATTERN_NAMES
from ilk.services.classes.raw_lists import PATTERN_WEIGHTS
from ilk.storage.index_directory import IndexDirectory
from tests.synthetic_corpus import write_corpus


def make_page(host, items, path=""):
    return {"url": f"https://{host}/{path}", "html": "<h2>Metals</h2><ul><li>" + "<li>".join(items)}


def resolve_items(list_index, names):
    return list_index.entry_items[[list_index.resolve_entry(name) for name in names]]


METALS = ["Tin", "Zinc", "Lead"]
SPAM = ["Casino", "Poker", "Bingo"]
METAL_SITE_COUNT = 6
SPAM_PAGE_COUNT = 60
RECORDS = [
    *(make_page(f"site{index}.example", METALS) for index in range(METAL_SITE_COUNT)),
    *(make_page("www.site0.example", METALS[::-1], f"copy{index}") for index in range(3)),
    *(make_page("spam.example", ["Tin", *SPAM, f"Offer{index}"], index) for index in range(SPAM_PAGE_COUNT)),
    *({"id": f"note{index}", "markdown": "- Oak\n- Elm\n- Out of the Blue"} for index in range(3)),
    {"id": "prose", "text": "The yard has trees such as Oak, Birch and Larch."},
    {"items": ["Lead", "LEAD", "Cobalt"], "heading": "Ores"},
]


@pytest.fixture(scope="module")
def index_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("web")
    ilk.build(write_corpus(directory / "web.jsonl", RECORDS), directory / "web")
    return directory / "web"


def test_duplicate_lists_count_once_and_duplicate_lines_keep_their_items(index_path):
    hosts = [f"site{index}.example" for index in range(METAL_SITE_COUNT)]
    expected = [ilk.RawList(METALS, "ul", host, f"https://{host}/", "Metals") for host in hosts]
    assert list(ilk.open(index_path).lists("zinc")) == expected


def test_document_without_url_is_its_own_domain(index_path):
    assert list(ilk.open(index_path).lists("Oak")) == [
        ilk.RawList(["Oak", "Elm", "Out of the Blue"], "markdown", "note0", "note0", ""),
        ilk.RawList(["Oak", "Birch", "Larch"], "series", "prose", "prose", "trees"),
    ]


def test_item_that_is_not_a_term_has_senses(index_path):
    (sense,) = ilk.open(index_path).senses("out of the blue", method="lda").classes
    assert {member.name for member in sense.members} == {"Oak", "Elm"}


def test_imported_list_has_each_item_once(index_path):
    (raw_list,) = ilk.open(index_path).lists("Cobalt")
    assert (raw_list.items, raw_list.pattern, raw_list.heading) == (["Lead", "Cobalt"], "imported", "Ores")


def test_every_pattern_has_a_distinct_name():
    assert len({PATTERN_NAMES[pattern] for pattern in ListPattern}) == len(ListPattern)


@pytest.mark.parametrize("pattern_weights", [{}, {"ul": 2.0}])
def test_item_similarity_matches_the_formula(index_path, pattern_weights):
    list_index = IndexDirectory(index_path).open_version().get_component(ListIndex)
    items = resolve_items(list_index, ["Tin", "Zinc", "Poker"])
    weight = pattern_weights.get("ul", PATTERN_WEIGHTS[ListPattern.UL])
    tin_zinc = METAL_SITE_COUNT * np.log1p(weight)
    tin_poker = np.log1p(SPAM_PAGE_COUNT * weight)
    expected = [[0, tin_zinc, tin_poker], [tin_zinc, 0, 0], [tin_poker, 0, 0]]
    np.testing.assert_allclose(
        compute_item_similarity(list_index, items, pattern_weights), expected, rtol=1e-3
    )

    cosines = list_index.compute_cooccurrence_cosines(items, 3)
    np.testing.assert_allclose(cosines, cosines.T, atol=1e-6)
    np.testing.assert_allclose(cosines.diagonal(), 1, atol=1e-5)
    assert not list_index.item_scratch.any()


def test_item_in_one_list_has_colisted_items_without_a_stored_row(index_path):
    version = IndexDirectory(index_path).open_version()
    list_index = version.get_component(ListIndex)
    elm, *other_items = resolve_items(list_index, ["Elm", "Oak", "Out of the Blue"])
    assert np.diff(version.load_array("mates.offsets"))[elm] == 0

    table = list_index.get_colisted_items(np.array([elm]))
    assert table.items.tolist() == sorted(other_items)
    np.testing.assert_allclose(table.similarities, np.log1p(PATTERN_WEIGHTS[ListPattern.MARKDOWN]), rtol=1e-6)

    truncated_table = list_index.get_colisted_items(np.array([elm, elm]), max_count=1)
    assert truncated_table.items.tolist() == [min(other_items)] * 2


def test_many_domains_outweigh_many_lists_of_one_domain(index_path):
    corpus = ilk.open(index_path)
    top_members = corpus.senses("Tin").classes[0].members[:2]
    assert {member.name for member in top_members} == {"Zinc", "Lead"}
    assert corpus.expand(["Tin", "Zinc"]).entities[0].name == "Lead"


def test_japanese_page_has_markup_and_sentence_lists(build_test_index):
    script = f"<script>{'var a; ' * 200}</script>"
    body = "<p>私はりんご、みかん、バナナなどの果物が好きです。<ul><li>りんご<li>メロン</ul>"
    corpus = ilk.open(build_test_index([{"html": script + body}]))
    assert [(raw_list.items, raw_list.heading) for raw_list in corpus.lists("りんご")] == [
        (["りんご", "メロン"], ""),
        (["りんご", "みかん", "バナナ"], "果物"),
    ]


def test_corpus_without_lists_gives_a_notice(build_test_index):
    corpus = ilk.open(build_test_index(["The Nile is long."]))
    assert list(corpus.lists("Nile")) == []
    assert "in no list" in corpus.senses("Nile").notice
