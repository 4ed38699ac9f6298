"""`quality`: how well the expression can be seen, and the reason when it cannot."""

import math

from edgefer.edge.core.vectors import ramp
from edgefer.edge.faces.finder import Sighting

MOUTH_COVERED = "the mouth is covered"
TURNED_AWAY = "the head is turned away"
TOO_SMALL = "the face is too small"
TOO_DARK = "the face is too dark or washed out"
TOO_BLURRED = "the face is too blurred"

# Each pair is where a factor is 0, and where it is 1. Halfway between, the label is withheld.
TURN_DEGREES = (85, 35)
SIDE_PIXELS = (10, 36)
CONTRAST_LEVELS = (0, 3)
COVER_PROBABILITY = (0.4, 0)
"""The network learned from drawn hands, and is less sure of real fingers."""
MIN_FACTOR = 0.5
REGAIN_FACTOR = 0.6
"""A face that has lost its label needs a little more to regain it, so that it does not flicker."""


class Quality:
    def __init__(self) -> None:
        self.reason: str | None = None

    def update(self, sighting: Sighting) -> float:
        attributes = sighting.attributes
        # A small or dark face also looks blurred, so the plainer causes come first.
        factors = {
            TOO_SMALL: ramp(sighting.box.side, *SIDE_PIXELS),
            TOO_DARK: ramp(attributes.contrast, *CONTRAST_LEVELS),
            TURNED_AWAY: ramp(max(abs(attributes.yaw), abs(attributes.pitch)), *TURN_DEGREES),
            TOO_BLURRED: 1 - attributes.blurred,
            MOUTH_COVERED: ramp(attributes.mouth_covered, *COVER_PROBABILITY),
        }
        needed = REGAIN_FACTOR if self.reason else MIN_FACTOR
        self.reason = next((cause for cause, factor in factors.items() if factor < needed), None)
        return math.prod(factors.values())
