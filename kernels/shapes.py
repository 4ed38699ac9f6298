"""Small operations on landmark shapes, for which NumPy's overhead would exceed the work."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import kernel, kernel_array, summing_kernel

Float32s = NDArray[np.float32]


def end_means(rows: ArrayLike, signals: ArrayLike, share: float) -> tuple[Float32s, float]:
    """The mean row at the start of a movement, and the mean row at its peak.

    A frame's departure is the distance of its signal from the first frame's. The start is the
    frames with almost no departure, and the peak is those with almost the largest.

    Args:
        rows: Shape (frames, values).
        signals: Shape (frames, length).
        share: How close to either end a frame must be, as a fraction of the largest departure.

    Returns:
        The two means, shape (2, values), and the distance between their mean signals.
    """
    rows = kernel_array(rows, np.float32)
    signals = kernel_array(signals, np.float32)
    if rows.ndim != 2 or signals.ndim != 2 or not 0 < len(rows) == len(signals):
        raise ValueError("rows and signals must be 2-D, with the same number of frames")
    return _end_means(rows, signals, share)


def affine_onto(shape: ArrayLike, target: ArrayLike, anchors: ArrayLike) -> Float32s:
    """`shape` after the least-squares linear map of its anchor points onto those of `target`.

    The shapes are (points, 2), and `anchors` has a boolean for each point. The map has no
    translation.
    """
    shape = kernel_array(shape, np.float32)
    target = kernel_array(target, np.float32)
    anchors = kernel_array(anchors, bool)
    if not shape.shape == target.shape == (len(anchors), 2):
        raise ValueError("both shapes must be (points, 2), with an anchor flag for each point")
    return _affine_onto(shape, target, anchors)


@summing_kernel
def _end_means(rows: Float32s, signals: Float32s, share: float) -> tuple[Float32s, float]:
    departures = np.empty(len(rows), np.float32)
    farthest = 0.0
    for frame in range(len(rows)):
        square = np.float32(0)
        for column in range(signals.shape[1]):
            square += (signals[frame, column] - signals[0, column]) ** 2
        departures[frame] = np.sqrt(square)
        farthest = max(farthest, departures[frame])
    means = np.zeros((2, rows.shape[1]), np.float32)
    mean_signals = np.zeros((2, signals.shape[1]), np.float32)
    for end in range(2):
        count = np.float32(0)
        for frame in range(len(rows)):
            if abs(departures[frame] - end * farthest) <= share * farthest:
                count += np.float32(1)
                for column in range(rows.shape[1]):
                    means[end, column] += (rows[frame, column] - means[end, column]) / count
                for column in range(signals.shape[1]):
                    mean_signals[end, column] += (
                        signals[frame, column] - mean_signals[end, column]
                    ) / count
    total = 0.0
    for column in range(signals.shape[1]):
        total += (mean_signals[1, column] - mean_signals[0, column]) ** 2
    return means, np.sqrt(total)


@kernel
def _affine_onto(shape: Float32s, target: Float32s, anchors: NDArray[np.bool_]) -> Float32s:
    count = sum_x = sum_y = 0.0
    for point in range(len(shape)):
        if anchors[point]:
            count += 1
            sum_x += shape[point, 0]
            sum_y += shape[point, 1]
    # These are the sums of the normal equations that map (x, y) onto the target's (u, v).
    xx = xy = yy = xu = yu = xv = yv = 0.0
    for point in range(len(shape)):
        if anchors[point]:
            x, y = shape[point, 0] - sum_x / count, shape[point, 1] - sum_y / count
            u, v = target[point, 0], target[point, 1]
            xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
            xu, yu, xv, yv = xu + x * u, yu + y * u, xv + x * v, yv + y * v
    inverse = 1 / (xx * yy - xy * xy + 1e-20)
    mapped = np.empty(shape.shape, np.float32)
    for point in range(len(shape)):
        x, y = shape[point, 0], shape[point, 1]
        along_x, along_y = (x * yy - y * xy) * inverse, (y * xx - x * xy) * inverse
        mapped[point, 0] = along_x * xu + along_y * yu
        mapped[point, 1] = along_x * xv + along_y * yv
    return mapped
