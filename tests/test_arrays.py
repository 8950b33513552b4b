import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ilk.arrays import RaggedArray, find_true_runs, search_sorted, select_top_k, shift_array, sort_unique

digit_lists = st.lists(st.integers(0, 9), max_size=40)


@given(digit_lists, st.integers(0, 50))
def test_select_top_k_matches_a_stable_sort(scores, count):
    expected = sorted(range(len(scores)), key=lambda index: -scores[index])[:count]
    assert select_top_k(np.array(scores), count).tolist() == expected


@given(digit_lists, digit_lists)
def test_search_sorted_returns_indices_or_minus_one(values, queries):
    sorted_values = sort_unique(np.array(values, int))
    assert sorted_values.tolist() == sorted(set(values))
    expected = [sorted_values.tolist().index(query) if query in values else -1 for query in queries]
    assert search_sorted(sorted_values, np.array(queries, int)).tolist() == expected


@given(st.lists(st.booleans(), max_size=30))
def test_true_runs_are_maximal_and_cover_exactly_the_true_indices(mask):
    starts, ends = find_true_runs(np.array(mask, bool))
    covered_indices = [index for start, end in zip(starts, ends, strict=True) for index in range(start, end)]
    assert covered_indices == np.flatnonzero(mask).tolist()
    assert (starts[1:] > ends[:-1]).all()


@given(digit_lists, st.integers(-50, 50))
def test_shift_array_pads_with_zeros(values, offset):
    source_indices = range(offset, len(values) + offset)
    expected = [values[index] if 0 <= index < len(values) else 0 for index in source_indices]
    assert shift_array(np.array(values, int), offset).tolist() == expected


@given(digit_lists)
def test_ragged_rows_keep_the_order_of_their_values(row_indices):
    ragged = RaggedArray.from_row_indices(np.array(row_indices, int), np.arange(len(row_indices)), 10)
    selected = ragged.take_rows(np.array([7, 2]))
    for selected_row, source_row in enumerate([7, 2]):
        expected = [value for value, row_index in enumerate(row_indices) if row_index == source_row]
        assert selected.get_row(selected_row).tolist() == expected
