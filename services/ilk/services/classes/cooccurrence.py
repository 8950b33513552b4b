"""Build steps that count co-occurrence in lists.

They produce the table of co-listed items that `senses` reads (the arrays "mates.*"), and the term-feature
matrix and the list embedding that `expand` reads.
"""

import numpy as np
from numba import njit
from scipy import linalg, sparse

from ilk.arrays import (
    Array,
    ByteArray,
    FloatArray,
    IntArray,
    RaggedArray,
    lengths_to_offsets,
    sort_unique,
    unpack_pairs,
)
from ilk.extraction.coordination_lists import CoordinationPattern
from ilk.extraction.term_ids import load_coordination_lists, load_shard_tokens
from ilk.features.embeddings import EMBEDDING_DIMENSIONS, LIST_EMBEDDING
from ilk.features.factorization import load_factors, load_frequent_rows, save_embedding
from ilk.features.matrix_builder import build_term_feature_matrix
from ilk.features.pair_counts import COUNT_BITS, pack_pair_counts
from ilk.parsers.parsed_document import MAX_LIST_LENGTH, ListPattern
from ilk.services.classes.features import LIST_FEATURE_GROUP
from ilk.services.classes.raw_lists import (
    MAX_COLISTED_ITEMS,
    PATTERN_WEIGHT_ARRAY,
    CooccurrenceTable,
    RawLists,
    accumulate_support,
)
from ilk.storage.array_store import ArrayStore
from ilk.storage.sorted_runs import open_disk_run
from ilk.storage.workspace import Workspace

# How many times a pair of terms counts for one coordination list of each pattern.
PATTERN_PAIR_COUNTS = {
    CoordinationPattern.SERIES: 2,
    CoordinationPattern.PAIR: 1,
    CoordinationPattern.COMMAS: 1,
    CoordinationPattern.LINES: 1,
}
WINDOW_SIZE = 12  # items further apart in a list are not paired, which keeps the cost of a long list linear
LIST_VISITS_PER_PARTITION = 200_000  # a list is visited once for each of its items
_MAX_PAIR_COUNT = (1 << COUNT_BITS) - 1
_LAST_TEXT_PATTERN = int(ListPattern.LINES)  # all later patterns are markup
_INITIAL_TABLE_CAPACITY = 1024
_TIE_BREAK_SCALE = 1e4  # an item's id changes its sort key by less than the inverse of this

# The list embedding.
SOURCE_FEATURE_GROUPS = ("left", "right", "around", "nearby", "documents")
RIDGE_FRACTION = 0.2  # of the mean variance
DEGREE_EXPONENT = 0.25  # a term with many co-listed terms weighs less in each of its pairs
MIN_TERM_WEIGHT = np.float32(1e-3)  # in the mean and the covariance, for a term that is in no list
MIN_RIDGE = 1e-9  # keeps the covariance positive definite if all vectors are zero


def _count_window_pairs(lists: RaggedArray, pair_counts: IntArray) -> Array:
    """Return the packed counts of the term pairs within WINDOW_SIZE in each list, in both directions.

    A pair in list i counts `pair_counts[i]` times. Each term is also paired once with itself.
    """
    terms = lists.values
    row_indices = lists.row_indices
    distinct_terms = sort_unique(terms)
    left_terms = [distinct_terms]
    right_terms = [distinct_terms]
    for distance in range(1, WINDOW_SIZE + 1):
        is_same_list = row_indices[distance:] == row_indices[:-distance]
        positions = np.flatnonzero(is_same_list & (terms[distance:] != terms[:-distance]))
        positions = np.repeat(positions, pair_counts[row_indices[positions]])
        left_terms += [terms[positions], terms[positions + distance]]
        right_terms += [terms[positions + distance], terms[positions]]
    return pack_pair_counts(np.concatenate(left_terms), np.concatenate(right_terms))


def count_text_pairs(workspace: Workspace, shard_index: int) -> None:
    """Save the counts of the term pairs in a shard's coordination lists."""
    tokens = load_shard_tokens(workspace, shard_index)
    lists = load_coordination_lists(workspace, shard_index)
    counts_by_pattern = np.array([PATTERN_PAIR_COUNTS[pattern] for pattern in CoordinationPattern])
    term_rows = RaggedArray(lists.offsets, tokens.ids[lists.item_positions])
    pair_counts = _count_window_pairs(term_rows, counts_by_pattern[lists.patterns])
    workspace.get_shard(shard_index).save(LIST_FEATURE_GROUP.name, pair_counts)


