"""Corpora whose mentions people have annotated, as training data.

Such a corpus is NAME.jsonl, plain or compressed with xz. Each line has "id", "text" and "spans", and each
span is [start, end, type, ...] with offsets in code points.
"""

import json
import lzma
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from ilk.evaluation.suite import Suite, make_name_key

MIN_CLASS_SIZE = 12
MIN_SEED_MENTIONS = 3
SEED_COUNT = 3
NEGATIVE_COUNT = 2
QUERIES_PER_CLASS = 4
# A name is a member only if this fraction of its occurrences is annotated with the class. That excludes
# a common word that is the title of a song once.
MIN_ANNOTATED_FRACTION = 0.5


class AnnotatedDocument(NamedTuple):
    id: str
    text: str
    mentions: list[tuple[str, str]]  # (name, type)


def _open_lines(path: Path) -> TextIO:
    return (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8")


def find_annotated_corpora(directory: Path) -> list[Path]:
    """Return the files in `directory` whose first record has spans."""
    paths = []
    for path in sorted([*directory.glob("*.jsonl"), *directory.glob("*.jsonl.xz")]):
        with _open_lines(path) as lines:
            if "spans" in json.loads(lines.readline()):
                paths.append(path)
    return paths


def get_corpus_name(path: Path) -> str:
    return path.name.partition(".")[0]


def load_annotated_documents(path: Path) -> list[AnnotatedDocument]:
    documents = []
    with _open_lines(path) as lines:
        for record in map(json.loads, lines):
            text = record["text"]
            mentions = [
                (" ".join(text[start:end].split()), type_name)
                for start, end, type_name, *_ in record["spans"]
            ]
            documents.append(AnnotatedDocument(record["id"], text, mentions))
    return documents


def _count_unannotated_words(documents: list[AnnotatedDocument]) -> Counter[str]:
    """Return how often each word occurs outside all mentions."""
    counts: Counter[str] = Counter()
    for document in documents:
        counts.update(re.findall(r"\w+", make_name_key(document.text)))
        for name, _ in document.mentions:
            counts.subtract(re.findall(r"\w+", make_name_key(name)))
    return +counts


def _collect_members(documents: list[AnnotatedDocument]) -> dict[str, Counter[str]]:
    """Return the mention count of each member of each type, under the member's first spelling."""
    type_counts_by_key: defaultdict[str, Counter[str]] = defaultdict(Counter)
    spelling_by_key: dict[str, str] = {}
    for document in documents:
        for name, type_name in document.mentions:
            type_counts_by_key[make_name_key(name)][type_name] += 1
            spelling_by_key.setdefault(make_name_key(name), name)

    unannotated_counts = _count_unannotated_words(documents)
    members_by_type: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, type_counts in type_counts_by_key.items():
        ((type_name, count),) = type_counts.most_common(1)
        occurrence_count = type_counts.total() + unannotated_counts[key]
        if count > MIN_ANNOTATED_FRACTION * occurrence_count and any(map(str.isalpha, key)):
            members_by_type[type_name][spelling_by_key[key]] = count
    return members_by_type


def build_suite(path: Path) -> Suite:
    """Return a suite with a class for each type of the annotated corpus at `path` that has enough members.

    A query's negatives are members of the corpus's other classes.
    """
    members_by_type = _collect_members(load_annotated_documents(path))
    seeds_by_type = {
        type_name: [name for name, count in members.items() if count >= MIN_SEED_MENTIONS]
        for type_name, members in members_by_type.items()
    }
    class_names = [
        type_name
        for type_name, members in sorted(members_by_type.items())
        if len(members) >= MIN_CLASS_SIZE and len(seeds_by_type[type_name]) >= 2 * SEED_COUNT
    ]
    rng = np.random.default_rng(0)
    queries = []
    for class_name in class_names:
        other_seeds = [name for other in class_names if other != class_name for name in seeds_by_type[other]]
        for _ in range(QUERIES_PER_CLASS):
            seeds = rng.choice(seeds_by_type[class_name], SEED_COUNT, replace=False).tolist()
            negatives = rng.choice(other_seeds, NEGATIVE_COUNT, replace=False).tolist()
            queries.append({"class": class_name, "seeds": seeds, "attributes": [], "negatives": negatives})
    classes = {name: [[member] for member in members_by_type[name]] for name in class_names}
    return Suite(get_corpus_name(path), classes, queries)
