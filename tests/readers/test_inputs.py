import bz2
import gzip
import io
import lzma
import os
import shutil
import sys
from compression import zstd

import fsspec
import pytest

from ilk.errors import InputError, InvalidRequestError, SetupError
from ilk.readers import InputReader, ReadContext
from tests.readers.helpers import read_file, read_texts

CSV_DATA = b"text,stars\ntea,1\nmate,2\n"


def read_ids(*paths, index_directory=None):
    return [document.id for document in InputReader(paths, index_directory=index_directory).read_documents()]


@pytest.fixture
def expected_ids(tmp_path, monkeypatch):
    """Write a CSV file in each of two directories, and return the ids of their rows."""
    for month in ("jan", "feb"):
        (tmp_path / "data" / month).mkdir(parents=True)
        (tmp_path / "data" / month / "export.csv").write_bytes(CSV_DATA)
    monkeypatch.chdir(tmp_path)
    return [f"data/{month}/export.csv:{row}" for month in ("feb", "jan") for row in (1, 2)]


def test_document_ids_do_not_depend_on_how_the_path_is_spelled(tmp_path, expected_ids, monkeypatch):
    index_directory = tmp_path / "index"
    for paths in (["data"], ["data/*/*.csv"], ["**/export.csv"], [tmp_path / "data", "data/jan/../jan"]):
        assert read_ids(*paths, index_directory=index_directory) == expected_ids
    monkeypatch.chdir("data/jan")
    assert read_ids("export.csv", index_directory=index_directory) == expected_ids[2:]


def test_path_object_is_not_a_glob_pattern(tmp_path, expected_ids):
    with pytest.raises(InputError, match="does not exist"):
        InputReader([tmp_path / "*"])
    with pytest.raises(InputError, match="No file matches"):
        InputReader(["*.pdf"])
    (tmp_path / "a [1].csv").write_bytes(CSV_DATA)
    assert len(read_ids("a [1].csv")) == 2


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("gz", gzip.compress), ("BZ2", bz2.compress), ("xz", lzma.compress), ("zst", zstd.compress)],
)
def test_compressed_files(tmp_path, suffix, compress):
    assert read_texts(tmp_path / f"a.csv.{suffix}", compress(CSV_DATA)) == ["tea", "mate"]
    with pytest.raises(InputError, match=rf"a\.csv\.{suffix}: cannot be read"):
        read_file(tmp_path / f"a.csv.{suffix}", compress(CSV_DATA)[:-6])


@pytest.mark.parametrize("archive_format", ["zip", "gztar"])
def test_archives(tmp_path, expected_ids, archive_format):
    (tmp_path / "data/photo.jpg").write_bytes(b"\xff\xd8")
    archive = tmp_path / shutil.make_archive("all", archive_format, base_dir="data")
    documents, notices = read_file(archive)
    assert sorted(document.id for document in documents) == [
        f"{archive.name}/{document_id}" for document_id in expected_ids
    ]
    assert "photo.jpg" in notices


@pytest.mark.parametrize(
    "data",
    [CSV_DATA, gzip.compress(CSV_DATA), b'{"text": "tea"}\n{"text": "mate"}', b'["tea", "mate"]'],
    ids=["csv", "gzip", "json-lines", "json-array"],
)
def test_standard_input(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert [document.text for document in InputReader(["-"]).read_documents()] == ["tea", "mate"]


def test_different_streams_get_different_ids(monkeypatch):
    document_ids = []
    for data in (b"tea", b"mate", b"tea"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        document_ids += read_ids("-")
    assert document_ids[0] == document_ids[2] != document_ids[1]


def test_object_store():
    store = fsspec.filesystem("memory")
    store.pipe({f"/bucket/posts/{name}": CSV_DATA for name in ("a.csv", "old/b.csv", ".c.csv", "d.png")})
    try:
        all_ids = [f"memory://bucket/posts/{name}.csv:{row}" for name in ("a", "old/b") for row in (1, 2)]
        for url in ("posts", "posts/", "posts/**/*.csv", "**"):
            assert read_ids(f"memory://bucket/{url}") == all_ids
        assert read_ids("memory://bucket/posts/a.csv") == all_ids[:2]
        with pytest.raises(InputError, match="no file at memory://bucket/none"):
            read_ids("memory://bucket/none")
    finally:
        store.rm("/bucket", recursive=True)


def test_missing_storage_client_is_named_without_credentials():
    fsspec.register_implementation(
        "absent", "absent_client.Store", clobber=True, errtxt="Install absent-client"
    )
    with pytest.raises(SetupError, match=r"^absent://host/a.csv needs .*Install absent-client"):
        InputReader(["absent://user:secret@host/a.csv?key=secret"])


def test_every_skipped_file_of_a_directory_is_reported(tmp_path, synthetic_index):
    files = {
        "a.csv": CSV_DATA,
        "b.pdf": b"%PDF",
        "c.txt": b"",
        ".d.txt": b"x",
        "e.xml": b"<a/>",
        "f": b"\1\2" * 50,
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "gone.txt").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "built").symlink_to(synthetic_index)
    os.mkfifo(tmp_path / "pipe.txt")
    reader = InputReader([tmp_path])
    assert len(list(reader.read_documents())) == 2
    assert reader.context.format_summary() == 'Read 2 documents from 1 csv file, with the text in "text".'
    notices = " ".join(reader.context.format_notices())
    assert [path.name for path in tmp_path.iterdir() if str(path) not in notices] == ["a.csv"]


def test_skip_bad_skips_a_bad_file(tmp_path):
    (tmp_path / "a.csv").write_bytes(CSV_DATA)
    (tmp_path / "b.json").write_text('{"name": "x", "version": "1"}')
    with pytest.raises(InputError, match=r"b\.json: .*--text-field"):
        read_file(tmp_path)
    documents, notices = read_file(tmp_path, skip_bad=True)
    assert len(documents) == 2
    assert "1 bad file" in notices


def test_invalid_format_or_encoding_is_explained(tmp_path):
    with pytest.raises(InputError, match=r"a\.xlsx has no format that ilk reads. Save it as CSV"):
        read_file(tmp_path / "a.xlsx", b"PK\3\4")
    for encoding in ("hex", "utf-32", "replacement"):
        with pytest.raises(InvalidRequestError, match="no encoding"):
            ReadContext(encoding=encoding)
    with pytest.raises(InvalidRequestError, match="format must be"):
        InputReader([], ReadContext(format="pdf"))
