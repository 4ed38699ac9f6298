"""Training of the landmarker, which also scores whether a face is there."""

import cmath
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.faces.alignment import LANDMARK_COUNT, CropBox, mirror_landmarks, tracking_box
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import Detector
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.augmentation import cover, degrade, jittered
from edgefer.export.deep.layers import PreciseLinear, Standardize, convolutions, dense
from edgefer.export.deep.loop import as_batch, fit, muon
from edgefer.export.embedded.material import Material

SIZE = 64
FEATURES = 192
STEPS = 26000
# Samples of each kind in a batch.
MARKED, FER, SCENE_FACES, ABSENT = 30, 36, 4, 26
OUTPUT_SCALE = 0.05
JAW = slice(0, 17)


class LandmarkNetwork(nn.Module):
    mean_shape: Tensor

    def __init__(self, mean_shape: Points) -> None:
        super().__init__()
        plan = [(16, 4, 2), (32, 3, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), (96, 3, 2), (64, 3, 1)]
        self.trunk = nn.Sequential(Standardize(), convolutions(1, plan), dense(64 * 16, FEATURES))
        self.head = PreciseLinear(FEATURES, 2 * LANDMARK_COUNT + 1)
        nn.init.zeros_(self.head.weight)
        # Only in training: naming the expression makes the trunk attend to lips and brows.
        self.expression = PreciseLinear(FEATURES, len(EXPRESSIONS))
        self.register_buffer("mean_shape", torch.from_numpy(mean_shape.ravel()))

    def read(self, features: Tensor) -> Tensor:
        output = self.head(features)
        return torch.cat([output[:, :-1] * OUTPUT_SCALE + self.mean_shape, output[:, -1:]], dim=1)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.read(self.trunk(pixels))


@dataclass(frozen=True)
class _Sampler:
    material: Material
    false_faces: list[tuple[Image, CropBox]]
    scene_faces: list[tuple[Image, CropBox]]

    def face(
        self, image: Image, landmarks: Points, pose: CropBox, rng: np.random.Generator
    ) -> tuple[Image, Points]:
        """A crop placed as the last frame would place it or, less often, as the detector would."""
        error = 0.025 if rng.random() < 0.65 else 0.07
        pose = jittered(pose, rng, error, 1.8 * error, 3.2 * error)
        pixels, points = crop(image, pose, SIZE), pose.to_square(landmarks)
        if rng.random() < 0.15:
            pixels = cover(pixels, self.background(rng), rng, largest=0.45)
        elif rng.random() < 0.07:  # the frame's edge cuts the face
            turns, depth = int(rng.integers(4)), rng.integers(8, 25)
            turned = np.rot90(pixels, turns)
            turned[:depth] = turned[depth]
        if rng.random() < 0.5:
            return cv2.flip(pixels, 1), mirror_landmarks(points)
        return pixels, points

    def marked(self, rng: np.random.Generator) -> tuple[Image, Points]:
        image, landmarks = self.material.marked[rng.integers(len(self.material.marked))]
        # A stretch makes a new face out of one of the few that people have marked.
        stretch = rng.uniform(0.9, 1.1)
        stretched = cv2.resize(image, None, fx=stretch, fy=1)
        landmarks = (landmarks + 0.5) * (stretch, 1) - 0.5
        return self.face(stretched, landmarks, tracking_box(landmarks), rng)

    def background(self, rng: np.random.Generator) -> Image:
        if rng.random() < 0.3:
            image, faces = self.material.textures[rng.integers(len(self.material.textures))], []
        else:
            scene = self.material.scenes[rng.integers(len(self.material.scenes))]
            image, faces = scene.image, scene.faces + scene.doubtful
        while True:
            centre = complex(image.shape[1] * rng.random(), image.shape[0] * rng.random())
            pose = jittered(CropBox(centre, 70), rng, 0, 0.6, 1.0)
            if _is_clear(pose, faces):
                return crop(image, pose, SIZE)

    def absent(self, rng: np.random.Generator) -> Image:
        kind = rng.random()
        if kind < 0.5:
            image, pose = self.false_faces[rng.integers(len(self.false_faces))]
            pixels = crop(image, jittered(pose, rng, 0.06, 0.12, 0.2), SIZE)
            return cv2.flip(pixels, 1) if rng.random() < 0.5 else pixels
        if kind < 0.75:
            return self.background(rng)
        image, pose = self.scene_faces[rng.integers(len(self.scene_faces))]
        if kind < 0.83:  # a face that is all but hidden
            pixels = crop(image, jittered(pose, rng, 0.03, 0.05, 0.1), SIZE)
            top, left, bottom, right = rng.integers(0, 17, 4)
            middle = np.s_[top : SIZE - bottom, left : SIZE - right]
            pixels[middle] = self.background(rng)[middle] if kind < 0.8 else rng.integers(256)
            return pixels
        if kind < 0.88:  # upside down, or nearly
            return crop(
                image, jittered(CropBox(pose.centre, -pose.axis), rng, 0.05, 0.1, 0.5), SIZE
            )
        if kind < 0.92:  # a part of a face
            part = CropBox(pose.centre, pose.axis * 0.35)
            return crop(image, jittered(part, rng, 0.4, 0.15, 0.3), SIZE)
        away = cmath.rect(rng.uniform(0.42, 0.8), rng.uniform(0, 2 * np.pi))
        return crop(image, CropBox(pose.centre + pose.axis * away, pose.axis), SIZE)


