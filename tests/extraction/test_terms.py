"""The terms and aliases of a built index."""

import numpy as np
import pytest

import ilk
from ilk.storage.index_directory import IndexDirectory
from ilk.text_index.lexicon import Lexicon
from tests.synthetic_corpus import generate_documents, write_corpus

SIGNATURE = "Sent from the desk of Quentin Zarb, who never sleeps."
LOCATIONS = [
    "shop",
    "office",
    "garden",
    "station",
    "market",
    "harbour",
    "school",
    "museum",
    "hotel",
    "bridge",
]
TEMPLATES = [
    "At the {location} a clerk from the Bank of England read about Ludwig van Beethoven.",
    "The {location} sells the iPhone 14 and also the iPhone 14 Pro. An iPhone 14 is in the {location}.",
    "A sensor in the {location} warns of carbon dioxide. The carbon dioxide in that {location} is high.",
    "The {location} hired General Motors (GM) to help. Later GM left the {location}.",
    "President Barack Obama spoke at the {location}. The {location} thanked Obama for it.",
    "A ship from Trinidad and Tobago is near the {location}.",
    "Two Toyotas stood by the {location}, and the Toyota that we wanted had a good engine and a trunk.",
    "The {location} stores each GIF on disk. A gif from the {location} is small.",
    "Write to sales@example.org or call 555-867-5309 about order AB-2093117{index} at the {location}.",
]


@pytest.fixture(scope="module")
def index_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("terms")
    texts = [
        template.format(location=location, index=index)
        for template in TEMPLATES
        for index, location in enumerate(LOCATIONS)
    ]
    texts += [f"The {location} is shut.\n{SIGNATURE}" for location in LOCATIONS]
    texts += [f"> {SIGNATURE.upper()}\nI agree.", "We also compared Honda, Ford and Zorblax Motors."]
    input_file = write_corpus(directory / "in.jsonl", [*generate_documents(300), *texts])
    ilk.build(input_file, directory / "index")
    return directory / "index"


@pytest.fixture(scope="module")
def lexicon(index_directory):
    return Lexicon(IndexDirectory(index_directory).open_version())


def find_term_id(lexicon, spelling):
    (term_id,) = (term_id for term_id, is_exact in lexicon.find_candidate_terms(spelling).items() if is_exact)
    return term_id


@pytest.mark.parametrize(
    "name",
    [
        "Bank of England",
        "Ludwig van Beethoven",
        "iPhone 14",
        "iPhone 14 Pro",
        "carbon dioxide",
        "Trinidad and Tobago",
        "Barack Obama",
        "Alfa Romeo",
    ],
)
def test_phrase_is_a_term(lexicon, name):
    assert lexicon.get_name(find_term_id(lexicon, name)) == name


@pytest.mark.parametrize(
    "spellings", [("General Motors", "GM"), ("Barack Obama", "Obama"), ("Toyota", "Toyotas"), ("GIF", "gif")]
)
def test_aliases_are_one_term(lexicon, spellings):
    assert set(lexicon.get_spellings(np.array([find_term_id(lexicon, spellings[0])]))[0]) >= set(spellings)


@pytest.mark.parametrize(
    "names", [("Apple", "apple"), ("iPhone 14", "iPhone 14 Pro"), ("Virginia", "West Virginia")]
)
def test_different_entities_are_different_terms(lexicon, names):
    assert find_term_id(lexicon, names[0]) != find_term_id(lexicon, names[1])


def test_addresses_and_identifiers_are_not_terms(lexicon):
    names = " ".join(lexicon.get_name(term_id) for term_id in range(len(lexicon.term_counts)))
    assert not [substring for substring in ("example", "@", "5309", "2093117") if substring in names]


def test_duplicate_sentences_count_once(lexicon):
    assert lexicon.term_counts[find_term_id(lexicon, "Quentin Zarb")] == 1


def test_seed_with_one_occurrence_finds_its_class(index_directory):
    expansion = ilk.open(index_directory).expand("zorblax motors", top=5)
    assert expansion.seeds == ["Zorblax Motors"]
    assert {"Honda", "Ford"} <= {entity.name for entity in expansion.entities}


def test_prefix_completion_ignores_case_and_spaces(lexicon):
    assert [lexicon.get_name(term_id) for term_id in lexicon.complete_prefix("alfaro", 5)] == ["Alfa Romeo"]


def test_improbable_phrase_is_completed_only_when_typed_in_full(lexicon):
    names = map(lexicon.get_name, range(len(lexicon.term_counts)))
    fragment = next(name for name in names if " because " in name or " with a " in name)
    term_id = find_term_id(lexicon, fragment)
    assert term_id not in lexicon.complete_prefix(fragment[:-1], 100)
    assert term_id in lexicon.complete_prefix(fragment, 100)


def test_japanese_end_to_end(build_test_index):
    makers = ["ソニー", "シャープ", "東芝", "パナソニック", "富士通", "日立"]
    other_makers = makers[1:] + makers[:2]
    products = ["テレビ"] * 6 + ["カメラ"] * 6 + ["冷蔵庫"] * 6
    fruits = ["バナナ", "メロン", "桃", "梨"]
    texts = [
        f"{maker}が新しい{product}を発表した。{maker}や{other_maker}などのメーカーが競う。"
        for maker, other_maker, product in zip(makers * 3, other_makers * 3, products, strict=False)
    ]
    texts += [f"{meal}に甘い{fruit}を食べた。" for fruit in fruits for meal in ("朝食", "昼食", "夕食")]
    expansion = ilk.open(build_test_index(texts)).expand(makers[:3])
    assert {entity.name for entity in expansion.entities[:3]} == set(makers[3:])
    assert expansion.label == "メーカー"


def test_spacy_pipeline_provides_the_tags(build_test_index, tmp_path):
    import spacy

    pipeline = spacy.blank("en")
    pipeline.add_pipe("attribute_ruler").add([[{"ORTH": "Honda"}]], {"POS": "PROPN"})
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": "Honda"}])
    pipeline.to_disk(tmp_path / "pipeline")
    index_directory = build_test_index(generate_documents(30), spacy=str(tmp_path / "pipeline"))
    version = IndexDirectory(index_directory).open_version()
    tag_id = version.load_array("symbol.tags")[find_term_id(Lexicon(version), "Honda")]
    assert version.load_strings("tag_names").get_string(tag_id) == "PROPN|ORG"
