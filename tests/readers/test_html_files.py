import pytest

from ilk.errors import InputError
from tests.readers.helpers import read_documents, read_file, read_texts


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café", "utf-8-sig"),
        ("café", "utf-16"),
        ("<meta charset=latin1>café “x”", "cp1252"),
        ("<meta charset=latin1>café", "utf-8-sig"),
        ("<meta charset=utf-16>café", "utf-8"),
        ("<meta charset=us-ascii>café", "utf-8"),
        ('<?xml version="1.0" encoding="koi8-r"?>чай', "koi8-r"),
        ('<meta content="text/html; charset=Shift_JIS">東京①', "cp932"),
        ("<meta charset=iso-2022-jp>東京", "iso-2022-jp"),
    ],
)
def test_declared_encoding_is_used(tmp_path, text, encoding):
    assert read_texts(tmp_path / "a.html", text.encode(encoding)) == [text]


@pytest.mark.parametrize("text", ["<p>чай", "<meta charset=nonsense>чай", "<meta charset=hex>чай"])
def test_undeclared_encoding_is_not_guessed(tmp_path, text):
    with pytest.raises(InputError, match=r"a\.html: .*--encoding"):
        read_file(tmp_path / "a.html", text.encode("cp1251"))
    assert read_texts(tmp_path / "a.html", encoding="cp1251") == [text]


def test_declared_encoding_is_the_only_one_tried(tmp_path):
    with pytest.raises(InputError, match=r"a\.html: the text is not valid .*utf-8.* position 23"):
        read_file(tmp_path / "a.html", "<meta charset=utf-8>café!".encode("cp1252"), encoding="cp1252")


def test_directory_of_html_and_markdown_files(tmp_path):
    (tmp_path / "a.HTML").write_text("<p>café")
    (tmp_path / "b.md").write_text("# tea")
    assert [(document.id, document.parse().lines) for document in read_documents(tmp_path)] == [
        (f"{tmp_path.name}/a.HTML", ["café"]),
        (f"{tmp_path.name}/b.md", ["tea"]),
    ]
