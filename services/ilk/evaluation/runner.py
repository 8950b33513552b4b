"""Evaluate one of ilk's methods on a corpus."""

from collections.abc import Iterable
from itertools import batched
from pathlib import Path

import ilk
from ilk.api.corpus import Corpus
from ilk.api.loading import PathLike
from ilk.api.results import Expansion
from ilk.errors import InvalidRequestError
from ilk.evaluation.measures import Result
from ilk.evaluation.modes import Request, score_expansion, score_senses
from ilk.evaluation.report import Report
from ilk.evaluation.suite import Suite
from ilk.v1.terms_pb2 import LookUpTermsRequest

LOOKUP_BATCH_SIZE = 1000  # names per request


def extract_results(expansion: Expansion) -> list[Result]:
    """Return the entities of `expansion` in the form that the metrics take."""
    return [Result(entity.name, entity.aliases, entity.accepted) for entity in expansion.entities]


def _find_known_names(corpus: Corpus, names: Iterable[str]) -> set[str]:
    """Return those of `names` that resolve to a term of `corpus`."""
    known_names: set[str] = set()
    for batch in batched(dict.fromkeys(names), LOOKUP_BATCH_SIZE, strict=False):
        response = corpus.orchestrator.LookUpTerms(LookUpTermsRequest(corpus=corpus.name, names=batch))
        known_names.update(lookup.name for lookup in response.lookups if lookup.HasField("term"))
    return known_names


def _evaluate_expansion(
    corpus: Corpus, suite: Suite, mode: str, method: str, seed_count: int, query_count: int
) -> Report:
    has_guidance = any(query.get("attributes") or query.get("negatives") for query in suite.queries)
    if mode == "guided" and not has_guidance:
        raise InvalidRequestError("The guided mode needs a suite whose queries have attributes or negatives.")
    members = [names for class_members in suite.classes.values() for names in class_members]
    known_names = _find_known_names(corpus, (name for names in members for name in names))
    if not suite.queries:
        suite = suite.sample_queries(lambda name: name in known_names, seed_count, query_count)

    def expand(request: Request) -> list[Result]:
        return extract_results(corpus.expand_request(request | {"method": method}))

    report = score_expansion(suite, expand, mode)
    report.absent = [names[0] for names in members if known_names.isdisjoint(names)]
    return report


def _evaluate_senses(corpus: Corpus, suite: Suite, mode: str, method: str) -> Report:
    if mode != "seeds":
        raise InvalidRequestError('A suite with the task "senses" has no modes. Omit the mode.')

    def find_senses(request: Request) -> list[list[str]]:
        senses = corpus.senses(request["term"], method=method, evidence=0)
        return [[member.name for member in sense.members] for sense in senses.classes]

    return score_senses(suite, find_senses)


def evaluate(
    source: Corpus | PathLike,
    answers: Suite | PathLike,
    *,
    mode: str = "seeds",
    method: str = "fused",
    seeds: int = 3,
    queries: int = 5,
) -> Report:
    """Score `method` on the corpus `source` against the gold labels in `answers`.

    `answers` is a suite, or the path of a suite file or of a text file with one member per line.
    If it has no queries, each class gets `queries` queries of `seeds` random members.
    `mode` is one of `ilk.evaluation.modes.MODES`.
    """
    suite = answers if isinstance(answers, Suite) else Suite.load(Path(answers))
    corpus = source if isinstance(source, Corpus) else ilk.open(source)
    if suite.task == "senses":
        report = _evaluate_senses(corpus, suite, mode, method)
    else:
        report = _evaluate_expansion(corpus, suite, mode, method, seeds, queries)
    if not report.rows:
        raise InvalidRequestError("The seeds and labeled results left no member to find. List more members.")
    if len(report.errors) >= len(report.rows):
        # A report of zeros would hide the cause, such as a misspelled method.
        raise report.errors[0]
    return report
