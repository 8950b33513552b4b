import pytest

import ilk
from tests.synthetic_corpus import CLASS_MEMBERS


def get_names(entities):
    return [entity.name for entity in entities]


@pytest.mark.parametrize("class_name", ["car", "motorcycle", "fruit", "state", "company"])
def test_remaining_class_members_rank_first(corpus, class_name):
    seeds = CLASS_MEMBERS[class_name][:3]
    expected_names = CLASS_MEMBERS[class_name][3:]
    assert set(get_names(corpus.expand(seeds).entities[: len(expected_names)])) == set(expected_names)


def test_accepted_entities_are_exactly_the_class(corpus):
    assert set(get_names(corpus.expand(CLASS_MEMBERS["fruit"][:3]).accepted)) == set(
        CLASS_MEMBERS["fruit"][3:]
    )


def test_expansion_has_label_and_attributes(corpus):
    fruits = corpus.expand(CLASS_MEMBERS["fruit"][:3])
    assert fruits.label == "fruits"
    assert {"juice", "ripe", "slice"} & {attribute.lower() for attribute in fruits.attributes}


def test_every_entity_has_score_round_and_evidence(corpus, synthetic_file):
    text = synthetic_file.read_text()
    for entity in corpus.expand(["Honda", "Toyota", "Ford"], top=10).entities:
        assert 0 < entity.score <= 1
        assert entity.round >= 1
        assert len(entity.evidence) == 2
        for snippet in entity.evidence:
            (line,) = (line for line in text.splitlines() if f'"{snippet.document_id}"' in line)
            assert snippet.text in line
            assert snippet.text[snippet.start : snippet.end] == entity.name


@pytest.mark.parametrize(
    ("seed", "expected_name"),
    [
        ("united_states", "United States"),
        ("UNITED STATES", "United States"),
        ("the  United States", "United States"),
        ("toyotas", "Toyota"),
        ("Toyota’s", "Toyota"),
        ("Ｔｏｙｏｔａ", "Toyota"),
        ("Škoda", "Skoda"),
        ("cherries", "cherry"),
        ("alfa-romeo", "Alfa Romeo"),
    ],
)
def test_seed_spelling_variants_resolve_to_the_term(corpus, seed, expected_name):
    assert corpus.expand(seed, top=1).seeds == [expected_name]


def test_other_seeds_disambiguate_a_homograph(corpus):
    assert corpus.expand(["APPLE", "GOOGLE", "INTEL"]).seeds[0] == "Apple"
    assert corpus.expand(["Apple", "Banana", "Mango"]).seeds[0] == "apple"


def test_unknown_seed_is_reported_and_known_seeds_are_expanded(corpus):
    cars = corpus.expand(["Honda", "Toyta", "Ford"])
    assert cars.unknown_seeds == ["Toyta"]
    assert cars.unknown[0].suggestions[0] == "Toyota"
    assert "Nissan" in get_names(cars.accepted)


def test_only_unknown_seeds_raises_with_a_suggestion(corpus):
    with pytest.raises(ilk.IlkError, match=r'"Toyta" is not a term of this corpus\. Did you mean "Toyota"\?'):
        corpus.expand("Toyta")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"seeds": []}, "at least one seed"),
        ({"seeds": [" "]}, "at least one seed"),
        ({"seeds": ["Honda"], "top": 0}, "top must be"),
        ({"seeds": ["Honda"], "evidence": -1}, "evidence must be"),
        ({"seeds": ["Honda"], "method": "magic"}, "no method"),
        ({"seeds": ["Honda"], "negatives": ["HONDA"]}, "both a seed and a negative"),
        ({"seeds": ["x" * 201]}, "limit of 200"),
        ({"seeds": [3]}, "malformed"),
    ],
)
def test_invalid_argument_raises_with_its_reason(corpus, arguments, expected_message):
    with pytest.raises(ilk.IlkError, match=expected_message):
        corpus.expand(**arguments)
