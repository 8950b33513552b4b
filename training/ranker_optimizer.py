"""Train one ranker with AdamW, on a listwise loss plus a logistic loss."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ilk.arrays import Array, BoolArray, FloatArray, IntArray
from ilk.features.schema import REFIT_FEATURES
from ilk.services.scoring.normalization import NormalizedFeatures
from ilk.services.scoring.ranker import Ranker

HIDDEN_COUNT = 24  # units in each network of the ensemble
INITIAL_WEIGHT_SCALE = 0.08
INITIAL_LOGIT = -3  # most candidates are not members

EPOCH_COUNT = 5
QUERIES_PER_BATCH = 8
LEARNING_RATE = 0.01
WARMUP_STEPS = 20
WEIGHT_DECAY = 0.2
FIRST_MOMENT_RATE = 0.1  # 1 - beta_1
SECOND_MOMENT_RATE = 0.01  # 1 - beta_2
ADAM_EPSILON = 1e-6
INPUT_DROPOUT = 0.1
UNDROPPED_FEATURE_PREFIXES = ("trait", "gap")  # the lexical features

LISTWISE_LOSS_WEIGHT = 6.0
RANK_SATURATION_EXPONENT = 1.25  # above 1, the gradient of a very low-ranked positive vanishes
RANK_SCALE_DIVISOR = 4  # ranks are measured in units of 1 + positive_count / this
LOGISTIC_COUNT_OFFSET = 10  # a query's logistic loss is divided by its positive count plus this
MIN_LOGIT_DIFFERENCE = -30  # keeps the softmax terms above zero


class TrainingExample(NamedTuple):
    """The candidates of one query in one round."""

    features: NormalizedFeatures
    is_member: BoolArray  # (candidate_count,)
    weight: float


class _Parameters(NamedTuple):
    """The weights of one network, with the shapes of `Ranker`, or a gradient or moment of them."""

    feature_weights: FloatArray
    query_weights: FloatArray
    bias: FloatArray
    output_weights: FloatArray

    def create_zeros(self) -> _Parameters:
        return _Parameters(*map(np.zeros_like, self))


def _compute_logit_gradients(logits: FloatArray, is_member: BoolArray) -> FloatArray:
    """Return the gradient of one query's loss with respect to `logits`.

    The listwise loss of a positive is the log of its soft rank among all negatives, saturated so that a
    hopeless positive does not dominate. The logistic loss calibrates the scores as probabilities.
    """
    positive_count = np.count_nonzero(is_member)
    gradients = (expit(logits) - is_member) / (positive_count + LOGISTIC_COUNT_OFFSET)
    if 0 < positive_count < len(is_member):
        odds = np.exp(np.clip(logits - logits.max(), MIN_LOGIT_DIFFERENCE, 0))
        negative_odds_sum = odds[~is_member].sum()
        soft_ranks = negative_odds_sum / odds[is_member] / (1 + positive_count / RANK_SCALE_DIVISOR)
        saturation = (1 + soft_ranks) ** RANK_SATURATION_EXPONENT
        rank_gradients = LISTWISE_LOSS_WEIGHT * soft_ranks / saturation / positive_count
        gradients[is_member] -= rank_gradients
        gradients[~is_member] += rank_gradients.sum() * odds[~is_member] / negative_odds_sum
    return gradients.astype(np.float32)


def _initialize_parameters(
    feature_count: int, query_feature_count: int, rng: np.random.Generator
) -> _Parameters:
    def sample_weights(*shape: int) -> FloatArray:
        return (INITIAL_WEIGHT_SCALE * rng.standard_normal(shape)).astype(np.float32)

    parameters = _Parameters(
        feature_weights=sample_weights(feature_count, HIDDEN_COUNT + 1),
        query_weights=sample_weights(query_feature_count, HIDDEN_COUNT + 1),
        bias=sample_weights(HIDDEN_COUNT + 1),
        output_weights=sample_weights(HIDDEN_COUNT),
    )
    parameters.bias[-1] = INITIAL_LOGIT
    return parameters


def _apply_dropout(features: NormalizedFeatures, rng: np.random.Generator) -> FloatArray:
    """Return the feature values, with some features replaced by their mean over the candidates."""
    is_kept = rng.random((len(features.names), 1)) > INPUT_DROPOUT
    scales = (is_kept / (1 - INPUT_DROPOUT)).astype(np.float32)
    scales[[name.startswith(UNDROPPED_FEATURE_PREFIXES) for name in features.names]] = 1
    means = features.values.mean(axis=1, keepdims=True)
    return (features.values - means) * scales + means


def _accumulate_gradients(
    gradients: _Parameters,
    parameters: _Parameters,
    example: TrainingExample,
    weight_rows: tuple[IntArray, IntArray],
    rng: np.random.Generator,
) -> None:
    """Add the gradient of one example to `gradients`.

    `weight_rows` holds the row of each of its features, and of each of its query features, in the weights.
    """
    feature_rows, query_rows = weight_rows
    values = _apply_dropout(example.features, rng)
    query_values = example.features.query_values
    query_bias = query_values @ parameters.query_weights[query_rows] + parameters.bias
    preactivations = values.T @ parameters.feature_weights[feature_rows] + query_bias
    hidden_activations = np.maximum(preactivations[:, :-1], 0)
    logits = hidden_activations @ parameters.output_weights + preactivations[:, -1]

    logit_gradients = example.weight * _compute_logit_gradients(logits, example.is_member)
    hidden_gradients = np.outer(logit_gradients, parameters.output_weights) * (hidden_activations > 0)
    preactivation_gradients = np.column_stack([hidden_gradients, logit_gradients])
    bias_gradient = preactivation_gradients.sum(axis=0)
    gradients.feature_weights[feature_rows] += values @ preactivation_gradients
    gradients.query_weights[query_rows] += np.outer(query_values, bias_gradient)
    gradients.bias[:] += bias_gradient
    gradients.output_weights[:] += logit_gradients @ hidden_activations


class _AdamW:
    """Updates `parameters` in place. The rate warms up, and falls linearly over the second half."""

    def __init__(self, parameters: _Parameters, step_count: int) -> None:
        self._parameters = parameters
        self._step_count = step_count
        self._first_moments = parameters.create_zeros()
        self._second_moments = parameters.create_zeros()

    def apply_gradients(self, gradients: _Parameters, step: int) -> None:
        """Take one step. `step` counts from 1."""
        rate = LEARNING_RATE * min(1, step / WARMUP_STEPS, 2 * (1 - step / self._step_count))
        bias_correction = 1 - (1 - SECOND_MOMENT_RATE) ** step
        for weights, gradient, first_moment, second_moment in zip(
            self._parameters, gradients, self._first_moments, self._second_moments, strict=True
        ):
            first_moment += FIRST_MOMENT_RATE * (gradient - first_moment)
            second_moment += SECOND_MOMENT_RATE * (gradient * gradient - second_moment)
            update = first_moment / (np.sqrt(second_moment / bias_correction) + ADAM_EPSILON)
            decay = 0 if weights is self._parameters.bias else WEIGHT_DECAY
            weights -= rate * (update + decay * weights)


def _train_network(
    examples: list[TrainingExample], feature_names: Array, query_feature_names: Array, random_seed: int
) -> _Parameters:
    rng = np.random.default_rng(random_seed)
    parameters = _initialize_parameters(len(feature_names), len(query_feature_names), rng)
    weight_rows = [
        (
            np.searchsorted(feature_names, example.features.names),
            np.searchsorted(query_feature_names, example.features.query_names),
        )
        for example in examples
    ]
    example_order = np.concatenate([rng.permutation(len(examples)) for _ in range(EPOCH_COUNT)])
    step_count = len(example_order) // QUERIES_PER_BATCH
    optimizer = _AdamW(parameters, step_count)
    for step in range(1, step_count + 1):
        gradients = parameters.create_zeros()
        for index in example_order[(step - 1) * QUERIES_PER_BATCH : step * QUERIES_PER_BATCH]:
            _accumulate_gradients(gradients, parameters, examples[index], weight_rows[index], rng)
        optimizer.apply_gradients(gradients, step)
    return parameters


def _merge_first_layers(layers: list[FloatArray]) -> FloatArray:
    """Concatenate the hidden units' columns of `layers`, and average the last, linear columns."""
    hidden_columns = [layer[..., :-1] for layer in layers]
    linear_column = np.mean([layer[..., -1:] for layer in layers], axis=0)
    return np.concatenate([*hidden_columns, linear_column], axis=-1)


def train_ranker(examples: list[TrainingExample], ensemble_size: int) -> Ranker:
    """Train `ensemble_size` networks, and return their mean as one wider network, which has less variance."""
    feature_names = sorted({name for example in examples for name in example.features.names})
    query_feature_names = sorted({name for example in examples for name in example.features.query_names})
    networks = [
        _train_network(examples, np.array(feature_names), np.array(query_feature_names), random_seed)
        for random_seed in range(ensemble_size)
    ]
    return Ranker(
        feature_names=tuple(feature_names),
        query_feature_names=tuple(query_feature_names),
        feature_weights=_merge_first_layers([network.feature_weights for network in networks]),
        query_weights=_merge_first_layers([network.query_weights for network in networks]),
        bias=_merge_first_layers([network.bias for network in networks]),
        output_weights=np.concatenate([network.output_weights for network in networks]) / ensemble_size,
        ignored_feature_names=tuple(spec.name for spec in REFIT_FEATURES if spec.name not in feature_names),
    )
