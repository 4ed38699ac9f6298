"""Statistics of grey-level co-occurrence matrices (Haralick et al. 1973)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import checked_grey, kernel, kernel_array

STATISTICS = ("contrast", "dissimilarity", "homogeneity", "ASM", "energy", "correlation")
MAX_LEVELS = 32
_LANES = 7
"""How many distant parts of the image are counted in turn."""


def cooccurrence_offsets(distances: Sequence[int], directions: int = 4) -> NDArray[np.int64]:
    """The (row, column) offsets of each distance, in `directions` angles from 0 to 180 degrees."""
    steps = np.outer(distances, np.exp(1j * np.pi * np.arange(directions) / directions)).ravel()
    return np.asarray(np.rint(np.stack([steps.imag, steps.real], axis=1)), np.int64)


def cooccurrence_statistics(
    image: ArrayLike, offsets: ArrayLike, levels: int
) -> NDArray[np.float32]:
    """The `STATISTICS` of the symmetric, normalized matrix of each offset; shape (offsets, 6).

    Args:
        image: uint8 below `levels`, shape (height, width).
        offsets: (row, column), shape (count, 2). The row offset is never negative.
    """
    grey = checked_grey(image)
    steps = kernel_array(offsets, np.int64)
    if steps.ndim != 2 or steps.shape[1] != 2 or not grey.max() < levels <= MAX_LEVELS:
        raise ValueError(
            f"offsets must have shape (count, 2), and pixels be below levels, at most {MAX_LEVELS}"
        )
    if steps[:, 0].min() < 0 or (np.abs(steps) >= grey.shape).any():
        raise ValueError("offsets must point down or sideways, and stay within the image")
    return _statistics(_matrices(grey, steps, levels))


@kernel
def _matrices(
    image: NDArray[np.uint8], offsets: NDArray[np.int64], levels: int
) -> NDArray[np.uint32]:
    """The co-occurrence counts for each offset, shape (offsets, levels, levels).

    Incrementing counters takes most of the time. So two offsets are handled at once: a 3-D table
    counts each pixel with both its neighbours, and summing over an axis gives either matrix.
    """
    height, width = image.shape
    # The image is padded with an extra grey level, so that it can be read as one long row.
    stride = width + np.abs(offsets[:, 1]).max()
    side = levels + 1
    padded = np.full((height + offsets[:, 0].max() + 1 + _LANES, stride), levels, np.uint16)
    for y in range(height):
        pixels = image[y]
        row = padded[y + 1]
        for x in range(width):
            row[x] = pixels[x]
    flat = padded.reshape(-1)
    shifts = offsets[:, 0] * stride + offsets[:, 1] + stride
    counter_indices = np.empty((height * stride + _LANES - 1) // _LANES * _LANES, np.uint16)
    matrices = np.zeros((len(offsets) + 1, side, side), np.uint32)
    for first in range(0, len(offsets), 2):
        # With an odd number of offsets, the last is paired with itself.
        own = flat[stride:]
        one = flat[shifts[first] :]
        other = flat[shifts[min(first + 1, len(offsets) - 1)] :]
        for x in range(len(counter_indices)):
            counter_indices[x] = (own[x] * np.uint16(side) + one[x]) * np.uint16(side) + other[x]
        # Adjacent pixels often hit the same counter, and each increment would wait for the last.
        # Taking distant pixels in turn avoids that.
        counts = np.zeros(side**3, np.uint32)
        lanes = counter_indices.reshape(_LANES, -1)
        for x in range(lanes.shape[1]):
            for lane in range(_LANES):
                counts[lanes[lane, x]] += 1
        triples = counts.reshape(side, side, side)
        for level in range(levels):
            for second in range(side):
                for third in range(side):
                    matrices[first, level, second] += triples[level, second, third]
                    matrices[first + 1, level, third] += triples[level, second, third]
    return matrices[:-1, :levels, :levels]


@kernel
def _statistics(matrices: NDArray[np.uint32]) -> NDArray[np.float32]:
    results = np.empty((len(matrices), len(STATISTICS)), np.float32)
    levels = matrices.shape[1]
    for index, counts in enumerate(matrices):
        weight = 0.5 / counts.sum()
        contrast = dissimilarity = homogeneity = asm = mean = mean_square = 0.0
        for one in range(levels):
            for other in range(levels):
                probability = (counts[one, other] + counts[other, one]) * weight
                difference = abs(one - other)
                contrast += probability * difference * difference
                dissimilarity += probability * difference
                homogeneity += probability / (1 + difference * difference)
                asm += probability * probability
                mean += probability * one
                mean_square += probability * one * one
        variance = mean_square - mean * mean
        correlation = 1 - contrast / (2 * variance) if variance > 1e-9 else 1.0
        results[index] = (
            contrast,
            dissimilarity,
            homogeneity,
            asm,
            math.sqrt(asm),
            correlation,
        )
    return results
