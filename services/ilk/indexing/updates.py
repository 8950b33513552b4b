"""Incremental updates: a build that reuses the analyzed shards of a base version.

Only the added documents are analyzed, unless the base version has another ANALYZER_VERSION: then its archived
sentences are tokenized again. Every later stage runs on all shards, as in a full build.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import reduce
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ilk.errors import InvalidRequestError, NotFoundError
from ilk.indexing.analyzed_shard import AnalyzedShard, tokenize_sentences
from ilk.indexing.shard_archive import restore_shard
from ilk.indexing.sharding import (
    ShardingProgress,
    drop_unset_options,
    get_shard_bytes,
    save_settings,
    save_shard_documents,
)
from ilk.languages import ANALYZER_VERSION
from ilk.parsers.document import Document
from ilk.storage.index_directory import FULL_BUILD, Lineage
from ilk.storage.index_version import IndexVersion
from ilk.storage.workspace import Workspace

IMMUTABLE_OPTIONS = ("language", "spacy", "terms")  # the archived analysis already depends on them
MAX_QUOTED_IDS = 5  # in an error message
MAX_QUOTED_ID_LENGTH = 80


class IndexUpdate(NamedTuple):
    """An update keeps the current documents, except `removed_ids` and those that added documents replace."""

    removed_ids: Collection[str] = ()

    @classmethod
    def from_options(cls, has_inputs: bool, add: bool, removed_ids: Collection[str]) -> IndexUpdate | None:
        """Return the update that the user's options request, or None if they request a full build."""
        if not has_inputs and (add or not removed_ids):
            raise InvalidRequestError("Give the documents to index.")
        if has_inputs and removed_ids and not add:
            raise InvalidRequestError("To both add and remove documents, give --add too.")
        return cls(removed_ids) if add or removed_ids else None


class _BaseShard(NamedTuple):
    """A shard of the base version that an update reuses. It is stored as a JSON list, in field order."""

    shard_index: int
    dropped_indices: list[int]  # of its documents that are removed or replaced


def _merge_options(base_version: IndexVersion, options: dict[str, Any]) -> dict[str, Any]:
    """Return the options of `base_version` overridden by `options`, if that version can be updated so."""
    stored_options = json.loads(base_version.load_strings("options").get_string(0))
    new_options = drop_unset_options(options)
    for name in IMMUTABLE_OPTIONS:
        if name in new_options and new_options[name] != stored_options.get(name):
            raise InvalidRequestError(
                f"An update cannot change --{name}. Build the whole index again for that."
            )
    return stored_options | new_options


def _iter_shard_document_ids(version: IndexVersion) -> Iterator[list[str]]:
    """Yield the document ids of each shard of `version`."""
    document_ids = version.load_strings("document_ids")
    for start, end in pairwise(version.load_array("shard.documents").tolist()):
        yield document_ids.get_range(start, end)


def _check_ids_exist(version: IndexVersion, removed_ids: Collection[str]) -> None:
    if not removed_ids:
        return
    unknown_ids = dict.fromkeys(removed_ids)  # an ordered set
    for document_id in chain.from_iterable(_iter_shard_document_ids(version)):
        unknown_ids.pop(document_id, None)
    if unknown_ids:
        first_ids = list(unknown_ids)[:MAX_QUOTED_IDS]
        quoted_ids = ", ".join(f'"{document_id[:MAX_QUOTED_ID_LENGTH]}"' for document_id in first_ids)
        raise NotFoundError(
            f"Nothing was changed: {len(unknown_ids):,} id(s) to remove are not in the index: {quoted_ids}."
        )


def _group_base_shards(
    base_version: IndexVersion, dropped_ids: set[str], shard_bytes: int
) -> tuple[list[list[_BaseShard]], int]:
    """Return the base shards to merge into each reused shard, and the number of documents that they keep.

    Small shards are merged up to `shard_bytes`, so that many small updates do not accumulate many shards.
    """
    groups: list[list[_BaseShard]] = []
    group_bytes = 0
    kept_count = 0
    for shard_index, document_ids in enumerate(_iter_shard_document_ids(base_version)):
        is_kept = np.array([document_id not in dropped_ids for document_id in document_ids])
        if not is_kept.any():
            continue
        estimated_bytes = base_version.load_array("shard.bytes")[shard_index] * is_kept.mean()
        if not groups or group_bytes + estimated_bytes > shard_bytes:
            groups.append([])
            group_bytes = 0
        groups[-1].append(_BaseShard(shard_index, np.flatnonzero(~is_kept).tolist()))
        group_bytes += estimated_bytes
        kept_count += int(is_kept.sum())
    return groups, kept_count


def write_update_shards(
    workspace: Workspace,
    base_version: IndexVersion,
    added_documents: Iterable[Document],
    removed_ids: Collection[str],
    options: dict[str, Any],
    on_shard: Callable[[ShardingProgress], None] = lambda progress: None,
) -> None:
    """Prepare `workspace` for an update, as `write_shards` does for a full build.

    The first shards hold references to shards of `base_version`, and the rest hold `added_documents`.
    """
    options = _merge_options(base_version, options)
    _check_ids_exist(base_version, removed_ids)
    dropped_ids = set(removed_ids)

    def iter_added_documents() -> Iterator[Document]:
        for document in added_documents:
            dropped_ids.add(document.id)  # it replaces any document with the same id
            yield document

    # The new shards come last, but the number of reused shards is known only once all added ids are read.
    staging = Workspace(workspace.path / "added")
    added = save_shard_documents(staging, iter_added_documents(), options, on_shard)
    groups, kept_count = _group_base_shards(base_version, dropped_ids, get_shard_bytes(options))
    for shard_index, group in enumerate(groups):
        reference = {"version": str(base_version.path.absolute()), "shards": group}
        workspace.get_shard(shard_index).save_json("earlier", reference)
    for staged_index in range(added.shard_count):
        staging.get_shard(staged_index).path.rename(workspace.get_shard(len(groups) + staged_index).path)

    save_settings(
        workspace,
        options,
        shard_count=len(groups) + added.shard_count,
        document_count=kept_count + added.document_count,
        reused_shard_count=len(groups),
    )
    workspace.common.save_json("lineage", Lineage(base_version.name, erases_history=bool(removed_ids)))


def load_lineage(workspace: Workspace) -> Lineage:
    is_update = workspace.common.get_json_path("lineage").exists()
    return Lineage(*workspace.common.load_json("lineage")) if is_update else FULL_BUILD


def load_reused_shard(workspace: Workspace, shard_index: int) -> AnalyzedShard:
    """Restore the base shards that a reused shard refers to, and merge them without the dropped documents."""
    reference = workspace.get_shard(shard_index).load_json("earlier")
    base_version = IndexVersion(Path(reference["version"]))
    base_shards = []
    for base_shard_index, dropped_indices in reference["shards"]:
        analyzed = restore_shard(base_version, base_shard_index)
        if dropped_indices:
            is_dropped = np.isin(np.arange(len(analyzed.document_ids)), dropped_indices)
            analyzed = analyzed.filter_documents(~is_dropped)
        base_shards.append(analyzed)
    merged = reduce(AnalyzedShard.concatenate, base_shards)
    if base_version.metadata["analyser"] == ANALYZER_VERSION:
        return merged
    return merged._replace(tokenized=tokenize_sentences(merged.sentence_texts, workspace.settings))
