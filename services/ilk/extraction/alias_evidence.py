"""Statistics of alias candidates. True aliases share documents and topics, and are never listed together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ilk.arrays import (
    FloatArray,
    IntArray,
    KeyedSums,
    expand_ranges,
    make_batch_slices,
    normalize_l2,
    pack_pairs,
    search_sorted,
    select_top_k,
    shift_array,
    sort_unique,
    unpack_pairs,
)
from ilk.extraction.alias_candidates import AliasPairs, AliasRelation, find_pair_indices
from ilk.extraction.surface_forms import FormTable
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.storage.workspace import Workspace
from ilk.svd import compute_truncated_svd, normalize_sparse_rows
from ilk.text_index.tokens import TokenStream

# The size of the topic projection, and of the sample that it is fitted on.
TOPIC_VOCABULARY_SIZE = 10_000
TOPIC_DIMENSIONS = 48
MAX_SAMPLED_SHARDS = 8
BATCH_SIZE = 2000  # this many topic vectors fit in the CPU cache

# The columns of "form_evidence". A form's summed topic vector starts at _TOPIC_COLUMN.
_DOCUMENT_COUNT_COLUMN = 0
_COVERED_COUNT_COLUMN = 1
_TOPIC_COLUMN = 2

_SHORT_FORM_RELATIONS = (AliasRelation.LAST_WORDS, AliasRelation.FIRST_WORDS, AliasRelation.ACRONYM)


class AliasEvidence(NamedTuple):
    """Each array has shape (pair_count,)."""

    variant_document_counts: FloatArray
    base_document_counts: FloatArray
    shared_document_counts: IntArray
    covered_document_counts: FloatArray  # the base's documents that contain any of its longer names
    colisted_counts: IntArray  # how often the two forms are adjacent items of a list
    topic_similarities: FloatArray  # the cosine between the topic vectors of their documents
    # The cosine between the variant's documents and those of the base's documents that lack the variant.
    residual_similarities: FloatArray


def _collect_mentions(tokens: TokenStream) -> IntArray:
    """Return the distinct (document, form id) pairs of a shard's content words, packed and sorted."""
    is_content = tokens.has_flag(CONTENT_FLAGS)
    return sort_unique(pack_pairs(tokens.document_indices[is_content], tokens.ids[is_content]))


def _build_document_term_matrix(mentions: IntArray, vocabulary: IntArray) -> sparse.csr_array:
    """Return a binary matrix, shape (document_count, len(vocabulary)). `vocabulary` has sorted form ids."""
    documents, form_ids = unpack_pairs(mentions)
    columns = search_sorted(vocabulary, form_ids)
    is_known = columns >= 0
    values = np.ones(np.count_nonzero(is_known), np.float32)
    shape = (documents.max(initial=0) + 1, len(vocabulary))
    return sparse.csr_array((values, (documents[is_known], columns[is_known])), shape=shape)


