"""What the tracker needs from a detector and from a landmarker."""

from typing import NamedTuple, Protocol

from edgefer.edge.arrays import Image, Points
from edgefer.edge.faces.pose import Pose


class Detection(NamedTuple):
    pose: Pose
    """Roughly the face's `tracking_pose`."""
    score: float


class Fit(NamedTuple):
    landmarks: Points
    presence: float
    """From 0 to 1: how sure it is that a face is there."""


class Detector(Protocol):
    def detect(self, image: Image, short_side: int) -> list[Detection]:
        """Faces, best first, searched for in the picture shrunk to about `short_side` pixels."""


class Landmarker(Protocol):
    kind: str
    """The name that an artifact records for these landmarks."""

    def locate(self, image: Image, pose: Pose) -> Fit:
        """The landmarks of the face whose `tracking_pose` is near `pose`."""
