"""The ranker: a small neural network that maps a candidate's features to a probability of membership.

There is one for each round. `training/ranker.py` trains them.
"""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ilk.arrays import FloatArray, IntArray, search_sorted, sigmoid
from ilk.errors import SetupError
from ilk.services.scoring.normalization import NormalizedFeatures

MODEL_FILE = Path(__file__).with_name("ranker.npz")


@lru_cache(64)
def _find_weight_rows(
    input_names: tuple[str, ...], trained_names: tuple[str, ...], ignored_names: tuple[str, ...]
) -> IntArray:
    """Return the index of each of `input_names` in the sorted `trained_names`, or -1 if it is ignored."""
    for name in input_names:
        if name not in trained_names and name not in ignored_names:
            raise SetupError(
                f'The ranker was not trained on the feature "{name}". '
                "Retrain it with `python -m training.ranker CORPORA_DIRECTORY`."
            )
    return search_sorted(np.array(trained_names), np.array(input_names))


class Ranker(NamedTuple):
    """One hidden ReLU layer plus a linear term, which is the last column of the first three arrays.

    A feature that a request lacks, such as one that needs negatives, counts as zero. A feature that the
    ranker was not trained on raises SetupError, unless it is in `ignored_feature_names`.
    """

    feature_names: tuple[str, ...]  # sorted
    query_feature_names: tuple[str, ...]  # sorted
    feature_weights: FloatArray  # (feature_count, hidden_count + 1)
    query_weights: FloatArray  # (query_feature_count, hidden_count + 1)
    bias: FloatArray  # (hidden_count + 1,)
    output_weights: FloatArray  # (hidden_count,)
    # These get weight 0. The early rankers list the refit's features: in training the refit runs only in
    # round 3, but a request with negatives and `rounds` of 1 or 2 runs it earlier.
    ignored_feature_names: tuple[str, ...] = ()

    def predict_probabilities(self, features: NormalizedFeatures) -> FloatArray:
        """Return the probability that each candidate belongs to the class, shape (candidate_count,)."""
        feature_weights = self._gather_weights(self.feature_weights, self.feature_names, features.names)
        query_weights = self._gather_weights(
            self.query_weights, self.query_feature_names, features.query_names
        )
        query_bias = features.query_values @ query_weights + self.bias
        preactivations = feature_weights.T @ features.values
        preactivations += query_bias[:, None]
        hidden_activations = np.maximum(preactivations[:-1], 0)
        linear_term = preactivations[-1]
        return sigmoid(self.output_weights @ hidden_activations + linear_term)

    def _gather_weights(
        self, weights: FloatArray, trained_names: tuple[str, ...], input_names: tuple[str, ...]
    ) -> FloatArray:
        """Return the row of `weights` for each of `input_names`, or zeros for an ignored feature."""
        rows = _find_weight_rows(input_names, trained_names, self.ignored_feature_names)
        input_weights = weights.take(rows, axis=0)
        input_weights[rows < 0] = 0
        return input_weights


def save_rankers(path: Path, rankers: list[Ranker], provenance: str) -> None:
    """Write the ranker of each round to the .npz file `path`, with the JSON record of their `provenance`."""
    arrays: dict[str, Any] = {"provenance": provenance, "round_count": len(rankers)}
    for round_number, ranker in enumerate(rankers, start=1):
        prefix = f"round_{round_number}"
        arrays[f"{prefix}.feature_names"] = np.array(ranker.feature_names, str)
        arrays[f"{prefix}.query_feature_names"] = np.array(ranker.query_feature_names, str)
        arrays[f"{prefix}.feature_weights"] = ranker.feature_weights
        arrays[f"{prefix}.query_weights"] = ranker.query_weights
        arrays[f"{prefix}.bias"] = ranker.bias
        arrays[f"{prefix}.output_weights"] = ranker.output_weights
        arrays[f"{prefix}.ignored_feature_names"] = np.array(ranker.ignored_feature_names, str)
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def load_rankers(path: Path) -> list[Ranker]:
    """Return the ranker of each round from a file that `save_rankers` wrote."""
    rankers = []
    with np.load(path) as arrays:
        for round_number in range(1, int(arrays["round_count"]) + 1):
            prefix = f"round_{round_number}"
            ranker = Ranker(
                feature_names=tuple(arrays[f"{prefix}.feature_names"].tolist()),
                query_feature_names=tuple(arrays[f"{prefix}.query_feature_names"].tolist()),
                feature_weights=arrays[f"{prefix}.feature_weights"],
                query_weights=arrays[f"{prefix}.query_weights"],
                bias=arrays[f"{prefix}.bias"],
                output_weights=arrays[f"{prefix}.output_weights"],
                ignored_feature_names=tuple(arrays[f"{prefix}.ignored_feature_names"].tolist()),
            )
            rankers.append(ranker)
    return rankers


@cache
def load_shipped_rankers() -> list[Ranker]:
    return load_rankers(MODEL_FILE)


def get_round_ranker(round_number: int) -> Ranker:
    """Return the shipped ranker for `round_number`, which counts from 1. Later rounds use the last one."""
    rankers = load_shipped_rankers()
    clamped_round = min(max(round_number, 1), len(rankers))
    return rankers[clamped_round - 1]
