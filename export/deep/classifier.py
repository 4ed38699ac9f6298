"""Training a network to name the expression of one face: `default`, and the `cnn` recipe."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import softmax
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import crop
from edgefer.export.deep.augmentation import random_view, roughened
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
    image, box = random_view(*training_set.faces[index], rng, training_set.may_mirror)
    return roughened(crop(image, box, training_set.size), rng)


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
