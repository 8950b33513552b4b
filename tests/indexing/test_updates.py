import numpy as np
import pytest

import ilk
from ilk.errors import InputError, InvalidRequestError, NotFoundError, SetupError
from ilk.indexing.shard_archive import restore_shard
from ilk.indexing.updates import IndexUpdate
from ilk.languages import ANALYZER_VERSION
from ilk.orchestrator.build_runner import build_index
from ilk.parsers.document import Document
from ilk.storage.compression import decompress_values
from ilk.storage.index_directory import IndexDirectory
from tests.synthetic_corpus import generate_documents, write_corpus

RECORDS = list(generate_documents(120))


@pytest.fixture
def index(tmp_path):
    return IndexDirectory(tmp_path / "index")


def collect_evidence(index, seed):
    """Return an (entity name, document id) pair for each evidence snippet in the expansion of `seed`."""
    entities = ilk.open(index.path).expand(seed, evidence=10).entities
    return {(entity.name, snippet.document_id) for entity in entities for snippet in entity.evidence}


def load_document_ids(index):
    return index.open_version().load_strings("document_ids").to_list()


def load_term_counts(index):
    version = index.open_version()
    token_names = version.load_strings("symbol.names").to_list()
    return dict(zip(token_names, version.load_array("term.counts"), strict=False))


def test_update_equals_a_full_build_and_parses_only_new_documents(tmp_path, index, monkeypatch):
    documents = [Document(**record) for record in RECORDS]
    options = {"shard_bytes": 1}
    expected = build_index(documents[:12], tmp_path / "full", options, 1)
    build_index([*documents[:5], documents[20], *documents[5:9]], index.path, options, 1)
    parsed_ids = []
    original_parse = Document.parse

    def record_parse(document):
        parsed_ids.append(document.id)
        return original_parse(document)

    monkeypatch.setattr(Document, "parse", record_parse)
    updated = build_index(documents[9:12], index.path, {}, 1, update=IndexUpdate([documents[20].id]))
    assert updated.name == expected.name
    assert parsed_ids == [document.id for document in documents[9:12]]


def test_small_shards_are_merged_and_give_the_terms_of_a_full_build(tmp_path, index):
    page = {"id": "page", "html": "<ul><li>Will Honda<li>Ford<li>Kia</ul>", "url": "https://cars.example/"}
    ilk.build([*RECORDS[:40], page], index.path)
    ilk.build(RECORDS[40:80], index.path, add=True, remove=RECORDS[0]["id"])
    ilk.build(RECORDS[80:120], index.path, add=True, remove=RECORDS[40]["id"])
    full_index = IndexDirectory(tmp_path / "full")
    ilk.build([*RECORDS[1:40], page, *RECORDS[41:]], full_index.path)

    assert len(index.open_version().load_array("shard.bytes")) == 2
    assert load_document_ids(index) == load_document_ids(full_index)
    assert load_term_counts(index) == load_term_counts(full_index)
    expected_lists = list(ilk.open(full_index.path).lists("Kia", domain="cars.example"))
    assert expected_lists
    assert list(ilk.open(index.path).lists("Kia", domain="cars.example")) == expected_lists


def test_index_whose_first_shard_has_no_text_can_be_updated(index):
    documents = [
        Document("blank", "<html><body></body></html>", markup="html"),
        Document("a", "We saw Honda."),
    ]
    build_index(documents, index.path, {"shard_bytes": 1}, 1)
    build_index([Document("b", "We drove a Kia.")], index.path, {}, 1, update=IndexUpdate())
    assert load_document_ids(index) == ["blank", "a", "b"]


def test_added_document_replaces_the_one_with_the_same_id(index):
    ilk.build({"a": "We saw Honda and Ford.", "b": "We drove Honda and Kia."}, index.path)
    ilk.build({"a": "We saw Honda and Saab."}, index.path, add=True)
    names = {name for name, _ in collect_evidence(index, "Honda")}
    assert {"Kia", "Saab"} <= names
    assert "Ford" not in names


def test_duplicate_sentence_is_restored_when_its_original_is_removed(index):
    sentence = "We compared Honda and Ford for days."
    ilk.build({"first": sentence, "reply": f"> {sentence}\n\nBuy a Kia."}, index.path)
    assert ("Ford", "first") in collect_evidence(index, "Honda")
    ilk.build(None, index.path, remove="first")
    assert ("Ford", "reply") in collect_evidence(index, "Honda")


