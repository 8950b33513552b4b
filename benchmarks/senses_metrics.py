"""MnDCG@10: how well the returned classes of a term match its gold classes."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from ilk.arrays import FloatArray
from ilk.evaluation.suite import make_name_key

RANK_CUTOFF = 10
EXTRA_CLASS_PENALTY = 0.5  # relative to a missed class
_DISCOUNTS = 1 / np.log2(np.arange(RANK_CUTOFF) + 2)


def compute_ndcg(ranked_names: Iterable[str], member_ids: Mapping[str, int], query_term: str) -> float:
    """Return the nDCG@10 of `ranked_names`. `member_ids` maps each name key of the gold class to its member.

    The query term, and any further name of a member that is already ranked, is skipped.
    """
    query_member = member_ids.get(make_name_key(query_term))
    seen_members = set() if query_member is None else {query_member}
    relevant_count = len(set(member_ids.values()) - seen_members)
    gains = []
    for name in ranked_names:
        member = member_ids.get(make_name_key(name))
        if member is None:
            gains.append(0)
        elif member not in seen_members:
            gains.append(1)
            seen_members.add(member)
    gains = gains[:RANK_CUTOFF]
    return float(_DISCOUNTS[: len(gains)] @ gains / _DISCOUNTS[:relevant_count].sum())


def compute_mndcg(ndcg_matrix: FloatArray) -> float:
    """Return the mean nDCG under the optimal assignment. `ndcg_matrix` is (gold, returned) classes."""
    gold_count, returned_count = ndcg_matrix.shape
    assignment = linear_sum_assignment(ndcg_matrix, maximize=True)
    extra_count = max(returned_count - gold_count, 0)
    return ndcg_matrix[assignment].sum() / (gold_count + EXTRA_CLASS_PENALTY * extra_count)
