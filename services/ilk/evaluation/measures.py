"""The metrics of one reply. docs/evaluate.md defines each of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ilk.arrays import FloatArray
from ilk.evaluation.suite import GoldLabels

RANKING_CUTOFF = 50  # the k of MAP@k and precision@k
NDCG_CUTOFF = 10  # the k of nDCG@k
_RANK_DISCOUNTS = 1 / np.log2(np.arange(NDCG_CUTOFF) + 2)

type Metrics = dict[str, float]


class Result(NamedTuple):
    """One entity of a ranking. `accepted` says whether the system places it in the class."""

    name: str
    aliases: Sequence[str] = ()
    accepted: bool = False


def compute_ranking_metrics(
    results: Sequence[Result], gold_labels: GoldLabels, query_names: Sequence[str]
) -> Metrics:
    """Return the metrics of a ranking, or an empty dict if `query_names` leaves no member to find."""
    relevant_count = len(gold_labels.compute_ideal_gains(query_names))
    if not relevant_count:
        return {}
    gains_by_index = gold_labels.compute_gains([result.name for result in results], query_names)

    # These arrays leave out the skipped results, which have no gain.
    gains = np.array(list(gains_by_index.values()))
    is_accepted = np.array([results[index].accepted for index in gains_by_index], bool)
    cumulative_gains = np.cumsum(gains)
    ranks = np.arange(len(gains)) + 1

    cutoff = min(RANKING_CUTOFF, relevant_count)
    accepted_count = is_accepted.sum()
    true_positive_count = gains[is_accepted].sum()
    top_results = results[:RANKING_CUTOFF]
    skipped_count = sum(index not in gains_by_index for index in range(len(top_results)))
    wrongly_merged_count = sum(
        gold_labels.spans_multiple_members([result.name, *result.aliases]) for result in top_results
    )
    metrics = {
        "map": (gains * cumulative_gains / ranks)[:RANKING_CUTOFF].sum() / cutoff,
        "precision_at_50": gains[:cutoff].sum() / cutoff,
        "recall": gains.sum() / relevant_count,
        "precision": true_positive_count / max(accepted_count, 1),
        "f1": 2 * true_positive_count / (accepted_count + relevant_count),
        "best_cut_f1": (2 * cumulative_gains / (ranks + relevant_count)).max(initial=0),
        "split": skipped_count / RANKING_CUTOFF,
        "joined": wrongly_merged_count / RANKING_CUTOFF,
    }
    return {name: float(value) for name, value in metrics.items()}


def _compute_dcg(gains: list[float]) -> float:
    return float(_RANK_DISCOUNTS[: len(gains)] @ np.array(gains[:NDCG_CUTOFF]))


def compute_ndcg(result_names: Sequence[str], gold_labels: GoldLabels, term: str) -> float:
    """Return the nDCG@10 of one returned class against one true class. The query `term` is skipped."""
    gains = gold_labels.compute_gains(result_names, [term])
    ideal_dcg = _compute_dcg(gold_labels.compute_ideal_gains([term]))
    return _compute_dcg(list(gains.values())) / (ideal_dcg or 1)


def compute_mndcg(ndcg_matrix: FloatArray) -> float:
    """Return the mean nDCG under the best one-to-one assignment of returned classes to true classes.

    ndcg_matrix is (true_count, returned_count). Each surplus returned class counts as half a miss.
    """
    # The import takes half a second, which only the senses task should pay.
    from scipy.optimize import linear_sum_assignment

    true_count, returned_count = ndcg_matrix.shape
    surplus_count = max(returned_count - true_count, 0)
    assigned_scores = ndcg_matrix[linear_sum_assignment(ndcg_matrix, maximize=True)]
    return float(assigned_scores.sum() / (true_count + surplus_count / 2))
