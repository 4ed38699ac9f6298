"""Histograms of orientation around landmarks: of gradients (HOG) and of optical flow (HOF).

Each pixel of the square around a point adds its vector's length to the bin of its direction. Bins
are centred on their directions, from +x toward +y (down). Pixels outside the picture add nothing.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import kernel, plain, summing_kernel

Singles = NDArray[np.float32]
LARGEST_RADIUS = 256


def gradient_histograms(image: ArrayLike, points: ArrayLike, *, radius: int, bins: int) -> Singles:
    """Unsigned directions (0 to 180 degrees) of central differences, as in Dalal and Triggs 2005.

    Args:
        image: uint8, shape (height, width). Its outermost pixels have no gradient.
        points: (x, y), shape (count, 2).

    Returns:
        Shape (count, bins), not normalized.
    """
    grey = np.asarray(image)
    if grey.ndim != 2 or grey.dtype != np.uint8:
        raise ValueError(f"the image must be 2-D uint8, not {grey.dtype} of shape {grey.shape}")
    return _of_gradients(plain(grey, np.uint8), _checked(points, radius), radius, _edges(bins))


def flow_histograms(flow: ArrayLike, points: ArrayLike, *, radius: int, bins: int) -> Singles:
    """Signed directions (0 to 360 degrees) of a field of shape (height, width, 2); `bins` is even.

    Returns:
        Shape (count, bins), not normalized.
    """
    field = plain(flow, np.float32)
    if field.ndim != 3 or field.shape[2] != 2 or bins % 2:
        raise ValueError("the flow must have shape (height, width, 2), and bins must be even")
    return _of_flow(field, _checked(points, radius), radius, _edges(bins // 2))


def _checked(points: ArrayLike, radius: int) -> Singles:
    centres = plain(points, np.float32)
    if centres.ndim != 2 or centres.shape[1] != 2 or not 0 <= radius <= LARGEST_RADIUS:
        raise ValueError(f"points must have shape (count, 2), and radius be 0 to {LARGEST_RADIUS}")
    return centres


@cache
def _edges(bins: int) -> Singles:
    """The (cos, sin) of the upper edge of each bin in half a turn."""
    if bins < 1:
        raise ValueError("there must be at least one bin in half a turn")
    angles = (np.arange(bins) + 0.5) * np.pi / bins
    return np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)


@kernel
def _span(centre: float, radius: int, first: int, end: int) -> tuple[int, int]:
    """The part of a square's side that lies in first..end; empty for NaN."""
    if not first - radius - 1 < centre < end + radius:
        return first, first
    middle = math.floor(centre + 0.5)
    start = max(middle - radius, first)
    return start, max(min(middle + radius + 1, end), start)


@summing_kernel
def _vote(work: Singles, count: int, edges: Singles, histogram: Singles) -> None:
    """Bin the vectors in the first two rows of `work`; the others are scratch.

    There is no arctangent and no scattered write, so it all runs in vector registers: the sum of
    the lengths past each edge is taken, and neighbouring sums are subtracted.
    """
    zero, half = np.float32(0), len(edges)
    xs, ys, lowers, uppers = work[0], work[1], work[2], work[3]
    lower_total = upper_total = zero
    for index in range(count):
        x, y = xs[index], ys[index]
        length, is_upper = np.sqrt(x * x + y * y), y < 0
        xs[index], ys[index] = -x if is_upper else x, abs(y)
        lowers[index], uppers[index] = zero if is_upper else length, length if is_upper else zero
        lower_total += lowers[index]
        upper_total += uppers[index]
    for edge in range(half):
        cosine, sine, lower_past, upper_past = edges[edge, 0], edges[edge, 1], zero, zero
        for index in range(count):
            is_past = np.float32(ys[index] * cosine >= xs[index] * sine)
            lower_past += is_past * lowers[index]
            upper_past += is_past * uppers[index]
        histogram[edge] += max(lower_total - lower_past, zero)
        histogram[(edge + half) % len(histogram)] += max(upper_total - upper_past, zero)
        lower_total, upper_total = lower_past, upper_past
    histogram[half % len(histogram)] += lower_total
    histogram[0] += upper_total


@kernel
def _of_gradients(image: NDArray[Any], points: Singles, radius: int, edges: Singles) -> Singles:
    histograms = np.zeros((len(points), len(edges)), np.float32)
    work = np.empty((4, (2 * radius + 1) ** 2), np.float32)
    for point in range(len(points)):
        left, right = _span(points[point, 0], radius, 1, image.shape[1] - 1)
        top, bottom = _span(points[point, 1], radius, 1, image.shape[0] - 1)
        count = 0
        for y in range(top, bottom):
            above, row, below = image[y - 1, left:], image[y, left - 1 :], image[y + 1, left:]
            xs, ys = work[0, count:], work[1, count:]
            for x in range(right - left):
                xs[x] = np.float32(row[x + 2]) - np.float32(row[x])
                ys[x] = np.float32(below[x]) - np.float32(above[x])
            count += right - left
        _vote(work, count, edges, histograms[point])
    return histograms


@kernel
def _of_flow(flow: Singles, points: Singles, radius: int, edges: Singles) -> Singles:
    histograms = np.zeros((len(points), 2 * len(edges)), np.float32)
    work = np.empty((4, (2 * radius + 1) ** 2), np.float32)
    for point in range(len(points)):
        left, right = _span(points[point, 0], radius, 0, flow.shape[1])
        top, bottom = _span(points[point, 1], radius, 0, flow.shape[0])
        count = 0
        for y in range(top, bottom):
            for x in range(right - left):
                # Unsigned, so that numba adds no test for a negative index.
                column, place = np.uintp(left + x), np.uintp(count + x)
                work[0, place], work[1, place] = flow[y, column, 0], flow[y, column, 1]
            count += right - left
        _vote(work, count, edges, histograms[point])
    return histograms
