"""Training of `default`: a small network distilled from the teacher and from FERPlus's votes."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.core.vectors import softmax
from edgefer.edge.faces.alignment import CropBox, aligned_box
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.classifier import TrainingSet, train_classifier
from edgefer.export.deep.layers import PreciseLinear, Standardize, convolutions, dense
from edgefer.export.deep.loop import muon, predict
from edgefer.export.embedded.corpus import FER_SIDE
from edgefer.export.embedded.material import Material
from edgefer.export.embedded.transfer import TransferSet

SIZE = 48
FEATURES = 128
STEPS = 28000
# Samples of each kind in a batch.
FER, MORPHS, MARKED, POSED = 68, 18, 4, 38
POSED_LABEL_SMOOTHING = 0.15
# These take off part of FER-2013's class prior, which would call too many real faces neutral.
LOGIT_OFFSETS = {
    "anger": 0.5,
    "contempt": 0.3,
    "disgust": 1.5,
    "fear": 0.6,
    "happiness": 0.2,
    "sadness": -0.3,
}


def expression_network(classes: int = len(EXPRESSIONS)) -> nn.Sequential:
    plan = [(32, 4, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), (96, 3, 2), (96, 3, 1), (128, 3, 2)]
    return nn.Sequential(
        Standardize(),
        convolutions(1, plan),
        nn.Dropout(0.15),
        dense(128 * 9, FEATURES),
        PreciseLinear(FEATURES, classes),
    )


class WithFeatures(nn.Module):
    """The logits and, after them, the trunk's features, which enrolment compares."""

    def __init__(self, network: nn.Sequential) -> None:
        super().__init__()
        self.trunk, self.head = network[:2], network[2:]

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.trunk(pixels).flatten(1)
        return torch.cat([self.head(features), features], 1)


def train_expression(
    material: Material,
    fer_landmarks: Points,
    transfer: TransferSet,
    posed: tuple[Array, Array],
    work: Path,
    validation: tuple[Array, Array],
) -> nn.Sequential:
    """`fer_landmarks` are the embedded landmarker's, so crops are aligned as at run time."""
    torch.manual_seed(0)
    network = expression_network()
    whole_morph = CropBox((FER_SIDE - 1) * (0.5 + 0.5j), FER_SIDE)
    faces = [
        *zip(material.fer.images, map(aligned_box, fer_landmarks), strict=True),
        *((morph, whole_morph) for morph in transfer.morphs),
        *((image, aligned_box(points)) for image, points in material.marked),
        *((image, whole_morph) for image in posed[0]),
    ]
    logits = np.concatenate([transfer.fer_logits, transfer.morph_logits, transfer.marked_logits])
    morph_targets = (transfer.morph_votes + softmax(transfer.morph_logits)) / 2
    votes = [material.fer.distributions, morph_targets, softmax(transfer.marked_logits)]
    votes.append(
        np.eye(len(EXPRESSIONS))[posed[1]] * (1 - POSED_LABEL_SMOOTHING)
        + POSED_LABEL_SMOOTHING / len(EXPRESSIONS)
    )
    cumulative = np.cumsum(balanced_chances(votes[0], power=0.3))
    first_morph, first_marked, first_posed, end = np.cumsum(list(map(len, votes)))

    def draw(rng: np.random.Generator) -> Array:
        chosen: Array = np.r_[
            np.searchsorted(cumulative, rng.random(FER)),
            rng.integers(first_morph, first_marked, MORPHS),
            rng.integers(first_marked, first_posed, MARKED),
            rng.integers(first_posed, end, POSED),
        ]
        return chosen

    def report() -> str:
        crops, labels = validation
        return (
            f"validation accuracy {np.mean(predict(network, crops).argmax(axis=1) == labels):.3f}"
        )

    train_classifier(
        network,
        muon(network, rate=3e-3, weight_decay=0.1),
        # The teacher learned from FER-2013 too, so it has no say on the posed faces.
        TrainingSet(faces, np.concatenate(votes), logits, draw, SIZE),
        steps=STEPS,
        checkpoint=work / "expression.pt",
        report=report,
    )
    return network
