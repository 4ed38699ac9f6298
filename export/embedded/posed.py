"""Made-up faces that pose each expression quietly, as people before a camera do.

FER-2013's expressions are mostly loud: anger shouts, and fear gasps behind its hands. A network
that has seen only those calls a frown with pressed lips neutral. Each face here is a resting one,
blended with the upper and the lower half of two expressive ones, and then moved by the action units
that the Facial Action Coding System names for the expression.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS, NEUTRAL
from edgefer.edge.faces.alignment import LANDMARK_COUNT, mirror_landmarks, upright_shape
from edgefer.export.embedded.corpus import FER_SIDE, VotedFaces
from edgefer.export.embedded.morphing import warp

COUNT = 80000
ORIGINAL_LABEL_VOTES = 4
FRONTAL_SHARE = 0.55
SHARES, OPEN_SHARES = (0.3, 0.9), (0.65, 0.9)
"""How much of an expressive face is blended in; an open mouth over a shut one needs more."""
STRENGTHS = (0.1, 1.1)
SHUT, AJAR, ANY = (-1, 0.02), (0.015, 0.11), (-1, 1)
"""Ranges of the gap between the lips, in face widths."""

# Movements (outward, down) of the landmarks in the picture's left half, in face widths.
_MOVES: dict[str, dict[tuple[int, ...], tuple[float, float]]] = {
    "inner brows up": {(21,): (0, -0.035), (20,): (0, -0.02), (19,): (0, -0.008)},
    "outer brows up": {(17, 18, 19): (0, -0.03), (20,): (0, -0.015)},
    "brows down": {(21,): (-0.015, 0.03), (20,): (-0.01, 0.022), (19,): (-0.005, 0.012)},
    "brows together": {(21,): (-0.02, 0), (20, 19): (-0.012, 0.005), (17, 18): (-0.005, 0.008)},
    "lids up": {(37, 38): (0, -0.012)},
    "lids tight": {(37, 38): (0, 0.006), (40, 41): (0, -0.008)},
    "nose wrinkled": {
        (31,): (0.006, -0.022),
        (32, 33): (0, -0.012),
        (49, 50, 51, 61, 62): (0, -0.025),
    },
    "corners up": {(48, 60): (0.025, -0.025), (49, 59): (0.012, -0.012)},
    "corners down": {(48, 60): (0, 0.028), (49, 59): (0, 0.012)},
    "chin up": {(57, 58, 66, 67, 7, 8): (0, -0.012), (50, 51, 61, 62): (0, -0.01)},
    "lips stretched": {(48, 60): (0.035, 0.02), (59,): (0.025, 0.018), (49, 58): (0.012, 0.006)},
    "lips pressed": {
        (48, 60): (-0.018, 0),
        (49, 50, 51): (-0.004, 0.012),
        (57, 58, 59): (-0.004, -0.02),
    },
}


@dataclass(frozen=True)
class _Posing:
    label: str
    share: float
    upper: tuple[str, ...]
    lower: tuple[str, ...]
    lip_gap: tuple[float, float]
    moves: tuple[str, ...]


_POSES = (
    _Posing("anger", 0.21, ("anger",), ("anger", "anger", "contempt", "sadness"), SHUT,
          ("brows down", "lids tight", "lips pressed", "chin up")),
    _Posing("disgust", 0.13, ("disgust",), ("disgust",), ANY,
          ("brows down", "lids tight", "nose wrinkled")),
    _Posing("disgust", 0.06, ("disgust", "sadness"), ("disgust",), ANY,
          ("brows together", "lids tight", "nose wrinkled", "corners down")),
    _Posing("fear", 0.15, ("fear", "fear", "sadness"), ("fear", "fear", "sadness"), AJAR,
          ("inner brows up", "brows together", "lids up", "lips stretched")),
    _Posing("happiness", 0.09, ("happiness",), ("happiness",), (-1, 0.06), ("corners up",)),
    _Posing("neutral", 0.2, ("neutral",), ("neutral",), SHUT, ()),
    _Posing("sadness", 0.09, ("sadness",), ("sadness",), SHUT,
          ("inner brows up", "brows together", "corners down", "chin up")),
    _Posing("surprise", 0.07, ("surprise",), ("surprise",), (0.015, 1),
          ("inner brows up", "outer brows up", "lids up")),
)  # fmt: skip
_IS_UPPER = np.isin(np.arange(LANDMARK_COUNT), np.r_[0:2, 15:31, 36:48])[:, None]
_UPPER_ROWS = np.clip((0.6 - np.linspace(0, 1, FER_SIDE)) / 0.2, 0, 1)[:, None]


def _displacement(move: str) -> Points:
    left = np.zeros((LANDMARK_COUNT, 2), np.float32)
    for points, (outward, down) in _MOVES[move].items():
        left[list(points)] = -outward, down
    right = mirror_landmarks(left)
    on_the_middle: Array = np.logical_and(left.any(axis=1), right.any(axis=1))
    return np.asarray((left + right) / (1 + on_the_middle[:, None]))


def make_posed(faces: VotedFaces, landmarks: Points, usable: Array) -> tuple[Array, Array]:
    """Aligned faces, and the number of the label that each poses."""
    rng, shapes = np.random.default_rng(0), upright_shape(landmarks)
    turn = np.abs(shapes - mirror_landmarks(shapes)).mean(axis=(1, 2))
    usable = usable & (turn < np.quantile(turn, FRONTAL_SHARE))
    gaps, votes = shapes[:, 66, 1] - shapes[:, 62, 1], faces.blended(ORIGINAL_LABEL_VOTES)

    def draw(labels: tuple[str, ...], lip_gap: tuple[float, float], count: int) -> Array:
        fits = usable & (lip_gap[0] < gaps) & (gaps < lip_gap[1])
        weights = votes[:, [EXPRESSIONS.index(label) for label in labels]].astype(float) ** 3
        chances = (weights[fits] / weights[fits].sum(axis=0)).mean(axis=1)
        return np.asarray(rng.choice(np.flatnonzero(fits), count, p=chances))

    def blend(donors: tuple[int, int, int], moves: list[Points]) -> Image:
        rest, upper, lower = shapes[list(donors)]
        is_open = gaps[donors[2]] > SHUT[1]
        upper_share, lower_share = (
            rng.uniform(*SHARES),
            rng.uniform(*(OPEN_SHARES if is_open else SHARES)),
        )
        shape = rest + np.where(
            _IS_UPPER, upper_share * (upper - rest), lower_share * (lower - rest)
        )
        shape += sum(rng.uniform(*STRENGTHS) * move for move in moves)
        base, top, bottom = (warp(faces.images[i], landmarks[i], shape, FER_SIDE) for i in donors)
        picture = base.astype(np.float32)
        for part, share in (
            (top, upper_share * _UPPER_ROWS),
            (bottom, lower_share * (1 - _UPPER_ROWS)),
        ):
            picture += share * (_lit_like(part, base) - base)
        return picture.clip(0, 255).astype(np.uint8)

    images, labels = [], []
    for pose in _POSES:
        count, moves = round(pose.share * COUNT), list(map(_displacement, pose.moves))
        wanted = (((NEUTRAL,), SHUT), (pose.upper, ANY), (pose.lower, pose.lip_gap))
        drawn = [draw(names, lip_gap, count) for names, lip_gap in wanted]
        images += [blend(donors, moves) for donors in zip(*drawn, strict=True)]
        labels += [EXPRESSIONS.index(pose.label)] * count
    return np.stack(images), np.array(labels)


def _lit_like(image: Image, model: Image) -> Array:
    """The fine detail of `image` under the broad light and shade of `model`."""
    detailed, lit = image.astype(np.float32) + 20, model.astype(np.float32) + 20
    broad = [cv2.GaussianBlur(picture, (0, 0), 6) for picture in (detailed, lit)]
    return np.asarray(detailed / broad[0] * broad[1] - 20)
