"""The compiled inner loops of `ListIndex`.

They take plain arrays, since Numba needs longer to unpack a named tuple than most of them take to run.
A `scratch` array is all zeros before and after each call.
"""

import numpy as np
from numba import njit

from ilk.arrays import ByteArray, FloatArray, IntArray, RaggedArray
from ilk.services.classes.raw_lists import ScoredIds, accumulate_support

MAX_SCANNED_POSTINGS = 1500  # lists read for each seed, which bounds the cost of a frequent item
MAX_MATCHING_LISTS = 60  # lists that contribute support to a seed cluster
MAX_PENALIZED_LENGTH = 60  # a longer list is not penalized further in its match score


@njit(cache=True, nogil=True)
def gather_cooccurrence_rows(
    items: IntArray,
    max_row_length: int,
    table_offsets: IntArray,
    table_items: IntArray,
    table_similarity_bits: IntArray,
    float16_values: FloatArray,
    posting_offsets: IntArray,
    posting_list_ids: IntArray,
    list_offsets: IntArray,
    list_entries: IntArray,
    list_patterns: ByteArray,
    entry_items: IntArray,
    single_list_similarities: FloatArray,
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the fields of a CooccurrenceTable with one row for each of `items`.

    The `table_*` arrays are the index's table, and `float16_values` decodes its similarities. An item in
    just one list has no stored row, so its row is read from that list; `single_list_similarities` has
    the similarity that one list of each pattern gives.
    """
    offsets = np.zeros(len(items) + 1, np.int64)
    colisted_items = np.empty(len(items) * max_row_length, np.int32)
    similarities = np.empty(len(items) * max_row_length, np.float32)
    end = 0
    for row, item in enumerate(items):
        if posting_offsets[item + 1] - posting_offsets[item] == 1:
            list_id = posting_list_ids[posting_offsets[item]]
            list_items = entry_items[list_entries[list_offsets[list_id] : list_offsets[list_id + 1]]]
            list_items.sort()
            for other_item in list_items:
                if other_item != item and end - offsets[row] < max_row_length:
                    colisted_items[end] = other_item
                    similarities[end] = single_list_similarities[list_patterns[list_id]]
                    end += 1
        stored_end = min(table_offsets[item + 1], table_offsets[item] + max_row_length)
        for index in range(table_offsets[item], stored_end):
            colisted_items[end] = table_items[index]
            similarities[end] = float16_values[table_similarity_bits[index]]
            end += 1
        offsets[row + 1] = end
    return offsets, colisted_items[:end], similarities[:end]


@njit(cache=True, nogil=True)
def build_cooccurrence_vectors(
    table_offsets: IntArray,
    table_items: IntArray,
    table_similarities: FloatArray,
    items: IntArray,
    posting_offsets: IntArray,
    scratch: IntArray,
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return (offsets, columns, weights) of a CSR matrix with one L2-normalized row for each of `items`.

    The `table_*` arrays are the CooccurrenceTable of `items`. Columns are co-listed items, numbered in order
    of first occurrence. An item is co-listed with itself, at the highest similarity in its row. A weight is
    divided by the fourth root of the column's list count, so that frequent items weigh less.
    """
    offsets = np.zeros(len(items) + 1, np.int64)
    columns = np.empty(len(table_items) + len(items), np.int32)
    weights = np.empty(len(columns), np.float32)
    column_items = np.empty(len(columns), np.int32)
    end = 0
    column_count = 0
    for row, item in enumerate(items):
        colisted_items = table_items[table_offsets[row] : table_offsets[row + 1]]
        for index in range(-1, len(colisted_items)):  # -1 stands for the item itself
            column_item = item if index < 0 else colisted_items[index]
            similarity = table_similarities[table_offsets[row] + max(index, 0)] if len(colisted_items) else 1
            if not scratch[column_item]:
                column_items[column_count] = column_item
                column_count += 1
                scratch[column_item] = column_count
            list_count = posting_offsets[column_item + 1] - posting_offsets[column_item]
            columns[end] = scratch[column_item] - 1
            weights[end] = similarity / np.sqrt(np.sqrt(np.float32(list_count + 2)))
            end += 1
        row_weights = weights[offsets[row] : end]
        row_weights /= np.sqrt((row_weights * row_weights).sum())
        offsets[row + 1] = end
    scratch[column_items[:column_count]] = 0
    return offsets, columns[:end], weights[:end]


@njit(cache=True, nogil=True)
def multiply_by_leading_rows(
    offsets: IntArray, columns: IntArray, weights: FloatArray, leading_count: int
) -> FloatArray:
    """Return `matrix @ matrix[:leading_count].T` of a CSR matrix, shape (row_count, leading_count)."""
    # Transpose the leading rows by counting sort. The counts are stored two positions late, so that after
    # the fill, column c is `column_offsets[c]:column_offsets[c + 1]`.
    column_counts = np.zeros(columns.max() + 3, np.int32)
    for column in columns[: offsets[leading_count]]:
        column_counts[column + 2] += 1
    column_offsets = np.cumsum(column_counts)
    transposed_rows = np.empty(offsets[leading_count], np.int32)
    transposed_weights = np.empty(offsets[leading_count], np.float32)
    for row in range(leading_count):
        for index in range(offsets[row], offsets[row + 1]):
            slot = column_offsets[columns[index] + 1]
            transposed_rows[slot] = row
            transposed_weights[slot] = weights[index]
            column_offsets[columns[index] + 1] += 1

    products = np.zeros((len(offsets) - 1, leading_count), np.float32)
    for row in range(len(products)):
        row_products = products[row]
        for index in range(offsets[row], offsets[row + 1]):
            weight = weights[index]
            for slot in range(column_offsets[columns[index]], column_offsets[columns[index] + 1]):
                row_products[transposed_rows[slot]] += weight * transposed_weights[slot]
    return products


@njit(cache=True, nogil=True)
def compute_match_scores(hit_counts: IntArray, list_lengths: IntArray, seed_count: int) -> FloatArray:
    """Return how well each list matches a seed cluster, from the number of seeds that it holds.

    The score is recall, which saturates at half the seeds, times the square root of precision.
    """
    recall = np.minimum(hit_counts / seed_count * 2, 1)
    precision = hit_counts / np.minimum(list_lengths, MAX_PENALIZED_LENGTH)
    return recall * np.sqrt(precision)


@njit(cache=True, nogil=True)
def intersect_postings(
    seeds: IntArray, posting_offsets: IntArray, posting_list_ids: IntArray, scratch: ByteArray
) -> tuple[IntArray, ByteArray]:
    """Return the ids of the lists that hold two of `seeds` (or the only one), and how many each holds.

    `scratch` is (list_count,).
    """
    list_ids = np.empty(len(seeds) * MAX_SCANNED_POSTINGS, np.int32)
    list_count = 0
    min_hits = min(2, len(seeds))
    for seed in seeds:
        postings = posting_list_ids[posting_offsets[seed] : posting_offsets[seed + 1]]
        for list_id in postings[:MAX_SCANNED_POSTINGS]:
            scratch[list_id] += 1
            if scratch[list_id] == min_hits:
                list_ids[list_count] = list_id
                list_count += 1
    hit_counts = scratch[list_ids[:list_count]]
    for seed in seeds:
        postings = posting_list_ids[posting_offsets[seed] : posting_offsets[seed + 1]]
        for list_id in postings[:MAX_SCANNED_POSTINGS]:
            scratch[list_id] = 0
    return list_ids[:list_count], hit_counts


@njit(cache=True, nogil=True)
def select_top_lists(list_ids: IntArray, scores: FloatArray) -> ScoredIds:
    """Return the MAX_MATCHING_LISTS lists of highest nonzero score and their scores, by ascending list id."""
    top = np.flatnonzero(scores)
    if len(top) > MAX_MATCHING_LISTS:
        min_score = np.partition(scores[top], -MAX_MATCHING_LISTS)[-MAX_MATCHING_LISTS]
        top = top[scores[top] >= min_score]
        top = top[np.argsort(-scores[top], kind="mergesort")[:MAX_MATCHING_LISTS]]
    top = top[np.argsort(list_ids[top])]
    return list_ids[top], scores[top].astype(np.float32)


@njit(cache=True, nogil=True)
def accumulate_entry_support(
    list_offsets: IntArray,
    list_entries: IntArray,
    domains: IntArray,
    entry_items: IntArray,
    list_ids: IntArray,
    weights: FloatArray,
    scratch: IntArray,
) -> ScoredIds:
    """Map the entries of the lists `list_ids` to items, and return `accumulate_support` of those."""
    offsets = np.zeros(len(list_ids) + 1, np.int64)
    offsets[1:] = np.cumsum(list_offsets[list_ids + 1] - list_offsets[list_ids])
    items = np.empty(offsets[-1], np.int32)
    for row, list_id in enumerate(list_ids):
        for position in range(offsets[row + 1] - offsets[row]):
            items[offsets[row] + position] = entry_items[list_entries[list_offsets[list_id] + position]]
    all_rows = np.arange(len(list_ids)).astype(np.int32)
    return accumulate_support(RaggedArray(offsets, items), domains[list_ids], weights, all_rows, scratch)
