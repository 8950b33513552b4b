import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ilk.storage.array_store import ArrayStore
from ilk.storage.compression import concatenate_blocks
from ilk.storage.integer_codec import PackedIntegers

# Values just below a power of two are the most likely to expose an error.
positive_integers = st.builds(
    lambda bit_length, distance: max((1 << bit_length) - distance, 1), st.integers(0, 31), st.integers(1, 300)
)
row_lists = st.lists(st.lists(positive_integers, max_size=3), max_size=9)
value_lists = st.lists(positive_integers | st.just(0), max_size=12)


def concatenate_on_disk(directory, packed_arrays):
    shards = [ArrayStore(directory / str(index)) for index in range(len(packed_arrays))]
    for shard, packed in zip(shards, packed_arrays, strict=True):
        shard.save("packed", packed)
    output = ArrayStore(directory)
    concatenate_blocks(shards, "packed", output)
    return output.load_record("packed", PackedIntegers)


@given(st.lists(row_lists, min_size=1, max_size=3), st.randoms())
def test_rows_round_trip(tmp_path_factory, shard_rows, random):
    # The rows are repeated so that they span several blocks.
    shard_rows = [[[*row, 0] for row in rows] * random.randint(1, 9) for rows in shard_rows]
    shard_values = [np.array([value for row in rows for value in row], np.int32) for rows in shard_rows]
    packed_arrays = [PackedIntegers.from_rows(values) for values in shard_values]
    packed = concatenate_on_disk(tmp_path_factory.mktemp("rows"), packed_arrays)

    all_rows = [row for rows in shard_rows for row in rows]
    row_indices = random.sample(range(len(all_rows)), random.randint(0, len(all_rows)))
    decoded = packed.get_rows(np.array(row_indices, np.int64))
    expected = [all_rows[index] for index in row_indices]
    assert [decoded.get_row(index).tolist() for index in range(len(row_indices))] == expected


@given(st.lists(value_lists, min_size=1, max_size=3), st.randoms())
def test_delta_encoded_values_round_trip_even_if_not_ascending(tmp_path_factory, shard_values, random):
    shard_values = [values * random.randint(1, 9) for values in shard_values]
    packed_arrays = [PackedIntegers.from_ascending(np.array(values, np.int32)) for values in shard_values]
    packed = concatenate_on_disk(tmp_path_factory.mktemp("ascending"), packed_arrays)

    all_values = [value for values in shard_values for value in values]
    all_indices = range(len(all_values))
    indices = [*all_indices, *random.choices(all_indices, k=len(all_values) // 4)]
    expected = [all_values[index] for index in indices]
    assert packed.get_values(np.array(indices, np.int64)).tolist() == expected


def test_small_deltas_take_few_bits():
    deltas = np.random.default_rng(0).integers(0, 4, 10_000)
    assert PackedIntegers.from_ascending(np.cumsum(deltas)).data.nbytes < 0.7 * len(deltas)
