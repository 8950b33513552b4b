"""Terms that overlap the token stream."""

import random

import numpy as np
import pytest

import ilk
from ilk.errors import SetupError
from ilk.extraction.overlapping_terms import compute_dominance, find_phrase_mentions
from ilk.extraction.span_detector import Phrases, hash_spans
from ilk.extraction.span_features import CandidateSpans, SpanFeatures
from ilk.extraction.termhood_model import load_termhood_model
from ilk.text_index.tokens import MAX_PHRASE_LENGTH
from tests.synthetic_corpus import generate_documents, write_corpus

TOOLS = ["torque wrench", "socket wrench", "claw hammer", "sledge hammer", "tenon saw", "coping saw"]
TEMPLATES = [
    "we borrowed the {tool} from the {location}.",
    "a {tool} is missing from the {location}, so buy another {head}.",
    "the {location} repaired my {tool} and sent it back.",
]
LOCATIONS = ["shop", "garage", "depot", "school", "farm", "mill"]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("overlapping")
    texts = [
        template.format(tool=tool, head=tool.split()[1], location=location)
        for template in TEMPLATES
        for tool in TOOLS
        for location in LOCATIONS
    ]
    texts += [f"my small torque wrench is in the {location}." for location in LOCATIONS]
    input_file = write_corpus(directory / "in.jsonl", [*generate_documents(200), *texts])
    return ilk.build(input_file, directory / "index")


def test_lowercase_phrases_are_expanded_whole(corpus):
    expansion = corpus.expand(TOOLS[:3], top=5)
    assert list(expansion.seeds) == TOOLS[:3]
    assert set(TOOLS[3:]) <= {entity.name for entity in expansion.entities}


def test_evidence_of_a_phrase_contains_it(corpus):
    (entity,) = (entity for entity in corpus.expand(TOOLS[:3]).entities if entity.name == "tenon saw")
    assert entity.evidence
    assert all("tenon saw" in evidence.text for evidence in entity.evidence)


def test_coordinated_names_are_not_one_term(corpus):
    names = [entity.name for entity in corpus.expand(["Honda", "Toyota"], top=300).entities]
    assert len(names) > 100
    assert not [name for name in names if " and " in name]


@pytest.mark.parametrize("seed", range(20))
def test_phrase_mentions_equal_a_naive_search(seed):
    rng = random.Random(seed)
    word_ids = [0, *rng.choices(range(4), k=200), 0]
    phrases = sorted({tuple(rng.choices(range(1, 4), k=rng.randint(2, 4))) for _ in range(10)})
    words = np.array([phrase + (0,) * (MAX_PHRASE_LENGTH - len(phrase)) for phrase in phrases])
    order = np.argsort(hash_spans(words))

    _, starts, ends = find_phrase_mentions(
        np.array(word_ids), Phrases(hash_spans(words)[order], words[order]), word_count=4
    )

    expected = [
        (start, start + len(phrase))
        for phrase in phrases
        for start in range(len(word_ids))
        if tuple(word_ids[start : start + len(phrase)]) == phrase
    ]
    assert sorted(zip(starts.tolist(), ends.tolist(), strict=True)) == sorted(expected)


def test_dominance_is_relative_to_the_best_overlapping_span():
    spans = CandidateSpans(np.array([1, 1, 2, 4]), np.array([2, 3, 4, 5]), np.zeros(4, np.uint64))
    probabilities = np.array([0.2, 0.8, 0.4, 0.1], np.float32)
    assert compute_dominance(spans, probabilities, token_count=6) == pytest.approx([0.25, 1, 0.5, 1])


def test_model_refuses_other_features():
    model = load_termhood_model()
    features = SpanFeatures(None, ("renamed",), None, model.word_feature_names, None, None)
    with pytest.raises(SetupError, match="trained on other features"):
        model.predict_probabilities(features)
