"""The embedded 68-point landmarker."""

import math

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Image
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import Fit


class EmbeddedLandmarker:
    """Its network gives 68 points in the square's own units, then a logit for "a face is here"."""

    kind = "embedded"
    reads_colour = False

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        self._network = engine.load(artifact, "landmarker")
        self._size: int = artifact.preprocessing["size"]

    def locate(self, image: Image, box: CropBox) -> Fit:
        output = self._network(crop(image, box, self._size)[None])
        presence = 0.5 + 0.5 * math.tanh(output[-1] / 2)
        return Fit(box.to_picture(output[:-1].reshape(-1, 2)), presence)
