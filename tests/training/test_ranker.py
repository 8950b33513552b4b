import hashlib
import json

import numpy as np
import pytest

from ilk.services.scoring.ranker import MODEL_FILE, load_rankers
from tests.synthetic_corpus import CLASS_MEMBERS
from training import ranker as ranker_training

QUERIES = [
    {"class": "fruit", "seeds": ["pear", "plum", "mango"], "attributes": ["ripe"], "negatives": ["Intel"]},
    {"class": "car", "seeds": ["Honda", "Toyota"], "attributes": [], "negatives": ["pear"]},
]


def load_provenance(model_file):
    with np.load(model_file) as arrays:
        return json.loads(arrays["provenance"].item())


def describe_file(path):
    return {"name": path.name, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


@pytest.fixture
def suite_file(synthetic_file, tmp_path, monkeypatch):
    """The only training suite: two classes of the synthetic corpus."""
    classes = {query["class"]: [[name] for name in CLASS_MEMBERS[query["class"]]] for query in QUERIES}
    path = tmp_path / "suite.json"
    path.write_text(json.dumps({"corpus": synthetic_file.stem, "classes": classes, "queries": QUERIES}))
    monkeypatch.setattr(ranker_training, "TRAINING_SUITES_DIRECTORY", tmp_path)
    return path


def test_command_trains_a_ranker_for_each_round_and_records_its_data(synthetic_file, suite_file, tmp_path):
    model_file = tmp_path / "ranker.npz"
    ranker_training.main([str(synthetic_file.parent), "--output", str(model_file)])
    rankers = load_rankers(model_file)
    assert [len(ranker.ignored_feature_names) for ranker in rankers] == [3, 3, 0]
    assert all(np.isfinite(ranker.feature_weights).all() for ranker in rankers)
    assert load_provenance(model_file) == {
        "command": "python -m training.ranker CORPORA_DIRECTORY",
        "corpora": [describe_file(synthetic_file)],
        "suites": [describe_file(suite_file)],
    }


@pytest.mark.usefixtures("suite_file")
def test_missing_corpus_is_reported_before_training(tmp_path):
    with pytest.raises(SystemExit, match=r"contains no .*\.jsonl"):
        ranker_training.main([str(tmp_path), "--output", str(tmp_path / "ranker.npz")])


def test_shipped_ranker_records_the_current_training_suites():
    suite_files = sorted(ranker_training.TRAINING_SUITES_DIRECTORY.glob("*.json"))
    assert load_provenance(MODEL_FILE)["suites"] == [describe_file(path) for path in suite_files]
