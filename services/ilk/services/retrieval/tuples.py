"""(Entity, attribute) tuples and their context features (Sadamitsu et al. 2012, sections 2.1 and 4.1).

An occurrence is an entity near an attribute in one sentence. All occurrences of the same two terms make one
tuple, which is one example for the classifier.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ilk.arrays import (
    BoolArray,
    IntArray,
    RaggedArray,
    expand_ranges,
    lengths_to_offsets,
    pack_pairs,
    select_top_k,
    sort_unique,
    unpack_pairs,
)
from ilk.features.query import ExpansionQuery
from ilk.languages.base import CONTENT_FLAGS, ENTITY_TYPE_SEPARATOR, TokenFlag, has_any_flag
from ilk.storage.index_version import IndexVersion
from ilk.text_index.sentence_store import SentenceStore

MAX_ATTRIBUTE_DISTANCE = 8  # tokens from an entity to its attribute
SEGMENT_LENGTH = 2  # the maximum tokens in each of the template's head, middle and tail
FEATURES_PER_TOKEN = 3  # surface form, part of speech and entity type

MAX_SENTENCES_PER_ATTRIBUTE = 20_000
MAX_OCCURRENCES_PER_TUPLE = 30
MAX_TUPLES = 20_000  # those of seeds and negatives first, then the most frequent
CACHED_QUERY_COUNT = 4

_NAME_FLAGS = TokenFlag.NAME | TokenFlag.PROPER

type TermIds = tuple[int, ...]  # hashable, for the cache


class Tuples(NamedTuple):
    """Parallel arrays with one element or row per tuple."""

    entities: IntArray
    attributes: IntArray
    features: RaggedArray  # ids that are consistent only within this result
    documents: RaggedArray


class _Text(NamedTuple):
    """Concatenated sentences: for each position, its token id and the index of its sentence."""

    token_ids: IntArray
    sentence_indices: IntArray


def _get_template_positions(
    entity_positions: IntArray, attribute_positions: IntArray
) -> tuple[IntArray, BoolArray]:
    """Return the token positions of the template "(head) ent. (mid.) attr. (tail)", and which of them exist.

    Both are (occurrence_count, 3 * SEGMENT_LENGTH). The middle is the token after the first of the two terms
    and the token before the second, as far as there are tokens between them.
    """
    first = np.minimum(entity_positions, attribute_positions)[:, None]
    last = np.maximum(entity_positions, attribute_positions)[:, None]
    distances = np.arange(1, SEGMENT_LENGTH + 1)
    positions = np.hstack([first - distances, first + 1, last - 1, last + distances])
    is_present = np.ones(positions.shape, bool)
    is_present[:, SEGMENT_LENGTH : 2 * SEGMENT_LENGTH] = last - first > distances
    return positions, is_present


def _group_unique_values(row_indices: IntArray, values: IntArray, row_count: int) -> RaggedArray:
    """Return the distinct `values` of each row, ascending."""
    row_indices, values = unpack_pairs(sort_unique(pack_pairs(row_indices, values)))
    offsets = lengths_to_offsets(np.bincount(row_indices, minlength=row_count))
    return RaggedArray(offsets, values.astype(np.int32))


def _select_tuples(
    entities: IntArray, attributes: IntArray, labeled_terms: TermIds
) -> tuple[IntArray, IntArray, IntArray]:
    """Group occurrences, given as parallel term ids, into tuples, and apply the limits on both.

    Returns the packed (entity, attribute) key of each kept tuple, the indices of the kept occurrences, and
    the index of each kept occurrence's tuple.
    """
    keys, key_indices, counts = np.unique(
        pack_pairs(entities, attributes), return_inverse=True, return_counts=True
    )
    key_entities, _ = unpack_pairs(keys)
    # No count exceeds the number of occurrences, so the tuples of labeled terms rank first.
    priorities = counts + np.isin(key_entities, labeled_terms) * len(entities)
    kept_keys = np.sort(select_top_k(priorities, MAX_TUPLES))

    occurrences_by_key = np.argsort(key_indices, kind="stable")
    starts = lengths_to_offsets(counts)[kept_keys]
    ends = starts + np.minimum(counts[kept_keys], MAX_OCCURRENCES_PER_TUPLE)
    sorted_indices, tuple_indices = expand_ranges(starts, ends)
    return keys[kept_keys], occurrences_by_key[sorted_indices], tuple_indices


class TupleFinder:
    """Extracts the tuples of a query's attributes from an index version."""

    def __init__(self, version: IndexVersion) -> None:
        self._store = version.get_component(SentenceStore)
        self._token_flags = version.load_array("symbol.roles")
        self._is_noun = version.load_array("symbol.is_noun")
        self._tags = version.load_array("symbol.tags")
        tag_names = version.load_strings("tag_names").to_list()
        parts_of_speech, _, entity_types = zip(
            *(name.partition(ENTITY_TYPE_SEPARATOR) for name in tag_names), strict=True
        )
        _, self._part_of_speech_by_tag = np.unique(parts_of_speech, return_inverse=True)
        _, entity_type_indices = np.unique(entity_types, return_inverse=True)
        # Type 0 is "not a name". Without a tagger's entity types, all names have the same type.
        self._entity_type_by_tag = 1 + entity_type_indices
        # The attributes stay fixed, so every round of a request asks for the same tuples.
        self._extract_tuples_cached = lru_cache(CACHED_QUERY_COUNT)(self._extract_tuples)

    def find_tuples(self, query: ExpansionQuery) -> Tuples:
        """Return the tuples whose attribute is one of the query's, or the name of a negative class."""
        class_names = [negative_class.label for negative_class in query.negative_classes]
        attributes = {*query.attributes.tolist(), *class_names} - {0}
        return self._extract_tuples_cached(
            tuple(sorted(attributes)), tuple(query.seeds.tolist()), tuple(query.negatives.tolist())
        )

    def _extract_tuples(self, attributes: TermIds, seeds: TermIds, negatives: TermIds) -> Tuples:
        postings, _ = self._store.sample_postings(np.array(attributes, np.int64), MAX_SENTENCES_PER_ATTRIBUTE)
        sentences = sort_unique(postings)
        sentence_tokens = self._store.get_token_ids(sentences)
        text = _Text(sentence_tokens.values, sentence_tokens.row_indices)

        entity_positions, attribute_positions = self._find_occurrences(text, attributes, seeds, negatives)
        keys, kept_occurrences, tuple_indices = _select_tuples(
            text.token_ids[entity_positions], text.token_ids[attribute_positions], seeds + negatives
        )
        entity_positions = entity_positions[kept_occurrences]
        attribute_positions = attribute_positions[kept_occurrences]

        occurrence_indices, features = self._extract_features(text, entity_positions, attribute_positions)
        documents = self._store.get_document_indices(sentences[text.sentence_indices[entity_positions]])
        entity_terms, attribute_terms = unpack_pairs(keys)
        return Tuples(
            entities=entity_terms.astype(np.int32),
            attributes=attribute_terms.astype(np.int32),
            features=_group_unique_values(tuple_indices[occurrence_indices], features, len(keys)),
            documents=_group_unique_values(tuple_indices, documents, len(keys)),
        )

    def _find_occurrences(
        self, text: _Text, attributes: TermIds, seeds: TermIds, negatives: TermIds
    ) -> tuple[IntArray, IntArray]:
        """Return the positions of the entity and of the attribute of each occurrence.

        The paper takes only named entities. Here, seeds that are common nouns also admit common nouns.
        """
        token_ids, sentence_indices = text
        flags = self._token_flags[token_ids]
        is_name = has_any_flag(flags, _NAME_FLAGS)
        is_seed_name = has_any_flag(self._token_flags[list(seeds)], _NAME_FLAGS)
        is_attribute = np.isin(token_ids, attributes)
        is_entity = is_name & is_seed_name.any()
        is_entity |= ~is_name & self._is_noun[token_ids] & ~is_seed_name.all()
        is_entity &= has_any_flag(flags, CONTENT_FLAGS) & ~is_attribute
        is_entity |= np.isin(token_ids, seeds + negatives)

        attribute_positions = np.flatnonzero(is_attribute)
        centers = attribute_positions[:, None]
        offsets = np.arange(-MAX_ATTRIBUTE_DISTANCE, MAX_ATTRIBUTE_DISTANCE + 1)
        # Clipping leads to the last token, a sentence boundary, which is never an entity.
        windows = np.clip(centers + offsets, -1, len(token_ids) - 1)
        in_same_sentence = sentence_indices[windows] == sentence_indices[centers]
        rows, columns = np.nonzero(is_entity[windows] & in_same_sentence & (windows != centers))
        return windows[rows, columns], attribute_positions[rows]

    def _extract_features(
        self, text: _Text, entity_positions: IntArray, attribute_positions: IntArray
    ) -> tuple[IntArray, IntArray]:
        """Return parallel arrays of occurrence indices and feature ids.

        A feature is the surface form, part of speech or entity type of a template token, together with the
        token's slot in the template and the order of the entity and the attribute.
        """
        positions, is_present = _get_template_positions(entity_positions, attribute_positions)
        is_in_text = (positions >= 0) & (positions < len(text.token_ids))
        positions = positions * is_in_text
        in_same_sentence = text.sentence_indices[positions] == text.sentence_indices[entity_positions, None]
        token_ids = np.where(is_in_text & in_same_sentence, text.token_ids[positions], 0)

        tags = self._tags[token_ids]
        entity_types = self._entity_type_by_tag[tags] * has_any_flag(
            self._token_flags[token_ids], _NAME_FLAGS
        )
        # (occurrence_count, template_length, FEATURES_PER_TOKEN)
        values = np.stack([token_ids, self._part_of_speech_by_tag[tags], entity_types], axis=2)
        slots = np.arange(values.shape[1] * FEATURES_PER_TOKEN).reshape(-1, FEATURES_PER_TOKEN)
        is_entity_first = (entity_positions < attribute_positions)[:, None, None]
        feature_keys = pack_pairs(slots * 2 + is_entity_first, values)[is_present].ravel()
        _, features = np.unique(feature_keys, return_inverse=True)
        occurrence_indices, _ = np.nonzero(is_present)
        return np.repeat(occurrence_indices, FEATURES_PER_TOKEN), features
