"""Merge the shards' vocabularies, so that each word has one id in the whole corpus."""

import numpy as np

from ilk.arrays import BoolArray, IntArray
from ilk.extraction.rare_codes import replace_rare_codes
from ilk.languages import load_language
from ilk.languages.name_normalization import hash_names
from ilk.languages.tokenization import make_id_table
from ilk.storage.array_store import ArrayStore, StringArray
from ilk.storage.global_ids import GlobalIdAssigner, hash_strings, save_string_hashes, search_sorted_bulk
from ilk.storage.workspace import RowPartitioner, Workspace
from ilk.text_index.tokens import SentenceTable, filter_sentences


def count_words(workspace: Workspace) -> int:
    """Return the number of distinct words in the corpus."""
    return len(workspace.common.load_array("word.tags"))


WORD_ROWS = RowPartitioner("words", count_words)


def save_shard_vocabulary(shard: ArrayStore) -> None:
    """Save an analyzed shard's word hashes, tag ids and counts.

    This is the per-word work of `merge_vocabularies`, done here because shards run in parallel.
    """
    save_string_hashes(shard, "read.surfaces")
    id_by_tag = make_id_table()
    tags = shard.load_strings("read.tags").to_list()
    tag_ids = np.fromiter(map(id_by_tag.__getitem__, tags), np.int32)
    word_counts = np.bincount(shard.load_array("read.stream"), minlength=len(tag_ids))
    shard.save("word_tags", tag_ids)
    shard.save("tag_names", StringArray.from_strings(list(id_by_tag)))
    shard.save("word_counts", word_counts.astype(np.int32))


def merge_vocabularies(workspace: Workspace) -> None:
    """Assign global word ids. A word's tag and normalized form come from the shard that uses it most."""
    id_assigner = GlobalIdAssigner(workspace, "read.surfaces")
    id_by_tag = make_id_table()
    word_count = len(id_assigner.hashes)
    tag_ids = np.zeros(word_count, np.int32)
    max_shard_counts = np.zeros(word_count, np.int32)
    surface_parts = []
    # Each word's index into the concatenation of normalized_parts. Index 0 is the empty string.
    normalized_indices = np.zeros(word_count, np.int32)
    normalized_parts = [StringArray.from_strings([""])]
    normalized_count = 1
    for shard in workspace.iter_shards():
        global_ids, new_local_ids = id_assigner.assign_ids(shard)
        shard.save("global_word_ids", global_ids)
        surface_parts.append(shard.load_strings("read.surfaces").take_strings(new_local_ids))

        shard_counts = shard.load_array("word_counts")
        local_ids = np.flatnonzero(shard_counts > max_shard_counts[global_ids])
        max_shard_counts[global_ids[local_ids]] = shard_counts[local_ids]
        global_tag_ids = np.array([id_by_tag[tag] for tag in shard.load_strings("tag_names").to_list()])
        tag_ids[global_ids[local_ids]] = global_tag_ids[shard.load_array("word_tags")[local_ids]]

        normalized_forms = shard.load_strings("read.normals")
        local_ids = local_ids[_mask_nonempty(normalized_forms, local_ids)]
        normalized_parts.append(normalized_forms.take_strings(local_ids))
        normalized_indices[global_ids[local_ids]] = normalized_count + np.arange(len(local_ids))
        normalized_count += len(local_ids)

    common = workspace.common
    common.save("word.surfaces", StringArray.concatenate(surface_parts))
    common.save(
        "word.normalized_forms", StringArray.concatenate(normalized_parts).take_strings(normalized_indices)
    )
    common.save("word.hashes", id_assigner.hashes)
    common.save("word.ids_by_hash", id_assigner.global_ids)
    common.save("word.tags", tag_ids)
    workspace.output.save("tag_names", StringArray.from_strings(list(id_by_tag)))


def compute_word_attributes(workspace: Workspace, rows: slice, partition: ArrayStore) -> None:
    """Save three arrays for the words in `rows`.

    word.flags has their `TokenFlag` bits. word.lowercase_ids has the id of the lowercase form, or the
    word's own id if that form is not in the corpus. word.normalized_hashes has the hash of the
    normalized form, or 0 if there is none.
    """
    common = workspace.common
    language = load_language(workspace.settings["language"])
    word_ids = np.arange(rows.start, rows.stop, dtype=np.int32)
    surfaces = common.load_strings("word.surfaces").get_range(rows.start, rows.stop)

    tag_names = workspace.output.load_strings("tag_names").to_list()
    tags = map(tag_names.__getitem__, common.load_array("word.tags")[rows].tolist())
    partition.save(
        "word.flags", np.fromiter(map(language.compute_flags, surfaces, tags, strict=True), np.int32)
    )

    lowercase_hashes = hash_strings(StringArray.from_strings(list(map(str.lower, surfaces))))
    hash_indices = search_sorted_bulk(common.load_array("word.hashes"), lowercase_hashes)
    lowercase_ids = np.where(hash_indices < 0, word_ids, common.load_array("word.ids_by_hash")[hash_indices])
    partition.save("word.lowercase_ids", lowercase_ids)

    normalized_forms = common.load_strings("word.normalized_forms")
    has_normalized_form = _mask_nonempty(normalized_forms, word_ids)
    nonempty_forms = normalized_forms.take_strings(word_ids[has_normalized_form]).to_list()
    normalized_hashes = np.zeros(len(word_ids), np.uint64)
    normalized_hashes[has_normalized_form] = hash_names(nonempty_forms)
    partition.save("word.normalized_hashes", normalized_hashes)


def concatenate_word_attributes(workspace: Workspace) -> None:
    """Concatenate the partitions that `compute_word_attributes` saved."""
    for name in ("word.flags", "word.lowercase_ids", "word.normalized_hashes"):
        workspace.common.save_concatenated(name, WORD_ROWS.get_partition_stores(workspace))


def load_unique_sentences(workspace: Workspace, shard: ArrayStore) -> tuple[IntArray, SentenceTable]:
    """Return a shard's tokens as global word ids, and its sentence table, without duplicate sentences."""
    local_ids, sentences = filter_sentences(
        shard.load_array("read.stream"),
        shard.load_record("read.sentences", SentenceTable),
        shard.load_array("kept"),
    )
    global_ids = replace_rare_codes(workspace, shard.load_array("global_word_ids"))
    return global_ids[local_ids], sentences


def _mask_nonempty(strings: StringArray, indices: IntArray) -> BoolArray:
    # Each stored string ends with a NUL byte.
    return strings.offsets[indices + 1] - strings.offsets[indices] > 1
