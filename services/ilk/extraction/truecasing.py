"""Truecasing: lowercase the words that are capitalized only because of their position."""

import numpy as np

from ilk.arrays import BoolArray, IntArray, pack_pairs, search_sorted, sort_unique
from ilk.extraction.context_counts import ContextType, mask_reliable_case
from ilk.languages import load_language
from ilk.languages.base import TokenFlag, has_any_flag
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import TokenStream

# One document's usage cannot override the corpus where the lowercase form is this much more frequent.
MAX_LOWERCASE_RATIO = 50.0


def truecase_tokens(workspace: Workspace, tokens: TokenStream) -> IntArray:
    """Return `tokens.ids` with positional capitals replaced by the ids of their lowercase forms.

    A word stays capitalized if it forms a known name bigram with either neighbor.
    """
    ids = tokens.ids
    if not load_language(workspace.settings["language"]).is_cased:
        return ids
    lowercase_ids = workspace.common.load_array("word.lowercase_ids")[ids]
    has_reliable_case = mask_reliable_case(tokens)
    is_ambiguous = (lowercase_ids != ids) & ~has_reliable_case & ~tokens.has_flag(TokenFlag.VERSION)
    positions = np.flatnonzero(is_ambiguous)

    prefers_lowercase = _predict_lowercase(
        workspace, tokens, positions, lowercase_ids[positions], has_reliable_case
    )
    name_bigrams = workspace.common.load_array("name_bigrams")
    starts_name_bigram = _contains_pairs(name_bigrams, ids[positions], ids[positions + 1])
    ends_name_bigram = _contains_pairs(name_bigrams, ids[positions - 1], ids[positions])
    is_name = has_any_flag(tokens.flags[positions], TokenFlag.NAME)
    stays_capitalized = is_name & (~prefers_lowercase | starts_name_bigram | ends_name_bigram)

    changed_positions = positions[~stays_capitalized]
    truecased_ids = ids.copy()
    truecased_ids[changed_positions] = lowercase_ids[changed_positions]
    return truecased_ids


def _predict_lowercase(
    workspace: Workspace,
    tokens: TokenStream,
    positions: IntArray,
    lowercase_ids: IntArray,
    has_reliable_case: BoolArray,
) -> BoolArray:
    """Return whether the token at each of `positions` is more likely the word in `lowercase_ids`.

    The document decides if it uses only one of the two forms elsewhere. Otherwise the corpus counts do.
    """
    capitalized_ids = tokens.ids[positions]
    # A lowercase word is informative at any position.
    is_informative = (has_reliable_case & tokens.has_flag(TokenFlag.NAME)) | tokens.has_flag(TokenFlag.COMMON)
    document_words = sort_unique(
        pack_pairs(tokens.document_indices[is_informative], tokens.ids[is_informative])
    )
    documents = tokens.document_indices[positions]
    document_has_capitalized = _contains_pairs(document_words, documents, capitalized_ids)
    document_has_lowercase = _contains_pairs(document_words, documents, lowercase_ids)

    reliable_counts = workspace.common.load_array("word.context_counts")[:, ContextType.RELIABLE_CASE]
    capitalized_counts = reliable_counts[capitalized_ids]
    lowercase_counts = reliable_counts[lowercase_ids]
    is_function_word = has_any_flag(
        workspace.common.load_array("word.flags")[lowercase_ids], TokenFlag.FUNCTION
    )
    corpus_prefers_lowercase = (
        lowercase_counts + is_function_word > capitalized_counts
    )  # function words win ties

    document_decides = document_has_capitalized != document_has_lowercase
    document_decides &= lowercase_counts < MAX_LOWERCASE_RATIO * (capitalized_counts + 1)
    return np.where(document_decides, document_has_lowercase, corpus_prefers_lowercase)


def _contains_pairs(sorted_keys: IntArray, first: IntArray, second: IntArray) -> BoolArray:
    return search_sorted(sorted_keys, pack_pairs(first, second)) >= 0
