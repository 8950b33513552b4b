"""Tell names from opaque identifiers among codes such as LY294002: a name recurs in the corpus.

The analyzers keep every code as a token, because a shard cannot know its corpus frequency, and an update
can change that. The rare ones become ID_PLACEHOLDER once duplicate sentences are known.
"""

import numpy as np

from ilk.arrays import BoolArray, IntArray, search_sorted
from ilk.languages.base import ID_PLACEHOLDER, USER_TERM_TAG, TokenizedText
from ilk.languages.name_patterns import is_code
from ilk.languages.tokenization import compute_word_shape
from ilk.storage.array_store import ArrayStore
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import SentenceTable, filter_sentences

MIN_CODE_COUNT = 2  # occurrences outside duplicate sentences


def mask_codes(surface_forms: list[str], tags: list[str]) -> BoolArray:
    """Return whether each word is a code that is not in the user dictionary."""
    is_code_word = np.fromiter(map(is_code, surface_forms), bool, len(surface_forms))
    for word_id in np.flatnonzero(is_code_word).tolist():
        is_code_word[word_id] = tags[word_id] != USER_TERM_TAG
    return is_code_word


def add_placeholder(text: TokenizedText) -> TokenizedText:
    """Return `text` with ID_PLACEHOLDER in its vocabulary, so that it has a word id to replace codes with."""
    if ID_PLACEHOLDER in text.surface_forms:
        return text
    return text._replace(
        surface_forms=[*text.surface_forms, ID_PLACEHOLDER],
        tags=[*text.tags, compute_word_shape(ID_PLACEHOLDER)],
        normalized_forms=[*text.normalized_forms, ""],
    )


def save_code_ids(shard: ArrayStore, text: TokenizedText) -> None:
    """Save the local word ids of the codes and of the placeholder. `text` is from `add_placeholder`."""
    shard.save("code_ids", np.flatnonzero(mask_codes(text.surface_forms, text.tags)))
    shard.save("placeholder_id", np.array([text.surface_forms.index(ID_PLACEHOLDER)]))


def find_rare_codes(workspace: Workspace) -> None:
    """Save the global word ids of the codes with a count below MIN_CODE_COUNT, and of ID_PLACEHOLDER."""
    occurrences = np.concatenate([_collect_code_occurrences(shard) for shard in workspace.iter_shards()])
    code_ids, counts = np.unique(occurrences, return_counts=True)
    workspace.common.save("rare_code_ids", code_ids[counts < MIN_CODE_COUNT])
    first_shard = workspace.get_shard(0)
    placeholder_id = first_shard.load_array("global_word_ids")[first_shard.load_array("placeholder_id")]
    workspace.common.save("placeholder_id", placeholder_id)


def _collect_code_occurrences(shard: ArrayStore) -> IntArray:
    """Return the global word id of each occurrence of a code in `shard`, outside duplicate sentences."""
    code_ids = shard.load_array("code_ids")
    if not len(code_ids):
        return np.zeros(0, np.int32)
    sentences = shard.load_record("read.sentences", SentenceTable)
    local_ids, _ = filter_sentences(shard.load_array("read.stream"), sentences, shard.load_array("kept"))
    return shard.load_array("global_word_ids")[local_ids[np.isin(local_ids, code_ids)]]


def replace_rare_codes(workspace: Workspace, word_ids: IntArray) -> IntArray:
    """Return the global `word_ids` with the id of ID_PLACEHOLDER for each rare code."""
    is_rare = search_sorted(workspace.common.load_array("rare_code_ids"), word_ids) >= 0
    return np.where(is_rare, workspace.common.load_array("placeholder_id"), word_ids)
