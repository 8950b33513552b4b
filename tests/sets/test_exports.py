import csv
import io
import json

import pytest

from ilk.api.results import Evidence
from ilk.errors import InvalidRequestError
from ilk.sets import SavedSet, export
from ilk.sets.model import Member
from tests import synthetic_corpus


def make_set(*members, label="work tools"):
    return SavedSet(["x"], label, members=list(members))


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_spacy_patterns_are_case_sensitive_only_where_case_matters(tmp_path):
    import spacy

    saved_set = make_set(
        Member("Teams", frequency=9, case_matters=True),
        Member("Google Meet", ["GMeet"], frequency=5),
        Member("Node.js"),
        Member("Rocket-Chat"),
    )
    patterns_path = tmp_path / "patterns.jsonl"
    patterns_path.write_text(export(saved_set, "spacy"))
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler", config={"validate": True}).from_disk(patterns_path)

    spans = nlp("Our teams use Teams, GOOGLE meet, gmeet, Node.js and rocket-chat.").ents

    assert [(span.text, span.id_) for span in spans] == [
        ("Teams", "Teams"),
        ("GOOGLE meet", "Google Meet"),
        ("gmeet", "Google Meet"),
        ("Node.js", "Node.js"),
        ("rocket-chat", "Rocket-Chat"),
    ]
    assert {span.label_ for span in spans} == {"WORK_TOOLS"}


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "＝1"])
def test_csv_escapes_formulas(name):
    saved_set = make_set(Member(name, [name], frequency=3), label=name)
    _header, row = csv.reader(io.StringIO(export(saved_set, "csv")))
    expected_cell = "'" + name.replace("\t", " ")
    assert row == [expected_cell, expected_cell, expected_cell, "3", "False"]


def test_synonyms_escape_syntax_characters_and_skip_members_without_aliases():
    saved_set = make_set(
        Member("#1, Inc", ["a=>b", "A=>B"], frequency=4),
        Member("Solo", ["SOLO"]),
        Member("US", ["U.S."], frequency=2, case_matters=True),
        label="two\nlines",
    )
    assert export(saved_set, "synonyms").splitlines() == [
        "# two lines",
        "# frequency 4",
        r"\#1\, Inc, a\=>b",
        "# frequency 2, case matters",
        "US, U.S.",
    ]


def test_expansion_export_includes_seeds(corpus):
    expansion = corpus.expand(["Apple", "Intel"])
    records = parse_json_lines(export(expansion, "jsonl", corpus=corpus))
    expected_names = ["Apple", "Intel", *(entity.name for entity in expansion.accepted)]
    assert [record["name"] for record in records] == expected_names
    assert [record["case_matters"] for record in records[:2]] == [True, False]
    assert all(record["frequency"] > 0 for record in records)
    assert {record["label"] for record in records} == {expansion.label}


def test_export_rejects_stale_set():
    with pytest.raises(InvalidRequestError, match="--save"):
        export(SavedSet(["x"], stale=True), "text")


def test_export_rejects_unknown_format():
    with pytest.raises(InvalidRequestError, match="spacy"):
        export(make_set(), "xml")


def test_expansion_converts_to_data_frame(corpus):
    expansion = corpus.expand(["Honda", "Ford"], top=5, evidence=1)
    frame = expansion.to_frame()
    assert frame.name.tolist() == [entity.name for entity in expansion.entities]
    assert frame.evidence[0] == [expansion.entities[0].evidence[0].text]
    assert frame.to_parquet()


def test_notebook_table_escapes_html(corpus):
    expansion = corpus.expand(["Honda", "Ford"], top=5, evidence=1)
    expansion.label = "<i>"
    expansion.entities[0].name = "<i>"
    expansion.entities[0].evidence = [Evidence("<i> <i>", document_id="1", start=4, end=7)]
    html = expansion._repr_html_()
    assert "<i>" not in html
    assert "&lt;i&gt; <mark>&lt;i&gt;</mark>" in html


def test_export_is_not_limited_by_default_top(build_test_index, run_ilk, monkeypatch):
    default_top = 50
    companies = [f"Zor{consonant}{ending}" for consonant in "bcdfghklm" for ending in "aeiouyxz"]
    seeds = companies[:3]
    monkeypatch.setitem(synthetic_corpus.CLASS_MEMBERS, "company", companies)
    index_directory = build_test_index(synthetic_corpus.generate_documents(900))

    process = run_ilk("expand", index_directory, *seeds, "--format", "jsonl")

    exported_names = {record["name"] for record in parse_json_lines(process.stdout)}
    assert len(exported_names.intersection(companies)) > default_top + len(seeds)
