"""Statistics of grey-level co-occurrence matrices (Haralick et al. 1973)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import checked_grey, kernel, plain

STATISTICS = ("contrast", "dissimilarity", "homogeneity", "ASM", "energy", "correlation")
MAX_LEVELS = 32
_LANES = 7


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
    """The increments are the cost, so each counts a triple: a pixel and two of its partners."""
    height, width = image.shape
    # One more level stands for "outside", so that the picture can be walked as one long row.
    stride, side = width + np.abs(offsets[:, 1]).max(), levels + 1
    padded = np.full((height + offsets[:, 0].max() + 1 + _LANES, stride), levels, np.uint16)
    for y in range(height):
        pixels, row = image[y], padded[y + 1]
        for x in range(width):
            row[x] = pixels[x]
    flat, shifts = padded.reshape(-1), offsets[:, 0] * stride + offsets[:, 1] + stride
    places = np.empty((height * stride + _LANES - 1) // _LANES * _LANES, np.uint16)
    matrices = np.zeros((len(offsets) + 1, side, side), np.uint32)
    for first in range(0, len(offsets), 2):
        own, one, other = (
            flat[stride:],
            flat[shifts[first] :],
            flat[shifts[first : first + 2][-1] :],
        )
        for x in range(len(places)):
            places[x] = (own[x] * np.uint16(side) + one[x]) * np.uint16(side) + other[x]
        # Neighbours are often equal, and their increments would wait; so distant ones take turns.
        counts, lanes = np.zeros(side**3, np.uint32), places.reshape(_LANES, -1)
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
    results, levels = np.empty((len(matrices), len(STATISTICS)), np.float32), matrices.shape[1]
    for place, counts in enumerate(matrices):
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
