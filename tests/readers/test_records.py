"""Records from JSON, Parquet and Python objects."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from ilk.errors import InputError, InvalidRequestError
from ilk.parsers.document import Document
from ilk.readers import InputReader, ReadContext
from tests.readers.helpers import read_documents, read_file, read_texts
from tests.synthetic_corpus import write_corpus

TEXTS = ["We compared Honda and Škoda.", "Pears\nare 🍐 good."]
RECORDS = [{"id": 7, "text": TEXTS[0]}, {"id": 8, "text": None}, {"id": 9.0, "text": TEXTS[1]}]
EXPECTED_DOCUMENTS = [Document("7", TEXTS[0]), Document("9", TEXTS[1])]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
VARIANTS = {
    "lines": JSON_LINES,
    "byte order mark, CRLF and empty lines": "\ufeff" + JSON_LINES.replace("\n", "\r\n \r\n"),
    "capitalized field name": JSON_LINES.replace('"text"', '"Text "'),
    "other field name": JSON_LINES.replace('"text"', '"body"'),
    "array": json.dumps(RECORDS, ensure_ascii=False),
    "indented array": json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"description": "All", "results": RECORDS}),
    "wrapped as items": json.dumps({"items": RECORDS}, indent=1),
    "nested": json.dumps([{"id": record["id"], "post": {"body": record["text"]}} for record in RECORDS]),
}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "part-00000"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_json_variants_give_the_same_documents(tmp_path, name, variant):
    documents, notices = read_file(tmp_path / name, VARIANTS[variant])
    assert documents == EXPECTED_DOCUMENTS
    assert "1 record with no text" in notices


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_json_written_by_pandas(tmp_path, orient):
    assert (
        read_documents(tmp_path / "a.json", pd.DataFrame(RECORDS).to_json(orient=orient))
        == EXPECTED_DOCUMENTS
    )


def test_json_by_column_or_by_id(tmp_path):
    assert (
        read_documents(tmp_path / "a.json", json.dumps({"id": [7, 9], "text": TEXTS})) == EXPECTED_DOCUMENTS
    )
    records_by_id = {record["id"]: {"body": record["text"]} for record in RECORDS[:2]} | {
        9: {"body": TEXTS[1]}
    }
    assert read_documents(tmp_path / "a.json", json.dumps(records_by_id)) == EXPECTED_DOCUMENTS
    texts = {f"k{index}": f"text {index}" for index in range(40)}
    assert read_documents(tmp_path / "a.json", json.dumps(texts)) == [
        Document(key, text) for key, text in texts.items()
    ]


def test_record_with_replies_is_not_a_wrapper(tmp_path):
    record = {"text": TEXTS[0], "replies": [{"text": "It is a fine car."}]}
    assert read_texts(tmp_path / "a.json", json.dumps(record)) == TEXTS[:1]


def test_json_array_longer_than_the_read_buffer(tmp_path):
    texts = [f"{index} é" * (1 + index % 900) for index in range(1200)]
    assert read_texts(tmp_path / "a.json", json.dumps(texts)) == texts


def test_field_in_a_list_of_objects_can_be_selected(tmp_path):
    record = {"text": TEXTS[0], "replies": [{"body": "It is a fine car."}, {"body": "It is not one."}]}
    assert '"replies.body"' in read_file(tmp_path / "a.json", json.dumps([record]))[1]
    assert read_texts(tmp_path / "a.json", text_fields=["replies.body"]) == [
        "It is a fine car.\n\nIt is not one."
    ]


@pytest.mark.parametrize(
    "line", ["{oops", '{"txet": "a"}', '{"text": 5}', "12", pytest.param('{"a":' * 100_000, id="too-deep")]
)
def test_bad_json_line_raises_or_is_counted(tmp_path, line):
    with pytest.raises(InputError, match=r"a\.jsonl, line 4: .*--skip-bad"):
        read_file(tmp_path / "a.jsonl", f"{JSON_LINES}{line}\n{JSON_LINES}")
    documents, notices = read_file(tmp_path / "a.jsonl", skip_bad=True)
    assert documents == EXPECTED_DOCUMENTS * 2
    assert f"1 bad record: {tmp_path}/a.jsonl, line 4" in notices
    assert "Kept 2 documents with the id of an earlier one" in notices


@pytest.mark.parametrize("content", ['[\n"a",\n{"text": }\n]', '[\n"a",\n"b" "c"]', '[\n"a",\n"b"'])
def test_json_syntax_error_names_its_line(tmp_path, content):
    with pytest.raises(InputError, match=r"a\.json, line 3: not JSON"):
        read_file(tmp_path / "a.json", content)


def test_requested_id_field_is_required(tmp_path):
    with pytest.raises(InputError, match='line 2: its "key" is empty'):
        read_file(tmp_path / "a.jsonl", '{"key": 1, "text": "a"}\n{"text": "b"}', id_field="key")


def test_records_with_the_same_url_get_different_ids(tmp_path):
    documents = read_documents(tmp_path / "a.jsonl", '{"url": "http://a.example/t", "text": "a"}\n' * 2)
    assert [(document.id, document.get_domain()) for document in documents] == [
        (f"a.jsonl:{line}", "a.example") for line in (1, 2)
    ]


def test_records_with_html_or_items(tmp_path):
    records = [
        {"url": "https://WWW.a.example:8080/x", "html": "<p>tea"},
        {"items": ["tin", " pig\niron ", 7], "heading": "Metals", "domain": "b.example", "source": "sheet"},
    ]
    page, imported = read_documents(write_corpus(tmp_path / "a.jsonl", records))
    assert (page.id, page.get_domain(), page.parse().lines) == (records[0]["url"], "a.example", ["tea"])
    assert (imported.id, imported.get_domain()) == ("sheet", "b.example")
    assert imported.parse().lists[0][1:] == ("Metals", ["tin", "pig iron", "7"])


@pytest.mark.parametrize(
    ("fields", "expected_error"),
    [
        ({"items": "a, b"}, '"items" is not a list'),
        ({"items": [["a"]]}, '"items" is not a list'),
        ({"items": ["a" * 201]}, "longer than the limit"),
        ({"html": 5}, '"html" is not a string'),
    ],
)
def test_invalid_html_or_items_field_is_a_bad_record(tmp_path, fields, expected_error):
    with pytest.raises(InputError, match=f"line 1: .*{expected_error}"):
        read_documents(write_corpus(tmp_path / "a.jsonl", [fields]))


def test_parquet(tmp_path):
    table = pa.Table.from_pylist([record | {"vector": [0.5] * 4} for record in RECORDS])
    parquet.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    data = (tmp_path / "a.parquet").read_bytes()
    assert read_documents(tmp_path / "a.parquet") == EXPECTED_DOCUMENTS
    assert read_documents(tmp_path / "b.parquet.gz", gzip.compress(data)) == EXPECTED_DOCUMENTS
    with pytest.raises(InputError, match=r"c\.parquet: not a complete Parquet file"):
        read_file(tmp_path / "c.parquet", data[:-20])


def read_objects(data, tmp_path, **options):
    return list(InputReader.from_object(data, ReadContext(**options), tmp_path).read_documents())


TEXTS_WITH_NULL = [TEXTS[0], None, TEXTS[1]]


@pytest.mark.parametrize(
    "make_collection",
    [
        list,
        iter,
        np.array,
        pd.Series,
        lambda texts: pd.Series(texts, dtype="string"),
        lambda texts: pd.Series(texts, dtype="category", name="anything"),
        lambda texts: pd.DataFrame({"stars": [1, None, 3], "remark": texts}),
        lambda texts: pa.chunked_array([texts]),
        lambda texts: {"text": texts},
        lambda texts: pa.table({"body": texts}),
        lambda texts: [{"text": text} for text in texts],
    ],
)
def test_python_objects_get_ids_from_their_row_index(tmp_path, make_collection):
    actual = [
        (document.id.partition("#")[0], document.text)
        for document in read_objects(make_collection(TEXTS_WITH_NULL), tmp_path)
    ]
    assert actual == [("row:0", TEXTS[0]), ("row:2", TEXTS[1])]


def test_python_objects_keep_their_ids(tmp_path):
    frame = pd.DataFrame({"key": [7, 8, 9], "text": TEXTS_WITH_NULL})
    assert (
        read_objects(frame, tmp_path, id_field="key")
        == read_objects(frame.set_index("key")["text"], tmp_path)
        == EXPECTED_DOCUMENTS
    )
    assert read_objects(frame.set_index("key"), tmp_path, id_field="key") == EXPECTED_DOCUMENTS
    assert read_objects({7: TEXTS[0], 9: TEXTS[1]}, tmp_path) == EXPECTED_DOCUMENTS
    assert read_objects(frame["text"][2:], tmp_path)[0].id.startswith("row:2#")


def test_strings_are_texts_and_paths_are_files(tmp_path):
    file = tmp_path / "a.jsonl"
    file.write_text(JSON_LINES)
    assert read_objects([file], tmp_path) == read_objects(str(file), tmp_path) == EXPECTED_DOCUMENTS
    for names in ([str(file)], ["mistyped.csv"]):
        with pytest.raises(InvalidRequestError, match=r"pathlib\.Path"):
            read_objects(names, tmp_path)
    with pytest.raises(InputError, match="row 1: "):
        read_objects(["a text", 5], tmp_path)
