"""The features of the membership model, which scores each item of a class candidate.

They are compiled, because a query builds about seven class candidates.
"""

import numpy as np
from numba import njit

from ilk.arrays import BoolArray, FloatArray, IntArray
from ilk.languages.base import TokenFlag
from ilk.services.classes.raw_lists import ScoredIds

# The rows of `evidence` in `compute_member_features`. The first five are also its first five columns.
EVIDENCE_SOURCES = (
    "matching_lists",  # support from the corpus's lists that match the seeds
    "matching_prose_lists",  # the same, from lists in sentences only
    "seed_cooccurrence",  # sim(seed, item), summed over the seeds
    "matching_query_lists",  # support from the query term's lists that match the seeds
    "query_lists",  # support from all the query term's lists
    "colisted_seeds",  # the number of seeds that the item is co-listed with
    "headings",  # support as a heading of the matching lists
)
SIMILARITY_TYPES = ("cooccurrence", "context", "topical")
_SUPPORT_COUNT = 5
_CORPUS_SUPPORT_COUNT = 3  # the sources that grow with the item's frequency in the corpus

# Features of an item by itself.
INTRINSIC_FEATURES = (
    "log_list_count",
    "log_mention_count",
    "is_term",
    "is_name",
    "is_noun",
    "log_name_length",
    "has_embedding",
)
BASE_FEATURES = (
    *(f"log_support.{source}" for source in EVIDENCE_SOURCES[:_SUPPORT_COUNT]),
    *(f"normalized_support.{source}" for source in EVIDENCE_SOURCES[:_CORPUS_SUPPORT_COUNT]),
    *(f"mean_seed_cosine.{similarity_type}" for similarity_type in SIMILARITY_TYPES),
    *(f"max_seed_cosine.{similarity_type}" for similarity_type in SIMILARITY_TYPES),
    *(f"query_cosine.{similarity_type}" for similarity_type in SIMILARITY_TYPES),
    "colisted_seed_fraction",
    *INTRINSIC_FEATURES,
)
# The columns of `compute_member_features`.
MEMBER_FEATURES = (
    *BASE_FEATURES,
    *(f"{name}.minus_seed_mean" for name in BASE_FEATURES),
    *(f"{name}.distance_to_seed_mean" for name in INTRINSIC_FEATURES),
    "is_seed",
    "log_heading_support",
)

LOG_SMOOTHING = 0.05  # added to a support before its logarithm is taken, or before dividing by it
FREQUENCY_EXPONENT = 0.5  # normalized support is divided by the item's list count to this power

# Numba cannot look names up at run time, so the kernels use these integer constants.
BASE_FEATURE_COUNT = len(BASE_FEATURES)
_FEATURE_COUNT = len(MEMBER_FEATURES)
_INTRINSIC_COUNT = len(INTRINSIC_FEATURES)
_SIMILARITY_TYPE_COUNT = len(SIMILARITY_TYPES)
_NAME_FLAG = int(TokenFlag.NAME)

_SEED_COOCCURRENCE_ROW = EVIDENCE_SOURCES.index("seed_cooccurrence")
_COLISTED_SEEDS_ROW = EVIDENCE_SOURCES.index("colisted_seeds")
_HEADINGS_ROW = EVIDENCE_SOURCES.index("headings")

_LOG_LIST_COUNT = INTRINSIC_FEATURES.index("log_list_count")
_LOG_MENTION_COUNT = INTRINSIC_FEATURES.index("log_mention_count")
_IS_TERM = INTRINSIC_FEATURES.index("is_term")
_IS_NAME = INTRINSIC_FEATURES.index("is_name")
_IS_NOUN = INTRINSIC_FEATURES.index("is_noun")
_LOG_NAME_LENGTH = INTRINSIC_FEATURES.index("log_name_length")
_HAS_EMBEDDING = INTRINSIC_FEATURES.index("has_embedding")

_NORMALIZED_SUPPORT_START = MEMBER_FEATURES.index("normalized_support.matching_lists")
_MEAN_SEED_COSINE_START = MEMBER_FEATURES.index("mean_seed_cosine.cooccurrence")
_MAX_SEED_COSINE_START = MEMBER_FEATURES.index("max_seed_cosine.cooccurrence")
_QUERY_COSINE_START = MEMBER_FEATURES.index("query_cosine.cooccurrence")
_COLISTED_SEED_FRACTION = MEMBER_FEATURES.index("colisted_seed_fraction")
_INTRINSIC_START = MEMBER_FEATURES.index("log_list_count")
_DIFFERENCE_START = MEMBER_FEATURES.index("log_support.matching_lists.minus_seed_mean")
_DISTANCE_START = MEMBER_FEATURES.index("log_list_count.distance_to_seed_mean")
_IS_SEED = MEMBER_FEATURES.index("is_seed")
_LOG_HEADING_SUPPORT = MEMBER_FEATURES.index("log_heading_support")


