"""Training a network to name the expression of one face."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import softmax
from edgefer.edge.faces.alignment import aligned_box, mirror_landmarks
from edgefer.edge.faces.crop import crop
from edgefer.edge.models.photo.network import with_landmarks
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.augmentation import random_view, roughened
from edgefer.export.deep.loop import DEVICE, BatchLoss, as_batch

TEMPERATURE = 2.0


class Batch(NamedTuple):
    """`targets` are distributions over the labels; `epoch_share` is the batch's part of the set."""

    pixels: Tensor
    targets: Tensor
    epoch_share: float


class WithOwnLoss(nn.Module, ABC):
    """A network that learns from more than the cross-entropy of its output."""

    @abstractmethod
    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The batch's logits, and its loss."""


@dataclass(frozen=True)
class TrainingSet:
    """Faces to learn from.

    Attributes:
        pictures: Grey or BGR, each with a border around the face.
        landmarks: In the pixels of each picture.
        targets: Each face's distribution over the labels.
        teacher_logits: None without a teacher.
        size: The side of the network's input.
    """

    pictures: Array
    landmarks: Array
    targets: Array
    teacher_logits: Array | None
    size: int
    may_mirror: bool = True
    gives_landmarks: bool = False

    def augmented(self, index: int, rng: np.random.Generator) -> Image:
        """One face as the network reads it, with random framing, light and noise."""
        picture = self.pictures[index]
        points = self.landmarks[index]
        # Mirroring is done here, because the landmarks have to swap sides too.
        if rng.random() < 0.5 and self.may_mirror:
            picture = cv2.flip(picture, 1)
            points = mirror_landmarks(points, picture.shape[1] - 1)
        view, box = random_view(picture, aligned_box(points), rng, may_mirror=False)
        face = _roughened(crop(view, box, self.size, colour=picture.ndim == 3), rng)
        if not self.gives_landmarks:
            return face
        stretch = np.divide(view.shape[1::-1], picture.shape[1::-1])
        return with_landmarks(face, box.to_square((points + 0.5) * stretch - 0.5))


def _roughened(face: Image, rng: np.random.Generator) -> Image:
    if face.ndim == 2:
        return roughened(face, rng)
    seed = rng.integers(2**32)  # Every channel gets the same changes.
    return np.dstack([roughened(plane, np.random.default_rng(seed)) for plane in cv2.split(face)])


def classification_loss(
    network: nn.Module, faces: TrainingSet, batch_size: int, balance: float
) -> BatchLoss:
    """A function that draws a batch and gives its loss, for `loop.fit`."""
    chances = np.cumsum(balanced_chances(faces.targets, balance))[:-1]

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = np.searchsorted(chances, rng.random(batch_size))
        pixels = as_batch(np.stack([faces.augmented(index, rng) for index in chosen])).to(DEVICE)
        targets = _on_device(faces.targets[chosen])
        if isinstance(network, WithOwnLoss):
            logits, loss = network.loss(Batch(pixels, targets, batch_size / len(faces.targets)))
        else:
            logits = network(pixels)
            loss = functional.cross_entropy(logits.float(), targets)
        if faces.teacher_logits is None:
            return loss
        student = functional.log_softmax(logits.float() / TEMPERATURE, 1)
        teacher = _on_device(softmax(faces.teacher_logits[chosen] / TEMPERATURE))
        distillation = functional.kl_div(student, teacher, reduction="batchmean")
        return loss + TEMPERATURE**2 * distillation / 2

    return batch_loss


def _on_device(values: Array) -> Tensor:
    return torch.from_numpy(values).to(DEVICE, torch.float32)
