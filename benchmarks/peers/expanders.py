"""Adapters that let the peer methods answer the same requests as ilk."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.peers import methods
from benchmarks.peers.corpus_statistics import CorpusStatistics
from ilk.arrays import IntArray, search_sorted, select_top_k
from ilk.evaluation.measures import Result
from ilk.evaluation.modes import ExpandFunction, Request
from ilk.services.retrieval.name_resolution import resolve_names
from ilk.storage.index_version import IndexVersion

DEFAULT_RESULT_COUNT = 50
REFERENCE_RANK = 10  # the acceptance threshold is relative to the score at this rank


class Peer(NamedTuple):
    """None of the papers has an acceptance threshold or negatives. These are ours, tuned for each peer."""

    score_terms: Callable[[CorpusStatistics, IntArray], methods.ScoredTerms]
    relative_threshold: float  # the minimum accepted score, as a fraction of that at REFERENCE_RANK
    negative_weight: float  # of the score that a term gets when the negatives are the seeds

    def expand(self, statistics: CorpusStatistics, request: Request) -> list[Result]:
        seeds = _resolve_terms(statistics, request.get("seeds", []))
        negatives = _resolve_terms(statistics, request.get("negatives", []))
        if not len(seeds):
            return []
        terms, scores = self.score_terms(statistics, seeds)
        is_kept = statistics.is_candidate[terms] & ~np.isin(terms, [*seeds, *negatives]) & (scores > 0)
        terms = terms[is_kept]
        scores = scores[is_kept]
        if len(negatives):
            negative_terms, negative_scores = self.score_terms(statistics, negatives)
            # A term that the negatives do not score has the index -1, which selects the appended zero.
            penalties = np.append(negative_scores, 0)[search_sorted(negative_terms, terms)]
            scores = scores**2 / (scores + self.negative_weight * penalties)
        ranking = select_top_k(scores, request.get("top", DEFAULT_RESULT_COUNT))
        reference_score = scores[ranking[:REFERENCE_RANK]].min(initial=np.inf)
        is_accepted = scores[ranking] >= self.relative_threshold * reference_score
        spellings = statistics.lexicon.get_spellings(terms[ranking])
        return [
            Result(names[0], names[1:], accepted)
            for names, accepted in zip(spellings, is_accepted.tolist(), strict=True)
        ]


def _resolve_terms(statistics: CorpusStatistics, names: list[str]) -> IntArray:
    """Return the term ids of those of `names` that are in the index."""
    return np.array([term_id for term_id in resolve_names(statistics.version, names) if term_id], np.int32)


PEERS = {
    "word2vec": Peer(methods.score_word2vec, relative_threshold=0.9, negative_weight=0.1),
    "Bayesian Sets": Peer(methods.score_bayesian_sets, relative_threshold=0.7, negative_weight=0.1),
    "SetExpan": Peer(methods.score_setexpan, relative_threshold=0.1, negative_weight=0.1),
    "CaSE": Peer(methods.score_case, relative_threshold=0.2, negative_weight=0.3),
}


def create_case_expander(version: IndexVersion, skipgram: KeyedVectors) -> ExpandFunction:
    """Return CaSE as a function of a request, with its tables precomputed so that no query pays for them."""
    statistics = CorpusStatistics(version, lambda: skipgram)
    _ = statistics.term_vectors, statistics.tfidf
    return lambda request: PEERS["CaSE"].expand(statistics, request)