def test_removal_erases_the_document_and_all_earlier_versions(index):
    ilk.build({"secret": "Zebulon has a Honda.", "open": "We like Honda and Ford."}, index.path)
    ilk.build({"more": "They like Kia."}, index.path, add=True)
    ilk.build(None, index.path, remove=["secret"])

    (version_path,) = (index.path / "versions").iterdir()
    version = index.open_version()
    stored_bytes = b"".join(file.read_bytes() for file in version_path.iterdir())
    for record_name, data_field in (("archive", "values"), ("sentence.templates", "data")):
        offsets = version.load_array(f"{record_name}.offsets")
        for block in np.split(version.load_array(f"{record_name}.{data_field}"), offsets[1:-1]):
            stored_bytes += decompress_values(block, np.uint8).tobytes()
    stored_bytes += repr(restore_shard(version, 0)).encode()
    assert b"We like Honda" in stored_bytes
    assert b"Zebulon" not in stored_bytes
    assert b"secret" not in stored_bytes
    with pytest.raises(NotFoundError, match="no other version"):
        index.roll_back()


@pytest.mark.parametrize(
    ("inputs", "options", "expected_error", "expected_message"),
    [
        (None, {"remove": ["a", "c"]}, NotFoundError, 'not in the index: "c"'),
        (None, {"remove": ["a", "b"]}, InputError, "corpus is empty"),
        (["More text."], {"remove": "a"}, InvalidRequestError, "--add"),
        (None, {"removed": "a"}, InvalidRequestError, 'no option "removed"'),
        (None, {"add": True}, InvalidRequestError, "Give the documents"),
        (["More text."], {"add": True, "language": "ja"}, InvalidRequestError, "--language"),
    ],
)
def test_invalid_update_leaves_the_index_unchanged(index, inputs, options, expected_error, expected_message):
    ilk.build({"a": "We saw Honda.", "b": "We drove a Kia."}, index.path)
    version_name = index.read_current_name()
    with pytest.raises(expected_error, match=expected_message):
        ilk.build(inputs, index.path, **options)
    assert index.read_current_name() == version_name


@pytest.mark.parametrize("update", [{"add": True}, {"add": True, "remove": "old"}])
def test_update_tokenizes_an_index_of_another_analyzer_version_again(tmp_path, index, monkeypatch, update):
    documents = [
        {"id": "old", "text": "We sold a Saab."},
        {"id": "ions", "text": "We measured Mg2+ and Zn2+ for the who's who."},
        {"id": "reply", "text": "> We measured Mg2+ and Zn2+ for the who's who."},
        {"id": "page", "html": "<h2>Ions</h2><ul><li>Mg2+<li>Zn2+<li>Li+</ul>"},
    ]
    added = [{"id": "new", "text": "They added Li+ later."}]
    options = {"terms": ["who's who"], "workers": 1}
    with monkeypatch.context() as patch:
        patch.setattr("ilk.orchestrator.build_plan.ANALYZER_VERSION", ANALYZER_VERSION - 1)
        patch.setattr("ilk.languages.english.split_english_chunk", lambda chunk: (chunk.strip("+") or chunk,))
        ilk.build(documents, index.path, **options)
    assert "Mg2+" not in load_term_counts(index)

    corpus = ilk.build(added, index.path, **update)
    full_index = IndexDirectory(tmp_path / "full")
    kept_documents = [document for document in documents if document["id"] != update.get("remove")]
    ilk.build(kept_documents + added, full_index.path, **options)

    assert index.open_version().metadata["analyser"] == ANALYZER_VERSION
    assert load_document_ids(index) == load_document_ids(full_index)
    assert load_term_counts(index) == load_term_counts(full_index)
    assert {"Mg2+", "who's who"} <= load_term_counts(index).keys()
    assert [raw_list.items for raw_list in corpus.lists("Mg2+") if raw_list.heading == "Ions"] == [
        ["Mg2+", "Zn2+", "Li+"]
    ]


def test_update_does_not_undo_a_concurrent_rollback(index):
    ilk.build(["We saw Honda."], index.path)
    first_name = index.read_current_name()
    ilk.build(["We saw Ford."], index.path)
    with pytest.raises(SetupError, match="Make it again"):
        ilk.build(["We drove a Kia."], index.path, add=True, progress=lambda *_: index.roll_back(first_name))
    assert index.read_current_name() == first_name


def test_update_requires_an_existing_index(index):
    with pytest.raises(NotFoundError, match="no finished index"):
        ilk.build(["We saw Honda."], index.path, add=True)
    assert not index.path.exists()


def test_command_line_adds_and_removes_documents(tmp_path, index, run_ilk):
    ilk.build({"a": "We saw Honda.", "b": "We drove a Kia.", "c": "We own a Saab."}, index.path)
    ids_file = tmp_path / "ids.txt"
    ids_file.write_bytes(b"\xef\xbb\xbfb\r\n\r\n")  # "b", with a byte order mark, CRLF and a blank line
    added_file = write_corpus(tmp_path / "new.jsonl", [{"id": "d", "text": "We sold a Ford."}])
    removal_flags = ("--remove", "a", "--remove-file", ids_file)
    assert run_ilk("build", "--add", added_file, "-o", index.path, *removal_flags).returncode == 0
    assert load_document_ids(index) == ["c", "d"]
