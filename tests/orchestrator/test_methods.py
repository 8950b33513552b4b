import random
from itertools import product

import numpy as np
import pytest

import ilk
from ilk.orchestrator.bootstrapping_method import Tuples, find_negative_tuples, sum_entity_scores
from ilk.v1.expansion_pb2 import RoundState
from tests.synthetic_corpus import CLASS_MEMBERS, TOPIC_WORDS, generate_documents

CARS, MOTORCYCLES = CLASS_MEMBERS["car"], CLASS_MEMBERS["motorcycle"]


def get_names(entities):
    return {entity.name for entity in entities}


@pytest.fixture(scope="module")
def coarse_corpus(tmp_path_factory, synthetic_file):
    """With four topics for six classes, cars and motorcycles share one."""
    return ilk.build(synthetic_file, tmp_path_factory.mktemp("coarse") / "index", topics=4)


def expand_as_in_paper(corpus, method, **options):
    negatives = {"handlebar": MOTORCYCLES[:2]}
    return corpus.expand(
        CARS[:3], attributes=["engine", "dealer"], negative_classes=negatives, method=method, **options
    )


def test_ium_separates_what_um_mixes(coarse_corpus):
    mixed = get_names(expand_as_in_paper(coarse_corpus, "um").accepted)
    separated = get_names(expand_as_in_paper(coarse_corpus, "ium").accepted)
    assert mixed >= set(MOTORCYCLES[2:])
    assert not separated & set(MOTORCYCLES)
    assert separated >= set(CARS[3:])


def test_the_reply_shows_the_topics_of_the_refit(coarse_corpus):
    topics = expand_as_in_paper(coarse_corpus, "ium").topics
    assert [topic.role for topic in topics] == ["parent", "class", "not handlebar", "free", "free", "free"]
    assert set(topics[2].words) <= {*MOTORCYCLES, *TOPIC_WORDS["motorcycle"].split(), "motorcycles"}


@pytest.mark.parametrize("method", ["lda", "um", "um-negatives", "ium"])
def test_rounds_and_entities_a_round_are_options(corpus, method):
    expansion = expand_as_in_paper(corpus, method, rounds=2, per_round=3)
    assert [entity.round for entity in expansion.accepted] == [1, 1, 1, 2, 2, 2]
    assert get_names(expansion.accepted) <= {*CARS, *MOTORCYCLES}
    assert not expansion.rivals


def test_the_papers_methods_find_attributes_when_given_none(corpus):
    expansion = corpus.expand(CLASS_MEMBERS["company"][:3], method="lda", rounds=1, per_round=5)
    assert expansion.attributes
    assert len(get_names(expansion.accepted) & set(CLASS_MEMBERS["company"])) == 5


def test_negative_tuples_follow_the_papers_formula():
    seed, negative, other, attribute, label = 1, 2, 3, 8, 9
    pairs = np.array([(entity, word) for entity in (seed, negative, other) for word in (attribute, label)])
    state = RoundState(
        query={"members": [seed], "negatives": [negative], "negative_classes": [{"label": label}]}
    )
    rows = find_negative_tuples(Tuples(pairs[:, 0], pairs[:, 1], None, None), state)
    assert pairs[rows].tolist() == [[negative, attribute], [negative, label], [other, label]]


def test_an_entitys_score_is_the_sum_over_its_attributes():
    assert sum_entity_scores(np.array([4, 7]), np.array([4, 7, 4]), np.array([0.5, 1.0, -2.0])).tolist() == [
        -1.5,
        1.0,
    ]


def test_a_negative_removes_its_whole_class(build_test_index):
    rng = random.Random(0)
    lists = (rng.sample(CARS + MOTORCYCLES, 4) for _ in range(150))
    corpus = ilk.open(
        build_test_index(
            [*generate_documents(), *("We compared {}, {}, {} and {}.".format(*row) for row in lists)]
        )
    )
    assert get_names(corpus.expand(CARS[:3]).accepted) & set(MOTORCYCLES[1:])
    assert get_names(corpus.expand(CARS[:3], negatives=MOTORCYCLES[0]).accepted) == set(CARS[3:])


def test_a_negative_without_a_class_gets_one(corpus):
    roles = [topic.role for topic in corpus.expand(CARS[:3], negatives=MOTORCYCLES[:2]).topics]
    assert roles[2] == "not motorcycles"


def test_an_excluded_name_does_not_change_the_ranking(corpus):
    before = corpus.expand(CARS[:3], top=20).entities
    assert corpus.expand(CARS[:3], exclude=before[0].name, top=19).entities == before[1:]


@pytest.fixture(scope="module")
def large_class(tmp_path_factory):
    """A corpus with one class of a thousand names, and those names."""
    syllables = ["ba", "do", "gu", "ka", "lo", "mu", "pa", "ro", "tu", "za"]
    rng = random.Random(0)
    makers = ["".join(parts).title() for parts in product(syllables, repeat=3)]
    parts = f"{TOPIC_WORDS['car']} {TOPIC_WORDS['motorcycle']}".split()
    texts = [f"We saw the {part} of the {name}." for name in makers for part in rng.sample(parts, 3)]
    return ilk.build(texts, tmp_path_factory.mktemp("large") / "index", topics=2), makers


def test_many_seeds_do_not_crowd_out_the_rest_of_their_class(large_class):
    corpus, makers = large_class
    rest = set(makers[::10])
    expansion = corpus.expand([name for name in makers if name not in rest], top=200, evidence=0)
    assert get_names(expansion.entities) >= rest


def test_many_exclusions_leave_the_entities_after_them(large_class):
    corpus, makers = large_class
    ranked = [entity.name for entity in corpus.expand(makers[:3], top=620, evidence=0).entities]
    expansion = corpus.expand(makers[:3], exclude=ranked[:600], top=20, evidence=0)
    assert [entity.name for entity in expansion.entities] == ranked[600:] != []


def test_rival_classes_are_found_without_negatives(corpus):
    rivals = corpus.expand(CARS[:3]).rivals
    assert any(len(set(rival.members) & set(MOTORCYCLES)) >= 4 for rival in rivals)


def test_one_wrong_seed_among_five_is_reported(corpus):
    expansion = corpus.expand([*CARS[:4], "banana"])
    assert expansion.odd_seeds == ["banana"]
    assert get_names(expansion.accepted) == set(CARS[4:])


def test_an_ambiguous_seed_follows_the_others(corpus):
    assert get_names(corpus.expand(["Georgia", "Ohio", "Texas"]).accepted) <= set(CLASS_MEMBERS["state"])
    assert get_names(corpus.expand(["Georgia", "Peru", "Kenya"]).accepted) <= set(CLASS_MEMBERS["country"])


def test_one_seed_is_enough(corpus):
    assert get_names(corpus.expand("mango", top=11).entities) == set(CLASS_MEMBERS["fruit"]) - {"mango"}
