"""The histograms in vectorized NumPy: the tests' reference, and the benchmark's baseline."""

import numpy as np


def _histograms(across, down, points, radius, bins, turn):
    offsets, centres = np.arange(-radius, radius + 1), np.floor(points + 0.5).astype(int)
    xs, ys = centres[:, 0, None, None] + offsets, centres[:, 1, None, None] + offsets[:, None]
    height, width = across.shape
    inside = (xs >= 0) & (xs < width) & (ys >= 0) & (ys < height)
    places = ys.clip(0, height - 1), xs.clip(0, width - 1)
    dx, dy = across[places], down[places]
    chosen = np.floor(np.arctan2(dy, dx) * (bins / turn) + 0.5).astype(int) % bins
    chosen += bins * np.arange(len(points))[:, None, None]
    lengths = np.sqrt(dx * dx + dy * dy) * inside
    return np.bincount(chosen.ravel(), lengths.ravel(), bins * len(points)).reshape(-1, bins)


def gradient_histograms(image, points, *, radius, bins):
    grey, (across, down) = image.astype(np.float32), np.zeros((2, *image.shape), np.float32)
    across[1:-1, 1:-1] = grey[1:-1, 2:] - grey[1:-1, :-2]
    down[1:-1, 1:-1] = grey[2:, 1:-1] - grey[:-2, 1:-1]
    return _histograms(across, down, points, radius, bins, np.pi)


def flow_histograms(flow, points, *, radius, bins):
    return _histograms(flow[..., 0], flow[..., 1], points, radius, bins, 2 * np.pi)