def partition_entries(workspace: Workspace) -> None:
    """Save the boundaries of entry id ranges that each take about LIST_VISITS_PER_PARTITION list visits."""
    list_counts = np.diff(workspace.output.load_array("holding.offsets"))
    cumulative_visits = lengths_to_offsets(list_counts[workspace.output.load_array("entry.items")])
    boundaries = cumulative_visits.searchsorted(
        np.arange(0, cumulative_visits[-1], LIST_VISITS_PER_PARTITION)
    )
    entry_count = len(cumulative_visits) - 1
    workspace.common.save("entry_boundaries", sort_unique(np.append(boundaries, [0, entry_count])))


def count_entry_partitions(workspace: Workspace) -> int:
    return len(workspace.common.load_array("entry_boundaries")) - 1


def _get_partitions(workspace: Workspace) -> list[ArrayStore]:
    return [workspace.get_partition("mates", index) for index in range(count_entry_partitions(workspace))]


@njit(cache=True, nogil=True)
def _find_top_colisted_items(
    start: int,
    end: int,
    item_postings: RaggedArray,
    item_rows: RaggedArray,
    domains: IntArray,
    patterns: ByteArray,
    pattern_weights: FloatArray,
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the fields of the index's CooccurrenceTable for the item ids from `start` up to `end`."""
    entry_count = len(item_postings.offsets) - 1
    scratch = np.zeros(entry_count, np.int32)
    offsets = np.zeros(end - start + 1, np.int64)
    items = np.empty(_INITIAL_TABLE_CAPACITY, np.int32)
    similarities = np.empty(_INITIAL_TABLE_CAPACITY, np.float32)
    for row, item in enumerate(range(start, end)):
        size = offsets[row]
        list_ids = item_postings.values[item_postings.offsets[item] : item_postings.offsets[item + 1]]
        if len(list_ids) > 1:
            if size + MAX_COLISTED_ITEMS > len(items):
                items = np.concatenate((items, items))
                similarities = np.concatenate((similarities, similarities))
            weights = pattern_weights[patterns[list_ids]]
            colisted_items, support = accumulate_support(item_rows, domains, weights, list_ids, scratch)
            # A tie goes to the more frequent item, which has the lower id.
            ranking = np.argsort(colisted_items / (entry_count * _TIE_BREAK_SCALE) - support)
            for index in ranking[: MAX_COLISTED_ITEMS + 1]:
                if colisted_items[index] != item and size - offsets[row] < MAX_COLISTED_ITEMS:
                    items[size] = colisted_items[index]
                    similarities[size] = support[index]
                    size += 1
        offsets[row + 1] = size
    return offsets, items[: offsets[-1]], similarities[: offsets[-1]]


@njit(cache=True, nogil=True)
def _find_markup_pairs(
    start: int,
    end: int,
    item_postings: RaggedArray,
    lists: RawLists,
    entry_items: IntArray,
    markup_terms: IntArray,
) -> IntArray:
    """Return (term, co-listed term) pairs from markup, packed as by `pack_pairs`, once for each domain.

    The first term's id is from `start` up to `end`, and it is also paired with itself. `markup_terms` has the
    term id, or 0, of each markup string.
    """
    term_count = len(entry_items) - len(markup_terms)
    last_domains = np.zeros(term_count, np.int32)
    pair_counts = np.zeros(term_count, np.uint8)
    list_terms = np.empty(MAX_LIST_LENGTH, np.int32)
    pairs = [np.int64(0) for _ in range(0)]  # an empty list whose type Numba can infer
    for term in range(start, min(end, term_count)):
        first_pair = len(pairs)
        item = entry_items[term]
        for list_id in item_postings.values[item_postings.offsets[item] : item_postings.offsets[item + 1]]:
            if lists.patterns[list_id] <= _LAST_TEXT_PATTERN:
                continue
            length = 0
            position = -1  # of `term` in `list_terms`; the list may hold another spelling of its item instead
            for entry in lists.entries[lists.offsets[list_id] : lists.offsets[list_id + 1]]:
                list_terms[length] = markup_terms[entry - term_count]
                if list_terms[length]:
                    if list_terms[length] == term:
                        position = length
                    length += 1
            if position < 0:
                continue
            domain = lists.domains[list_id]
            for other in list_terms[max(position - WINDOW_SIZE, 0) : min(position + WINDOW_SIZE + 1, length)]:
                is_new_domain = not pair_counts[other] or last_domains[other] != domain
                if is_new_domain and pair_counts[other] < _MAX_PAIR_COUNT:
                    pairs.append(term << 32 | other)
                    last_domains[other] = domain
                    pair_counts[other] += 1
        for index in range(first_pair, len(pairs)):
            pair_counts[pairs[index] & 0xFFFFFFFF] = 0
    return np.array(pairs, np.int64)


def count_cooccurrences(workspace: Workspace, partition_index: int) -> None:
    """For one range of entry ids, save the items' table rows and the counts of the terms' pairs in markup."""
    output = workspace.output
    partition = workspace.get_partition("mates", partition_index)
    boundaries = workspace.common.load_array("entry_boundaries")
    start, end = boundaries[partition_index : partition_index + 2].tolist()
    lists = output.load_record("raw", RawLists)
    item_postings = output.load_record("holding", RaggedArray)

    item_rows = RaggedArray(lists.offsets, workspace.common.load_array("raw.items"))
    offsets, items, similarities = _find_top_colisted_items(
        start, end, item_postings, item_rows, lists.domains, lists.patterns, PATTERN_WEIGHT_ARRAY
    )
    similarities = np.minimum(similarities, np.finfo(np.float16).max).astype(np.float16)
    partition.save("mates", CooccurrenceTable(offsets, items, similarities))

    markup_terms = output.load_array("written.terms")
    pairs: IntArray = np.zeros(0, np.int64)
    if len(markup_terms):  # without markup, the kernel need not even be compiled
        entry_items = output.load_array("entry.items")
        pairs = _find_markup_pairs(start, end, item_postings, lists, entry_items, markup_terms)
    partition.save(LIST_FEATURE_GROUP.name, pack_pair_counts(*unpack_pairs(pairs)))


def concatenate_cooccurrence_table(workspace: Workspace) -> None:
    partitions = _get_partitions(workspace)
    workspace.output.save_concatenated_offsets("mates.offsets", partitions)
    workspace.output.save_concatenated("mates.items", partitions)
    workspace.output.save_concatenated("mates.strengths", partitions)


def build_list_matrix(workspace: Workspace) -> None:
    """Save the term-feature matrix of co-listed terms, from the pair counts of text and of markup."""
    text_runs = workspace.open_sorted_runs(LIST_FEATURE_GROUP.name)
    markup_runs = [
        open_disk_run(partition, LIST_FEATURE_GROUP.name) for partition in _get_partitions(workspace)
    ]
    build_term_feature_matrix(workspace, LIST_FEATURE_GROUP, text_runs + markup_runs)


def _load_pair_weights(output: ArrayStore, term_count: int) -> sparse.csr_array:
    """Return the symmetric (term_count, term_count) weights of co-listed pairs, with a diagonal of zeros."""
    weights = load_frequent_rows(output, LIST_FEATURE_GROUP.name)[:, :term_count].power(2)
    upper_triangle = sparse.triu(weights + weights.T, 1, "csr")
    degrees = upper_triangle.sum(axis=0) + upper_triangle.sum(axis=1)
    scales = sparse.diags_array((degrees + 1) ** -DEGREE_EXPONENT)
    return scales @ (upper_triangle + upper_triangle.T) @ scales


def build_list_embedding(workspace: Workspace) -> None:
    """Save the list embedding: a canonical correlation analysis of the context vectors of co-listed terms.

    Co-listed terms agree in some directions of their context vectors and differ in others. Projecting onto
    the former generalizes what the lists show to terms that are in no list.
    """
    vectors = load_factors(workspace, SOURCE_FEATURE_GROUPS)
    pair_weights = _load_pair_weights(workspace.output, len(vectors))
    term_weights = pair_weights.sum(axis=1) + MIN_TERM_WEIGHT
    mean_vector = term_weights @ vectors / term_weights.sum()
    vectors -= mean_vector * vectors.any(axis=1, keepdims=True)  # a zero vector stays zero

    covariance = ((vectors.T * term_weights) @ vectors).astype(np.float64)
    ridge = RIDGE_FRACTION * covariance.trace() / len(covariance) + MIN_RIDGE
    covariance += np.eye(len(covariance)) * ridge
    cross_covariance = vectors.T @ (pair_weights @ vectors)
    correlations, directions = linalg.eigh(cross_covariance, covariance)  # in ascending order
    top = slice(-1, -EMBEDDING_DIMENSIONS - 1, -1)
    projection = directions[:, top] * np.maximum(correlations[top], 0)
    save_embedding(workspace.output, LIST_EMBEDDING, vectors @ projection.astype(np.float32))
