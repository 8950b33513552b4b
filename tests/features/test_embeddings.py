import numpy as np
import pytest

from ilk.arrays import normalize_l2
from ilk.features.embeddings import (
    EMBEDDING_DIMENSIONS,
    dequantize_vectors,
    project_vectors,
    quantize_vectors,
)


@pytest.mark.parametrize("dimensions", [3, EMBEDDING_DIMENSIONS])
def test_quantization_preserves_direction(dimensions):
    generator = np.random.default_rng(0)
    vectors = generator.standard_normal((40, 2, dimensions))
    vectors[0] = 0
    quantized = quantize_vectors(vectors)
    restored = dequantize_vectors(quantized)
    assert not restored[0].any()
    cosines = np.vecdot(restored[1:, :, :dimensions], normalize_l2(vectors[1:]))
    assert cosines.min() > 0.98

    directions = generator.standard_normal((2, 3, EMBEDDING_DIMENSIONS), np.float32)
    expected = directions @ restored.transpose(1, 2, 0)
    np.testing.assert_allclose(project_vectors(quantized, directions), expected, atol=1e-5)
