import random
from concurrent.futures import ThreadPoolExecutor

import pytest

import ilk
from ilk.errors import InvalidRequestError, NotFoundError
from ilk.services.classes.options import METHODS
from tests.synthetic_corpus import CLASS_MEMBERS, generate_documents, write_corpus


def find_gold_class(names):
    """Return the name of the first synthetic class that contains all `names`, or None."""
    names = set(names)
    return next((class_name for class_name, members in CLASS_MEMBERS.items() if names <= set(members)), None)


def find_gold_classes(senses):
    """Return the sorted gold classes of the top six members of each sense."""
    return sorted(
        str(find_gold_class(member.name for member in sense.members[:6])) for sense in senses.classes
    )


@pytest.fixture(scope="module")
def list_corpus(tmp_path_factory):
    """A corpus of imported lists, each with six members of one class."""
    rng = random.Random(0)
    directory = tmp_path_factory.mktemp("lists")
    records = [
        {"items": rng.sample(CLASS_MEMBERS[class_name], 6)} for class_name in ("state", "country") * 60
    ]
    return ilk.build(write_corpus(directory / "lists.jsonl", records), directory / "index")


@pytest.mark.parametrize("method", METHODS)
def test_every_method_separates_states_from_countries(list_corpus, method):
    assert find_gold_classes(list_corpus.senses("Georgia", method=method)) == ["country", "state"]
    assert find_gold_classes(list_corpus.senses("Ohio", method=method)) == ["state"]


def test_fused_method_separates_senses_in_prose(corpus):
    assert find_gold_classes(corpus.senses("Georgia")) == ["country", "state"]


def test_senses_ignore_query_case_and_preserve_member_case(corpus):
    assert find_gold_classes(corpus.senses("APPLE")) == ["company", "fruit"]
    assert find_gold_classes(corpus.senses("Google")) == ["company"]
    assert "Apple" in [member.name for member in corpus.senses("Google").classes[0].members]


def test_sense_has_label_and_supporting_lists(corpus):
    senses = corpus.senses("Georgia", top=4, evidence=2)
    assert {sense.label for sense in senses.classes} == {"countries", "states"}
    for sense in senses.classes:
        assert len(sense.members) == 4
        assert len(sense.lists) == 2 <= sense.domain_count <= sense.list_count < senses.list_count
        for raw_list in sense.lists:
            assert "Georgia" in raw_list.items
            assert find_gold_class(raw_list.items) == find_gold_class(sense.seeds)


def test_expand_starts_from_one_sense(corpus):
    for position, sense in enumerate(corpus.senses("Georgia").classes, 1):
        expected_class = find_gold_class(sense.seeds)
        assert expected_class is not None
        expansion = corpus.expand("Georgia", sense=position, top=5)
        assert find_gold_class(entity.name for entity in expansion.entities) == expected_class
    with pytest.raises(InvalidRequestError, match=r"no sense 3\. It has 1: "):
        corpus.expand("Georgia", sense=3)
    with pytest.raises(InvalidRequestError, match="exactly one term"):
        corpus.expand(["Georgia", "Ohio"], sense=1)


def test_term_in_no_list_gets_a_class_from_its_contexts(build_test_index):
    sentences = [
        sentence for document in generate_documents(seed=1) for sentence in document["text"].split(". ")
    ]
    sentences_without_lists = [
        sentence.replace("mango", "quince")
        for sentence in sentences
        if "mango" in sentence and " and " not in sentence
    ]
    corpus = ilk.open(build_test_index([*generate_documents(), *sentences_without_lists]))
    senses = corpus.senses("quince")
    assert senses.list_count == 0
    assert find_gold_classes(senses) == ["fruit"]
    assert "contexts alone" in senses.notice
    senses = corpus.senses("quince", method="lda")
    assert senses.classes == []
    assert senses.notice == '"quince" is in this corpus but in no list, so it has no classes.'


def test_unknown_term_raises_with_a_suggestion(corpus):
    for run_query in (corpus.senses, corpus.lists):
        with pytest.raises(NotFoundError, match='Did you mean "Georgia"'):
            run_query("Goergia")


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"term": " "}, "Give a term"),
        ({"term": "x" * 201}, "longer than"),
        ({"method": "ium"}, "no method"),
        ({"top": 0}, "top must be"),
        ({"topics": 3}, "fused has no option topics"),
        ({"method": "lda", "topics": 0}, "topics must be"),
        ({"method": "lda", "class_weight": "NaN"}, "class_weight must be"),
        ({"method": "lda", "merge_by": "magic"}, "merge_by must be"),
        ({"method": "lda", "pattern_weights": {"dl": 1}}, "no pattern"),
        ({"method": "lda", "pattern_weights": {"ul": -1}}, "weight must be"),
        ({"k": 5}, "no field"),
    ],
)
def test_invalid_request_raises_with_its_reason(corpus, fields, expected_message):
    with pytest.raises(InvalidRequestError, match=expected_message):
        corpus.senses_request({"term": "Georgia"} | fields)


def test_each_topic_is_a_class_without_postprocessing(corpus):
    assert len(corpus.senses("Ohio", method="lda", min_frequency=1, postprocess=False).classes) == 5
    assert len(corpus.senses("Ohio", method="lda", min_frequency=1).classes) == 1


def test_concurrent_queries_match_sequential_queries(corpus):
    terms = [name for members in CLASS_MEMBERS.values() for name in members]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(corpus.senses, terms)) == list(map(corpus.senses, terms))
