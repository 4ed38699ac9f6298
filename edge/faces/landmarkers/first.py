"""The landmarks of version 0.1, for the models that users trained on them.

Each landmarker errs on each face in its own way, and a model learns those errors with the face.
"""

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Image
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import Fit, Landmarker


class FirstLandmarker:
    """Its network gives 68 points, and then a logit for whether a face is there.

    The `present` landmarker gives the attributes, and the points of faces that this one misses.
    """

    kind = "embedded"
    reads_colour = False

    def __init__(self, artifact: Artifact, engine: Engine, present: Landmarker) -> None:
        self._network = engine.load(artifact, "landmarker")
        self._size: int = artifact.preprocessing["size"]
        self._present = present

    def locate(self, image: Image, box: CropBox) -> Fit:
        fit = self._present.locate(image, box)
        output = self._network(crop(image, box, self._size)[None])
        if output[-1] < 0:
            return fit
        return fit._replace(landmarks=box.to_picture(output[:-1].reshape(-1, 2)))
