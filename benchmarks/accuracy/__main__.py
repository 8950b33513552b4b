"""Print the accuracy of ilk and its peers as Markdown tables.

    python -m benchmarks.accuracy CORPORA SUITES WORK [--sections peers paper ...]

The first run builds an index and trains skip-gram vectors for each corpus. WORK caches those and every
response, so an interrupted run resumes where it stopped.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.accuracy.sections import SECTIONS
from benchmarks.accuracy.small_corpus import create_small_benchmark
from benchmarks.accuracy.suite_benchmark import SuiteBenchmark
from benchmarks.corpora import build_cached_index, find_corpus_file
from ilk.evaluation import Suite
from ilk.orchestrator.blas_threads import limit_blas_threads


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "corpora", type=Path, help="a directory with NAME.jsonl[.zst] for each suite's corpus"
    )
    parser.add_argument("suites", type=Path, help="a directory of suites; those of senses are skipped")
    parser.add_argument("work", type=Path, help="a directory for indexes, vectors and responses")
    parser.add_argument(
        "--sections",
        nargs="+",
        choices=SECTIONS,
        default=list(SECTIONS),
        metavar="S",
        help=" ".join(SECTIONS),
    )
    parser.add_argument("--only", nargs="+", metavar="NAME", help="only the suites on these corpora")
    parser.add_argument(
        "--sample",
        type=int,
        default=1,
        help="queries for each class in the sections views, rounds and reach; twice as many in seeds",
    )
    parser.add_argument(
        "--small", default="newsgroups", metavar="NAME", help="the corpus that the small one is sampled from"
    )
    return parser


def _load_benchmarks(options: argparse.Namespace) -> list[SuiteBenchmark]:
    benchmarks = []
    for suite_file in sorted(options.suites.glob("*.json"), reverse=True):
        suite = Suite.load(suite_file)
        if suite.task == "expand" and (not options.only or suite.corpus in options.only):
            index_directory = build_cached_index(options.corpora, suite.corpus, options.work)
            benchmarks.append(SuiteBenchmark(suite, index_directory, options.work, options.sample))
    return benchmarks


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _create_parser()
    options = parser.parse_args(arguments)
    benchmarks = _load_benchmarks(options)
    if not benchmarks:
        parser.error(f"{options.suites} contains no matching suite of expansion queries")
    for section_name in options.sections:
        start_time = time.process_time()
        section_benchmarks = benchmarks
        if section_name == "small":
            section_benchmarks = [
                create_small_benchmark(benchmark, find_corpus_file(options.corpora, benchmark.name))
                for benchmark in benchmarks
                if benchmark.name == options.small
            ]
        if not section_benchmarks:
            continue
        with limit_blas_threads():
            tables = list(SECTIONS[section_name](section_benchmarks))
        print(f"## {section_name.capitalize()}\n", *tables, sep="\n", flush=True)
        print(f"{section_name}: {time.process_time() - start_time:.0f} CPU seconds", file=sys.stderr)


if __name__ == "__main__":
    main()
