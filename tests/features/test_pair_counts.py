from collections import Counter
from functools import partial
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ilk.features import pair_counts
from ilk.features.pair_counts import merge_pair_counts, pack_pair_counts

SHARD_PAIRS = st.lists(st.tuples(st.integers(0, 5), st.integers(1, 6)), max_size=40)  # (feature, term)


@given(st.lists(SHARD_PAIRS, min_size=1, max_size=4), st.integers(1, 2), st.integers(1, 50))
def test_merged_counts_match_counter(shards, min_terms, partition_size):
    runs = [partial(pack_pair_counts, *np.array(pairs, np.int64).reshape(-1, 2).T) for pairs in shards]
    with patch.object(pair_counts, "PAIRS_PER_PARTITION", partition_size):
        partitions = list(merge_pair_counts(runs, min_terms))
    actual = {}
    for partition in partitions:
        features = np.repeat(partition.features, partition.terms_per_feature)
        for feature, term, count in zip(features, partition.terms, partition.counts, strict=True):
            actual[feature, term] = count

    counts = Counter(pair for pairs in shards for pair in pairs)
    terms_per_feature = Counter(feature for feature, _ in counts)
    expected = {pair: count for pair, count in counts.items() if terms_per_feature[pair[0]] >= min_terms}
    assert actual == expected
