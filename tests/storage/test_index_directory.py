"""Publishing, leases, pruning and rollback, and the catalog of indexes."""

import os
import subprocess
import sys
from itertools import count

import numpy as np
import pytest

import ilk
from ilk.errors import CorruptIndexError, InvalidRequestError, NotFoundError, SetupError
from ilk.storage.array_store import ArrayStore
from ilk.storage.catalog import Catalog
from ilk.storage.index_directory import IndexDirectory, VersionNotVisibleError


def publish_value(index, value):
    """Publish a version whose only array repeats `value`, and return the version name."""
    with index.open_build_directory() as build_directory:
        output = ArrayStore(build_directory / "output")
        output.save("values", np.full(3, value))
        return index.finalize_and_publish(output, {"documents": value}).name


@pytest.fixture
def index(tmp_path):
    return IndexDirectory(tmp_path / "posts")


def test_previous_version_is_retained_and_older_ones_are_pruned(index):
    first, second, third = (publish_value(index, value) for value in range(3))
    assert index.list_versions() == [third, second]
    publish_value(index, 2)
    assert index.list_versions() == [third, second]
    with pytest.raises(NotFoundError, match="no longer"):
        index.open_version(first)


def test_leased_version_is_retained_until_the_lease_expires(index):
    first = publish_value(index, 0)
    Catalog([index.path], lease_seconds=1000).open_version("posts")
    _, third, fourth = (publish_value(index, value) for value in (1, 2, 3))
    assert index.list_versions() == [fourth, third, first]
    os.utime(index.path / "leases" / first, (0, 0))
    index.prune_versions()
    assert index.list_versions() == [fourth, third]


def test_short_lease_does_not_shorten_a_long_one(index):
    first = publish_value(index, 0)
    index.acquire_lease(first, 1000)
    index.acquire_lease(first, -1)
    publish_value(index, 1)
    publish_value(index, 2)
    assert first in index.list_versions()


@pytest.mark.parametrize("version_name", ["0123456789abcdef", "../versions", "."])
def test_unknown_version_raises_a_retryable_error(index, version_name):
    publish_value(index, 0)
    with pytest.raises(VersionNotVisibleError):
        index.open_version(version_name)


def test_rollback_alternates_between_versions(index, run_ilk):
    first = publish_value(index, 0)
    assert "no other version" in run_ilk("rollback", index.path).stderr
    second = publish_value(index, 1)
    catalog = Catalog([index.path])
    assert run_ilk("rollback", index.path).returncode == 0
    assert catalog.open_version("").name == first
    assert run_ilk("rollback", index.path, "--list").stdout.split() == [first, second]
    assert index.roll_back().name == second
    with pytest.raises(NotFoundError, match=first):
        index.roll_back("nonsense")


def test_build_does_not_overwrite_a_directory_that_is_not_an_index(tmp_path, synthetic_file):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(SetupError, match="not an ilk index"):
        ilk.build(synthetic_file, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.txt"]


def test_catalog_discovers_indexes_built_later_in_a_root_directory(tmp_path):
    catalog = Catalog([], [tmp_path])
    with pytest.raises(NotFoundError, match="None has been built"):
        catalog.open_version("")
    version_name = publish_value(IndexDirectory(tmp_path / "posts"), 0)
    assert catalog.open_version("").name == version_name
    publish_value(IndexDirectory(tmp_path / "wiki"), 1)
    with pytest.raises(InvalidRequestError, match="posts, wiki"):
        catalog.open_version("")
    with pytest.raises(NotFoundError):
        catalog.open_version(f"../{tmp_path.name}/posts")


def test_catalog_reopens_a_repaired_version(index):
    array_file = index.path / "versions" / publish_value(index, 1) / "values.npy"
    array_file.write_bytes(array_file.read_bytes()[:-1] + b"\7")
    catalog = Catalog([index.path])
    with pytest.raises(CorruptIndexError):
        catalog.open_version("").load_array("values")
    publish_value(index, 1)
    assert catalog.open_version("").load_array("values").tolist() == [1, 1, 1]


def test_catalog_rejects_two_indexes_with_the_same_name(tmp_path):
    with pytest.raises(InvalidRequestError, match="Two indexes"):
        Catalog([tmp_path / "a" / "posts", tmp_path / "b" / "posts"])


# For n = 0, 1, ...: copies the index to INDEX-n, and publishes into the copy in a child process that exits
# at its nth file operation. Ends with the first child that runs to completion.
CRASH_SCRIPT = """
import itertools, os, shutil, sys
from pathlib import Path
from ilk.storage.index_directory import IndexDirectory
from tests.storage.test_index_directory import publish_value

CRASH_EXIT_CODE = 9

for crash_point in itertools.count():
    copy_path = shutil.copytree(sys.argv[1], f"{sys.argv[1]}-{crash_point}")
    if os.fork() == 0:
        operation_indices = itertools.count()

        def crash_at_operation(event, _arguments):
            if event.startswith(("open", "os.")) and next(operation_indices) == crash_point:
                os._exit(CRASH_EXIT_CODE)

        sys.addaudithook(crash_at_operation)
        publish_value(IndexDirectory(Path(copy_path)), 2)
        os._exit(0)
    _, wait_status = os.wait()
    if os.waitstatus_to_exitcode(wait_status) != CRASH_EXIT_CODE:
        break
"""


def test_build_that_crashes_at_any_point_leaves_a_valid_index(index, pytestconfig):
    publish_value(index, 0)
    publish_value(index, 1)
    subprocess.run([sys.executable, "-c", CRASH_SCRIPT, index.path], check=True, cwd=pytestconfig.rootpath)
    current_values = []
    for crash_point in count():
        index_copy = IndexDirectory(index.path.with_name(f"posts-{crash_point}"))
        if not index_copy.path.exists():
            break
        current_values.append(int(index_copy.open_version().load_array("values")[0]))
        assert publish_value(index_copy, 3) == index_copy.read_current_name()
        assert len(list((index_copy.path / "versions").iterdir())) == 2
    assert len(current_values) > 20
    assert current_values == sorted(current_values)
    assert set(current_values) == {1, 2}
