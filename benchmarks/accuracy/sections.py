"""The sections of the accuracy report. Each yields Markdown tables with a column for each suite."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks.accuracy.servicers import AblatingScoringService, RecordingScoringService, get_feature_group
from benchmarks.accuracy.suite_benchmark import SuiteBenchmark
from benchmarks.accuracy.tables import format_map_differences, format_mean, format_table
from benchmarks.peers.expanders import PEERS
from ilk.api.results import Expansion
from ilk.errors import NotFoundError
from ilk.evaluation import Report, Suite
from ilk.evaluation.measures import Result
from ilk.evaluation.modes import Request, score_expansion
from ilk.evaluation.runner import extract_results
from ilk.v1.orchestrator_pb2 import StreamExpandRequest

PAPER_BASELINES = ("lda", "um", "um-negatives")  # of Sadamitsu et al. (2012), whose method is "ium"
SEED_COUNTS = (1, 2, 3, 5, 10)
SEEDS_BESIDE_WRONG_SEED = 4
ROUND_COUNT = 10
COVERAGE_RESULT_COUNT = 400
INTERVAL_NOTE = "with 95% intervals from a paired bootstrap over classes"

type Benchmarks = Sequence[SuiteBenchmark]
type ReportsByRow = dict[str, list[Report]]  # for each row label, one report for each suite


def _format_suite_table(
    title: str, benchmarks: Benchmarks, rows: Iterable[Sequence[str]], *extra_headings: str
) -> str:
    return format_table(title, ["", *(benchmark.name for benchmark in benchmarks), *extra_headings], rows)


def _format_means(title: str, benchmarks: Benchmarks, reports: ReportsByRow, metric: str = "map") -> str:
    rows = ([label, *(format_mean(report, metric) for report in row)] for label, row in reports.items())
    return _format_suite_table(title, benchmarks, rows)


def _format_differences(
    benchmarks: Benchmarks, reports: ReportsByRow, label_pairs: Iterable[tuple[str, str]]
) -> str:
    rows = (
        [f"{label} − {baseline}", *format_map_differences(reports[label], reports[baseline])]
        for label, baseline in label_pairs
    )
    return _format_suite_table(f"Differences in MAP@50, {INTERVAL_NOTE}", benchmarks, rows, "all")


def _score_methods(benchmarks: Benchmarks, methods: Iterable[str], mode: str) -> ReportsByRow:
    return {method: [benchmark.score_method(method, mode) for benchmark in benchmarks] for method in methods}


def compare_peers(benchmarks: Benchmarks) -> Iterator[str]:
    seeds_only = _score_methods(benchmarks, [*PEERS, "fused"], "seeds")
    guided = _score_methods(benchmarks, [*PEERS, "fused"], "guided")
    yield _format_means("MAP@50, seeds only", benchmarks, seeds_only)
    yield _format_means("MAP@50, guided", benchmarks, guided)
    yield _format_means("F1 of the accepted results, seeds only", benchmarks, seeds_only, "f1")
    rows = (
        [metric, *(format_mean(report, metric) for report in seeds_only["fused"])]
        for metric in ("precision", "best_cut_f1", "recall", "split", "joined")
    )
    yield _format_suite_table("Other metrics of fused, seeds only", benchmarks, rows)


def compare_paper_methods(benchmarks: Benchmarks) -> Iterator[str]:
    reports = _score_methods(benchmarks, [*PAPER_BASELINES, "ium", "fused"], "guided")
    label_pairs = [*(("ium", baseline) for baseline in PAPER_BASELINES), ("fused", "ium")]
    yield _format_means("MAP@50, guided", benchmarks, reports)
    yield _format_differences(benchmarks, reports, label_pairs)


def _score_with_user_negatives(benchmark: SuiteBenchmark) -> Report:
    queries = [query | {"attributes": []} for query in benchmark.suite.queries]
    return benchmark.score_method(mode="guided", suite=benchmark.suite._replace(queries=queries))


def compare_negative_sources(benchmarks: Benchmarks) -> Iterator[str]:
    reports = {
        "no": [benchmark.score_method(ablated="rivals:margin") for benchmark in benchmarks],
        "automatic": [benchmark.score_method() for benchmark in benchmarks],
        "given": [_score_with_user_negatives(benchmark) for benchmark in benchmarks],
    }
    yield _format_means("MAP@50 of fused by its negatives, without attributes", benchmarks, reports)
    yield _format_differences(benchmarks, reports, [("automatic", "no"), ("given", "automatic")])


def _format_feedback_gain(report: Report) -> str:
    if not report.rows:
        return ""
    map_before = report.means["map_before"]
    map_after = report.means["map"]
    error_reduction = (map_after - map_before) / max(1 - map_before, 1e-9)
    return f"{map_before:.3f} → {map_after:.3f} ({error_reduction:.0%})"


def measure_feedback(benchmarks: Benchmarks) -> Iterator[str]:
    rows = []
    for mode in ("review", "reject"):
        for method, reports in _score_methods(benchmarks, ["CaSE", "fused"], mode).items():
            rows.append([f"{method}, {mode}", *map(_format_feedback_gain, reports)])
    title = "MAP@50 of the unlabeled results, and the fraction of the error removed"
    yield _format_suite_table(title, benchmarks, rows)


def _find_feature_groups(benchmark: SuiteBenchmark, mode: str) -> set[str]:
    """Return the feature groups that the ranker receives in `mode`, as seen in two queries."""
    groups: set[str] = set()

    def record_group(feature_name: str) -> bool:
        groups.add(get_feature_group(feature_name))
        return False

    corpus = benchmark.open_corpus(AblatingScoringService(record_group))
    suite = benchmark.sampled_suite._replace(queries=benchmark.sampled_suite.queries[:2])
    score_expansion(suite, lambda request: extract_results(corpus.expand_request(request)), mode)
    return groups


def _score_ablation(benchmarks: Benchmarks, mode: str, ablated: str) -> list[Report]:
    return [
        benchmark.score_method("fused", mode, ablated, benchmark.sampled_suite) for benchmark in benchmarks
    ]


def ablate_feature_groups(benchmarks: Benchmarks) -> Iterator[str]:
    """A group that needs attributes or negatives is measured with them, and any other group without."""
    mode_by_group = dict.fromkeys(_find_feature_groups(benchmarks[0], "guided"), "guided")
    mode_by_group |= dict.fromkeys(_find_feature_groups(benchmarks[0], "seeds"), "seeds")
    rows = []
    for group, mode in mode_by_group.items():
        full_reports = _score_ablation(benchmarks, mode, ablated="")
        ablated_reports = _score_ablation(benchmarks, mode, ablated=group)
        *suite_cells, pooled_cell = format_map_differences(full_reports, ablated_reports)
        label = f"{group} (guided)" if mode == "guided" else group
        point_estimates = [cell.split()[0] for cell in suite_cells]
        rows.append([label, *point_estimates, pooled_cell])
    rows.sort(key=lambda row: (-float(row[-1].split()[0]), row[0]))  # the largest pooled loss first
    title = f"MAP@50 lost when a feature group is fixed at its mean, {INTERVAL_NOTE}"
    yield _format_suite_table(title, benchmarks, rows, "all")


def _create_seed_count_suites(benchmark: SuiteBenchmark) -> dict[str, Suite]:
    """Return a suite for each row label. The seeds of a query are a prefix of one random sample."""
    suite = benchmark.suite
    usable_seeds = {name: suite.list_known_names(name, benchmark.is_usable_seed) for name in suite.classes}
    large_classes = {
        name: members
        for name, members in suite.classes.items()
        if len(usable_seeds[name]) > max(SEED_COUNTS) + 1
    }
    sampled_suite = suite._replace(classes=large_classes).sample_queries(
        benchmark.is_usable_seed, max(SEED_COUNTS), 2 * benchmark.sample_size
    )
    suites = {}
    for seed_count in SEED_COUNTS:
        queries = [query | {"seeds": query["seeds"][:seed_count]} for query in sampled_suite.queries]
        suites[str(seed_count)] = sampled_suite._replace(queries=queries)

    rng = random.Random(0)
    all_seeds = [seed for class_seeds in usable_seeds.values() for seed in class_seeds]
    queries = []
    for query in sampled_suite.queries:
        gold_labels = suite.build_gold_labels(query["class"])
        non_members = [seed for seed in all_seeds if not gold_labels.find_members(seed)]
        wrong_seeds = rng.sample(non_members, min(1, len(non_members)))
        queries.append(query | {"seeds": query["seeds"][:SEEDS_BESIDE_WRONG_SEED] + wrong_seeds})
    suites[f"{SEEDS_BESIDE_WRONG_SEED + 1}, one of them wrong"] = sampled_suite._replace(queries=queries)
    return suites


def compare_seed_counts(benchmarks: Benchmarks) -> Iterator[str]:
    benchmark_suites = [_create_seed_count_suites(benchmark) for benchmark in benchmarks]
    for method in ("fused", "CaSE"):
        reports: ReportsByRow = {}
        for benchmark, suites in zip(benchmarks, benchmark_suites, strict=True):
            for label, suite in suites.items():
                reports.setdefault(label, []).append(benchmark.score_method(method, suite=suite))
        yield _format_means(f"MAP@50 of {method} by the number of random seeds", benchmarks, reports)


def _stream_round_results(benchmark: SuiteBenchmark, request: Request) -> list[list[Result]]:
    """Return the results after each round. Without negatives, those of round n equal those of `rounds=n`."""
    stream_request = StreamExpandRequest(request=request | {"rounds": ROUND_COUNT})
    updates = benchmark.open_corpus().orchestrator.StreamExpand(stream_request)
    return [extract_results(Expansion.from_proto(update.reply)) for update in updates]


def _score_round(benchmark: SuiteBenchmark, round_number: int) -> Report:
    get_round_results = benchmark.cache_responses("rounds", partial(_stream_round_results, benchmark))
    return score_expansion(
        benchmark.sampled_suite, lambda request: get_round_results(request)[:round_number][-1]
    )


def compare_round_counts(benchmarks: Benchmarks) -> Iterator[str]:
    reports = {
        str(round_number): [_score_round(benchmark, round_number) for benchmark in benchmarks]
        for round_number in range(1, ROUND_COUNT + 1)
    }
    yield _format_means("Precision at 50 of fused after each round", benchmarks, reports, "precision_at_50")


def _record_candidates(benchmark: SuiteBenchmark, request: Request) -> list[list[int]]:
    """Return the term ids of each round's candidates."""
    recorder = RecordingScoringService()
    try:
        benchmark.open_corpus(recorder).expand_request(request)
    except NotFoundError:
        return [[]]
    return [candidates.tolist() for candidates in recorder.candidates_by_round]


