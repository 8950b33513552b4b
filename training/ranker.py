"""Train the ranker of each round on general corpora and annotated domain corpora together.

    python -m training.ranker CORPORA_DIRECTORY [--output FILE] [--work DIRECTORY] [--folds N]

CORPORA_DIRECTORY holds NAME.jsonl, plain or compressed, for each model-labelled suite in
benchmarks/suites/fit, and any annotated corpora (see annotated_corpora.py). With --folds nothing is saved:
the classes are split into folds, and each fold is scored by rankers that were trained on the others.
"""

import argparse
import copy
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.corpora import build_cached_index, find_corpus_file, write_document_sample
from benchmarks.suites import SUITES_DIRECTORY
from ilk.api.results import Expansion
from ilk.errors import IlkError
from ilk.evaluation.measures import Result
from ilk.evaluation.modes import Request, score_expansion
from ilk.evaluation.runner import extract_results
from ilk.evaluation.suite import Suite
from ilk.orchestrator.expansion_loop import build_response, start_expansion
from ilk.orchestrator.fused_method import DEFAULT_ROUND_COUNT, FusedMethod
from ilk.orchestrator.internal_services import Services
from ilk.services.scoring.pipeline import ScoringInput, score_candidates
from ilk.services.scoring.ranker import MODEL_FILE, Ranker, save_rankers
from ilk.services.scoring.service import decode_scoring_input, encode_scoring_result
from ilk.storage.catalog import Catalog
from ilk.v1.expansion_pb2 import ExpandRequest, RoundState
from training.annotated_corpora import build_suite, find_annotated_corpora
from training.provenance import describe_provenance
from training.ranker_optimizer import TrainingExample, train_ranker
from training.ranker_queries import (
    FeedbackMode,
    TrainingQuery,
    WeightedSuite,
    simulate_feedback,
    start_queries,
)

TRAINING_COMMAND = "python -m training.ranker CORPORA_DIRECTORY"
TRAINING_SUITES_DIRECTORY = SUITES_DIRECTORY / "fit"

ENSEMBLE_SIZE = 4
TRAINED_ROUND_COUNT = DEFAULT_ROUND_COUNT + 1  # a query with negatives runs one more round
# Annotated types are broad. At full weight they teach the ranker to accept sibling classes.
ANNOTATED_SUITE_WEIGHT = 0.4
MIN_SEEDS_FOR_SEED_EXAMPLES = 3


class PreparedRound(NamedTuple):
    """The part of a round that precedes the ranker."""

    scoring_input: ScoringInput
    max_new_members: int


def prepare_round(state: RoundState, services: Services) -> PreparedRound:
    """Generate the candidates of the next round, and compute their features."""
    method = FusedMethod()
    candidates = method.generate_candidates(services, state)
    request = method.build_scoring_request(services, state, candidates)
    return PreparedRound(decode_scoring_input(request), request.max_new_members)


def complete_round(state: RoundState, prepared: PreparedRound, ranker: Ranker) -> None:
    """Score the prepared candidates with `ranker`, and advance `state` by one round."""
    method = FusedMethod()
    result = score_candidates(ranker, prepared.scoring_input, prepared.max_new_members)
    state.round += 1
    scores, score_threshold = method.apply_scores(state, encode_scoring_result(result))
    method.update_ranking(state, prepared.scoring_input.candidate_set.candidates, scores, score_threshold)


def build_example(query: TrainingQuery, scoring_input: ScoringInput) -> TrainingExample:
    """Label the candidates of one round, without the negatives.

    The seeds are included if there are enough to score each by the others: that teaches finding a wrong one.
    """
    candidates = scoring_input.candidate_set.candidates
    excluded_ids = list(query.state.query.negatives)
    if len(query.state.query.seeds) < MIN_SEEDS_FOR_SEED_EXAMPLES:
        excluded_ids.extend(query.state.query.seeds)
    is_included = ~np.isin(candidates, excluded_ids)
    features = scoring_input.features._replace(values=scoring_input.features.values[:, is_included])
    return TrainingExample(features, np.isin(candidates[is_included], query.member_ids), query.weight)


def train_round(queries: list[TrainingQuery], services: Services, ensemble_size: int) -> Ranker:
    """Train the ranker for the next round of `queries`, and run that round with it."""
    prepared_rounds = [prepare_round(query.state, services) for query in queries]
    examples = [
        build_example(query, prepared.scoring_input)
        for query, prepared in zip(queries, prepared_rounds, strict=True)
    ]
    ranker = train_ranker([example for example in examples if example.is_member.any()], ensemble_size)
    for query, prepared in zip(queries, prepared_rounds, strict=True):
        complete_round(query.state, prepared, ranker)
    print(f"round {queries[0].state.round}: {len(queries)} queries", flush=True)
    return ranker


def start_feedback_queries(queries: list[TrainingQuery], services: Services) -> list[TrainingQuery]:
    """Expand half of the `queries` without negatives by preliminary rankers, then restart with feedback."""
    unguided_queries = [query for query in queries if not query.state.query.negatives]
    preliminary_queries = [
        replace(query, state=copy.deepcopy(query.state)) for query in unguided_queries[::2]
    ]
    for _ in range(DEFAULT_ROUND_COUNT):
        train_round(preliminary_queries, services, ensemble_size=1)

    feedback_queries = []
    for index, query in enumerate(preliminary_queries):
        alternating_mode = FeedbackMode.REJECT_UNLISTED if index % 2 else FeedbackMode.REVIEW_TOP
        for mode in (alternating_mode, FeedbackMode.REJECT_OTHER_CLASSES):
            request = simulate_feedback(query, mode)
            if request is not None:
                with suppress(IlkError):
                    feedback_queries.append(replace(query, state=start_expansion(services, request)))
    return feedback_queries


