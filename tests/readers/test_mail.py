from email.message import EmailMessage

import pytest

from ilk.errors import InputError
from ilk.parsers.document import Document
from tests.readers.helpers import read_documents, read_file, read_texts

BODY = "Grüße aus Köln.\nFrom here on it rains."


def make_message(message_number=1, **content_options):
    message = EmailMessage()
    message["From"] = "a@example.org"
    message["Subject"] = "Öl " * 30
    message["Message-ID"] = f"<{message_number}@example.org>"
    message.set_content(BODY, **content_options)
    return message


def make_expected_document(message_number=1):
    return Document(f"{message_number}@example.org", BODY, ("Öl " * 30).strip())


@pytest.mark.parametrize("name", ["a.eml", "1700000000.M1P2.host:2,S", "17."])
@pytest.mark.parametrize(
    "content_options", [{}, {"cte": "base64"}, {"charset": "latin-1", "cte": "quoted-printable"}]
)
def test_message_gives_its_subject_and_body(tmp_path, name, content_options):
    content = bytes(make_message(**content_options)).replace(b"\n", b"\r\n")
    assert read_documents(tmp_path / name, content) == [make_expected_document()]


def test_one_alternative_is_read_and_attachments_are_counted(tmp_path):
    message = make_message()
    message.add_alternative("<p>The same</p>", subtype="html")
    message.add_attachment(b"%PDF", "application", "pdf", filename="bill.pdf")
    documents, notices = read_file(tmp_path / "a.eml", bytes(message))
    assert documents == [make_expected_document()]
    assert "1 mail attachment: bill.pdf" in notices


def test_html_and_forwarded_messages(tmp_path):
    message = EmailMessage()
    message.set_content("<p>See <b>below</b></p>", subtype="html")
    assert read_documents(tmp_path / "a.eml", bytes(message))[0].parse().lines == ["See below"]
    message.add_attachment(make_message())
    assert read_texts(tmp_path / "a.eml", bytes(message)) == [f"See below\n\n{BODY}"]


@pytest.mark.parametrize("escape", [b">", b""])
@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_mbox_is_split_only_between_messages(tmp_path, name, escape):
    messages = (
        bytes(make_message(message_number)).replace(b"\nFrom here", b"\n" + escape + b"From here")
        for message_number in (1, 2)
    )
    content = b"".join(
        b"From a@example.org Mon Jan  1 09:00:00 2024\n" + message + b"\n" for message in messages
    )
    assert read_documents(tmp_path / name, content) == [make_expected_document(1), make_expected_document(2)]


def test_undeclared_encoding_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match=r"a\.eml, line 1: .*--encoding"):
        read_file(tmp_path / "a.eml", "Subject: чай\n\nкофе".encode("koi8-r"))
    assert read_documents(tmp_path / "a.eml", encoding="koi8-r") == [Document("a.eml:1", "кофе", "чай")]


@pytest.mark.parametrize(
    ("charset", "encoding"), [("koi8-r", "koi8-r"), ("unknown-8bit", "utf-8"), ("us-ascii", "utf-8")]
)
def test_declared_charset_applies_to_the_body_and_raw_headers(tmp_path, charset, encoding):
    content = f"Subject: чай\nContent-Type: text/plain; charset={charset}\n\nкофе".encode(encoding)
    assert read_documents(tmp_path / "a.eml", content) == [Document("a.eml:1", "кофе", "чай")]
