import numpy as np
import pytest

from edgefer.kernels import affine_onto, end_means


def test_end_means():
    signals = np.array([[0, 0], [0, 0.5], [3, 4], [6, 8], [0, 9.5], [0, 0.4]])
    means, distance = end_means(np.arange(6)[:, None] * [1, 10], signals, 0.1)
    np.testing.assert_allclose(means, [[2, 20], [3.5, 35]])
    assert distance == pytest.approx(np.hypot(3, 8.75 - 0.3))
    assert end_means([[7]], [[1]], 0.1)[0].tolist() == [[7], [7]]


def test_affine_onto_agrees_with_least_squares():
    (shape, target), anchors = np.random.default_rng(0).normal(size=(2, 20, 2)), np.arange(20) < 9
    matrix = np.linalg.lstsq(np.c_[shape, np.ones(20)][anchors], target[anchors], rcond=None)[0]
    np.testing.assert_allclose(affine_onto(shape, target, anchors), shape @ matrix[:2], atol=1e-5)


def test_unequal_arrays_are_refused():
    with pytest.raises(ValueError, match="same number"):
        end_means(np.ones((3, 2)), np.ones((2, 2)), 0.1)
    with pytest.raises(ValueError, match="each point"):
        affine_onto(np.ones((3, 2)), np.ones((3, 2)), [True])
