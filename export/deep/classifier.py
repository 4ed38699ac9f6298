"""Training a network to name the expression of one face: `default`, and the `cnn` recipe."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import softmax
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import crop
from edgefer.export.deep.augmentation import cover, degrade, jittered, stretched
from edgefer.export.deep.loop import DEVICE, as_batch, fit

TEMPERATURE = 2.0


@dataclass(frozen=True)
class TrainingSet:
    """Faces to learn from.

    Attributes:
        faces: Each a grey picture, and the aligned square in it.
        targets: Each face's distribution over the labels.
        teacher_logits: For the first faces in the list. The rest learn from `targets` alone.
        draw: Gives the indices of one batch's faces.
    """

    faces: Sequence[tuple[Image, CropBox]]
    targets: Array
    teacher_logits: Array
    draw: Callable[[np.random.Generator], Array]
    size: int
    may_mirror: bool = True


def _augmented(training_set: TrainingSet, index: int, rng: np.random.Generator) -> Image:
    image, box = training_set.faces[index]
    if rng.random() < 0.3:  # Some video is stored squeezed or stretched.
        image, box = stretched(image, box, math.exp(rng.uniform(-0.3, 0.3)))
    pixels = crop(image, jittered(box, rng, 0.022, 0.045, 0.06), training_set.size)
    if rng.random() < 0.3:  # After resampling, large faces are sharper than FER-2013's.
        amount = rng.uniform(0.3, 1.2)
        blurred = cv2.GaussianBlur(pixels, (3, 3), 0)
        pixels = cv2.addWeighted(pixels, 1 + amount, blurred, -amount, 0)
    if rng.random() < 0.25:
        pixels = cover(pixels, np.full_like(pixels, rng.integers(256)), rng, largest=0.4)
    is_mirrored = rng.random() < 0.5 and training_set.may_mirror
    return degrade(cv2.flip(pixels, 1) if is_mirrored else pixels, rng, 0.6)


def train_classifier(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    training_set: TrainingSet,
    *,
    steps: int,
    checkpoint: Path | None,
    seed: int = 0,
    report: Callable[[], str] = str,
) -> None:
    targets = torch.from_numpy(training_set.targets).float()
    softened = torch.from_numpy(softmax(training_set.teacher_logits / TEMPERATURE)).float()

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = training_set.draw(rng)
        pictures = np.stack([_augmented(training_set, index, rng) for index in chosen])
        logits = network(as_batch(pictures).to(DEVICE)).float().cpu()
        loss = functional.cross_entropy(logits, targets[chosen])
        if (has_teacher := chosen < len(softened)).any():
            student = functional.log_softmax(logits[has_teacher] / TEMPERATURE, 1)
            teacher = softened[chosen[has_teacher]]
            distillation = functional.kl_div(student, teacher, reduction="batchmean")
            loss = loss + TEMPERATURE**2 * distillation / 2
        return loss

    network.to(DEVICE)
    fit(
        network, optimizer, batch_loss, steps=steps, seed=seed, checkpoint=checkpoint, report=report
    )