def fit_topic_projection(workspace: Workspace) -> None:
    """Fit latent semantic analysis on a sample of the shards, without its uninformative first component."""
    forms = FormTable(workspace)
    content_counts = forms.counts * has_any_flag(forms.flags, CONTENT_FLAGS)
    vocabulary = np.sort(select_top_k(content_counts, TOPIC_VOCABULARY_SIZE))
    shards = list(workspace.iter_shards())[:: workspace.shard_count // MAX_SAMPLED_SHARDS + 1]
    shard_mentions = (
        _collect_mentions(TokenStream.from_shard(shard, "forms", forms.flags)) for shard in shards
    )
    matrix = sparse.vstack([_build_document_term_matrix(mentions, vocabulary) for mentions in shard_mentions])
    document_count = matrix.shape[0]
    idf = np.log1p(document_count / np.maximum(matrix.sum(axis=0), 1)).astype(np.float32)
    rank = min(TOPIC_DIMENSIONS + 1, document_count // 8 + 3, *matrix.shape)  # lower for a small corpus
    components = compute_truncated_svd(normalize_sparse_rows(matrix * idf), rank).compute_right_vectors()
    workspace.common.save("alias_topics.vocabulary", vocabulary)
    workspace.common.save("alias_topics.projection", components[:, 1:] * idf[:, None])


def find_cooccurrences(pairs: AliasPairs, mentions: IntArray) -> tuple[IntArray, IntArray]:
    """Return (documents, pair_indices), with one entry for each document that has both forms of a pair.

    `mentions` has distinct (document, form id) pairs, packed and sorted.
    """
    documents, form_ids = unpack_pairs(mentions)
    distinct_ids, inverse = np.unique(form_ids, return_inverse=True)
    pair_starts = pairs.variants.searchsorted(distinct_ids, "left")[inverse]
    pair_ends = pairs.variants.searchsorted(distinct_ids, "right")[inverse]
    pair_indices, mention_indices = expand_ranges(pair_starts, pair_ends)
    has_base = search_sorted(mentions, pack_pairs(documents[mention_indices], pairs.bases[pair_indices])) >= 0
    return documents[mention_indices[has_base]], pair_indices[has_base]


def _find_colisted_pairs(workspace: Workspace, tokens: TokenStream) -> IntArray:
    """Return a pair's index for each time that its forms are adjacent list items, in either order."""
    is_separator = tokens.has_flag(TokenFlag.COMMA | TokenFlag.CONJUNCTION)
    separators = np.flatnonzero(is_separator)
    # In "A, B, C", A and C also count as adjacent.
    double_separators = np.flatnonzero(is_separator & shift_array(is_separator, 2))
    left_ids = tokens.ids[np.concatenate([separators - 1, double_separators - 1])]
    right_ids = tokens.ids[np.concatenate([separators + 1, double_separators + 3])]
    pair_indices = find_pair_indices(
        workspace, np.append(left_ids, right_ids), np.append(right_ids, left_ids)
    )
    return pair_indices[pair_indices >= 0]


def collect_alias_evidence(workspace: Workspace, shard_index: int) -> None:
    """Save one shard's statistics by candidate pair and by form."""
    shard = workspace.get_shard(shard_index)
    common = workspace.common
    pairs = common.load_record("alias_pairs", AliasPairs)
    tokens = TokenStream.from_shard(shard, "forms", common.load_array("form.flags"))
    mentions = _collect_mentions(tokens)
    shared_documents, shared_pairs = find_cooccurrences(pairs, mentions)
    is_short_form = np.isin(pairs.relations[shared_pairs], _SHORT_FORM_RELATIONS)
    covered_mentions = pack_pairs(shared_documents[is_short_form], pairs.bases[shared_pairs[is_short_form]])
    is_covered = np.zeros(len(mentions), np.float32)
    is_covered[search_sorted(mentions, covered_mentions)] = 1

    # Column 0 counts shared documents, and column 1 counts co-listings.
    colisted_pairs = _find_colisted_pairs(workspace, tokens)
    indicators = np.repeat(np.eye(2, dtype=bool), [len(shared_pairs), len(colisted_pairs)], axis=0)
    shard.save("pair_evidence", KeyedSums.from_rows(np.append(shared_pairs, colisted_pairs), indicators))

    documents, form_ids = unpack_pairs(mentions)
    pair_mentions = np.flatnonzero(common.load_array("form.is_in_pair")[form_ids])
    distinct_ids, rows = np.unique(form_ids[pair_mentions], return_inverse=True)
    matrix = _build_document_term_matrix(mentions, common.load_array("alias_topics.vocabulary"))
    document_topics = normalize_l2(matrix @ common.load_array("alias_topics.projection"))
    form_documents = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, documents[pair_mentions])),
        shape=(len(distinct_ids), len(document_topics)),
    )
    covered_counts = np.bincount(rows, is_covered[pair_mentions])
    sums = np.column_stack([form_documents.sum(axis=1), covered_counts, form_documents @ document_topics])
    no_examples = np.empty((len(distinct_ids), 0))
    shard.save("form_evidence", KeyedSums(distinct_ids, sums.astype(np.float32), no_examples))


def merge_alias_evidence(workspace: Workspace, pairs: AliasPairs) -> AliasEvidence:
    """Return the sum of the shards' statistics."""
    is_in_pair = workspace.common.load_array("form.is_in_pair")
    row_by_form = np.cumsum(is_in_pair) - 1
    column_count = _TOPIC_COLUMN + workspace.common.load_array("alias_topics.projection").shape[1]
    sums = np.zeros((np.count_nonzero(is_in_pair), column_count), np.float32)
    for shard in workspace.iter_shards():
        shard_evidence = shard.load_record("form_evidence", KeyedSums)
        for batch in make_batch_slices(len(shard_evidence.keys), BATCH_SIZE):
            sums[row_by_form[shard_evidence.keys[batch]]] += shard_evidence.sums[batch]

    topics = sums[:, _TOPIC_COLUMN:]
    variant_rows = row_by_form[pairs.variants]
    base_rows = row_by_form[pairs.bases]
    shared_document_counts, colisted_counts = workspace.merge_dense_sums("pair_evidence", len(base_rows)).T
    variant_document_counts = sums[variant_rows, _DOCUMENT_COUNT_COLUMN]
    shared_fractions = shared_document_counts / np.maximum(variant_document_counts, 1)
    similarities = np.zeros(len(base_rows), np.float32)
    residual_similarities = np.zeros(len(base_rows), np.float32)
    for batch in make_batch_slices(len(base_rows), BATCH_SIZE):
        variant_topics = topics[variant_rows[batch]]
        base_topics = topics[base_rows[batch]]
        # This estimate assumes that the shared documents are typical of the variant's documents.
        residual_topics = base_topics - shared_fractions[batch, None] * variant_topics
        variant_directions = normalize_l2(variant_topics)
        similarities[batch] = np.vecdot(variant_directions, normalize_l2(base_topics))
        residual_similarities[batch] = np.vecdot(variant_directions, normalize_l2(residual_topics))
    return AliasEvidence(
        variant_document_counts=variant_document_counts,
        base_document_counts=sums[base_rows, _DOCUMENT_COUNT_COLUMN],
        shared_document_counts=shared_document_counts,
        covered_document_counts=sums[base_rows, _COVERED_COUNT_COLUMN],
        colisted_counts=colisted_counts,
        topic_similarities=similarities,
        residual_similarities=residual_similarities,
    )
