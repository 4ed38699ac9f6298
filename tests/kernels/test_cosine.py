import numpy as np
import pytest
from scipy.spatial.distance import cdist

from edgefer.kernels import CosineIndex, quantize_directions


def test_the_index_agrees_with_float_cosines():
    rng = np.random.default_rng(0)
    vectors, query = rng.normal(size=(50, 301)) * rng.uniform(0.1, 9, (50, 1)), rng.normal(size=301)
    labels, cosines = np.arange(50) % 3, 1 - cdist(vectors, [query], "cosine")[:, 0]
    best = CosineIndex(quantize_directions(vectors), labels).best_by_label(query)
    np.testing.assert_allclose(best, [cosines[labels == n].max() for n in range(3)], atol=0.003)


def test_zero_vectors_and_wrong_shapes():
    index = CosineIndex(quantize_directions([[0, 0], [3, 4]]), [0, 1])
    assert index.best_by_label([0, 0]).tolist() == [0, 0]
    with pytest.raises(ValueError, match="shape"):
        index.best_by_label([1, 2, 3])
