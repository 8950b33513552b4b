"""Build a term-feature matrix from pair counts: weight, prune and store it.

Memory use grows with the vocabulary, not with the corpus.

A *feature* here is a column of the matrix, such as one context of a term, and not an input of the ranker.
"""

import shutil
from collections.abc import Iterator, Sequence

import numpy as np

from ilk.arrays import FloatArray, IntArray, RaggedArray, lengths_to_offsets, make_batch_slices
from ilk.extraction.term_ids import load_term_counts
from ilk.features.factorization import MAX_EMBEDDED_TERMS, factorize_matrix
from ilk.features.pair_counts import PairCounts, merge_pair_counts
from ilk.features.sparse_rows import MAX_COLUMNS, MAX_WEIGHT, compute_row_norms, decode_rows
from ilk.features.term_feature_matrix import FeatureGroupConfig
from ilk.features.top_k import ROWS_PER_BATCH, TopKPerRow
from ilk.storage.array_store import ArrayStore
from ilk.storage.sorted_runs import RunLoader
from ilk.storage.workspace import Workspace

# Flattens the feature distribution in PMI, so that a rare feature does not get a huge weight.
SMOOTHING_EXPONENT = 0.75
ROW_WEIGHT_SCALE = 1.25  # quantization steps per unit of weight in a row
POSTING_WEIGHT_SCALE = 5  # the same in the inverted index
MIN_TERMS_PER_FEATURE = 2  # a feature of only one term makes no two terms similar
FULL_COVERAGE_LOG_COUNT = 3  # the log of the term count from which a feature is not discounted

MAX_POSTINGS_PER_FEATURE = 600
MAX_POSTINGS_PER_TERM = 16
# A full posting list prefers frequent terms, by the factor (log(OFFSET) / log(term_id + OFFSET)) ** EXPONENT.
# Term ids are frequency ranks.
FREQUENCY_RANK_OFFSET = 1000
FREQUENCY_EXPONENT = 3


def _compute_smoothed_feature_totals(pair_counts: PairCounts, log_counts: FloatArray) -> FloatArray:
    feature_starts = lengths_to_offsets(pair_counts.terms_per_feature)[:-1]
    return np.add.reduceat(log_counts, feature_starts) ** SMOOTHING_EXPONENT


def _compute_coverage(terms_per_feature: IntArray) -> FloatArray:
    """Return a factor of at most 1 that discounts features with few terms.

    A feature that only two terms share has the highest PMI, but says the least about any third term.
    """
    return np.minimum(np.log(terms_per_feature + 1, dtype=np.float32) / FULL_COVERAGE_LOG_COUNT, 1)


def _compute_pair_weights(
    pair_counts: PairCounts, term_totals: FloatArray, grand_total: float
) -> tuple[FloatArray, FloatArray]:
    """Return each pair's weight, and its priority from 0 to 1 for pruning.

    The weight is a positive variant of pointwise mutual information (PMI) on log-scaled counts:
    log(1 + observed / expected) * sqrt(observed).

    `term_totals` is (term_count,), and both results are parallel to `pair_counts.terms`.
    """
    terms_per_feature = pair_counts.terms_per_feature
    observed = np.log1p(pair_counts.counts)
    feature_probabilities = _compute_smoothed_feature_totals(pair_counts, observed) / max(grand_total, 1)
    expected = np.repeat(feature_probabilities, terms_per_feature) * term_totals[pair_counts.terms]
    weights = np.log1p(observed / expected) * np.sqrt(observed) * ROW_WEIGHT_SCALE
    coverage = np.repeat(_compute_coverage(terms_per_feature), terms_per_feature)
    priorities = np.minimum(weights * coverage / (2 * MAX_WEIGHT), 1)
    return weights, priorities


def _select_features_per_term(
    partitions: Iterator[PairCounts], config: FeatureGroupConfig, term_count: int, spill_store: ArrayStore
) -> tuple[TopKPerRow, int]:
    """Return each term's top features, and the number of distinct features.

    The weights need the totals of all partitions, so the first pass spills the partitions to disk.
    """
    term_totals = np.zeros(term_count, np.float32)
    features_per_term = np.zeros(term_count, np.int64)
    grand_total = 0.0
    partition_count = 0
    for pair_counts in partitions:
        spill_store.save(str(partition_count), pair_counts)
        partition_count += 1
        log_counts = np.log1p(pair_counts.counts)
        term_totals += np.bincount(pair_counts.terms, log_counts, term_count)
        features_per_term += np.bincount(pair_counts.terms, minlength=term_count)
        grand_total += float(_compute_smoothed_feature_totals(pair_counts, log_counts).sum())

    top_features = TopKPerRow(np.minimum(features_per_term, config.max_features_per_term))
    feature_count = 0
    for partition_index in range(partition_count):
        pair_counts = spill_store.load_record(str(partition_index), PairCounts)
        weights, priorities = _compute_pair_weights(pair_counts, term_totals, grand_total)
        if config.features_are_terms:
            feature_ids = np.minimum(pair_counts.features, MAX_COLUMNS - 1)
        else:
            feature_ids = feature_count + np.arange(len(pair_counts.features))
        columns = np.repeat(feature_ids, pair_counts.terms_per_feature)
        top_features.push_entries(pair_counts.terms, columns, weights, priorities)
        feature_count += len(pair_counts.features)
    shutil.rmtree(spill_store.path)
    return top_features, feature_count


