"""Asking the pretrained teachers, YuNet, MediaPipe and dlib, about the training photos."""

import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.faces.alignment import CropBox, mirror_landmarks
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.detectors.yunet import YuNetDetector
from edgefer.edge.faces.landmarkers.dlib import DlibPredictor

MEDIAPIPE_SIDE = 192
MEDIAPIPE_MARGIN = 1.5
"""MediaPipe's detector needs to see some surroundings, so its crop is this many boxes wide."""
YUNET_MIN_SCORE = 0.3
YUNET_ALIGNMENT = 32


@dataclass(frozen=True)
class Teachers:
    """Where the teachers' files are. `mediapipe_python` is an interpreter that has MediaPipe."""

    yunet: Path
    dlib: Path
    face_landmarker: Path
    mediapipe_python: Path


class MeshLabels(NamedTuple):
    """MediaPipe's answers for many faces. All of a face's values are NaN where it found none.

    Attributes:
        meshes: Shape (faces, 478, 3). x and y are in the units of each face's own box, and z, on
            the same scale, grows away from the camera.
        angles: Yaw, pitch and roll in degrees, with the signs of `Face.signals`. Roll is
            relative to the box.
        blendshapes: Shape (faces, 52), in the order of `names`.
    """

    meshes: Array
    angles: Array
    blendshapes: Array
    names: list[str]


def yunet_rows(images: Iterable[Image], teachers: Teachers) -> Iterator[tuple[Image, Array]]:
    """Each BGR picture with YuNet's raw detections in it, faint ones included."""
    detector = YuNetDetector(teachers.yunet, YUNET_MIN_SCORE)
    for image in images:
        below, beside = (-length % YUNET_ALIGNMENT for length in image.shape[:2])
        yield image, detector.raw_detections(np.pad(image, ((0, below), (0, beside), (0, 0))))


def mediapipe_labels(
    faces: Iterable[tuple[Image, CropBox]], teachers: Teachers, cache: Path
) -> MeshLabels:
    """`faces` holds pictures with a tracking box each. It is not read if `cache` exists."""
    if not cache.exists():
        script = Path(__file__).with_name("mediapipe_teacher.py")
        arguments = [script, teachers.face_landmarker, MEDIAPIPE_SIDE, cache]
        # Isolated mode keeps the script's folder and our own packages off the other Python's path.
        command = [str(teachers.mediapipe_python), "-I", *map(str, arguments)]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
            assert child.stdin is not None
            for image, box in faces:
                pixels = crop(image, box.scaled(MEDIAPIPE_MARGIN), MEDIAPIPE_SIDE, colour=True)
                child.stdin.write(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB).tobytes())
    stored = np.load(cache)
    meshes = (stored["meshes"] - np.array((0.5, 0.5, 0), np.float32)) * MEDIAPIPE_MARGIN
    angles = euler_angles(stored["rotations"])
    return MeshLabels(meshes, angles, stored["blendshapes"], stored["names"].tolist())


def euler_angles(rotations: Array) -> Array:
    """Yaw, pitch and roll of rotation matrices whose axes point right, up and at the camera.

    Roll is applied last, so rotating the picture changes roll alone.
    """
    yaw = np.arcsin(-rotations[..., 2, 0].clip(-1, 1))
    pitch = -np.arctan2(rotations[..., 2, 1], rotations[..., 2, 2])
    roll = -np.arctan2(rotations[..., 1, 0], rotations[..., 0, 0])
    return np.degrees(np.stack([yaw, pitch, roll], axis=-1))


def dlib_landmarks(
    faces: Sequence[tuple[Image, CropBox]], teachers: Teachers, cache: Path
) -> Points:
    """dlib's points in each face's box, averaged over the picture and its mirror image."""
    if not cache.exists():
        predictor = DlibPredictor(teachers.dlib)
        shapes = []
        for image, box in faces:
            pixels = crop(image, box, predictor.SIZE)
            mirrored = mirror_landmarks(predictor.in_crop(cv2.flip(pixels, 1)))
            shapes.append((predictor.in_crop(pixels) + mirrored) / 2)
        np.save(cache, np.array(shapes, np.float32))
    return np.asarray(np.load(cache))
