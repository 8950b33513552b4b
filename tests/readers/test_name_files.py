import json

import pytest

from ilk.errors import InputError
from ilk.readers.name_files import read_names

NAMES = ["Honda", "Škoda, Inc.", "Alfa Romeo"]
CONTENT_BY_FILE_NAME = {
    "a.txt": "\ufeffHonda \r\n\r\nŠkoda, Inc.\rAlfa\xa0Romeo\nHonda",
    "headed.txt": "name\tstars\nHonda\t1\nŠkoda, Inc.\t2\nAlfa Romeo\t3",
    "bare.csv": 'Honda\n"Škoda, Inc."\nAlfa Romeo\n',
    "padded.csv": 'Honda,\n"Škoda, Inc.",\nAlfa Romeo,\n,\n',
    "headed.csv": "Seed\nHonda\nŠkoda, Inc.\nAlfa Romeo\n",
    "wide.csv": "My cars\n\nlabel;Name\ncar;Honda\ncar;Škoda, Inc.\ncar;\ncar;Alfa Romeo\n",
    "a.json": json.dumps(NAMES),
    "a.jsonl": "\n".join(json.dumps({"label": "car", "name": name}) for name in NAMES),
}


@pytest.mark.parametrize("file_name", CONTENT_BY_FILE_NAME)
def test_names_are_read_from_text_csv_and_json(tmp_path, file_name):
    (tmp_path / file_name).write_bytes(CONTENT_BY_FILE_NAME[file_name].encode())
    assert read_names(tmp_path / file_name, 3) == NAMES


@pytest.mark.parametrize(
    ("file_name", "data", "expected_error"),
    [
        ("a.csv", b"maker,country\nHonda,Japan", 'no column is headed "name"'),
        ("a.txt", b"Honda\t0.9\tin", 'no column is headed "name"'),
        ("a.txt", b"Honda\n\x8akoda", "line 2: .*--encoding"),
        ("a.txt", b"a\nb\nc\nd", "more names than the limit of 3"),
        ("a.txt", b"a" * 201, "limit of 200"),
        ("a.txt", b"\n", "holds no names"),
    ],
)
def test_ambiguous_or_invalid_file_is_rejected(tmp_path, file_name, data, expected_error):
    (tmp_path / file_name).write_bytes(data)
    with pytest.raises(InputError, match=expected_error):
        read_names(tmp_path / file_name, 3)
