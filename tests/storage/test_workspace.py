from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ilk.arrays import KeyedSums
from ilk.storage.workspace import Workspace

KEY_COUNT = 12
key_lists = st.lists(st.integers(0, KEY_COUNT - 1), min_size=1, max_size=20)


@given(st.lists(key_lists, min_size=1, max_size=4), st.integers(1, 9))
def test_merged_sums_match_a_counter_for_any_range_size(tmp_path_factory, shard_keys, range_size):
    workspace = Workspace(tmp_path_factory.mktemp("sums"))
    workspace.common.save_json("settings", {"shards": len(shard_keys)})
    for shard, keys in zip(workspace.iter_shards(), shard_keys, strict=True):
        shard.save("counts", KeyedSums.from_rows(np.array(keys), np.ones(len(keys), bool)))
    counter = Counter(key for keys in shard_keys for key in keys)
    expected_counts = [counter[key] for key in range(KEY_COUNT)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ilk.storage.workspace.SUM_KEYS_PER_RANGE", range_size)
        patch.setattr("ilk.storage.sorted_runs.MIN_KEYS_PER_RUN", 0)
        assert workspace.merge_keyed_sums("counts").get_sums(np.arange(KEY_COUNT)).tolist() == expected_counts
        assert workspace.merge_dense_sums("counts", KEY_COUNT).tolist() == expected_counts
        repeated_keys = workspace.merge_keyed_sums("counts", lambda totals: totals.sums > 1).keys
    assert repeated_keys.tolist() == sorted(key for key in counter if counter[key] > 1)
