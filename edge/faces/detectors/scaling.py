"""Shrinking a picture for a detector, and scaling what it finds back up."""

from collections.abc import Iterable

import cv2

from edgefer.edge.core.arrays import Image
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import shrunk_for

WIDEST_ASPECT = 4
THIRD_PARTY_ODDS = 6.0
"""The odds given to every third-party detection, since those scores share no scale with ours."""


def shrink(image: Image, step: float) -> Image:
    """The picture in grey, `step` times smaller."""
    height, width = image.shape[:2]
    size = (max(round(width / step), 1), max(round(height / step), 1))
    grey, _ = shrunk_for(image, step)
    return grey if grey.shape[::-1] == size else cv2.resize(grey, size)


def search_step(image: Image, short_side: int) -> float:
    """How many times to shrink a picture before searching it; a panorama shrinks further."""
    short, long = sorted(image.shape[:2])
    return float(max(short / short_side, long / (short_side * WIDEST_ASPECT), 1))


def from_rectangle(rectangle: Iterable[float], step: float, *, drop: float, side: float) -> CropBox:
    """The tracking box for a detector's (x, y, width, height) in a picture shrunk by `step`.

    The box is `side` times as wide as the rectangle, and its centre is `drop` heights lower.
    """
    x, y, width, height = map(float, rectangle)
    return CropBox(complex(x + width / 2, y + (0.5 + drop) * height) * step, side * width * step)
