"""Run a suite's queries against any function that answers requests, and score the replies."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ilk.errors import IlkError, InvalidRequestError, NotFoundError
from ilk.evaluation.measures import Metrics, Result, compute_mndcg, compute_ndcg, compute_ranking_metrics
from ilk.evaluation.report import Report, Row
from ilk.evaluation.suite import GoldLabels, Query, Suite
from ilk.orchestrator.request_validation import MAX_TOP

MODES = ("seeds", "guided", "review", "reject")
DEFAULT_TOP = 400  # results requested; for a class at least this large, twice its size
REVIEWED_RESULT_COUNT = 10  # "review" labels this many of the top results
REJECTED_RESULT_COUNT = 3  # "reject" labels this many of the top incorrect results
MAX_ECHOED_MODE_LENGTH = 40  # characters of an invalid mode that its error message repeats

type Request = dict[str, Any]
type ExpandFunction = Callable[[Request], Sequence[Result]]
type SensesFunction = Callable[[Request], Sequence[Sequence[str]]]  # returns the member names of each class


def _catch_request_errors[Item](
    handle_request: Callable[[Request], Sequence[Item]], errors: list[IlkError]
) -> Callable[[Request], Sequence[Item]]:
    """Wrap `handle_request` so that a rejected request returns no results and is appended to `errors`.

    A rejection counts against the method. Any other error, such as an unreachable server, ends the run.
    """

    def handle_or_record_error(request: Request) -> Sequence[Item]:
        try:
            return handle_request(request)
        except (InvalidRequestError, NotFoundError) as error:
            errors.append(error)
            return []

    return handle_or_record_error


def _score_with_feedback(
    expand: ExpandFunction, request: Request, gold_labels: GoldLabels, mode: str
) -> Metrics:
    """Simulate relevance feedback: label some results, and repeat the request with those labels.

    Both rankings are scored on the unlabeled results only.
    """
    results_before = expand(request)
    names = [result.name for result in results_before]
    gains = gold_labels.compute_gains(names, request["seeds"])
    if mode == "review":
        labeled_indices = list(gains)[:REVIEWED_RESULT_COUNT]
    else:
        labeled_indices = [index for index, gain in gains.items() if not gain][:REJECTED_RESULT_COUNT]
    seeds = request["seeds"] + [names[index] for index in labeled_indices if gains[index]]
    negatives = [names[index] for index in labeled_indices if not gains[index]]
    if not gold_labels.compute_ideal_gains(seeds):
        return {}

    results_after = results_before
    if labeled_indices:
        results_after = expand(request | {"seeds": seeds, "negatives": negatives})
    labeled_names = seeds + negatives
    return {
        "map_before": compute_ranking_metrics(results_before, gold_labels, labeled_names)["map"],
        "map": compute_ranking_metrics(results_after, gold_labels, labeled_names)["map"],
    }


def _score_query(expand: ExpandFunction, query: Query, gold_labels: GoldLabels, mode: str) -> Metrics:
    class_size = len(gold_labels.compute_ideal_gains([]))
    top = DEFAULT_TOP if class_size < DEFAULT_TOP else min(2 * class_size, MAX_TOP)
    request = {"seeds": query["seeds"], "top": top}
    if mode in ("review", "reject"):
        return _score_with_feedback(expand, request, gold_labels, mode)
    if mode == "guided":
        request["attributes"] = query.get("attributes", [])
        request["negatives"] = query.get("negatives", [])
    return compute_ranking_metrics(expand(request), gold_labels, query["seeds"])


def score_expansion(suite: Suite, expand: ExpandFunction, mode: str = "seeds") -> Report:
    """Score `expand` on each query of `suite`. A query that leaves no member to find gets no row."""
    if mode not in MODES:
        raise InvalidRequestError(
            f'There is no mode "{mode[:MAX_ECHOED_MODE_LENGTH]}". Use one of {", ".join(MODES)}.'
        )
    report = Report()
    expand = _catch_request_errors(expand, report.errors)
    gold_labels = {class_name: suite.build_gold_labels(class_name) for class_name in suite.classes}
    for query in suite.queries:
        metrics = _score_query(expand, query, gold_labels[query["class"]], mode)
        if metrics:
            report.rows.append(Row(query["class"], query, metrics))
    return report


def score_senses(suite: Suite, find_senses: SensesFunction) -> Report:
    """Score `find_senses` on each query of a suite whose task is "senses"."""
    report = Report()
    find_senses = _catch_request_errors(find_senses, report.errors)
    for query in suite.queries:
        term = query["term"]
        true_classes = [suite.build_gold_labels(class_name) for class_name in query["classes"]]
        returned_classes = find_senses({"term": term})
        ndcg_matrix = np.array(
            [[compute_ndcg(names, labels, term) for names in returned_classes] for labels in true_classes]
        )
        metrics = {"mndcg": compute_mndcg(ndcg_matrix)}
        if len(true_classes) > 1:
            metrics["mndcg_multi"] = metrics["mndcg"]
        report.rows.append(Row("+".join(query["classes"]), query, metrics))
    return report