def _measure_suite_coverage(benchmark: SuiteBenchmark) -> list[float]:
    """Return the mean fraction of members that are terms, first candidates, last candidates and results."""
    lexicon = benchmark.corpus_statistics.lexicon
    get_candidates = benchmark.cache_responses("candidates", partial(_record_candidates, benchmark))
    query_fractions = []
    for query in benchmark.sampled_suite.queries:
        member_term_ids = [
            {term_id for alias in aliases for term_id in lexicon.find_candidate_terms(alias)}
            for aliases in benchmark.suite.classes[query["class"]]
        ]
        candidates_by_round = get_candidates({"seeds": query["seeds"], "top": COVERAGE_RESULT_COUNT})
        first_candidates = set(candidates_by_round[0])
        last_candidates = set(candidates_by_round[-1])
        is_term = [bool(term_ids) for term_ids in member_term_ids]
        is_in_first = [bool(term_ids & first_candidates) for term_ids in member_term_ids]
        is_in_last = [bool(term_ids & last_candidates) for term_ids in member_term_ids]
        query_fractions.append(np.mean([is_term, is_in_first, is_in_last], axis=1))
    recall = benchmark.score_method(suite=benchmark.sampled_suite).means["recall"]
    return [*np.mean(query_fractions, axis=0), recall]


