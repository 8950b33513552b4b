"""Assign the final token ids, write the lexicon, and rewrite each shard with those ids.

Token id 0 is the sentence boundary. The terms follow in descending frequency, and then all other words.
A term's id is therefore its token id, and the n most frequent terms are a slice. In array names, a token
id is called a symbol.
"""

import numpy as np

from ilk.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    RaggedArray,
    find_group_starts,
    pack_pairs,
    search_sorted,
    sort_unique,
    unpack_pairs,
)
from ilk.errors import InputError
from ilk.extraction.alias_candidates import FULL_NAME_RELATIONS, AliasPairs, AliasRelation
from ilk.extraction.alias_evidence import find_cooccurrences
from ilk.extraction.aliases import AliasClassifier, AliasDecision, cluster_forms
from ilk.extraction.context_counts import ContextType
from ilk.extraction.coordination_lists import CoordinationLists, find_coordination_lists
from ilk.extraction.overlapping_terms import Mentions, load_termhood_sums
from ilk.extraction.span_detector import hash_spans
from ilk.extraction.surface_forms import FormTable
from ilk.languages.base import CONTENT_FLAGS, TokenFlag, has_any_flag
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import TokenStream

TERM_ID_BITS = 23  # in a corpus with more than 2**23 terms, the rarest become plain words
FULL_NAME_WEIGHT = 3  # a short form names its term only if it is this many times as frequent as the full name
MIN_NOUN_CONTEXT_RATE = 0.1
NOUN_CONTEXT_PRIOR = 0.3  # added to the count of noun contexts, so that a very rare term is a noun by default
MIN_HOMOGRAPH_COUNT = 2  # a single occurrence in another case does not make a term case-sensitive


def assign_term_ids(workspace: Workspace) -> None:
    """Merge aliases into terms, assign a token id to every form, and save the attributes of each id."""
    common = workspace.common
    output = workspace.output
    forms = FormTable(workspace)
    if not forms.can_be_term.any():
        raise InputError("The corpus is empty: its text holds no terms.")
    pairs = common.load_record("alias_pairs", AliasPairs)
    decisions = AliasClassifier(workspace, forms, pairs).classify_pairs()
    is_document_alias = np.isin(decisions, (AliasDecision.ONLY_IN_DOCUMENT, AliasDecision.SAME_IN_DOCUMENT))
    common.save("document_alias_pairs", AliasPairs(*(column[is_document_alias] for column in pairs)))

    clusters = cluster_forms(pairs, decisions, forms.counts)
    # All numbers share one token id, because "born in 1961" and "born in 1948" are the same context.
    number_forms = np.flatnonzero(has_any_flag(forms.flags, TokenFlag.NUMBER))
    clusters[number_forms] = clusters[number_forms[:1]]
    cluster_counts = np.bincount(clusters, forms.counts)[clusters]
    sorted_forms = _sort_forms(
        forms, clusters, cluster_counts, _compute_naming_weights(forms, pairs, decisions)
    )

    # Each run of one cluster in sorted_forms is one token id, and its first form is the canonical one.
    run_starts = find_group_starts(clusters[sorted_forms])
    run_lengths = np.diff(run_starts, append=len(sorted_forms))
    canonical_forms = sorted_forms[run_starts]
    token_ids = np.zeros(len(clusters), np.int32)
    token_ids[sorted_forms] = np.repeat(np.arange(len(run_starts)), run_lengths)
    term_count = min(int(token_ids[forms.can_be_term].max()) + 1, 1 << TERM_ID_BITS)
    common.save("form.symbols", token_ids)
    common.save("symbol.forms", canonical_forms)
    common.save("spelling.forms", sorted_forms[(token_ids[sorted_forms] < term_count) & (sorted_forms > 0)])
    _save_frequency_ranks(workspace, cluster_counts[canonical_forms])
    _save_token_attributes(workspace, forms, canonical_forms, token_ids, term_count)

    context_counts = np.add.reduceat(forms.context_counts[sorted_forms], run_starts)[:term_count]
    term_counts = context_counts[:, ContextType.ALL]
    noun_counts = context_counts[:, ContextType.NOMINAL] + context_counts[:, ContextType.LIST_ITEM]
    is_noun = noun_counts + NOUN_CONTEXT_PRIOR > MIN_NOUN_CONTEXT_RATE * term_counts
    common.save("term.uses", context_counts)
    output.save("term.counts", term_counts.astype(np.int32))
    output.save("symbol.is_noun", np.pad(is_noun, (0, len(canonical_forms) - term_count)))

    _save_termhood(workspace, forms, token_ids, term_count)

    is_plural = (decisions == AliasDecision.SAME) & (pairs.relations == AliasRelation.PLURAL)
    plural_forms = sort_unique(pairs.variants[is_plural])
    plural_counts = np.bincount(token_ids[plural_forms], forms.counts[plural_forms], term_count)[:term_count]
    output.save("term.plural_shares", (plural_counts / np.maximum(term_counts, 1)).astype(np.float16))
    output.save("term.case_matters", _mask_case_sensitive(workspace, forms, pairs, token_ids)[:term_count])
    output.save("term.shorter", _collect_possible_aliases(pairs, decisions, token_ids, term_count))


