"""Texture as a byte for each pixel: local binary patterns and local phase quantization.

Both are the signs of eight linear filters on the pixel's 3x3 surroundings, so one loop serves.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import checked_grey, kernel, plain, summing_kernel

Bytes = NDArray[np.uint8]
Singles = NDArray[np.float32]
_TIE = np.float32(-1e-3)  # rounding must not decide a response that is really zero
_AXIS = np.arange(-1, 2)


def lbp_filters() -> Singles:
    """Eight points on a circle of radius 1, interpolated, less the centre (Ojala et al. 2002)."""
    points = np.exp(-2j * np.pi * np.arange(8) / 8).round(5)
    down, across = ((1 - np.abs(p[:, None] - _AXIS)).clip(0) for p in (points.imag, points.real))
    filters = down[:, :, None] * across[:, None]
    filters[:, 1, 1] -= 1
    return np.asarray(filters, np.float32)


def lpq_filters(correlation: float = 0.9) -> Singles:
    """The four lowest frequencies of a 3x3 window, decorrelated (Ojansivu and Heikkilä 2008).

    `correlation` is the one assumed between adjacent pixels.
    """
    places = (_AXIS + 1j * _AXIS[:, None]).ravel()
    waves = np.exp(-2j * np.pi / 3 * np.outer([1, 1j, 1 + 1j, 1 - 1j], places.conj()).real)
    filters = np.concatenate([waves.real, waves.imag])
    covariance = filters @ correlation ** np.abs(places[:, None] - places) @ filters.T
    # Some eigenvalues are equal, and a sign is free; both are settled alike on every machine.
    nudge = 1 + 1e-6 * np.arange(8)
    rotation = np.linalg.eigh(covariance * np.outer(nudge, nudge))[1]
    rotation *= np.sign(np.sqrt(np.arange(2, 10)) @ rotation)
    return np.asarray(rotation.T @ filters, np.float32).reshape(8, 3, 3)


def uniform_bins(*, rotation_invariant: bool) -> Bytes:
    """Each LBP code's bin, of 10 or of 59. The last is for codes of more than two runs."""
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    is_uniform = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    own = bits.sum(axis=1) if rotation_invariant else np.cumsum(is_uniform) - 1
    return np.asarray(np.where(is_uniform, own, own[is_uniform].max() + 1), np.uint8)


def pattern_codes(image: ArrayLike, filters: ArrayLike) -> Bytes:
    """Bit k is set where filter k gives zero or more.

    Args:
        image: uint8, shape (height, width), at least 3x3.
        filters: Shape (8, 3, 3), each summing to zero.

    Returns:
        Shape (height - 2, width - 2): the outermost pixels have no code.
    """
    grey, weights = checked_grey(image), plain(filters, np.float32)
    if weights.shape != (8, 3, 3) or min(grey.shape) < 3:
        raise ValueError("there must be eight 3x3 filters, and the image must be at least as large")
    return _pattern_codes(grey, weights)


def code_histograms(codes: ArrayLike, bins: ArrayLike, grid: int = 1) -> Singles:
    """The share of each bin in each of `grid` x `grid` cells. `bins` gives each code's bin."""
    picture, table = checked_grey(codes), plain(bins, np.uint8)
    if table.shape != (256,) or not 0 < grid <= min(picture.shape):
        raise ValueError("each of 256 codes needs a bin, and each cell a pixel")
    return _code_histograms(picture, table, grid)


@summing_kernel
def _pattern_codes(image: Bytes, filters: Singles) -> Bytes:
    height, width = image.shape
    # As one long row, and with the weights in registers, the loop vectorizes.
    top, w = image.reshape(-1), filters.reshape(-1)
    middle, bottom = top[width:], top[2 * width :]
    codes = np.empty((height - 2) * width, np.uint8)
    for x in range(len(codes) - 2):
        # Differences from the centre make a flat patch give exactly zero.
        centre, single = np.float32(middle[x + 1]), np.float32
        a, b, c = single(top[x]) - centre, single(top[x + 1]) - centre, single(top[x + 2]) - centre
        d, e = single(middle[x]) - centre, single(middle[x + 2]) - centre
        f, g = single(bottom[x]) - centre, single(bottom[x + 1]) - centre
        h, code = single(bottom[x + 2]) - centre, 0
        for bit in range(8):
            k = 9 * bit
            response = a * w[k] + b * w[k + 1] + c * w[k + 2] + d * w[k + 3] + e * w[k + 5]
            response += f * w[k + 6] + g * w[k + 7] + h * w[k + 8]
            code |= (response >= _TIE) << bit
        codes[x] = code
    # The two columns that wrapped around are dropped.
    cut = np.empty((height - 2, width - 2), np.uint8)
    for y in range(height - 2):
        row, wide = cut[y], codes[y * width :]
        for x in range(width - 2):
            row[x] = wide[x]
    return cut


@kernel
def _code_histograms(codes: Bytes, bins: Bytes, grid: int) -> Singles:
    height, width = codes.shape
    shares = np.zeros((grid, grid, bins.max() + 1), np.float32)
    counts = np.empty((2, 256), np.uint32)
    for down in range(grid):
        top, bottom = down * height // grid, (down + 1) * height // grid
        for across in range(grid):
            left, right = across * width // grid, (across + 1) * width // grid
            counts[:] = 0
            # Neighbours are often equal. Two tables keep one increment from waiting for the last.
            for y in range(top, bottom):
                row = codes[y, left:right]
                for pair in range(len(row) // 2):
                    counts[0, row[2 * pair]] += 1
                    counts[1, row[2 * pair + 1]] += 1
                counts[0, row[-1]] += len(row) % 2
            share = np.float32(1 / ((bottom - top) * (right - left)))
            for code in range(256):
                shares[down, across, bins[code]] += (counts[0, code] + counts[1, code]) * share
    return shares
