"""Extract and count the (feature, term) pairs of the text feature groups in one shard."""

from typing import NamedTuple

import numpy as np

from ilk.arrays import HashArray, IntArray, combine_hashes
from ilk.extraction.coordination_lists import CoordinationLists
from ilk.extraction.overlapping_terms import Mentions
from ilk.extraction.term_ids import load_coordination_lists, load_shard_tokens, load_term_mentions
from ilk.features.pair_counts import make_feature_keys, pack_pair_counts, subsample_mentions
from ilk.languages import load_language
from ilk.languages.base import CONTENT_FLAGS, TokenFlag
from ilk.services.retrieval.definition_patterns import (
    FeaturePairs,
    add_phrase_words,
    extract_definition_words,
    extract_hypernyms,
    find_definitions,
)
from ilk.services.retrieval.feature_groups import (
    AROUND,
    DEFINITIONS,
    DOCUMENTS,
    HYPERNYMS,
    LEFT,
    NEARBY,
    RIGHT,
)
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import TokenStream

MAX_WINDOW_OFFSET = 4  # in tokens, or for the NEARBY group in content words and predicates
_NAME_PLACEHOLDER = -1  # the token id of every name in a window that masks names


class Window(NamedTuple):
    """An n-gram around a mention, as inclusive token offsets. The mention, at offset 0, is left out."""

    first_offset: int
    last_offset: int
    masks_names: bool = False  # whether all names in it count as the same token


WINDOWS_BY_GROUP = {
    LEFT: [Window(-1, 0), Window(-2, 0), Window(-3, 0, masks_names=True)],
    RIGHT: [Window(0, 1), Window(0, 2), Window(0, 3, masks_names=True), Window(0, 4, masks_names=True)],
    AROUND: [
        Window(-1, 1),
        Window(-2, 1, masks_names=True),
        Window(-1, 2, masks_names=True),
        Window(-2, 2, masks_names=True),
    ],
}


def _gather_neighbors(token_ids: IntArray, mentions: Mentions) -> dict[int, IntArray]:
    """Return the token id at each nonzero offset from the mentions, or 0 from the sentence boundary on."""
    neighbors = {}
    for direction, edge_positions in ((-1, mentions.starts), (1, mentions.ends - 1)):
        is_in_sentence = np.ones(len(edge_positions), bool)
        for distance in range(1, MAX_WINDOW_OFFSET + 1):
            offset = direction * distance
            neighbors[offset] = token_ids.take(edge_positions + offset, mode="clip") * is_in_sentence
            is_in_sentence = neighbors[offset] != 0
    return neighbors


def _hash_window(neighbors: dict[int, IntArray], window: Window, window_index: int) -> HashArray:
    """Return each mention's feature key. `window_index` seeds the hash, to keep a group's windows apart."""
    hashes = np.array(window_index << 32, np.uint64)
    for offset in range(window.first_offset, window.last_offset + 1):
        if offset != 0:
            hashes = combine_hashes(hashes, neighbors[offset])
    return make_feature_keys(hashes)


def _extract_window_pairs(tokens: TokenStream, mentions: Mentions) -> dict[str, FeaturePairs]:
    """Return the pairs of the n-gram groups, by group name."""
    is_name = tokens.has_flag(TokenFlag.NAME) & ~tokens.has_flag(TokenFlag.COMMON)
    neighbors = _gather_neighbors(tokens.ids, mentions)
    masked_neighbors = _gather_neighbors(np.where(is_name, _NAME_PLACEHOLDER, tokens.ids), mentions)
    pairs_by_group = {}
    for group, windows in WINDOWS_BY_GROUP.items():
        features = [
            _hash_window(masked_neighbors if window.masks_names else neighbors, window, window_index)
            for window_index, window in enumerate(windows)
        ]
        pairs_by_group[group.name] = FeaturePairs(
            np.concatenate(features), np.tile(mentions.ids, len(windows))
        )
    return pairs_by_group


def _extract_nearby_pairs(tokens: TokenStream, mentions: Mentions) -> FeaturePairs:
    """Pair each mention with the content words and predicates near it in its sentence."""
    is_word = tokens.has_flag(CONTENT_FLAGS | TokenFlag.PREDICATE)
    # Sentence boundaries stay in as zeros, at which a window ends.
    is_kept = is_word | (tokens.ids == 0)
    kept_counts = np.cumulative_sum(is_kept, include_initial=True)
    word_mentions = Mentions(mentions.ids, kept_counts[mentions.starts], kept_counts[mentions.ends])
    neighbors = _gather_neighbors(tokens.ids[is_kept], word_mentions)
    features = np.concatenate(list(neighbors.values()))
    terms = np.tile(mentions.ids, len(neighbors))
    return FeaturePairs(features[features != 0], terms[features != 0])


def _extract_definition_pairs(
    workspace: Workspace, tokens: TokenStream, coordination_lists: CoordinationLists
) -> dict[str, FeaturePairs]:
    """Return the pairs of the definition and hypernym groups, by group name."""
    is_cased = load_language(workspace.settings["language"]).is_cased
    is_noun = workspace.output.load_array("symbol.is_noun")
    token_flags = workspace.output.load_array("symbol.roles")
    phrase_ends = workspace.common.load_array("symbol.ends")
    definitions = find_definitions(tokens)
    word_pairs = extract_definition_words(tokens, definitions)
    hypernym_pairs = extract_hypernyms(tokens, definitions, coordination_lists, is_noun, is_cased)
    return {
        DEFINITIONS.name: add_phrase_words(word_pairs, phrase_ends, token_flags),
        HYPERNYMS.name: add_phrase_words(hypernym_pairs, phrase_ends, token_flags),
    }


def count_contexts(workspace: Workspace, shard_index: int) -> None:
    """Save the packed pair counts of each text feature group in the shard, under the group's name."""
    tokens = load_shard_tokens(workspace, shard_index)
    all_mentions = load_term_mentions(workspace, shard_index, tokens)
    is_sampled = subsample_mentions(workspace, shard_index, all_mentions.ids)
    mentions = Mentions(*(column[is_sampled] for column in all_mentions))
    first_document = workspace.common.load_array("first_documents")[shard_index]
    documents = tokens.document_indices[mentions.starts] + first_document

    pairs_by_group = {
        **_extract_window_pairs(tokens, mentions),
        **_extract_definition_pairs(workspace, tokens, load_coordination_lists(workspace, shard_index)),
        NEARBY.name: _extract_nearby_pairs(tokens, mentions),
        DOCUMENTS.name: FeaturePairs(documents, mentions.ids),
    }
    for group_name, (features, terms) in pairs_by_group.items():
        workspace.get_shard(shard_index).save(group_name, pack_pair_counts(features, terms))
