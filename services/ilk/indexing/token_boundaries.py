"""Store a shard's tokenization compactly, as the token boundaries in its text that are not predictable.

The prediction is a boundary at each character, except between two alphanumeric characters, and a token
starting at each boundary, except at a space. For ordinary prose nearly all stored bits are then zero.
"""

from collections import defaultdict
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from ilk.arrays import BoolArray, ByteArray, IntArray, shift_array
from ilk.storage.array_store import StringArray
from ilk.text_index.templates import align_tokens

_SEPARATOR_BYTE = 0xFF  # UTF-8 never uses it
# By the first byte of a character. Every non-ASCII character counts as alphanumeric.
_IS_ALPHANUMERIC = np.array([byte > 127 or chr(byte).isalnum() for byte in range(256)])


class _Prediction(NamedTuple):
    is_character_start: BoolArray  # for each byte
    is_boundary: BoolArray  # for each character: whether a boundary is predicted before it
    can_start_token: BoolArray  # for each character


def _predict_boundaries(text: ByteArray) -> _Prediction:
    is_character_start = (text & 0xC0) != 0x80  # UTF-8 continuation bytes are 10xxxxxx
    first_bytes = text[is_character_start]
    is_alphanumeric = _IS_ALPHANUMERIC.take(first_bytes)
    is_inside_word = is_alphanumeric & shift_array(is_alphanumeric, -1)
    return _Prediction(is_character_start, ~is_inside_word, first_bytes != ord(" "))


def _encode_deltas(values: IntArray) -> IntArray:
    return np.diff(values, prepend=0).astype(np.int32)


class TokenBoundaries(NamedTuple):
    """A tokenization, given its text. The archive stores the fields in this order."""

    boundary_corrections: ByteArray  # a bit for each character: whether the predicted boundary is wrong
    start_corrections: ByteArray  # a bit for each character: whether the predicted token start is wrong
    word_id_deltas: IntArray  # the ids of the words that occur in the text, by first occurrence
    unaligned_index_deltas: IntArray  # the indices of the tokens that were not found in the text
    unaligned_word_ids: IntArray  # the word id of each of those tokens


def encode_tokenization(
    text: ByteArray, token_ids: IntArray, surface_forms: StringArray
) -> tuple[TokenBoundaries, list[str | None]]:
    """Return the boundaries of the tokens in `text`, and the residual vocabulary.

    `text` has zero-terminated sentences. `token_ids` index `surface_forms`, with a 0 before and after
    every sentence. The residual vocabulary is `surface_forms` with None for each that `text` supplies.
    """
    forms = surface_forms.to_list()
    token_ids = token_ids[1:]
    positions = align_tokens(text, token_ids, surface_forms, ignore_initial_case=False)
    # The text cannot distinguish words with the same surface form, so only the first of them is aligned.
    first_id_by_form: dict[str, int] = {}
    first_ids = np.fromiter(map(first_id_by_form.setdefault, forms, count()), int)
    is_first_with_form = first_ids == np.arange(len(forms))
    is_aligned = (positions >= 0) & is_first_with_form[token_ids]
    aligned_ids = token_ids[is_aligned]
    start_positions = positions[is_aligned]
    unaligned_indices = np.flatnonzero(~is_aligned)

    # A sentence boundary has an empty surface form, but covers the zero byte in the text.
    form_lengths = np.maximum(np.diff(surface_forms.offsets) - 1, 1)
    is_start_byte = np.zeros(len(text) + 1, bool)
    is_start_byte[start_positions] = True
    is_boundary_byte = is_start_byte.copy()
    is_boundary_byte[start_positions + form_lengths[aligned_ids]] = True
    prediction = _predict_boundaries(text)
    is_start = is_start_byte[:-1][prediction.is_character_start]
    is_boundary = is_boundary_byte[:-1][prediction.is_character_start]

    first_positions = np.full(len(forms), len(text))
    np.minimum.at(first_positions, aligned_ids, start_positions)
    is_in_text = first_positions < len(text)
    ids_by_first_occurrence = np.argsort(first_positions)[: is_in_text.sum()]

    boundaries = TokenBoundaries(
        boundary_corrections=np.packbits(is_boundary ^ prediction.is_boundary),
        start_corrections=np.packbits(is_start ^ (is_boundary & prediction.can_start_token)),
        word_id_deltas=_encode_deltas(ids_by_first_occurrence),
        unaligned_index_deltas=_encode_deltas(unaligned_indices),
        unaligned_word_ids=token_ids[unaligned_indices].astype(np.int32),
    )
    residual_forms = [
        None if form and is_supplied else form
        for form, is_supplied in zip(forms, is_in_text.tolist(), strict=True)
    ]
    return boundaries, residual_forms


def decode_tokenization(
    boundaries: TokenBoundaries, sentence_texts: list[str], residual_forms: list[str | None]
) -> tuple[IntArray, list[str]]:
    """Return the token ids and the surface forms that were passed to `encode_tokenization`."""
    text = np.frombuffer("\0".join([*sentence_texts, ""]).encode(), np.uint8)
    prediction = _predict_boundaries(text)
    character_count = len(prediction.is_boundary)
    boundary_corrections = np.unpackbits(boundaries.boundary_corrections, count=character_count).view(bool)
    start_corrections = np.unpackbits(boundaries.start_corrections, count=character_count).view(bool)
    is_boundary = boundary_corrections ^ prediction.is_boundary
    is_start = start_corrections ^ (is_boundary & prediction.can_start_token)

    # Split the text at every boundary, and keep the segments that are tokens.
    boundary_characters = np.flatnonzero(is_boundary)
    boundary_bytes = np.flatnonzero(prediction.is_character_start)[boundary_characters]
    separated_text = np.insert(text, boundary_bytes, _SEPARATOR_BYTE).tobytes()
    segments = separated_text.split(bytes([_SEPARATOR_BYTE]))[1:]
    tokens = compress(segments, is_start[boundary_characters].tobytes())

    # Each new token gets the next rank, so the keys end up in order of first occurrence.
    rank_by_token: dict[bytes, int] = defaultdict(count().__next__)
    token_ranks = np.fromiter(map(rank_by_token.__getitem__, tokens), np.int64)
    ids_by_first_occurrence = np.cumsum(boundaries.word_id_deltas, dtype=np.int32)
    aligned_ids = ids_by_first_occurrence[token_ranks]
    unaligned_indices = np.cumsum(boundaries.unaligned_index_deltas)
    insertion_indices = unaligned_indices - np.arange(len(unaligned_indices))
    token_ids = np.insert(aligned_ids, insertion_indices, boundaries.unaligned_word_ids)

    form_by_id = dict(zip(ids_by_first_occurrence.tolist(), map(bytes.decode, rank_by_token), strict=True))
    forms = [form_by_id[word_id] if form is None else form for word_id, form in enumerate(residual_forms)]
    return np.insert(token_ids, 0, 0), forms
