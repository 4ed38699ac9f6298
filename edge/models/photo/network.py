"""A network that names the expression of one aligned face, as `default` does."""

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine, channels_first
from edgefer.edge.faces.alignment import upright_shape
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.photo.base import PhotoModel

LANDMARK_STEPS = 180
"""A landmark's coordinate is a byte: 128 is the crop's centre, and its side is this many steps."""


def with_landmarks(picture: Image, points: Points) -> Image:
    """The picture with one more channel, which starts with each point's x and y in the crop.

    Every engine takes one array of bytes, so this is how a network gets both.
    """
    plane = np.zeros(picture.shape[:2], np.uint8)
    plane.ravel()[: points.size] = (points.ravel() * LANDMARK_STEPS + 128.5).clip(0, 255)
    return np.dstack([picture, plane])


class NetworkModel(PhotoModel):
    """The network gives a logit for each label. That of `default` adds its trunk's features."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self.reads_colour = bool(artifact.preprocessing.get("colour"))
        self._reads_landmarks = bool(artifact.preprocessing.get("landmarks"))
        self._network = engine.load(artifact, "expression")
        self._cropper = FaceCropper(artifact.preprocessing, colour=self.reads_colour)
        self._offsets = artifact.arrays["logit_offsets"]

    def encode(self, face: SeenFace) -> Image:
        picture = self._cropper(face)
        if self._reads_landmarks:
            return with_landmarks(picture, upright_shape(face.landmarks))
        return picture

    def score(self, encoded: Image) -> Array:
        return softmax(self.read(encoded)[0])

    def read(self, pixels: Image) -> tuple[Array, Array]:
        """The network's logits, and its features."""
        output = self._network(channels_first(pixels))
        count = len(self._offsets)
        return output[:count] + self._offsets, output[count:]
