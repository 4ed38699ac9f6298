"""Where a face sits in a picture, and crops cut at that place."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edgefer.edge.arrays import Array, Image, Points

LANDMARK_COUNT = 68


class Pose(NamedTuple):
    """A turned square in a picture. Positions are complex numbers, x + iy, in pixels.

    A point `u` of the square, from -0.5 to 0.5 on each axis, lies at `centre + axis * u`; so
    `axis` runs along the square's top edge, and holds both its side and its roll.
    """

    centre: complex
    axis: complex

    @property
    def side(self) -> float:
        return abs(self.axis)

    def offset_to(self, other: "Pose") -> float:
        """The distance between the centres, in units of the larger side."""
        return abs(self.centre - other.centre) / max(self.side, other.side)

    def to_picture(self, points: Points) -> Points:
        return as_points(as_complex(points) * self.axis + self.centre)

    def to_square(self, points: Points) -> Points:
        return as_points((as_complex(points) - self.centre) / self.axis)


def as_complex(points: Points) -> Array:
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[..., 0]


def as_points(positions: Array) -> Points:
    return positions.astype(np.complex64, copy=False)[..., None].view(np.float32)


def _fit_weights() -> Array:
    """Rows that give the centre and axis of the least-squares fit to the stable landmarks."""
    # Places of an average face in its aligned square. Brows, lids, lips and jaw move with the
    # expression, so they take no part; the mouth corners only steady the scale of a turned head.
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


def aligned_pose(landmarks: Points) -> Pose:
    """The tight, upright square from brows to chin in which expressions are read."""
    return Pose(*(_FIT_WEIGHTS @ as_complex(landmarks)).tolist())


def upright_shape(landmarks: Points) -> Points:
    """One face's landmarks or many, each in its aligned square: free of place, roll and size."""
    positions = as_complex(landmarks)
    fit = positions @ _FIT_WEIGHTS.T
    return as_points((positions - fit[..., :1]) * (1 / fit[..., 1:]))


def tracking_pose(landmarks: Points) -> Pose:
    """The upright square that holds all 68 landmarks, with room for the face to move."""
    positions = as_complex(landmarks)
    centre = complex(positions.sum()) / LANDMARK_COUNT
    spread = positions - centre
    radius = math.sqrt(np.vdot(spread, spread).real / LANDMARK_COUNT)
    axis = complex(_FIT_WEIGHTS[1] @ positions)
    return Pose(centre, axis / abs(axis) * radius * _SIDE_PER_RADIUS)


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


def cropped_pose(image: Image) -> Pose:
    """The likely tracking pose in a photo that is one tight face."""
    height, width = image.shape[:2]
    return Pose(complex(0.49 * width, 0.6 * height), complex(1.28 * math.sqrt(width * height)))


def to_grey(image: Image) -> Image:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def to_colour(image: Image) -> Image:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def shrunk_for(image: Image, step: float, *, colour: bool = False) -> tuple[Image, int]:
    """A picture in grey or BGR, halved until sampling every `step`th pixel no longer aliases.

    Returns the picture and the factor by which it shrank.
    """
    factor = 1
    while step > 1.5 * factor and min(image.shape[:2]) >= 2 * factor:
        factor *= 2
    # Leaving out rows costs nothing, and of a huge face four for each pixel are enough.
    skip = factor // 4 if factor > 8 else 1
    height, width = image.shape[0] // factor, image.shape[1] // factor
    image = image[skip // 2 : height * factor : skip, : width * factor]
    image = to_colour(image) if colour else to_grey(image)
    while len(image) > height:  # exact halves take OpenCV's vectorized path
        image = cv2.resize(
            image, (image.shape[1] // 2, len(image) // 2), interpolation=cv2.INTER_AREA
        )
    if skip > 1:
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    return image, factor


def crop(image: Image, pose: Pose, size: int, *, colour: bool = False) -> Image:
    """The square at `pose` as `size` x `size` pixels, grey or BGR. The picture's edges repeat.

    Only the pixels under the square are touched, so the cost does not grow with the frame.
    """
    centre, axis = pose
    step = axis / size
    height, width = image.shape[:2]
    reach = (abs(axis.real) + abs(axis.imag)) / 2 + abs(step) + 1
    left = min(max(int(centre.real - reach), 0), width - 1)
    top = min(max(int(centre.imag - reach), 0), height - 1)
    right = max(int(centre.real + reach) + 1, left + 1)
    bottom = max(int(centre.imag + reach) + 1, top + 1)
    region, factor = shrunk_for(image[top:bottom, left:right], abs(step), colour=colour)
    first_pixel = centre - step * (size - 1) * (0.5 + 0.5j) - complex(left, top)
    origin = (first_pixel - (factor - 1) * (0.5 + 0.5j)) / factor
    step /= factor
    matrix = np.array(((step.real, -step.imag, origin.real), (step.imag, step.real, origin.imag)))
    return cv2.warpAffine(
        region,
        matrix,
        (size, size),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
