"""An index that ilk wrote at commit 1a19848, in index format 1, keeps working.

Its documents are `generate_documents(240)` and page.html, which holds a list of metals under a heading.
"""

import shutil
from pathlib import Path

import pytest

import ilk
from ilk.storage.index_directory import IndexDirectory
from tests.synthetic_corpus import CLASS_MEMBERS, generate_documents

ARCHIVE = Path(__file__).parents[1] / "fixtures" / "format_1" / "index.tar.xz"
VERSION_NAME = "03ee52eebca34832"
TEXT_BY_ID = {document["id"]: document["text"] for document in generate_documents(240)}
FRUITS = CLASS_MEMBERS["fruit"]


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.fixture
def released_index(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path)
    return tmp_path / "posts"


def test_it_answers_every_kind_of_request_and_stays_unchanged(released_index):
    files_before = read_files(released_index)
    corpus = ilk.open(released_index)

    expansion = corpus.expand(FRUITS[:3], negatives=["Honda"], top=9)
    assert expansion.version == VERSION_NAME
    assert {entity.name for entity in expansion.entities} == set(FRUITS[3:])
    for entity in expansion.entities:
        snippet = entity.evidence[0]
        assert snippet.text in TEXT_BY_ID[snippet.document_id]
        assert snippet.text[snippet.start : snippet.end] == entity.name

    assert corpus.expand(FRUITS[:3], method="ium", negatives=["Honda"]).entities
    assert {sense.label for sense in corpus.senses("Georgia").classes} == {"countries", "states"}
    (metals,) = corpus.lists("Tin")
    assert (metals.heading, metals.items) == ("Metals", ["Tin", "Zinc", "Lead", "Nickel"])
    assert len(corpus.topics()) == 6
    assert read_files(released_index) == files_before


def test_it_can_be_updated_without_its_input_files(released_index):
    new_document = {"id": "new", "text": "We compared Honda, Saab and Ford."}
    corpus = ilk.build([new_document], released_index, add=True, remove=["car-0"])

    assert IndexDirectory(released_index).open_version().metadata["documents"] == 241
    assert "Saab" in [entity.name for entity in corpus.expand(["Honda", "Ford"]).entities]
    assert [raw_list.heading for raw_list in corpus.lists("Tin")] == ["Metals"]
