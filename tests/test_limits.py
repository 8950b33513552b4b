"""Test each input limit in a subprocess whose memory and CPU time are limited."""

import gzip
import json
import os
import resource
import subprocess
import sys
import zipfile
from compression import zstd

import pyarrow as pa
import pytest
from pyarrow import parquet

from ilk.api.json_lines import MAX_LINE_BYTES
from ilk.extraction.user_dictionary import MAX_USER_TERMS
from ilk.orchestrator.request_validation import MAX_ATTRIBUTES, MAX_NAMES, MAX_TOP
from ilk.readers.context import MAX_RECORD_LENGTH
from tests.pathological_inputs import PATTERNS_BY_MARKUP

MEMORY_LIMIT = 900 << 20  # less than any input here decompresses to
CPU_SECONDS_LIMIT = 60
MEGABYTE = 1 << 20


def run_limited_python(*arguments, cwd=None):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_LIMIT, CPU_SECONDS_LIMIT))

    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        command, capture_output=True, text=True, preexec_fn=set_limits, cwd=cwd, env=environment
    )


READ_SCRIPT = """
import sys
from ilk import IlkError
from ilk.readers import InputReader

for file in sys.argv[1:]:
    try:
        print(sum(1 for _ in InputReader([file]).read_documents()))
    except IlkError as error:
        print(error)
"""


