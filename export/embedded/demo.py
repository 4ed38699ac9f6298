"""The demo clip: the average of many faces, which is nobody, changing expression."""

import math
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.faces.alignment import mirror_landmarks, upright_shape
from edgefer.edge.outputs.video import VideoFile
from edgefer.export.embedded.corpus import VotedFaces
from edgefer.export.embedded.morphing import warp

SCRIPT = ("neutral", "happiness", "neutral", "surprise", "neutral", "anger", "sadness", "neutral")
HOLD_FRAMES, CHANGE_FRAMES = 21, 9
AVERAGED = 300
SIDE, SPAN = 300, 1.5
WIDTH, HEIGHT, FPS = 640, 480, 30
BACKGROUND = 70


def _average(
    faces: VotedFaces, landmarks: Points, usable: Array, label: str
) -> tuple[Image, Points]:
    """The mean picture and shape of the clearest, most frontal faces of one class."""
    shapes = upright_shape(landmarks)
    turned = np.abs(shapes - mirror_landmarks(shapes)).mean(axis=(1, 2))
    merit = (faces.distributions[:, EXPRESSIONS.index(label)] - 5 * turned) * usable
    chosen = np.argsort(-merit)[:AVERAGED]
    shape = shapes[chosen].mean(axis=0)
    shape = (shape + mirror_landmarks(shape)) / 2
    mean = np.mean([warp(faces.images[i], landmarks[i], shape, SIDE, SPAN) for i in chosen], axis=0)
    mean = (mean + mean[:, ::-1]) / 2
    sharpened = mean + 0.8 * (mean - cv2.GaussianBlur(mean, (0, 0), 6))
    return (145 + 1.25 * (sharpened - sharpened.mean())).astype(np.float32), shape


def _head_mask(shape: Points) -> Array:
    """Soft-edged: the jaw, closed by an arc for the forehead."""
    jaw = shape[:17]
    angles = np.linspace(0, np.pi, 24)
    forehead = np.stack([np.cos(angles) * jaw[-1, 0], jaw[0, 1] - 0.45 * np.sin(angles)], axis=1)
    outline = (np.concatenate([jaw, forehead]) / SPAN + 0.5) * SIDE
    mask = cv2.fillPoly(np.zeros((SIDE, SIDE), np.float32), [outline.round().astype(np.int32)], 1)
    return np.asarray(cv2.GaussianBlur(mask, (0, 0), 3))


def make_demo(faces: VotedFaces, landmarks: Points, usable: Array, path: Path) -> None:
    averages = {label: _average(faces, landmarks, usable, label) for label in set(SCRIPT)}
    easing = (1 - np.cos(np.linspace(0, np.pi, CHANGE_FRAMES))) / 2
    moments = [
        (before, after, share)
        for before, after in pairwise([*SCRIPT, SCRIPT[0]])
        for share in [0.0] * HOLD_FRAMES + easing.tolist()
    ]
    video = VideoFile(path, FPS, np.empty((HEIGHT, WIDTH, 3), np.uint8))
    for number, (before, after, share) in enumerate(moments):
        shape = (1 - share) * averages[before][1] + share * averages[after][1]
        first, second = (
            warp(image, (own / SPAN + 0.5) * SIDE - 0.5, shape, SIDE, SPAN)
            for image, own in (averages[before], averages[after])
        )
        face = _head_mask(shape) * ((1 - share) * first + share * second - BACKGROUND)
        # The sway ends where it began, so the clip loops.
        phase = 2 * math.pi * number / len(moments)
        matrix: Array = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), 5 * math.sin(2 * phase), 1.0)
        matrix[:, 2] += (WIDTH - SIDE) / 2 + 50 * math.sin(phase), (HEIGHT - SIDE) / 2
        frame = (cv2.warpAffine(face, matrix, (WIDTH, HEIGHT)) + BACKGROUND).clip(0, 255)
        video.write(cv2.cvtColor(frame.astype(np.uint8), cv2.COLOR_GRAY2BGR))
    video.close()
