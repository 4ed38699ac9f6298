"""Facial actions, under the blendshape names that MediaPipe and ARKit use."""

from edgefer.edge.core.labels import ACTIONS
from edgefer.edge.core.vectors import sigmoid
from edgefer.edge.faces.interfaces import Attributes


def actions_of(attributes: Attributes) -> dict[str, float]:
    """Each from 0 to 1. Left and right are the person's own, in a picture that is not mirrored."""
    return dict(zip(ACTIONS, map(sigmoid, attributes.action_logits.tolist()), strict=True))
