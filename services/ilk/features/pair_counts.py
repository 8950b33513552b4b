"""Count (feature, term) pairs in each shard, and merge the counts of all shards.

A *feature* here is a column of a term-feature matrix, such as one context of a term.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ilk.arrays import (
    Array,
    BoolArray,
    FloatArray,
    HashArray,
    IntArray,
    combine_hashes,
    find_group_starts,
    stored_as,
)
from ilk.extraction.term_ids import TERM_ID_BITS, load_term_counts
from ilk.storage.sorted_runs import RunLoader, concatenate_slices, split_key_ranges
from ilk.storage.workspace import Workspace

# A packed pair is a uint64 that holds, from the high bits down, a feature key, a term id and a count.
# One plain sort therefore groups the pairs by feature and then by term.
COUNT_BITS = 6
FEATURE_BITS = 64 - TERM_ID_BITS - COUNT_BITS
_MAX_PACKED_COUNT = (1 << COUNT_BITS) - 1
_TERM_ID_MASK = (1 << TERM_ID_BITS) - 1

PAIRS_PER_PARTITION = 2_000_000  # merged at a time, which bounds the memory
MAX_MENTIONS_PER_TERM = 3000  # further mentions add no information
_RANDOM_BITS = 24  # the high bits of a hash that make one uniform random number


@stored_as("features", "lengths", "terms", "counts")
class PairCounts(NamedTuple):
    """A sparse (feature, term) matrix of counts, grouped by feature."""

    features: IntArray  # the key of each feature, ascending
    terms_per_feature: IntArray
    terms: IntArray  # the terms of the first feature, then those of the second, and so on
    counts: FloatArray  # parallel to `terms`


def make_feature_keys(hashes: HashArray) -> HashArray:
    """Truncate 64-bit hashes to the FEATURE_BITS of a feature key."""
    return hashes >> np.uint64(64 - FEATURE_BITS)


def subsample_mentions(workspace: Workspace, shard_index: int, terms: IntArray) -> BoolArray:
    """Return a deterministic mask over a shard's mentions, whose term ids are `terms`.

    Over the whole corpus, it keeps at most about MAX_MENTIONS_PER_TERM mentions of each term.
    """
    hashes = combine_hashes(shard_index << 32, np.arange(len(terms)))
    uniform_samples = (hashes >> np.uint64(64 - _RANDOM_BITS)) / (1 << _RANDOM_BITS)
    return uniform_samples * load_term_counts(workspace)[terms] < MAX_MENTIONS_PER_TERM


def pack_pair_counts(features: Array, terms: Array) -> HashArray:
    """Count the (feature, term) pairs of two parallel integer arrays, and return them packed and sorted.

    A count saturates at 63.
    """
    pairs = np.sort((features.astype(np.uint64) << np.uint64(TERM_ID_BITS)) | terms.astype(np.uint64))
    pair_starts = find_group_starts(pairs)
    counts = np.minimum(np.diff(pair_starts, append=len(pairs)), _MAX_PACKED_COUNT)
    return (pairs[pair_starts] << np.uint64(COUNT_BITS)) | counts.astype(np.uint64)


def merge_pair_counts(runs: Sequence[RunLoader], min_terms: int) -> Iterator[PairCounts]:
    """Sum sorted runs of packed pairs, one range of feature keys at a time.

    Features with fewer than `min_terms` distinct terms are dropped.
    """
    for slices in split_key_ranges(runs, PAIRS_PER_PARTITION, TERM_ID_BITS + COUNT_BITS):
        packed_pairs = np.sort(concatenate_slices(runs, slices))
        pairs = packed_pairs >> np.uint64(COUNT_BITS)
        pair_starts = find_group_starts(pairs)
        counts = (packed_pairs & np.uint64(_MAX_PACKED_COUNT)).astype(np.float32)
        counts = np.add.reduceat(counts, pair_starts)
        pairs = pairs[pair_starts]

        features = pairs >> np.uint64(TERM_ID_BITS)
        feature_starts = find_group_starts(features)
        terms_per_feature = np.diff(feature_starts, append=len(pairs))
        is_kept_feature = terms_per_feature >= min_terms
        is_kept_pair = np.repeat(is_kept_feature, terms_per_feature)
        yield PairCounts(
            features=features[feature_starts[is_kept_feature]].astype(np.int64),
            terms_per_feature=terms_per_feature[is_kept_feature],
            terms=(pairs[is_kept_pair] & np.uint64(_TERM_ID_MASK)).astype(np.int32),
            counts=counts[is_kept_pair],
        )