def _is_clear(pose: CropBox, faces: list[CropBox]) -> bool:
    return all(pose.offset_to(face) > 0.45 or pose.side < 0.35 * face.side for face in faces)


def mine_false_faces(material: Material, detector: Detector) -> list[tuple[Image, CropBox]]:
    """What the detector takes for faces in the training photos, upright and upside down."""
    pictures: list[tuple[Image, list[CropBox]]] = [(image, []) for image in material.textures]
    for scene in material.scenes:
        faces = scene.faces + scene.doubtful
        corner = complex(scene.image.shape[1] - 1, scene.image.shape[0] - 1)
        turned = [CropBox(corner - face.centre, face.axis) for face in faces]
        pictures += [(scene.image, faces), (cv2.flip(scene.image, -1), turned)]
    return [
        (image, found.box)
        for image, faces in pictures
        for short_side in (480, 200)
        for found in detector.detect(image, short_side)
        if _is_clear(found.box, faces)
    ]


def train_landmarker(material: Material, detector: Detector, work: Path) -> LandmarkNetwork:
    torch.manual_seed(0)
    shapes = [tracking_box(points).to_square(points) for _, points in material.marked]
    mean_shape: Array = np.mean(shapes, axis=0)
    network = LandmarkNetwork((mean_shape + mirror_landmarks(mean_shape)) / 2)
    scene_faces = [(s.image, face) for s in material.scenes for face in s.faces if face.side > 24]
    sampler = _Sampler(material, mine_false_faces(material, detector), scene_faces)
    expressions = material.fer.distributions
    chances = balanced_chances(expressions, power=0.4) * (material.fer_trust + 0.3)
    cumulative = np.cumsum(chances / chances.sum())

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = np.searchsorted(cumulative, rng.random(FER))
        faces = [sampler.marked(rng) for _ in range(MARKED)] + [
            sampler.face(
                material.fer.images[i], material.fer_landmarks[i], material.fer_pose(i), rng
            )
            for i in chosen
        ]
        crops = [pixels for pixels, _ in faces]
        for index in rng.integers(len(scene_faces), size=SCENE_FACES):
            image, pose = scene_faces[index]
            crops.append(crop(image, jittered(pose, rng, 0.04, 0.08, 0.12), SIZE))
        present = torch.arange(len(crops) + ABSENT) < len(crops)
        crops += [sampler.absent(rng) for _ in range(ABSENT)]
        features = network.trunk(as_batch(np.stack([degrade(c, rng, 0.8) for c in crops])))
        output = network.read(features)

        weights = np.ones((len(faces), LANDMARK_COUNT), np.float32)
        weights[MARKED:] = 0.7 * material.fer_trust[chosen, None]
        weights[MARKED:, JAW] *= 0.3  # FER-2013's crops cut the jaw off, so dlib guesses it
        targets = torch.from_numpy(np.stack([points for _, points in faces]))
        errors = output[: len(faces), :-1].reshape(targets.shape) - targets
        distances = torch.sqrt(errors.square().sum(dim=2) + 1e-6)
        guesses = network.expression(features[MARKED : len(faces)])
        return (
            100 * (distances * torch.from_numpy(weights)).mean()
            + functional.binary_cross_entropy_with_logits(output[:, -1], present.float())
            + 0.25 * functional.cross_entropy(guesses, torch.from_numpy(expressions[chosen]))
        )

    optimizer = muon(network, rate=3e-3, weight_decay=0.05)
    fit(network, optimizer, batch_loss, steps=STEPS, checkpoint=work / "landmarker.pt")
    return network