def _assign_columns(top_features: TopKPerRow, feature_count: int) -> tuple[IntArray, int]:
    """Return each feature's column, or -1 if too few terms kept it, and the number of columns.

    Frequent features get the low columns, so that most gaps in a row are short.
    """
    terms_per_feature = top_features.count_rows_per_column(feature_count)
    shared_features = np.flatnonzero(terms_per_feature >= MIN_TERMS_PER_FEATURE)
    by_frequency = np.argsort(-terms_per_feature[shared_features], kind="stable")
    kept_features = shared_features[by_frequency][:MAX_COLUMNS]
    column_map = np.full(feature_count, -1, np.int32)
    column_map[kept_features] = np.arange(len(kept_features))
    return column_map, len(kept_features)


def _iter_entries(rows: RaggedArray, term_count: int) -> Iterator[tuple[IntArray, IntArray, FloatArray]]:
    """Yield parallel (terms, features, weights) arrays for the first `term_count` rows, in batches."""
    for batch in make_batch_slices(term_count, ROWS_PER_BATCH):
        batch_offsets = rows.offsets[batch.start : min(batch.stop, term_count) + 1]
        weights, features, csr_offsets = decode_rows(batch_offsets, rows.values)
        terms = RaggedArray(csr_offsets, features).row_indices + batch.start
        yield terms, features, weights


def _build_inverted_index(rows: RaggedArray, column_count: int, term_count: int) -> RaggedArray:
    """Return a pruned transpose of the first `term_count` rows: the posting list of each feature.

    A term is listed only under its top features, and its postings weigh less if it has many features.
    """
    terms_per_feature = np.zeros(column_count, np.int64)
    features_per_term = np.zeros(term_count, np.int64)
    for terms, features, _ in _iter_entries(rows, term_count):
        np.add.at(terms_per_feature, features, 1)
        np.add.at(features_per_term, terms, 1)

    top_features = TopKPerRow(np.minimum(features_per_term, MAX_POSTINGS_PER_TERM))
    coverage = _compute_coverage(terms_per_feature)
    for terms, features, weights in _iter_entries(rows, term_count):
        priorities = weights * coverage[features] / MAX_WEIGHT
        top_features.push_entries(terms, features, weights, priorities)

    posting_counts = top_features.count_rows_per_column(column_count)
    postings = TopKPerRow(np.minimum(posting_counts, MAX_POSTINGS_PER_FEATURE))
    term_scales = 1 / compute_row_norms(*rows, np.arange(term_count, dtype=np.int32)) ** 0.5
    rank_discounts = np.log(FREQUENCY_RANK_OFFSET) / np.log(np.arange(term_count) + FREQUENCY_RANK_OFFSET)
    frequency_factors = rank_discounts.astype(np.float32) ** FREQUENCY_EXPONENT
    for terms, features, weights in _iter_entries(top_features.encode_matrix(), term_count):
        scaled_weights = weights * term_scales[terms]
        priorities = scaled_weights * frequency_factors[terms] / MAX_WEIGHT
        postings.push_entries(features, terms, scaled_weights * POSTING_WEIGHT_SCALE, priorities)
    return postings.encode_matrix()


def _count_indexed_terms(term_counts: IntArray, config: FeatureGroupConfig) -> int:
    """Return how many of the most frequent terms go into the inverted index.

    In a large corpus, the contexts of a single mention do not identify a term. Its lists and its name may.
    """
    if config.generates_rare_terms:
        return len(term_counts)
    repeated_term_count = int(np.count_nonzero(term_counts > 1)) + 1  # id 0 is the sentence boundary
    return min(max(MAX_EMBEDDED_TERMS, repeated_term_count), len(term_counts))


def build_term_feature_matrix(
    workspace: Workspace, config: FeatureGroupConfig, runs: Sequence[RunLoader] | None = None
) -> None:
    """Build the matrix of one feature group, with its inverted index and factors if `config` asks for them.

    `runs` are sorted runs of packed pair counts. By default they are what each shard saved as `config.name`.
    The index gets the arrays NAME.rows, NAME.width (the column count) and NAME.columns (the inverted index).
    """
    output = workspace.output
    name = config.name
    term_counts = load_term_counts(workspace)
    min_terms = 1 if config.features_are_terms else MIN_TERMS_PER_FEATURE
    partitions = merge_pair_counts(runs or workspace.open_sorted_runs(name), min_terms)
    spill_store = ArrayStore(workspace.path / f"counts-{name}")
    top_features, feature_count = _select_features_per_term(partitions, config, len(term_counts), spill_store)

    if config.features_are_terms:
        # The columns are all token ids, because a feature may be a word that is not a term, such as a verb.
        column_map = None
        column_count = min(len(output.load_array("symbol.roles")), MAX_COLUMNS)
    else:
        column_map, column_count = _assign_columns(top_features, feature_count)
    output.save(f"{name}.rows", top_features.encode_matrix(column_map))
    del top_features  # frees its heaps before the next steps
    output.save(f"{name}.width", np.array([max(column_count, 1)]))

    if config.candidate_weight:
        rows = output.load_record(f"{name}.rows", RaggedArray)
        indexed_term_count = _count_indexed_terms(term_counts, config)
        output.save(f"{name}.columns", _build_inverted_index(rows, column_count, indexed_term_count))
    if config.dimensions:
        factorize_matrix(workspace, name, config.dimensions)