def measure_coverage(benchmarks: Benchmarks) -> Iterator[str]:
    labels = (
        "are terms",
        "are candidates in the first round",
        "are candidates in the last round",
        "are returned by a listed name",
    )
    columns = [
        [f"{fraction:.3f}" for fraction in _measure_suite_coverage(benchmark)] for benchmark in benchmarks
    ]
    rows = zip(labels, *columns, strict=True)
    yield _format_suite_table("The fraction of a class's members that", benchmarks, rows)


def compare_on_small_corpus(benchmarks: Benchmarks) -> Iterator[str]:
    reports = _score_methods(benchmarks, [*PEERS, "fused"], "seeds")
    yield _format_means("MAP@50 on a small corpus, seeds only", benchmarks, reports)
    yield _format_means("F1 of the accepted results", benchmarks, reports, "f1")


# The keys are the values of --sections.
SECTIONS: dict[str, Callable[[Benchmarks], Iterator[str]]] = {
    "peers": compare_peers,
    "negatives": compare_negative_sources,
    "feedback": measure_feedback,
    "seeds": compare_seed_counts,
    "rounds": compare_round_counts,
    "small": compare_on_small_corpus,
    "reach": measure_coverage,
    "views": ablate_feature_groups,
    "paper": compare_paper_methods,
}
