"""The record of data and command that each shipped model file holds."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path


def _hash_files(files: Sequence[Path]) -> list[dict[str, str]]:
    """Return the name and the SHA-256 of each file. The directory is omitted, since it varies by machine."""
    records = []
    for path in files:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        records.append({"name": path.name, "sha256": digest.hexdigest()})
    return records


def describe_provenance(command: str, corpus_files: Sequence[Path], suite_files: Sequence[Path]) -> str:
    """Return a JSON object with the keys "command", "corpora" and "suites".

    `command` is recorded as it is, so it should name its directories by placeholders. The other two keys
    hold a list of {"name", "sha256"} objects, in the order of `corpus_files` and `suite_files`.
    """
    provenance = {
        "command": command,
        "corpora": _hash_files(corpus_files),
        "suites": _hash_files(suite_files),
    }
    return json.dumps(provenance, indent=2)
