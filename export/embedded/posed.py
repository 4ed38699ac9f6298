"""Made-up faces that pose each expression quietly, as people before a camera do.

FER-2013's expressions are mostly loud: anger shouts, and fear gasps behind its hands. A network
that has seen only those calls a frown with pressed lips neutral. Each face here is a resting one
that takes on the upper half of one expressive face and the lower half of another. It is then moved
by the action units that the Facial Action Coding System names for the expression.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS, NEUTRAL
from edgefer.edge.faces.alignment import LANDMARK_COUNT, mirror_landmarks, upright_shape
from edgefer.edge.faces.finder import Sighting
from edgefer.export.embedded.corpus import FER_SIDE, VotedFaces
from edgefer.export.embedded.morphing import warp
from edgefer.export.embedded.workers import made_ahead

COUNT = 70000
PART = 1000
"""Faces are made in parts of this size, side by side."""
ORIGINAL_LABEL_VOTES = 4
FRONTAL_SHARE = 0.55
"""Only this share of FER-2013, the faces that are turned least, lends its expressions."""
AVERAGED_AT_REST = 200
# How much of an expressive face is taken on. An open mouth over a shut one needs more.
SHARES = (0.35, 0.95)
OPEN_SHARES = (0.7, 0.95)
STRENGTHS = (0.1, 1.1)
# Ranges of the gap between the lips, in face widths.
SHUT, AJAR, ANY = (-1, 0.02), (0.015, 0.11), (-1, 1)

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
    """One way to pose an expression.

    Attributes:
        share: Of all posed faces.
        upper: The labels of the faces that may lend the upper half. `lower` is the same below.
        lip_gap: The range in which the lower face's lips must be.
        one_sided: The moves apply to one side of the face only.
    """

    label: str
    share: float
    upper: tuple[str, ...]
    lower: tuple[str, ...]
    lip_gap: tuple[float, float]
    moves: tuple[str, ...]
    one_sided: bool = False


_POSINGS = (
    _Posing("anger", 0.14, ("anger",), ("anger", "anger", "contempt", "sadness"), SHUT,
            ("brows down", "lids tight", "lips pressed", "chin up")),
    _Posing("anger", 0.05, ("anger", "sadness"), ("anger", "sadness"), SHUT,
            ("brows down", "brows together", "corners down", "chin up")),
    _Posing("anger", 0.03, ("anger",), ("anger",), (0.02, 1), ("brows down",)),
    _Posing("contempt", 0.05, ("contempt", "neutral"), ("contempt",), SHUT,
            ("corners up", "corners up"), one_sided=True),
    _Posing("disgust", 0.10, ("disgust",), ("disgust",), ANY,
            ("brows down", "lids tight", "nose wrinkled")),
    _Posing("disgust", 0.05, ("disgust", "sadness"), ("disgust",), ANY,
            ("brows together", "lids tight", "nose wrinkled", "corners down")),
    _Posing("fear", 0.11, ("fear", "fear", "sadness"), ("fear", "fear", "sadness"), AJAR,
            ("inner brows up", "brows together", "lids up", "lips stretched")),
    _Posing("happiness", 0.07, ("happiness",), ("happiness",), (-1, 0.08), ("corners up",)),
    _Posing("neutral", 0.16, ("neutral",), ("neutral",), SHUT, ()),
    # Speech opens the mouth of a face that is otherwise at rest.
    _Posing("neutral", 0.03, ("neutral",), ("neutral",), (0.02, 0.09), ()),
    _Posing("sadness", 0.10, ("sadness",), ("sadness",), SHUT,
            ("inner brows up", "brows together", "corners down", "chin up")),
    _Posing("surprise", 0.11, ("surprise",), ("surprise",), (0.005, 1),
            ("inner brows up", "outer brows up", "lids up")),
)  # fmt: skip
_IS_UPPER = np.isin(np.arange(LANDMARK_COUNT), np.r_[0:2, 15:31, 36:48])[:, None]
_UPPER_ROWS = np.clip((0.6 - np.linspace(0, 1, FER_SIDE)) / 0.2, 0, 1)[:, None]


def lip_gaps(shapes: Points) -> Array:
    return np.asarray(shapes[..., 66, 1] - shapes[..., 62, 1])


def may_rest(face: Sighting) -> bool:
    """Whether a face looks at the camera, uncovered and with its lips shut."""
    seen = face.attributes
    is_shut = lip_gaps(upright_shape(face.landmarks)) < SHUT[1]
    return bool(max(abs(seen.yaw), abs(seen.pitch)) < 22 and seen.mouth_covered < 0.1 and is_shut)


def _displacement(move: str, one_sided: bool) -> Points:
    left = np.zeros((LANDMARK_COUNT, 2), np.float32)
    for points, (outward, down) in _MOVES[move].items():
        left[list(points)] = -outward, down
    if one_sided:
        return left
    right = mirror_landmarks(left)
    on_the_middle: Array = np.logical_and(left.any(axis=1), right.any(axis=1))
    return np.asarray((left + right) / (1 + on_the_middle[:, None]))


class Poser:
    """Puts the expressions of FER-2013's `usable` faces onto resting faces."""

    def __init__(self, faces: VotedFaces, landmarks: Points, usable: Array) -> None:
        self._images = faces.images
        self._landmarks = landmarks
        self._shapes = upright_shape(landmarks)
        self._votes = faces.blended(ORIGINAL_LABEL_VOTES)
        turn = np.abs(self._shapes - mirror_landmarks(self._shapes)).mean(axis=(1, 2))
        self._usable = usable & (turn < np.quantile(turn, FRONTAL_SHARE))
        resting = self._draw((NEUTRAL,), SHUT, AVERAGED_AT_REST, np.random.default_rng(0))
        self._mean_shape = self._shapes[resting].mean(axis=0)
        pictures = [self._warped(index, self._mean_shape) for index in resting]
        self._mean_face = np.mean(pictures, axis=0).astype(np.uint8)

    def pose(self, resting: Sequence[tuple[Image, Points]], count: int) -> tuple[Array, Array]:
        """About `count` aligned faces, and the number of the label that each poses.

        They are made from the `resting` photos and from FER-2013's own neutral faces.
        """
        parts = math.ceil(count / PART)
        made = made_ahead(lambda rng: self._pose_part(resting, count // parts, rng), parts)
        images, labels = map(np.concatenate, zip(*made, strict=True))
        return images, labels

    def _pose_part(
        self, resting: Sequence[tuple[Image, Points]], count: int, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        images, labels = [], []
        for posing in _POSINGS:
            share = max(round(posing.share * count), 1)
            moves = [_displacement(move, posing.one_sided) for move in posing.moves]
            wanted = (((NEUTRAL,), SHUT), (posing.upper, ANY), (posing.lower, posing.lip_gap))
            drawn = [self._draw(names, lip_gap, share, rng) for names, lip_gap in wanted]
            for own, upper, lower in zip(*drawn, strict=True):
                base = self._images[own], self._landmarks[own]
                if resting and rng.random() < 0.65:
                    base = resting[int(rng.integers(len(resting)))]
                images.append(self._posed(base, upper, lower, moves, rng))
            labels += [EXPRESSIONS.index(posing.label)] * share
        return np.stack(images), np.array(labels)

    def _draw(
        self,
        labels: tuple[str, ...],
        lip_gap: tuple[float, float],
        count: int,
        rng: np.random.Generator,
    ) -> Array:
        """Faces with such lips, each as likely as the cube of its votes for one of the labels."""
        gaps = lip_gaps(self._shapes)
        fits = self._usable & (lip_gap[0] < gaps) & (gaps < lip_gap[1])
        weights = self._votes[:, [EXPRESSIONS.index(label) for label in labels]].astype(float) ** 3
        weights = weights * fits[:, None] + 1e-12
        chances = (weights / weights.sum(axis=0)).mean(axis=1)
        return np.asarray(rng.choice(len(chances), count, p=chances))

    def _warped(self, index: int, shape: Points) -> Image:
        return warp(self._images[index], self._landmarks[index], shape, FER_SIDE)

    def _posed(
        self,
        base: tuple[Image, Points],
        upper: int,
        lower: int,
        moves: list[Points],
        rng: np.random.Generator,
    ) -> Image:
        is_open = lip_gaps(self._shapes[lower]) > SHUT[1]
        upper_share = rng.uniform(*SHARES)
        lower_share = rng.uniform(*(OPEN_SHARES if is_open else SHARES))
        # Half of the faces fade toward the expressive ones. The others keep their own features,
        # and gain what sets the expressive ones apart from the average resting face.
        fades = rng.random() < 0.5
        rest = upright_shape(base[1])
        origin = rest if fades else self._mean_shape
        shape = rest + np.where(
            _IS_UPPER,
            upper_share * (self._shapes[upper] - origin),
            lower_share * (self._shapes[lower] - origin),
        )
        shape += sum(rng.uniform(*STRENGTHS) * move for move in moves)
        own = warp(*base, shape, FER_SIDE)
        replaced: Array = own
        if not fades:
            mean_points = (self._mean_shape + 0.5) * FER_SIDE - 0.5
            replaced = _lit_like(warp(self._mean_face, mean_points, shape, FER_SIDE), own)
        picture = own.astype(np.float32)
        picture += (
            upper_share * _UPPER_ROWS * (_lit_like(self._warped(upper, shape), own) - replaced)
        )
        replaced = own if is_open else replaced
        below = _lit_like(self._warped(lower, shape), own) - replaced
        picture += lower_share * (1 - _UPPER_ROWS) * below
        return picture.clip(0, 255).astype(np.uint8)


def _lit_like(image: Image, model: Image) -> Array:
    """The fine detail of `image` under the broad light and shade of `model`."""
    # The offset keeps the ratio of two nearly black pixels from exploding.
    detailed, lit = (picture.astype(np.float32) + 20 for picture in (image, model))
    broad = [cv2.GaussianBlur(picture, (0, 0), 6) for picture in (detailed, lit)]
    return np.asarray(detailed / broad[0] * broad[1] - 20)
