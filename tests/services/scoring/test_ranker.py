import numpy as np
import pytest

import ilk
from ilk.errors import SetupError
from ilk.features import schema
from ilk.features.query import CandidateSet, ExpansionQuery, FeatureMatrix
from ilk.features.schema import FEATURE_SPECS, REQUEST_FEATURE_NAMES, FeatureSpec, Normalization
from ilk.services.scoring.normalization import normalize_features
from ilk.services.scoring.ranker import Ranker, get_round_ranker, load_shipped_rankers

CANDIDATE_COUNT = 20
REFIT_FEATURE_NAMES = ("refit:parent", "refit:class", "refit:negatives")


def normalize_ramps(*names):
    """Return normalized features whose raw values all rise from 0 to 1 over the candidates."""
    term_ids = np.arange(1, CANDIDATE_COUNT + 1, dtype=np.int32)
    query = ExpansionQuery.from_seeds(term_ids[-3:])
    candidate_set = CandidateSet(query, term_ids, np.zeros(CANDIDATE_COUNT, np.float32))
    features = FeatureMatrix.from_dict(dict.fromkeys(names, np.linspace(0, 1, CANDIDATE_COUNT)))
    return normalize_features(features, candidate_set)


def test_last_ranker_was_trained_on_exactly_the_declared_features():
    ranker = load_shipped_rankers()[-1]
    summarized_names = {spec.name for spec in FEATURE_SPECS.values() if spec.is_summarized}
    assert set(ranker.feature_names) == set(FEATURE_SPECS)
    assert set(ranker.query_feature_names) == summarized_names | set(REQUEST_FEATURE_NAMES)
    assert ranker.ignored_feature_names == ()


def test_services_send_exactly_the_declared_features(synthetic_index, monkeypatch):
    received_names = set()
    predict_probabilities = Ranker.predict_probabilities

    def record_names(ranker, features):
        received_names.update(features.names)
        return predict_probabilities(ranker, features)

    monkeypatch.setattr(Ranker, "predict_probabilities", record_names)
    ilk.open(synthetic_index).expand(["pear", "plum"], attributes=["ripe"], negatives=["Intel"])
    assert received_names == set(FEATURE_SPECS)


def test_normalization_follows_the_declaration_not_the_name(monkeypatch):
    spec = FeatureSpec("unscaled.members", Normalization.NONE)
    monkeypatch.setitem(schema.FEATURE_SPECS, spec.name, spec)
    features = normalize_ramps(spec.name)
    np.testing.assert_allclose(features.values[0], np.linspace(0, 1, CANDIDATE_COUNT), rtol=1e-6)
    assert features.query_names == REQUEST_FEATURE_NAMES


def test_undeclared_feature_is_refused():
    with pytest.raises(SetupError, match=r'"left\.renamed" is not declared'):
        normalize_ramps("left.seeds", "left.renamed")


def test_declared_feature_is_refused_by_a_ranker_that_was_not_trained_on_it():
    features = normalize_ramps("left.seeds", "previous:odds")
    with pytest.raises(SetupError, match='not trained on the feature "previous:odds"'):
        get_round_ranker(1).predict_probabilities(features)


def test_unknown_query_feature_is_refused():
    features = normalize_ramps("left.seeds")
    renamed_features = features._replace(query_names=("renamed", *features.query_names[1:]))
    with pytest.raises(SetupError, match='not trained on the feature "renamed"'):
        get_round_ranker(1).predict_probabilities(renamed_features)


@pytest.mark.parametrize("round_number", [1, 2])
def test_early_rankers_ignore_only_the_refit_features(round_number):
    ranker = get_round_ranker(round_number)
    expected = ranker.predict_probabilities(normalize_ramps("left.seeds"))
    probabilities = ranker.predict_probabilities(normalize_ramps("left.seeds", *REFIT_FEATURE_NAMES))
    assert ranker.ignored_feature_names == REFIT_FEATURE_NAMES
    np.testing.assert_allclose(probabilities, expected, rtol=1e-5)


@pytest.mark.parametrize("round_count", [1, 2, 4])
def test_negatives_work_with_any_round_count(corpus, round_count):
    expansion = corpus.expand(["pear", "plum"], attributes=["ripe"], negatives=["Intel"], rounds=round_count)
    assert expansion.entities
