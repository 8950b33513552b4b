"""Time and memory of a build and of queries, beside the peers in the same run.

    python -m benchmarks.speed CORPUS WORK [--suite SUITE] [--alone] [--peer COMMAND]

It builds an index in WORK with the command line, on one core and on all, and trains gensim's skip-gram on
the same terms and cores. With a suite it then times queries on one core. --alone builds once, with none of
our peers. --peer names another program, such as "python PATH/expand.py", to time its build and batches too.
"""

import argparse
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from joblib import cpu_count

import ilk
from benchmarks.external_peer import time_marginal_query, time_peer_build
from benchmarks.peers.expanders import create_case_expander
from benchmarks.peers.skipgram import load_or_train_skipgram
from ilk.arrays import FloatArray
from ilk.evaluation.suite import Suite
from ilk.orchestrator.blas_threads import limit_blas_threads
from ilk.storage.index_directory import IndexDirectory
from ilk.text_index.lexicon import Lexicon

COMMAND = [sys.executable, "-m", "ilk"]
SAMPLE_STEP = 8  # one query in this many warms the index up, and is timed with the slow `ium`

type QueryFunction = Callable[[dict[str, Any]], object]


def time_call(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start_time = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start_time, result


def measure_peak_memory(command: list[Any]) -> int:
    """Run a command, and return the peak memory of it and its children together, in bytes.

    Pages that processes share, such as those of libraries and mapped files, count once.
    """
    process = psutil.Popen(command, stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            processes = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in processes))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.5)
    if not IndexDirectory(command[-1]).is_built():
        raise SystemExit("The build failed.")
    return peak


def time_build(corpus: Path, index: Path, workers: int, measure_memory: bool = False) -> float:
    """Return the seconds of one build. Measuring memory takes a tenth of a core, and so slows it."""
    shutil.rmtree(index, ignore_errors=True)
    command = [*COMMAND, "build", corpus, "--workers", str(workers), "-o", index]
    seconds, memory = time_call(
        measure_peak_memory if measure_memory else partial(subprocess.check_call, stderr=subprocess.DEVNULL),
        command,
    )
    version = IndexDirectory(index).open_version()
    index_bytes = sum(file.stat().st_size for file in version.path.iterdir())
    text_bytes = version.load_array("shard.bytes").sum()
    memory_report = f"{memory / 1e9:.2f} GB of memory; " if measure_memory else ""
    print(
        f"build with {workers} worker(s): {seconds:.1f} s; {memory_report}"
        f"{version.metadata['sentences']:,} sentences, {version.metadata['terms']:,} terms; "
        f"{index_bytes / 1e6:.0f} MB on disk, "
        f"{index_bytes / text_bytes:.1f} x the {text_bytes / 1e6:.0f} MB of text",
        flush=True,
    )
    return seconds


def measure_latencies(run_query: QueryFunction, queries: list[dict[str, Any]]) -> FloatArray:
    """Return the milliseconds of each query. Some run beforehand, to open the index."""
    for query in queries[::SAMPLE_STEP]:
        run_query(query)
    return np.array([1000 * time_call(run_query, query)[0] for query in queries])


def time_queries(index: Path, queries: list[dict[str, Any]], case_peer: QueryFunction | None) -> None:
    corpus = ilk.open(index)

    def make_seed_query(run_query: QueryFunction, **fields: int) -> QueryFunction:
        return lambda query: run_query({"seeds": query["seeds"], "top": 100} | fields)

    def make_guided_query(method: str) -> QueryFunction:
        return lambda query: corpus.expand(
            query["seeds"], attributes=query["attributes"], negatives=query["negatives"], method=method
        )

    def run_batch_request(request: dict[str, Any]) -> Any:
        return corpus.expand_request(request).to_dict()

    variants = ({"CaSE, top 100": make_seed_query(case_peer)} if case_peer else {}) | {
        "top 100, no evidence": make_seed_query(run_batch_request),
        "the same in one round": make_seed_query(run_batch_request, rounds=1),
        "top 50 with evidence": lambda query: corpus.expand(query["seeds"]),
        "the same with attributes and negatives": make_guided_query("fused"),
        "ium, ten rounds of 100": make_guided_query("ium"),
    }
    medians = []
    for name, run_query in variants.items():
        timed_queries = queries[::SAMPLE_STEP] if name.startswith("ium") else queries
        median, percentile_99 = np.percentile(measure_latencies(run_query, timed_queries), [50, 99])
        medians.append(median)
        ratio = f" ({median / medians[0]:.2f} x CaSE)" if case_peer else ""
        print(f"{name}: median {median:.1f} ms{ratio}, 99th percentile {percentile_99:.0f} ms", flush=True)


def time_commands(index: Path, seeds: list[str]) -> None:
    for name, arguments in (("ilk --help", ["--help"]), ("ilk expand", ["expand", index, *seeds])):
        seconds = [time_call(subprocess.check_output, [*COMMAND, *arguments])[0] for _ in range(3)]
        print(f"{name}, from start to exit: median {np.median(seconds):.2f} s")


def filter_answerable(index: Path, queries: list[Any]) -> list[Any]:
    """A part of a corpus may lack all seeds of a query."""
    lexicon = IndexDirectory(index).open_version().get_component(Lexicon)
    return [query for query in queries if any(map(lexicon.find_candidate_terms, query["seeds"]))]


def time_peer(
    peer: list[str], corpus: Path, index: Path, build_seconds: float, queries: list[dict[str, Any]]
) -> None:
    peer_index = index.with_name(f"{index.name}-peer")
    peer_seconds = time_peer_build(
        peer, corpus, peer_index, IndexDirectory(index).open_version().metadata["language"]
    )
    print(
        f"the peer's build: {peer_seconds:.1f} s; ours takes {build_seconds / peer_seconds:.2f} of that",
        flush=True,
    )
    if queries:
        commands = [[*COMMAND, "expand", index], [*peer, "case", "expand", peer_index]]
        own_ms, peer_ms = time_marginal_query(commands, queries, peer_index)
        print(
            f"a further query of a batch, one core: {own_ms:.1f} ms, "
            f"and {peer_ms:.1f} ms for the peer's CaSE; "
            f"{peer_ms / own_ms:.2f} x its queries a second",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--suite", type=Path)
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--peer", metavar="COMMAND", type=shlex.split)
    options = parser.parse_args()
    index = options.work / options.corpus.name.partition(".")[0]
    core_count = cpu_count()
    skipgram = None
    build_seconds = time_build(options.corpus, index, core_count, measure_memory=True)
    if not options.alone:
        build_seconds = time_build(options.corpus, index, core_count)
        print(f"one worker takes {time_build(options.corpus, index, 1) / build_seconds:.2f} x as long")
        vectors = index.with_suffix(".skipgram")  # where the benchmark of accuracy looks for them
        vectors.unlink(missing_ok=True)
        training_seconds, skipgram = time_call(
            load_or_train_skipgram, IndexDirectory(index).open_version(), vectors, core_count
        )
        print(
            f"skip-gram on {core_count} cores: {training_seconds:.1f} s; "
            f"the build takes {build_seconds / training_seconds:.2f} of that"
        )
    queries = filter_answerable(index, Suite.load(options.suite).queries) if options.suite else []
    if options.peer:
        time_peer(options.peer, options.corpus, index, build_seconds, queries)
    if queries:
        with limit_blas_threads():
            case_peer = skipgram and create_case_expander(IndexDirectory(index).open_version(), skipgram)
            time_queries(index, queries, case_peer)
        time_commands(index, queries[0]["seeds"])


if __name__ == "__main__":
    main()
