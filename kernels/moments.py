"""Variance, skewness and kurtosis of landmark distances over time.

These are equations 4 to 6 of the geometric-moments paper (docs/clip-recipes.md): population
variance, and Pearson's (not excess) kurtosis. A distance that does not change has no skewness or
kurtosis; both are then given as 0.

Sums are taken in float64 around a value near the mean. Raw power sums would cancel to noise on a
face that barely moves.
"""

import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgefer.kernels.distances import all_pairs, checked_clip, checked_pairs
from edgefer.kernels.jit import kernel, summing_kernel

Float64s = NDArray[np.float64]

# A spread under 1e-10 of the distance is rounding, not movement.
_STILL_VARIANCE = 1e-20
_every_pair = cache(all_pairs)


def distance_moments(landmarks: ArrayLike, *, pairs: ArrayLike | None = None) -> Float64s:
    """The moments of each distance over a clip.

    Args:
        landmarks: Shape (frames, points, 2).
        pairs: Shape (pairs, 2). By default all pairs, in `pdist` order: 2,278 for 68 points.

    Returns:
        Shape (pairs, 3): variance, skewness, kurtosis.
    """
    clip = checked_clip(landmarks, np.float64)
    point_count = clip.shape[1]
    table = checked_pairs(_every_pair(point_count) if pairs is None else pairs, point_count)
    return _clip_moments(clip, table)


class SlidingMoments:
    """The moments over the last `window` frames. The cost of a frame does not grow with `window`.

    Subtracting old frames from running sums would leave their rounding errors behind, so nothing
    is ever subtracted. Frames are grouped in blocks of half a window. The window then consists of
    the end (tail) of the oldest block, the whole middle block, and the start of the newest.
    The sums of all tails of a block are computed while it is the middle one, one for each frame.
    """

    def __init__(self, window: int, *, pairs: ArrayLike | None = None, points: int = 68) -> None:
        if window < 2:
            raise ValueError(f"the window must hold at least 2 frames, not {window}")
        self._pairs = checked_pairs(_every_pair(points) if pairs is None else pairs, points)
        self._points = points
        self._window = window
        self._pushed = 0
        block = window // 2
        pair_count = len(self._pairs)
        self._distances = np.zeros((2, block, pair_count))
        self._tails = np.zeros((2, block, 4, pair_count))
        self._block_sums = np.zeros((2, 4, pair_count))
        self._total = np.zeros((4, pair_count))

    @property
    def count(self) -> int:
        """How many frames the window holds now."""
        return min(self._pushed, self._window)

    @property
    def mean(self) -> Float64s:
        """The mean of each distance over the window, shape (pairs,)."""
        return np.array(self._total[0])

    def push(self, landmarks: ArrayLike) -> Float64s:
        """Add a frame of shape (points, 2); return the window's moments, shape (pairs, 3)."""
        frame = checked_clip(np.asarray(landmarks)[None], np.float64)[0]
        if len(frame) != self._points:
            raise ValueError(f"expected {self._points} points, not {len(frame)}")
        state = (self._distances, self._tails, self._block_sums, self._total)
        self._pushed += 1
        return _slide(frame, self._pairs, self._pushed - 1, self._window, *state)


@kernel
def _moments_from_sums(sums: Float64s, count: int) -> Float64s:
    """Variance, skewness and kurtosis. `sums` has the means, and central sums of powers 2 to 4."""
    moments = np.empty((sums.shape[1], 3))
    for pair in range(sums.shape[1]):
        variance = sums[1, pair] / count
        moves = variance > _STILL_VARIANCE * sums[0, pair] * sums[0, pair]
        inverse = 1 / variance if moves else 0.0
        moments[pair, 0] = variance if moves else 0.0
        moments[pair, 1] = sums[2, pair] / count * inverse * math.sqrt(inverse)
        moments[pair, 2] = sums[3, pair] / count * inverse * inverse
    return moments


