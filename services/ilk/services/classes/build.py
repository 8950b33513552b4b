"""The classes service's steps of the build, which the orchestrator places in the build plan."""

from ilk.features.factorization import reduce_dimensions
from ilk.services.classes import cooccurrence, list_extraction, list_merging
from ilk.services.classes.features import LIST_FEATURE_GROUP
from ilk.storage.workspace import Stage, Step, Workspace, make_shard_step, make_single_step

_STAGE_LABEL = "Gathering lists"


def _merge_and_partition_lists(workspace: Workspace) -> None:
    list_merging.merge_lists(workspace)
    cooccurrence.partition_entries(workspace)


def _reduce_list_matrix(workspace: Workspace) -> None:
    reduce_dimensions(workspace, LIST_FEATURE_GROUP.name, [LIST_FEATURE_GROUP.name])


# These run in the stage in which all services count.
COUNT_STEPS = [make_shard_step(list_extraction.extract_lists), make_shard_step(cooccurrence.count_text_pairs)]
STAGES = [
    Stage(
        _STAGE_LABEL,
        [
            make_single_step(list_extraction.assign_item_ids),
            make_single_step(list_extraction.assign_domain_ids),
        ],
    ),
    Stage(_STAGE_LABEL, [make_shard_step(list_merging.clean_lists)]),
    Stage(_STAGE_LABEL, [make_single_step(_merge_and_partition_lists)]),
    Stage(_STAGE_LABEL, [Step(cooccurrence.count_cooccurrences, cooccurrence.count_entry_partitions)]),
]
# These run in the stage in which all services build their term-feature matrices.
REDUCE_STEPS = [
    make_single_step(cooccurrence.build_list_matrix),
    make_single_step(cooccurrence.concatenate_cooccurrence_table),
]
# These need the factors of the retrieval service's matrices.
EMBEDDING_STEPS = [make_single_step(cooccurrence.build_list_embedding), make_single_step(_reduce_list_matrix)]
