"""The corpora of the benchmarks, and cached indexes of them."""

import json
from functools import cache
from pathlib import Path

import xxhash
from filelock import FileLock

import ilk
from ilk.readers import InputReader

MAX_SAMPLED_DOCUMENTS = 2000

# A build runs none of this code, so changing it or retraining the ranker keeps the cached indexes valid.
_QUERY_ONLY_PACKAGES = ("cli", "evaluation", "jobs", "rpc", "services/scoring", "v1")


@cache
def hash_source_code(excluded_packages: tuple[str, ...] = ()) -> str:
    """Return a hash of ilk's code and trained models, without the directories in `excluded_packages`."""
    root = Path(ilk.__file__).parent
    digest = xxhash.xxh3_64()
    for path in sorted([*root.rglob("*.py"), *root.rglob("*.npz")]):
        if not any(path.is_relative_to(root / package) for package in excluded_packages):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def find_corpus_file(corpora_directory: Path, name: str) -> Path:
    """Return the file NAME.jsonl in `corpora_directory`, plain or compressed."""
    paths = sorted(corpora_directory.glob(f"{name}.jsonl*"))
    if not paths:
        raise SystemExit(f"{corpora_directory} contains no {name}.jsonl, plain or compressed.")
    return paths[0]


def write_document_sample(corpus_file: Path, sample_file: Path) -> str:
    """Write evenly spaced documents of `corpus_file` to `sample_file`, and return their titles and texts."""
    documents = list(InputReader([corpus_file]).read_documents())
    sample_size = min(MAX_SAMPLED_DOCUMENTS, len(documents))
    sample = [documents[index * len(documents) // sample_size] for index in range(sample_size)]
    records = ({"id": document.id, "title": document.title, "text": document.text} for document in sample)
    sample_file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return " ".join(f"{document.title} {document.text}" for document in sample)


def build_cached_index(corpora_directory: Path, name: str, work_directory: Path) -> Path:
    """Return the index `work_directory / name`, rebuilt if the corpus or the build code has changed."""
    corpus_file = find_corpus_file(corpora_directory, name)
    corpus_hash = xxhash.xxh3_64_hexdigest(corpus_file.read_bytes())
    cache_key = f"{hash_source_code(_QUERY_ONLY_PACKAGES)} {corpus_hash}"
    index_directory = work_directory / name
    cache_key_file = index_directory / "benchmark-stamp"
    with FileLock(work_directory / f"{name}.lock"):
        if not (cache_key_file.exists() and cache_key_file.read_text() == cache_key):
            ilk.build(corpus_file, index_directory)
            cache_key_file.write_text(cache_key)
    return index_directory