def _compute_naming_weights(forms: FormTable, pairs: AliasPairs, decisions: IntArray) -> FloatArray:
    """Return a weight for each form. A term is named by its form with the highest weight."""
    has_full_name = np.isin(pairs.relations, FULL_NAME_RELATIONS)
    weights = forms.counts.astype(np.float64)
    weights[pairs.variants[has_full_name & (decisions == AliasDecision.SAME)]] *= FULL_NAME_WEIGHT
    return weights


def _sort_forms(
    forms: FormTable, clusters: IntArray, cluster_counts: FloatArray, naming_weights: FloatArray
) -> IntArray:
    """Return the ids of the forms that occur, in token id order. The arrays are indexed by form id."""
    sections = np.where(forms.can_be_term, 1, 2)  # the sentence boundary, then terms, then other words
    sections[0] = 0
    form_ids = np.lexsort((-naming_weights, clusters, -cluster_counts, sections))
    return form_ids[(forms.counts[form_ids] > 0) | (form_ids == 0)]


def _save_frequency_ranks(workspace: Workspace, token_counts: FloatArray) -> None:
    """Save the token ids in descending frequency, with id 0 first, and the inverse permutation."""
    ids_by_rank = np.append(0, 1 + np.argsort(-token_counts[1:], kind="stable"))
    workspace.output.save("symbol.by_rank", ids_by_rank.astype(np.int32))
    workspace.common.save("symbol.ranks", np.argsort(ids_by_rank, kind="stable").astype(np.int32))


def _save_token_attributes(
    workspace: Workspace, forms: FormTable, canonical_forms: IntArray, token_ids: IntArray, term_count: int
) -> None:
    """Save each token id's flags and tag, and the term ids of each phrase's first and last words.

    `canonical_forms` maps token ids to form ids, and `token_ids` maps form ids to token ids.
    """
    flags = forms.flags[canonical_forms].copy()
    flags[term_count:] &= ~int(CONTENT_FLAGS)
    head_words = workspace.common.load_array("form.heads")[canonical_forms]
    workspace.output.save("symbol.roles", flags)
    workspace.output.save(
        "symbol.tags", workspace.common.load_array("word.tags")[head_words].astype(np.uint16)
    )

    # An entry is 0 if the token is not a phrase, or if the word is not a term or is the same term.
    term_ids = np.where(token_ids < term_count, token_ids, 0)
    is_phrase = canonical_forms >= forms.word_count
    first_words = forms.phrases.words[canonical_forms[is_phrase] - forms.word_count, 0]
    edge_terms = np.zeros((len(canonical_forms), 2), np.int32)
    edge_terms[is_phrase, 0] = term_ids[first_words]
    edge_terms[is_phrase, 1] = term_ids[head_words[is_phrase]]
    edge_terms[edge_terms == np.arange(len(edge_terms))[:, None]] = 0
    workspace.common.save("symbol.ends", edge_terms)
    head_terms = np.where(edge_terms[:term_count, 1] > 0, edge_terms[:term_count, 1], np.arange(term_count))
    workspace.output.save("term.heads", head_terms.astype(np.int32))


def _save_termhood(workspace: Workspace, forms: FormTable, token_ids: IntArray, term_count: int) -> None:
    """Save each term's termhood sums over its forms, and its count of mentions outside the token stream."""
    word_hashes = hash_spans(np.arange(forms.word_count)[:, None])
    form_sums = load_termhood_sums(workspace, np.append(word_hashes, forms.phrases.hashes))
    term_sums = [np.bincount(token_ids, column, term_count)[:term_count] for column in form_sums.T]
    workspace.common.save("term.termhood_sums", np.column_stack(term_sums))

    overlapping_forms = forms.find_form_ids(workspace.common.load_array("overlapping_phrases.words"))
    overlapping_counts = np.bincount(
        token_ids[overlapping_forms], forms.counts[overlapping_forms], term_count
    )
    workspace.common.save("term.overlapping_counts", overlapping_counts[:term_count])


def _mask_case_sensitive(
    workspace: Workspace, forms: FormTable, pairs: AliasPairs, token_ids: IntArray
) -> BoolArray:
    """Return whether each token id differs from another only in case: Teams and teams, US and us."""
    lowercase_ids = workspace.common.load_array("word.lowercase_ids")
    is_spelling = pairs.relations == AliasRelation.SPELLING
    left_forms = np.append(pairs.variants[is_spelling], np.arange(len(lowercase_ids)))
    right_forms = np.append(pairs.bases[is_spelling], lowercase_ids)
    is_name = has_any_flag(forms.flags, TokenFlag.NAME)
    is_homograph = is_name[left_forms] != is_name[right_forms]
    is_homograph &= token_ids[left_forms] != token_ids[right_forms]
    is_homograph &= np.minimum(forms.counts[left_forms], forms.counts[right_forms]) >= MIN_HOMOGRAPH_COUNT
    is_case_sensitive = np.zeros(len(token_ids), bool)
    is_case_sensitive[token_ids[left_forms[is_homograph]]] = True
    is_case_sensitive[token_ids[right_forms[is_homograph]]] = True
    return is_case_sensitive


