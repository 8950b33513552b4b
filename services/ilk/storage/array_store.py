"""A directory of named, memory-mapped NumPy arrays. Nothing in it is pickled."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ilk.arrays import (
    Array,
    ByteArray,
    IntArray,
    RaggedArray,
    find_row_offsets,
    get_stored_names,
    lengths_to_offsets,
    make_batch_slices,
    stored_as,
)

STRINGS_PER_BATCH = 10_000  # gathering strings makes several int64 indices for each of their bytes


@stored_as("offsets", "data")
class StringArray(NamedTuple):
    """Zero-terminated UTF-8 strings in one byte array, with offsets for random access."""

    offsets: IntArray  # (string_count + 1,)
    data: ByteArray

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> StringArray:
        """Encode `strings`. A NUL character becomes a space, and a lone surrogate a question mark."""
        sanitized = [string.replace("\0", " ") for string in strings]
        text = "\0".join([*sanitized, ""])
        data = np.frombuffer(text.encode(errors="replace"), np.uint8)
        return cls(find_row_offsets(data), data)

    @classmethod
    def concatenate(cls, arrays: Sequence[StringArray]) -> StringArray:
        """Return the strings of all `arrays`, in order."""
        return cls(*RaggedArray.concatenate([RaggedArray(*array) for array in arrays]))

    def take_strings(self, indices: IntArray) -> StringArray:
        """Return an array whose string i is string `indices[i]` of this one."""
        rows = RaggedArray(self.offsets, self.data)
        batches = make_batch_slices(len(indices), STRINGS_PER_BATCH)
        data = np.concatenate([rows.gather_rows(indices[batch])[0] for batch in batches])
        lengths = self.offsets[indices + 1] - self.offsets[indices]
        return StringArray(lengths_to_offsets(lengths), data)

    def get_string(self, index: int) -> str:
        buffer = self.data.data
        return str(buffer[self.offsets[index] : self.offsets[index + 1] - 1], "utf-8")

    def get_range(self, start: int, end: int) -> list[str]:
        """Return the strings from index `start` up to, but not including, `end`."""
        return self.get_ranges(np.array([start]), np.array([end]))[0]

    def get_ranges(self, starts: IntArray, ends: IntArray) -> list[list[str]]:
        """Return the strings of each index range `[starts[i], ends[i])`."""
        buffer = self.data.data
        byte_ranges = zip(self.offsets[starts].tolist(), self.offsets[ends].tolist(), strict=True)
        return [str(buffer[start:end], "utf-8").split("\0")[:-1] for start, end in byte_ranges]

    def to_list(self) -> list[str]:
        return self.get_range(0, len(self.offsets) - 1)


class ArrayStore:
    """The arrays and JSON files of one directory, by name.

    A record is a named tuple of arrays that is decorated with `stored_as`. Its fields are stored as
    separate arrays named `NAME.FIELD`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def get_array_path(self, name: str) -> Path:
        return self.path / f"{name}.npy"

    def get_json_path(self, name: str) -> Path:
        return self.path / f"{name}.json"

    def load_array(self, name: str) -> Array:
        """Return the array `name`, memory-mapped and read-only."""
        return np.asarray(np.load(self.get_array_path(name), mmap_mode="r"))

    def load_record[Record: tuple](self, name: str, record_type: type[Record]) -> Record:
        return record_type(*(self.load_array(f"{name}.{field}") for field in get_stored_names(record_type)))

    def load_strings(self, name: str) -> StringArray:
        return self.load_record(name, StringArray)

    def load_json(self, name: str) -> Any:
        return json.loads(self.get_json_path(name).read_bytes())

    def save(self, name: str, value: Array | tuple) -> None:
        """Save an array or a record."""
        if isinstance(value, tuple):
            for field, array in zip(get_stored_names(type(value)), value, strict=True):
                self.save(f"{name}.{field}", array)
        else:
            self._create_directory()
            np.save(self.get_array_path(name), np.ascontiguousarray(value), allow_pickle=False)

    def save_json(self, name: str, value: object) -> None:
        self._create_directory()
        self.get_json_path(name).write_text(json.dumps(value), encoding="ascii")

    def allocate_array(self, name: str, length: int, dtype: DTypeLike) -> Array:
        """Return a new zero-filled array that is mapped for writing, so it need not fit in memory."""
        self._create_directory()
        return np.lib.format.open_memmap(self.get_array_path(name), "w+", dtype, (int(length),))

    def save_concatenated(self, name: str, sources: Sequence[ArrayStore]) -> None:
        """Save the concatenation of the arrays `name` of all `sources`, with one in memory at a time."""
        first_array = sources[0].load_array(name)
        row_count = sum(len(source.load_array(name)) for source in sources)
        header = np.lib.format.header_data_from_array_1_0(first_array)
        header["shape"] = (row_count, *first_array.shape[1:])
        self._create_directory()
        with self.get_array_path(name).open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            for source in sources:
                source.load_array(name).tofile(file)

    def save_concatenated_offsets(self, name: str, sources: Sequence[ArrayStore]) -> None:
        """Save the offsets of the concatenated rows of `sources`, whose offsets `name` each start at 0."""
        row_count = sum(len(source.load_array(name)) - 1 for source in sources)
        offsets = self.allocate_array(name, row_count + 1, np.int64)
        first_row = 0
        for source in sources:
            local_offsets = source.load_array(name)
            offsets[first_row : first_row + len(local_offsets)] = offsets[first_row] + local_offsets
            first_row += len(local_offsets) - 1

    def _create_directory(self) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
