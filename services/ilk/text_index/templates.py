"""Store a sentence's text as a template: only what its token ids do not already determine.

A template is the UTF-8 text with a one-byte placeholder for each token. The placeholder replaces the
token's name, or is flagged as unmatched if the text spells the token differently. With `_` for a
placeholder, the text "The cars, the car." and the tokens `the car , the car .` give "__s____".

Placeholders are bytes that UTF-8 never uses. In text, templates and token ids alike, a zero ends each
sentence. The kernels take the two arrays of a `StringArray` of token names as `name_offsets` and
`name_data`.
"""

import numpy as np
from numba import njit

from ilk.arrays import ByteArray, IntArray
from ilk.storage.array_store import StringArray

MAX_SEARCH_BYTES = 200  # how far past the previous token the search for a token extends

# A placeholder is _PLACEHOLDER combined with any of the three flags.
_PLACEHOLDER = 0xF8
_SPACING_FLAG = 1  # the space before the name is the opposite of the prediction
_CASE_FLAG = 2  # the case of the first letter is the opposite of the prediction
_UNMATCHED_FLAG = 4  # the name is not in the text, so nothing is inserted

_SPACE, _OPEN_PARENTHESIS, _LOWERCASE_A, _LOWERCASE_Z = b" (az"
_LOWERCASE_BIT = 0x20  # of an ASCII letter
# By the first byte of a name: whether it usually follows the previous token without a space.
_ATTACHES_LEFT = np.array([byte > 127 or chr(byte) in ".,;:!?)]'%" for byte in range(256)])


@njit(inline="always")
def _matches_at(
    text: ByteArray, position: int, name_data: ByteArray, start: int, end: int, ignore_initial_case: bool
) -> bool:
    """Return whether `name_data[start:end]` occurs in `text` at `position`."""
    case_bit = _LOWERCASE_BIT * (
        ignore_initial_case and _LOWERCASE_A <= (name_data[start] | _LOWERCASE_BIT) <= _LOWERCASE_Z
    )
    while start < end and (text[position] | case_bit) == (name_data[start] | case_bit):
        position += 1
        start += 1
        case_bit = 0
    return start == end


@njit(cache=True, nogil=True)
def _align_tokens(
    text: ByteArray,
    token_ids: IntArray,
    name_offsets: IntArray,
    name_data: ByteArray,
    ignore_initial_case: bool,
) -> IntArray:
    positions = np.empty(len(token_ids), np.int64)
    search_start = 0
    for token_index, token_id in enumerate(token_ids):
        start = name_offsets[token_id]
        end = name_offsets[token_id + 1] - 1
        position = search_start
        positions[token_index] = -1
        # A boundary token has an empty name, so its search runs to the zero that ends the sentence.
        while text[position] and (token_id == 0 or position < search_start + MAX_SEARCH_BYTES):
            if start < end and _matches_at(text, position, name_data, start, end, ignore_initial_case):
                positions[token_index] = position
                search_start = position + end - start
                break
            position += 1
        if token_id == 0:
            positions[token_index] = position
            search_start = position + 1
    return positions


def align_tokens(
    text: ByteArray, token_ids: IntArray, names: StringArray, *, ignore_initial_case: bool
) -> IntArray:
    """Return the byte position in `text` of each token, or -1 if its name is not found.

    Analysis changes some words and drops others, so the alignment is a heuristic. But the bytes at a
    position always match the token's name, and matches never overlap.
    """
    return _align_tokens(text, token_ids, names.offsets, names.data, ignore_initial_case)


@njit(inline="always")
def _predict_spelling(first_byte: int, previous_byte: int) -> tuple[bool, int]:
    """Predict whether a space precedes a name, and its first byte, which is uppercase after a boundary."""
    has_space = (previous_byte != 0) & (previous_byte != _OPEN_PARENTHESIS) & ~_ATTACHES_LEFT[first_byte]
    is_capitalized = previous_byte == 0 and _LOWERCASE_A <= first_byte <= _LOWERCASE_Z
    return has_space, first_byte ^ (_LOWERCASE_BIT * is_capitalized)


@njit(cache=True, nogil=True)
def _write_templates(
    text: ByteArray,
    token_ids: IntArray,
    positions: IntArray,
    name_offsets: IntArray,
    name_data: ByteArray,
    templates: ByteArray,
) -> int:
    """Fill `templates`, and return the number of bytes written."""
    consumed = length = 0  # bytes of `text` and of `templates`
    for token_index, token_id in enumerate(token_ids):
        start = name_offsets[token_id]
        end = name_offsets[token_id + 1] - 1
        position = positions[token_index]
        is_match = (
            start < end and position >= consumed and _matches_at(text, position, name_data, start, end, True)
        )
        has_space = is_match and position > consumed and text[position - 1] == _SPACE
        while consumed < position - has_space:  # copy the text between tokens
            templates[length] = text[consumed]
            length += 1
            consumed += 1
        if is_match:
            previous_byte = text[consumed - 1] if consumed else 0
            predicted_space, predicted_byte = _predict_spelling(name_data[start], previous_byte)
            spacing_flag = _SPACING_FLAG * (has_space != predicted_space)
            case_flag = _CASE_FLAG * (text[position] != predicted_byte)
            templates[length] = _PLACEHOLDER | spacing_flag | case_flag
            consumed = position + end - start
        elif token_id == 0:
            templates[length] = 0
            consumed += 1
        else:
            templates[length] = _PLACEHOLDER | _UNMATCHED_FLAG
        length += 1
    return length


@njit(cache=True, nogil=True)
def _write_text(
    templates: ByteArray, token_ids: IntArray, name_offsets: IntArray, name_data: ByteArray, text: ByteArray
) -> int:
    """Fill `text`, and return the number of bytes written."""
    length = token_index = 0
    for byte in templates:
        if byte < _PLACEHOLDER:
            text[length] = byte
            length += 1
        elif not byte & _UNMATCHED_FLAG:
            token_id = token_ids[token_index]
            start = name_offsets[token_id]
            end = name_offsets[token_id + 1] - 1
            previous_byte = text[length - 1] if length else 0
            predicted_space, predicted_byte = _predict_spelling(name_data[start], previous_byte)
            text[length] = _SPACE  # the name overwrites it if there is no space
            length += predicted_space != bool(byte & _SPACING_FLAG)
            text[length] = predicted_byte ^ (_LOWERCASE_BIT * bool(byte & _CASE_FLAG))
            for offset in range(1, end - start):
                text[length + offset] = name_data[start + offset]
            length += end - start
        token_index += byte >= _PLACEHOLDER or byte == 0
    return length


def encode_templates(
    text: ByteArray, token_ids: IntArray, positions: IntArray, names: StringArray
) -> ByteArray:
    """Return the concatenated templates of the sentences in `text`.

    `positions` comes from `align_tokens` on the tokens' surface forms, which may differ from their `names`.
    """
    templates = np.empty(len(text) + len(token_ids), np.uint8)
    length = _write_templates(text, token_ids, positions, names.offsets, names.data, templates)
    return templates[:length]


def decode_templates(templates: bytes, token_ids: IntArray, names: StringArray) -> list[str]:
    """Return the text of each sentence, given the concatenated `templates` and `token_ids`."""
    name_lengths = names.offsets[token_ids + 1] - names.offsets[token_ids]
    text = np.empty(len(templates) + int(name_lengths.sum()), np.uint8)
    length = _write_text(np.frombuffer(templates, np.uint8), token_ids, names.offsets, names.data, text)
    return text[:length].tobytes().decode().split("\0")[:-1]
