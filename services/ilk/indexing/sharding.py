"""Split a stream of documents into shards, and save the build's settings.

Shard boundaries depend on the input alone, so the index does not depend on the number of workers.
"""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, chain
from typing import Any, NamedTuple

from ilk.errors import InputError, InvalidRequestError
from ilk.extraction.user_dictionary import MAX_USER_TERMS
from ilk.languages import detect_language, load_language
from ilk.languages.spacy_tagger import load_spacy_pipeline
from ilk.parsers.document import Document
from ilk.readers.context import MAX_NAME_LENGTH
from ilk.storage.array_store import ArrayStore, StringArray
from ilk.storage.workspace import Workspace

MIN_TOPICS = 2
MAX_TOPICS = 1000

DEFAULT_SHARD_BYTES = 2_000_000
FINAL_SHARD_COUNT = 4  # the end of the input is split into smaller shards, so that workers finish together
HTML_BYTES_PER_TEXT_BYTE = 4  # this much HTML takes as long to analyze as one byte of plain text

# The language is detected from the start of some documents of each of the first shards.
SAMPLED_SHARD_COUNT = 100
TEXT_SAMPLES_PER_SHARD = 50
HTML_SAMPLES_PER_SHARD = 10  # fewer, because their markup has to be stripped
CHARACTERS_PER_SAMPLE = 400


class ShardingProgress(NamedTuple):
    """The totals of the shards written so far."""

    shard_count: int = 0
    document_count: int = 0
    text_sample: str = ""  # for language detection


def validate_options(options: dict[str, Any]) -> None:
    """Raise an `IlkError` for invalid build `options`, so that a build fails before it reads its input."""
    if options.get("language"):
        load_language(options["language"])
    topic_count = options.get("topics")
    if topic_count is not None and not MIN_TOPICS <= topic_count <= MAX_TOPICS:
        raise InvalidRequestError(
            f"The number of topics must be from {MIN_TOPICS} to {MAX_TOPICS}, not {topic_count}."
        )
    terms = options.get("terms") or ()
    are_terms_valid = all(isinstance(term, str) and len(term) <= MAX_NAME_LENGTH for term in terms)
    if len(terms) > MAX_USER_TERMS or not are_terms_valid:
        raise InvalidRequestError(
            f"Give up to {MAX_USER_TERMS:,} terms, each of up to {MAX_NAME_LENGTH} characters."
        )
    if options.get("spacy"):
        load_spacy_pipeline(options["spacy"])


def get_shard_bytes(options: dict[str, Any]) -> int:
    return options.get("shard_bytes") or DEFAULT_SHARD_BYTES


def drop_unset_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value}


def _estimate_size(document: Document) -> int:
    """Return the cost of analyzing `document`, in bytes of plain text."""
    byte_count = len(document.text.encode(errors="replace"))
    if document.markup == "html":
        byte_count //= HTML_BYTES_PER_TEXT_BYTE
    return byte_count + len(document.title)


def _group_documents(documents: Iterable[Document], shard_bytes: int) -> Iterator[list[Document]]:
    """Yield the documents of each shard, skipping blank documents."""
    queue: deque[tuple[Document, int]] = deque()
    queued_bytes = 0

    def pop_documents(min_bytes: float) -> list[Document]:
        nonlocal queued_bytes
        remaining_bytes = queued_bytes - min_bytes
        group = []
        while queue and queued_bytes > remaining_bytes:
            document, size = queue.popleft()
            group.append(document)
            queued_bytes -= size
        return group

    for document in documents:
        if document.text.strip() or document.title.strip():
            size = _estimate_size(document)
            queue.append((document, size))
            queued_bytes += size
            # About one shard's worth stays queued, in case it turns out to be the end of the input.
            while queued_bytes >= 2 * shard_bytes:
                yield pop_documents(shard_bytes)
    final_shard_bytes = max(queued_bytes, shard_bytes) / FINAL_SHARD_COUNT
    while queue:
        yield pop_documents(final_shard_bytes)


def _sample_text(documents: list[Document]) -> str:
    max_samples = HTML_SAMPLES_PER_SHARD if documents[0].markup == "html" else TEXT_SAMPLES_PER_SHARD
    stride = len(documents) // max_samples + 1
    return "".join(document.sample_text(CHARACTERS_PER_SAMPLE) for document in documents[::stride])


def save_shard_documents(
    workspace: Workspace,
    documents: Iterable[Document],
    options: dict[str, Any],
    on_shard: Callable[[ShardingProgress], None],
) -> ShardingProgress:
    """Validate `options`, save `documents` in shards, and return the totals. `on_shard` follows each save."""
    validate_options(options)
    progress = ShardingProgress()
    for shard_index, group in enumerate(_group_documents(documents, get_shard_bytes(options))):
        document_fields = list(chain.from_iterable(group))
        workspace.get_shard(shard_index).save("input", StringArray.from_strings(document_fields))
        text_sample = _sample_text(group) if shard_index < SAMPLED_SHARD_COUNT else ""
        progress = ShardingProgress(
            shard_count=shard_index + 1,
            document_count=progress.document_count + len(group),
            text_sample=progress.text_sample + text_sample,
        )
        on_shard(progress)
    return progress


def load_shard_documents(shard: ArrayStore) -> list[Document]:
    document_fields = shard.load_strings("input").to_list()
    return [Document(*fields) for fields in batched(document_fields, len(Document._fields), strict=True)]


def save_settings(
    workspace: Workspace,
    options: dict[str, Any],
    shard_count: int,
    document_count: int,
    reused_shard_count: int = 0,
) -> None:
    """Save `workspace.settings`. The first `reused_shard_count` shards come from an update's base version."""
    if not document_count:
        raise InputError("The corpus is empty: it holds no text.")
    load_language(options["language"])  # fails here, and not in a worker, if a dependency is missing
    sizes = {"shards": shard_count, "documents": document_count, "carried": reused_shard_count}
    workspace.common.save_json("settings", options | sizes)
    # Updates read the options from the index. They are an array and not part of the manifest, which every
    # query reads, because the user dictionary can be large.
    options_json = json.dumps(drop_unset_options(options), sort_keys=True)
    workspace.output.save("options", StringArray.from_strings([options_json]))


def write_shards(
    workspace: Workspace,
    documents: Iterable[Document],
    options: dict[str, Any],
    on_shard: Callable[[ShardingProgress], None] = lambda progress: None,
) -> None:
    """Prepare `workspace` for a full build: save `documents` in shards, and then the settings."""
    totals = save_shard_documents(workspace, documents, options, on_shard)
    language = options.get("language") or detect_language(totals.text_sample)
    save_settings(workspace, options | {"language": language}, totals.shard_count, totals.document_count)
