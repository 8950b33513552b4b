"""The feature groups of the retrieval service. Each is one term-feature matrix.

A group's name is the prefix of its arrays in the index and of its inputs to the ranker, so it is part of
both formats.
"""

from ilk.features.embeddings import CONTEXT_EMBEDDING, TOPICAL_EMBEDDING
from ilk.features.term_feature_matrix import FeatureGroupConfig

# The n-grams before a mention, after it, and on both sides of it.
LEFT = FeatureGroupConfig("left", max_features_per_term=250, dimensions=48, candidate_weight=0.7)
RIGHT = FeatureGroupConfig("right", max_features_per_term=250, dimensions=48, candidate_weight=0.7)
AROUND = FeatureGroupConfig("around", max_features_per_term=300, dimensions=48, candidate_weight=1)

# The content words near a mention, in any order.
NEARBY = FeatureGroupConfig(
    "nearby", max_features_per_term=250, dimensions=80, features_are_terms=True, candidate_weight=1
)

# The documents that mention the term.
DOCUMENTS = FeatureGroupConfig("documents", max_features_per_term=150, dimensions=48, candidate_weight=0.5)

# The content words of the term's definitions: "capital" and "Alaska" in "Juneau is the capital of Alaska".
DEFINITIONS = FeatureGroupConfig(
    "definitions",
    max_features_per_term=100,
    features_are_terms=True,
    candidate_weight=0.7,
    generates_rare_terms=True,
)

# The nouns that the text gives as the term's class: "capital" in the same sentence.
HYPERNYMS = FeatureGroupConfig(
    "kinds",
    max_features_per_term=30,
    features_are_terms=True,
    candidate_weight=0.3,
    generates_rare_terms=True,
)

# The terms that precede this one inside a longer term: "Ford" for "Mustang", from "Ford Mustang".
ADJACENT = FeatureGroupConfig(
    "adjacent", max_features_per_term=30, features_are_terms=True, computes_similarity=False
)

# The rest of each longer term that contains this one: "University of _" for "Michigan".
COMPOUNDS = FeatureGroupConfig("compounds", max_features_per_term=100, candidate_weight=0.5)

# The suffix, tag, last word and first word of the term's name.
SPELLING = FeatureGroupConfig(
    "spelling", max_features_per_term=20, candidate_weight=0.5, generates_rare_terms=True
)

# The groups that are counted in each shard's text. The slowest to build come first.
TEXT_GROUPS = (NEARBY, AROUND, RIGHT, LEFT, DOCUMENTS, DEFINITIONS, HYPERNYMS)
ALL_GROUPS = (*TEXT_GROUPS, ADJACENT, COMPOUNDS, SPELLING)

# The groups in which a single word may define a class.
WORD_GROUPS = (NEARBY, DEFINITIONS, HYPERNYMS)

# The groups that each embedding is reduced from.
GROUPS_BY_EMBEDDING = {CONTEXT_EMBEDDING: (LEFT, RIGHT, AROUND), TOPICAL_EMBEDDING: (NEARBY, DOCUMENTS)}

LEXICAL_VALUE_SCALE = 255  # the dense lexical features, which are from 0 to 1, are stored as uint8
