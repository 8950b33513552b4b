"""Compare ilk's sharded LDA with tomotopy's Gibbs sampler, or time the interactive refit.

python -m benchmarks.topics lda INDEX
python -m benchmarks.topics refit INDEX SUITE

tomotopy is in the dependency group `peers`.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from joblib import Parallel, cpu_count, delayed, parallel_config
from scipy import sparse
from threadpoolctl import threadpool_limits

from ilk.arrays import FloatArray
from ilk.evaluation import Suite
from ilk.features import lda
from ilk.orchestrator.expansion_loop import start_expansion
from ilk.orchestrator.internal_services import Services
from ilk.rpc.conversion import decode_query
from ilk.services.topics import build
from ilk.services.topics.bag_of_words import BagsOfWords
from ilk.services.topics.model_store import LDA_MODEL, TopicModelStore
from ilk.storage.catalog import Catalog
from ilk.storage.index_directory import IndexDirectory
from ilk.storage.workspace import Workspace
from ilk.v1.expansion_pb2 import ExpandRequest

GIBBS_SWEEPS = 200
SHARD_COUNT = 16
TEST_DOCUMENT_STRIDE = 10
FOLD_IN_ITERATIONS = 50
FOLD_IN_PRIORS = lda.DirichletPriors(alpha=0.1, beta=0)


def compute_perplexity(word_distributions: FloatArray, word_counts: sparse.csr_array) -> float:
    """Return the document-completion perplexity: half of each document's tokens predict the other half."""
    rng = np.random.default_rng(0)
    observed_counts = word_counts.copy()
    observed_counts.data = rng.binomial(word_counts.data.astype(int), 0.5).astype(np.float32)
    held_out_counts = word_counts - observed_counts
    topic_count = word_distributions.shape[1]
    topic_distributions = np.full((word_counts.shape[0], topic_count), 1 / topic_count, np.float32)
    for _ in range(FOLD_IN_ITERATIONS):
        statistics, _ = lda.run_e_step(observed_counts, topic_distributions, word_distributions)
        topic_distributions = lda.estimate_topic_distributions(statistics.by_document, FOLD_IN_PRIORS)
    _, log_likelihood = lda.run_e_step(held_out_counts, topic_distributions, word_distributions)
    return float(np.exp(-log_likelihood / held_out_counts.sum()))


def _create_workspace(directory: Path, word_counts: sparse.csr_array) -> Workspace:
    """Return a build workspace with only the arrays that the topic steps read."""
    document_count, vocabulary_size = word_counts.shape
    workspace = Workspace(directory)
    workspace.common.save_json("settings", {"shards": SHARD_COUNT, "documents": document_count})
    workspace.output.save("term.counts", np.full(vocabulary_size, build.MIN_WORD_FREQUENCY))
    shard_documents = np.array_split(np.arange(document_count), SHARD_COUNT)
    for shard, document_indices in zip(workspace.iter_shards(), shard_documents, strict=True):
        shard_counts = word_counts[document_indices]
        shard.save(
            build.BAGS_RECORD, BagsOfWords(shard_counts.indptr, shard_counts.indices, shard_counts.data)
        )
    return workspace


def train_ilk(word_counts: sparse.csr_array, worker_count: int) -> FloatArray:
    """Return p(v|z), shape (word_count, topic_count), from the build's LDA steps."""
    with tempfile.TemporaryDirectory() as directory, parallel_config("loky", inner_max_num_threads=1):
        workspace = _create_workspace(Path(directory), word_counts)
        build.initialize_mixture(workspace)
        for completed_passes in range(build.LDA_PASSES):
            Parallel(worker_count)(
                delayed(build.map_lda_pass)(completed_passes, workspace, block_index)
                for block_index in range(build.count_blocks(workspace))
            )
            build.reduce_lda_pass(completed_passes, workspace)
        word_topic_counts = build.load_lda_word_topic_counts(workspace.common, build.LDA_PASSES)
        return lda.estimate_word_distributions(word_topic_counts, build.LDA_PRIORS)


def train_tomotopy(word_counts: sparse.csr_array, worker_count: int) -> FloatArray:
    """Return p(v|z), shape (word_count, topic_count), from tomotopy."""
    import tomotopy

    document_count, vocabulary_size = word_counts.shape
    sampler = tomotopy.LDAModel(k=build.DEFAULT_TOPIC_COUNT, seed=0)
    for document in range(document_count):
        entries = slice(word_counts.indptr[document], word_counts.indptr[document + 1])
        tokens = np.repeat(word_counts.indices[entries], word_counts.data[entries].astype(int)).tolist()
        if tokens:
            sampler.add_doc(list(map(str, tokens)))
    sampler.train(GIBBS_SWEEPS, workers=worker_count)
    word_topic_counts = np.full((vocabulary_size, build.DEFAULT_TOPIC_COUNT), sampler.eta, np.float32)
    word_ids = list(map(int, sampler.used_vocabs))
    for topic in range(build.DEFAULT_TOPIC_COUNT):
        word_topic_counts[word_ids, topic] = sampler.get_topic_word_dist(topic, normalize=False)
    return word_topic_counts / word_topic_counts.sum(axis=0)


def compare_lda(index_directory: Path) -> None:
    store = TopicModelStore(IndexDirectory(index_directory).open_version())
    document_indices = np.arange(len(store.load_model(LDA_MODEL).top_topics))
    is_test = document_indices % TEST_DOCUMENT_STRIDE == 0
    training_counts = store.load_word_counts(document_indices[~is_test])
    test_counts = store.load_word_counts(document_indices[is_test])
    seconds = {}
    perplexities = {}
    for name, train_model in (("ilk", train_ilk), ("tomotopy", train_tomotopy)):
        start_time = time.perf_counter()
        word_distributions = train_model(training_counts, cpu_count())
        seconds[name] = time.perf_counter() - start_time
        perplexities[name] = compute_perplexity(word_distributions, test_counts)
        print(f"{name}: {seconds[name]:.1f} s, perplexity {perplexities[name]:.0f}")
    time_ratio = seconds["ilk"] / seconds["tomotopy"]
    perplexity_ratio = perplexities["ilk"] / perplexities["tomotopy"]
    print(f"ilk / tomotopy: time {time_ratio:.2f}, perplexity {perplexity_ratio:.3f}")


def time_refits(index_directory: Path, suite_file: Path) -> None:
    catalog = Catalog([index_directory])
    services = Services.from_catalog(catalog)
    durations_ms = []
    for suite_query in Suite.load(suite_file).queries:
        request = ExpandRequest(
            seeds=suite_query["seeds"],
            attributes=suite_query["attributes"],
            negatives=suite_query["negatives"],
        )
        query = decode_query(start_expansion(services, request).query)
        start_time = time.perf_counter()
        catalog.open_version("").get_component(TopicModelStore).refit_mixture(query)
        durations_ms.append(1000 * (time.perf_counter() - start_time))
    median_ms = np.median(durations_ms)
    print(f"refit: median {median_ms:.0f} ms, slowest {max(durations_ms):.0f} ms, of {len(durations_ms)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measurement", choices=["lda", "refit"])
    parser.add_argument("index", type=Path)
    parser.add_argument("suite", type=Path, nargs="?")
    options = parser.parse_args()
    if options.measurement == "lda":
        compare_lda(options.index)
    else:
        with threadpool_limits(1):
            time_refits(options.index, options.suite)


if __name__ == "__main__":
    main()
