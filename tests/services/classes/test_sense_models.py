import json

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from benchmarks.senses_metrics import compute_mndcg, compute_ndcg
from ilk.errors import SetupError
from ilk.services.classes.candidate_features import compute_pair_features, compute_quality_features
from ilk.services.classes.list_index import ListIndex
from ilk.services.classes.sense_candidates import CandidateBuilder
from ilk.services.classes.sense_models import (
    FEATURE_NAMES,
    MODEL_FILE,
    load_sense_models,
    load_shipped_models,
    save_sense_models,
)
from ilk.services.classes.sense_ranker import rank_members
from ilk.storage.index_directory import IndexDirectory
from training.sense_models import CORPUS_NAMES, convert_forest, main


def test_converted_forest_predicts_like_scikit_learn():
    rng = np.random.default_rng(0)
    training_features, test_features = rng.random((2, 200, 5), np.float32)
    targets = training_features[:, 0] * training_features[:, 3]
    model = ExtraTreesRegressor(5, random_state=0).fit(training_features, targets)
    expected = model.predict(test_features)
    np.testing.assert_allclose(convert_forest(model).predict(test_features), expected, atol=1e-6)


def test_ndcg_skips_the_query_term_and_further_names_of_a_member():
    member_ids = {"tin": 0, "zinc": 1, "zn": 1, "lead": 2}
    assert compute_ndcg(["Zinc", "Zn", "Tin", "Lead"], member_ids, "tin") == 1
    assert compute_ndcg(["oak"], member_ids, "tin") == 0


def test_mndcg_penalizes_extra_and_missed_classes():
    assert compute_mndcg(np.array([[0, 1, 0], [1, 1, 0]])) == 2 / 2.5
    assert compute_mndcg(np.array([[1], [1]])) == 1 / 2


def read_arrays(model_file):
    with np.load(model_file) as arrays:
        return dict(arrays)


def test_each_computed_feature_has_a_distinct_declared_name(synthetic_index):
    version = IndexDirectory(synthetic_index).open_version()
    list_index = version.get_component(ListIndex)
    query_item = int(list_index.entry_items[list_index.resolve_entry("Georgia")])
    builder = CandidateBuilder(version, query_item, list_index.sample_lists(query_item, 100))
    membership_model = load_shipped_models().membership
    ranked_candidates = [
        rank_members(candidate, membership_model) for candidate in builder.build_candidates()
    ]
    feature_counts = {
        "membership": ranked_candidates[0].candidate.member_features.shape[-1],
        "quality": compute_quality_features(builder.sample, ranked_candidates).shape[-1],
        "distinctness": compute_pair_features(builder, ranked_candidates).shape[-1],
    }
    assert feature_counts == {model_name: len(set(names)) for model_name, names in FEATURE_NAMES.items()}


def test_saving_the_loaded_models_gives_the_same_arrays(tmp_path):
    expected_arrays = read_arrays(MODEL_FILE)
    save_sense_models(load_shipped_models(), tmp_path / "models.npz", str(expected_arrays["provenance"]))
    np.testing.assert_equal(read_arrays(tmp_path / "models.npz"), expected_arrays)


def test_shipped_models_record_their_data_and_command():
    provenance = json.loads(str(read_arrays(MODEL_FILE)["provenance"]))
    assert provenance["command"].startswith("python -m ")
    assert [corpus["name"].partition(".")[0] for corpus in provenance["corpora"]] == list(CORPUS_NAMES)
    assert [suite["name"] for suite in provenance["suites"]] == [f"{name}.json" for name in CORPUS_NAMES]


def test_training_without_a_corpus_names_the_missing_file(tmp_path):
    with pytest.raises(SystemExit, match=r"no web\.jsonl"):
        main([str(tmp_path), "--output", str(tmp_path / "models.npz")])


@pytest.mark.parametrize("model_name", FEATURE_NAMES)
@pytest.mark.parametrize(
    ("edit_names", "expected_message"),
    [
        pytest.param(lambda names: ["other", *names[1:]], 'column 0 is "other" in the model', id="renamed"),
        pytest.param(lambda names: [names[0], *names[:0:-1]], "column 1 is", id="reordered"),
        pytest.param(lambda names: names[:-1], "is missing in the model", id="shorter"),
        pytest.param(lambda names: [*names, "other"], "and missing in the code", id="longer"),
    ],
)
def test_model_with_other_feature_names_is_refused(tmp_path, model_name, edit_names, expected_message):
    arrays = read_arrays(MODEL_FILE)
    arrays[f"{model_name}.feature_names"] = np.array(edit_names(FEATURE_NAMES[model_name]))
    np.savez(tmp_path / "models.npz", **arrays)
    with pytest.raises(SetupError, match=f"The {model_name} model .*{expected_message}.*Retrain"):
        load_sense_models(tmp_path / "models.npz")


def test_model_without_feature_names_is_refused(tmp_path):
    arrays = read_arrays(MODEL_FILE)
    del arrays["quality.feature_names"]
    np.savez(tmp_path / "models.npz", **arrays)
    with pytest.raises(SetupError, match=r'no array "quality\.feature_names"'):
        load_sense_models(tmp_path / "models.npz")
