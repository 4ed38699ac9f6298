"""Distances between chosen pairs of landmarks."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.jit import kernel, kernel_array


def all_pairs(point_count: int = 68) -> NDArray[np.uint8]:
    """Every pair of point numbers, shape (pairs, 2), in the order of `scipy`'s `pdist`."""
    return np.stack(np.triu_indices(point_count, 1), axis=1).astype(np.uint8)


def checked_clip(landmarks: ArrayLike, dtype: type[np.floating[Any]]) -> NDArray[Any]:
    clip = kernel_array(landmarks, dtype)
    if clip.ndim != 3 or clip.shape[0] < 1 or clip.shape[1] < 2 or clip.shape[2] != 2:
        raise ValueError(f"landmarks must have shape (frames, points, 2), not {clip.shape}")
    if not np.isfinite(clip).all():
        raise ValueError("landmarks must be finite; leave out frames without a face")
    return clip


def checked_pairs(pairs: ArrayLike, point_count: int) -> NDArray[np.uint8]:
    table = np.asarray(pairs)
    if table.ndim != 2 or table.shape[1] != 2 or table.dtype.kind not in "iu":
        raise ValueError(f"pairs must be integers of shape (pairs, 2), not {table.shape}")
    is_negative = table.dtype.kind == "i" and table.min(initial=0) < 0
    if is_negative or table.max(initial=0) >= min(point_count, 256):
        raise ValueError(f"pairs must name points from 0 to {min(point_count, 256) - 1}")
    return kernel_array(table, np.uint8)


def pair_distances(landmarks: ArrayLike, pairs: ArrayLike) -> NDArray[np.float32]:
    """Euclidean distances of shape (frames, pairs), from landmarks of shape (frames, points, 2)."""
    clip = checked_clip(landmarks, np.float32)
    return _pair_distances(clip, checked_pairs(pairs, clip.shape[1]))


@kernel
def _pair_distances(clip: NDArray[np.float32], pairs: NDArray[np.uint8]) -> NDArray[np.float32]:
    distances = np.empty((len(clip), len(pairs)), np.float32)
    for frame in range(len(clip)):
        for pair in range(len(pairs)):
            one, other = pairs[pair, 0], pairs[pair, 1]
            dx = clip[frame, one, 0] - clip[frame, other, 0]
            dy = clip[frame, one, 1] - clip[frame, other, 1]
            distances[frame, pair] = math.sqrt(dx * dx + dy * dy)
    return distances
