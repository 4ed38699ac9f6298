"""Statistics of grey-level co-occurrence matrices (Haralick et al. 1973)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import checked_grey, kernel, plain

STATISTICS = ("contrast", "dissimilarity", "homogeneity", "ASM", "energy", "correlation")


def cooccurrence_offsets(distances: Sequence[int], directions: int = 4) -> NDArray[np.int64]:
    """(down, across) for each distance and, within it, each direction in half a turn."""
    steps = np.outer(distances, np.exp(1j * np.pi * np.arange(directions) / directions)).ravel()
    return np.asarray(np.rint(np.stack([steps.imag, steps.real], axis=1)), np.int64)


def cooccurrence_statistics(
    image: ArrayLike, offsets: ArrayLike, levels: int
) -> NDArray[np.float32]:
    """The `STATISTICS` of the symmetric, normalized matrix of each offset; shape (offsets, 6).

    Args:
        image: uint8 below `levels`, shape (height, width).
        offsets: (down, across), shape (count, 2). Down is never negative.
    """
    grey, steps = checked_grey(image), plain(offsets, np.int64)
    if steps.ndim != 2 or steps.shape[1] != 2 or not grey.max() < levels <= 256:
        raise ValueError("offsets must have shape (count, 2), and all pixels be below levels")
    if steps[:, 0].min() < 0 or (np.abs(steps) >= grey.shape).any():
        raise ValueError("offsets must point down or sideways, and stay within the image")
    return _statistics(grey, steps, levels)


@kernel
def _count(image: NDArray[np.uint8], down: int, across: int, levels: int) -> NDArray[np.uint32]:
    height, width = image.shape
    # Neighbouring pairs are often equal. Two tables keep one increment from waiting for the last.
    counts = np.zeros((2, levels * levels), np.uint32)
    length, stride = width - abs(across), np.uint16(levels)
    places = np.empty((height - down) * length, np.uint16)
    for y in range(height - down):
        ones, others = image[y, max(-across, 0) :], image[y + down, max(across, 0) :]
        row = places[y * length :]
        for x in range(length):
            row[x] = ones[x] * stride + others[x]
    even, odd = counts[0], counts[1]
    for pair in range(len(places) // 2):
        even[places[2 * pair]] += 1
        odd[places[2 * pair + 1]] += 1
    even[places[-1]] += len(places) % 2
    even += odd
    table: NDArray[np.uint32] = even.reshape(levels, levels)
    return table


@kernel
def _statistics(
    image: NDArray[np.uint8], offsets: NDArray[np.int64], levels: int
) -> NDArray[np.float32]:
    results = np.empty((len(offsets), len(STATISTICS)), np.float32)
    for place in range(len(offsets)):
        counts = _count(image, offsets[place, 0], offsets[place, 1], levels)
        weight = 0.5 / counts.sum()
        contrast = dissimilarity = homogeneity = moment = mean = square = 0.0
        for one in range(levels):
            for other in range(levels):
                share, gap = (counts[one, other] + counts[other, one]) * weight, abs(one - other)
                contrast += share * gap * gap
                dissimilarity += share * gap
                homogeneity += share / (1 + gap * gap)
                moment += share * share
                mean += share * one
                square += share * one * one
        variance = square - mean * mean
        correlation = 1 - contrast / (2 * variance) if variance > 1e-9 else 1.0
        results[place] = (
            contrast,
            dissimilarity,
            homogeneity,
            moment,
            math.sqrt(moment),
            correlation,
        )
    return results
