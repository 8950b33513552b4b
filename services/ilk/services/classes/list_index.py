"""Queries on the raw lists of a published index. `raw_lists` defines the terminology."""

import threading
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ilk.arrays import Array, ByteArray, FloatArray, IntArray, RaggedArray, sample_evenly, search_sorted
from ilk.errors import InvalidRequestError, NotFoundError, format_unknown_name
from ilk.languages.name_normalization import hash_name
from ilk.parsers.parsed_document import ListPattern
from ilk.services.classes import kernels
from ilk.services.classes.raw_lists import (
    MAX_COLISTED_ITEMS,
    PATTERN_WEIGHT_ARRAY,
    CooccurrenceTable,
    RawLists,
    ScoredIds,
)
from ilk.storage.array_store import StringArray
from ilk.storage.index_version import IndexVersion
from ilk.text_index.lexicon import Lexicon

MAX_TERM_LENGTH = 200  # characters
MAX_COMPARED_COLISTED_ITEMS = 60  # of each item, in the cosine of two items
# A markup string that matches the query exactly is preferred to the terms that match it loosely, if its
# list count is above this fraction of theirs.
MIN_EXACT_MATCH_FRACTION = 0.25


class DecodedList(NamedTuple):
    """A raw list with names in place of ids."""

    items: list[str]
    pattern: ListPattern
    domain: str
    document_id: str
    heading: str


class ListSample(NamedTuple):
    """Some of the lists that hold one item. Row i is `entries[offsets[i]:offsets[i + 1]]`."""

    list_ids: IntArray  # (row_count,), ascending
    offsets: IntArray
    entries: IntArray
    items: IntArray  # the item of each of `entries`
    row_indices: IntArray  # the row of each of `entries`
    domains: IntArray  # (row_count,)
    patterns: ByteArray  # (row_count,)

    @property
    def list_lengths(self) -> IntArray:
        return np.diff(self.offsets)


class MatchingLists(NamedTuple):
    """The lists that hold members of a seed cluster, as parallel arrays."""

    list_ids: IntArray
    hit_counts: ByteArray  # (list_count,): the number of seeds in each list
    scores: FloatArray  # see kernels.compute_match_scores


