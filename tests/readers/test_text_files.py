import textwrap

import pytest

from ilk.errors import InputError
from ilk.parsers.document import Document
from ilk.readers.text_files import MAX_PART_LENGTH
from tests.readers.helpers import read_documents, read_file, read_texts
from tests.synthetic_corpus import CLASS_MEMBERS, generate_documents

POSTS = [record["text"] for record in generate_documents(400)]
FILE_TEMPLATES = [
    ("a.txt", "{}"),
    ("a.md", "{}"),
    ("a.csv", "text\n{}"),
    ("a.jsonl", '{{"text": "{}"}}'),
    ("a.json", '["{}"]'),
]


@pytest.mark.parametrize(
    "lines", [POSTS, [post[: 25 + 7 * (index % 11)].strip() for index, post in enumerate(POSTS)]]
)
def test_one_document_per_line(tmp_path, lines):
    documents = read_documents(tmp_path / "a.txt", "\ufeff" + "\r\n".join(lines))
    assert documents == [Document(f"a.txt:{line_number}", line) for line_number, line in enumerate(lines, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(POSTS[:30]),
        textwrap.fill(" ".join(POSTS[:30]), 72),
        "\n".join(CLASS_MEMBERS["car"] + CLASS_MEMBERS["state"]),
        "Comment, if you will\nand so on, and on",
        "[1] A note",
    ],
)
def test_article_or_list_is_one_document(tmp_path, text):
    assert read_documents(tmp_path / "a.txt", text) == [Document("a.txt", text)]


def test_format_option_overrides_detection(tmp_path):
    assert read_texts(tmp_path / "a.dat", "tea\nmate", format="lines") == ["tea", "mate"]
    assert len(read_texts(tmp_path / "a.txt", "\n".join(POSTS[:30]), format="text")) == 1


@pytest.mark.parametrize("separator", [" ", "\n\n"])
def test_long_text_is_split_between_sentences_without_loss(tmp_path, separator):
    parts = read_texts(tmp_path / "a.txt", separator.join(POSTS))
    assert separator.join(parts) == separator.join(POSTS)
    assert all(len(part) <= MAX_PART_LENGTH and part.endswith(".") for part in parts)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Café “au lait”"),
        ("cp1251", "Чай и кофе"),
        ("cp932", "東京の天気"),
        ("utf-16-le", "Café au lait"),
        ("utf-16-be", "Café au lait"),
    ],
)
@pytest.mark.parametrize(("name", "template"), FILE_TEMPLATES)
def test_other_encoding_requires_the_encoding_option(tmp_path, encoding, text, name, template):
    with pytest.raises(InputError, match=f"{name}.*--encoding"):
        read_file(tmp_path / name, template.format(text).encode(encoding))
    assert read_texts(tmp_path / name, encoding=encoding) == [text]


@pytest.mark.parametrize("encoding_option", [None, "cp1252", "utf-16"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(("name", "template"), FILE_TEMPLATES)
def test_byte_order_mark_determines_the_encoding(tmp_path, name, template, encoding, encoding_option):
    content = ("\ufeff" + template.format("Café 東京")).encode(encoding)
    assert read_texts(tmp_path / name, content, encoding=encoding_option) == ["Café 東京"]


@pytest.mark.parametrize(("encoding", "text"), [("iso-2022-jp", "東京"), ("utf-16-le", "Plain tea")])
def test_encoding_option_applies_to_bytes_that_are_also_valid_utf8(tmp_path, encoding, text):
    assert read_texts(tmp_path / "a.txt", text.encode(encoding), encoding=encoding) == [text]


def test_utf16_option_applies_only_to_files_with_a_byte_order_mark(tmp_path):
    (tmp_path / "a.txt").write_text("Cafés", "utf-16")
    (tmp_path / "b.txt").write_text("Cafés", "utf-8")
    assert read_texts(tmp_path, encoding="utf-16") == ["Cafés", "Cafés"]


def test_undecodable_byte_is_reported_with_its_line(tmp_path):
    with pytest.raises(InputError, match="line 3: the text is not UTF-8"):
        read_file(tmp_path / "a.txt", b"one\ntwo\nthr\xe9e")
