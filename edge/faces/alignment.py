"""Where a face sits in a picture: the rotated boxes around it, and their coordinates."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points

LANDMARK_COUNT = 68


class CropBox(NamedTuple):
    """A rotated square in a picture. Positions are complex numbers, x + iy, in pixels.

    A point `u` of the square, from -0.5 to 0.5 on each axis, lies at `centre + axis * u`; so
    `axis` runs along the square's top edge, and holds both its side and its roll.
    """

    centre: complex
    axis: complex

    @property
    def side(self) -> float:
        return abs(self.axis)

    @property
    def roll_degrees(self) -> float:
        """Positive is clockwise in the picture."""
        return math.degrees(cmath.phase(self.axis))

    def scaled(self, factor: complex) -> "CropBox":
        """A box around the same centre, `factor` times as wide. A complex factor also turns it."""
        return CropBox(self.centre, self.axis * factor)

    def unturned(self, turns: int, shape: tuple[int, ...]) -> "CropBox":
        """For a box in `np.rot90(image, turns)`, the same box in `image`, which has `shape`."""
        height, width = shape[:2]
        corners = (0, width - 1, complex(width - 1, height - 1), complex(0, height - 1))
        turn = 1j**turns
        return CropBox(corners[turns] + turn * self.centre, turn * self.axis)

    def offset_to(self, other: "CropBox") -> float:
        """The distance between the centres, in units of the larger side."""
        return abs(self.centre - other.centre) / max(self.side, other.side)

    def to_picture(self, points: Points) -> Points:
        return as_points(as_complex(points) * self.axis + self.centre)

    def to_square(self, points: Points) -> Points:
        return as_points((as_complex(points) - self.centre) / self.axis)

    def to_crop(self, points: Points, size: int) -> Points:
        """From the picture to the pixels of this box's crop, which is `size` wide."""
        return (self.to_square(points) + 0.5) * size - 0.5


def as_complex(points: Points) -> Array:
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[..., 0]


def as_points(positions: Array) -> Points:
    return positions.astype(np.complex64, copy=False)[..., None].view(np.float32)


def _fit_weights() -> Array:
    """Rows that give the centre and axis of the least-squares fit to the stable landmarks."""
    # These are an average face's landmarks in its aligned square. Brows, lids, lips and jaw move
    # with the expression, and are left out. The mouth corners steady the scale of a turned head.
    anchors = {
        36: -0.27 - 0.15j, 39: -0.11 - 0.14j, 42: 0.11 - 0.14j, 45: 0.27 - 0.15j,
        27: -0.16j, 31: -0.08 + 0.10j, 33: 0.12j, 35: 0.08 + 0.10j,
        48: -0.17 + 0.24j, 54: 0.17 + 0.24j,
    }  # fmt: skip
    places = np.array(list(anchors.values()))
    weights = np.zeros((2, LANDMARK_COUNT), np.complex64)
    weights[:, list(anchors)] = np.linalg.pinv(np.stack([np.ones_like(places), places], axis=1))
    return weights


_FIT_WEIGHTS = _fit_weights()
_SIDE_PER_RADIUS = 4.0


def aligned_box(landmarks: Points) -> CropBox:
    """The tight, upright square from brows to chin in which expressions are read."""
    return CropBox(*(_FIT_WEIGHTS @ as_complex(landmarks)).tolist())


def upright_shape(landmarks: Points) -> Points:
    """The landmarks of one face or many, with position, roll and size taken out."""
    positions = as_complex(landmarks)
    fit = positions @ _FIT_WEIGHTS.T
    return as_points((positions - fit[..., :1]) * (1 / fit[..., 1:]))


def tracking_box(landmarks: Points) -> CropBox:
    """The upright square that holds all 68 landmarks, with room for the face to move."""
    positions = as_complex(landmarks)
    centre = complex(positions.sum()) / LANDMARK_COUNT
    spread = positions - centre
    radius = math.sqrt(np.vdot(spread, spread).real / LANDMARK_COUNT)
    axis = complex(_FIT_WEIGHTS[1] @ positions)
    return CropBox(centre, axis / abs(axis) * radius * _SIDE_PER_RADIUS)


# For each iBUG landmark, its counterpart on the other side of the face.
_MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40,
    54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1,
]  # fmt: skip


def mirror_landmarks(points: Points, last_column: float = 0.0) -> Points:
    """The landmarks of the mirrored picture, whose columns run from 0 to `last_column`."""
    mirrored = points[..., _MIRRORED, :]
    mirrored[..., 0] = last_column - mirrored[..., 0]
    return mirrored


def cropped_box(image: Image) -> CropBox:
    """The likely tracking box in a photo that is already cropped tightly to one face."""
    height, width = image.shape[:2]
    return CropBox(complex(0.49 * width, 0.6 * height), complex(1.28 * math.sqrt(width * height)))
