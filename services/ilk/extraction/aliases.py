"""Decide which surface forms are one term.

A false merge costs more than a missed one, so uncertain pairs stay separate. The numeric thresholds in the
rules are heuristics. Changing one changes the terms of an index, and so requires a new ANALYZER_VERSION.
"""

from enum import IntEnum

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ilk.arrays import BoolArray, FloatArray, IntArray
from ilk.extraction.alias_candidates import FULL_NAME_RELATIONS, AliasPairs, AliasRelation, find_pair_indices
from ilk.extraction.alias_evidence import merge_alias_evidence
from ilk.extraction.context_counts import ContextType
from ilk.extraction.span_detector import get_last_words
from ilk.extraction.surface_forms import FormTable
from ilk.languages.base import TokenFlag, has_any_flag
from ilk.storage.workspace import Workspace

# A short name has another sense if this many of its documents lack the long name, and have other topics.
MIN_OTHER_SENSE_DOCUMENTS = 5
MIN_OTHER_SENSE_FRACTION = 0.3
MAX_OTHER_SENSE_SIMILARITY = 0.2


class AliasDecision(IntEnum):
    DIFFERENT = 0
    ONLY_IN_DOCUMENT = 1  # one entity only in a document that has both: Saturn, Saturn Corporation
    POSSIBLE = 2  # one entity if both are found in one class: Rangers, Texas Rangers
    SAME_IN_DOCUMENT = 3  # also one entity in any document that has both: Lincoln, Abraham Lincoln
    SAME = 4


def _make_decisions(
    is_same: BoolArray | np.bool_, is_possible: BoolArray, is_same_in_document: BoolArray | bool = False
) -> IntArray:
    return np.select(
        [is_same, is_possible & is_same_in_document, is_possible],
        [AliasDecision.SAME, AliasDecision.SAME_IN_DOCUMENT, AliasDecision.POSSIBLE],
        AliasDecision.DIFFERENT,
    )


