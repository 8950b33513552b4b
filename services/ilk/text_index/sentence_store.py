"""The sentences of an index version: their tokens, text and documents, and each term's postings."""

from functools import cached_property

import numpy as np

from ilk.arrays import ByteArray, IntArray, RaggedArray, expand_ranges
from ilk.storage.compression import CompressedRows
from ilk.storage.index_version import IndexVersion
from ilk.storage.integer_codec import PackedIntegers
from ilk.text_index.templates import decode_templates

MAX_STORED_SENTENCE_LENGTH = 255  # a length is stored in one byte


class SentenceStore:
    """Reads the arrays that `ilk.indexing.sentence_packing` writes. Sentence ids count across the corpus."""

    def __init__(self, version: IndexVersion) -> None:
        self._version = version

    @cached_property
    def sentence_lengths(self) -> ByteArray:
        """The token count of each sentence with its boundary token, capped at MAX_STORED_SENTENCE_LENGTH."""
        return self._version.load_array("sentence.lengths")

    @cached_property
    def _document_indices(self) -> IntArray:
        """The document index of each sentence."""
        sentence_counts = np.diff(self._version.load_array("document.sentences"))
        return np.repeat(np.arange(len(sentence_counts), dtype=np.int32), sentence_counts)

    def get_token_ids(self, sentence_ids: IntArray) -> RaggedArray:
        """Return a zero-terminated row of token ids for each of `sentence_ids`, which must be distinct."""
        packed_ranks = self._version.load_record("sentence.symbols", PackedIntegers)
        offsets, frequency_ranks = packed_ranks.get_rows(sentence_ids)
        return RaggedArray(offsets, self._version.load_array("symbol.by_rank").take(frequency_ranks))

    def get_texts(self, sentence_ids: IntArray) -> list[str]:
        unique_ids, inverse_indices = np.unique(sentence_ids, return_inverse=True)
        templates = self._version.load_record("sentence.templates", CompressedRows).get_rows(unique_ids)
        token_ids = self.get_token_ids(unique_ids).values
        texts = decode_templates(templates, token_ids, self._version.load_strings("symbol.names"))
        return [texts[index] for index in inverse_indices.tolist()]

    def get_document_indices(self, sentence_ids: IntArray) -> IntArray:
        return self._document_indices[sentence_ids]

    def get_document_id(self, document_index: int) -> str:
        """Return the id that the document had in the input."""
        return self._version.load_strings("document_ids").get_string(document_index)

    def sample_postings(
        self, term_ids: IntArray, max_per_term: int, evenly_spaced: bool = True
    ) -> tuple[IntArray, IntArray]:
        """Return the ids of up to `max_per_term` sentences of each term, and each one's index in `term_ids`.

        The sentences are evenly spaced over a term's postings, or else its first ones.
        """
        offsets = self._version.load_array("postings.offsets")
        starts = offsets[term_ids]
        posting_counts = offsets[term_ids + 1] - starts
        sample_sizes = np.minimum(posting_counts, max_per_term)
        positions, term_indices = expand_ranges(np.zeros_like(sample_sizes), sample_sizes)
        if evenly_spaced:
            positions = positions * posting_counts[term_indices] // sample_sizes[term_indices]
        postings = self._version.load_record("postings.sentences", PackedIntegers)
        return postings.get_values(starts[term_indices] + positions), term_indices
