import json

import pytest

from ilk.cli.main import main
from tests.synthetic_corpus import CLASS_MEMBERS


@pytest.fixture
def call_main(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


def test_a_batch_answers_each_line_in_order_and_fails_alone(run_ilk, synthetic_index):
    lines = [
        '{"seeds": ["Honda", "Frod"], "top": 3}',
        "not json",
        "",
        '{"seeds": ["Zzzz"]}',
        '{"seed": ["Honda"]}',
        '{"seeds": ["pear"], "top": 1, "evidence": 1}',
    ]
    process = run_ilk("expand", synthetic_index, "--batch", "-", stdin="\ufeff" + "\r\n".join(lines))
    first, *failed, last = map(json.loads, process.stdout.splitlines())
    assert process.returncode == 1
    assert [reply["error"]["code"] for reply in failed] == [
        "INVALID_ARGUMENT",
        "NOT_FOUND",
        "INVALID_ARGUMENT",
    ]
    assert first["unknown_seeds"] == ["Frod"]
    assert len(first["entities"]) == 3
    assert "evidence" not in first["entities"][0]
    assert last["entities"][0]["evidence"][0]["document_id"].startswith("fruit-")


def test_a_pipe_gets_plain_lines_and_notices_go_to_stderr(call_main, synthetic_index):
    status, stdout, stderr = call_main("expand", synthetic_index, "pear", "plum", "mnago", "--top", "2")
    assert status == 0
    assert [line.split("\t")[0] in CLASS_MEMBERS["fruit"] for line in stdout.splitlines()] == [
        True,
        True,
    ]
    assert stderr.startswith('"mnago" is not a term of this corpus. Did you mean "mango"')


def test_the_table_shows_label_evidence_and_threshold(call_main, synthetic_index):
    _, stdout, _ = call_main(
        "expand", synthetic_index, "pear", "plum", "mango", "--top", "12", "--format", "table"
    )
    assert stdout.startswith("fruits: pear, plum, mango")
    assert "[fruit-" in stdout
    assert "The class ends after 9 entities." in stdout


def test_negative_classes_and_exclusions(call_main, synthetic_index):
    options = ["--not-class", "motorcycle=Yamaha, Ducati", "--exclude", "Fiat", "--format", "json"]
    reply = json.loads(call_main("expand", synthetic_index, "Honda", "Ford", *options)[1])
    assert not {"Yamaha", "Ducati", "Fiat"} & {entity["name"] for entity in reply["entities"]}
    assert reply["topics"][2]["role"] == "not motorcycles"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["expand", "{index}", "Zzzz"], "not a term of this corpus"),
        (["expand", "{index}"], "either seeds or --batch"),
        (["expand", "{index}", "Honda", "--not", "honda"], "both a seed and a negative"),
        (["expand", "{index}", "Honda", "--not-class", "bikes"], "KIND=NAME"),
        (["expand", "{index}", "--batch", "{tmp}/none"], "No such file"),
        (["expand", "{tmp}/none", "Honda"], "does not exist"),
        (["build", "{tmp}/empty.jsonl", "-o", "{tmp}/out"], "corpus is empty"),
        (["build", "{tmp}/empty.jsonl", "-o", "{tmp}/out", "--topics", "1"], "number of topics"),
    ],
)
def test_an_error_is_one_line(call_main, synthetic_index, tmp_path, arguments, message):
    (tmp_path / "empty.jsonl").touch()
    status, stdout, stderr = call_main(
        *(argument.format(index=synthetic_index, tmp=tmp_path) for argument in arguments)
    )
    assert (status, stdout, len(stderr.splitlines())) == (1, "", 1)
    assert message in stderr


def test_documents_are_indexed_once_and_again_when_they_change(call_main, tmp_path):
    (tmp_path / "a.txt").write_text("We compared Honda, Ford and Fiat.")
    assert "Finding terms" in call_main("expand", tmp_path, "Honda")[2]
    assert call_main("expand", tmp_path, "Honda")[2] == ""
    (tmp_path / "b.txt").write_text("They compared Honda, Fiat and Saab.")
    assert "Saab" in call_main("expand", tmp_path, "Honda")[1]


def test_topics_prints_words_and_coherence(call_main, synthetic_index):
    rows = [line.split("\t") for line in call_main("topics", synthetic_index, "--words", "4")[1].splitlines()]
    assert len(rows) == 30
    assert all(len(words.split(", ")) == 4 and float(coherence) < 0 for _, _, coherence, words in rows)


def test_the_demo_finds_countries_in_real_text(call_main):
    status, stdout, _ = call_main("demo")
    assert status == 0
    assert stdout.startswith("countries:")
    assert "Spain" in stdout
