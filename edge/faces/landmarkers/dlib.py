"""dlib's 68-point predictor, from a file that the user has."""

from pathlib import Path

import numpy as np

from edgefer.edge.core.arrays import Image, Points
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.faces.alignment import LANDMARK_COUNT, CropBox, tracking_box
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import Fit, Landmarker


class DlibPredictor:
    SIZE = 256
    """dlib rounds its points to whole pixels, so it gets a large crop."""

    def __init__(self, file: Path) -> None:
        with needs_extra("dlib"):
            import dlib

        # This is where dlib's own detector would put its rectangle in such a crop.
        self._rectangle = dlib.rectangle(33, 20, 223, 210)
        try:
            self._predict = dlib.shape_predictor(str(file))
            count = len(self.in_crop(np.zeros((self.SIZE, self.SIZE), np.uint8)))
        except (RuntimeError, MemoryError, UnicodeError):
            count = 0
        if count != LANDMARK_COUNT:
            raise ModelError(f"{file} is not dlib's shape_predictor_68_face_landmarks.dat")

    def in_crop(self, pixels: Image) -> Points:
        """The landmarks, in box units, in a grey crop of a tracking box that is `SIZE` wide."""
        parts = self._predict(pixels, self._rectangle).parts()
        points = np.array([(point.x, point.y) for point in parts], np.float32)
        return (points + 0.5) / self.SIZE - 0.5


class DlibLandmarker:
    """dlib places only the points. `guide` centres its crop, and gives all else about the face."""

    kind = "dlib"
    reads_colour = False

    def __init__(self, file: Path, guide: Landmarker) -> None:
        self._predictor = DlibPredictor(file)
        self._guide = guide

    def locate(self, image: Image, box: CropBox) -> Fit:
        rough = self._guide.locate(image, box)
        box = tracking_box(rough.landmarks)
        points = self._predictor.in_crop(crop(image, box, DlibPredictor.SIZE))
        return rough._replace(landmarks=box.to_picture(points))
