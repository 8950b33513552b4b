"""The result of analyzing a shard's documents. Later build steps read nothing else of the input."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ilk.arrays import BoolArray, IntArray, sort_unique
from ilk.extraction.duplicate_sentences import save_fingerprints
from ilk.extraction.rare_codes import add_placeholder, save_code_ids
from ilk.extraction.user_dictionary import tokenize_with_user_terms
from ilk.languages.base import TokenizedText
from ilk.languages.spacy_tagger import apply_spacy_tags
from ilk.storage.array_store import ArrayStore, StringArray
from ilk.text_index.tokens import SentenceTable, filter_sentences

# A document index followed by the fields of a `MarkupList`, as stored in JSON.
type MarkupListRow = Sequence[Any]


def tokenize_sentences(sentence_texts: list[str], settings: dict[str, Any]) -> TokenizedText:
    """Tokenize and tag `sentence_texts` with the language, user terms and spaCy pipeline of `settings`."""
    tokenized = tokenize_with_user_terms(sentence_texts, settings)
    return apply_spacy_tags(tokenized, settings.get("spacy"))


def _take_strings(strings: Sequence[str], indices: IntArray) -> list[str]:
    return [strings[index] for index in indices.tolist()]


def _compact_vocabulary(tokenized: TokenizedText, kept_token_ids: IntArray) -> TokenizedText:
    """Return `kept_token_ids`, a subsequence of `tokenized`, with a vocabulary of only its own words."""
    surface_forms = tokenized.surface_forms
    used_ids = sort_unique(kept_token_ids)
    # An analyzer may add a word that occurs in no sentence, as the lowercase form of one that does.
    occurrence_counts = np.bincount(tokenized.token_ids, minlength=len(surface_forms))
    added_ids = np.flatnonzero(occurrence_counts == 0).tolist()
    lowercase_forms = {form.lower() for form in _take_strings(surface_forms, used_ids)}
    lowercase_ids = [word_id for word_id in added_ids if surface_forms[word_id] in lowercase_forms]
    kept_ids = np.sort(np.append(used_ids, np.array(lowercase_ids, used_ids.dtype)))
    return TokenizedText(
        token_ids=kept_ids.searchsorted(kept_token_ids).astype(np.int32),
        surface_forms=_take_strings(surface_forms, kept_ids),
        tags=_take_strings(tokenized.tags, kept_ids),
        normalized_forms=_take_strings(tokenized.normalized_forms, kept_ids),
    )


def _concatenate_tokenized(first: TokenizedText, second: TokenizedText) -> TokenizedText:
    """Return the sentences of both over a merged vocabulary. A word in both keeps its tag from `first`."""
    word_ids = {form: word_id for word_id, form in enumerate(first.surface_forms)}
    new_indices = np.flatnonzero([form not in word_ids for form in second.surface_forms])
    id_mapping = np.array(
        [word_ids.setdefault(form, len(word_ids)) for form in second.surface_forms], np.int32
    )
    return TokenizedText(
        # `first` already ends with the boundary token that `second` starts with.
        token_ids=np.append(first.token_ids, id_mapping[second.token_ids[1:]]),
        surface_forms=first.surface_forms + _take_strings(second.surface_forms, new_indices),
        tags=first.tags + _take_strings(second.tags, new_indices),
        normalized_forms=first.normalized_forms + _take_strings(second.normalized_forms, new_indices),
    )


class AnalyzedShard(NamedTuple):
    """The documents of one shard, split into sentences and tokenized over the shard's own vocabulary."""

    document_ids: list[str]
    domains: list[str]  # of each document
    # The items are stored as text, because the sentences that contain them may be dropped as duplicates.
    markup_lists: list[MarkupListRow]
    sentence_texts: list[str]
    sentences: SentenceTable
    tokenized: TokenizedText

    def save(self, shard: ArrayStore) -> None:
        shard.save("document_ids", StringArray.from_strings(self.document_ids))
        shard.save("domains", StringArray.from_strings(self.domains))
        shard.save_json("marked_lists", self.markup_lists)
        shard.save("read.texts", StringArray.from_strings(self.sentence_texts))
        shard.save("read.sentences", self.sentences)
        tokenized = add_placeholder(self.tokenized)
        shard.save("read.stream", tokenized.token_ids)
        shard.save("read.surfaces", StringArray.from_strings(tokenized.surface_forms))
        shard.save("read.tags", StringArray.from_strings(tokenized.tags))
        shard.save("read.normals", StringArray.from_strings(tokenized.normalized_forms))
        save_fingerprints(shard, tokenized, self.sentences.is_title)
        save_code_ids(shard, tokenized)

    def filter_documents(self, is_kept: BoolArray) -> AnalyzedShard:
        """Return only the documents for which `is_kept` is true. No word of the others remains."""
        kept_indices = np.flatnonzero(is_kept)
        index_mapping = np.cumsum(is_kept, dtype=np.int32) - 1  # from old document index to new
        is_sentence_kept = is_kept[self.sentences.documents]
        token_ids, sentences = filter_sentences(self.tokenized.token_ids, self.sentences, is_sentence_kept)
        return AnalyzedShard(
            document_ids=_take_strings(self.document_ids, kept_indices),
            domains=_take_strings(self.domains, kept_indices),
            markup_lists=[
                (int(index_mapping[document_index]), *list_fields)
                for document_index, *list_fields in self.markup_lists
                if is_kept[document_index]
            ],
            sentence_texts=_take_strings(self.sentence_texts, np.flatnonzero(is_sentence_kept)),
            sentences=sentences._replace(documents=index_mapping[sentences.documents]),
            tokenized=_compact_vocabulary(self.tokenized, token_ids),
        )

    def concatenate(self, other: AnalyzedShard) -> AnalyzedShard:
        """Return the documents of this shard followed by those of `other`."""
        document_offset = len(self.document_ids)
        other_sentences = other.sentences._replace(documents=other.sentences.documents + document_offset)
        other_lists: list[MarkupListRow] = [
            (document_index + document_offset, *list_fields)
            for document_index, *list_fields in other.markup_lists
        ]
        return AnalyzedShard(
            document_ids=self.document_ids + other.document_ids,
            domains=self.domains + other.domains,
            markup_lists=self.markup_lists + other_lists,
            sentence_texts=self.sentence_texts + other.sentence_texts,
            sentences=SentenceTable._make(map(np.append, self.sentences, other_sentences, strict=True)),
            tokenized=_concatenate_tokenized(self.tokenized, other.tokenized),
        )
