"""Warping faces onto other shapes, to average them into faces of nobody."""

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image, Points
from edgefer.edge.faces.alignment import aligned_box

GRID = 32
SOFTNESS = 0.035


def warp(image: Image, landmarks: Points, shape: Points, size: int, span: float = 1.0) -> Image:
    """The face redrawn upright, with its landmarks at `shape` (in units of the aligned square).

    The result is `size` pixels wide, and shows `span` times the aligned square.
    """
    pose = aligned_box(landmarks)
    axis = ((np.arange(GRID, dtype=np.float32) + 0.5) / GRID - 0.5) * span
    places = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    squares = (places[:, :1] - shape[:, 0]) ** 2 + (places[:, 1:] - shape[:, 1]) ** 2
    pull = 1 / (squares + SOFTNESS**2) ** 2
    moves = pull @ (pose.to_square(landmarks) - shape) / pull.sum(axis=1, keepdims=True)
    sources = pose.to_picture(places + moves).reshape(GRID, GRID, 2)
    across, down = cv2.split(cv2.resize(sources, (size, size)))
    return cv2.remap(image, across, down, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
