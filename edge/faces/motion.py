"""Whether anything has moved in a picture, apart from the people who are already tracked."""

from collections.abc import Sequence

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.detectors.scaling import search_step, shrink

SHORT_SIDE = 30
"""The picture is compared at this size, at which the smallest face fills about two pixels."""
MIN_CHANGE_LEVELS = 5
PERSON_REACH = 0.8
"""A person fills the picture this many box sides above and beside a face's centre, and below it."""


class Motion:
    def __init__(self) -> None:
        self._earlier: Image = np.empty(0)

    def since_last_look(self, image: Image, faces: Sequence[CropBox]) -> bool:
        step = search_step(image, SHORT_SIDE)
        earlier, self._earlier = self._earlier, shrink(image, step)
        if earlier.shape != self._earlier.shape:
            return True
        change = cv2.absdiff(earlier, self._earlier)
        for box in faces:
            centre, reach = box.centre / step, PERSON_REACH * box.side / step
            top, left = (max(int(place - reach), 0) for place in (centre.imag, centre.real))
            change[top:, left : int(centre.real + reach) + 1] = 0
        return bool(change.max() >= MIN_CHANGE_LEVELS)
