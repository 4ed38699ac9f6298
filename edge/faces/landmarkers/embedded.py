"""The embedded 68-point landmarker."""

import cv2
import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Image
from edgefer.edge.core.vectors import sigmoid
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import CropBox, mirror_landmarks
from edgefer.edge.faces.crop import LOG_LEVELS, crop
from edgefer.edge.faces.interfaces import Attributes, Fit

ATTRIBUTES = ("presence", "yaw", "pitch", "roll", "eyes_closed", "mouth_covered", "blurred")
"""The values of the network's `attributes` output: three angles, and logits for the rest."""
ANGLE_UNIT_DEGREES = 45
_MIRRORED_SIGNS = np.where(np.isin(ATTRIBUTES, ("yaw", "roll")), -1, 1)


class EmbeddedLandmarker:
    """One network on a crop's log intensity gives the points, the attributes and the actions.

    With `mirrors`, a face is also read in its mirror image, and the two answers are averaged.
    """

    kind = "embedded"
    reads_colour = False

    def __init__(self, artifact: Artifact, engine: Engine, *, mirrors: bool = False) -> None:
        self._mirrors = mirrors
        self._network = engine.load_named(artifact, "landmarker")
        self._size: int = artifact.preprocessing["size"]
        self._middle = (slice(self._size // 4, -self._size // 4),) * 2

    def locate(self, image: Image, box: CropBox) -> Fit:
        pixels = crop(image, box, self._size)
        levels = cv2.LUT(pixels, LOG_LEVELS)
        outputs = self._network(levels[None])
        shape, values = outputs["landmarks"].reshape(-1, 2), outputs["attributes"]
        if self._mirrors and values[0] > 0:  # most proposals are no face, and need no second look
            mirrored = self._network(cv2.flip(levels, 1)[None])
            shape = (shape + mirror_landmarks(mirrored["landmarks"].reshape(-1, 2))) / 2
            values = (values + _MIRRORED_SIGNS * mirrored["attributes"]) / 2
        presence, yaw, pitch, roll, closed, covered, blurred = values.tolist()
        attributes = Attributes(
            presence=sigmoid(presence),
            yaw=ANGLE_UNIT_DEGREES * yaw,
            pitch=ANGLE_UNIT_DEGREES * pitch,
            roll=ANGLE_UNIT_DEGREES * roll + box.roll_degrees,
            eyes_closed=sigmoid(closed),
            mouth_covered=sigmoid(covered),
            blurred=sigmoid(blurred),
            contrast=cv2.meanStdDev(pixels[self._middle])[1].item(),
            action_logits=outputs["actions"],
        )
        return Fit(box.to_picture(shape), attributes)
