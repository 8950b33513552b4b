import json

import pytest

from ilk.errors import InputError
from ilk.parsers.document import Document
from ilk.readers import json_streaming
from tests.readers.helpers import read_documents, read_file, read_texts


@pytest.fixture(autouse=True, params=[1, 7, json_streaming.BLOCK_LENGTH])
def block_length(request, monkeypatch):
    """Run every test with block boundaries at many positions."""
    monkeypatch.setattr(json_streaming, "BLOCK_LENGTH", request.param)


@pytest.mark.parametrize(
    ("content", "expected_texts"),
    [
        ('[{"text": "NaN, -Infinity", "a": NaN, "b": [-Infinity, -1]}, {"text": NaN}]', ["NaN, -Infinity"]),
        ('["a\traw tab", "a raw\nnewline"]', ["a\traw tab", "a raw\nnewline"]),
        (r'["\ud83c\udf50 \"\\", "half \ud83c", "\udf50 half"]', ['🍐 "\\', "half ?", "? half"]),
        ('\ufeff["a"]\n\ufeff["b"]\n{"text": "c"}', ["a", "b", "c"]),
    ],
)
def test_nonstandard_json_is_accepted(tmp_path, content, expected_texts):
    assert read_texts(tmp_path / "a.json", content) == expected_texts


def test_numeric_ids_keep_their_values(tmp_path):
    content = json.dumps([{"id": 2**70, "text": "a"}, {"id": 9.0, "text": "b"}])
    assert read_documents(tmp_path / "a.json", content) == [Document(str(2**70), "a"), Document("9", "b")]


@pytest.mark.parametrize("bad_text", [b"5", b'"caf\xe9"'])
def test_bad_record_is_reported_at_its_first_line(tmp_path, bad_text):
    content = b'[\n"a\nb",\n{\n"text": %b\n},\n"c"\n]' % bad_text
    documents, notices = read_file(tmp_path / "a.json", content, skip_bad=True)
    assert [document.text for document in documents] == ["a\nb", "c"]
    assert f"1 bad record: {tmp_path}/a.json, line 4: " in notices


@pytest.mark.parametrize(
    "last_line",
    ["oops]", '"unclosed', r'"\x"]', "1" * 5000 + "]", "1e" + "9" * 30 + "]"],
    ids=lambda line: line[:9],
)
def test_syntax_error_is_reported_at_its_line(tmp_path, last_line):
    with pytest.raises(InputError, match=r"a\.json, line 3: not JSON \(.+\)\. To skip"):
        read_file(tmp_path / "a.json", f'[\n"a",\n{last_line}')


def test_records_before_a_syntax_error_are_kept(tmp_path):
    content = json.dumps(["a"] * 300).replace("]", ", oops]")
    assert read_texts(tmp_path / "a.json", content, skip_bad=True) == ["a"] * 300


@pytest.mark.parametrize("record", ["a" * 200_000, ["a"] * 500], ids=["long-string", "many-strings"])
def test_length_limit_applies_to_each_record(tmp_path, monkeypatch, record):
    monkeypatch.setattr(json_streaming, "MAX_RECORD_LENGTH", 100)
    assert len(read_texts(tmp_path / "a.json", json.dumps(["a"] * 500))) == 500
    with pytest.raises(InputError, match="line 3: the record is longer than the limit"):
        read_file(tmp_path / "a.json", json.dumps(["a", record], indent=0))


def test_depth_is_limited(tmp_path):
    with pytest.raises(InputError, match="line 1: the record is nested more than 1,000 levels deep"):
        read_file(tmp_path / "a.json", "[" * 2000)
