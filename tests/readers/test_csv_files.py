import csv
import io
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ilk.errors import InputError
from ilk.parsers.document import Document
from tests.readers.helpers import read_documents, read_file, read_texts

HEADER = ["id", "title", "text", "year"]
ROWS = [
    ["a", "Cars", 'We compared Honda, Ford; and the "Škoda".', "2020"],
    ["b", "Café", "First line.\n\nSecond 🚗 line.", "2021"],
    ["c", "", "Pears are good", ""],
]


def format_csv(rows=(HEADER, *ROWS), **dialect):
    output = io.StringIO()
    csv.writer(output, lineterminator="\n", **dialect).writerows(rows)
    return output.getvalue()


VARIANTS = {
    "clean": format_csv(),
    "byte-order mark": "\ufeff" + format_csv(quoting=csv.QUOTE_ALL),
    "CRLF": format_csv().replace("\n", "\r\n"),
    "CR": format_csv().replace("\n", "\r"),
    "semicolons": format_csv(delimiter=";"),
    "tabs": format_csv(delimiter="\t"),
    "pipes": format_csv(delimiter="|"),
    "Excel's first line": "sep=;\n" + format_csv(delimiter=";"),
    "header in capitals": format_csv([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "title": "Comments\n\n" + format_csv(),
    "title with a comma": 'Text, exported on "Monday"\n' + format_csv(delimiter=";"),
    "padded title": "Review,,,\nMade,today,,\n,,,\n" + format_csv(),
    "group names": format_csv([["Post", "Post", "Words", "Time"], HEADER, *ROWS]),
    "empty rows": format_csv([HEADER, [], ROWS[0], [" "], ROWS[1], [""] * 4, ROWS[2], []]),
    "null text": format_csv([HEADER, ["x", "", "NULL", ""], *ROWS, ["y", "", "", "1"]]),
    "last column empty": format_csv([[*row, ""] for row in (HEADER, *ROWS)]),
    "spaces after delimiters": format_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "concatenated files": format_csv([HEADER, ROWS[0]]) + "\ufeff" + format_csv([HEADER, *ROWS[1:]]),
    "decomposed accents": unicodedata.normalize("NFD", format_csv()),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_csv_variants_give_the_same_documents(tmp_path, variant):
    documents = read_documents(tmp_path / "a.CSV", VARIANTS[variant])
    actual = [[document.id, document.parse().title, *document.parse().lines] for document in documents]
    assert actual == [row[:3] for row in ROWS]


def test_skipped_rows_and_columns_are_reported(tmp_path):
    text = "It is a very fine car that we have had for years."
    content = f"Survey\nbody,address\n{text},Ann of 12 High Street\n,Bob at 1 Low Road\n"
    documents, notices = read_file(tmp_path / "a.csv", content)
    assert documents == [Document("a.csv:1", text)]
    assert "1 row above a header" in notices
    assert '1 column of more text, which --text-field can add: "address"' in notices
    assert f"1 record with no text: {tmp_path}/a.csv, line 4" in notices


PROSE = ["The Honda is a fine car.", "My Ford broke down last week.", "We like the Fiat more."]


@pytest.mark.parametrize(
    "header",
    [["who", "Review Text"], ["who", "Bemerkung"], ["who", "What do you think of your car, all in all?"]],
)
def test_unambiguous_text_column_is_inferred(tmp_path, header):
    assert (
        read_texts(tmp_path / "a.csv", format_csv([header, *(["Ann", text] for text in PROSE)]))[-3:] == PROSE
    )


def test_group_row_above_unknown_column_names(tmp_path):
    rows = [["Person", "Opinion"], ["who", "remark"], *(["Ann", text] for text in PROSE)]
    assert read_texts(tmp_path / "a.csv", format_csv(rows)) == PROSE


def test_first_row_is_data_without_a_header(tmp_path):
    content = format_csv(zip(["Bug", "Comment", "Comment"], PROSE, strict=True))
    assert (
        read_texts(tmp_path / "a.csv", content) == read_texts(tmp_path / "a.csv", text_fields=["2"]) == PROSE
    )


def test_single_column_keeps_its_commas(tmp_path):
    lines = ["Honda, Ford and Fiat", "Pears, plums and figs", "Tea, or coffee"]
    assert read_texts(tmp_path / "a.csv", "\n".join(["text", *lines])) == lines


def test_ambiguous_text_column_must_be_named(tmp_path):
    content = format_csv([["key", "pros", "cons"], ["k1", *PROSE[:2]], ["k2", "", PROSE[2]]])
    with pytest.raises(InputError, match=r'a\.csv: .*--text-field: "key", "pros", "cons"'):
        read_file(tmp_path / "a.csv", content)
    with pytest.raises(InputError, match=r'no column "con"\. The columns are "key", "pros", "cons"'):
        read_file(tmp_path / "a.csv", text_fields=["con"])
    documents = read_documents(tmp_path / "a.csv", text_fields=["Pros", "cons"], id_field="KEY")
    assert documents == [Document("k1", "\n\n".join(PROSE[:2])), Document("k2", PROSE[2])]


def test_only_requested_columns_are_read(tmp_path):
    assert {
        document.title for document in read_documents(tmp_path / "a.csv", format_csv(), text_fields=["text"])
    } == {""}
    assert read_documents(tmp_path / "a.csv", text_fields=["title", "text"])[0].title == "Cars"


@pytest.mark.parametrize(
    ("row", "expected_error"),
    [
        ("2,too,many", "3 cells, and the table 2 columns"),
        ("lonely", "1 cell, and the table 2 columns"),
        ('2,"never closed', "a quote is not closed"),
        (r'2,"a \"quoted\" word"', "a quote is not closed or not doubled"),
    ],
)
def test_bad_row_is_reported_and_other_rows_are_kept(tmp_path, row, expected_error):
    content = f'id,text\n1,first\n{row}\n3,third\n4,"fourth,\nin two lines"\n5,fifth\n'
    with pytest.raises(InputError, match=rf"a\.csv, line 3: .*{expected_error}.*--skip-bad"):
        read_file(tmp_path / "a.csv", content)
    documents, notices = read_file(tmp_path / "a.csv", skip_bad=True)
    assert [document.id for document in documents] == ["1", "3", "4", "5"]
    assert "1 bad record" in notices


def test_quotes_in_tsv_may_be_literal(tmp_path):
    lines = ['"Hello" she said', '"never closed', "plain", 'a 5" disk']
    content = "id\ttext\n" + "".join(f"{index}\t{line}\n" for index, line in enumerate(lines))
    assert read_texts(tmp_path / "a.tsv", content) == lines


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('ab ,;|\t"\né', max_size=30), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_arbitrary_cells_round_trip(tmp_path, cells, delimiter):
    texts = [f"x{cell}".strip() for cell in cells]
    content = format_csv([["id", "text"], *enumerate(texts)], delimiter=delimiter)
    assert read_texts(tmp_path / "a.csv", content) == texts
