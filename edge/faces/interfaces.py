"""What the tracker needs from a detector and a landmarker, and what it hands to a model."""

from typing import Any, NamedTuple, Protocol

from edgefer.edge.core.arrays import Image, Points
from edgefer.edge.faces.alignment import CropBox

MESH_POINTS = 468


class Detection(NamedTuple):
    box: CropBox
    """Roughly the face's `tracking_box`."""
    score: float


class Fit(NamedTuple):
    landmarks: Points
    presence: float
    """From 0 to 1: how sure it is that a face is there."""
    mesh: Points | None = None
    """FaceMesh's own points, from which `landmarks` were taken."""


class SeenFace(NamedTuple):
    """One face in one frame."""

    image: Image
    landmarks: Points
    memory: dict[str, Any]
    """It starts empty and stays with the face, for what its next frame needs of this one."""
    time_s: float = 0.0
    mesh: Points | None = None


class Detector(Protocol):
    def detect(self, image: Image, short_side: int) -> list[Detection]:
        """Faces, best first, searched for in the picture shrunk to about `short_side` pixels."""


class Landmarker(Protocol):
    kind: str
    """The name that an artifact records for these landmarks."""
    reads_colour: bool

    def locate(self, image: Image, box: CropBox) -> Fit:
        """The landmarks of the face whose `tracking_box` is near `box`."""
