"""Typed names resolve together, and never to a part of themselves."""

import numpy as np
import pytest

import ilk
from ilk.errors import NotFoundError
from ilk.services.retrieval.name_resolution import select_coherent_candidates
from ilk.sets.term_lookup import resolve_canonical_name
from ilk.storage.index_directory import IndexDirectory
from ilk.text_index.lexicon import Lexicon
from tests.synthetic_corpus import generate_documents, write_corpus

PHRASE = "rust on a Mazda"


@pytest.fixture(scope="module")
def index_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("resolution")
    texts = [*generate_documents(200), f"We found {PHRASE} today.", "We saw the Ohio Comets play."]
    ilk.build(write_corpus(directory / "in.jsonl", texts), directory / "index")
    return directory / "index"


@pytest.fixture(scope="module")
def corpus(index_directory):
    return ilk.open(index_directory)


def test_phrase_that_is_not_a_term_is_an_unknown_seed(corpus):
    expansion = corpus.expand([PHRASE, "Honda", "Ford", "Toyota"])
    assert expansion.seeds == ["Honda", "Ford", "Toyota"]
    assert expansion.unknown_seeds == [PHRASE]
    assert expansion.odd_seeds == []


def test_phrase_in_the_text_guides_the_ranking(corpus):
    expansion = corpus.expand("on a Mazda")
    assert expansion.seeds == []
    assert "Honda" in [entity.name for entity in expansion.entities[:15]]


def test_phrase_that_the_text_lacks_is_an_error(corpus):
    with pytest.raises(NotFoundError, match="frost on a Mazda"):
        corpus.expand("frost on a Mazda")


def test_phrase_as_a_negative_does_not_reject_its_words(corpus):
    expansion = corpus.expand(["Honda", "Mazda"], negatives=["on a Mazda"])
    assert [unknown.name for unknown in expansion.unknown] == ["on a Mazda"]


def test_set_keeps_a_phrase_whole(corpus):
    assert resolve_canonical_name(corpus, PHRASE, ["Honda"]) == PHRASE
    with pytest.raises(NotFoundError):
        resolve_canonical_name(corpus, "frost on a Mazda", ["Honda"])


def test_terms_are_found_by_their_last_word(index_directory):
    lexicon = Lexicon(IndexDirectory(index_directory).open_version())
    assert list(map(lexicon.get_name, lexicon.find_terms_ending_with("Comets", 3))) == ["Ohio Comets"]
    assert lexicon.find_terms_ending_with("Comet", 3) == []


def test_ambiguous_names_select_their_shared_topic():
    # Each name's preferred candidate has a topic of its own, and its other candidate has topic 3.
    vectors = np.eye(4, dtype=np.float32)[[0, 3, 1, 3, 2, 3]]
    priors = np.tile([0.1, 0.0], 3)
    assert select_coherent_candidates(np.repeat([0, 1, 2], 2), vectors, priors).tolist() == [1, 3, 5]
