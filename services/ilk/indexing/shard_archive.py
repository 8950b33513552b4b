"""Archive each shard's analysis in the index, so that an update need not read its documents again.

The archive is a ragged array with seven compressed rows for each shard: a JSON object of its strings, its
sentence table, and the five fields of its `TokenBoundaries`. The JSON keys are part of the index format.
"""

import json

import numpy as np

from ilk.arrays import RaggedArray, lengths_to_offsets
from ilk.indexing.analyzed_shard import AnalyzedShard
from ilk.indexing.token_boundaries import TokenBoundaries, decode_tokenization, encode_tokenization
from ilk.languages.base import TokenizedText
from ilk.storage.compression import compress_values, decompress_values
from ilk.storage.index_version import IndexVersion
from ilk.storage.workspace import Workspace
from ilk.text_index.sentence_store import SentenceStore
from ilk.text_index.tokens import SentenceTable

_ROW_DTYPES = (np.uint8, np.int32, np.uint8, np.uint8, np.int32, np.int32, np.int32)
_SENTENCE_COLUMN_COUNT = 4  # the fields of `SentenceTable`, and whether the sentence is in the index


def archive_shard(workspace: Workspace, shard_index: int) -> None:
    """Save the archive rows of one shard, its document count and the size of its text."""
    shard = workspace.get_shard(shard_index)
    texts = shard.load_strings("read.texts")
    is_kept = shard.load_array("kept")
    domains = shard.load_strings("domains").to_list()
    surface_forms = shard.load_strings("read.surfaces")
    normalized_forms = shard.load_strings("read.normals").to_list()
    boundaries, residual_forms = encode_tokenization(
        texts.data, shard.load_array("read.stream"), surface_forms
    )

    strings = {
        "domains": domains,
        "lists": shard.load_json("marked_lists"),
        # The sentence store has the text of the other sentences, so only that of duplicates is archived.
        "repeats": [texts.get_string(index) for index in np.flatnonzero(~is_kept).tolist()],
        "surfaces": residual_forms,
        "tags": shard.load_strings("read.tags").to_list(),
        "normals": [
            None if normalized_form == surface_form else normalized_form
            for normalized_form, surface_form in zip(normalized_forms, surface_forms.to_list(), strict=True)
        ],
    }
    strings_json = np.frombuffer(json.dumps(strings, ensure_ascii=False).encode(errors="replace"), np.uint8)
    sentences = shard.load_record("read.sentences", SentenceTable)
    sentence_columns = np.concatenate([*sentences, is_kept], dtype=np.int32)

    rows = [compress_values(values) for values in (strings_json, sentence_columns, *boundaries)]
    row_lengths = np.array([len(row) for row in rows])
    shard.save("archive", RaggedArray(lengths_to_offsets(row_lengths), np.concatenate(rows)))
    shard.save("shard.documents", np.array([0, len(domains)]))
    shard.save("shard.bytes", np.array([len(texts.data)]))


def concatenate_archives(workspace: Workspace) -> None:
    """Concatenate the results of `archive_shard` into the build's output."""
    shards = list(workspace.iter_shards())
    workspace.output.save_concatenated("archive.values", shards)
    workspace.output.save_concatenated_offsets("archive.offsets", shards)
    workspace.output.save_concatenated("shard.bytes", shards)
    workspace.output.save_concatenated_offsets("shard.documents", shards)


def restore_shard(version: IndexVersion, shard_index: int) -> AnalyzedShard:
    """Return the analysis of a shard of `version`, exactly as the build produced it."""
    archive = version.load_record("archive", RaggedArray)
    first_row = shard_index * len(_ROW_DTYPES)
    strings_json, sentence_columns, *boundary_fields = (
        decompress_values(archive.get_row(row_index), dtype)
        for row_index, dtype in enumerate(_ROW_DTYPES, first_row)
    )
    strings = json.loads(strings_json.tobytes())
    document_indices, is_title, is_item, is_kept = sentence_columns.reshape(_SENTENCE_COLUMN_COUNT, -1)

    first_document, end_document = version.load_array("shard.documents")[shard_index : shard_index + 2]
    sentence_offsets = version.load_array("document.sentences")
    sentence_ids = np.arange(sentence_offsets[first_document], sentence_offsets[end_document])
    kept_texts = iter(version.get_component(SentenceStore).get_texts(sentence_ids))
    duplicate_texts = iter(strings["repeats"])
    texts = [next(kept_texts if is_stored else duplicate_texts) for is_stored in is_kept.tolist()]

    token_ids, surface_forms = decode_tokenization(
        TokenBoundaries(*boundary_fields), texts, strings["surfaces"]
    )
    normalized_forms = [
        surface_form if normalized_form is None else normalized_form
        for normalized_form, surface_form in zip(strings["normals"], surface_forms, strict=True)
    ]
    return AnalyzedShard(
        document_ids=version.load_strings("document_ids").get_range(first_document, end_document),
        domains=strings["domains"],
        markup_lists=strings["lists"],
        sentence_texts=texts,
        sentences=SentenceTable(document_indices, is_title > 0, is_item > 0),
        tokenized=TokenizedText(token_ids, surface_forms, strings["tags"], normalized_forms),
    )
