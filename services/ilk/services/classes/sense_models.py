"""The three trained models of the method "fused", and their file. `training/sense_models.py` trains them."""

from collections.abc import Mapping
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import expit

from ilk.arrays import Array, FloatArray, IntArray
from ilk.errors import SetupError
from ilk.services.classes.candidate_features import PAIR_FEATURES, QUALITY_FEATURES
from ilk.services.classes.member_features import MEMBER_FEATURES

MODEL_FILE = Path(__file__).with_name("sense_models.npz")
# The input columns of each model, by the model's key prefix. The file stores them as PREFIX.feature_names.
FEATURE_NAMES = {"membership": MEMBER_FEATURES, "quality": QUALITY_FEATURES, "distinctness": PAIR_FEATURES}


class BinaryClassifier(NamedTuple):
    """A multilayer perceptron with one hidden ReLU layer and a sigmoid output."""

    hidden_weights: FloatArray  # (feature_count, hidden_size)
    hidden_bias: FloatArray  # (hidden_size,)
    output_weights: FloatArray  # (hidden_size,)
    output_bias: FloatArray  # (1,)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> BinaryClassifier:
        return cls(
            hidden_weights=arrays[f"{prefix}.hidden_weights"],
            hidden_bias=arrays[f"{prefix}.hidden_bias"],
            output_weights=arrays[f"{prefix}.output_weights"],
            output_bias=arrays[f"{prefix}.output_bias"],
        )

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        return {
            f"{prefix}.hidden_weights": self.hidden_weights,
            f"{prefix}.hidden_bias": self.hidden_bias,
            f"{prefix}.output_weights": self.output_weights,
            f"{prefix}.output_bias": self.output_bias,
        }

    def predict(self, features: FloatArray) -> FloatArray:
        """Return a probability for each row of `features`, which is (row_count, feature_count)."""
        hidden = np.maximum(features @ self.hidden_weights + self.hidden_bias, 0)
        return expit(hidden @ self.output_weights + self.output_bias)


@njit(cache=True, nogil=True)
def _average_leaf_values(
    roots: IntArray,
    split_features: IntArray,
    values: FloatArray,
    right_offsets: IntArray,
    features: FloatArray,
) -> FloatArray:
    totals = np.zeros(len(features))
    for root in roots:
        for row_index, row in enumerate(features):
            node = root
            while split_features[node] >= 0:
                node += 1 if row[split_features[node]] <= values[node] else right_offsets[node]
            totals[row_index] += values[node]
    return totals / len(roots)


class RegressionForest(NamedTuple):
    """Regression trees, each stored depth first, so that a node's left child is the next node."""

    roots: IntArray  # (tree_count,): the node index of each root
    split_features: IntArray  # (node_count,): the feature that a node tests; negative for a leaf
    values: FloatArray  # (node_count,): a node's threshold, or a leaf's prediction
    right_offsets: IntArray  # (node_count,): the index of a node's right child, minus its own

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str) -> RegressionForest:
        return cls(
            roots=arrays[f"{prefix}.roots"],
            split_features=arrays[f"{prefix}.split_features"],
            values=arrays[f"{prefix}.values"],
            right_offsets=arrays[f"{prefix}.right_offsets"],
        )

    def to_arrays(self, prefix: str) -> dict[str, Array]:
        return {
            f"{prefix}.roots": self.roots,
            f"{prefix}.split_features": self.split_features,
            f"{prefix}.values": self.values,
            f"{prefix}.right_offsets": self.right_offsets,
        }

    def predict(self, features: FloatArray) -> FloatArray:
        """Return the mean of the trees for each row of `features`, which is (row_count, feature_count)."""
        return _average_leaf_values(*self, np.ascontiguousarray(features, np.float32))


class SenseModels(NamedTuple):
    membership: BinaryClassifier  # whether an item belongs to the class of its candidate's seeds
    quality: RegressionForest  # how good a candidate is as a class of the query term
    distinctness: RegressionForest  # whether two good candidates are different classes


def save_sense_models(models: SenseModels, model_file: Path, provenance: str) -> None:
    """Write `models` with their feature names. `provenance` is JSON that records the data and the command."""
    arrays = (
        models.membership.to_arrays("membership")
        | models.quality.to_arrays("quality")
        | models.distinctness.to_arrays("distinctness")
    )
    for model_name, feature_names in FEATURE_NAMES.items():
        arrays[f"{model_name}.feature_names"] = np.array(feature_names)
    arrays["provenance"] = np.array(provenance)
    with model_file.open("wb") as output:
        np.savez_compressed(output, allow_pickle=False, **arrays)


def _validate_feature_names(arrays: Mapping[str, Array], model_name: str, model_file: Path) -> None:
    """Raise SetupError unless the model's stored feature names are the code's, in the same order."""
    key = f"{model_name}.feature_names"
    remedy = "Retrain it with `python -m training.sense_models CORPORA_DIRECTORY`."
    if key not in arrays:
        raise SetupError(f'The model file {model_file} has no array "{key}". {remedy}')
    name_pairs = zip_longest(arrays[key].tolist(), FEATURE_NAMES[model_name])
    for column, (trained_name, computed_name) in enumerate(name_pairs):
        if trained_name != computed_name:
            raise SetupError(
                f"The {model_name} model in {model_file} was trained on other features: column {column} is "
                f"{_quote_name(trained_name)} in the model and {_quote_name(computed_name)} in the code. "
                f"{remedy}"
            )


def _quote_name(feature_name: str | None) -> str:
    return "missing" if feature_name is None else f'"{feature_name}"'


def load_sense_models(model_file: Path) -> SenseModels:
    """Return the models in `model_file`. Raises SetupError if they were trained on other features."""
    with np.load(model_file) as arrays:
        for model_name in FEATURE_NAMES:
            _validate_feature_names(arrays, model_name, model_file)
        return SenseModels(
            membership=BinaryClassifier.from_arrays(arrays, "membership"),
            quality=RegressionForest.from_arrays(arrays, "quality"),
            distinctness=RegressionForest.from_arrays(arrays, "distinctness"),
        )


@cache
def load_shipped_models() -> SenseModels:
    return load_sense_models(MODEL_FILE)