class AliasClassifier:
    """Classifies candidate pairs, with one rule for each AliasRelation.

    A rule returns an AliasDecision for every pair, and only those for its own relation are used.
    """

    def __init__(self, workspace: Workspace, forms: FormTable, pairs: AliasPairs) -> None:
        self.workspace = workspace
        self.forms = forms
        self.pairs = pairs
        self.lowercase_ids = workspace.common.load_array("word.lowercase_ids")
        self.word_counts = workspace.common.load_array("word.context_counts")[:, ContextType.ALL]
        self.form_byte_lengths = np.diff(workspace.common.load_strings("form.surfaces").offsets) - 1

        # The following arrays have shape (pair_count,).
        evidence = merge_alias_evidence(workspace, pairs)
        self.evidence = evidence
        self.similarity = evidence.topic_similarities
        self.min_document_counts = np.minimum(evidence.variant_document_counts, evidence.base_document_counts)
        # The overlap coefficient of the two forms' sets of documents.
        self.overlap = evidence.shared_document_counts / np.maximum(self.min_document_counts, 1)
        # The fraction of the base's documents that contain one of its longer names.
        self.coverage = evidence.covered_document_counts / np.maximum(evidence.base_document_counts, 1)
        max_colisted_counts = 0.02 * self.min_document_counts + (self.min_document_counts > 20)
        self.is_colisted = evidence.colisted_counts > max_colisted_counts
        self.variant_counts = forms.counts[pairs.variants]
        self.base_counts = forms.counts[pairs.bases]
        self.variant_is_name = has_any_flag(forms.flags[pairs.variants], TokenFlag.NAME)
        self.base_is_name = has_any_flag(forms.flags[pairs.bases], TokenFlag.NAME)
        self.has_phrase = np.maximum(pairs.variants, pairs.bases) >= forms.word_count

    def classify_pairs(self) -> IntArray:
        """Return the AliasDecision of each pair."""
        # HYPERNYM has no rule, because such a pair is always DIFFERENT.
        rules = {
            AliasRelation.SPELLING: self._classify_spellings,
            AliasRelation.NORMALIZED_FORM: self._classify_normalized_forms,
            AliasRelation.REGIONAL_SPELLING: self._classify_regional_spellings,
            AliasRelation.LONG_FORM_VARIANT: self._classify_long_form_variants,
            AliasRelation.PLURAL: self._classify_plurals,
            AliasRelation.LAST_WORDS: self._classify_last_words,
            AliasRelation.FIRST_WORDS: self._classify_first_words,
            AliasRelation.ACRONYM: self._classify_acronyms,
            AliasRelation.MIDDLE_NAME: self._classify_middle_names,
            AliasRelation.SUFFIX_CHARACTER: self._classify_suffix_characters,
            AliasRelation.DEFINITION: self._classify_definitions,
            AliasRelation.MINORITY_DEFINITION: self._classify_minority_definitions,
        }
        decisions = np.full(len(self.pairs.bases), AliasDecision.DIFFERENT, np.int8)
        for relation, rule in rules.items():
            has_relation = self.pairs.relations == relation
            if has_relation.any():
                decisions[has_relation] = rule()[has_relation]

        has_other_sense = self._mask_other_senses()
        decisions[has_other_sense] = np.where(
            decisions[has_other_sense] >= AliasDecision.SAME_IN_DOCUMENT,
            AliasDecision.ONLY_IN_DOCUMENT,
            AliasDecision.DIFFERENT,
        )
        decisions[self._mask_conflicting_abbreviations()] = AliasDecision.DIFFERENT
        return decisions

    def _mask_other_senses(self) -> BoolArray:
        """Return whether each base is a short form that often occurs in topics unrelated to its variant."""
        evidence = self.evidence
        residual_counts = evidence.base_document_counts - evidence.shared_document_counts
        has_other_sense = residual_counts >= MIN_OTHER_SENSE_DOCUMENTS
        has_other_sense &= residual_counts >= MIN_OTHER_SENSE_FRACTION * evidence.base_document_counts
        has_other_sense &= evidence.residual_similarities < MAX_OTHER_SENSE_SIMILARITY
        relations = (AliasRelation.FIRST_WORDS, *FULL_NAME_RELATIONS)
        return has_other_sense & np.isin(self.pairs.relations, relations)

    def _mask_conflicting_abbreviations(self) -> BoolArray:
        """Return whether each pair is two abbreviations that the text defines differently: ADs and AD."""
        pairs = self.pairs
        is_definition = pairs.relations == AliasRelation.DEFINITION
        long_ids = np.zeros(len(self.forms.counts), np.int64)
        long_ids[pairs.bases[is_definition]] = pairs.variants[is_definition]
        is_spelling = pairs.relations <= AliasRelation.PLURAL
        senses = _label_components(pairs.variants[is_spelling], pairs.bases[is_spelling], len(long_ids))
        variant_long_ids = long_ids[pairs.variants]
        base_long_ids = long_ids[pairs.bases]
        are_defined = (variant_long_ids != 0) & (base_long_ids != 0)
        return is_spelling & are_defined & (senses[variant_long_ids] != senses[base_long_ids])

    def _classify_spellings(self) -> IntArray:
        """A name and a common word (Apple, apple) must have similar topics and grammatical contexts."""
        pairs = self.pairs
        is_mixed_case = self.variant_is_name != self.base_is_name
        name_ids = np.where(self.variant_is_name, pairs.variants, pairs.bases)
        common_ids = np.where(self.variant_is_name, pairs.bases, pairs.variants)
        is_established_name = self.forms.context_counts[name_ids, ContextType.RELIABLE_CASE] >= 5
        has_frequent_singular = (pairs.relations == AliasRelation.PLURAL) & (
            self.base_counts >= 0.1 * self.variant_counts
        )
        is_plural = np.zeros(len(self.forms.counts), bool)
        is_plural[pairs.variants[has_frequent_singular]] = True
        name_determiner_rates = self._compute_context_rates(ContextType.AFTER_DETERMINER, name_ids)
        common_determiner_rates = self._compute_context_rates(ContextType.AFTER_DETERMINER, common_ids)
        differs_in_grammar = np.abs(name_determiner_rates - common_determiner_rates) > 0.35
        is_distinct = is_established_name & (self.forms.counts[common_ids] >= 5)
        is_distinct &= is_plural[common_ids] | (differs_in_grammar & (self.overlap < 0.5))
        # The short form of longer names (States, Jaguars) is a name even if it is rare.
        coverage_by_form = np.zeros(len(self.forms.counts))
        coverage_by_form[pairs.bases] = self.coverage
        is_distinct |= (coverage_by_form[name_ids] >= 0.3) & (self.forms.counts[common_ids] >= 3)

        is_similar = (self.similarity >= np.where(self.min_document_counts >= 5, 0.75, 0.5)) | (
            self.overlap >= 0.5
        )
        is_interchangeable = ((self.overlap >= 0.3) & (self.similarity >= 0.6)) | (self.similarity >= 0.9)
        is_short = self.form_byte_lengths[pairs.bases] <= 4  # short strings often match by chance
        is_similar |= ~is_short & (self.has_phrase | (self.similarity >= 0.3))
        is_same = np.where(is_mixed_case, is_interchangeable & ~is_distinct, is_similar)
        is_possible = ~(is_mixed_case & self.is_colisted)
        return _make_decisions(is_same & is_possible, is_possible)

    def _classify_normalized_forms(self) -> IntArray:
        return _make_decisions((self.similarity >= 0.3) & ~self.is_colisted, ~self.is_colisted)

    def _classify_regional_spellings(self) -> IntArray:
        """A one-word name needs similar topics, because two people may spell their surnames differently."""
        is_name = self.variant_is_name & ~self.has_phrase
        is_word_similar = (self.similarity >= 0.2) | (self.min_document_counts < 5)
        is_similar = np.where(is_name, self.similarity >= 0.75, is_word_similar)
        return _make_decisions(is_similar & ~self.is_colisted, ~self.is_colisted)

    def _classify_long_form_variants(self) -> IntArray:
        return _make_decisions(~self.is_colisted, ~self.is_colisted)

    def _classify_definitions(self) -> IntArray:
        """The abbreviation must not be mostly used without its long form in other topics."""
        is_definition = self.pairs.relations == AliasRelation.DEFINITION
        shared_counts = np.bincount(self.pairs.bases, self.evidence.shared_document_counts * is_definition)
        # The defining document counts even if truecasing changed the abbreviation there.
        shared_counts = np.maximum(shared_counts[self.pairs.bases], 1)
        is_covered = shared_counts >= 0.25 * self.evidence.base_document_counts
        is_same = is_covered | (self.similarity >= 0.35)
        return np.where(is_same, AliasDecision.SAME, AliasDecision.SAME_IN_DOCUMENT)

    def _classify_minority_definitions(self) -> IntArray:
        """Any wider scope could join two long forms through their abbreviation."""
        return np.full(len(self.pairs.bases), AliasDecision.ONLY_IN_DOCUMENT)

    def _classify_plurals(self) -> IntArray:
        """Names need more evidence than nouns. Roberts is not the plural of Robert, nor news of new."""
        bases = self.pairs.bases
        noun_rates = self._compute_context_rates(ContextType.NOMINAL, bases)
        noun_rates += self._compute_context_rates(ContextType.LIST_ITEM, bases)
        is_noun_plural = self.similarity >= np.where(self.min_document_counts >= 5, 0.45, 0.2)
        is_noun_plural &= (noun_rates >= 0.03) | (self.base_counts < 30)
        is_countable = self._compute_context_rates(ContextType.AFTER_DETERMINER, bases) >= 0.15
        is_countable &= self.variant_counts < self.base_counts
        is_name_plural = (self.similarity >= 0.6) & (self.overlap >= 0.25)
        is_name_plural |= is_countable & (
            (self.similarity >= 0.85) | ((self.overlap >= 0.5) & (self.similarity >= 0.4))
        )
        is_same = np.where(
            self.base_is_name, is_name_plural & ~self.is_colisted, is_noun_plural | self.has_phrase
        )
        is_plausible = self._mask_best_singulars()
        if self.workspace.settings["language"] == "en":
            # A name with a plural is a count noun, so one of its forms follows determiners. Neither Mars nor
            # Mar does. In other languages, this relation also covers case endings.
            determiner_rates = np.maximum(
                self._compute_context_rates(ContextType.AFTER_DETERMINER, bases),
                self._compute_context_rates(ContextType.AFTER_DETERMINER, self.pairs.variants),
            )
            is_word_name = self.base_is_name & ~self._ends_in_capital(bases)  # not an acronym: STD, STDs
            is_plausible &= ~is_word_name | (determiner_rates >= 0.03) | (self.variant_counts < 5)
        return _make_decisions(is_same & is_plausible, is_plausible & ~self.is_colisted)

    def _mask_best_singulars(self) -> BoolArray:
        """Return whether each base is its variant's singular that is most often a noun: dose, not dos."""
        noun_counts = self.forms.context_counts[self.pairs.bases, ContextType.NOMINAL]
        noun_counts = noun_counts * (self.pairs.relations == AliasRelation.PLURAL)
        max_noun_counts = np.zeros(len(self.forms.counts), noun_counts.dtype)
        np.maximum.at(max_noun_counts, self.pairs.variants, noun_counts)
        return noun_counts == max_noun_counts[self.pairs.variants]

    def _classify_last_words(self) -> IntArray:
        """The short name must often occur with the long one. Virginia does not with West Virginia."""
        first_words = self._get_variant_words(0)
        is_qualified = self._is_frequent_in_lowercase(first_words, 0.3) & (self.coverage < 0.6)
        is_qualified |= has_any_flag(self.forms.flags[first_words], TokenFlag.QUALIFIER)
        is_qualified &= self._adds_only_word(first_words)
        is_possible = ~self.is_colisted & ~is_qualified
        is_covered = self.coverage >= 0.35
        is_dominant = self._compute_dominance(AliasRelation.LAST_WORDS) >= 0.8
        is_attested = (self.variant_counts >= 2) & (self.variant_counts >= 0.03 * self.base_counts)
        is_same = (
            is_possible & is_dominant & is_attested & (self.similarity >= np.where(is_covered, 0.7, 0.9))
        )
        is_same &= is_covered | ((self.variant_counts >= 4) & (self.overlap >= 0.25))
        return _make_decisions(is_same, is_possible, is_same_in_document=is_covered)

    def _classify_first_words(self) -> IntArray:
        """Only a legal form or a hypernym may be dropped: Honda Civic is not Honda."""
        last_words = self._get_variant_words(-1)
        lowercase_ids = self.lowercase_ids[last_words]
        hypernym_pairs = find_pair_indices(self.workspace, self.pairs.variants, lowercase_ids)
        shared_counts = self.evidence.shared_document_counts[hypernym_pairs]
        adds_one_word = self._adds_only_word(last_words)
        adds_hypernym = adds_one_word & (hypernym_pairs >= 0) & (lowercase_ids != last_words)
        adds_hypernym &= (shared_counts >= 0.4 * self.evidence.variant_document_counts) & (
            self.variant_counts >= 2
        )
        adds_legal_form = has_any_flag(self.forms.flags[last_words], TokenFlag.LEGAL_FORM)
        adds_legal_form &= adds_one_word | (self.coverage >= 0.1)
        is_dominant = self._compute_dominance(AliasRelation.FIRST_WORDS) >= 0.6
        is_same = adds_legal_form & (self.similarity >= np.where(self.overlap > 0, 0.5, 0.8))
        is_same |= adds_hypernym & is_dominant & (self.coverage >= 0.5) & (self.similarity >= 0.8)
        return _make_decisions(
            is_same & ~self.is_colisted, (adds_legal_form | adds_hypernym) & ~self.is_colisted
        )

    def _classify_acronyms(self) -> IntArray:
        """The name must co-occur with the acronym more often than its other expansions do."""
        shared_counts = self.evidence.shared_document_counts
        is_acronym = self.pairs.relations == AliasRelation.ACRONYM
        total_shared_counts = np.bincount(self.pairs.bases, shared_counts * is_acronym)[self.pairs.bases]
        is_attested = (
            (shared_counts >= 1) & (self.overlap >= 0.1) & (shared_counts >= 0.6 * total_shared_counts)
        )
        shared_fractions = shared_counts / np.maximum(self.evidence.base_document_counts, 1)
        is_frequent = ((shared_counts >= 5) & (shared_fractions >= 0.03)) | (shared_fractions >= 0.25)
        return _make_decisions(is_attested & (self.similarity >= 0.8) & is_frequent, is_attested)

    def _classify_middle_names(self) -> IntArray:
        """John Kennedy is John F. Kennedy if no other middle name competes and one form is much rarer."""
        has_unique_middle_name = self._compute_dominance(AliasRelation.MIDDLE_NAME) >= 0.9
        has_unique_middle_name &= ~self._is_frequent_in_lowercase(self._get_variant_words(1), 0.3)
        is_person = ~self._is_frequent_in_lowercase(self._get_variant_words(0), 1) & ~self.is_colisted
        is_skewed = np.maximum(self.variant_counts, self.base_counts) >= 3 * self.min_document_counts
        is_similar = ((self.similarity >= 0.8) & is_skewed) | (
            (self.overlap >= 0.5) & (self.min_document_counts <= 3)
        )
        return _make_decisions(
            has_unique_middle_name & is_person & is_similar, is_person & (self.similarity >= 0.5)
        )

    def _classify_suffix_characters(self) -> IntArray:
        """A proper noun may drop a suffix that names its type. A common noun would change its meaning."""
        is_proper_noun = has_any_flag(self.forms.flags[self.pairs.bases], TokenFlag.PROPER)
        return _make_decisions(np.False_, is_proper_noun & ~self.is_colisted)

    def _compute_context_rates(self, context_type: ContextType, form_ids: IntArray) -> FloatArray:
        return self.forms.context_counts[form_ids, context_type] / np.maximum(self.forms.counts[form_ids], 1)

    def _compute_dominance(self, relation: AliasRelation) -> FloatArray:
        """Return each variant's fraction of the weight of all variants that have its base and `relation`."""
        document_counts = self.evidence.variant_document_counts + self.evidence.shared_document_counts
        weights = document_counts * (self.pairs.relations == relation)
        return weights / np.maximum(np.bincount(self.pairs.bases, weights)[self.pairs.bases], 1)

    def _get_variant_words(self, word_index: int) -> IntArray:
        """Return the word id at `word_index` (-1 for the last) of each variant. Valid only for phrases."""
        phrase_words = self.forms.phrases.words
        if not len(phrase_words):
            return np.zeros(len(self.pairs.bases), np.int32)
        variant_words = phrase_words[np.maximum(self.pairs.variants - self.forms.word_count, 0)]
        return get_last_words(variant_words) if word_index == -1 else variant_words[:, word_index]

    def _is_frequent_in_lowercase(self, word_ids: IntArray, min_ratio: float) -> BoolArray:
        lowercase_ids = self.lowercase_ids[word_ids]
        return (lowercase_ids != word_ids) & (
            self.word_counts[lowercase_ids] > min_ratio * self.word_counts[word_ids]
        )

    def _ends_in_capital(self, form_ids: IntArray) -> BoolArray:
        surfaces = self.workspace.common.load_strings("form.surfaces")
        last_bytes = surfaces.data[surfaces.offsets[form_ids + 1] - 2]  # each string ends with a NUL byte
        return (last_bytes >= ord("A")) & (last_bytes <= ord("Z"))

    def _adds_only_word(self, word_ids: IntArray) -> BoolArray:
        """Return whether each variant is no longer than its base, a space and the word in `word_ids`."""
        lengths = self.form_byte_lengths
        return lengths[self.pairs.variants] <= lengths[self.pairs.bases] + lengths[word_ids] + 1


