"""`eyes_closed`. It is never smoothed, because a blink lasts only a few frames."""

import math

from edgefer.edge.core.labels import ACTIONS
from edgefer.edge.core.vectors import ramp, sigmoid
from edgefer.edge.faces.interfaces import Attributes

BLINK_GAIN = 3.0
"""The blink actions seldom pass 0.75 even for shut eyes, so their logits are stretched."""
TURN_DEGREES = (20, 60)
TURN_PENALTY = 1.3
"""Open eyes look narrower as the head turns away, so more evidence is asked for there."""
_BLINKS = (ACTIONS.index("eyeBlinkLeft"), ACTIONS.index("eyeBlinkRight"))


def eyes_closed(attributes: Attributes) -> float:
    """The blink actions, tempered by the output that has learned to discount a smile's squint."""
    blink = sum(map(attributes.action_logits.item, _BLINKS)) / 2
    turn = ramp(math.hypot(attributes.yaw, attributes.pitch), *TURN_DEGREES)
    return (3 * sigmoid(BLINK_GAIN * (blink - TURN_PENALTY * turn)) + attributes.eyes_closed) / 4
