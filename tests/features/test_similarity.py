"""The similarity and association kernels, compared with dense NumPy formulas."""

import numpy as np
import pytest

from ilk.features.association import compute_association, gather_weights
from ilk.features.query import MEMBER, NEGATIVE, SEED, CandidateSet, ExpansionQuery
from ilk.features.similarity import CONTRAST_MEASURE_NAMES, MEASURE_NAMES, compute_similarities
from ilk.features.sparse_rows import MAX_WEIGHT, NORM_SMOOTHING, encode_rows
from ilk.features.term_feature_matrix import TermFeatureMatrix, get_scratch_slots
from ilk.services.retrieval.feature_groups import NEARBY
from ilk.storage.index_directory import IndexDirectory

TERM_COUNT = 25
FEATURE_COUNT = 30
COLUMN_STRIDE = 3000  # spreads the columns, so that some gaps need an escape entry

QUERY = ExpansionQuery(
    seeds=np.int32([7, 2]),
    members=np.int32([7, 2, 11, 20]),
    weights=np.float32([1, 1, 0.6, 0.3]),
    attributes=np.int32([]),
    negatives=np.int32([5, 13]),
)


@pytest.fixture(params=range(3))
def generator(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def dense_weights(generator):
    shape = (TERM_COUNT, FEATURE_COUNT)
    return generator.integers(1, MAX_WEIGHT + 1, shape) * (generator.random(shape) < 0.3)


@pytest.fixture
def rows(dense_weights):
    terms, features = dense_weights.nonzero()
    return encode_rows(TERM_COUNT, terms, features * COLUMN_STRIDE, dense_weights[terms, features])


@pytest.fixture
def slots():
    return get_scratch_slots(FEATURE_COUNT * COLUMN_STRIDE)


def compute_query_vectors(has_feature, normalized_rows, candidate_set, excluded_term):
    """Return the query vector of each measure, with `excluded_term` left out of the statistics."""
    is_other = np.arange(TERM_COUNT) != excluded_term
    label_weights = candidate_set.label_weights
    is_non_member = label_weights[:, MEMBER] == 0
    other_weights = label_weights[is_other].T / label_weights[is_other].sum(axis=0)[:, None]
    means = other_weights @ normalized_rows[is_other]
    supports = other_weights @ has_feature[is_other]
    background_rate = has_feature[is_other & is_non_member].sum(axis=0) / is_non_member.sum()
    margin = np.maximum(supports[MEMBER] - background_rate, 0) / (
        supports[MEMBER] + 2 * background_rate + 1e-6
    )
    terms_per_feature = (is_non_member + label_weights[:, MEMBER]) @ has_feature
    mean_prior = candidate_set.prior_probability[is_other] @ has_feature[is_other] / (terms_per_feature + 0.1)
    positive_absence = (1 - supports[MEMBER]) * (1 - supports[SEED])
    return {
        "pure": mean_prior**3 * has_feature[QUERY.labeled_terms].any(axis=0),
        "members": means[MEMBER] * supports[MEMBER] ** 0.5,
        "seeds": means[SEED] * supports[SEED] ** 2,
        "distinct": means[MEMBER] * supports[MEMBER] ** 0.5 * margin**3,
        "negatives": means[NEGATIVE] * supports[NEGATIVE] * positive_absence**2,
    }


def test_measures_match_leave_one_out_formulas(generator, dense_weights, rows, slots):
    candidates = np.arange(TERM_COUNT, dtype=np.int32)
    candidate_set = CandidateSet(QUERY, candidates, generator.random(TERM_COUNT, np.float32))
    priors = candidate_set.prior_probability
    values = compute_similarities(
        *rows, candidates, candidate_set.labeled_indices, QUERY.label_weights, priors, slots
    )
    actual = dict(zip(MEASURE_NAMES + CONTRAST_MEASURE_NAMES, values[1:], strict=True))

    norms = np.sqrt((dense_weights**2).sum(axis=1) + NORM_SMOOTHING)
    normalized_rows = dense_weights / norms[:, None]
    for term in range(TERM_COUNT):
        query_vectors = compute_query_vectors(dense_weights > 0, normalized_rows, candidate_set, term)
        for name, query_vector in query_vectors.items():
            assert actual[name][term] == pytest.approx(normalized_rows[term] @ query_vector, abs=1e-4), name
    assert not slots.any()


def test_association_and_gathered_weights_match_dense_matrix(dense_weights, rows, slots):
    candidates = np.arange(TERM_COUNT, dtype=np.int32)
    labeled_columns = QUERY.labeled_terms * COLUMN_STRIDE
    association = compute_association(*rows, candidates, labeled_columns, QUERY.label_weights, slots)
    expected_association = (dense_weights[:, QUERY.labeled_terms] @ QUERY.label_weights).T
    np.testing.assert_allclose(association, expected_association, rtol=1e-5)

    features = np.int32([0, 9])
    gathered_weights = gather_weights(*rows, candidates, features * COLUMN_STRIDE, slots)
    np.testing.assert_equal(gathered_weights, dense_weights.T[features])
    assert not slots.any()


def test_seed_scores_the_same_as_when_it_is_unlabeled(synthetic_index):
    matrix = TermFeatureMatrix(IndexDirectory(synthetic_index).open_version(), NEARBY)
    candidates = np.arange(1, 120, dtype=np.int32)

    def compute_term_features(term, seeds):
        previous_scores = np.zeros(len(candidates), np.float32)
        candidate_set = CandidateSet(ExpansionQuery.from_seeds(seeds), candidates, previous_scores)
        names, values = matrix.compute_similarities(candidate_set)
        return dict(zip(names, values[:, candidates.searchsorted(term)], strict=True))

    as_seed = compute_term_features(60, seeds=[40, 50, 60])
    as_unlabeled = compute_term_features(60, seeds=[40, 50])
    assert as_unlabeled["nearby.members"] > 0
    for name in ("nearby.members", "nearby.seeds"):
        assert as_seed[name] == pytest.approx(as_unlabeled[name], rel=1e-3)
