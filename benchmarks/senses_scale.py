"""Time `senses` on a synthetic list collection of the size of that in Zhang et al. 2009.

    python -m benchmarks.senses_scale DIRECTORY [--lists 2700000] [--items 1000000]

The first lists go through a whole build, which gives the frequent items their terms and embeddings. All the
lists then go through the build steps of the classes service. An index already in DIRECTORY is reused.
"""

import argparse
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

import ilk
from ilk.arrays import FloatArray, IntArray, lengths_to_offsets
from ilk.extraction.term_ids import load_term_counts
from ilk.indexing.sharding import write_shards
from ilk.orchestrator.build_plan import STAGES, collect_metadata
from ilk.parsers.document import Document
from ilk.parsers.parsed_document import MAX_LIST_LENGTH, ListPattern
from ilk.services.classes import build as classes_build
from ilk.services.classes.cooccurrence import concatenate_cooccurrence_table
from ilk.services.classes.list_extraction import save_shard_lists
from ilk.services.classes.raw_lists import RawLists
from ilk.storage.array_store import StringArray
from ilk.storage.index_directory import IndexDirectory
from ilk.storage.workspace import Stage, Workspace

CLASS_SIZE = 100
NOISE_FRACTION = 0.3  # of a list's items, which are drawn from all items and not from the list's class
# A list's length is the minimum plus a log-normal variate, which makes the mean about ten.
MIN_LIST_LENGTH = 3
LENGTH_LOG_MEAN = 1.6
LENGTH_LOG_SIGMA = 0.9
LISTS_PER_DOMAIN = 10
FULLY_BUILT_LIST_COUNT = 20_000
SINGLE_SHARD_BYTES = 1 << 30  # large enough for all the documents to be in shard 0
QUERY_COUNT = 300


def make_item_name(item: int) -> str:
    """Return a capitalized pseudo-word with one syllable for each digit of `item`."""
    return "Z" + "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(item))


def sample_zipf(rng: np.random.Generator, rank_count: int, sample_count: int) -> IntArray:
    """Return ranks from 0, where the probability of rank r is proportional to 1 / (r + 1)."""
    cumulative_weights = np.cumsum(1 / np.arange(1, rank_count + 1))
    return np.searchsorted(cumulative_weights, rng.random(sample_count) * cumulative_weights[-1])


def generate_lists(list_count: int, item_count: int) -> RawLists:
    """Return lists whose classes, items within a class, and noise items are each Zipf-distributed."""
    rng = np.random.default_rng(0)
    extra_lengths = rng.lognormal(LENGTH_LOG_MEAN, LENGTH_LOG_SIGMA, list_count).astype(int)
    lengths = np.minimum(MIN_LIST_LENGTH + extra_lengths, MAX_LIST_LENGTH)
    class_ids = np.repeat(sample_zipf(rng, item_count // CLASS_SIZE, list_count), lengths)
    items = class_ids * CLASS_SIZE + sample_zipf(rng, CLASS_SIZE, len(class_ids))
    noise_positions = np.flatnonzero(rng.random(len(items)) < NOISE_FRACTION)
    items[noise_positions] = sample_zipf(rng, item_count, len(noise_positions))
    # Every item occurs at least once.
    items[rng.choice(noise_positions, item_count, replace=False)] = np.arange(item_count)
    return RawLists(
        offsets=lengths_to_offsets(lengths),
        entries=items.astype(np.int32),
        patterns=np.full(list_count, ListPattern.IMPORTED, np.uint8),
        domains=np.arange(list_count, dtype=np.int32) // LISTS_PER_DOMAIN,
        documents=np.zeros(list_count, np.int32),
        headings=np.zeros(list_count, np.int32),
    )


def _generate_documents(lists: RawLists, item_names: Sequence[str]) -> Iterator[Document]:
    for list_id in range(min(FULLY_BUILT_LIST_COUNT, len(lists.patterns))):
        items = lists.entry_rows.get_row(list_id).tolist()
        yield Document(str(list_id), "\n".join(item_names[item] for item in items), markup="list")


def _run_stages(workspace: Workspace, stages: Iterable[Stage]) -> None:
    for stage in stages:
        for step in stage.steps:
            for partition_index in range(step.count_partitions(workspace)):
                step.run(workspace, partition_index)


def build_synthetic_index(index_directory: IndexDirectory, list_count: int, item_count: int) -> None:
    lists = generate_lists(list_count, item_count)
    item_names = [make_item_name(item) for item in range(item_count)]
    with index_directory.open_build_directory() as build_directory:
        workspace = Workspace(build_directory)
        write_shards(workspace, _generate_documents(lists, item_names), {"shard_bytes": SINGLE_SHARD_BYTES})
        _run_stages(workspace, STAGES)

        start_time = time.perf_counter()
        shard = workspace.get_shard(0)
        hosts = [f"{domain}.example" for domain in range(lists.domains[-1] + 1)]
        shard.save("domains", StringArray.from_strings(hosts))
        markup_entries = lists.entries + len(load_term_counts(workspace))
        save_shard_lists(shard, lists._replace(entries=markup_entries), item_names)
        _run_stages(workspace, classes_build.STAGES)
        concatenate_cooccurrence_table(workspace)
        index_directory.finalize_and_publish(workspace.output, collect_metadata(workspace))
    print(f"The lists took {time.perf_counter() - start_time:.0f} s to index.")


def time_queries(corpus: ilk.Corpus, items: IntArray, method: str) -> FloatArray:
    """Return the elapsed milliseconds of `senses` for each of `items`."""
    milliseconds = []
    for item in items.tolist():
        start_time = time.perf_counter()
        corpus.senses(make_item_name(item), method=method)
        milliseconds.append(1000 * (time.perf_counter() - start_time))
    return np.array(milliseconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", metavar="DIRECTORY", type=Path)
    parser.add_argument("--lists", type=int, default=2_700_000)
    parser.add_argument("--items", type=int, default=1_000_000)
    arguments = parser.parse_args()
    index_directory = IndexDirectory(arguments.directory)
    if not index_directory.is_built():
        build_synthetic_index(index_directory, arguments.lists, arguments.items)

    version = index_directory.open_version()
    list_counts = np.diff(version.load_array("holding.offsets"))
    print(f"{len(version.load_array('raw.patterns')):,} lists and {np.count_nonzero(list_counts):,} items")
    print(f"The most frequent item is in {list_counts.max():,} lists.")

    corpus = ilk.open(arguments.directory)
    rng = np.random.default_rng(1)
    workloads = {
        "uniform items": rng.integers(arguments.items, size=QUERY_COUNT),
        "Zipf-distributed items": sample_zipf(rng, arguments.items, QUERY_COUNT),
        "the most frequent item": np.zeros(10, int),
    }
    print(f"median and maximum ms (load {os.getloadavg()[0]:.1f}):", ", ".join(workloads))
    for method in ("fused", "lda"):
        time_queries(corpus, np.arange(1, 4), method)  # warm-up: loads the kernels and verifies the arrays
        timings = [time_queries(corpus, items, method) for items in workloads.values()]
        cells = [f"{np.median(milliseconds):.1f} ({milliseconds.max():.0f}) |" for milliseconds in timings]
        print(f"| `{method}` |", *cells)


if __name__ == "__main__":
    main()
