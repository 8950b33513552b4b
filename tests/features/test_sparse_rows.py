"""The sparse row format, and the top-k selections that produce and consume it."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ilk.features.candidate_generation import pop_top_terms
from ilk.features.sparse_rows import MAX_COLUMNS, MAX_WEIGHT, decode_rows, encode_rows
from ilk.features.top_k import TopKPerRow

# A gap of 4,096 or more needs an escape entry.
BOUNDARY_COLUMNS = [0, 1, 4095, 4096, 4097, 8192, MAX_COLUMNS - 1]
COLUMNS = st.sampled_from(BOUNDARY_COLUMNS) | st.integers(0, MAX_COLUMNS - 1)


@given(st.dictionaries(st.tuples(st.integers(0, 3), COLUMNS), st.integers(1, MAX_WEIGHT), max_size=20))
def test_rows_round_trip_any_gaps_and_weights(expected_entries):
    triples = [(row_id, column, weight) for (row_id, column), weight in expected_entries.items()]
    row_ids, columns, weights = np.array(triples, int).reshape(-1, 3).T
    rows = encode_rows(5, row_ids, columns, weights)
    matrix = sparse.csr_array(decode_rows(*rows), shape=(5, MAX_COLUMNS))
    assert dict(matrix.todok().items()) == expected_entries


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 4)), min_size=1, max_size=30), st.integers(1, 8))
def test_each_row_keeps_only_its_highest_priority_entries(entries, max_row_size):
    row_ids, priorities = np.array(entries).T
    columns = np.arange(len(entries))
    weights = columns % MAX_WEIGHT + 1
    top_entries = TopKPerRow(np.minimum(np.bincount(row_ids, minlength=3), max_row_size))
    for batch in np.array_split(columns, 2):
        top_entries.push_entries(row_ids[batch], columns[batch], weights[batch], priorities[batch] / 4)

    matrix = sparse.csr_array(decode_rows(*top_entries.encode_matrix()), shape=(3, len(entries))).toarray()
    for row_id, row in enumerate(matrix):
        ranked_columns = sorted(columns[row_ids == row_id], key=lambda column: (priorities[column], column))
        expected = {column: weights[column] for column in ranked_columns[-max_row_size:]}
        assert {column: row[column] for column in np.flatnonzero(row)} == expected


@given(st.lists(st.integers(0, 9), max_size=70), st.integers(0, 20))
def test_pop_top_terms_returns_highest_scores_and_resets_accumulator(scores, count):
    term_scores = np.array(scores, np.float32)
    scored_terms = np.flatnonzero(term_scores)
    ranked_terms = sorted(scored_terms, key=lambda term: -scores[term])
    top_terms, _ = pop_top_terms(term_scores, scored_terms, count)
    assert top_terms.tolist() == sorted(ranked_terms[:count])
    assert not term_scores.any()
