"""Small steps on landmark shapes, where NumPy's cost per call would exceed the work."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import kernel, plain, summing_kernel

Singles = NDArray[np.float32]


def end_means(rows: ArrayLike, signals: ArrayLike, share: float) -> tuple[Singles, float]:
    """The means of the rows whose signals are nearest to the first signal, and farthest from it.

    Args:
        rows: Shape (frames, values).
        signals: Shape (frames, length).
        share: Of the largest departure: how close to either end a frame must be.

    Returns:
        The two means, shape (2, values), and the distance between their mean signals.
    """
    table, marks = plain(rows, np.float32), plain(signals, np.float32)
    if table.ndim != 2 or marks.ndim != 2 or not 0 < len(table) == len(marks):
        raise ValueError("rows and signals must be 2-D, with the same number of frames")
    return _end_means(table, marks, share)


def affine_onto(shape: ArrayLike, target: ArrayLike, anchors: ArrayLike) -> Singles:
    """`shape` under the linear map that best lays its `anchors` onto those of `target`.

    All have a row for each point; `anchors` is boolean. No shift is applied.
    """
    points, goal, chosen = plain(shape, np.float32), plain(target, np.float32), plain(anchors, bool)
    if not points.shape == goal.shape == (len(chosen), 2):
        raise ValueError("both shapes must be (points, 2), with an anchor flag for each point")
    return _affine_onto(points, goal, chosen)


@summing_kernel
def _end_means(rows: Singles, signals: Singles, share: float) -> tuple[Singles, float]:
    departures, farthest = np.empty(len(rows), np.float32), 0.0
    for frame in range(len(rows)):
        square = np.float32(0)
        for place in range(signals.shape[1]):
            square += (signals[frame, place] - signals[0, place]) ** 2
        departures[frame] = np.sqrt(square)
        farthest = max(farthest, departures[frame])
    means = np.zeros((2, rows.shape[1]), np.float32)
    marks = np.zeros((2, signals.shape[1]), np.float32)
    for end in range(2):
        count = np.float32(0)
        for frame in range(len(rows)):
            if abs(departures[frame] - end * farthest) <= share * farthest:
                count += np.float32(1)
                for place in range(rows.shape[1]):
                    means[end, place] += (rows[frame, place] - means[end, place]) / count
                for place in range(signals.shape[1]):
                    marks[end, place] += (signals[frame, place] - marks[end, place]) / count
    total = 0.0
    for place in range(signals.shape[1]):
        total += (marks[1, place] - marks[0, place]) ** 2
    return means, np.sqrt(total)


@kernel
def _affine_onto(shape: Singles, target: Singles, anchors: NDArray[np.bool_]) -> Singles:
    count = mean_x = mean_y = 0.0
    for point in range(len(shape)):
        if anchors[point]:
            count, mean_x, mean_y = count + 1, mean_x + shape[point, 0], mean_y + shape[point, 1]
    xx = xy = yy = xu = yu = xv = yv = 0.0
    for point in range(len(shape)):
        if anchors[point]:
            x, y = shape[point, 0] - mean_x / count, shape[point, 1] - mean_y / count
            u, v = target[point, 0], target[point, 1]
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
            xu, yu, xv, yv = xu + x * u, yu + y * u, xv + x * v, yv + y * v
    inverse = 1 / (xx * yy - xy * xy + 1e-20)
    mapped = np.empty(shape.shape, np.float32)
    for point in range(len(shape)):
        x, y = shape[point, 0], shape[point, 1]
        along_x, along_y = (x * yy - y * xy) * inverse, (y * xx - x * xy) * inverse
        mapped[point, 0], mapped[point, 1] = (
            along_x * xu + along_y * yu,
            along_x * xv + along_y * yv,
        )
    return mapped