def train_rankers(queries: list[TrainingQuery], services: Services) -> list[Ranker]:
    """Return a ranker for each round. Each is trained on the members that the earlier ones selected."""
    all_queries = queries + start_feedback_queries(queries, services)
    return [train_round(all_queries, services, ENSEMBLE_SIZE) for _ in range(TRAINED_ROUND_COUNT)]


def _expand_with_rankers(
    rankers: list[Ranker], services: Services, corpus_name: str, request: Request
) -> list[Result]:
    state = start_expansion(services, ExpandRequest(corpus=corpus_name, **request))
    for ranker in rankers[: FusedMethod().get_round_count(state)]:
        complete_round(state, prepare_round(state, services), ranker)
    return extract_results(Expansion.from_proto(build_response(services, state)))


def cross_validate(
    suites: list[WeightedSuite],
    test_suites: list[Suite],
    catalog: Catalog,
    services: Services,
    fold_count: int,
) -> None:
    """Print each test suite's MAP@50, with each class scored by rankers that were not trained on its fold."""
    fold_scores = defaultdict(list)
    for fold in range(fold_count):
        queries = start_queries(suites, catalog, services)
        rankers = train_rankers(
            [query for query in queries if query.class_index % fold_count != fold], services
        )
        for suite in test_suites:
            test_classes = list(suite.classes)[fold::fold_count]
            test_queries = [query for query in suite.queries if query["class"] in test_classes]
            expand = partial(_expand_with_rankers, rankers, services, suite.corpus)
            report = score_expansion(suite._replace(queries=test_queries), expand)
            fold_scores[suite.corpus].append((report.means["map"], len(test_queries)))
    for corpus_name, scores in fold_scores.items():
        fold_maps, query_counts = zip(*scores, strict=True)
        mean_map = np.average(fold_maps, weights=query_counts)
        print(f"{corpus_name}: MAP@50 {mean_map:.3f} over {sum(query_counts)} queries")


def build_indexes(suites: list[Suite], corpora_directory: Path, work_directory: Path) -> list[Path]:
    return [build_cached_index(corpora_directory, suite.corpus, work_directory) for suite in suites]


def create_small_suite(suite: Suite, corpora_directory: Path, work_directory: Path) -> Suite:
    """Write a sample of the corpus of `suite` to `work_directory`, and return the same classes on it.

    The annotated corpora are small and their classes broad. Without narrow classes in small corpora too, the
    ranker learns to accept sibling classes wherever a corpus is small.
    """
    name = f"{suite.corpus}-sample"
    write_document_sample(find_corpus_file(corpora_directory, suite.corpus), work_directory / f"{name}.jsonl")
    return suite._replace(corpus=name)


def _parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", metavar="CORPORA_DIRECTORY", type=Path)
    parser.add_argument(
        "--output", metavar="FILE", type=Path, default=MODEL_FILE, help="by default the shipped ranker.npz"
    )
    parser.add_argument("--work", metavar="DIRECTORY", type=Path, help="cache the indexes here between runs")
    parser.add_argument("--folds", metavar="N", type=int, help="cross-validate with this many folds")
    options = parser.parse_args(arguments)
    if options.folds is not None and options.folds < 2:
        parser.error(f"--folds must be at least 2, not {options.folds}")
    if not options.output.parent.is_dir():
        parser.error(f"the directory of --output, {options.output.parent}, does not exist")
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parse_arguments(arguments)
    suite_files = sorted(TRAINING_SUITES_DIRECTORY.glob("*.json"))
    general_suites = [Suite.load(path) for path in suite_files]
    annotated_suites = list(map(build_suite, find_annotated_corpora(options.corpora)))
    suites = general_suites + annotated_suites
    corpus_files = [find_corpus_file(options.corpora, suite.corpus) for suite in suites]
    provenance = describe_provenance(TRAINING_COMMAND, corpus_files, suite_files)
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = options.work or Path(temporary_directory)
        index_directories = build_indexes(suites, options.corpora, work_directory)
        small_suites = [
            create_small_suite(suite, options.corpora, work_directory) for suite in general_suites
        ]
        catalog = Catalog(index_directories + build_indexes(small_suites, work_directory, work_directory))
        training_suites = [
            *map(WeightedSuite, general_suites),
            *(WeightedSuite(suite, ANNOTATED_SUITE_WEIGHT) for suite in annotated_suites),
            *map(WeightedSuite, small_suites),
        ]
        services = Services.from_catalog(catalog)
        with threadpool_limits(1):  # so that the result does not depend on the core count
            if options.folds:
                cross_validate(training_suites, suites, catalog, services, options.folds)
            else:
                rankers = train_rankers(start_queries(training_suites, catalog, services), services)
                save_rankers(options.output, rankers, provenance)


if __name__ == "__main__":
    main()
