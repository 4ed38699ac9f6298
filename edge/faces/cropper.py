"""The picture of a face that a model reads, as its artifact's settings describe it."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.faces.alignment import CropBox, aligned_box
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import SeenFace


class FaceCropper:
    """Crops a face's aligned box, widened by `margin`, to `size` pixels, and then filters it."""

    def __init__(self, settings: Mapping[str, Any], *, colour: bool = False) -> None:
        self._size: int = settings["size"]
        self._margin: float = settings.get("margin", 1.0)
        self._colour = colour
        self._is_smoothed = settings.get("bilateral") == "yes"
        self._equalize: str = settings.get("equalize", "none")
        gamma = settings.get("gamma", 1.0)
        self._curve = None if gamma == 1 else np.rint(255 * np.linspace(0, 1, 256) ** gamma)

    def __call__(self, face: SeenFace) -> Image:
        centre, axis = aligned_box(face.landmarks)
        pixels = crop(
            face.image, CropBox(centre, axis * self._margin), self._size, colour=self._colour
        )
        # Noise is taken out before the contrast is raised.
        if self._is_smoothed:
            pixels = cv2.bilateralFilter(pixels, 5, 30, 2)
        if self._curve is not None:
            pixels = cv2.LUT(pixels, self._curve.astype(np.uint8))
        if self._equalize == "histogram":
            return cv2.equalizeHist(pixels)
        if (
            self._equalize == "clahe"
        ):  # Threads cannot share a CLAHE object, so each call makes one.
            return cv2.createCLAHE(2.0, (4, 4)).apply(pixels)
        return pixels
