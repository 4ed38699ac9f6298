"""Local binary patterns (LBP) and local phase quantization (LPQ): a byte of texture per pixel.

Both take the signs of eight linear filters on a 3x3 neighbourhood, so one kernel serves both.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import checked_grey, kernel, kernel_array, summing_kernel

UInt8s = NDArray[np.uint8]
Float32s = NDArray[np.float32]
# A response that should be zero may be rounded to just below it, and must still set its bit.
_ZERO_THRESHOLD = np.float32(-1e-3)
_AXIS = np.arange(-1, 2)


def lbp_filters() -> Float32s:
    """Each of eight interpolated points at radius 1, minus the centre (Ojala et al. 2002)."""
    points = np.exp(-2j * np.pi * np.arange(8) / 8).round(5)
    down, across = ((1 - np.abs(p[:, None] - _AXIS)).clip(0) for p in (points.imag, points.real))
    filters = down[:, :, None] * across[:, None]
    filters[:, 1, 1] -= 1
    return np.asarray(filters, np.float32)


def lpq_filters(correlation: float = 0.9) -> Float32s:
    """The four lowest frequencies of a 3x3 window, decorrelated (Ojansivu and Heikkilä 2008).

    `correlation` is the one assumed between adjacent pixels.
    """
    positions = (_AXIS + 1j * _AXIS[:, None]).ravel()
    waves = np.exp(-2j * np.pi / 3 * np.outer([1, 1j, 1 + 1j, 1 - 1j], positions.conj()).real)
    filters = np.concatenate([waves.real, waves.imag])
    covariance = filters @ correlation ** np.abs(positions[:, None] - positions) @ filters.T
    # Eigenvectors have no fixed sign, nor a fixed direction where eigenvalues are equal.
    # The nudge and the sign rule make them the same on every machine.
    nudge = 1 + 1e-6 * np.arange(8)
    rotation = np.linalg.eigh(covariance * np.outer(nudge, nudge))[1]
    rotation *= np.sign(np.sqrt(np.arange(2, 10)) @ rotation)
    return np.asarray(rotation.T @ filters, np.float32).reshape(8, 3, 3)


def uniform_bins(*, rotation_invariant: bool) -> UInt8s:
    """The histogram bin of each LBP code. There are 10 bins if `rotation_invariant`, or else 59.

    The last bin takes all non-uniform codes, which have more than two bit transitions.
    """
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    is_uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    uniform_bin = bits.sum(axis=1) if rotation_invariant else np.cumsum(is_uniform) - 1
    return np.asarray(
        np.where(is_uniform, uniform_bin, uniform_bin[is_uniform].max() + 1), np.uint8
    )


def pattern_codes(image: ArrayLike, filters: ArrayLike) -> UInt8s:
    """Bit k is set where filter k gives zero or more.

    Args:
        image: uint8, shape (height, width), at least 3x3.
        filters: Shape (8, 3, 3), each summing to zero.

    Returns:
        Shape (height - 2, width - 2): the outermost pixels have no code.
    """
    grey = checked_grey(image)
    weights = kernel_array(filters, np.float32)
    if weights.shape != (8, 3, 3) or min(grey.shape) < 3:
        raise ValueError("there must be eight 3x3 filters, and the image must be at least as large")
    return _pattern_codes(grey, weights)


def code_histograms(codes: ArrayLike, bins: ArrayLike, grid: int = 1) -> Float32s:
    """A normalized histogram for each of `grid` x `grid` cells. `bins` maps a code to its bin."""
    picture = checked_grey(codes)
    table = kernel_array(bins, np.uint8)
    if table.shape != (256,) or not 0 < grid <= min(picture.shape):
        raise ValueError("each of 256 codes needs a bin, and each cell a pixel")
    return _code_histograms(picture, table, grid)


@summing_kernel
def _pattern_codes(image: UInt8s, filters: Float32s) -> UInt8s:
    height, width = image.shape
    # The loop vectorizes because it reads the image as one long row, and the filters are unrolled.
    w = filters.reshape(-1)
    top = image.reshape(-1)
    middle, bottom = top[width:], top[2 * width :]
    codes = np.empty((height - 2) * width, np.uint8)
    for x in range(len(codes) - 2):
        # These are the eight neighbours minus the centre, so that a flat patch gives exactly zero.
        centre = np.float32(middle[x + 1])
        a = np.float32(top[x]) - centre
        b = np.float32(top[x + 1]) - centre
        c = np.float32(top[x + 2]) - centre
        d = np.float32(middle[x]) - centre
        e = np.float32(middle[x + 2]) - centre
        f = np.float32(bottom[x]) - centre
        g = np.float32(bottom[x + 1]) - centre
        h = np.float32(bottom[x + 2]) - centre
        code = 0
        for bit in range(8):
            k = 9 * bit
            response = a * w[k] + b * w[k + 1] + c * w[k + 2] + d * w[k + 3] + e * w[k + 5]
            response += f * w[k + 6] + g * w[k + 7] + h * w[k + 8]
            code |= (response >= _ZERO_THRESHOLD) << bit
        codes[x] = code
    # The two columns that wrapped around are dropped.
    cropped = np.empty((height - 2, width - 2), np.uint8)
    for y in range(height - 2):
        row = cropped[y]
        wide = codes[y * width :]
        for x in range(width - 2):
            row[x] = wide[x]
    return cropped


@kernel
def _code_histograms(codes: UInt8s, bins: UInt8s, grid: int) -> Float32s:
    height, width = codes.shape
    histograms = np.zeros((grid, grid, bins.max() + 1), np.float32)
    counts = np.empty((2, 256), np.uint32)
    for down in range(grid):
        top, bottom = down * height // grid, (down + 1) * height // grid
        for across in range(grid):
            left, right = across * width // grid, (across + 1) * width // grid
            counts[:] = 0
            # Adjacent codes are often equal. With two tables, no increment waits for the last.
            for y in range(top, bottom):
                row = codes[y, left:right]
                for pair in range(len(row) // 2):
                    counts[0, row[2 * pair]] += 1
                    counts[1, row[2 * pair + 1]] += 1
                counts[0, row[-1]] += len(row) % 2
            weight = np.float32(1 / ((bottom - top) * (right - left)))
            for code in range(256):
                histograms[down, across, bins[code]] += (counts[0, code] + counts[1, code]) * weight
    return histograms
