"""The faces on which the student imitates the teacher.

Votes alone teach a small network little about the rare classes: FERPlus has under 200 faces each
of contempt and disgust. Morphs between two faces are new people with in-between expressions, and
the teacher says what they show.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.faces.alignment import aligned_box, mirror_landmarks, upright_shape
from edgefer.edge.faces.crop import crop
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.loop import mixed_precision, predict
from edgefer.export.embedded.corpus import FER_SIDE
from edgefer.export.embedded.material import Material
from edgefer.export.embedded.morphing import warp
from edgefer.export.embedded.teacher import Teacher

MORPHS = 48000
SAME_CLASS_SHARE = 0.6


@dataclass(frozen=True)
class TransferSet:
    """The teacher's logits for the FER-2013 faces, the marked faces and the aligned morphs."""

    fer_logits: Array
    marked_logits: Array
    morphs: Array
    morph_logits: Array
    morph_votes: Array


def _morph(faces: list[tuple[Image, Points]], share: float) -> Image:
    (first, first_points), (second, second_points) = faces
    shape, other = (upright_shape(points) for _, points in faces)
    # The second face is mirrored if that turns it the same way as the first.
    if np.abs(mirror_landmarks(other) - shape).sum() < np.abs(other - shape).sum():
        second, other = cv2.flip(second, 1), mirror_landmarks(other)
        second_points = mirror_landmarks(second_points, FER_SIDE - 1)
    shape = share * shape + (1 - share) * other
    one, two = (
        warp(first, first_points, shape, FER_SIDE),
        warp(second, second_points, shape, FER_SIDE),
    )
    blend = cv2.addWeighted(one, share, two, 1 - share, 0)
    # Averaging flattens contrast, and the teacher does not normalize it.
    gain = (share * one.std() + (1 - share) * two.std()) / (blend.std() + 1e-3)
    return np.asarray(((blend - blend.mean()) * gain + blend.mean()).clip(0, 255), np.uint8)


def make_morphs(material: Material, count: int) -> tuple[Array, Array]:
    """Aligned morphs, mostly of rare classes, and their two faces' blended votes."""
    rng = np.random.default_rng(0)
    fer, votes = material.fer, material.fer.distributions
    chances = balanced_chances(votes, power=0.85) * (material.fer_trust > 0.3)
    firsts, seconds = rng.choice(len(votes), (2, count), p=chances / chances.sum())
    alike = rng.random(count) < SAME_CLASS_SHARE
    for label in np.unique(fer.labels):
        chosen = alike & (fer.labels[firsts] == label)
        likeness = chances * votes[:, label] ** 3
        seconds[chosen] = rng.choice(len(votes), chosen.sum(), p=likeness / likeness.sum())
    shares = rng.uniform(0.5, 0.75, (count, 1))
    morphs = [
        _morph([(fer.images[index], material.fer_landmarks[index]) for index in pair], share)
        for *pair, share in zip(firsts, seconds, shares.ravel().tolist(), strict=True)
    ]
    return np.stack(morphs), shares * votes[firsts] + (1 - shares) * votes[seconds]


def label_transfer_set(material: Material, teacher: Teacher, work: Path) -> TransferSet:
    cache = work / "transfer.npz"
    if not cache.exists():
        morphs, morph_votes = make_morphs(material, MORPHS)
        marked = [crop(image, aligned_box(points), FER_SIDE) for image, points in material.marked]
        with mixed_precision():
            np.savez(
                cache,
                fer_logits=predict(teacher, material.fer.images),
                marked_logits=predict(teacher, np.stack(marked)),
                morphs=morphs,
                morph_logits=predict(teacher, morphs),
                morph_votes=morph_votes,
            )
    return TransferSet(**np.load(cache))
