"""The termhood model: the probability that a span in its context is a whole name, of any class.

It is a network with one hidden layer. `training/termhood_model.py` trains it on annotated corpora.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ilk.arrays import FloatArray, make_batch_slices, sigmoid
from ilk.errors import SetupError
from ilk.extraction.span_features import WORD_SLOTS, SpanFeatures, gather_slot

MODEL_FILE = Path(__file__).with_name("termhood_model.npz")
SPANS_PER_BATCH = 4096  # the hidden activations of this many spans fit in the CPU cache


class TermhoodModel(NamedTuple):
    span_feature_names: tuple[str, ...]
    word_feature_names: tuple[str, ...]
    span_weights: FloatArray  # (span_feature_count, hidden_count)
    word_weights: FloatArray  # (len(WORD_SLOTS), word_feature_count, hidden_count)
    hidden_bias: FloatArray  # (hidden_count,)
    output_weights: FloatArray  # (hidden_count,)
    output_bias: float

    def predict_probabilities(self, features: SpanFeatures) -> FloatArray:
        """Return the probability of each span, shape (span_count,)."""
        if (features.span_feature_names, features.word_feature_names) != self[:2]:
            raise SetupError(
                "The termhood model was trained on other features. "
                "Retrain it with `python -m training.termhood_model CORPORA_DIRECTORY`."
            )
        # Each distinct word is projected once for each slot, and not once for each span.
        projections = features.word_values @ self.word_weights
        logits = np.empty(len(features.span_values), np.float32)
        for batch in make_batch_slices(len(logits), SPANS_PER_BATCH):
            starts = features.spans.starts[batch]
            ends = features.spans.ends[batch]
            preactivations = features.span_values[batch] @ self.span_weights + self.hidden_bias
            for slot, slot_projections in zip(WORD_SLOTS, projections, strict=True):
                preactivations += gather_slot(slot_projections, features.word_rows, starts, ends, slot)
            logits[batch] = np.maximum(preactivations, 0) @ self.output_weights + self.output_bias
        return sigmoid(logits)


def save_termhood_model(path: Path, model: TermhoodModel, provenance: str) -> None:
    """Write `model` to the .npz file `path`, with the JSON record of its `provenance`."""
    with path.open("wb") as file:
        np.savez_compressed(
            file,
            provenance=provenance,
            span_feature_names=model.span_feature_names,
            word_feature_names=model.word_feature_names,
            span_weights=model.span_weights,
            word_weights=model.word_weights,
            hidden_bias=model.hidden_bias,
            output_weights=model.output_weights,
            output_bias=model.output_bias,
        )


@cache
def load_termhood_model(path: Path = MODEL_FILE) -> TermhoodModel:
    with np.load(path) as arrays:
        return TermhoodModel(
            span_feature_names=tuple(arrays["span_feature_names"].tolist()),
            word_feature_names=tuple(arrays["word_feature_names"].tolist()),
            span_weights=arrays["span_weights"],
            word_weights=arrays["word_weights"],
            hidden_bias=arrays["hidden_bias"],
            output_weights=arrays["output_weights"],
            output_bias=float(arrays["output_bias"]),
        )
