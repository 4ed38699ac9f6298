"""dlib's detector, which reads histograms of gradients."""

import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.faces.detectors.scaling import (
    THIRD_PARTY_ODDS,
    from_rectangle,
    search_step,
    shrink,
)
from edgefer.edge.faces.interfaces import Detection


class DlibDetector:
    """It needs faces of 80 pixels, so it searches a picture of twice the usual size."""

    def __init__(self) -> None:
        with needs_extra("dlib"):
            import dlib
        self._detector = dlib.get_frontal_face_detector()

    def detect(self, image: Image, short_side: int) -> list[Detection]:
        step = search_step(image, 2 * short_side)
        boxes = self._detector(np.ascontiguousarray(shrink(image, step)))
        corners = [(box.left(), box.top(), box.width(), box.height()) for box in boxes]
        squares = [from_rectangle(box, step, drop=0.07, side=1.35) for box in corners]
        return [Detection(square, THIRD_PARTY_ODDS) for square in squares]