class ListIndex:
    """The raw lists of one index version, with an inverted index from items to lists. It is thread-safe."""

    def __init__(self, version: IndexVersion) -> None:
        self._version = version
        self.lists = version.load_record("raw", RawLists)
        self.item_postings = version.load_record("holding", RaggedArray)  # the list ids of each item
        self.entry_items = version.load_array("entry.items")
        self._markup_terms = version.load_array("written.terms")  # the term id of each markup string, or 0
        # It includes id 0, so the entry ids below it are term ids, and the others are strings of markup.
        self.term_count = len(self.entry_items) - len(self._markup_terms)
        self._thread_state = threading.local()

    @cached_property
    def lexicon(self) -> Lexicon:
        return self._version.get_component(Lexicon)

    @property
    def item_scratch(self) -> IntArray:
        """This thread's work array, shape (entry_count,). Whoever uses it must leave it all zeros."""
        if not hasattr(self._thread_state, "item_scratch"):
            self._thread_state.item_scratch = np.zeros(len(self.entry_items), np.int32)
        return self._thread_state.item_scratch

    @property
    def _list_scratch(self) -> ByteArray:
        """Like `item_scratch`, with shape (list_count,)."""
        if not hasattr(self._thread_state, "list_scratch"):
            self._thread_state.list_scratch = np.zeros(len(self.lists.patterns), np.uint8)
        return self._thread_state.list_scratch

    # Names

    @cached_property
    def _markup_names(self) -> StringArray:
        return self._version.load_strings("written.names")

    @cached_property
    def _term_names(self) -> StringArray:
        return self._version.load_strings("symbol.names")

    def resolve_entry(self, name: str) -> int:
        """Return the entry that `name` refers to. Of several, it is the one whose item is in most lists."""
        if not name.strip():
            raise InvalidRequestError("Give a term.")
        if len(name) > MAX_TERM_LENGTH:
            raise InvalidRequestError(f"The term is longer than the limit of {MAX_TERM_LENGTH} characters.")
        is_exact_match = self.lexicon.find_candidate_terms(name)
        entries = sorted(is_exact_match, key=lambda term_id: (not is_exact_match[term_id], term_id))
        markup_entry = self._find_markup_entry(name)
        if markup_entry is not None:
            if self._markup_terms[markup_entry - self.term_count]:
                entries.append(markup_entry)
            else:
                (markup_list_count,) = self.count_lists(self.entry_items[[markup_entry]])
                term_list_count = self.count_lists(self.entry_items[entries]).sum()
                if markup_list_count > MIN_EXACT_MATCH_FRACTION * term_list_count:
                    return markup_entry
        if not entries:
            raise NotFoundError(format_unknown_name(name.strip(), self.lexicon.suggest_names(name)))
        list_counts = self.count_lists(self.entry_items[entries])
        return entries[int(list_counts.argmax())]

    def _find_markup_entry(self, name: str) -> int | None:
        """Return the first markup string that normalizes as `name` does, if there is one."""
        name_hashes = np.array([hash_name(name)], np.uint64)
        (index,) = search_sorted(self._version.load_array("written.keys"), name_hashes)
        return int(self._version.load_array("written.by_key")[index]) if index >= 0 else None

    def map_to_terms(self, entries: IntArray) -> IntArray:
        """Return `entries`, with each markup string that spells a term replaced by that term."""
        mapped_entries = entries.copy()
        markup_indices = np.flatnonzero(entries >= self.term_count)
        term_ids = self._markup_terms[entries[markup_indices] - self.term_count]
        has_term = term_ids > 0  # 0 for a string that spells no term
        mapped_entries[markup_indices[has_term]] = term_ids[has_term]
        return mapped_entries

    def get_name(self, entry: int) -> str:
        if entry < self.term_count:
            return self.lexicon.get_name(entry)
        return self._markup_names.get_string(entry - self.term_count)

    def get_name_lengths(self, entries: IntArray) -> IntArray:
        """Return the length of each entry's name in bytes, including its terminator."""
        is_markup = entries >= self.term_count
        term_ids = np.where(is_markup, 0, entries)
        term_offsets = self._term_names.offsets
        lengths = term_offsets[term_ids + 1] - term_offsets[term_ids]
        markup_ids = entries[is_markup] - self.term_count
        markup_offsets = self._markup_names.offsets
        lengths[is_markup] = markup_offsets[markup_ids + 1] - markup_offsets[markup_ids]
        return lengths

    def _get_domain_name(self, list_id: int) -> str:
        """Return the host of a list's URL or, without a URL, its document's id."""
        host_names = self._version.load_strings("domain_names")
        domain = self.lists.domains[list_id]
        if domain < len(host_names.offsets) - 1:
            return host_names.get_string(domain)
        return self._get_document_id(list_id)

    def _get_document_id(self, list_id: int) -> str:
        return self._version.load_strings("document_ids").get_string(self.lists.documents[list_id])

    def decode_list(self, list_id: int) -> DecodedList:
        heading = int(self.lists.headings[list_id])
        return DecodedList(
            items=[self.get_name(entry) for entry in self.lists.entry_rows.get_row(list_id).tolist()],
            pattern=ListPattern(self.lists.patterns[list_id]),
            domain=self._get_domain_name(list_id),
            document_id=self._get_document_id(list_id),
            heading=self.get_name(heading) if heading else "",
        )

    # Lists by item

    def count_lists(self, items: IntArray) -> IntArray:
        """Return the number of lists that hold each of `items`."""
        return self.item_postings.offsets[items + 1] - self.item_postings.offsets[items]

    def search_lists(self, name: str, pattern: ListPattern | None, domain: str) -> IntArray:
        """Return the ids of the lists that hold `name`, filtered by `pattern` and `domain` where set."""
        item = self.entry_items[self.resolve_entry(name)]
        list_ids = self.item_postings.get_row(item)
        if pattern is not None:
            list_ids = list_ids[self.lists.patterns[list_ids] == pattern]
        if domain:
            list_domains = self.lists.domains[list_ids]
            distinct_domains, first_indices = np.unique(list_domains, return_index=True)
            accepted_names = {domain, domain.lower().removeprefix("www.")}
            domain_names = map(self._get_domain_name, list_ids[first_indices].tolist())
            is_accepted = np.array([domain_name in accepted_names for domain_name in domain_names], bool)
            list_ids = list_ids[np.isin(list_domains, distinct_domains[is_accepted])]
        return list_ids

    def sample_lists(self, item: int, max_count: int) -> ListSample:
        """Return the lists that hold `item` or, of more than `max_count`, evenly spaced ones."""
        list_ids = sample_evenly(self.item_postings.get_row(item), max_count)
        lists = self.lists.take_lists(list_ids)
        return ListSample(
            list_ids=list_ids,
            offsets=lists.offsets,
            entries=lists.entries,
            items=self.entry_items[lists.entries],
            row_indices=lists.entry_rows.row_indices,
            domains=lists.domains,
            patterns=lists.patterns,
        )

    def find_matching_lists(self, seeds: IntArray) -> MatchingLists:
        """Return the lists of the whole corpus that hold two of the items `seeds`, or the only one."""
        list_ids, hit_counts = kernels.intersect_postings(seeds, *self.item_postings, self._list_scratch)
        lengths = self.lists.offsets[list_ids + 1] - self.lists.offsets[list_ids]
        scores = kernels.compute_match_scores(hit_counts, lengths, len(seeds))
        return MatchingLists(list_ids, hit_counts, scores)

    def locate_items(self, distinct_items: IntArray, query_items: IntArray) -> IntArray:
        """Return the index in `distinct_items` of each of `query_items`, or -1."""
        scratch = self.item_scratch
        scratch[distinct_items] = np.arange(1, len(distinct_items) + 1)
        try:
            return scratch[query_items] - 1
        finally:
            scratch[distinct_items] = 0

    def count_hits(self, sample: ListSample, distinct_items: IntArray) -> IntArray:
        """Return how many of `distinct_items` each list of `sample` holds, shape (list_count,)."""
        is_hit = self.locate_items(distinct_items, sample.items) >= 0
        return np.bincount(sample.row_indices[is_hit], minlength=len(sample.list_ids))

    # Support and similarity

    def compute_support(self, list_ids: IntArray, weights: FloatArray) -> ScoredIds:
        """Return the items of the lists `list_ids`, which is ascending, and their support.

        `weights` is parallel to `list_ids`.
        """
        offsets, entries, _, domains, _, _ = self.lists
        return kernels.accumulate_entry_support(
            offsets, entries, domains, self.entry_items, list_ids, weights, self.item_scratch
        )

    def compute_sample_support(self, sample: ListSample, weights: FloatArray) -> ScoredIds:
        """Return the items of the lists of `sample` that have a nonzero weight, and their support.

        `weights` is parallel to `sample.list_ids`.
        """
        rows = np.flatnonzero(weights).astype(np.int32)
        row_weights = weights[rows].astype(np.float32)
        return kernels.accumulate_entry_support(
            sample.offsets,
            sample.entries,
            sample.domains,
            self.entry_items,
            rows,
            row_weights,
            self.item_scratch,
        )

    def compute_heading_support(self, list_ids: IntArray, weights: FloatArray) -> ScoredIds:
        """Return the headings of the lists `list_ids` as items, and their support.

        `weights` is parallel to `list_ids`.
        """
        headings = self.lists.headings[list_ids]
        offsets = np.arange(len(list_ids) + 1)  # each heading is a row of one entry
        domains = self.lists.domains[list_ids]
        rows = np.flatnonzero(headings).astype(np.int32)
        return kernels.accumulate_entry_support(
            offsets, headings, domains, self.entry_items, rows, weights[rows], self.item_scratch
        )

    @cached_property
    def _cooccurrence_arguments(self) -> tuple[Array, ...]:
        """The arguments of `kernels.gather_cooccurrence_rows` that are the same in every call."""
        table = self._version.load_record("mates", CooccurrenceTable)
        # Numba has no float16, so the kernel looks each value up by its bits.
        finite_bit_patterns = np.arange(np.float16(np.inf).view(np.uint16), dtype=np.uint16)
        float16_values = finite_bit_patterns.view(np.float16).astype(np.float32)
        return (
            table.offsets,
            table.items,
            table.similarities.view(np.uint16),
            float16_values,
            self.item_postings.offsets,
            self.item_postings.values,
            self.lists.offsets,
            self.lists.entries,
            self.lists.patterns,
            self.entry_items,
            np.log1p(PATTERN_WEIGHT_ARRAY),
        )

    def get_colisted_items(self, items: IntArray, max_count: int = MAX_COLISTED_ITEMS) -> CooccurrenceTable:
        """Return a table with a row of up to `max_count` co-listed items for each of `items`."""
        fields = kernels.gather_cooccurrence_rows(items, max_count, *self._cooccurrence_arguments)
        return CooccurrenceTable(*fields)

    def compute_cooccurrence_cosines(self, items: IntArray, leading_count: int) -> FloatArray:
        """Return the cosines of the co-occurrence vectors of `items` and `items[:leading_count]`.

        The shape is (len(items), leading_count).
        """
        table = self.get_colisted_items(items, MAX_COMPARED_COLISTED_ITEMS)
        vectors = kernels.build_cooccurrence_vectors(
            *table, items, self.item_postings.offsets, self.item_scratch
        )
        return kernels.multiply_by_leading_rows(*vectors, leading_count)
