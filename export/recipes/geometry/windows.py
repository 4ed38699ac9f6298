"""The features that a geometry recipe learns from each clip.

A live window seldom is a whole clip from rest to peak, so the default variant also learns windows
like those that `run` meets. Each function gives shape (clips, windows, features). A clip's first
two windows are all of it, and every other window is mirrored.
"""

from collections.abc import Sequence

import numpy as np

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.faces.alignment import mirror_landmarks, upright_shape
from edgefer.edge.models.sequence.movement import DEPTH, MovementGauge
from edgefer.edge.models.sequence.selected_distances import (
    paper_features,
    posed_features,
    speech_features,
)
from edgefer.kernels import all_pairs

PAIRS = all_pairs()
SPEECH_SPANS = ((0.0, 1.0), (0.0, 1.0), (0.0, 0.5), (0.5, 1.0), (0.3, 0.5), (0.5, 0.7))
"""Where each window starts and ends, as shares of the clip."""
FAINT_SHARES = (0.4, 0.9)
LATE_START_SHARES = (0.1, 0.5)
OTHER_EXPRESSION_SHARES = (0.3, 1.0)
ONSET_YAW = 0.2
PEAK_YAW = 0.3
"""The standard deviation of the head's turn in radians. That of its nod is half as much."""
HEAD_CURVATURE = 1.6
LANDMARK_BIAS = 0.004
"""How far landmarkers disagree on a point, in face widths."""


def paper_windows(clips: Sequence[Points]) -> Array:
    return np.stack([paper_features(clip, PAIRS).reshape(1, -1) for clip in clips])


def speech_windows(clips: Sequence[Points], rest_shape: Points, seed: int) -> Array:
    rng = np.random.default_rng(seed)

    def window(shapes: Points, number: int) -> Array:
        start, end = (share * len(shapes) for share in SPEECH_SPANS[number])
        span = shapes[int(start) : int(np.ceil(end))]
        if number >= 2:
            span = _turned(span[None], rest_shape, ONSET_YAW, rng)[0]
        span = mirror_landmarks(span) if number % 2 else span
        return speech_features(span, rest_shape, PAIRS).ravel()

    numbers = range(len(SPEECH_SPANS))
    return np.array([[window(shapes, n) for n in numbers] for shapes in map(upright_shape, clips)])


def posed_windows(
    onsets: Points, peaks: Points, pictured: Sequence[Points | None], rest_shape: Points, seed: int
) -> Array:
    """`pictured` holds each clip's `Example.pictured_ends`."""
    rng = np.random.default_rng(seed)

    def share_of(change: Points, shares: tuple[float, float]) -> Points:
        return rng.uniform(*shares, (len(change), 1, 1)) * change

    # The same clips as another landmarker sees them: really, or else with made-up differences.
    bias = rng.normal(0, LANDMARK_BIAS, onsets.shape)
    others = np.stack([onsets + bias, peaks + bias])
    for clip, ends in enumerate(pictured):
        if ends is not None:
            others[:, clip] = upright_shape(ends)
    # A few of CK+'s files have lost the mouth, and move against what the pictures show. They are
    # learned once as they are, since a tracker may fail alike, but no window is made from them.
    as_given = onsets, peaks
    gauge = MovementGauge(rest_shape)
    agreement = gauge.signals(peaks - onsets) * gauge.signals(others[1] - others[0])
    onsets, peaks = np.where(agreement.sum(axis=1)[:, None, None] < 0, others, (onsets, peaks))
    changes = peaks - onsets
    windows = [
        as_given,
        tuple(others),
        tuple(others),
        (onsets, peaks),
        (onsets, onsets + share_of(changes, FAINT_SHARES)),
        (onsets + share_of(changes, LATE_START_SHARES), peaks),
        (onsets + share_of(rng.permutation(changes), OTHER_EXPRESSION_SHARES), peaks),
        (_turned(onsets, rest_shape, ONSET_YAW, rng), _turned(peaks, rest_shape, PEAK_YAW, rng)),
        (onsets, peaks),
    ]
    features = np.empty((len(onsets), len(windows), 2 * len(PAIRS)), np.float32)
    for number, window in enumerate(windows):
        ends = np.stack(window, axis=1, dtype=np.float32)
        for clip, (onset, peak) in enumerate(mirror_landmarks(ends) if number % 2 else ends):
            features[clip, number] = posed_features(onset, peak, PAIRS).ravel()
    return features


def _turned(shapes: Points, rest_shape: Points, spread: float, rng: np.random.Generator) -> Points:
    """Each shape after a random turn and nod of a smooth head with a nose."""
    depth = DEPTH - HEAD_CURVATURE * rest_shape[:, 0] ** 2
    angles = rng.normal(0, (spread, spread / 2), (len(shapes), *[1] * (shapes.ndim - 2), 2))
    turned = shapes * np.cos(angles) + depth[:, None] * np.sin(angles)
    return upright_shape(turned.astype(np.float32))
