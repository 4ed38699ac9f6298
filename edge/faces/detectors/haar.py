"""OpenCV's Viola-Jones detector, with its own cascade or the user's."""

from pathlib import Path
from typing import Any

import cv2

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import ModelError
from edgefer.edge.faces.detectors.scaling import (
    THIRD_PARTY_ODDS,
    from_rectangle,
    search_step,
    shrink,
)
from edgefer.edge.faces.interfaces import Detection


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
        return [
            Detection(from_rectangle(box, step, drop=0.11, side=1.15), THIRD_PARTY_ODDS)
            for box in boxes
        ]
