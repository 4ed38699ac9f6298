"""How much the head moves in a clip. In speech, that tells expressions apart as the face does."""

import numpy as np

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.faces.alignment import as_complex

STEP_S = 0.1
"""Speeds are measured over this time, so that they do not depend on the frame rate."""
FLOOR = 0.003
"""Movements well under this, in face widths or radians, are tracking noise and all count alike."""
SPREAD_WEIGHT = 1 / 3

_RIGHT_EYE = [36, 39]
_LEFT_EYE = [42, 45]
_NOSE_TIP = 30
_TEMPLES = [0, 1, 15, 16]
_WIDTH_PER_EYE_DISTANCE = 2.6


def head_movement(landmarks: Points, times_s: Array) -> Array:
    """The logarithms of the mean speed and of the spread of the head's six degrees of freedom."""
    points = as_complex(landmarks)
    right = points[:, _RIGHT_EYE].mean(axis=1)
    left = points[:, _LEFT_EYE].mean(axis=1)
    axis = _WIDTH_PER_EYE_DISTANCE * (left - right)
    place = (left + right) / 2 / np.abs(axis).mean()
    size_and_roll = np.log(axis / axis[0])
    # The nose stands out from the head, so it shifts against the temples with yaw and pitch.
    turn = (points[:, _NOSE_TIP] - points[:, _TEMPLES].mean(axis=1)) / axis
    poses = np.stack([place, size_and_roll, turn])
    starts_s = times_s[: max(np.searchsorted(times_s, times_s[-1] - STEP_S, "right"), 1)]
    later = np.stack([np.interp(starts_s + STEP_S, times_s, pose) for pose in poses])
    steps = later - poses[:, : len(starts_s)]
    speeds = np.abs([*steps.real, *steps.imag]).mean(axis=1)
    spreads = np.std([*poses.real, *poses.imag], axis=1)
    return np.asarray(np.log(np.concatenate([speeds, SPREAD_WEIGHT * spreads]) + FLOOR))
