"""The YuNet detector, from a file that the user has."""

from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.errors import ModelError
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import to_colour
from edgefer.edge.faces.detectors.scaling import THIRD_PARTY_ODDS, search_step, shrink
from edgefer.edge.faces.interfaces import Detection


class YuNetDetector:
    def __init__(self, file: Path, min_score: float = 0.6) -> None:
        try:
            model = np.fromfile(file, np.uint8)
            no_config = np.empty(0, np.uint8)
            self._detector = cv2.FaceDetectorYN.create(
                "onnx", model, no_config, (64, 64), min_score
            )
            self._detector.detect(np.zeros((64, 64, 3), np.uint8))
        except cv2.error as error:
            raise ModelError(f"{file} is not YuNet's face_detection_yunet_2023mar.onnx") from error

    def detect(self, image: Image, short_side: int) -> list[Detection]:
        step = search_step(image, short_side)
        rows = self.raw_detections(to_colour(shrink(image, step)))
        return [Detection(yunet_box(row[:14] * step), THIRD_PARTY_ODDS) for row in rows]

    def raw_detections(self, image: Image) -> Array:
        """A row for each face: x, y, width, height, five points as x and y, and the score.

        The points are the eyes, the tip of the nose and the corners of the mouth.
        """
        self._detector.setInputSize((image.shape[1], image.shape[0]))
        rows = self._detector.detect(image)[1]
        return np.empty((0, 15), np.float32) if rows is None else rows


def yunet_box(row: Array) -> CropBox:
    """The tracking box for one row of `raw_detections`."""
    x, y, width, height = row[:4].tolist()
    left_eye, right_eye, _, left_lip, right_lip = (complex(*p) for p in row[4:14].reshape(5, 2))
    eyes = (left_eye + right_eye) / 2
    mouth = (left_lip + right_lip) / 2
    across = right_eye - left_eye + (mouth - eyes) / 1j
    # These weights were fitted to match `tracking_box` on faces with annotated landmarks.
    centre = 0.3 * complex(x + width / 2, y + height / 2) + 0.32 * eyes + 0.38 * mouth
    axis = across / abs(across) * 1.35 * (width * height) ** 0.5
    return CropBox(centre + 0.03j * axis, axis)
