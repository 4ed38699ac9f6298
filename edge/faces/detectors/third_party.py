"""Other people's detectors and landmarkers, from files that the user has."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.detectors.embedded import search_step, shrink
from edgefer.edge.faces.interfaces import Detection


def _box_pose(box: Any, step: float, *, drop: float, side: float) -> CropBox:
    """A detector's box as a tracking square, which is `side` boxes wide and `drop` boxes lower."""
    x, y, width, height = map(float, box)
    return CropBox(complex(x + width / 2, y + (0.5 + drop) * height) * step, side * width * step)


class DlibDetector:
    """Histograms of gradients. It needs faces of 80 pixels, so it searches at twice the size."""

    def __init__(self) -> None:
        with needs_extra("dlib"):
            import dlib
        self._detector = dlib.get_frontal_face_detector()

    def detect(self, image: Image, short_side: int) -> list[Detection]:
        step = search_step(image, 2 * short_side)
        boxes, scores, _ = self._detector.run(np.ascontiguousarray(shrink(image, step)))
        corners = [(box.left(), box.top(), box.width(), box.height()) for box in boxes]
        poses = [_box_pose(box, step, drop=0.07, side=1.35) for box in corners]
        return list(map(Detection, poses, scores))


class ViolaJonesDetector:
    def __init__(self, file: Path | None) -> None:
        opencv: Any = cv2
        if not hasattr(opencv, "CascadeClassifier"):
            raise ModelError(
                "OpenCV 5 has no Viola-Jones detector",
                hint="run: pip install 'opencv-python-headless<5'",
            )
        file = file or Path(opencv.data.haarcascades, "haarcascade_frontalface_default.xml")
        self._cascade = opencv.CascadeClassifier()
        try:
            loaded = self._cascade.load(str(file))
        except cv2.error:
            loaded = False
        if not loaded:
            raise ModelError(f"{file} is no OpenCV cascade")

    def detect(self, image: Image, short_side: int) -> list[Detection]:
        step = search_step(image, short_side)
        boxes = self._cascade.detectMultiScale(shrink(image, step))
        return [Detection(_box_pose(box, step, drop=0.11, side=1.15), 1.0) for box in boxes]


class YuNetDetector:
    def __init__(self, file: Path, least_score: float = 0.6) -> None:
        try:
            model, settings = np.fromfile(file, np.uint8), np.empty(0, np.uint8)
            self._detector = cv2.FaceDetectorYN.create(
                "onnx", model, settings, (64, 64), least_score
            )
            self._detector.detect(np.zeros((64, 64, 3), np.uint8))
        except cv2.error as error:
            raise ModelError(f"{file} is not YuNet's face_detection_yunet_2023mar.onnx") from error

    def detect(self, image: Image, short_side: int) -> list[Detection]:
        step = search_step(image, short_side)
        small = cv2.cvtColor(shrink(image, step), cv2.COLOR_GRAY2BGR)
        self._detector.setInputSize((small.shape[1], small.shape[0]))
        rows = self._detector.detect(small)[1]
        found = () if rows is None else rows
        return [Detection(_yunet_pose(row[:14] * step), float(row[-1])) for row in found]


def _yunet_pose(row: Array) -> CropBox:
    x, y, width, height = row[:4].tolist()
    left_eye, right_eye, _, left_lip, right_lip = (complex(*p) for p in row[4:].reshape(5, 2))
    eyes, mouth = (left_eye + right_eye) / 2, (left_lip + right_lip) / 2
    across = right_eye - left_eye + (mouth - eyes) / 1j
    # The blend and the factors match `tracking_box` on the faces that people have marked.
    centre = 0.3 * complex(x + width / 2, y + height / 2) + 0.32 * eyes + 0.38 * mouth
    axis = across / abs(across) * 1.35 * (width * height) ** 0.5
    return CropBox(centre + 0.03j * axis, axis)
