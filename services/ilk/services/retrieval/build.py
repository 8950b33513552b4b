"""The retrieval service's steps of an index build."""

from ilk.features.factorization import reduce_dimensions
from ilk.features.matrix_builder import build_term_feature_matrix
from ilk.services.retrieval.context_extraction import count_contexts
from ilk.services.retrieval.feature_groups import GROUPS_BY_EMBEDDING, TEXT_GROUPS
from ilk.services.retrieval.lexical_features import build_lexical_features, build_spelling_matrix
from ilk.storage.workspace import Step, Workspace, make_shard_step, make_single_step


def _build_text_matrix(workspace: Workspace, group_index: int) -> None:
    build_term_feature_matrix(workspace, TEXT_GROUPS[group_index])


def _build_embedding(workspace: Workspace, embedding_index: int) -> None:
    embedding_name, groups = list(GROUPS_BY_EMBEDDING.items())[embedding_index]
    reduce_dimensions(workspace, embedding_name, [group.name for group in groups])


LEXICAL_STEPS = [make_single_step(build_lexical_features), make_single_step(build_spelling_matrix)]
COUNT_STEPS = [make_shard_step(count_contexts)]
MATRIX_STEPS = [Step(_build_text_matrix, lambda _: len(TEXT_GROUPS))]
EMBEDDING_STEPS = [Step(_build_embedding, lambda _: len(GROUPS_BY_EMBEDDING))]

# The shards' pair counts, which no step reads after MATRIX_STEPS.
OBSOLETE_ARRAYS = [group.name for group in TEXT_GROUPS]
