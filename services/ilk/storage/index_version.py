"""One immutable version of an index, and its manifest.

The keys of the manifest are part of the index format:

    format    INDEX_FORMAT
    facts     the metadata: the language, the analyzer version and counts
    arrays    the checksum of each array, as stored
    deflated  the `ArrayEncoding` of each compressed array
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from ilk.arrays import Array
from ilk.errors import CorruptIndexError, SetupError
from ilk.storage.array_store import ArrayStore
from ilk.storage.compression import ArrayEncoding, compress_array, decompress_array

# Format 2 adds the array "term.heads" and four lexical features. Readers treat both as optional.
INDEX_FORMAT = 2
COMPRESSED_SUFFIX = ".z"  # a compressed array is stored as NAME.z.npy


def _compute_checksum(array: Array) -> str:
    digest = xxhash.xxh3_64(f"{array.dtype.str}{array.shape}".encode())
    digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _compute_version_name(manifest: dict[str, Any]) -> str:
    return xxhash.xxh3_64_hexdigest(json.dumps(manifest, sort_keys=True).encode())


def _compress_arrays(store: ArrayStore) -> tuple[dict[str, str], dict[str, ArrayEncoding]]:
    """Save a compressed copy of each array that benefits. Return the checksums and the encodings by name."""
    checksums = {}
    encodings = {}
    names = [file.stem for file in store.path.glob("*.npy") if not file.stem.endswith(COMPRESSED_SUFFIX)]
    for name in sorted(names):
        array = store.load_array(name)
        if compressed := compress_array(array):
            array, encodings[name] = compressed
            store.save(name + COMPRESSED_SUFFIX, array)
        checksums[name] = _compute_checksum(array)
    return checksums, encodings


def write_manifest(store: ArrayStore, metadata: dict[str, Any]) -> str:
    """Compress the arrays of `store`, write its manifest, and return the version name: the manifest's hash.

    An interrupted call can be repeated, because the manifest appears atomically and the uncompressed
    arrays are deleted only after it.
    """
    manifest_path = store.get_json_path("manifest")
    if not manifest_path.exists():
        checksums, encodings = _compress_arrays(store)
        manifest = {"format": INDEX_FORMAT, "facts": metadata, "arrays": checksums, "deflated": encodings}
        store.save_json("pending", manifest)
        store.get_json_path("pending").replace(manifest_path)
    stored_manifest = store.load_json("manifest")
    for name in stored_manifest["deflated"]:
        store.get_array_path(name).unlink(missing_ok=True)
    return _compute_version_name(stored_manifest)


def make_corruption_error(index_path: Path, reason: str) -> CorruptIndexError:
    return CorruptIndexError(f"The index {index_path} is corrupt: {reason}. Build it again with `ilk build`.")


class IndexVersion(ArrayStore):
    """A published, read-only version of an index.

    All arrays are memory-mapped when it opens, so it stays usable after a later build prunes its files.
    Each array's checksum is verified on first use, because Numba kernels do not check bounds.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.name = path.name
        self.is_corrupt = False
        self._index_path = path.parent.parent
        try:
            manifest = self._load_manifest()
            self._encodings = {name: ArrayEncoding(*fields) for name, fields in manifest["deflated"].items()}
            self._mapped_arrays = {name: self._map_array(name) for name in manifest["arrays"]}
        except (FileNotFoundError, EOFError, ValueError, KeyError, TypeError) as error:
            raise make_corruption_error(self._index_path, "a file is missing or truncated") from error
        self.metadata: dict[str, Any] = manifest["facts"]
        self._checksums: dict[str, str] = manifest["arrays"]
        self._verified_arrays: dict[str, Array] = {}
        self._components: dict[Callable[[IndexVersion], Any], Any] = {}

    def _load_manifest(self) -> dict[str, Any]:
        manifest = self.load_json("manifest")
        if manifest["format"] > INDEX_FORMAT:
            raise SetupError(
                f"The index {self._index_path} was built by a newer ilk, in format {manifest['format']}. "
                "Upgrade ilk to open it."
            )
        if _compute_version_name(manifest) != self.name:
            raise make_corruption_error(self._index_path, "its manifest was modified")
        return manifest

    def _map_array(self, name: str) -> Array:
        stored_name = name + COMPRESSED_SUFFIX if name in self._encodings else name
        return super().load_array(stored_name)

    def has_array(self, name: str) -> bool:
        return name in self._mapped_arrays

    def load_array(self, name: str) -> Array:
        """Return the array `name`. The first call verifies its checksum and decompresses it."""
        if name not in self._verified_arrays:
            array = self._mapped_arrays[name]
            if _compute_checksum(array) != self._checksums[name]:
                self.is_corrupt = True
                raise make_corruption_error(self._index_path, f"the array {name} fails its checksum")
            if name in self._encodings:
                array = decompress_array(array, self._encodings[name])
            self._verified_arrays[name] = array
        return self._verified_arrays[name]

    def get_component[Component](self, factory: Callable[[IndexVersion], Component]) -> Component:
        """Return `factory(self)`, cached for the lifetime of this object, as in `get_component(Lexicon)`."""
        if factory not in self._components:
            self._components[factory] = factory(self)
        return self._components[factory]
