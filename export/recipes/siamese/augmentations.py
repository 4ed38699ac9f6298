"""The nine augmentations of the Siamese paper, each on a BGR face."""

from collections.abc import Iterator

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image


def augmented(face: Image, rng: np.random.Generator) -> Iterator[Image]:
    yield cv2.flip(face, 1)
    yield cv2.flip(face, 0)
    yield cv2.convertScaleAbs(face, alpha=rng.uniform(0.6, 1.4))
    yield face * (np.arange(3) != rng.integers(3)).astype(np.uint8)
    yield _recoloured(face, rng)
    yield (face + rng.normal(0, 8, face.shape)).clip(0, 255).astype(np.uint8)
    blurred = cv2.GaussianBlur(face, (0, 0), len(face) / 70)
    yield blurred
    yield cv2.addWeighted(face, 2, blurred, -1, 0)
    turn = cv2.getRotationMatrix2D((len(face) / 2, len(face) / 2), rng.uniform(-12, 12), 1)
    yield cv2.warpAffine(face, turn, face.shape[:2], borderMode=cv2.BORDER_REPLICATE)


def _recoloured(face: Image, rng: np.random.Generator) -> Image:
    colours = cv2.cvtColor(face, cv2.COLOR_BGR2HSV).astype(int)
    colours[..., 0] = (colours[..., 0] + rng.integers(-20, 21)) % 180
    colours[..., 1] = (colours[..., 1] + rng.integers(-30, 31)).clip(0, 255)
    return cv2.cvtColor(colours.astype(np.uint8), cv2.COLOR_HSV2BGR)
