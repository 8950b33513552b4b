import json
import random

import numpy as np
import pytest

from benchmarks import catalogue, corpora
from benchmarks.accuracy.__main__ import main
from benchmarks.accuracy.servicers import AblatingScoringService
from benchmarks.accuracy.suite_benchmark import SuiteBenchmark
from benchmarks.accuracy.tables import format_map_difference
from benchmarks.peers.expanders import PEERS
from ilk.evaluation.report import Report, Row
from ilk.evaluation.suite import Suite
from tests.synthetic_corpus import CLASS_MEMBERS

QUERY = {"class": "fruit", "seeds": ["pear", "plum", "mango"], "attributes": ["ripe"], "negatives": ["Intel"]}
CLASSES = {class_name: [[name] for name in CLASS_MEMBERS[class_name]] for class_name in ("fruit", "car")}


@pytest.fixture(scope="module")
def suite_benchmark(synthetic_index, tmp_path_factory):
    suite = Suite(synthetic_index.name, CLASSES, [QUERY])
    return SuiteBenchmark(suite, synthetic_index, tmp_path_factory.mktemp("work"), sample_size=1)


@pytest.mark.parametrize("peer", PEERS)
def test_each_peer_finds_a_synthetic_class(suite_benchmark, peer):
    assert suite_benchmark.score_method(peer, "guided").means["map"] > 0.8


def test_ablated_features_do_not_distinguish_candidates(suite_benchmark):
    def get_scores(scoring_service):
        return [
            entity.score for entity in suite_benchmark.open_corpus(scoring_service).expand("pear").entities
        ]

    assert get_scores(AblatingScoringService(lambda name: False)) == get_scores(None)
    assert np.ptp(get_scores(AblatingScoringService(lambda name: True))) < 1e-3


def test_bootstrap_interval_is_paired_and_resamples_whole_classes():
    def create_report(*map_values):
        rows = [Row(name, {}, {"map": value}) for name, value in zip("aabb", map_values, strict=True)]
        return Report(rows)

    report = create_report(0.2, 0.4, 0.9, 0.7)
    baseline = create_report(0.2, 0.2, 0.6, 0.4)
    assert format_map_difference([report], [baseline]) == "+0.200 (+0.100, +0.300)"


def test_command_prints_every_section(synthetic_file, tmp_path, capsys):
    corpus_name = synthetic_file.stem
    suite = {"corpus": corpus_name, "classes": CLASSES, "queries": [QUERY]}
    (tmp_path / "suite.json").write_text(json.dumps(suite))
    main([str(synthetic_file.parent), str(tmp_path), str(tmp_path / "work"), "--small", corpus_name])
    output = capsys.readouterr().out
    assert output.count("## ") == 9
    assert "| are terms | 1.000 |" in output
    assert "| 5, one of them wrong | " in output


def test_cached_index_is_rebuilt_only_after_the_corpus_or_code_changes(tmp_path, monkeypatch):
    built_indexes = []

    def record_build(corpus_file, index_directory):
        index_directory.mkdir(exist_ok=True)
        built_indexes.append(index_directory)

    monkeypatch.setattr(corpora.ilk, "build", record_build)
    for text, code_hash, expected_count in [("a", "1", 1), ("a", "1", 1), ("b", "1", 2), ("b", "2", 3)]:
        (tmp_path / "posts.jsonl").write_text(text)
        monkeypatch.setattr(corpora, "hash_source_code", lambda _, code_hash=code_hash: code_hash)
        corpora.build_cached_index(tmp_path, "posts", tmp_path / "work")
        assert len(built_indexes) == expected_count


def test_catalogue_is_deterministic_and_its_classes_share_no_name():
    def generate_catalogue():
        rng = random.Random(1)
        names_by_class = catalogue.generate_names(200, rng)
        return names_by_class, list(catalogue.generate_posts(names_by_class, rng))

    names_by_class, posts = generate_catalogue()
    assert generate_catalogue() == (names_by_class, posts)
    assert len({name.lower() for names in names_by_class.values() for name in names}) == 600


def test_recall_at_precision_uses_the_longest_precise_prefix():
    assert catalogue.compute_recall_at_precision([0, *[1] * 9, 0, 0, 1], member_count=20) == 9 / 20
