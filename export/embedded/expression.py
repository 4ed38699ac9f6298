"""Training of `default`: a small network that imitates the teacher on ever new views of faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS, NEUTRAL
from edgefer.edge.core.vectors import softmax
from edgefer.edge.faces.alignment import CropBox, aligned_box
from edgefer.edge.faces.crop import crop
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.augmentation import random_view, roughened
from edgefer.export.deep.layers import PreciseLinear, Standardize, convolutions, dense
from edgefer.export.deep.loop import DEVICE, fit, mixed_precision, muon, predict
from edgefer.export.embedded import posed, teacher
from edgefer.export.embedded.corpus import FER_SIDE, VotedFaces
from edgefer.export.embedded.workers import made_ahead

SIZE = 48
FEATURES = 128
STEPS = 9000
RATE = 6e-3
TEMPERATURE = 2.0
BATCH = 1024
# The rest of a batch is from FER-2013.
PORTRAIT_SHARE = 0.18
POSED_SHARE = 0.3
BLENDED_SHARE = 0.6
CANDID_HINT = {NEUTRAL: 0.9, "happiness": 0.6}
"""Added to the teacher's logits for everyday photos, in which other expressions are rare."""
POSED_HINT = 5.0
"""Added to its logit for a made-up face's label. It knows only FER-2013's loud expressions."""
MIN_RESTING_SCORE = 0.55
LOGIT_OFFSETS = {
    "anger": 1.0,
    "contempt": 2.2,
    "disgust": 1.8,
    "fear": 1.2,
    "happiness": -0.7,
    "surprise": 0.7,
}
"""These take off part of the training faces' prior, which would call too many faces neutral."""


@dataclass(frozen=True)
class Sources:
    """Real faces, with the embedded landmarker's points so that crops are aligned as at run time.

    Attributes:
        fer_is_clear: For each face, whether the landmarker saw all of it well.
        portraits: Close-ups of faces that have no label.
        may_rest: For each portrait, whether it faces the camera with its lips shut.
    """

    fer: VotedFaces
    fer_landmarks: Points
    fer_is_clear: Array
    portraits: Sequence[tuple[Image, Points]]
    may_rest: Array

    @property
    def fer_faces(self) -> list[tuple[Image, CropBox]]:
        return list(zip(self.fer.images, map(aligned_box, self.fer_landmarks), strict=True))


class Batch(NamedTuple):
    """Each face is a blend of two of the lessons' faces, which makes a new face.

    Attributes:
        pictures: The blends as the student sees them, badly aligned and badly lit.
        pairs: The two faces' indices, and in `mirrored` whether each was mirrored.
        shares: How much of the second face is in the blend.
    """

    pictures: Tensor
    pairs: Tensor
    mirrored: Tensor
    shares: Tensor


def by_label(values: dict[str, float]) -> Array:
    return np.array([values.get(label, 0) for label in EXPRESSIONS], np.float32)


def aligned_faces(faces: Sequence[tuple[Image, Points]], size: int = SIZE) -> Array:
    return np.stack([crop(image, aligned_box(points), size) for image, points in faces])


