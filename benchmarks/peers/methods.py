"""The peer methods. Each takes the seeds' term ids, and returns ascending term ids with their scores.

Where one departs from its paper, a comment says so: each such change made it more accurate.
"""

import numpy as np

from benchmarks.peers.corpus_statistics import CorpusStatistics
from ilk.arrays import FloatArray, IntArray, normalize_l2, select_top_k

type ScoredTerms = tuple[IntArray, FloatArray]

WORD2VEC_RARITY_PENALTY = 0.6  # divided by a term's count

BAYESIAN_PRIOR_STRENGTH = 2
BAYESIAN_LENGTH_EXPONENT = 0.47

SETEXPAN_ROUNDS = 3
SETEXPAN_MEMBERS_PER_ROUND = 3
SETEXPAN_PATTERN_COUNT = 500
SETEXPAN_CANDIDATE_COUNT = 1000
SETEXPAN_ENSEMBLE_SIZE = 30
SETEXPAN_SAMPLING_RATE = 0.6  # the fraction of the selected patterns in each ranker of the ensemble
SETEXPAN_ALL_PATTERNS_WEIGHT = 0.2
EPSILON = 1e-9

CASE_PATTERN_COUNT = 200
CASE_PATTERN_EXPONENT = 2
CASE_COSINE_EXPONENT = 8


def _select_positive(scores: FloatArray) -> ScoredTerms:
    terms = np.flatnonzero(scores > 0)
    return terms, scores[terms]


def _select_top_patterns(
    statistics: CorpusStatistics, terms: IntArray, count: int
) -> tuple[IntArray, FloatArray]:
    """Return the `count` patterns with the highest TF-IDF summed over `terms`, and those sums."""
    patterns, totals = statistics.tfidf.sum_term_rows(terms)
    top = select_top_k(totals, count)
    return patterns[top], totals[top]


def score_word2vec(statistics: CorpusStatistics, seeds: IntArray) -> ScoredTerms:
    """Score by the cosine to the seeds' centroid, discounted for a rare term, whose vector is noisy."""
    centroid = normalize_l2(statistics.term_vectors[seeds].mean(axis=0))
    terms, cosines = _select_positive(statistics.term_vectors @ centroid)
    return terms, cosines * (1 - WORD2VEC_RARITY_PENALTY / statistics.lexicon.term_counts[terms])


def score_bayesian_sets(statistics: CorpusStatistics, seeds: IntArray) -> ScoredTerms:
    """Score by Bayesian Sets (Ghahramani and Heller 2005), with one binary feature for each pattern."""
    patterns, seed_counts = statistics.incidence.sum_term_rows(seeds)
    pattern_rows = statistics.incidence.by_pattern[patterns]
    prior_means = np.diff(pattern_rows.indptr) / (statistics.is_candidate.sum() + 1)
    alpha = BAYESIAN_PRIOR_STRENGTH * prior_means
    beta = BAYESIAN_PRIOR_STRENGTH * (1 - prior_means)
    pattern_weights = np.log1p(seed_counts / alpha) - np.log1p((len(seeds) - seed_counts) / beta)
    terms, scores = _select_positive(pattern_weights @ pattern_rows)
    # The paper subtracts for each pattern that no seed has, which ranks every frequent term low. We divide.
    patterns_per_term = np.diff(statistics.incidence.by_term.indptr)[terms]
    return terms, scores / patterns_per_term**BAYESIAN_LENGTH_EXPONENT


def _compute_ensemble_scores(
    weights: FloatArray, term_totals: FloatArray, member_indices: IntArray, rng: np.random.Generator
) -> FloatArray:
    """Return each term's mean reciprocal rank over random samples of the patterns.

    Each sample ranks by weighted Jaccard similarity to the members. `weights` is (term_count, pattern_count),
    and `term_totals` has each term's weight over all patterns, selected or not.
    """
    sample_shape = (weights.shape[1], SETEXPAN_ENSEMBLE_SIZE)
    sample_masks = (rng.random(sample_shape) < SETEXPAN_SAMPLING_RATE).astype(np.float32)
    sampled_totals = weights @ sample_masks
    # The paper's Jaccard sees only the selected patterns, so a term that occurs in every context wins it.
    penalized_totals = sampled_totals + SETEXPAN_ALL_PATTERNS_WEIGHT * term_totals[:, None] + EPSILON
    similarity = np.zeros_like(sampled_totals)
    for member in member_indices:
        intersections = np.minimum(weights, weights[member]) @ sample_masks
        similarity += intersections / (penalized_totals + sampled_totals[member] - intersections)
    similarity[member_indices] = -1
    ranks = 1 + np.argsort(np.argsort(-similarity, axis=0), axis=0)
    return (1 / ranks).mean(axis=1)


def score_setexpan(statistics: CorpusStatistics, seeds: IntArray) -> ScoredTerms:
    """Score by SetExpan (Shen et al. 2017): select patterns anew in each round, and rank by an ensemble."""
    members = seeds
    rng = np.random.default_rng(0)
    for _ in range(SETEXPAN_ROUNDS):
        patterns, _ = _select_top_patterns(statistics, members, SETEXPAN_PATTERN_COUNT)
        pattern_rows = statistics.tfidf.by_pattern[patterns]
        terms, totals = _select_positive(pattern_rows.sum(axis=0))
        terms = np.union1d(terms[select_top_k(totals, SETEXPAN_CANDIDATE_COUNT)], members)
        weights = pattern_rows[:, terms].T.toarray()
        member_indices = np.searchsorted(terms, members)
        scores = _compute_ensemble_scores(weights, statistics.tfidf_totals[terms], member_indices, rng)
        members = np.append(members, terms[select_top_k(scores, SETEXPAN_MEMBERS_PER_ROUND)])
    # The members of earlier rounds rank first, in the order in which they were added.
    scores[member_indices] = 1 + 1 / (1 + np.arange(len(member_indices)))
    return terms, scores


def score_case(statistics: CorpusStatistics, seeds: IntArray) -> ScoredTerms:
    """Score by CaSE (Yu et al. 2019): shared patterns generate candidates, and embeddings reweight them."""
    patterns, totals = _select_top_patterns(statistics, seeds, CASE_PATTERN_COUNT)
    pattern_rows = statistics.tfidf.by_pattern[patterns].sqrt()
    terms, lexical_scores = _select_positive(totals**CASE_PATTERN_EXPONENT @ pattern_rows)
    mean_cosines = statistics.term_vectors[terms] @ statistics.term_vectors[seeds].mean(axis=0)
    return terms, lexical_scores * np.maximum(mean_cosines, 0) ** CASE_COSINE_EXPONENT
