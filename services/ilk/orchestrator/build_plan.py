"""The stages of a build, in order. A local pool and the queue both run them, and get the same index.

A stage has steps that may run at the same time, and a step has one task for each of its partitions.
"""

from typing import Any

from ilk.extraction.term_ids import load_term_counts
from ilk.indexing import sentence_packing, shard_archive, stages
from ilk.languages import ANALYZER_VERSION
from ilk.services.classes import build as classes_build
from ilk.services.retrieval import build as retrieval_build
from ilk.services.topics import build as topics_build
from ilk.storage.workspace import (
    Stage,
    Step,
    Workspace,
    add_background_steps,
    make_shard_step,
    make_single_step,
)

_COUNT_STEPS = [
    *retrieval_build.COUNT_STEPS,
    make_shard_step(sentence_packing.pack_sentences),
    *classes_build.COUNT_STEPS,
    *topics_build.COUNTING_STEPS,
]
_REDUCE_STEPS = [
    *retrieval_build.MATRIX_STEPS,
    *classes_build.REDUCE_STEPS,
    *topics_build.INITIALIZATION_STEPS,
    Step(sentence_packing.pack_postings, sentence_packing.count_postings_partitions),
]
_SERVICE_STAGES = [
    *add_background_steps(
        retrieval_build.LEXICAL_STEPS,
        [
            Stage("Counting contexts", _COUNT_STEPS, obsolete_arrays=["forms"]),
            *classes_build.STAGES,
            Stage(
                "Weighing contexts",
                _REDUCE_STEPS,
                obsolete_arrays=[*retrieval_build.OBSOLETE_ARRAYS, "postings"],
            ),
        ],
    ),
    *add_background_steps(
        [
            *classes_build.EMBEDDING_STEPS,
            *retrieval_build.EMBEDDING_STEPS,
            make_single_step(sentence_packing.concatenate_sentences),
        ],
        topics_build.TRAINING_STAGES[:-1],
    ),
    topics_build.TRAINING_STAGES[-1],  # the archive is due a stage later, so that its short tasks come last
]
STAGES = [
    *stages.ANALYSIS_STAGES,
    *add_background_steps(
        [make_shard_step(shard_archive.archive_shard)], [*stages.EXTRACTION_STAGES, *_SERVICE_STAGES]
    ),
    Stage("Saving", [make_single_step(shard_archive.concatenate_archives)]),
]


def list_tasks(stage_index: int, workspace: Workspace) -> list[tuple[int, int]]:
    """Return (step_index, partition_index) for every task of a stage."""
    return [
        (step_index, partition_index)
        for step_index, step in enumerate(STAGES[stage_index].steps)
        for partition_index in range(step.count_partitions(workspace))
    ]


def collect_metadata(workspace: Workspace) -> dict[str, Any]:
    """Return the manifest's metadata for a finished build. The keys are part of the index format."""
    return {
        "analyser": ANALYZER_VERSION,
        "language": workspace.settings["language"],
        "documents": workspace.settings["documents"],
        "sentences": len(workspace.output.load_array("sentence.lengths")),
        "terms": len(load_term_counts(workspace)) - 1,  # id 0 is the sentence boundary
    }
