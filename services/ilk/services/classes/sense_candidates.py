"""Step 2 of the method "fused": grow each seed cluster into a class candidate, with its features."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ilk.arrays import BoolArray, FloatArray, IntArray, search_sorted
from ilk.parsers.parsed_document import ListPattern
from ilk.services.classes.kernels import compute_match_scores, select_top_lists
from ilk.services.classes.list_index import ListIndex, ListSample
from ilk.services.classes.member_features import (
    EVIDENCE_SOURCES,
    LOG_SMOOTHING,
    compute_intrinsic_features,
    compute_member_features,
    sum_evidence,
)
from ilk.services.classes.raw_lists import PATTERN_WEIGHT_ARRAY, ScoredIds
from ilk.services.classes.seed_clusters import TermEmbeddings, find_seed_clusters
from ilk.storage.index_version import IndexVersion

DEFAULT_CANDIDATE_SIZE = 30  # items that a class candidate takes from its matching lists
CONCENTRATION_ITEM_COUNT = 10  # the best supported items, whose share of all support is a feature

# A sentence lists members of one class, whereas a menu or a recipe lists things with one purpose.
IS_PROSE_PATTERN = np.array([pattern in (ListPattern.SERIES, ListPattern.PAIR) for pattern in ListPattern])
PROSE_PATTERN_WEIGHTS = PATTERN_WEIGHT_ARRAY * IS_PROSE_PATTERN

# The values of `_compute_summary_features`.
SUMMARY_FEATURES = (
    "log_match_total",
    "log_prose_match_total",
    "max_match_score",
    "match_fraction_with_query",
    "match_fraction_in_prose",
    "log_matching_list_count",
    "mean_seed_recall",
    "log_top_heading_support",
    "top_heading_fraction",
    "support_concentration",
)


class ClassCandidate(NamedTuple):
    """A possible class of the query term, with its possible members."""

    items: IntArray  # the seeds, then the query term, then the other possible members
    seed_count: int
    member_features: FloatArray  # (len(items), len(MEMBER_FEATURES))
    query_list_scores: FloatArray  # how well each of the query term's lists matches the seeds
    matching_lists: ScoredIds  # the corpus's lists that match the seeds best, with their match scores
    item_support: ScoredIds  # the items of those lists
    heading_support: ScoredIds  # the headings of those lists
    summary_features: FloatArray  # (len(SUMMARY_FEATURES),)

    @property
    def seeds(self) -> IntArray:
        return self.items[: self.seed_count]

    @property
    def query_index(self) -> int:
        """The index of the query term in `items`."""
        return self.seed_count


@njit(cache=True, nogil=True)
def _merge_top_items(
    initial_items: IntArray, sources: tuple[ScoredIds, ...], max_counts: tuple[int, ...], scratch: IntArray
) -> IntArray:
    """Return `initial_items`, then the `max_counts[i]` best items of each `sources[i]`, deduplicated."""
    items = np.empty(len(initial_items) + sum(max_counts), np.int32)
    item_count = len(initial_items)
    items[:item_count] = initial_items
    scratch[initial_items] = 1
    for source_index in range(len(max_counts)):
        source_items, scores = sources[source_index]
        max_count = max_counts[source_index]
        top = np.arange(len(scores))
        if len(scores) > max_count:
            min_score = np.partition(scores, -max_count)[-max_count]
            top = np.flatnonzero(scores >= min_score)
        top = top[np.argsort(-scores[top], kind="mergesort")[:max_count]]
        for item in source_items[top]:
            if not scratch[item]:
                scratch[item] = 1
                items[item_count] = item
                item_count += 1
    scratch[items[:item_count]] = 0
    return items[:item_count]


@njit(cache=True, nogil=True)
def _compute_summary_features(
    match_scores: FloatArray,
    is_prose: BoolArray,
    has_query: BoolArray,
    prose_match_scores: FloatArray,
    seed_recalls: FloatArray,
    heading_support: FloatArray,
    item_support: FloatArray,
) -> FloatArray:
    """Return SUMMARY_FEATURES: how much evidence a class candidate has, and how consistent that is.

    The first three arrays are parallel to its best matching lists. `seed_recalls` has the fraction of the
    seeds in each list that matches at all.
    """
    match_total = match_scores.sum() + LOG_SMOOTHING
    top_heading_support = heading_support.max() if len(heading_support) else 0.0
    top_item_support = item_support
    if len(item_support) > CONCENTRATION_ITEM_COUNT:
        top_item_support = np.partition(item_support, -CONCENTRATION_ITEM_COUNT)[-CONCENTRATION_ITEM_COUNT:]
    return np.array(
        [
            np.log(match_total),
            np.log(prose_match_scores.sum() + LOG_SMOOTHING),
            match_scores.max() if len(match_scores) else 0.0,
            match_scores[has_query].sum() / match_total,
            match_scores[is_prose].sum() / match_total,
            np.log1p(len(seed_recalls)),
            seed_recalls.sum() / (len(seed_recalls) + 1),
            np.log1p(top_heading_support),
            top_heading_support / match_total,
            top_item_support.sum() / (item_support.sum() + LOG_SMOOTHING),
        ]
    )


class CandidateBuilder:
    """Builds the class candidates of one query term. `sample` has the lists of `query_item`."""

    def __init__(self, version: IndexVersion, query_item: int, sample: ListSample) -> None:
        self.list_index = version.get_component(ListIndex)
        self.embeddings = version.get_component(TermEmbeddings)
        self.query_item = query_item
        self.sample = sample
        self._is_noun = version.load_array("symbol.is_noun")
        self._list_lengths = sample.list_lengths
        self._list_weights = PATTERN_WEIGHT_ARRAY[sample.patterns]
        self._query_support = self.list_index.compute_sample_support(sample, self._list_weights)

    def build_candidates(self) -> list[ClassCandidate]:
        """Return one class candidate for each seed cluster of the query term."""
        seed_clusters = find_seed_clusters(self.list_index, self.embeddings, self.query_item, self.sample)
        return [self.build_candidate(seeds, DEFAULT_CANDIDATE_SIZE) for seeds in seed_clusters]

    def build_candidate(self, seeds: IntArray, size: int) -> ClassCandidate:
        """Return the class candidate of `seeds`.

        It takes `size` items from the corpus's matching lists, and half as many each from the matching
        prose lists and from the query term's matching lists. Those three overlap.
        """
        list_index = self.list_index
        hit_counts = list_index.count_hits(self.sample, seeds)
        query_list_scores = (
            compute_match_scores(hit_counts, self._list_lengths, len(seeds)) * self._list_weights
        )
        query_list_support = list_index.compute_sample_support(self.sample, query_list_scores)

        matches = list_index.find_matching_lists(seeds)
        patterns = list_index.lists.patterns[matches.list_ids]
        list_ids, match_scores = select_top_lists(
            matches.list_ids, matches.scores * PATTERN_WEIGHT_ARRAY[patterns]
        )
        prose_list_ids, prose_match_scores = select_top_lists(
            matches.list_ids, matches.scores * PROSE_PATTERN_WEIGHTS[patterns]
        )
        item_support = list_index.compute_support(list_ids, match_scores)
        prose_support = list_index.compute_support(prose_list_ids, prose_match_scores)
        heading_support = list_index.compute_heading_support(list_ids, match_scores)

        items = _merge_top_items(
            np.append(seeds, np.int32(self.query_item)),
            (item_support, prose_support, query_list_support),
            (size, size // 2, size // 2),
            list_index.item_scratch,
        )
        colisted = list_index.get_colisted_items(seeds)
        evidence_by_source = {
            "matching_lists": item_support,
            "matching_prose_lists": prose_support,
            "seed_cooccurrence": (colisted.items, colisted.similarities),
            "matching_query_lists": query_list_support,
            "query_lists": self._query_support,
            "colisted_seeds": (colisted.items, np.ones_like(colisted.similarities)),
            "headings": heading_support,
        }
        query_list_ids = list_index.item_postings.get_row(self.query_item)
        summary_features = _compute_summary_features(
            match_scores,
            IS_PROSE_PATTERN[list_index.lists.patterns[list_ids]],
            search_sorted(query_list_ids, list_ids) >= 0,
            prose_match_scores,
            matches.hit_counts / len(seeds),
            heading_support[1],
            item_support[1],
        )
        return ClassCandidate(
            items=items,
            seed_count=len(seeds),
            member_features=self._compute_member_features(items, len(seeds), evidence_by_source),
            query_list_scores=query_list_scores,
            matching_lists=(list_ids, match_scores),
            item_support=item_support,
            heading_support=heading_support,
            summary_features=summary_features,
        )

    def _compute_member_features(
        self, items: IntArray, seed_count: int, evidence_by_source: dict[str, ScoredIds]
    ) -> FloatArray:
        list_index = self.list_index
        sources = tuple(evidence_by_source[source] for source in EVIDENCE_SOURCES)
        evidence = sum_evidence(items, sources, list_index.item_scratch)
        compared_count = seed_count + 1  # the seeds and the query term
        cooccurrence_cosines = list_index.compute_cooccurrence_cosines(items, compared_count)
        vectors = self.embeddings.get_vectors(items)
        embedding_cosines = vectors @ vectors[:, :compared_count].transpose(0, 2, 1)
        intrinsic_features = compute_intrinsic_features(
            items,
            list_index.item_postings.offsets,
            list_index.lexicon.term_counts,
            list_index.lexicon.token_flags,
            self._is_noun,
            list_index.get_name_lengths(items),
            embedding_cosines[0].any(axis=1),
        )
        return compute_member_features(
            seed_count, evidence, cooccurrence_cosines, embedding_cosines, intrinsic_features
        )
