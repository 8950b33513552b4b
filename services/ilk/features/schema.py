"""The declaration of every input of the ranker.

A feature's name is a key in messages and in the ranker's model file, and has no other meaning. To add a
feature, declare it here and run `python -m training.ranker`.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from ilk.errors import SetupError


class Normalization(IntEnum):
    """How a feature is rescaled for the ranker. Its input rows are sorted in this order."""

    LOG_RATIO = 0  # a similarity of unknown scale: the log of its ratio to the top candidates' mean
    SHIFT = 1  # a cosine: its difference from the top candidates' mean
    NONE = 2  # a value that means the same for all corpora and classes


class FeatureSpec(NamedTuple):
    """One feature of a candidate."""

    name: str
    normalization: Normalization
    is_summarized: bool = False  # its mean over the members is also a query feature, with the same name
    measures_negatives: bool = False  # relevance feedback omits it from a candidate's representation
    measures_attributes: bool = False  # it is sent only if the query has attributes


# The term-feature matrices in which a candidate is compared with the class.
_COMPARED_GROUPS = (
    "left",
    "right",
    "around",
    "nearby",
    "documents",
    "definitions",
    "kinds",
    "compounds",
    "spelling",
    "lists",
    "topics",
)
_WORD_GROUPS = ("nearby", "definitions", "kinds")  # in which a single word may define a class
_RELATION_GROUPS = ("kinds", "adjacent")  # a term that is related to the members in these is seldom a member
_EMBEDDINGS = ("usage", "subject", "head", "lists", "mates")
_LEXICAL_PROPERTIES = (
    "trusted",
    "closed",
    "opened",
    "nominal",
    "determined",
    "verbal",
    "possessing",
    "listed",
    "opens",
    "closes",
    "plural",
    "titled",
    "named",
    "capitals",
    "digits",
    "words",
    "characters",
    "termhood",
    "dominance",
    "scored",
    "overlapping",
    "frequency",
)
_SUMMARIZED_LEXICAL_PROPERTIES = ("named", "frequency", "termhood", "words")


def _declare_against_negatives(name: str, normalization: Normalization) -> FeatureSpec:
    return FeatureSpec(name, normalization, is_summarized=True, measures_negatives=True)


# The interactive refit runs in the last round of a query with negatives, whichever round that is.
REFIT_FEATURES = (
    FeatureSpec("refit:parent", Normalization.NONE),
    FeatureSpec("refit:class", Normalization.NONE),
    _declare_against_negatives("refit:negatives", Normalization.NONE),
)


def _declare_similarity_features() -> Iterator[FeatureSpec]:
    """Yield the features of `ilk.features.similarity`, which retrieval, classes and topics send."""
    for group in _COMPARED_GROUPS:
        yield FeatureSpec(f"{group}:size", Normalization.NONE)
        yield FeatureSpec(f"{group}.pure", Normalization.LOG_RATIO)
        yield FeatureSpec(f"{group}.members", Normalization.LOG_RATIO, is_summarized=True)
        yield FeatureSpec(f"{group}.seeds", Normalization.LOG_RATIO)
        yield FeatureSpec(f"{group}.distinct", Normalization.LOG_RATIO)
        for measure in ("unlike_negatives", "negatives", "seeds_not_negatives"):
            yield _declare_against_negatives(f"{group}.{measure}", Normalization.LOG_RATIO)


def _declare_retrieval_features() -> Iterator[FeatureSpec]:
    for group in _WORD_GROUPS:
        yield FeatureSpec(f"{group}:defining", Normalization.NONE)
        yield FeatureSpec(
            f"{group}.attributes", Normalization.LOG_RATIO, is_summarized=True, measures_attributes=True
        )
    for group in _RELATION_GROUPS:
        yield FeatureSpec(f"{group}:has_members", Normalization.NONE, is_summarized=True)
        yield FeatureSpec(f"{group}:of_members", Normalization.NONE, is_summarized=True)
    yield FeatureSpec("tag:seeds", Normalization.NONE)  # agreement with the seeds' part of speech or shape
    for name in _LEXICAL_PROPERTIES:
        is_summarized = name in _SUMMARIZED_LEXICAL_PROPERTIES
        yield FeatureSpec(f"trait:{name}", Normalization.NONE, is_summarized=is_summarized)
        yield FeatureSpec(f"gap:{name}", Normalization.NONE)  # the distance from the other members' mean


def _declare_list_features() -> Iterator[FeatureSpec]:
    """Yield the strengths with which a candidate is co-listed with the members, seeds and negatives."""
    yield FeatureSpec("lists.beside", Normalization.LOG_RATIO)
    yield FeatureSpec("lists.beside_seeds", Normalization.LOG_RATIO)
    yield _declare_against_negatives("lists.beside_negatives", Normalization.LOG_RATIO)


def _declare_scoring_features() -> Iterator[FeatureSpec]:
    """Yield the centroid cosines, the relevance feedback and the previous round's features."""
    for embedding in _EMBEDDINGS:
        yield FeatureSpec(f"{embedding}~members", Normalization.SHIFT, is_summarized=True)
        yield FeatureSpec(f"{embedding}~seeds", Normalization.SHIFT)
        yield _declare_against_negatives(f"{embedding}~negatives", Normalization.SHIFT)
    for representation in (*_EMBEDDINGS, "all", "views"):
        yield FeatureSpec(f"marks:{representation}", Normalization.NONE)
    yield FeatureSpec("previous:odds", Normalization.NONE)
    yield FeatureSpec("previous:new", Normalization.NONE)
    yield FeatureSpec("rivals:margin", Normalization.NONE)


FEATURE_SPECS = {
    spec.name: spec
    for spec in (
        *_declare_similarity_features(),
        *_declare_retrieval_features(),
        *_declare_list_features(),
        *REFIT_FEATURES,
        *_declare_scoring_features(),
    )
}

# The query features that describe the request: the log of the members' total weight, and whether it has a
# single seed, negatives and attributes.
REQUEST_FEATURE_NAMES = ("members", "lone_seed", "negatives", "attributes")


def get_feature_spec(name: str) -> FeatureSpec:
    """Return the declaration of the feature `name`, or raise SetupError if there is none."""
    if name not in FEATURE_SPECS:
        raise SetupError(
            f'The feature "{name[:80]}" is not declared in ilk.features.schema. Run the same version of ilk '
            "in all services, or declare the feature and retrain the ranker."
        )
    return FEATURE_SPECS[name]
