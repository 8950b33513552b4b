import gzip

import pytest

from ilk.errors import InputError
from tests.readers.helpers import read_documents, read_file, read_texts


def make_response_record(url, body, status="200 OK", headers="Content-Type: text/html"):
    http_response = f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body
    warc_headers = (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(http_response)}\r\n\r\n"
    )
    return warc_headers.encode() + http_response + b"\r\n\r\n"


RECORDS = [
    make_response_record(
        "<http://a.example/>", "<p>чай".encode("koi8-r"), headers="Content-Type: text/html; charset=koi8-r"
    ),
    make_response_record("http://a.example/gone", b"<p>Not found", status="404 Not Found"),
    make_response_record("http://a.example/logo", b"\x89PNG", headers="Content-Type: image/png"),
    make_response_record(
        "http://b.example/",
        gzip.compress(b"<p>tea"),
        headers="Content-Type: text/html\r\nContent-Encoding: gzip",
    ),
    make_response_record(
        "http://c.example/", b"3\r\n<p>\r\n4\r\nmate\r\n0\r\n\r\n", headers="Transfer-Encoding: chunked"
    ),
    make_response_record("http://d.example/", b"<p>plain", headers="Content-Encoding: gzip"),
    make_response_record("http://e.example/", b"<p>odd", headers="Content-Encoding: utf-8"),
]


@pytest.mark.parametrize(("name", "compress"), [("crawl.warc", bytes), ("crawl.warc.gz", gzip.compress)])
def test_successful_responses_are_read(tmp_path, name, compress):
    (tmp_path / name).write_bytes(b"".join(map(compress, RECORDS)))
    assert [(document.get_domain(), document.text) for document in read_documents(tmp_path / name)] == [
        ("a.example", "<p>чай"),
        ("b.example", "<p>tea"),
        ("c.example", "<p>mate"),
        ("d.example", "<p>plain"),
        ("e.example", "<p>odd"),
    ]


@pytest.mark.parametrize("data", [b"<html>", RECORDS[0][:-9], RECORDS[0] + b"junk\r\n" + RECORDS[0]])
def test_corrupt_file_is_named_in_the_error(tmp_path, data):
    (tmp_path / "crawl.warc").write_bytes(data)
    with pytest.raises(InputError, match=r"crawl\.warc: not a complete WARC file"):
        read_documents(tmp_path / "crawl.warc")


def test_skipped_responses_are_reported(tmp_path):
    _, notices = read_file(tmp_path / "crawl.warc", b"".join(RECORDS))
    assert "2 archived responses" in notices


def test_undecodable_page_is_read_with_gaps_and_reported(tmp_path):
    content = make_response_record("http://f.example/", "<p>чай".encode("cp1251")) + RECORDS[0]
    documents, notices = read_file(tmp_path / "crawl.warc", content)
    assert [document.text for document in documents] == ["<p>" + "\N{REPLACEMENT CHARACTER}" * 3, "<p>чай"]
    assert "1 page" in notices and "http://f.example/" in notices
    assert read_texts(tmp_path / "crawl.warc", encoding="cp1251") == ["<p>чай", "<p>чай"]
