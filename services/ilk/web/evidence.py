"""Evidence sentences for the page. They are a separate request, so that a decision does not wait for them."""

from collections.abc import Iterator
from typing import NamedTuple

from ilk.api.corpus import Corpus
from ilk.api.results import Evidence
from ilk.sets.review import CANDIDATE_LIMITS, Review

_SENTENCES_PER_ENTRY = 3
_SUBSTITUTE_SEED_COUNT = 3
# An expansion of substitute seeds must be long enough to contain the review's positives and negatives.
_CANDIDATES_PER_EXAMPLE = 3
_EXTRA_CANDIDATE_COUNT = 30


class _EvidenceQuery(NamedTuple):
    seeds: list[str]
    negatives: list[str]
    candidate_limit: int


def collect_evidence(corpus: Corpus, review: Review, spellings: list[str]) -> dict[str, list[Evidence]]:
    """Map each of `spellings` to its evidence, which is empty if no query returns it as a candidate."""
    evidence_by_spelling: dict[str, list[Evidence]] = {spelling: [] for spelling in spellings}
    for query in _generate_queries(review, set(spellings)):
        if all(evidence_by_spelling.values()):
            break
        if not query.seeds:
            continue
        expansion = corpus.expand(
            query.seeds,
            attributes=review.saved_set.attributes,
            negatives=query.negatives,
            top=min(query.candidate_limit, CANDIDATE_LIMITS[-1]),
            evidence=_SENTENCES_PER_ENTRY,
        )
        for entity in expansion.entities:
            for spelling in evidence_by_spelling.keys() & {entity.name, *entity.aliases}:
                if not evidence_by_spelling[spelling]:
                    evidence_by_spelling[spelling] = entity.evidence
    return evidence_by_spelling


def _generate_queries(review: Review, spellings: set[str]) -> Iterator[_EvidenceQuery]:
    """Yield the queries to try, in order.

    The review's query covers the undecided entries. An expansion has no evidence for its seeds and negatives,
    so those are retrieved as candidates of substitute seeds: the top undecided entries, then the first
    positive alone, then the last.
    """
    undecided_names = [entry.spellings[0] for entry in review.entries if entry.score and not entry.verdict]
    requested_ranks = [rank for rank, name in enumerate(undecided_names, start=1) if name in spellings]
    if requested_ranks:
        other_entry_count = len(review.entries) - len(undecided_names)
        yield _EvidenceQuery(review.positives, review.negatives, max(requested_ranks) + other_entry_count)

    example_count = len({*review.positives, *review.negatives})
    candidate_limit = _CANDIDATES_PER_EXAMPLE * example_count + _EXTRA_CANDIDATE_COUNT
    for seeds in (undecided_names[:_SUBSTITUTE_SEED_COUNT], review.positives[:1], review.positives[-1:]):
        yield _EvidenceQuery(seeds, negatives=[], candidate_limit=candidate_limit)
