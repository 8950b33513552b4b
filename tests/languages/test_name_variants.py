"""Singulars, regional spellings and signs."""

import pytest

from ilk.languages import load_language
from ilk.languages.name_normalization import has_matching_signs
from ilk.languages.regional_spelling import generate_american_spellings, generate_british_spellings

ENGLISH = load_language("en")


@pytest.mark.parametrize(
    ("british", "american"),
    [
        ("oesophagus", "esophagus"),
        ("paediatrics", "pediatrics"),
        ("Labour Party", "Labor Party"),
        ("carbon fibres", "carbon fibers"),
        ("colour analyser", "color analyzer"),
        ("copper sulphate", "copper sulfate"),
        ("defence", "defense"),
    ],
)
def test_regional_spellings_convert_both_ways(british, american):
    assert american in generate_american_spellings(british)
    assert british in generate_british_spellings(american)


@pytest.mark.parametrize("word", ["poet", "four", "tour", "prise", "timbre", "Michael", "filled", "shoes"])
def test_ordinary_word_has_no_american_spelling(word):
    assert generate_american_spellings(word) == []


@pytest.mark.parametrize(
    ("plural", "singular"),
    [("wolves", "wolf"), ("Knives", "Knife"), ("boxes", "box"), ("buses", "bus"), ("women", "woman")],
)
def test_singular_is_generated(plural, singular):
    assert singular in ENGLISH.generate_singulars(plural)


@pytest.mark.parametrize(
    ("word", "other_word"), [("caves", "cafe"), ("serves", "serf"), ("uses", "us"), ("Yemen", "Yeman")]
)
def test_false_singular_is_not_generated(word, other_word):
    assert other_word not in ENGLISH.generate_singulars(word)


@pytest.mark.parametrize(
    ("name", "other_name"), [("Rub#", "Rubies"), ("Cand", "Canies"), ("AIDS", "aid"), ("Peru's", "Perus")]
)
def test_variants_exclude_other_names(name, other_name):
    assert other_name not in ENGLISH.generate_variants(name)


@pytest.mark.parametrize(
    ("typed_name", "spelling", "expected"),
    [
        ("Rh-", "Rh", False),
        ("Rh", "Rh-", False),
        ("rh- donors", "Rh- donors", True),
        ("wifi", "Wi-Fi", True),
        (".NET", "net", False),
        ("Peru's", "Perus", False),
        ("Wendys", "Wendy's", True),
    ],
)
def test_signs_must_match(typed_name, spelling, expected):
    assert has_matching_signs(typed_name, spelling) == expected