def _collect_possible_aliases(
    pairs: AliasPairs, decisions: IntArray, token_ids: IntArray, term_count: int
) -> RaggedArray:
    """Return a row for each term, with the unmerged base terms that may name the same entity."""
    variant_terms = token_ids[pairs.variants]
    base_terms = token_ids[pairs.bases]
    is_possible = (decisions >= AliasDecision.POSSIBLE) & (variant_terms != base_terms)
    is_possible &= np.maximum(variant_terms, base_terms) < term_count
    distinct_pairs = sort_unique(pack_pairs(variant_terms[is_possible], base_terms[is_possible]))
    variant_terms, base_terms = unpack_pairs(distinct_pairs)
    return RaggedArray.from_row_indices(variant_terms, base_terms.astype(np.int32), term_count)


def save_term_names(workspace: Workspace) -> None:
    """Save the name of each token id, and all spellings of all terms in term id order."""
    common = workspace.common
    surfaces = common.load_strings("form.surfaces")
    spelling_forms = common.load_array("spelling.forms")
    workspace.output.save("symbol.names", surfaces.take_strings(common.load_array("symbol.forms")))
    workspace.output.save("spelling.names", surfaces.take_strings(spelling_forms))
    workspace.output.save("spelling.terms", common.load_array("form.symbols")[spelling_forms])


def sort_spellings(workspace: Workspace) -> None:
    """Save the order of the spellings by normalized name, for binary search at query time."""
    spelling_forms = workspace.common.load_array("spelling.forms")
    names = workspace.common.load_strings("form.folded").take_strings(spelling_forms).to_list()
    order = sorted(range(len(names)), key=names.__getitem__)
    workspace.output.save("spelling.by_key", np.array(order, np.int32))


def write_shard_token_ids(workspace: Workspace, shard_index: int) -> None:
    """Save a shard's final token ids and its coordination lists."""
    shard = workspace.get_shard(shard_index)
    common = workspace.common
    tokens = TokenStream.from_shard(shard, "forms", common.load_array("form.flags"))
    form_ids = _expand_short_names(tokens, common.load_record("document_alias_pairs", AliasPairs))
    shard.save("symbols", common.load_array("form.symbols")[form_ids])
    is_noun = workspace.output.load_array("symbol.is_noun")
    shard.save("series", find_coordination_lists(load_shard_tokens(workspace, shard_index), is_noun))


def _expand_short_names(tokens: TokenStream, pairs: AliasPairs) -> IntArray:
    """Return `tokens.ids` with each short name replaced by its long name, if its document has exactly one."""
    positions = np.flatnonzero(tokens.has_flag(CONTENT_FLAGS))
    mentions = pack_pairs(tokens.document_indices[positions], tokens.ids[positions])
    documents, pair_indices = find_cooccurrences(pairs, sort_unique(mentions))
    short_mentions = pack_pairs(documents, pairs.bases[pair_indices])
    order = np.argsort(short_mentions, kind="stable")
    group_starts = find_group_starts(short_mentions[order])
    group_sizes = np.diff(group_starts, append=len(order))
    unambiguous_rows = order[group_starts[group_sizes == 1]]
    long_forms = pairs.variants[pair_indices[unambiguous_rows]]

    matches = search_sorted(short_mentions[unambiguous_rows], mentions)
    is_match = matches >= 0
    form_ids = tokens.ids.copy()
    form_ids[positions[is_match]] = long_forms[matches[is_match]]
    return form_ids


def load_shard_tokens(workspace: Workspace, shard_index: int) -> TokenStream:
    """Return a shard with its final token ids, which is the input of each service's build steps."""
    flags = workspace.output.load_array("symbol.roles")
    return TokenStream.from_shard(workspace.get_shard(shard_index), "symbols", flags)


def load_term_mentions(workspace: Workspace, shard_index: int, tokens: TokenStream) -> Mentions:
    """Return all mentions of terms in a shard: its content tokens, then the overlapping phrases.

    `tokens` is the result of `load_shard_tokens`.
    """
    positions = np.flatnonzero(tokens.has_flag(CONTENT_FLAGS))
    form_ids, starts, ends = workspace.get_shard(shard_index).load_record("overlapping_mentions", Mentions)
    term_ids = workspace.common.load_array("form.symbols")[form_ids]
    is_term = term_ids < len(load_term_counts(workspace))
    return Mentions(
        ids=np.append(tokens.ids[positions], term_ids[is_term]),
        starts=np.append(positions, starts[is_term]),
        ends=np.append(positions + 1, ends[is_term]),
    )


def load_coordination_lists(workspace: Workspace, shard_index: int) -> CoordinationLists:
    return workspace.get_shard(shard_index).load_record("series", CoordinationLists)


def load_term_counts(workspace: Workspace) -> IntArray:
    """Return the corpus frequency of each term id. Entry 0, the sentence boundary, is 0."""
    return workspace.output.load_array("term.counts")
