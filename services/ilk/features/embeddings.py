"""Term embeddings, quantized to 4 bits per dimension.

A quantized vector is BYTES_PER_VECTOR int8 values. The low nibbles hold the first half of its dimensions and
the high nibbles the second half. Only its direction is kept.
"""

from collections.abc import Sequence

import numpy as np
from numba import uint64

from ilk.arrays import FloatArray, IntArray, normalize_l2
from ilk.features.kernels import inline_kernel, kernel

# The embeddings' names in the index and in the ranker's inputs. The retrieval service builds the first two,
# and the classes service the third.
CONTEXT_EMBEDDING = "usage"  # close for terms that occur between the same words
TOPICAL_EMBEDDING = "subject"  # close for terms whose sentences and documents have the same topics
LIST_EMBEDDING = "mates"  # close for terms that could be items of the same list

EMBEDDING_DIMENSIONS = 64
BYTES_PER_VECTOR = EMBEDDING_DIMENSIONS // 2
_MAX_LEVEL = 7  # of a signed 4-bit integer

# These keep a zero vector from causing a division by zero.
_MIN_MAGNITUDE = 1e-12
_MIN_SQUARED_NORM = 1e-9


def quantize_vectors(vectors: FloatArray) -> IntArray:
    """Quantize (..., dimensions) vectors to (..., BYTES_PER_VECTOR). Shorter vectors are zero-padded."""
    max_magnitudes = np.abs(vectors).max(axis=-1, keepdims=True, initial=0)
    step_sizes = np.maximum(max_magnitudes, _MIN_MAGNITUDE) / _MAX_LEVEL
    levels = np.zeros((*vectors.shape[:-1], EMBEDDING_DIMENSIONS), np.int8)
    levels[..., : vectors.shape[-1]] = np.round(vectors / step_sizes)
    return (levels[..., :BYTES_PER_VECTOR] & 0xF) | (levels[..., BYTES_PER_VECTOR:] << 4)


@inline_kernel
def _decode_vector(quantized: IntArray, start: int, vector: FloatArray) -> np.float32:
    """Decode the vector at byte `start` of `quantized` into `vector`, and return 1 / its norm."""
    squared_norm = np.float32(_MIN_SQUARED_NORM)
    for byte_index in range(uint64(BYTES_PER_VECTOR)):
        byte = quantized[uint64(start) + byte_index]
        low = np.float32(np.int8(byte << 4) >> 4)  # the two shifts extend the sign
        high = np.float32(byte >> 4)
        vector[byte_index] = low
        vector[uint64(BYTES_PER_VECTOR) + byte_index] = high
        squared_norm += low * low + high * high
    return np.float32(1) / np.sqrt(squared_norm)


@kernel
def _dequantize_into(quantized: IntArray, vectors: FloatArray) -> None:
    vector = np.empty(EMBEDDING_DIMENSIONS, np.float32)
    for row in range(len(vectors)):
        inverse_norm = _decode_vector(quantized, row * BYTES_PER_VECTOR, vector)
        for dimension in range(EMBEDDING_DIMENSIONS):
            vectors[row, dimension] = vector[dimension] * inverse_norm


def dequantize_vectors(quantized: IntArray) -> FloatArray:
    """Return unit vectors, shape (..., EMBEDDING_DIMENSIONS). A zero vector stays zero."""
    vectors = np.empty((quantized.size // BYTES_PER_VECTOR, EMBEDDING_DIMENSIONS), np.float32)
    _dequantize_into(quantized.ravel(), vectors)
    return vectors.reshape(*quantized.shape[:-1], EMBEDDING_DIMENSIONS)


@kernel
def _project_into(quantized: IntArray, directions: FloatArray, projections: FloatArray) -> None:
    embedding_count, direction_count, row_count = projections.shape
    vector = np.empty(EMBEDDING_DIMENSIONS, np.float32)
    for row in range(row_count):
        for embedding in range(embedding_count):
            start = (row * embedding_count + embedding) * BYTES_PER_VECTOR
            inverse_norm = _decode_vector(quantized, start, vector)
            for direction in range(direction_count):
                dot_product = np.float32(0)
                for dimension in range(EMBEDDING_DIMENSIONS):
                    dot_product += vector[dimension] * directions[embedding, direction, dimension]
                projections[embedding, direction, row] = dot_product * inverse_norm


def project_vectors(quantized: IntArray, directions: FloatArray) -> FloatArray:
    """Return the dot product of each unit vector with each direction of its embedding.

    quantized is (row_count, embedding_count, BYTES_PER_VECTOR), and directions is (embedding_count,
    direction_count, EMBEDDING_DIMENSIONS). The result is (embedding_count, direction_count, row_count).
    Vectors are decoded one at a time, because all of them as floats would not fit in the CPU cache.
    """
    projections = np.empty((*directions.shape[:2], len(quantized)), np.float32)
    _project_into(quantized.ravel(), directions, projections)
    return projections


def concatenate_embeddings(quantized: IntArray) -> FloatArray:
    """Return one concatenated unit vector for each row of (row_count, embedding_count, BYTES_PER_VECTOR)."""
    row_count, embedding_count, _ = quantized.shape
    vectors = dequantize_vectors(quantized)
    return normalize_l2(vectors.reshape(row_count, embedding_count * EMBEDDING_DIMENSIONS))


def _get_embedding_rows(terms: IntArray, embedded_term_count: int) -> IntArray:
    """Map each term that is too rare to have a vector to row 0, the sentence boundary's zero vector."""
    return terms * (terms < embedded_term_count)


def gather_vectors(embedding: IntArray, terms: IntArray) -> IntArray:
    """Return the quantized vectors of `terms`. A term that is too rare to have one gets zeros."""
    return embedding.take(_get_embedding_rows(terms, len(embedding)), axis=0)


def gather_embeddings(embeddings: Sequence[IntArray], terms: IntArray) -> IntArray:
    """Return the vectors of `terms`, shape (term_count, embedding_count, BYTES_PER_VECTOR).

    All `embeddings` must cover the same terms.
    """
    rows = _get_embedding_rows(terms, len(embeddings[0]))
    vectors = np.concatenate([embedding.take(rows, axis=0) for embedding in embeddings], axis=1)
    return vectors.reshape(len(terms), len(embeddings), BYTES_PER_VECTOR)
