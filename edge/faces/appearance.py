"""Whether a frame continues the last one: for one face, and for the whole picture.

Both tests compare thumbnails, which are held only while a face is tracked. They cannot tell who a
person is, only that the picture in one place has changed.
"""

from functools import cached_property

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.faces.alignment import CropBox, aligned_box
from edgefer.edge.faces.crop import crop

HEAD_REACH = 0.7
"""From the centre of a tracking box to the edge of the head, in sides of the box."""
HEAD_SIZE = 32
FACE_SIZE = 24
"""Of a thumbnail that shows the whole head, this many pixels in the middle show the face."""
TILES = 3
SENSOR_NOISE_LEVELS = 8
MIN_NOISE_LEVELS = 2
"""A large face averages the sensor's noise away, but not the blocks of video compression."""
SCENE_SAMPLES = 16
"""Along each side of the picture."""
SCENE_CHANGE_LEVELS = 14
"""The mean change of the samples, in grey levels, that counts as another picture."""


class Appearance:
    """A thumbnail of an aligned head.

    A likeness is the correlation of the more alike half of two thumbnails' tiles, up to 1. A hand
    or a new expression changes some of the tiles, and another person changes all.
    """

    def __init__(self, image: Image, landmarks: Points, around: CropBox) -> None:
        """Most are never compared, so this only keeps the pixels. The caller may reuse `image`."""
        reach = HEAD_REACH * around.side
        left, top = (max(int(at - reach), 0) for at in (around.centre.real, around.centre.imag))
        right, bottom = (int(at + reach) + 1 for at in (around.centre.real, around.centre.imag))
        self._pixels = image[top:bottom, left:right].copy()
        self._corner = complex(left, top)
        self._landmarks = landmarks

    def face_likeness(self, other: "Appearance") -> float:
        """It is near 1 from one frame to the next, whatever is around the face."""
        return _likeness(self._face_tiles, other._face_tiles)

    def head_likeness(self, other: "Appearance") -> float:
        """Hair and outline count too, so it holds up better when the expression has changed."""
        return _likeness(self._head_tiles, other._head_tiles)

    @cached_property
    def _box(self) -> CropBox:
        centre, axis = aligned_box(self._landmarks)
        return CropBox(centre - self._corner - 0.1j * axis, 1.65 * axis)

    @cached_property
    def _head(self) -> Array:
        return crop(self._pixels, self._box, HEAD_SIZE).astype(np.float32)

    @cached_property
    def _face_tiles(self) -> Array:
        margin = (HEAD_SIZE - FACE_SIZE) // 2
        face = self._head[margin + 2 :, margin:][:FACE_SIZE, :FACE_SIZE]
        return self._tiles(face, shading_pixels=5)

    @cached_property
    def _head_tiles(self) -> Array:
        return self._tiles(cv2.resize(self._head, (FACE_SIZE, FACE_SIZE)), shading_pixels=9)

    def _tiles(self, levels: Array, shading_pixels: int) -> Array:
        """A unit vector for each tile of a grid."""
        # All faces share their broad shading, so only what remains without it tells them apart.
        detail = levels - cv2.blur(levels, (shading_pixels, shading_pixels))
        side = FACE_SIZE // TILES
        tiles = np.empty((TILES**2, side**2 + 1), np.float32)
        tiles[:, 1:] = detail.reshape(TILES, side, TILES, side).swapaxes(1, 2).reshape(TILES**2, -1)
        # This shared value makes two tiles alike when they hold nothing but noise, as in the dark.
        noise = SENSOR_NOISE_LEVELS * min(1.5 * HEAD_SIZE / self._box.side, 1)
        tiles[:, 0] = side * max(noise, MIN_NOISE_LEVELS)
        tiles /= np.sqrt(np.einsum("ij,ij->i", tiles, tiles))[:, None]
        return tiles


def _likeness(tiles: Array, others: Array) -> float:
    best = sorted(np.einsum("ij,ij->i", tiles, others).tolist())[TILES**2 // 2 :]
    return float(sum(best) / len(best))


def scene_samples(image: Image) -> Image:
    return cv2.resize(image, (SCENE_SAMPLES, SCENE_SAMPLES), interpolation=cv2.INTER_NEAREST)


def is_other_scene(samples: Image, earlier: Image) -> bool:
    if samples.shape != earlier.shape:  # one frame is grey and the other in colour
        return False
    return cv2.norm(samples, earlier, cv2.NORM_L1) > SCENE_CHANGE_LEVELS * samples.size
