"""Head pose: `yaw`, `pitch`, `roll` and `facing`."""

import math

from edgefer.edge.faces.interfaces import Attributes

TIME_CONSTANT_S = 0.15
QUICK_TURN_DEGREES = 6
"""A change this large in one frame is a real turn rather than noise, and is hardly smoothed."""
HALF_FACING_DEGREES = 28
"""`facing` is 0.5 when the head points this far from the camera."""


class HeadPose:
    def __init__(self) -> None:
        self._angles: list[float] = []

    def update(self, attributes: Attributes, elapsed_s: float) -> dict[str, float]:
        angles = [attributes.yaw, attributes.pitch, _wrapped(attributes.roll)]
        if self._angles:
            steps = [_wrapped(new - old) for new, old in zip(angles, self._angles, strict=True)]
            speed = (math.hypot(*steps) / QUICK_TURN_DEGREES) ** 2
            share = 1 - math.exp(-elapsed_s / TIME_CONSTANT_S - speed)
            angles = [_wrapped(a + share * s) for a, s in zip(self._angles, steps, strict=True)]
        self._angles = angles
        yaw, pitch, roll = angles
        facing = 1 / (1 + (math.hypot(yaw, pitch) / HALF_FACING_DEGREES) ** 4)
        return {"yaw": yaw, "pitch": pitch, "roll": roll, "facing": facing}


def _wrapped(degrees: float) -> float:
    return (degrees + 180) % 360 - 180
