"""Changes to training pictures that imitate real cameras and imperfect tracking."""

import cmath
import math
from functools import cache

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.faces.alignment import CropBox

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


def jittered(
    box: CropBox, rng: np.random.Generator, shift: float, zoom: float, roll: float
) -> CropBox:
    """`box` with Gaussian noise: `shift` in box sides, `zoom` in log scale, `roll` in radians."""
    x, y, scale, angle = rng.standard_normal(4).tolist()
    return CropBox(
        box.centre + box.axis * complex(x, y) * shift,
        box.axis * cmath.exp(complex(scale * zoom, angle * roll)),
    )


def stretched(image: Image, box: CropBox, factor: float) -> tuple[Image, CropBox]:
    """The picture with its aspect ratio multiplied by `factor`, and the aligned box in it."""
    across, down = max(factor, 1), max(1 / factor, 1)
    centre = complex((box.centre.real + 0.5) * across - 0.5, (box.centre.imag + 0.5) * down - 0.5)
    # The landmarks that set the box's size spread a little more across than down.
    axis = box.axis * (0.56 * across + 0.44 * down)
    larger = cv2.resize(image, None, fx=across, fy=down, interpolation=cv2.INTER_CUBIC)
    return larger, CropBox(centre, axis)


@cache
def _noise() -> Array:
    return np.random.default_rng(0).standard_normal((512, 512), np.float32)


def _noise_patch(rng: np.random.Generator, height: int, width: int) -> Array:
    top, left = rng.integers(0, 512 - max(height, width), 2)
    return _noise()[top : top + height, left : left + width]


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cells: int) -> Array:
    """Normal noise that changes about `cells` times across a picture of this shape."""
    return cv2.resize(_noise_patch(rng, cells, cells), shape[::-1])


def degrade(image: Image, rng: np.random.Generator, strength: float = 1.0) -> Image:
    """Random distance, blur, uneven light, exposure and sensor noise; `strength` is 0 to 1."""
    height, width = image.shape
    softness, lighting, exposure = (rng.random(3) / strength).tolist()
    if softness < 0.2:
        share = rng.uniform(0.4, 0.85)
        small = cv2.resize(image, None, fx=share, fy=share)
        image = cv2.resize(small, (width, height))
    elif softness < 0.35:
        across, down = rng.uniform(0.2, 1.3, 2)
        image = cv2.GaussianBlur(image, (5, 5), sigmaX=across, sigmaY=down)
    gamma = math.exp(rng.normal(0, 0.3 * strength))
    light: Array = cv2.LUT(image, _LEVELS**gamma)
    if lighting < 0.5:
        light *= cv2.exp(0.35 * smooth_noise(rng, image.shape, 3))
    gain, haze, grain = rng.random(3).tolist()
    if exposure < 0.2:
        # Dim to a set mean, so that a photo that was dark already does not turn black.
        light *= (12 + 45 * gain) / (cv2.mean(light)[0] + 0.02)
        light += 8 * haze + 2.5 * grain * _noise_patch(rng, height, width)
    elif exposure < 0.7:
        light = light * (130 + 180 * gain) + 70 * haze**2
        light += 9 * grain**2 * _noise_patch(rng, height, width)
    else:
        light *= 255
    return cv2.convertScaleAbs(np.maximum(light, 0))


def cover(image: Image, filler: Image, rng: np.random.Generator, largest: float) -> Image:
    """Hide a rectangle, up to `largest` of each side, behind the same part of `filler`."""
    size = len(image)
    height, width = rng.integers(size // 8, int(size * largest) + 1, 2)
    top, left = rng.integers(0, (size - height + 1, size - width + 1))
    covered = image.copy()
    rectangle = np.s_[top : top + height, left : left + width]
    covered[rectangle] = filler[rectangle]
    return covered


def random_view(
    image: Image, box: CropBox, rng: np.random.Generator, may_mirror: bool = True
) -> tuple[Image, CropBox]:
    """A face's picture and aligned box, as imperfect tracking and storage might leave them."""
    if rng.random() < 0.5 and may_mirror:
        centre = complex(image.shape[1] - 1 - box.centre.real, box.centre.imag)
        image, box = cv2.flip(image, 1), CropBox(centre, box.axis.conjugate())
    if rng.random() < 0.4:  # Some video is stored squeezed or stretched.
        image, box = stretched(image, box, math.exp(rng.uniform(-0.35, 0.35)))
    return image, jittered(box, rng, 0.022, 0.045, 0.06)


def roughened(face: Image, rng: np.random.Generator) -> Image:
    """An aligned face with random sharpness, light and noise, and at times partly hidden."""
    if rng.random() < 0.3:  # After resampling, large faces are sharper than FER-2013's.
        amount = rng.uniform(0.3, 1.2)
        blurred = cv2.GaussianBlur(face, (3, 3), 0)
        face = cv2.addWeighted(face, 1 + amount, blurred, -amount, 0)
    if rng.random() < 0.25:
        face = cover(face, np.full_like(face, rng.integers(256)), rng, largest=0.4)
    return degrade(face, rng, 0.6)