@kernel
def _clip_moments(clip: Float64s, pairs: NDArray[np.uint8]) -> Float64s:
    frames = len(clip)
    # With a row for each coordinate, the loop over frames reads contiguous memory.
    tracks = np.empty((2 * clip.shape[1], frames))
    for frame in range(frames):
        for track in range(len(tracks)):
            tracks[track, frame] = clip[frame, track // 2, track % 2]
    sums = np.empty((4, len(pairs)))
    for pair in range(len(pairs)):
        one, other = 2 * pairs[pair, 0], 2 * pairs[pair, 1]
        first, s1, s2, s3, s4 = _power_sums(tracks, one, other)
        shift = s1 / frames
        sums[0, pair] = first + shift
        sums[1, pair] = s2 - shift * s1
        sums[2, pair] = s3 - shift * (3 * s2 - 2 * shift * s1)
        sums[3, pair] = s4 - shift * (4 * s3 - shift * (6 * s2 - 3 * shift * s1))
    return _moments_from_sums(sums, frames)


@summing_kernel
def _power_sums(tracks: Float64s, one: int, other: int) -> tuple[float, float, float, float, float]:
    """A distance in the first frame, and the sums of powers 1 to 4 of its change since then."""
    dx, dy = tracks[one, 0] - tracks[other, 0], tracks[one + 1, 0] - tracks[other + 1, 0]
    first = math.sqrt(dx * dx + dy * dy)
    s1 = s2 = s3 = s4 = 0.0
    for frame in range(tracks.shape[1]):
        dx = tracks[one, frame] - tracks[other, frame]
        dy = tracks[one + 1, frame] - tracks[other + 1, frame]
        change = math.sqrt(dx * dx + dy * dy) - first
        square = change * change
        s1 += change
        s2 += square
        s3 += square * change
        s4 += square * square
    return first, s1, s2, s3, s4


@kernel
def _merge(sums: Float64s, count: int, added: Float64s, added_count: int) -> None:
    """Join the central sums of two runs of frames, into `sums` (Pebay's pairwise update)."""
    if count == 0:
        for row in range(4):
            for pair in range(sums.shape[1]):
                sums[row, pair] = added[row, pair]
        return
    # These are the two runs' shares of all frames.
    a, b = count / (count + added_count), added_count / (count + added_count)
    both = a * added_count
    for pair in range(sums.shape[1]):
        delta = added[0, pair] - sums[0, pair]
        a2, a3, b2, b3 = sums[1, pair], sums[2, pair], added[1, pair], added[2, pair]
        square = delta * delta
        sums[0, pair] += delta * b
        sums[1, pair] += b2 + square * both
        sums[2, pair] += b3 + delta * (square * both * (a - b) + 3 * (a * b2 - b * a2))
        sums[3, pair] += (
            added[3, pair]
            + square * (square * both * (a * a - a * b + b * b) + 6 * (a * a * b2 + b * b * a2))
            + 4 * delta * (a * b3 - b * a3)
        )


@kernel
def _slide(
    frame: Float64s,
    pairs: NDArray[np.uint8],
    number: int,
    window: int,
    distances: Float64s,
    tails: Float64s,
    block_sums: Float64s,
    total: Float64s,
) -> Float64s:
    """Add frame `number` to the state of `SlidingMoments`, and return the window's moments."""
    block = distances.shape[1]
    blocks_done, position = divmod(number, block)
    newest, middle = blocks_done % 2, 1 - blocks_done % 2
    frame_sums = np.empty((4, len(pairs)))
    for pair in range(len(pairs)):
        frame_sums[1, pair] = frame_sums[2, pair] = frame_sums[3, pair] = 0
        one, other = pairs[pair, 0], pairs[pair, 1]
        dx, dy = frame[one, 0] - frame[other, 0], frame[one, 1] - frame[other, 1]
        frame_sums[0, pair] = distances[newest, position, pair] = math.sqrt(dx * dx + dy * dy)
    _merge(block_sums[newest], position, frame_sums, 1)
    count = position + 1
    _merge(total, 0, block_sums[newest], count)
    if blocks_done >= 1:
        _merge(total, count, block_sums[middle], block)
        count += block
        # tails[_, k] covers a block's last k + 1 frames.
        if position > 0:
            _merge(tails[middle, position], 0, tails[middle, position - 1], position)
        for pair in range(len(pairs)):
            frame_sums[0, pair] = distances[middle, block - 1 - position, pair]
        _merge(tails[middle, position], position, frame_sums, 1)
    if blocks_done >= 2 and count < window:
        _merge(total, count, tails[newest, window - count - 1], window - count)
        count = window
    return _moments_from_sums(total, count)
