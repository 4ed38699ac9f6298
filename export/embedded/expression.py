"""Training of `default`: a small network distilled from the teacher and from FERPlus's votes."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.arrays import Array, Image, Points
from edgefer.edge.faces.pose import Pose, aligned_pose, crop
from edgefer.edge.labels import EXPRESSIONS
from edgefer.edge.recognizers.model import softmax
from edgefer.export.deep.augment import cover, degrade, shaken
from edgefer.export.deep.layers import PreciseLinear, Standardize, convolutions, dense
from edgefer.export.deep.loop import as_batch, fit, muon, predict
from edgefer.export.embedded.corpus import FER_SIDE
from edgefer.export.embedded.material import Material
from edgefer.export.embedded.teacher import balanced_chances
from edgefer.export.embedded.transfer import TransferSet

SIZE = 48
FEATURES = 128
STEPS = 28000
# Samples of each kind in a batch.
FER, MORPHS, MARKED, POSED = 68, 18, 4, 38
POSED_DOUBT = 0.15
TEMPERATURE = 2.0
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


def _as_a_camera_sees(face: tuple[Image, Pose], rng: np.random.Generator) -> Image:
    image, pose = face
    pixels = crop(image, shaken(pose, rng, 0.022, 0.045, 0.06), SIZE)
    if rng.random() < 0.3:  # large faces are sharper than FER-2013's after resampling
        amount = rng.uniform(0.3, 1.2)
        pixels = cv2.addWeighted(
            pixels, 1 + amount, cv2.GaussianBlur(pixels, (3, 3), 0), -amount, 0
        )
    if rng.random() < 0.25:
        pixels = cover(pixels, np.full_like(pixels, rng.integers(256)), rng, largest=0.4)
    return degrade(cv2.flip(pixels, 1) if rng.random() < 0.5 else pixels, rng, 0.6)


def train_expression(
    material: Material,
    fer_landmarks: Points,
    transfer: TransferSet,
    posed: tuple[Array, Array],
    work: Path,
    validation: tuple[Array, Array],
) -> nn.Module:
    """`fer_landmarks` are the embedded landmarker's, so crops are aligned as at run time."""
    torch.manual_seed(0)
    network = expression_network()
    whole_morph = Pose((FER_SIDE - 1) * (0.5 + 0.5j), FER_SIDE)
    faces = [
        *zip(material.fer.images, map(aligned_pose, fer_landmarks), strict=True),
        *((morph, whole_morph) for morph in transfer.morphs),
        *((image, aligned_pose(points)) for image, points in material.marked),
        *((image, whole_morph) for image in posed[0]),
    ]
    logits = np.concatenate([transfer.fer_logits, transfer.morph_logits, transfer.marked_logits])
    softened = torch.from_numpy(softmax(logits / TEMPERATURE)).float()
    morph_targets = (transfer.morph_votes + softmax(transfer.morph_logits)) / 2
    votes = [material.fer.distributions, morph_targets, softmax(transfer.marked_logits)]
    votes.append(
        np.eye(len(EXPRESSIONS))[posed[1]] * (1 - POSED_DOUBT) + POSED_DOUBT / len(EXPRESSIONS)
    )
    targets = torch.from_numpy(np.concatenate(votes)).float()
    cumulative = np.cumsum(balanced_chances(votes[0], power=0.3))
    first_morph, first_marked, first_posed, end = np.cumsum(list(map(len, votes)))

    def batch_loss(rng: np.random.Generator) -> Tensor:
        chosen = np.r_[
            np.searchsorted(cumulative, rng.random(FER)),
            rng.integers(first_morph, first_marked, MORPHS),
            rng.integers(first_marked, first_posed, MARKED),
            rng.integers(first_posed, end, POSED),
        ]
        guesses = network(as_batch(np.stack([_as_a_camera_sees(faces[i], rng) for i in chosen])))
        # The teacher learned from FER-2013 too, so it has no say on the posed faces.
        imitation = functional.kl_div(
            functional.log_softmax(guesses[:-POSED] / TEMPERATURE, 1),
            softened[chosen[:-POSED]],
            reduction="batchmean",
        )
        return functional.cross_entropy(guesses, targets[chosen]) + TEMPERATURE**2 * imitation / 2

    def report() -> str:
        crops, labels = validation
        return (
            f"validation accuracy {np.mean(predict(network, crops).argmax(axis=1) == labels):.3f}"
        )

    fit(
        network,
        muon(network, rate=3e-3, weight_decay=0.1),
        batch_loss,
        steps=STEPS,
        checkpoint=work / "expression.pt",
        report=report,
    )
    return network
