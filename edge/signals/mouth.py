"""The mouth: `mouth_open` and `speaking`."""

import math

from edgefer.edge.core.arrays import Points
from edgefer.edge.core.vectors import ramp

# Gaps between the lips are in sides of the tracking box.
SHUT_GAP = 0.006
WIDE_GAP = 0.11
MIN_SWING = 0.006
"""The lips must reverse by this much to end a stroke. The landmarks' own tremor is smaller."""
MIN_SWING_SHARE = 0.14
"""A wide-open mouth's landmarks tremble more, so the swing must also be this much of the gap."""
MAX_STROKE_S = 0.45
"""A syllable opens or closes the lips faster than this. A smile or a yawn is slower."""
SPEECH_TIME_CONSTANT_S = 0.8
SPEAKING_STROKES = (0.8, 2.0)
"""`speaking` rises from 0 to 1 over this range of recent strokes, older ones counting less."""


def lip_gap(landmarks: Points, side: float) -> float:
    """The distance between the inner lips, at their middle."""
    (upper_x, upper_y), (lower_x, lower_y) = landmarks[62:67:4].tolist()
    return math.hypot(lower_x - upper_x, lower_y - upper_y) / side


def mouth_open(gap: float) -> float:
    return ramp(gap, SHUT_GAP, WIDE_GAP)


class Speech:
    """Counts quick strokes of the lips. Speech is a run of them, and an expression has one."""

    def __init__(self) -> None:
        self._direction = 1
        self._extreme: float | None = None
        self._stroke_s = math.inf
        self._strokes = 0.0

    def update(self, gap: float, elapsed_s: float) -> float:
        self._strokes *= math.exp(-elapsed_s / SPEECH_TIME_CONSTANT_S)
        self._stroke_s += elapsed_s
        if self._extreme is None or (gap - self._extreme) * self._direction > 0:
            self._extreme = gap
        elif abs(gap - self._extreme) > max(MIN_SWING, MIN_SWING_SHARE * gap):
            self._strokes += self._stroke_s < MAX_STROKE_S
            self._direction = -self._direction
            self._extreme = gap
            self._stroke_s = 0.0
        return ramp(self._strokes, *SPEAKING_STROKES)
