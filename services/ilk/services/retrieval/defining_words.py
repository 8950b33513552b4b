"""Features from single words that define a class, such as "capital" for capitals among other cities.

A cosine over hundreds of features hides the one word that defines a narrow class. So each word is tested as
a hypothesis: the class is those terms that are similar to the seeds and have the word. The seeds support it
by having a word that few similar terms have, and the negatives by lacking it.
"""

import numpy as np

from ilk.arrays import BoolArray, FloatArray, IntArray
from ilk.features.kernels import kernel
from ilk.features.query import MEMBER, NEGATIVE, SEED, CandidateSet, FeatureMatrix
from ilk.features.term_feature_matrix import TermFeatureMatrix

SHARED_WORD_COUNT = 10  # the seeds' top words that are tested, besides the query's attributes
SUPPORT_EXPONENT = 3  # favors words that nearly all seeds have

# The prior odds that a word defines the class.
SHARED_WORD_ODDS = 0.02
ATTRIBUTE_ODDS = 0.5

# If a word defines the class, these fractions of the members and of the negatives have it.
MEMBER_RATE = 0.8
NEGATIVE_RATE = 0.15

# A word's base rate is its rate among the non-seed members, smoothed toward its rate among all candidates.
BASE_RATE_PSEUDOCOUNT = 4
MIN_BASE_RATE = 0.05
MAX_BASE_RATE = 0.95

MAX_EFFECTIVE_SAMPLE_SIZE = 8  # more seeds or negatives than this are not independent observations
DEFINING_SCORE_SCALE = 4  # the ranker is trained with this scale

# The rows of the result of `_score_defining_words`.
_DEFINING_ROW = 0
_ATTRIBUTE_ROW = 1


@kernel
def _compute_log_likelihood_ratio(count: float, total: float, rate: float, base_rate: float) -> float:
    """Return the binomial log-likelihood ratio of `rate` to `base_rate`, for `count` out of `total`."""
    log_ratio = count * np.log(rate / base_rate) + (total - count) * np.log((1 - rate) / (1 - base_rate))
    return log_ratio * min(1, MAX_EFFECTIVE_SAMPLE_SIZE / max(total, 1))


@kernel
def _score_defining_words(
    word_weights: FloatArray, is_attribute: BoolArray, labeled_indices: IntArray, label_weights: FloatArray
) -> FloatArray:
    """Return two scores for each candidate, shape (2, candidate_count).

    The first is whether it has each word, less the word's base rate, averaged by the posterior probability
    that the word defines the class. The second is its total weight for the query's attributes.
    word_weights is (word_count, candidate_count), and label_weights is (labeled_count, LABEL_COUNT).
    """
    scores = np.zeros((2, word_weights.shape[1]), np.float32)
    label_totals = label_weights.sum(axis=0)
    total_odds = 1.0  # of the hypothesis that no word defines the class
    for word_index, weights in enumerate(word_weights):
        member_count = seed_count = negative_count = 0.0
        for labeled_row, candidate_index in enumerate(labeled_indices):
            if weights[candidate_index]:
                member_count += label_weights[labeled_row, MEMBER]
                seed_count += label_weights[labeled_row, SEED]
                negative_count += label_weights[labeled_row, NEGATIVE]

        prior_count = BASE_RATE_PSEUDOCOUNT * np.count_nonzero(weights) / len(weights)
        smoothed_total = label_totals[MEMBER] - label_totals[SEED] + BASE_RATE_PSEUDOCOUNT
        base_rate = (member_count - seed_count + prior_count) / smoothed_total
        base_rate = min(max(base_rate, MIN_BASE_RATE), MAX_BASE_RATE)
        log_ratio = _compute_log_likelihood_ratio(
            seed_count, label_totals[SEED], max(base_rate, MEMBER_RATE), base_rate
        )
        log_ratio += _compute_log_likelihood_ratio(
            negative_count, label_totals[NEGATIVE], min(base_rate, NEGATIVE_RATE), base_rate
        )
        prior_odds = ATTRIBUTE_ODDS if is_attribute[word_index] else SHARED_WORD_ODDS
        is_selective = base_rate < MEMBER_RATE
        odds = prior_odds * np.exp(log_ratio) * is_selective
        total_odds += odds

        for candidate_index in range(len(weights)):
            has_word = weights[candidate_index] > 0
            scores[_DEFINING_ROW, candidate_index] += odds * (has_word - base_rate)
            scores[_ATTRIBUTE_ROW, candidate_index] += is_attribute[word_index] * weights[candidate_index]
    scores[_DEFINING_ROW] *= DEFINING_SCORE_SCALE / total_odds
    return scores


def compute_defining_word_features(matrix: TermFeatureMatrix, candidate_set: CandidateSet) -> FeatureMatrix:
    """Return the feature "GROUP:defining", and "GROUP.attributes" if the query has attributes."""
    query = candidate_set.query
    shared_words, _ = matrix.select_top_features(
        query.seeds, query.seed_weights, SHARED_WORD_COUNT, SUPPORT_EXPONENT
    )
    attributes = set(query.attributes.tolist())
    words = sorted(attributes.union(shared_words.tolist()))
    word_weights = matrix.gather_weights(np.array(words, np.int32), candidate_set.candidates)
    is_attribute = np.array([word in attributes for word in words], bool)
    scores = _score_defining_words(
        word_weights, is_attribute, candidate_set.labeled_indices, query.label_weights
    )

    names = [f"{matrix.config.name}:defining"]
    if attributes:
        names.append(f"{matrix.config.name}.attributes")
    return FeatureMatrix(tuple(names), scores[: len(names)])
