"""The descriptors by scikit-image and NumPy: the tests' reference, and the benchmark's baseline."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from skimage import feature

from edgefer.kernels.cooccurrence import STATISTICS


def hog(image, cell=8):
    return feature.hog(image, 9, (cell, cell), (2, 2))


def lbp(image, method="uniform"):
    return feature.local_binary_pattern(image, 8, 1, method)[1:-1, 1:-1].astype(int)


def cooccurrence_statistics(image, levels):
    angles = np.arange(4) * np.pi / 4
    matrices = feature.graycomatrix(image, [1, 2, 3], angles, levels, symmetric=True, normed=True)
    return np.stack([feature.graycoprops(matrices, name).ravel() for name in STATISTICS], axis=1)


def pattern_codes(image, filters):
    shifted = sliding_window_view(image.astype(np.float32), np.subtract(image.shape, 2))
    signs = filters.reshape(8, 9) @ (shifted - shifted[1, 1]).reshape(9, -1) >= -1e-3
    return (2.0 ** np.arange(8, dtype=np.float32) @ signs).astype(int).reshape(shifted.shape[2:])