def make_decompression_bomb(prefix, filler=b"a ", compress=zstd.compress):
    """Return a small file that decompresses to `prefix` and a gigabyte of `filler`."""
    return compress(prefix) + compress(filler * (MEGABYTE // len(filler))) * 1000


def test_oversized_inputs_are_rejected(tmp_path):
    record_error = "limit of 20"
    decompression_error = "decompresses to more than the limit"
    page = make_decompression_bomb(b"<p>", compress=gzip.compress)
    response = b"HTTP/1.1 200 OK\r\nContent-Encoding: zstd\r\n\r\n" + zstd.compress(
        b"a" * 2 * MAX_RECORD_LENGTH
    )
    warc_template = (
        b"WARC/1.0\r\nWARC-Type: response\r\nContent-Type: application/http\r\nContent-Length: %d\r\n\r\n%b"
    )
    cases = {
        "line.jsonl.zst": (make_decompression_bomb(b'{"text": "'), record_error),
        "array.json.zst": (make_decompression_bomb(b'[{"text": "'), record_error),
        "cell.csv.zst": (make_decompression_bomb(b'id,text\n1,a\n2,"', b"a " * 500 + b"\n"), record_error),
        "page.html.gz": (page, record_error),
        "notes.md.zst": (make_decompression_bomb(b"# "), record_error),
        "crawl.warc": (warc_template % (len(response), response), record_error),
        "id.jsonl": (json.dumps({"id": "a" * 5000, "text": "Tea."}).encode(), "limit of 2,000"),
        "large.eml": (b"Subject: a\n\n" + (b"a " * 500 + b"\n") * 101_000, "limit of 100"),
        "book.txt.zst": (make_decompression_bomb(b""), decompression_error),
        "mail.eml.zst": (
            make_decompression_bomb(b"Subject: a\n\n", b"a " * 500 + b"\n"),
            decompression_error,
        ),
        "wiki.xml.zst": (
            make_decompression_bomb(b'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/"><page>'),
            decompression_error,
        ),
    }
    for name, (data, _) in cases.items():
        (tmp_path / name).write_bytes(data)
    with zipfile.ZipFile(tmp_path / "many.zip", "w") as archive:
        for index in range(100):
            archive.writestr(f"{index}.md.zst", zstd.compress(b"a" * 10 * MEGABYTE))
    repeated_texts = pa.DictionaryArray.from_arrays([0] * 1000, ["a " * MEGABYTE])
    parquet.write_table(pa.table({"text": repeated_texts}), tmp_path / "rows.parquet", store_schema=False)
    expected_errors = {name: expected_error for name, (_, expected_error) in cases.items()}
    expected_errors |= dict.fromkeys(["many.zip", "rows.parquet"], decompression_error)
    result = run_limited_python("-c", READ_SCRIPT, *expected_errors, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    for (name, expected_error), message in zip(
        expected_errors.items(), result.stdout.splitlines(), strict=True
    ):
        assert name in message
        assert expected_error in message


TOKENIZE_SCRIPT = """
import sys
from tests.pathological_inputs import PATTERNS_BY_MARKUP, tokenize_pattern

markup = sys.argv[1]
for pattern in PATTERNS_BY_MARKUP[markup]:
    for language_code in ("en",) if markup else ("en", "de"):
        tokenize_pattern(pattern, markup, 200_000, language_code)
"""


@pytest.mark.parametrize("markup", PATTERNS_BY_MARKUP)
def test_pathological_markup_is_parsed_within_the_cpu_limit(pytestconfig, markup):
    """In quadratic time, any one pattern would exceed CPU_SECONDS_LIMIT."""
    result = run_limited_python("-c", TOKENIZE_SCRIPT, markup, cwd=pytestconfig.rootpath)
    assert result.returncode == 0, result.stderr


DEEP_HTML_SCRIPT = """
from tests.pathological_inputs import tokenize_pattern

print(*tokenize_pattern("<div><b>", "html", 2_000_000).surface_forms)
"""


def test_deeply_nested_html_keeps_its_text(pytestconfig):
    result = run_limited_python("-c", DEEP_HTML_SCRIPT, cwd=pytestconfig.rootpath)
    assert (result.returncode, result.stdout.split()) == (0, ["x"]), result.stderr


def test_oversized_request_does_not_fail_the_batch(tmp_path, synthetic_index):
    requests = [
        {"seeds": [f"name {index}" for index in range(MAX_NAMES + 1)]},
        {"seeds": ["Honda"], "top": MAX_TOP + 1},
        {"seeds": ["a" * 201]},
        {"seeds": ["Honda"], "attributes": [f"word {index}" for index in range(MAX_ATTRIBUTES + 1)]},
        {"seeds": ["Honda", *(f"name {index}" for index in range(MAX_NAMES - 1))], "top": MAX_TOP},
    ]
    with (tmp_path / "batch").open("wb") as batch:
        batch.seek(1000 * MEGABYTE)  # a sparse region, which reads as one long line
        batch.write(b"\n" + "\n".join(map(json.dumps, requests)).encode())
    result = run_limited_python("-m", "ilk", "expand", synthetic_index, "--batch", tmp_path / "batch")
    *error_replies, largest_reply = map(json.loads, result.stdout.splitlines())
    expected_errors = [
        f"{MAX_LINE_BYTES >> 20} MiB",
        f"limit is {MAX_NAMES:,}",
        f"to {MAX_TOP:,}",
        "200 characters",
        f"attributes; the limit is {MAX_ATTRIBUTES}",
    ]
    for expected_error, reply in zip(expected_errors, error_replies, strict=True):
        assert expected_error in reply["error"]["message"]
    assert "Toyota" in [entity["name"] for entity in largest_reply["entities"]]


@pytest.mark.parametrize("option", ["--seeds-file", "--not-file"])
def test_name_file_with_too_many_names_is_rejected(tmp_path, synthetic_index, option):
    (tmp_path / "names.txt").write_text("".join(f"name {index}\n" for index in range(50 * MAX_NAMES)))
    result = run_limited_python(
        "-m", "ilk", "expand", synthetic_index, "Honda", option, tmp_path / "names.txt"
    )
    assert f"line {MAX_NAMES + 1}: there are more names than the limit" in result.stderr


def test_terms_file_with_too_many_terms_is_rejected(tmp_path, synthetic_file):
    (tmp_path / "terms.txt").write_text("".join(f"name {index}\n" for index in range(5 * MAX_USER_TERMS)))
    result = run_limited_python(
        "-m", "ilk", "build", synthetic_file, "-o", tmp_path / "index", "--terms", tmp_path / "terms.txt"
    )
    assert f"more names than the limit of {MAX_USER_TERMS:,}" in result.stderr
    assert not (tmp_path / "index").exists()