def close_up(image: Image, landmarks: Points) -> tuple[Image, Points]:
    """The face and a margin, at about the network's scale and at a usual brightness."""
    view = aligned_box(landmarks).scaled(1.5)
    pixels = crop(image, view, 2 * SIZE)
    middle = pixels[SIZE // 2 : -SIZE // 2, SIZE // 2 : -SIZE // 2]
    # Training darkens its pictures at random, so one that is dark already is brightened first.
    pixels = cv2.convertScaleAbs(pixels, alpha=max(100 / (middle.mean() + 1), 1))
    return pixels, view.to_crop(landmarks, 2 * SIZE)


def expression_network() -> nn.Sequential:
    plan = [(32, 4, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), (96, 3, 2), (96, 3, 1), (128, 3, 2)]
    return nn.Sequential(
        Standardize(),
        convolutions(1, plan),
        dense(128 * 9, FEATURES),
        PreciseLinear(FEATURES, len(EXPRESSIONS)),
    )


def distil(sources: Sources, work: Path, effort: float = 1.0) -> tuple[nn.Sequential, Array]:
    """The trained student, and the aligned portraits that are at rest."""
    taught = teacher.train_teacher(
        sources.fer_faces,
        sources.fer.distributions,
        work / "teacher.pt",
        max(round(effort * teacher.STEPS), 1),
    )
    resting = _resting_portraits(sources, taught)
    poser = posed.Poser(sources.fer, sources.fer_landmarks, sources.fer_is_clear)
    lessons = Lessons(sources, *poser.pose(resting, round(effort * posed.COUNT)))
    student = _train_student(taught, lessons, work / "student.pt", max(round(effort * STEPS), 1))
    return student.cpu(), aligned_faces(resting)


def _resting_portraits(sources: Sources, taught: teacher.Teacher) -> list[tuple[Image, Points]]:
    candidates = list(compress(sources.portraits, sources.may_rest))
    with mixed_precision():
        scores = softmax(predict(taught, aligned_faces(candidates, teacher.SIZE)))
    is_resting = scores[:, EXPRESSIONS.index(NEUTRAL)] > MIN_RESTING_SCORE
    return list(compress(candidates, is_resting))


class Lessons:
    """The faces of all three kinds in one list, and what the teacher says about blends of them."""

    def __init__(self, sources: Sources, posed_images: Array, posed_labels: Array) -> None:
        whole_picture = CropBox((FER_SIDE - 1) * (0.5 + 0.5j), FER_SIDE)
        portraits = [(image, aligned_box(points)) for image, points in sources.portraits]
        made_up = [(image, whole_picture) for image in posed_images]
        self._faces = sources.fer_faces + portraits + made_up
        votes = sources.fer.distributions
        chances = [
            (1 - PORTRAIT_SHARE - POSED_SHARE) * balanced_chances(votes, power=0.4),
            np.full(len(portraits), PORTRAIT_SHARE / len(portraits)),
            np.full(len(made_up), POSED_SHARE / len(made_up)),
        ]
        self._chances = np.concatenate(chances)
        hints = [
            np.zeros_like(votes),
            np.tile(by_label(CANDID_HINT), (len(portraits), 1)),
            POSED_HINT * np.eye(len(EXPRESSIONS), dtype=np.float32)[posed_labels],
        ]
        self._hints = torch.from_numpy(np.concatenate(hints)).to(DEVICE)
        clean = np.stack([crop(image, box, teacher.SIZE) for image, box in self._faces])
        self._clean = torch.from_numpy(clean).to(DEVICE)

    def make_batch(self, rng: np.random.Generator) -> Batch:
        chosen = rng.choice(len(self._faces), BATCH, p=self._chances)
        drawn = map(self._faces.__getitem__, chosen)
        views = [random_view(image, box, rng, may_mirror=False) for image, box in drawn]
        faces = np.stack([crop(*view, SIZE) for view in views]).astype(np.float32)
        mirrored = rng.random(BATCH) < 0.5
        faces[mirrored] = faces[mirrored, :, ::-1]
        shares = rng.uniform(0, 0.5, BATCH) * (rng.random(BATCH) < BLENDED_SHARE)
        places = np.stack([np.arange(BATCH), rng.permutation(BATCH)])
        blends = faces + shares[:, None, None] * (faces[places[1]] - faces)
        pictures = np.stack([roughened(blend, rng) for blend in np.rint(blends).astype(np.uint8)])
        parts = pictures, chosen[places], mirrored[places], shares.astype(np.float32)
        return Batch(*map(torch.from_numpy, parts))

    @torch.no_grad()
    def answers(self, batch: Batch, taught: teacher.Teacher) -> Tensor:
        """The teacher sees the same blends well aligned and well lit, and so knows better."""
        faces = self._clean[batch.pairs]
        faces = torch.where(batch.mirrored[..., None, None], faces.flip(-1), faces).float()
        blends = torch.lerp(faces[0], faces[1], batch.shares[:, None, None])
        hints = self._hints[batch.pairs]
        logits: Tensor = taught(blends[:, None])
        return logits + torch.lerp(hints[0], hints[1], batch.shares[:, None])


def _train_student(
    taught: teacher.Teacher, lessons: Lessons, checkpoint: Path, steps: int
) -> nn.Sequential:
    torch.manual_seed(0)
    student = expression_network().to(DEVICE)
    batches = made_ahead(lessons.make_batch, steps)

    def batch_loss(_: np.random.Generator) -> Tensor:
        batch = Batch(*(part.to(DEVICE) for part in next(batches)))
        targets = functional.softmax(lessons.answers(batch, taught) / TEMPERATURE, 1)
        logits = student(batch.pictures[:, None].float())
        return TEMPERATURE**2 * functional.cross_entropy(logits / TEMPERATURE, targets)

    optimizer = muon(student, rate=RATE, weight_decay=0.05)
    fit(student, optimizer, batch_loss, steps=steps, checkpoint=checkpoint)
    return student
