"""Abbreviations, regional spellings, plurals and short names in a built index."""

import numpy as np
import pytest

import ilk
from ilk.storage.index_directory import IndexDirectory
from ilk.text_index.lexicon import Lexicon
from tests.synthetic_corpus import generate_documents, write_corpus

TOWNS = ["Leeds", "Derby", "Exeter", "Bath", "Dover", "Hull", "Luton", "Truro", "Ely", "Ripon"]
TEMPLATES = [
    "In {town} the jaguar hunts deer in the forest. A Puma is in the forest near {town}.",
    "Wardens in {town} saw a Puma with a deer as prey. The forest of {town} shelters its cubs.",
    "Shoes by Puma Corporation sell in {town} shops. Runners in {town} buy Puma shoes and socks.",
    "The baker in {town} met Roger and sold bread. The baker in {town} thanked Rogers for the bread.",
    "The donors in {town} were Rh- last year. The clinic in {town} tests Rh in all donors.",
]
TEXTS = [
    *(template.format(town=town) for template in TEMPLATES for town in TOWNS),
    "We cut the total cost of ownership (TCO) by half.",
    "we measured the mean time between failures (mtbf) again.",
    "They bought a UPS (uninterruptible power supply) for the rack.",
    "The pipe is made of polyvinyl chloride (PVC, grey) and glue.",
    "The office bought a personal computer (PC) for me.",
    "My personal computer (PC) is slow.",
    "A police constable (PC) knocked. The PC then left.",
    "The vapour rose from the kettle.",
    "Some vapor left the boiler.",
]


@pytest.fixture(scope="module")
def lexicon(tmp_path_factory):
    directory = tmp_path_factory.mktemp("aliases")
    ilk.build(write_corpus(directory / "in.jsonl", [*generate_documents(200), *TEXTS]), directory / "index")
    return Lexicon(IndexDirectory(directory / "index").open_version())


def find_term_id(lexicon, spelling):
    (term_id,) = (term_id for term_id, is_exact in lexicon.find_candidate_terms(spelling).items() if is_exact)
    return term_id


@pytest.mark.parametrize(
    ("name", "alias"),
    [
        ("total cost of ownership", "TCO"),
        ("mean time between failures", "mtbf"),
        ("uninterruptible power supply", "UPS"),
        ("polyvinyl chloride", "PVC"),
        ("personal computer", "PC"),
        ("vapour", "vapor"),
    ],
)
def test_aliases_are_one_term(lexicon, name, alias):
    assert find_term_id(lexicon, name) == find_term_id(lexicon, alias)


@pytest.mark.parametrize(
    ("name", "other_name"),
    [
        ("police constable", "personal computer"),
        ("Puma Corporation", "Puma"),
        ("Rogers", "Roger"),
        ("Rh-", "Rh"),
    ],
)
def test_different_entities_are_never_merged(lexicon, name, other_name):
    term_id = find_term_id(lexicon, name)
    other_term_id = find_term_id(lexicon, other_name)
    assert term_id != other_term_id
    shorter_terms, _ = lexicon.shorter_terms.gather_rows(np.array([term_id]))
    assert other_term_id not in shorter_terms
