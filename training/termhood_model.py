"""Train the termhood model on the annotated corpora in a directory.

    python -m training.termhood_model CORPORA_DIRECTORY [--output FILE]

A candidate span is positive if it is a whole annotated mention, of any type. The ranker's features depend on
this model, so train the ranker afterwards.
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from ilk.arrays import BoolArray, FloatArray, expand_ranges
from ilk.extraction.overlapping_terms import score_spans
from ilk.extraction.span_features import WORD_SLOTS, SpanFeatures, compute_span_features, gather_slot
from ilk.extraction.termhood_model import MODEL_FILE, TermhoodModel, save_termhood_model
from ilk.indexing.sharding import write_shards
from ilk.languages.name_normalization import normalize_name
from ilk.orchestrator.build_plan import STAGES, list_tasks
from ilk.parsers.document import Document
from ilk.storage.workspace import Workspace
from ilk.text_index.tokens import TokenStream
from training.annotated_corpora import AnnotatedDocument, find_annotated_corpora, load_annotated_documents
from training.provenance import describe_provenance

TRAINING_COMMAND = "python -m training.termhood_model CORPORA_DIRECTORY"
EXAMPLES_PER_CORPUS = 70_000  # the same for each, so that no domain dominates
SHARD_BYTES = 10_000_000  # a corpus of a quarter of this is one shard, about as large as a scored partition
HIDDEN_COUNT = 32
EPOCH_COUNT = 8
BATCH_SIZE = 512
LEARNING_RATE = 0.003
L2_PENALTY = 0.03  # strong, because the model must transfer to other domains


def _run_stages_before_scoring(workspace: Workspace) -> None:
    for stage_index, stage in enumerate(STAGES):
        if any(step.run is score_spans for step in stage.steps):
            return
        for step_index, partition_index in list_tasks(stage_index, workspace):
            if not stage.steps[step_index].slack_stages:  # no background step is needed
                stage.steps[step_index].run(workspace, partition_index)


def _label_spans(
    features: SpanFeatures, tokens: TokenStream, word_keys: list[str], documents: list[AnnotatedDocument]
) -> BoolArray:
    """Return whether each span spells a mention of its document, and lies inside no longer one that does.

    `word_keys` has the normalized text of each word id, and `documents` are those of the shard.
    """
    keys_by_document = [{normalize_name(name) for name, _ in document.mentions} for document in documents]
    token_keys = [word_keys[word_id] for word_id in tokens.ids.tolist()]
    document_indices = tokens.document_indices.tolist()
    starts, ends, _ = features.spans
    is_match = np.array(
        [
            "".join(token_keys[start:end]) in keys_by_document[document_indices[start]]
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
        ]
    )
    lengths = ends - starts
    positions, match_indices = expand_ranges(starts[is_match], ends[is_match])
    longest_match_lengths = np.zeros(len(tokens.ids), np.int64)
    np.maximum.at(longest_match_lengths, positions, lengths[is_match][match_indices])
    return is_match & (lengths >= longest_match_lengths[starts])


def generate_labeled_shards(path: Path) -> Iterator[tuple[SpanFeatures, BoolArray]]:
    """Yield the candidate spans of each shard of the annotated corpus at `path`, with their labels."""
    documents = load_annotated_documents(path)
    with tempfile.TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory))
        inputs = (Document(str(index), document.text) for index, document in enumerate(documents))
        write_shards(workspace, inputs, {"shard_bytes": SHARD_BYTES})
        _run_stages_before_scoring(workspace)
        word_keys = list(map(normalize_name, workspace.common.load_strings("word.surfaces").to_list()))
        for shard in workspace.iter_shards():
            tokens = TokenStream.from_shard(shard, "words", workspace.common.load_array("word.flags"))
            features = compute_span_features(workspace, tokens.ids)
            shard_documents = [
                documents[int(index)] for index in shard.load_strings("document_ids").to_list()
            ]
            yield features, _label_spans(features, tokens, word_keys, shard_documents)


def _sample_examples(
    shards: list[tuple[SpanFeatures, BoolArray]], rng: np.random.Generator
) -> Iterator[tuple[FloatArray, BoolArray]]:
    """Yield (inputs, labels) for each shard of a corpus. The inputs are the span's, then each slot's."""
    span_count = sum(len(labels) for _, labels in shards)
    for features, labels in shards:
        rows = rng.integers(len(labels), size=EXAMPLES_PER_CORPUS * len(labels) // span_count)
        starts = features.spans.starts[rows]
        ends = features.spans.ends[rows]
        slots = [
            gather_slot(features.word_values, features.word_rows, starts, ends, slot) for slot in WORD_SLOTS
        ]
        yield np.hstack([features.span_values[rows], *slots]), labels[rows]


def train_termhood_model(corpus_files: Sequence[Path]) -> TermhoodModel:
    rng = np.random.default_rng(0)
    examples = []
    for path in corpus_files:
        shards = list(generate_labeled_shards(path))
        examples += _sample_examples(shards, rng)
    inputs, labels = map(np.concatenate, zip(*examples, strict=True))

    network = MLPClassifier(
        [HIDDEN_COUNT],
        alpha=L2_PENALTY,
        batch_size=min(BATCH_SIZE, len(labels)),
        learning_rate_init=LEARNING_RATE,
        max_iter=EPOCH_COUNT,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the epochs are fixed
        network.fit(inputs, labels)

    features, _ = shards[0]
    span_weights, word_weights = np.split(network.coefs_[0], [len(features.span_feature_names)])
    return TermhoodModel(
        span_feature_names=features.span_feature_names,
        word_feature_names=features.word_feature_names,
        span_weights=span_weights,
        word_weights=word_weights.reshape(len(WORD_SLOTS), -1, HIDDEN_COUNT),
        hidden_bias=network.intercepts_[0],
        output_weights=network.coefs_[1][:, 0],
        output_bias=float(network.intercepts_[1][0]),
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", metavar="CORPORA_DIRECTORY", type=Path)
    parser.add_argument(
        "--output", metavar="FILE", type=Path, default=MODEL_FILE, help="by default the shipped model"
    )
    options = parser.parse_args(arguments)
    corpus_files = find_annotated_corpora(options.corpora)
    if not corpus_files:
        parser.error(f"{options.corpora} contains no annotated corpus")
    with threadpool_limits(1):  # so that the result does not depend on the core count
        model = train_termhood_model(corpus_files)
    save_termhood_model(options.output, model, describe_provenance(TRAINING_COMMAND, corpus_files, []))


if __name__ == "__main__":
    main()
