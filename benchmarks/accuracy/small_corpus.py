"""A small corpus sampled from a large one, and a suite for it."""

import re
from pathlib import Path

from benchmarks.accuracy.suite_benchmark import SuiteBenchmark
from benchmarks.corpora import build_cached_index, write_document_sample

MIN_USABLE_SEEDS = 5  # a class with fewer members to sample seeds from is omitted
SEEDS_PER_QUERY = 3
QUERIES_PER_CLASS = 5


def _delimit_words(text: str) -> str:
    """Return `text` with one space around each word, so that a substring search matches whole words."""
    return re.sub(r"[^\w+#]+", " ", f" {text} ")


def create_small_benchmark(source: SuiteBenchmark, corpus_file: Path) -> SuiteBenchmark:
    """Return a benchmark on a sample of `corpus_file`, the corpus of `source`.

    A class keeps the members that occur in the sampled text, whether or not ilk extracts them as terms.
    """
    name = f"{source.name}-small"
    work_directory = source.work_directory
    text = _delimit_words(write_document_sample(corpus_file, work_directory / f"{name}.jsonl"))
    index_directory = build_cached_index(work_directory, name, work_directory)
    benchmark = SuiteBenchmark(source.suite, index_directory, work_directory, source.sample_size)

    occurring_members = {
        class_name: [
            aliases for aliases in members if any(_delimit_words(alias) in text for alias in aliases)
        ]
        for class_name, members in source.suite.classes.items()
    }
    suite = source.suite._replace(classes=occurring_members)
    usable_classes = {
        class_name: members
        for class_name, members in occurring_members.items()
        if len(suite.list_known_names(class_name, benchmark.is_usable_seed)) >= MIN_USABLE_SEEDS
    }
    benchmark.suite = suite._replace(classes=usable_classes).sample_queries(
        benchmark.is_usable_seed, seed_count=SEEDS_PER_QUERY, query_count=QUERIES_PER_CLASS
    )
    return benchmark
