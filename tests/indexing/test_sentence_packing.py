"""Compare what an index stores of its documents with the build's uncompressed arrays."""

import random

import numpy as np
import pytest

from ilk.arrays import RaggedArray, sort_unique
from ilk.extraction.term_ids import load_shard_tokens, load_term_mentions
from ilk.indexing import sentence_packing
from ilk.indexing.shard_archive import restore_shard
from ilk.indexing.sharding import write_shards
from ilk.languages.base import CONTENT_FLAGS, has_any_flag
from ilk.orchestrator.build_plan import STAGES, collect_metadata, list_tasks
from ilk.parsers.document import Document
from ilk.services.topics.build import load_shard_word_counts
from ilk.services.topics.model_store import TopicModelStore
from ilk.storage.index_version import IndexVersion, write_manifest
from ilk.storage.workspace import Workspace
from ilk.text_index.sentence_store import SentenceStore
from tests.extraction.test_arbitrary_text import NAMES, SEPARATORS

WORDS = [*NAMES, "the", "car", "cars", "1961", "ann@cars.example", "it’s", "新型の車", "ｿﾆｰ", "。", "\0", "½"]


def generate_documents():
    """Return random texts, a duplicate, a text without a word, and an HTML list."""
    rng = random.Random(0)
    texts = ["".join(rng.choice(WORDS) + rng.choice(SEPARATORS) for _ in range(40)) for _ in range(20)]
    documents = [Document(str(index), text) for index, text in enumerate([*texts, texts[0], "!"])]
    return [*documents, Document("page", "<ul><li>Honda<li>Škoda<li>Kia</ul>", markup="html")]


def build_version(workspace):
    """Run every build task without deleting intermediate arrays, and open the result."""
    for stage_index, stage in enumerate(STAGES):
        for step_index, partition_index in list_tasks(stage_index, workspace):
            stage.steps[step_index].run(workspace, partition_index)
    version_name = write_manifest(workspace.output, collect_metadata(workspace))
    version = IndexVersion(workspace.output.path.rename(workspace.path / version_name))
    workspace.output = version
    return version


def locate_mentions(workspace):
    """Return the term id and the corpus-wide sentence id of every mention."""
    term_ids = []
    sentence_ids = []
    sentence_count = 0
    for shard_index in range(workspace.shard_count):
        tokens = load_shard_tokens(workspace, shard_index)
        mentions = load_term_mentions(workspace, shard_index, tokens)
        term_ids.append(mentions.ids)
        sentence_ids.append(sentence_count + tokens.sentence_indices[mentions.starts])
        sentence_count += len(tokens.boundary_positions) - 1
    return np.concatenate(term_ids), np.concatenate(sentence_ids)


@pytest.mark.parametrize("language", ["en", "de", "ja"])
def test_stored_shards_sentences_and_postings_match_the_analysis(tmp_path, monkeypatch, language):
    if language == "ja":
        pytest.importorskip("sudachipy")
    monkeypatch.setattr(sentence_packing, "SHARDS_PER_POSTINGS_PARTITION", 1)
    documents = generate_documents()
    workspace = Workspace(tmp_path / "workspace")
    write_shards(workspace, documents, {"language": language, "shard_bytes": 2500, "terms": ["the car"]})
    version = build_version(workspace)
    shards = list(workspace.iter_shards())
    assert len(shards) > 2

    for shard_index, shard in enumerate(shards):
        restored = restore_shard(version, shard_index)
        assert restored.sentence_texts == shard.load_strings("read.texts").to_list()
        assert restored.tokenized.token_ids.tolist() == shard.load_array("read.stream").tolist()
        assert restored.tokenized.surface_forms == shard.load_strings("read.surfaces").to_list()
        assert restored.tokenized.tags == shard.load_strings("read.tags").to_list()
        assert restored.tokenized.normalized_forms == shard.load_strings("read.normals").to_list()

    sentence_store = version.get_component(SentenceStore)
    token_ids = sentence_store.get_token_ids(np.arange(version.metadata["sentences"]))
    expected_token_ids = np.concatenate([shard.load_array("symbols")[1:] for shard in shards])
    assert token_ids.values.tolist() == expected_token_ids.tolist()

    term_ids = np.flatnonzero(has_any_flag(version.load_array("symbol.roles"), CONTENT_FLAGS))
    sentence_ids, term_indices = sentence_store.sample_postings(term_ids, 10_000)
    postings = RaggedArray.from_row_indices(term_indices, sentence_ids, len(term_ids))
    mention_term_ids, mention_sentence_ids = locate_mentions(workspace)
    for term_index, term_id in enumerate(term_ids):
        expected_sentence_ids = sort_unique(mention_sentence_ids[mention_term_ids == term_id])
        assert postings.get_row(term_index).tolist() == expected_sentence_ids.tolist()

    expected_counts = np.vstack([load_shard_word_counts(workspace, shard).toarray() for shard in shards])
    reversed_indices = np.arange(len(documents))[::-1]
    word_counts = version.get_component(TopicModelStore).load_word_counts(reversed_indices)
    assert np.array_equal(word_counts.toarray(), expected_counts[::-1])
