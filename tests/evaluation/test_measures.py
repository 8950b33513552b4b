from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from ilk.evaluation.measures import Result, compute_mndcg, compute_ndcg, compute_ranking_metrics
from ilk.evaluation.suite import GoldLabels

LETTER_LABELS = GoldLabels([["a", "alpha"], ["b", "beta"], ["c"], ["d"], ["e"]])


def test_ranking_metrics_match_worked_example():
    results = [
        Result("B", accepted=True),
        Result("Alpha", accepted=True),  # an alias of the seed
        Result("x", accepted=True),
        Result("beta"),  # an alias of the first result
        Result("c", aliases=["d"]),
    ]
    expected = {
        "map": (1 + 2 / 3) / 4,
        "precision_at_50": 2 / 4,
        "recall": 2 / 4,
        "precision": 1 / 2,
        "f1": 2 / 6,
        "best_cut_f1": 4 / 7,
        "split": 2 / 50,
        "joined": 1 / 50,
    }
    assert compute_ranking_metrics(results, LETTER_LABELS, ["a"]) == pytest.approx(expected)


def test_empty_ranking_scores_zero():
    assert set(compute_ranking_metrics([], LETTER_LABELS, ["a"]).values()) == {0}


def test_duplicate_result_is_incorrect_and_shared_name_matches_either_member():
    gold_labels = GoldLabels([["Congo", "DRC"], ["Congo"], ["Chad"]])
    assert gold_labels.compute_gains(["DRC", "Congo", "Chad", "Chad"], []) == {0: 1, 1: 1, 2: 1, 3: 0}


@given(st.lists(st.booleans(), min_size=1, max_size=50).filter(any))
def test_average_precision_matches_scikit_learn(is_relevant):
    gold_labels = GoldLabels([[str(index)] for index in np.flatnonzero(is_relevant)])
    results = [Result(str(index)) for index in range(len(is_relevant))]
    expected = average_precision_score(is_relevant, -np.arange(len(is_relevant)))
    assert compute_ranking_metrics(results, gold_labels, [])["map"] == pytest.approx(expected)


def test_ndcg_gives_half_gain_to_fair_members_and_none_to_bad_results():
    gold_labels = GoldLabels([["gold"], ["iron"]], fair=[["brass"]])
    assert compute_ndcg(["iron", "brass"], gold_labels, "gold") == pytest.approx(1)
    expected = (0.5 / log2(3) + 1 / 2) / (1 + 0.5 / log2(3))
    assert compute_ndcg(["metal", "brass", "iron"], gold_labels, "gold") == pytest.approx(expected)


def test_mndcg_uses_optimal_assignment():
    assert compute_mndcg(np.array([[0.9, 0.8], [0.7, 0.0]])) == pytest.approx(0.75)
    assert compute_mndcg(np.array([[0.9, 0.8]])) == pytest.approx(0.9 / 1.5)
    assert compute_mndcg(np.array([[0.9], [0.8]])) == pytest.approx(0.45)
    assert compute_mndcg(np.zeros((2, 0))) == 0
