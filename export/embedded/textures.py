"""Drawn backgrounds without a face: clouds, blobs, boxes and lettering."""

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image

TEXTURE_SIDE = 320


def draw_texture(rng: np.random.Generator) -> Image:
    size = (TEXTURE_SIDE, TEXTURE_SIDE)
    slope = rng.uniform(0, 1)
    octaves = [
        cv2.resize(rng.normal(size=(cells, cells)), size, interpolation=cv2.INTER_CUBIC)
        / cells**slope
        for cells in (4, 10, 25, 60, 150)
    ]
    clouds: Array = np.sum(octaves, axis=0)
    image: Image = cv2.convertScaleAbs(
        clouds / clouds.std() * rng.uniform(1, 45) + rng.uniform(60, 180)
    )
    largest = rng.uniform(6, 60)
    for _ in range(int(np.exp(rng.uniform(1, 7.5)))):
        x, y, shade, angle = rng.integers(0, (*size, 256, 180)).tolist()
        width, height = (1 + largest * rng.random(2) ** 2).astype(int).tolist()
        kind, thickness = rng.integers(6), int(rng.choice((-1, -1, 1, 2)))
        if kind == 0:
            cv2.rectangle(image, (x, y), (x + 2 * width, y + 2 * height), shade, thickness)
        elif kind == 1:
            cv2.putText(image, chr(48 + angle % 75), (x, y), 0, width / 12, shade, 1, cv2.LINE_AA)
        else:
            cv2.ellipse(
                image, (x, y), (width, height), angle, 0, 360, shade, thickness, cv2.LINE_AA
            )
    return image
