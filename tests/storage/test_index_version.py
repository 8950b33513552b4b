"""Writing a manifest, and detecting corrupt files."""

import json
import shutil

import numpy as np
import pytest

import ilk
from ilk.errors import CorruptIndexError, SetupError
from ilk.storage.array_store import ArrayStore
from ilk.storage.index_directory import IndexDirectory
from ilk.storage.index_version import IndexVersion, write_manifest


@pytest.fixture
def index_path(synthetic_index, tmp_path):
    """A copy of the synthetic index that a test may modify."""
    return shutil.copytree(synthetic_index, tmp_path / "copy")


@pytest.fixture
def version_path(index_path):
    return IndexDirectory(index_path).open_version().path


def flip_bit(file):
    data = bytearray(file.read_bytes())
    data[-2] ^= 64
    file.write_bytes(data)


def corrupt_header(file):
    data = file.read_bytes()
    file.write_bytes(data[:12] + b"((((" + data[16:])


CORRUPTIONS = {
    "missing": lambda file: file.unlink(),
    "empty": lambda file: file.write_bytes(b""),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:-9]),
    "flipped bit": flip_bit,
    "invalid header": corrupt_header,
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
@pytest.mark.parametrize("file_name", ["manifest.json", "nearby.width.npy", "nearby.rows.values.z.npy"])
def test_corrupt_file_raises_an_error(index_path, version_path, file_name, corruption):
    CORRUPTIONS[corruption](version_path / file_name)
    with pytest.raises(CorruptIndexError, match="Build it again"):
        ilk.open(index_path).expand("Honda")


def test_rebuild_repairs_a_corrupt_file(index_path, version_path, synthetic_file):
    flip_bit(version_path / "nearby.rows.values.z.npy")
    assert ilk.build(synthetic_file, index_path).expand("Honda").entities


def test_newer_format_is_rejected(index_path, version_path):
    manifest_file = version_path / "manifest.json"
    manifest = json.loads(manifest_file.read_text())
    manifest_file.write_text(json.dumps(manifest | {"format": 999}))
    with pytest.raises(SetupError, match="newer ilk"):
        ilk.open(index_path)


@pytest.mark.parametrize("missing_files", [[], ["manifest.json"]])
def test_interrupted_write_manifest_can_be_repeated(tmp_path, missing_files):
    offsets = 2**40 + np.random.default_rng(0).integers(0, 9, 9000).cumsum()
    output = ArrayStore(tmp_path / "output")
    output.save("offsets", offsets)
    name = write_manifest(output, {})
    # Restore the state at an interruption: the uncompressed array has not been deleted yet.
    output.save("offsets", offsets)
    for file_name in missing_files:
        (output.path / file_name).unlink()

    assert write_manifest(output, {}) == name
    assert sorted(file.name for file in output.path.iterdir()) == ["manifest.json", "offsets.z.npy"]
    version = IndexVersion(output.path.rename(tmp_path / name))
    np.testing.assert_equal(version.load_array("offsets"), offsets)
