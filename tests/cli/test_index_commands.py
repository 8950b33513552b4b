import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import ilk
from ilk.cli.main import main
from ilk.storage.index_directory import IndexDirectory
from tests.synthetic_corpus import CLASS_MEMBERS, generate_documents, write_corpus

RECORDS = list(generate_documents(120))


def run_build(*arguments):
    return main(["build", *map(str, arguments), "--workers", "1"])


@pytest.fixture(scope="module")
def clean_version(tmp_path_factory):
    """The version name of an index of RECORDS, which is the hash of all that it holds."""
    directory = tmp_path_factory.mktemp("clean")
    ilk.build(write_corpus(directory / "a.jsonl", RECORDS), directory / "index", workers=1)
    return IndexDirectory(directory / "index").read_current_name()


def test_a_spreadsheet_export_gives_the_clean_index(tmp_path, clean_version, capsys):
    table = pd.DataFrame([*RECORDS, {"id": "none"}]).set_axis(["Nr", "Meinung"], axis=1)
    text = "Export\r\n\r\n" + table.to_csv(sep=";", index=False, lineterminator="\r\n") + "a;b;c\r\n"
    file = tmp_path / "a.csv"
    file.write_bytes(text.encode("utf-16"))
    assert (
        run_build(file, "-o", tmp_path / "index", "--encoding", "utf-16", "--id-field", "nr", "--skip-bad")
        == 0
    )
    assert IndexDirectory(tmp_path / "index").read_current_name() == clean_version
    assert capsys.readouterr().err.splitlines()[-5:-1] == [
        'Read 120 documents from 1 csv file, with the text in "meinung".',
        f"Skipped 1 row above a header: {file}, line 1.",
        f"Skipped 1 bad record: {file}, line 125: the row has 3 cells, and the table 2 columns.",
        f"Skipped 1 record with no text: {file}, line 124.",
    ]


def test_a_data_frame_gives_the_clean_index(tmp_path, clean_version):
    ilk.build(pd.DataFrame(RECORDS).set_index("id")["text"], tmp_path / "index", workers=1)
    assert IndexDirectory(tmp_path / "index").read_current_name() == clean_version


@pytest.mark.parametrize("separator", ["\n", " "])
def test_lines_of_text_give_the_class(tmp_path, separator):
    (tmp_path / "a.txt").write_text(separator.join(record["text"] for record in generate_documents()))
    fruits = ilk.build(tmp_path / "a.txt", tmp_path / "index").expand(CLASS_MEMBERS["fruit"][:3], top=9)
    assert {entity.name for entity in fruits.entities} == set(CLASS_MEMBERS["fruit"][3:])


def test_a_cached_build_says_what_it_skipped_and_detects_any_change(tmp_path, caplog):
    file = tmp_path / "a.txt"
    file.write_text("We compared Honda, Ford and Fiat.")
    (tmp_path / "b.pdf").write_text("%PDF")
    assert "Fiat" in [entity.name for entity in ilk.open(tmp_path).expand("Honda").entities]
    assert "b.pdf" in caplog.text
    before = file.stat()
    file.write_text("We compared Honda, Ford and Saab.")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    for source in (tmp_path, f"{tmp_path}/*.txt"):
        assert "Saab" in [entity.name for entity in ilk.open(source).expand("Honda").entities]


def test_seeds_and_negatives_from_files(tmp_path, synthetic_index, capsys):
    (tmp_path / "seeds.csv").write_text("Name\nHonda\nToyota\n")
    (tmp_path / "not.txt").write_text("Yamaha\nDucati\n", "utf-16")
    files = [
        "--seeds-file",
        f"{tmp_path}/seeds.csv",
        "--not-file",
        f"{tmp_path}/not.txt",
        "--encoding",
        "utf-16",
    ]
    assert main(["expand", str(synthetic_index), "Ford", *files]) == 0
    from_files = capsys.readouterr().out
    main(["expand", str(synthetic_index), "Ford", "Honda", "Toyota", "--not", "Yamaha", "--not", "Ducati"])
    assert from_files == capsys.readouterr().out != ""


@pytest.fixture
def old_index(build_test_index):
    """An index that must be unchanged after the test."""
    index = build_test_index(["We compared Honda, Ford and Fiat."])
    before = sorted(index.rglob("*"))
    yield index
    assert sorted(index.rglob("*")) == before
    assert "Fiat" in [entity.name for entity in ilk.open(index).expand("Honda").entities]


def start_build(source, index, **options):
    command = [sys.executable, "-m", "ilk", "build", source, "-o", index, "--workers", "1"]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def test_forked_workers_give_the_same_index_from_standard_input(tmp_path):
    file = write_corpus(tmp_path / "a.jsonl", generate_documents(2000))
    for workers in "12":
        command = [sys.executable, "-m", "ilk", "build", "-", "-o", tmp_path / workers, "--workers", workers]
        with file.open() as stdin:
            subprocess.run(command, stdin=stdin, check=True)
    serial, parallel = (IndexDirectory(tmp_path / workers).open_version() for workers in "12")
    assert (parallel.name, parallel.metadata["documents"], len(parallel.load_array("shard.bytes"))) == (
        serial.name,
        2000,
        2,
    )


def test_a_bad_record_leaves_the_old_index_unchanged(old_index, tmp_path, capsys):
    (tmp_path / "a.jsonl").write_text('{"text": "Saab and Volvo"}\n{"text": ')
    assert run_build(tmp_path / "a.jsonl", "-o", old_index) == 1
    assert "a.jsonl, line 2: not JSON" in capsys.readouterr().err


def test_a_failed_write_leaves_the_old_index_unchanged(old_index, synthetic_file):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    with start_build(synthetic_file, old_index, preexec_fn=limit_file_size) as process:
        assert process.stderr.read().splitlines()[-1].startswith("ilk: ")
    assert process.returncode == 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_reported_as_such(synthetic_index):
    command = [sys.executable, "-m", "ilk", "expand", synthetic_index, "Honda", "--format", "json"]
    with Path("/dev/full").open("w") as full:
        assert (
            "the disk is full"
            in subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True).stderr
        )


def test_ctrl_c_leaves_the_old_index_unchanged(old_index, synthetic_file):
    def restore_sigint():
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it

    with start_build(synthetic_file, old_index, preexec_fn=restore_sigint) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