@njit(cache=True, nogil=True)
def sum_evidence(items: IntArray, sources: tuple[ScoredIds, ...], scratch: IntArray) -> FloatArray:
    """Return the sum of each item's scores in each source, shape (len(sources), len(items)).

    `scratch` is (entry_count,), and is all zeros before and after the call.
    """
    sums = np.zeros((len(sources), len(items) + 1), np.float32)  # column 0 collects all other items
    scratch[items] = np.arange(1, len(items) + 1)
    for row, (source_items, scores) in enumerate(sources):
        for index in range(len(source_items)):
            sums[row, scratch[source_items[index]]] += scores[index]
    scratch[items] = 0
    return sums[:, 1:]


@njit(cache=True, nogil=True)
def compute_intrinsic_features(
    items: IntArray,
    posting_offsets: IntArray,
    term_counts: IntArray,
    token_flags: IntArray,
    is_noun: BoolArray,
    name_lengths: IntArray,
    has_embedding: BoolArray,
) -> FloatArray:
    """Return INTRINSIC_FEATURES for each item. The last two arguments are parallel to `items`."""
    features = np.zeros((len(items), _INTRINSIC_COUNT), np.float32)
    for row, item in enumerate(items):
        features[row, _LOG_LIST_COUNT] = np.log1p(posting_offsets[item + 1] - posting_offsets[item])
        features[row, _LOG_NAME_LENGTH] = np.log(name_lengths[row])
        features[row, _HAS_EMBEDDING] = has_embedding[row]
        if item < len(term_counts):
            features[row, _LOG_MENTION_COUNT] = np.log1p(term_counts[item])
            features[row, _IS_TERM] = 1
            features[row, _IS_NAME] = token_flags[item] & _NAME_FLAG != 0
            features[row, _IS_NOUN] = is_noun[item]
    return features


@njit(cache=True, nogil=True)
def compute_member_features(
    seed_count: int,
    evidence: FloatArray,
    cooccurrence_cosines: FloatArray,
    embedding_cosines: FloatArray,
    intrinsic_features: FloatArray,
) -> FloatArray:
    """Return MEMBER_FEATURES for each item. No item is compared with itself.

    The items are the seeds, then the query term, then all others. `evidence` is (len(EVIDENCE_SOURCES),
    item_count). `cooccurrence_cosines` is (item_count, seed_count + 1), the cosines with the seeds and the
    query term, and `embedding_cosines` is the same for each embedding: (2, item_count, seed_count + 1).
    """
    query_index = seed_count
    features = np.zeros((len(cooccurrence_cosines), _FEATURE_COUNT), np.float32)
    for index, row in enumerate(features):
        is_seed = index < seed_count
        other_seed_count = max(seed_count - is_seed, 1)
        for source in range(_SUPPORT_COUNT):
            divisor = other_seed_count if source == _SEED_COOCCURRENCE_ROW else 1
            row[source] = np.log(evidence[source, index] / divisor + LOG_SMOOTHING)
        log_list_count = intrinsic_features[index, _LOG_LIST_COUNT]
        for source in range(_CORPUS_SUPPORT_COUNT):
            row[_NORMALIZED_SUPPORT_START + source] = row[source] - FREQUENCY_EXPONENT * log_list_count
        for type_index in range(_SIMILARITY_TYPE_COUNT):
            cosines = embedding_cosines[type_index - 1, index] if type_index else cooccurrence_cosines[index]
            cosine_sum = 0.0
            max_cosine = 0.0 if is_seed else -1.0
            for seed_index in range(seed_count):
                if seed_index != index:
                    cosine_sum += cosines[seed_index]
                    max_cosine = max(max_cosine, cosines[seed_index])
            row[_MEAN_SEED_COSINE_START + type_index] = cosine_sum / other_seed_count
            row[_MAX_SEED_COSINE_START + type_index] = max_cosine
            row[_QUERY_COSINE_START + type_index] = cosines[query_index] * (index != query_index)
        row[_COLISTED_SEED_FRACTION] = evidence[_COLISTED_SEEDS_ROW, index] / other_seed_count
        row[_INTRINSIC_START : _INTRINSIC_START + _INTRINSIC_COUNT] = intrinsic_features[index]
        row[_IS_SEED] = is_seed
        row[_LOG_HEADING_SUPPORT] = np.log1p(evidence[_HEADINGS_ROW, index])

    for column in range(BASE_FEATURE_COUNT):
        seed_mean = features[:seed_count, column].mean()
        for row in features:
            row[_DIFFERENCE_START + column] = row[column] - seed_mean
            if column >= _INTRINSIC_START:
                row[_DISTANCE_START + column - _INTRINSIC_START] = abs(row[column] - seed_mean)
    return features
