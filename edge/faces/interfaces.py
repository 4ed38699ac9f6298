"""What the tracker needs from a detector and a landmarker, and what it hands to a model."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.faces.alignment import CropBox

MESH_POINTS = 468


class Detection(NamedTuple):
    box: CropBox
    """Roughly the face's `tracking_box`."""
    odds: float
    """How many times likelier the detector thinks a face than none."""


class Attributes(NamedTuple):
    """What the landmarker reads from a face besides its points. Signals are made from these.

    Attributes:
        presence: The probability that a face is there. `eyes_closed`, `mouth_covered` and
            `blurred` are probabilities too.
        yaw: In degrees, like `pitch` and `roll`, with the signs of `Face.signals`.
        contrast: The standard deviation of the grey levels in the middle of the face.
        action_logits: One for each name in `ACTIONS`.
    """

    presence: float
    yaw: float
    pitch: float
    roll: float
    eyes_closed: float
    mouth_covered: float
    blurred: float
    contrast: float
    action_logits: Array


class Fit(NamedTuple):
    landmarks: Points
    attributes: Attributes
    mesh: Points | None = None
    """FaceMesh's own points, from which `landmarks` were taken."""


class SeenFace(NamedTuple):
    """One face in one frame.

    Attributes:
        memory: Starts empty and stays with the face, so a model can keep what the next frame needs.
        signals: As in `Face.signals`; empty where nobody has read them.
        reason: Why the expression cannot be seen, if it cannot.
    """

    image: Image
    landmarks: Points
    memory: dict[str, Any]
    time_s: float = 0.0
    mesh: Points | None = None
    signals: Mapping[str, float | None] = MappingProxyType({})
    reason: str | None = None


class Detector(Protocol):
    def detect(self, image: Image, short_side: int) -> list[Detection]:
        """Faces, best first, searched for in the picture shrunk to about `short_side` pixels."""


class Landmarker(Protocol):
    kind: str
    """The name that an artifact records for these landmarks."""
    reads_colour: bool

    def locate(self, image: Image, box: CropBox) -> Fit:
        """The landmarks of the face whose `tracking_box` is near `box`."""
