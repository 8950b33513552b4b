"""The array types of the raw lists, and the support score that all list statistics are built on.

A list holds *entries*. An entry id is a term id or, from the term count up, the id of a string as it was
written in markup. Entries that differ only in case, or are aliases of one term, are one *item*, whose id is
that of one of those entries. Two items are *co-listed* if some list holds both.

A *raw list* is a list as a document writes it, in a sentence or in markup. Its *domain* is the host of its
document's URL, or the document itself if that has no URL. An item's *support* is the weight of the lists that
hold it, on a logarithmic scale within each domain; see `accumulate_support`.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ilk.arrays import (
    ByteArray,
    FloatArray,
    IntArray,
    RaggedArray,
    lengths_to_offsets,
    select_top_k,
    stored_as,
)
from ilk.parsers.parsed_document import ListPattern

# w(P) of Zhang et al. 2009: how reliably a list of each pattern holds members of one class.
PATTERN_WEIGHTS = {
    ListPattern.SERIES: 1.0,
    ListPattern.PAIR: 0.4,
    ListPattern.COMMAS: 0.5,
    ListPattern.LINES: 0.3,
    ListPattern.UL: 0.6,
    ListPattern.OL: 0.6,
    ListPattern.SELECT: 1.0,
    ListPattern.TABLE: 1.0,
    ListPattern.LINKS: 0.5,
    ListPattern.MARKDOWN: 1.0,
    ListPattern.IMPORTED: 1.0,
}
PATTERN_WEIGHT_ARRAY = np.array([PATTERN_WEIGHTS[pattern] for pattern in ListPattern], np.float32)
MAX_COLISTED_ITEMS = 100  # the longest row of the index's co-occurrence table

type ScoredIds = tuple[IntArray, FloatArray]  # item ids or list ids, and a parallel array of scores


@stored_as("offsets", "entries", "patterns", "domains", "documents", "headings")
class RawLists(NamedTuple):
    """List i has the entries `entries[offsets[i]:offsets[i + 1]]`. The lists of a domain are adjacent."""

    offsets: IntArray
    entries: IntArray
    patterns: ByteArray  # (list_count,): the ListPattern
    domains: IntArray  # (list_count,): the domain id
    documents: IntArray  # (list_count,): the document index
    headings: IntArray  # (list_count,): the entry id of the heading, or 0

    @property
    def entry_rows(self) -> RaggedArray:
        return RaggedArray(self.offsets, self.entries)

    def take_lists(self, list_ids: IntArray) -> RawLists:
        """Return a copy of the lists `list_ids`, in that order."""
        lengths = self.offsets[list_ids + 1] - self.offsets[list_ids]
        entries, _ = self.entry_rows.gather_rows(list_ids)
        return RawLists(
            offsets=lengths_to_offsets(lengths),
            entries=entries,
            patterns=self.patterns[list_ids],
            domains=self.domains[list_ids],
            documents=self.documents[list_ids],
            headings=self.headings[list_ids],
        )


@stored_as("offsets", "items", "strengths")
class CooccurrenceTable(NamedTuple):
    """For each item a row of its co-listed items and their similarities sim(a, b), in descending order.

    The index's table has an empty row for an item that is in just one list, since that list gives the row.
    """

    offsets: IntArray
    items: IntArray
    similarities: FloatArray


class SemanticClass(NamedTuple):
    """The item ids of a class's members and their scores, in descending order of score."""

    items: IntArray
    scores: FloatArray


def select_top_nonzero(scores: FloatArray, max_count: int) -> IntArray:
    """Return the indices of up to `max_count` of the highest nonzero `scores`, none of which is negative."""
    return select_top_k(scores, min(max_count, int(np.count_nonzero(scores))))


@njit(cache=True, nogil=True)
def accumulate_support(
    item_rows: RaggedArray, domains: IntArray, weights: FloatArray, list_ids: IntArray, scratch: IntArray
) -> ScoredIds:
    """Return the items of the lists `list_ids`, and the support of each.

    An item's support is the sum over domains of log(1 + the weights of the domain's lists that hold it).
    Over the lists that hold a, the support of b is sim(a, b) of Zhang et al. 2009.

    `list_ids` is ascending and `weights` is parallel to it. `scratch` is (entry_count,), and is all zeros
    before and after the call.
    """
    capacity = 0
    for list_id in list_ids:
        capacity += item_rows.offsets[list_id + 1] - item_rows.offsets[list_id]
    capacity = min(capacity, len(scratch))
    items = np.empty(capacity, np.int32)
    current_domains = np.empty(capacity, np.int32)
    current_domain_weights = np.empty(capacity, np.float32)
    support = np.empty(capacity, np.float32)
    item_count = 0
    for index, list_id in enumerate(list_ids):
        for item in item_rows.values[item_rows.offsets[list_id] : item_rows.offsets[list_id + 1]]:
            slot = scratch[item] - 1
            if slot < 0:
                slot = item_count
                item_count += 1
                scratch[item] = item_count
                items[slot] = item
                support[slot] = 0
                current_domain_weights[slot] = 0
            elif current_domains[slot] != domains[list_id]:
                support[slot] += np.log1p(current_domain_weights[slot])
                current_domain_weights[slot] = 0
            current_domains[slot] = domains[list_id]
            current_domain_weights[slot] += weights[index]
    scratch[items[:item_count]] = 0
    return items[:item_count], support[:item_count] + np.log1p(current_domain_weights[:item_count])
