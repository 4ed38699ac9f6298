"""Training of `default`: a small network distilled from the teacher and from FERPlus's votes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS, NEUTRAL
from edgefer.edge.core.vectors import softmax
from edgefer.edge.faces.alignment import CropBox, aligned_box, upright_shape
from edgefer.edge.faces.crop import crop
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.classifier import TrainingSet, train_classifier
from edgefer.export.deep.layers import PreciseLinear, Standardize, convolutions, dense
from edgefer.export.deep.loop import muon
from edgefer.export.embedded.corpus import FER_SIDE, VotedFaces
from edgefer.export.embedded.posed import SHUT, lip_gaps
from edgefer.export.embedded.training_data import LabelledFace

SIZE = 48
FEATURES = 128
STEPS = 22000
# Faces of each kind in a batch.
FER, PORTRAITS, POSED = 70, 20, 38
POSED_LABEL_SMOOTHING = 0.1
CANDID_PRIOR = {NEUTRAL: 2.0, "happiness": 1.5}
"""Added to the teacher's logits for everyday photos, in which other expressions are rare."""
LOGIT_OFFSETS = {"anger": 0.0}
"""These take off part of the training faces' prior, which would call too many faces neutral."""


@dataclass(frozen=True)
class Sources:
    """What the student learns from.

    Attributes:
        fer_landmarks: The embedded landmarker's, so that crops are aligned as at run time. The
            same holds for `portraits`.
        fer_logits: The teacher's, like `portrait_logits`.
        posed: Aligned made-up faces, which have the label numbers in `posed_labels`.
    """

    fer: VotedFaces
    fer_landmarks: Points
    fer_logits: Array
    portraits: Sequence[tuple[Image, Points]]
    portrait_logits: Array
    posed: Array
    posed_labels: Array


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


def is_resting(face: LabelledFace, logits: Array) -> bool:
    """Whether a face looks at the camera with its lips shut, and the teacher finds it neutral."""
    return bool(
        np.abs(face.angles[:2]).max() < 22
        and lip_gaps(upright_shape(face.landmarks)) < SHUT[1]
        and softmax(logits)[EXPRESSIONS.index(NEUTRAL)] > 0.55
    )


def expression_network() -> nn.Sequential:
    plan = [(32, 4, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), (96, 3, 2), (96, 3, 1), (128, 3, 2)]
    return nn.Sequential(
        Standardize(),
        convolutions(1, plan),
        nn.Dropout(0.15),
        dense(128 * 9, FEATURES),
        PreciseLinear(FEATURES, len(EXPRESSIONS)),
    )


class WithFeatures(nn.Module):
    """The logits and, after them, the trunk's features, which enrolment compares."""

    def __init__(self, network: nn.Sequential) -> None:
        super().__init__()
        self.trunk = network[:2]
        self.head = network[2:]

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.trunk(pixels).flatten(1)
        return torch.cat([self.head(features), features], 1)


def train_expression(
    sources: Sources, checkpoint: Path, steps: int = STEPS, report: Callable[[], str] = str
) -> nn.Sequential:
    torch.manual_seed(0)
    network = expression_network()
    real = [*zip(sources.fer.images, sources.fer_landmarks, strict=True), *sources.portraits]
    whole_picture = CropBox((FER_SIDE - 1) * (0.5 + 0.5j), FER_SIDE)
    faces = [(image, aligned_box(points)) for image, points in real]
    faces += [(image, whole_picture) for image in sources.posed]
    portrait_logits = sources.portrait_logits + by_label(CANDID_PRIOR)
    classes = len(EXPRESSIONS)
    targets = [
        sources.fer.distributions,
        softmax(portrait_logits),
        np.eye(classes)[sources.posed_labels] * (1 - POSED_LABEL_SMOOTHING)
        + POSED_LABEL_SMOOTHING / classes,
    ]
    cumulative = np.cumsum(balanced_chances(targets[0], power=0.3))
    first_portrait, first_posed, end = np.cumsum(list(map(len, targets)))

    def draw(rng: np.random.Generator) -> Array:
        chosen: Array = np.r_[
            np.searchsorted(cumulative, rng.random(FER) * cumulative[-1]),
            rng.integers(first_portrait, first_posed, PORTRAITS),
            rng.integers(first_posed, end, POSED),
        ]
        return chosen

    # The teacher knows only FER-2013's loud expressions, so it has no say on the posed faces.
    logits = np.concatenate([sources.fer_logits, portrait_logits])
    train_classifier(
        network,
        muon(network, rate=3e-3, weight_decay=0.1),
        TrainingSet(faces, np.concatenate(targets), logits, draw, SIZE),
        steps=steps,
        checkpoint=checkpoint,
        report=report,
    )
    return network
