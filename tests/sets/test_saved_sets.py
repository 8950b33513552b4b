import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import ilk
from ilk.cli.main import main
from ilk.errors import InputError, InvalidRequestError
from ilk.sets import SavedSet, SetFile, review
from ilk.sets.entries import CorpusTerm, build_entries
from ilk.sets.serialization import parse_set, serialize_set
from tests import synthetic_corpus


def test_split_is_preserved_and_new_spelling_joins_its_term():
    saved_set = SavedSet()
    saved_set.split(["Ford", "Henry Ford"], "Henry Ford")
    saved_set.decide("Henry Ford", "exclude")
    term = CorpusTerm(
        ["Ford", "Henry Ford", "Fords"], frequency=9, case_matters=False, score=0.9, accepted=True
    )

    entries = build_entries([term], saved_set.decisions)

    assert [(entry.spellings, entry.verdict) for entry in entries] == [
        (["Ford", "Fords"], ""),
        (["Henry Ford"], "exclude"),
    ]


def test_rejection_changes_scores_and_exclusion_does_not(corpus):
    ducati_score_by_verdict = {}
    for verdict in ("reject", "exclude", ""):
        saved_set = SavedSet(["Honda", "Ford"])
        saved_set.decide("yamaha", verdict)
        entries = review(corpus, saved_set).entries
        is_yamaha_last = "Yamaha" in entries[-1].spellings
        assert is_yamaha_last == bool(verdict)
        score_by_name = {entry.name: entry.score for entry in entries}
        ducati_score_by_verdict[verdict] = score_by_name["Ducati"]

    assert ducati_score_by_verdict["reject"] < ducati_score_by_verdict["exclude"]
    assert ducati_score_by_verdict["exclude"] == ducati_score_by_verdict[""]


def test_run_on_newer_corpus_keeps_edits_and_reports_differences(corpus, build_test_index, tmp_path):
    set_file = SetFile(tmp_path / "fruit.ilk")
    set_file.create(SavedSet(["mango", "pear"]))
    with set_file.editing() as saved_set:
        saved_set.merge("plum", into="peach")
        saved_set.rename("peach", "stone fruit")
        saved_set.decide("lemon", "exclude")
    original_review = set_file.run(corpus, save=True)
    assert not set_file.run(corpus).new
    assert not set_file.read().stale

    documents = synthetic_corpus.generate_documents(seed=1)
    newer_texts = [document["text"].replace("papaya", "guava") for document in documents]
    newer_review = set_file.run(ilk.open(build_test_index(newer_texts)))

    assert "guava" in newer_review.new
    assert "stone fruit" not in newer_review.new
    assert "papaya" in newer_review.gone
    aliases_by_name = {member.name: member.aliases for member in newer_review.members}
    assert aliases_by_name["stone fruit"] == ["peach", "plum"]
    assert {"plum", "lemon"}.isdisjoint(aliases_by_name)
    assert len(set_file.read().members) == len(original_review.members)
    assert newer_review.to_frame().query("inside").name.tolist() == list(aliases_by_name)


def test_concurrent_writers_lose_no_decision(tmp_path):
    decision_count = 40
    path = tmp_path / "set.ilk"
    SetFile(path).create(SavedSet(["a"]))

    def accept_name(index):
        with SetFile(path).editing() as saved_set:
            saved_set.decide(f"name {index}", "accept")

    with ThreadPoolExecutor(max_workers=8) as executor:
        list(executor.map(accept_name, range(decision_count)))

    assert len(SetFile(path).read().decisions) == decision_count
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("{", "not JSON"),
        ("[]", "not a saved set"),
        ('{"ilk_set": 2}', "version 2"),
        ('{"ilk_set": 1, "seed": []}', "seed: There is no such field"),
        (
            '{"ilk_set": 1, "decisions": [{"spellings": ["a"], "x": 1}]}',
            "decisions.0.x: There is no such field",
        ),
        ('{"ilk_set": 1, "members": [{"name": "a", "x": 1}]}', "members.0.x: There is no such field"),
        ('{"ilk_set": 1, "cut": 2}', "from 0 to 1"),
        ('{"ilk_set": 1, "decisions": [{"spellings": ["a"]}, {"spellings": ["a"]}]}', "two decisions"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
    ],
)
def test_invalid_file_error_names_the_cause(tmp_path, content, expected_message):
    path = tmp_path / "invalid.ilk"
    path.write_text(content)
    with pytest.raises(InputError, match=expected_message):
        SetFile(path).read()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_parses_byte_order_mark_and_crlf(encoding):
    saved_set = SavedSet(["東京"])
    content = serialize_set(saved_set).replace("\n", "\r\n").encode(encoding)
    assert parse_set(content) == saved_set


def test_cli_saves_runs_and_exports_a_set(run_ilk, synthetic_index, tmp_path):
    path = tmp_path / "cars.ilk"
    expand_options = ["--not", "yamaha", "--save", path, "--format", "csv"]
    expand_output = run_ilk("expand", synthetic_index, "honda", "Ford", *expand_options).stdout
    assert '"Toyota"' in expand_output
    assert json.loads(path.read_text())["decisions"] == [{"spellings": ["Yamaha"], "verdict": "reject"}]

    set_output = run_ilk("set", path, synthetic_index, "--exclude", "toyota").stdout
    assert {"Toyota\tgone", "Honda\tkept"} <= set(set_output.splitlines())

    with SetFile(path).editing() as saved_set:
        saved_set.rename("Audi", "Four Rings")
    table_output = run_ilk(
        "set", path, synthetic_index, "--exclude", "Four Rings", "--format", "table"
    ).stdout
    assert "Nissan" in table_output

    exported_names = run_ilk("export", path).stdout.splitlines()
    assert "Nissan" in exported_names
    assert {"Toyota", "Audi", "Four Rings"}.isdisjoint(exported_names)

    assert "replace the set" in run_ilk("export", path, "-o", path).stderr
    with pytest.raises(InvalidRequestError, match="exists already"):
        SetFile(path).create(SavedSet(["a"]))


def test_documentation_examples_run(pytestconfig, synthetic_index, tmp_path, monkeypatch, capsys):
    markdown = (pytestconfig.rootpath / "docs" / "sets.md").read_text()
    example_by_language = dict(re.findall(r"```(\w+)\n(.*?)```", markdown, re.DOTALL))
    example_file = example_by_language["json"]
    assert serialize_set(parse_set(example_file.encode())) == example_file

    (tmp_path / "posts").symlink_to(synthetic_index)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())  # `main` modifies the environment.
    for command in example_by_language["bash"].splitlines():
        _program, *arguments = command.split()
        exit_status = main(arguments)
        assert not exit_status, command
    assert '"id": "Skoda"' in (tmp_path / "cars.patterns.jsonl").read_text()

    exec(example_by_language["python"], {})
    assert "Volkswagen Group, Audi, Skoda" in capsys.readouterr().out
