"""The only build step that analyzes text: it parses a shard's documents, splits sentences and tokenizes."""

import re
from typing import Any

import numpy as np

from ilk.extraction.vocabulary import save_shard_vocabulary
from ilk.indexing.analyzed_shard import AnalyzedShard, MarkupListRow, tokenize_sentences
from ilk.indexing.sharding import load_shard_documents
from ilk.indexing.updates import load_reused_shard
from ilk.languages import load_language
from ilk.storage.array_store import ArrayStore
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import SentenceTable

_REPLY_PREFIX = re.compile(r"^(?:(?:re|fwd?): *)+", re.IGNORECASE)  # of an email subject


def analyze_shard(workspace: Workspace, shard_index: int) -> None:
    """Analyze a shard. The first shards of an update are restored from the base version instead."""
    shard = workspace.get_shard(shard_index)
    reused_shard_count = workspace.settings["carried"]
    if shard_index < reused_shard_count:
        load_reused_shard(workspace, shard_index).save(shard)
        save_shard_vocabulary(shard)
    else:
        analyze_documents(shard, workspace.settings)


def analyze_documents(shard: ArrayStore, settings: dict[str, Any]) -> None:
    """Analyze the documents of `shard`, and save the `AnalyzedShard` and its vocabulary there.

    `settings` needs only the build's options and the language, so this can run before sharding has ended.
    """
    language = load_language(settings["language"])
    documents = load_shard_documents(shard)
    texts: list[str] = []
    markup_lists: list[MarkupListRow] = []
    sentence_counts = []  # of each document
    title_indices = []  # into `texts`
    item_indices = []  # into `texts`
    for document_index, document in enumerate(documents):
        parsed = document.parse()
        first_sentence_index = len(texts)
        title = _REPLY_PREFIX.sub("", " ".join(parsed.title.split()))
        if title:
            title_indices.append(len(texts))
            texts.append(title)
        for line_index, line in enumerate(parsed.lines):
            if line_index in parsed.item_line_indices:
                item_indices.append(len(texts))
                texts.append(line)
            else:
                texts.extend(language.split_sentences(line))
        sentence_counts.append(len(texts) - first_sentence_index)
        markup_lists.extend((document_index, *markup_list) for markup_list in parsed.lists)

    sentences = SentenceTable(
        documents=np.repeat(np.arange(len(documents), dtype=np.int32), sentence_counts),
        is_title=np.zeros(len(texts), bool),
        is_item=np.zeros(len(texts), bool),
    )
    sentences.is_title[title_indices] = True
    sentences.is_item[item_indices] = True
    analyzed = AnalyzedShard(
        document_ids=[document.id for document in documents],
        domains=[document.get_domain() for document in documents],
        markup_lists=markup_lists,
        sentence_texts=texts,
        sentences=sentences,
        tokenized=tokenize_sentences(texts, settings),
    )
    analyzed.save(shard)
    save_shard_vocabulary(shard)
