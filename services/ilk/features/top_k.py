"""Keep the top entries of each row of a sparse matrix that is too large to hold in memory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ilk.arrays import ByteArray, FloatArray, IntArray, RaggedArray, lengths_to_offsets, make_batch_slices
from ilk.features.kernels import PREFETCH_DISTANCE, kernel, prefetch
from ilk.features.sparse_rows import MAX_WEIGHT, WEIGHT_BITS, encode_rows

ROWS_PER_BATCH = 10_000

# A heap key is an int64 that holds, from the high bits down, a quantized priority, a column and a weight.
_PRIORITY_LEVELS = 1 << 23
_COLUMN_BITS = 32
_COLUMN_MASK = (1 << _COLUMN_BITS) - 1


@kernel
def _push_entries(
    offsets: IntArray,
    heaps: IntArray,
    free_counts: IntArray,
    row_ids: IntArray,
    columns: IntArray,
    weights: ByteArray,
    priorities: FloatArray,
) -> None:
    """Push entries into the min-heap of their row, `heaps[offsets[row_id]:offsets[row_id + 1]]`.

    A row fills from its end with a sift-down for each key, so it is a heap once it is full (Floyd 1964).
    From then on, a key replaces the root if it is greater.
    """
    for index, row_id in enumerate(row_ids):
        upcoming_row_id = row_ids[min(index + PREFETCH_DISTANCE, len(row_ids) - 1)]
        prefetch(heaps, offsets[upcoming_row_id] + max(free_counts[upcoming_row_id] - 1, 0))
        priority = np.int64(priorities[index] * (_PRIORITY_LEVELS - 1))
        key = (((priority << _COLUMN_BITS) | columns[index]) << WEIGHT_BITS) | weights[index]
        start = offsets[row_id]
        size = offsets[row_id + 1] - start
        node = max(free_counts[row_id] - 1, 0)
        if free_counts[row_id] or key > heaps[start]:
            free_counts[row_id] = node
            while 2 * node + 1 < size:
                child = 2 * node + 1
                sibling = min(child + 1, size - 1)
                child += heaps[start + sibling] < heaps[start + child]
                if heaps[start + child] >= key:
                    break
                heaps[start + node] = heaps[start + child]
                node = child
            heaps[start + node] = key


class _EntryBatch(NamedTuple):
    """The entries of `row_count` consecutive rows. `row_ids` counts from the first of these rows."""

    row_count: int
    row_ids: IntArray
    columns: IntArray
    weights: IntArray


class TopKPerRow:
    """Keeps the highest-priority entries of each row from a stream, using only the memory of the result."""

    def __init__(self, row_sizes: IntArray) -> None:
        """The caller must push at least `row_sizes[i]` entries to row i, and none to a row of size 0."""
        self._offsets = lengths_to_offsets(row_sizes)
        self._heaps = np.empty(self._offsets[-1], np.int64)
        self._free_counts = row_sizes.astype(np.int16)

    def push_entries(
        self, row_ids: IntArray, columns: IntArray, weights: FloatArray, priorities: FloatArray
    ) -> None:
        """Push parallel arrays of entries. Priorities are from 0 to 1, and a tie goes to the higher column.

        Weights are rounded, and clipped to the range from 1 to MAX_WEIGHT.
        """
        quantized_weights = np.clip(weights + np.float32(0.5), 1, MAX_WEIGHT).astype(np.uint8)
        _push_entries(
            self._offsets,
            self._heaps,
            self._free_counts,
            row_ids.astype(np.int32),
            columns.astype(np.int64),
            quantized_weights,
            priorities.astype(np.float32),
        )

    def _iter_batches(self) -> Iterator[_EntryBatch]:
        for batch in make_batch_slices(len(self._offsets) - 1, ROWS_PER_BATCH):
            offsets = self._offsets[batch.start : batch.stop + 1]
            keys = self._heaps[offsets[0] : offsets[-1]]
            yield _EntryBatch(
                row_count=len(offsets) - 1,
                row_ids=RaggedArray(offsets, keys).row_indices,
                columns=(keys >> WEIGHT_BITS) & _COLUMN_MASK,
                weights=keys & MAX_WEIGHT,
            )

    def count_rows_per_column(self, column_count: int) -> IntArray:
        """Return the number of rows that kept each column."""
        row_counts = np.zeros(column_count, np.int64)
        for batch in self._iter_batches():
            np.add.at(row_counts, batch.columns, 1)
        return row_counts

    def encode_matrix(self, column_map: IntArray | None = None) -> RaggedArray:
        """Return the kept entries as `sparse_rows`. `column_map` has each column's new id; -1 drops it."""
        encoded_batches = []
        for row_count, row_ids, columns, weights in self._iter_batches():
            new_columns = columns if column_map is None else column_map[columns]
            is_kept = new_columns >= 0
            encoded_batches.append(
                encode_rows(row_count, row_ids[is_kept], new_columns[is_kept], weights[is_kept])
            )
        offsets, entries = RaggedArray.concatenate(encoded_batches)
        return RaggedArray(offsets.astype(np.uint32), entries)
