"""Property tests of term and list extraction on arbitrary text."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import ilk
from ilk.languages.name_normalization import normalize_name
from ilk.parsers.document import Document

NAMES = [
    "Honda",
    "Škoda",
    "Ｆｉａｔ",
    "İzmir",
    "Große Straße",
    "Cafe\u0301",
    "ﬁat",
    "Москва",
    "C++",
    "iPhone 14",
]
SEPARATORS = [
    ", ",
    ", ",
    " and ",
    " und ",
    " ",
    ". ",
    "\n",
    "\n\n",
    " (",
    ") ",
    "/",
    " of ",
    "'s ",
    " 🚗 ",
    "™ ",
    "\xa0",
]
# A fraction such as ½ is excluded: it is one character but several tokens, with no offset between them.
CHARACTERS = st.characters(codec="utf-8", exclude_categories=["No"])
WORDS = st.one_of(st.sampled_from(NAMES), st.sampled_from(NAMES), st.text(CHARACTERS, max_size=5))
TEXTS = st.lists(st.tuples(WORDS, st.sampled_from(SEPARATORS)).map("".join), max_size=25).map("".join)
MARKDOWN_SYNTAX = st.sampled_from(["\n", "\n- ", "\n  * ", "\n1. ", "|", "\n-|-\n", "# ", "```"])


def normalize_document(text):
    return normalize_name("".join(Document("", text).parse().lines))


@pytest.mark.parametrize("language", ["en", "de"])
@settings(max_examples=6, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.lists(TEXTS, min_size=5, max_size=20))
def test_evidence_and_list_items_occur_in_the_source_text(build_test_index, language, texts):
    records = [
        {"id": str(index), "text": text} for index, text in enumerate([*texts, "Honda, Ford, Saab, Volvo"])
    ]
    corpus = ilk.open(build_test_index(records, language=language, workers=1))
    text_by_id = {record["id"]: normalize_document(record["text"]) for record in records}
    entities = corpus.expand("Honda", top=500, evidence=3).entities
    assert entities
    for entity in entities:
        spellings = [entity.name, *entity.aliases]
        for snippet in entity.evidence:
            assert normalize_name(snippet.text.strip("…")) in text_by_id[snippet.document_id]
            mention = normalize_name(snippet.text[snippet.start : snippet.end])
            assert mention in map(normalize_name, [*spellings, *entity.name.split()])
            assert mention
    entity_names = {normalize_name(name) for entity in entities for name in (entity.name, *entity.aliases)}
    for raw_list in corpus.lists("Saab"):
        assert set(map(normalize_name, raw_list.items)) <= entity_names | {"honda"}


@given(st.lists(st.one_of(MARKDOWN_SYNTAX, WORDS)))
def test_markdown_list_items_occur_in_the_parsed_lines(fragments):
    document = Document("", "".join(fragments), markup="markdown").parse()
    for markup_list in document.lists:
        assert len(markup_list.items) > 1
        assert all(any(item in line for line in document.lines) for item in markup_list.items)
