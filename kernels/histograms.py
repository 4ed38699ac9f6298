"""Histograms of orientation, around points or on a grid: of gradients (HOG) and of flow (HOF).

Each pixel of the square around a point adds its vector's length to the bin of its direction. Bins
are centred on their directions, from +x toward +y (down). Pixels outside the picture add nothing.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import checked_grey, kernel, kernel_array, summing_kernel

Float32s = NDArray[np.float32]
MAX_RADIUS = 256


def gradient_histograms(image: ArrayLike, points: ArrayLike, *, radius: int, bins: int) -> Float32s:
    """Unsigned directions (0 to 180 degrees) of central differences, as in Dalal and Triggs 2005.

    Args:
        image: uint8, shape (height, width). Its outermost pixels have no gradient.
        points: (x, y), shape (count, 2).

    Returns:
        Shape (count, bins), not normalized.
    """
    return _gradient_histograms(
        checked_grey(image), _checked_points(points, radius), radius, _bin_edges(bins)
    )


def hog(image: ArrayLike, *, cell: int = 8, bins: int = 9) -> Float32s:
    """The HOG descriptor: histograms of cells, in overlapping 2x2 blocks with the L2-Hys norm.

    As in scikit-image, the first bin starts at 0 degrees. In this module's other functions it is
    centred on 0 degrees.

    Returns:
        Shape (cells down - 1, cells across - 1, 4 * bins).
    """
    grey = checked_grey(image)
    if not 0 < 2 * cell <= min(grey.shape):
        raise ValueError("the image must hold at least 2x2 cells")
    return _normalized_blocks(_cell_histograms(grey, cell, _bin_edges(bins, 1.0)))


def flow_histograms(flow: ArrayLike, points: ArrayLike, *, radius: int, bins: int) -> Float32s:
    """Signed directions (0 to 360 degrees) of a field of shape (height, width, 2); `bins` is even.

    Returns:
        Shape (count, bins), not normalized.
    """
    field = kernel_array(flow, np.float32)
    if field.ndim != 3 or field.shape[2] != 2 or bins % 2:
        raise ValueError("the flow must have shape (height, width, 2), and bins must be even")
    return _flow_histograms(field, _checked_points(points, radius), radius, _bin_edges(bins // 2))


def _checked_points(points: ArrayLike, radius: int) -> Float32s:
    centres = kernel_array(points, np.float32)
    if centres.ndim != 2 or centres.shape[1] != 2 or not 0 <= radius <= MAX_RADIUS:
        raise ValueError(f"points must have shape (count, 2), and radius be 0 to {MAX_RADIUS}")
    return centres


@cache
def _bin_edges(bins: int, first_edge: float = 0.5) -> Float32s:
    """The (cos, sin) of the upper edge of each bin, for `bins` bins from 0 to 180 degrees."""
    if bins < 1:
        raise ValueError("there must be at least one bin in 180 degrees")
    angles = (np.arange(bins) + first_edge) * np.pi / bins
    return np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)


@kernel
def _span(centre: float, radius: int, first: int, end: int) -> tuple[int, int]:
    """The pixels within `radius` of `centre`, clipped to [first, end). It is empty for NaN."""
    if not first - radius - 1 < centre < end + radius:
        return first, first
    middle = math.floor(centre + 0.5)
    start = max(middle - radius, first)
    return start, max(min(middle + radius + 1, end), start)


@summing_kernel
def _vote(work: Float32s, count: int, edges: Float32s, histogram: Float32s) -> None:
    """Add `count` vectors to `histogram`. The rows of `work` are x, y and two for scratch.

    An arctangent or a scattered write would keep the loops from vectorizing. So for each bin edge,
    this sums the lengths of all vectors past it; a bin is the difference of two such sums.
    Vectors from 180 to 360 degrees (the "upper" ones) are mirrored, and summed apart.
    """
    zero = np.float32(0)
    half = len(edges)
    xs, ys, lowers, uppers = work[0], work[1], work[2], work[3]
    lower_total = upper_total = zero
    for index in range(count):
        x, y = xs[index], ys[index]
        length = np.sqrt(x * x + y * y)
        is_upper = y < 0
        xs[index] = -x if is_upper else x
        ys[index] = abs(y)
        lowers[index] = zero if is_upper else length
        uppers[index] = length if is_upper else zero
        lower_total += lowers[index]
        upper_total += uppers[index]
    for edge in range(half):
        cosine, sine = edges[edge, 0], edges[edge, 1]
        lower_past = upper_past = zero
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
def _gradient_histograms(
    image: NDArray[Any], points: Float32s, radius: int, edges: Float32s
) -> Float32s:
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
def _cell_histograms(image: NDArray[Any], cell: int, edges: Float32s) -> Float32s:
    height, width = image.shape
    histograms = np.zeros((height // cell, width // cell, len(edges)), np.float32)
    dx = np.zeros(image.shape, np.float32)
    dy = np.zeros(image.shape, np.float32)
    for y in range(height):
        row = image[y]
        out = dx[y, 1:]
        for x in range(width - 2):
            out[x] = np.float32(row[x + 2]) - np.float32(row[x])
    for y in range(height - 2):
        above, below = image[y], image[y + 2]
        out = dy[y + 1]
        for x in range(width):
            out[x] = np.float32(below[x]) - np.float32(above[x])
    work = np.empty((4, cell * cell), np.float32)
    for row_number in range(height // cell):
        for column in range(width // cell):
            for y in range(cell):
                for x in range(cell):
                    index = np.uintp(row_number * cell + y), np.uintp(column * cell + x)
                    work[0, np.uintp(y * cell + x)] = dx[index]
                    work[1, np.uintp(y * cell + x)] = dy[index]
            _vote(work, cell * cell, edges, histograms[row_number, column])
    return histograms


@summing_kernel
def _normalized_blocks(cells: Float32s) -> Float32s:
    rows, columns, bins = cells.shape
    blocks = np.empty((rows - 1, columns - 1, 4 * bins), np.float32)
    flat = cells.ravel()
    for row in range(rows - 1):
        for column in range(columns - 1):
            block = blocks[row, column]
            for half in range(2):
                pair = flat[((row + half) * columns + column) * bins :]
                into = block[2 * half * bins :]
                for index in range(2 * bins):
                    into[index] = pair[index]
            # L2-Hys: normalize, clip at 0.2, and normalize again.
            for ceiling in (np.float32(0.2), np.float32(1)):
                total = np.float32(1e-10)
                for index in range(len(block)):
                    total += block[index] * block[index]
                gain = np.float32(1) / np.sqrt(total)
                for index in range(len(block)):
                    block[index] = min(block[index] * gain, ceiling)
    return blocks


@kernel
def _flow_histograms(flow: Float32s, points: Float32s, radius: int, edges: Float32s) -> Float32s:
    histograms = np.zeros((len(points), 2 * len(edges)), np.float32)
    work = np.empty((4, (2 * radius + 1) ** 2), np.float32)
    for point in range(len(points)):
        left, right = _span(points[point, 0], radius, 0, flow.shape[1])
        top, bottom = _span(points[point, 1], radius, 0, flow.shape[0])
        count = 0
        for y in range(top, bottom):
            for x in range(right - left):
                # For an unsigned index, numba adds no test for a negative value.
                column = np.uintp(left + x)
                index = np.uintp(count + x)
                work[0, index], work[1, index] = flow[y, column, 0], flow[y, column, 1]
            count += right - left
        _vote(work, count, edges, histograms[point])
    return histograms