def _label_components(sources: IntArray, targets: IntArray, node_count: int) -> IntArray:
    graph = sparse.coo_array(
        (np.ones(len(sources), bool), (sources, targets)), shape=(node_count, node_count)
    )
    _, labels = connected_components(graph, directed=False)
    return labels


def cluster_forms(pairs: AliasPairs, decisions: IntArray, form_counts: IntArray) -> IntArray:
    """Return a cluster id for each form. The forms of one cluster are one term.

    Spellings and plurals merge first. A short form then merges with at most one longer name, and only if it
    has much of its own cluster's count. Without these limits, a chain such as state - States -
    United States - US - US Airways would merge many entities. A defined long form takes precedence.
    """
    is_same = decisions == AliasDecision.SAME
    is_short_form = pairs.relations > AliasRelation.PLURAL
    is_spelling = is_same & ~is_short_form
    clusters = _label_components(pairs.variants[is_spelling], pairs.bases[is_spelling], len(form_counts))
    cluster_counts = np.bincount(clusters, form_counts)

    dominates_cluster = form_counts[pairs.bases] >= 0.4 * cluster_counts[clusters[pairs.bases]]
    is_definition = pairs.relations == AliasRelation.DEFINITION
    rows = np.flatnonzero(is_same & is_short_form & (dominates_cluster | is_definition))
    rows = rows[np.lexsort((-form_counts[pairs.variants[rows]], ~is_definition[rows]))]
    _, first_indices = np.unique(clusters[pairs.bases[rows]], return_index=True)
    rows = rows[first_indices]
    merged_clusters = _label_components(
        clusters[pairs.variants[rows]], clusters[pairs.bases[rows]], len(cluster_counts)
    )
    return merged_clusters[clusters]
