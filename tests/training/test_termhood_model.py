import json
import re

import numpy as np
import pytest

from ilk.extraction.termhood_model import load_termhood_model
from tests.synthetic_corpus import CLASS_MEMBERS, generate_documents
from training import termhood_model as termhood_training
from training.annotated_corpora import build_suite, find_annotated_corpora

TYPE_BY_NAME = {name: class_name for class_name in ("car", "fruit") for name in CLASS_MEMBERS[class_name]}
NAME_PATTERN = re.compile(rf"\b({'|'.join(TYPE_BY_NAME)})\b")


def write_annotated_corpus(path, seed):
    with path.open("w") as file:
        for record in generate_documents(300, seed):
            matches = NAME_PATTERN.finditer(record["text"])
            spans = [[*match.span(), TYPE_BY_NAME[match[0]]] for match in matches]
            print(json.dumps(record | {"spans": spans}), file=file)
    return path


def test_only_files_with_spans_are_annotated_corpora(tmp_path):
    annotated_file = write_annotated_corpus(tmp_path / "annotated.jsonl", seed=0)
    (tmp_path / "plain.jsonl").write_text('{"id": "1", "text": "No spans."}\n')
    assert find_annotated_corpora(tmp_path) == [annotated_file]


def test_suite_has_a_class_for_each_type_with_negatives_from_the_others(tmp_path):
    suite = build_suite(write_annotated_corpus(tmp_path / "annotated.jsonl", seed=0))
    members = {name: {member for (member,) in members} for name, members in suite.classes.items()}
    assert members == {name: set(CLASS_MEMBERS[name]) for name in ("car", "fruit")}
    assert {query["class"] for query in suite.queries} == {"car", "fruit"}
    for query in suite.queries:
        assert members[query["class"]].issuperset(query["seeds"])
        assert members[query["class"]].isdisjoint(query["negatives"])


def test_trained_model_separates_mentions_in_other_documents(tmp_path):
    write_annotated_corpus(tmp_path / "annotated.jsonl", seed=0)
    model_file = tmp_path / "model.npz"
    termhood_training.main([str(tmp_path), "--output", str(model_file)])

    test_file = write_annotated_corpus(tmp_path / "test.jsonl", seed=1)
    ((features, is_mention),) = termhood_training.generate_labeled_shards(test_file)
    probabilities = load_termhood_model(model_file).predict_probabilities(features)
    assert probabilities[is_mention].mean() > 5 * probabilities[~is_mention].mean()
    with np.load(model_file) as arrays:
        provenance = json.loads(arrays["provenance"].item())
    assert [corpus["name"] for corpus in provenance["corpora"]] == ["annotated.jsonl"]


def test_directory_without_annotations_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        termhood_training.main([str(tmp_path), "--output", str(tmp_path / "model.npz")])
    assert "contains no annotated corpus" in capsys.readouterr().err
