"""Score and time the methods of `senses` on a suite, and repeat two experiments of Zhang et al. 2009.

python -m benchmarks.senses SUITE INDEX [methods] [thresholds] [postprocessing] [gensim]
"""

import argparse
import os
import time
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from scipy import sparse

import ilk
from benchmarks.senses_metrics import compute_mndcg, compute_ndcg
from ilk.errors import NotFoundError
from ilk.evaluation.suite import Suite
from ilk.features.lda import SufficientStatistics
from ilk.services.classes.options import METHODS

GENSIM_PASSES = 10


class Metrics(NamedTuple):
    mndcg: float
    ambiguous_mndcg: float  # of the terms with several gold classes
    median_milliseconds: float  # of CPU time, which other work on the machine affects least

    def format_scores(self) -> str:
        return f"{self.mndcg:.3f} | {self.ambiguous_mndcg:.3f}"

    def format_cells(self) -> str:
        return f"{self.format_scores()} | {self.median_milliseconds:.1f}"


def evaluate_senses(corpus: ilk.Corpus, suite: Suite, **options: Any) -> Metrics:
    """Return the metrics of `corpus.senses(term, **options)` over the queries of `suite`."""
    scores = []
    durations = []
    for query in suite.queries:
        term = query["term"]
        start_time = time.process_time()
        try:
            senses = corpus.senses(term, evidence=0, **options).classes
        except NotFoundError:
            senses = []
        durations.append(time.process_time() - start_time)
        rankings = [[member.name for member in sense.members] for sense in senses]
        gold_classes = map(suite.get_member_ids, query["classes"])
        ndcg_matrix = [[compute_ndcg(names, gold, term) for names in rankings] for gold in gold_classes]
        scores.append(compute_mndcg(np.array(ndcg_matrix)))
    is_ambiguous = [len(query["classes"]) > 1 for query in suite.queries]
    return Metrics(np.mean(scores), np.mean(np.array(scores)[is_ambiguous]), 1000 * np.median(durations))


def compare_methods(corpus: ilk.Corpus, suite: Suite) -> None:
    for method in METHODS:
        metrics = evaluate_senses(corpus, suite, method=method)
        print(f"| `{method}` | {metrics.format_cells()} |")


def compare_thresholds(corpus: ilk.Corpus, suite: Suite) -> None:
    for min_frequency in range(1, 10):
        metrics = evaluate_senses(corpus, suite, method="lda", min_frequency=min_frequency)
        print(f"| {min_frequency} | {metrics.format_cells()} |")


def compare_postprocessing(corpus: ilk.Corpus, suite: Suite) -> None:
    options_by_variant = {
        "none": {"postprocess": False},
        "ordering only": {"merge_threshold": 1000},
        "merging by Jaccard, and ordering": {"merge_by": "jaccard"},
        "merging by item similarity, and ordering": {},
    }
    for variant, options in options_by_variant.items():
        lda_metrics = evaluate_senses(corpus, suite, method="lda", **options)
        plsi_metrics = evaluate_senses(corpus, suite, method="plsi", **options)
        print(f"| {variant} | {lda_metrics.format_scores()} | {plsi_metrics.format_scores()} |")


def _fit_gensim_lda(counts: sparse.csr_array, topic_count: int, *_: object) -> SufficientStatistics:
    """Stand in for `fit_lda`. The baselines read only the counts by word."""
    from gensim.matutils import Sparse2Corpus
    from gensim.models import LdaModel

    documents = list(Sparse2Corpus(sparse.csr_matrix(counts), documents_columns=False))
    model = LdaModel(documents, topic_count, passes=GENSIM_PASSES, random_state=0)
    return SufficientStatistics(np.zeros(0), model.state.sstats.T)


def compare_with_gensim(corpus: ilk.Corpus, suite: Suite) -> None:
    """Compare with the paper's pipeline on gensim's LDA, with sim(a, b) computed for each query."""
    with patch("ilk.services.classes.baselines.fit_lda", _fit_gensim_lda):
        # Any explicit pattern weight bypasses the index's precomputed similarities.
        reference = evaluate_senses(corpus, suite, method="lda", pattern_weights={"series": 1})
    print(f"| the pipeline on gensim | {reference.format_cells()} | 1 |")
    for method in ("lda", "fused"):
        metrics = evaluate_senses(corpus, suite, method=method)
        speedup = reference.median_milliseconds / metrics.median_milliseconds
        print(f"| `{method}` | {metrics.format_cells()} | {speedup:.1f} |")


EXPERIMENTS = {
    "methods": compare_methods,
    "thresholds": compare_thresholds,
    "postprocessing": compare_postprocessing,
    "gensim": compare_with_gensim,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("experiments", nargs="+", choices=EXPERIMENTS)
    arguments = parser.parse_args()
    corpus = ilk.open(arguments.index)
    suite = Suite.load(arguments.suite)
    for name in arguments.experiments:
        print(f"{name} (load {os.getloadavg()[0]:.1f})")
        EXPERIMENTS[name](corpus, suite)


if __name__ == "__main__":
    main()
