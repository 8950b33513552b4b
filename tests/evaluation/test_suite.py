import json

import pytest

from ilk.errors import InputError
from ilk.evaluation import Suite


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_member_list_loads_in_each_encoding(tmp_path, encoding):
    path = tmp_path / "cars.txt"
    path.write_bytes(" Škoda \r\n\r\nVolkswagen | VW\r\nškoda\r\nGM\tGeneral Motors\t".encode(encoding))
    assert Suite.load(path).classes == {"cars": [["Škoda"], ["Volkswagen", "VW"], ["GM", "General Motors"]]}


@pytest.mark.parametrize(
    ("file_name", "content", "expected_message"),
    [
        ("a.txt", b"\n \n", "is empty"),
        ("a.txt", "Citroën".encode("latin-1"), "not UTF-8"),
        ("a.txt", b"x" * 201, "at most 200"),
        ("a.csv", b"Honda,Japan\n", "has columns"),
        ("a.json", b'{"classes": ', "not JSON"),
        ("a.json", [], "not a suite"),
        ("a.json", {"version": 2, "classes": {"a": ["x"]}}, "at version"),
        ("a.json", {"classes": {"a": ["x", 3]}}, r"at classes\.a\.1"),
        ("a.json", {"classes": {"a": ["x"]}, "queries": [{"class": "b", "seeds": ["x"]}]}, 'class "b"'),
        ("a.json", {"classes": {"a": ["x"]}, "queries": [{"class": "a", "seeds": "x", "not": []}]}, "0.not"),
        ("a.json", {"task": "senses", "classes": {"a": ["x"]}}, "at queries"),
    ],
)
def test_invalid_file_raises_error_naming_cause(tmp_path, file_name, content, expected_message):
    path = tmp_path / file_name
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(InputError, match=expected_message):
        Suite.load(path)


def test_sampled_seeds_are_known_names_and_leave_one_member_to_find():
    suite = Suite("", {"a": [["X", "x"], ["y"], ["z"], ["W"]]}, [])
    sampled_suite = suite.sample_queries(str.islower, seed_count=2, query_count=20)
    assert {seed for query in sampled_suite.queries for seed in query["seeds"]} == {"x", "y", "z"}
    assert sampled_suite == suite.sample_queries(str.islower, seed_count=2, query_count=20)
    with pytest.raises(InputError, match="contains 3 of the 4"):
        suite.sample_queries(str.islower, seed_count=3, query_count=1)
