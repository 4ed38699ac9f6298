"""Everything that the detector and the landmarker learn from, gathered once."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.faces.alignment import CropBox, cropped_box, tracking_box
from edgefer.export.embedded import corpus
from edgefer.export.embedded.pseudo_labels import Scene, dlib_landmarks, yunet_scenes

TEXTURE_COUNT = 240
TEXTURE_SIDE = 320


@dataclass(frozen=True)
class Material:
    marked: list[tuple[Image, Points]]
    scenes: list[Scene]
    textures: list[Image]
    fer: corpus.VotedFaces
    fer_landmarks: Points
    fer_trust: Array
    """From 0 to 1: how far dlib's points on each FER-2013 face can be believed."""

    def fer_pose(self, index: int) -> CropBox:
        if self.fer_trust[index] > 0:
            return tracking_box(self.fer_landmarks[index])
        return cropped_box(self.fer.images[index])


def gather(data: Path, work: Path, *, yunet_file: Path, predictor_file: Path) -> Material:
    fer = corpus.read_ferplus(data, "Training")
    cache = work / "dlib-landmarks.npz"
    if not cache.exists():
        landmarks, spreads = dlib_landmarks(fer.images, predictor_file)
        np.savez(cache, landmarks=landmarks, spreads=spreads)
    labelled = np.load(cache)
    rng = np.random.default_rng(0)
    return Material(
        marked=corpus.read_marked_faces(data, "train"),
        scenes=yunet_scenes(corpus.read_scenes(data), yunet_file),
        textures=[_texture(rng) for _ in range(TEXTURE_COUNT)],
        fer=fer,
        fer_landmarks=labelled["landmarks"],
        fer_trust=np.clip(1.2 - labelled["spreads"], 0, 1) ** 2,
    )


def _texture(rng: np.random.Generator) -> Image:
    """Clouds, blobs, boxes and lettering. The photos are portraits, so they show little clutter."""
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
