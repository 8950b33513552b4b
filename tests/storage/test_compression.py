import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilk.storage import compression
from ilk.storage.array_store import ArrayStore
from ilk.storage.compression import (
    MAX_COMPRESSED_BYTES,
    CompressedRows,
    compress_array,
    concatenate_blocks,
    decompress_array,
)

byte_rows = st.lists(st.lists(st.integers(1, 255), max_size=4), max_size=9)

rng = np.random.default_rng(0)
COMPRESSIBLE_ARRAYS = {
    "offsets": 2**40 + rng.integers(0, 9, 9000).cumsum(),
    "small offsets": rng.integers(0, 300, 9000).cumsum().astype(np.uint32),
    "signed": rng.integers(-2, 3, 9000, np.int32),
    "flags": rng.random(9000) < 0.1,
    "float16": np.float16([0.5, np.nan, -np.inf])[rng.integers(0, 3, (900, 10))],
    "zeros": np.zeros((30, 20, 10), np.int16),
    "hashes": np.uint64(2**63) + rng.integers(0, 4, 9000, np.uint64),
}


@given(st.lists(byte_rows, min_size=1, max_size=3), st.randoms())
def test_rows_of_concatenated_blocks_round_trip(tmp_path_factory, shard_rows, random):
    output = ArrayStore(tmp_path_factory.mktemp("blocks"))
    shards = [ArrayStore(output.path / str(index)) for index in range(len(shard_rows))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(compression, "ROWS_PER_BLOCK", 3)
        for shard, rows in zip(shards, shard_rows, strict=True):
            values = np.array([value for row in rows for value in [*row, 0]], np.uint8)
            shard.save("rows", CompressedRows.from_rows(values))
    concatenate_blocks(shards, "rows", output)

    all_rows = [bytes([*row, 0]) for rows in shard_rows for row in rows]
    row_indices = random.choices(range(len(all_rows)), k=len(all_rows))
    actual = output.load_record("rows", CompressedRows).get_rows(np.array(row_indices, np.int64))
    assert actual == b"".join(all_rows[index] for index in row_indices)


@pytest.mark.parametrize("name", COMPRESSIBLE_ARRAYS)
def test_compressed_array_round_trips(name):
    array = COMPRESSIBLE_ARRAYS[name]
    data, encoding = compress_array(array)
    assert data.nbytes < array.nbytes / 2
    np.testing.assert_array_equal(decompress_array(data, encoding), array, strict=True)


def test_random_and_large_arrays_are_not_compressed():
    assert compress_array(rng.integers(0, 256, 9000, np.uint8)) is None
    assert compress_array(np.zeros(MAX_COMPRESSED_BYTES + 1, np.uint8)) is None
