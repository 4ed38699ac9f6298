"""Whether a frame continues the last one: for one face, and for the whole picture.

Both tests compare thumbnails, which are held only while a face is tracked. They cannot tell who a
person is, only that the picture in one place has changed.
"""

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.faces.alignment import aligned_box
from edgefer.edge.faces.crop import crop

THUMBNAIL_SIZE = 24
TILES = 3
_TILE = THUMBNAIL_SIZE // TILES
SCENE_SAMPLES = 16
"""Along each side of the picture."""
SCENE_CHANGE_LEVELS = 14
"""The mean change of the samples, in grey levels, that counts as another picture."""
SENSOR_NOISE_LEVELS = 8
MIN_NOISE_LEVELS = 2
"""A large face averages the sensor's noise away, but not the blocks of video compression."""


def appearance_of(image: Image, landmarks: Points) -> Array:
    """The fine detail of the aligned face, as a unit vector for each tile of a grid."""
    box = aligned_box(landmarks).scaled(1.25)
    levels = crop(image, box, THUMBNAIL_SIZE).astype(np.float32)
    # All faces share their broad shading, so only what remains without it tells them apart.
    detail = levels - cv2.blur(levels, (5, 5))
    tiles = np.empty((TILES**2, _TILE**2 + 1), np.float32)
    tiles[:, 1:] = detail.reshape(TILES, _TILE, TILES, _TILE).swapaxes(1, 2).reshape(TILES**2, -1)
    # This shared value makes two tiles alike when they hold nothing but noise, as in the dark.
    noise = SENSOR_NOISE_LEVELS * min(1.5 * THUMBNAIL_SIZE / box.side, 1)
    tiles[:, 0] = _TILE * max(noise, MIN_NOISE_LEVELS)
    tiles /= np.sqrt(np.einsum("ij,ij->i", tiles, tiles))[:, None]
    return tiles


def likeness(one: Array, other: Array) -> float:
    """The correlation of the more alike half of the tiles, up to 1.

    A hand or a new expression changes some of the tiles, and another face changes all.
    """
    best = sorted(np.einsum("ij,ij->i", one, other).tolist())[TILES**2 // 2 :]
    return float(sum(best) / len(best))


def scene_samples(image: Image) -> Image:
    return cv2.resize(image, (SCENE_SAMPLES, SCENE_SAMPLES), interpolation=cv2.INTER_NEAREST)


def is_other_scene(samples: Image, earlier: Image) -> bool:
    if samples.shape != earlier.shape:  # one frame is grey and the other in colour
        return False
    return cv2.norm(samples, earlier, cv2.NORM_L1) > SCENE_CHANGE_LEVELS * samples.size
