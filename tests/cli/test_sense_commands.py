import json

import ilk
from ilk.cli.main import main


def test_senses_in_each_format(synthetic_index, capsys):
    for output_format in ("table", "text", "json"):
        assert main(["senses", str(synthetic_index), "Georgia", "--format", output_format]) == 0
        output = capsys.readouterr().out
        assert all(word in output for word in ("states", "countries", "Ohio", "Peru"))


def test_the_baseline_options_reach_the_method(synthetic_index, corpus, capsys):
    options = ["--method", "plsi", "--topics", "3", "--pattern-weight", "pair=3", "--merge-by", "jaccard"]
    main(["senses", str(synthetic_index), "Georgia", "--format", "json", *options])
    expected = corpus.senses(
        "Georgia", method="plsi", topics=3, pattern_weights={"pair": 3}, merge_by="jaccard"
    )
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


def test_a_batch_goes_on_after_an_error(synthetic_index, run_ilk):
    process = run_ilk(
        "senses", synthetic_index, "--batch", "-", stdin='{"term": "Zzyzx"}\n[]\n{"term": "Georgia"}\n'
    )
    unknown, malformed, valid = map(json.loads, process.stdout.splitlines())
    assert (unknown["error"]["code"], malformed["error"]["code"]) == ("NOT_FOUND", "INVALID_ARGUMENT")
    assert (len(valid["classes"]), process.returncode) == (2, 1)


def test_expand_from_a_sense(synthetic_index, corpus, capsys):
    main(["expand", str(synthetic_index), "Georgia", "--sense", "2", "--format", "json"])
    assert json.loads(capsys.readouterr().out)["seeds"] == corpus.senses("Georgia").seeds(2)


def test_downloaded_lists_can_be_imported(synthetic_index, tmp_path, capsys):
    main(["lists", str(synthetic_index), "Georgia", "--top", "3"])
    downloaded = capsys.readouterr().out
    (tmp_path / "lists.jsonl").write_text(downloaded)
    imported = [raw_list.to_dict() for raw_list in ilk.open(tmp_path / "lists.jsonl").lists("Georgia")]
    expected = [json.loads(line) | {"pattern": "imported"} for line in downloaded.splitlines()]
    assert len(expected) == 3
    assert sorted(imported, key=str) == sorted(expected, key=str)


def test_a_list_cannot_send_commands_to_the_terminal(build_test_index, capsys):
    index = str(build_test_index([{"items": ["Tin", "\x1b[2J[bold]Zinc"], "heading": "\x1b[31mOres"}]))
    for command in ("lists", "senses"):
        for output_format in ("table", "text"):
            main([command, index, "Tin", "--format", output_format])
            output = capsys.readouterr().out
            assert "[bold]Zinc" in output
            assert "\x1b" not in output
