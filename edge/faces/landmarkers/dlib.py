"""dlib's 68-point predictor, from a file that the user has."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.faces.alignment import LANDMARK_COUNT, CropBox, tracking_box
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import Fit, Landmarker


def load_dlib_predictor(file: Path) -> Callable[[Image, Sequence[int]], Array]:
    """A function from a grey picture and a box (left, top, right, bottom) to 68 points."""
    with needs_extra("dlib"):
        import dlib

    def predict(grey: Image, box: Sequence[int]) -> Array:
        shape = predictor(np.ascontiguousarray(grey), dlib.rectangle(*box))
        return np.array([(point.x, point.y) for point in shape.parts()], np.float32)

    try:
        predictor = dlib.shape_predictor(str(file))
        count = len(predict(np.zeros((8, 8), np.uint8), [0, 0, 7, 7]))
    except (RuntimeError, MemoryError, UnicodeError):
        count = 0
    if count != LANDMARK_COUNT:
        raise ModelError(f"{file} is not dlib's shape_predictor_68_face_landmarks.dat")
    return predict


class DlibLandmarker:
    """dlib's predictor cannot tell whether a face is there, so `guide` does that and places it."""

    kind = "dlib"
    reads_colour = False
    # dlib rounds its points to whole pixels, so it gets a large crop.
    _SIZE, _BOX = 256, (33, 20, 223, 210)

    def __init__(self, file: Path, guide: Landmarker) -> None:
        self._predict, self._guide = load_dlib_predictor(file), guide

    def locate(self, image: Image, box: CropBox) -> Fit:
        rough, presence, _ = self._guide.locate(image, box)
        box = tracking_box(rough)
        points = self._predict(crop(image, box, self._SIZE), self._BOX)
        return Fit(box.to_picture((points + 0.5) / self._SIZE - 0.5), presence)
