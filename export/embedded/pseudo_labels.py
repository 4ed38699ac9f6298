"""Labels that pretrained teachers give to the training photos that have none."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.faces.alignment import CropBox, mirror_landmarks
from edgefer.edge.faces.detectors.third_party import YuNetDetector
from edgefer.edge.faces.landmarkers.dlib import load_dlib_predictor
from edgefer.export.embedded.corpus import FER_SIDE

ENLARGEMENT = 3
MARGIN = 24
# (x, y, side) of the boxes that dlib starts from, in units of the FER-2013 picture.
START_BOXES = ((0.02, 0.08, 0.96), (0.08, 0.12, 0.86), (0.0, 0.04, 0.92))


def dlib_landmarks(faces: Array, predictor_file: Path) -> tuple[Points, Array]:
    """dlib's points on FER-2013 faces, and how far its six tries on each face disagree, in px."""
    predict = load_dlib_predictor(predictor_file)
    side = FER_SIDE * ENLARGEMENT

    def locate(face: Image) -> Points:
        large = cv2.resize(face, (side, side), interpolation=cv2.INTER_CUBIC)
        large = np.pad(large, MARGIN, mode="edge")
        tries = []
        for x, y, size in START_BOXES:
            box = [round(MARGIN + side * v) for v in (x, y, x + size, y + size)]
            tries.append(predict(large, box))
        return (np.array(tries, np.float32) - MARGIN + 0.5) / ENLARGEMENT - 0.5

    medians, spreads = [], []
    for face in faces:
        mirrored = mirror_landmarks(locate(face[:, ::-1]), FER_SIDE - 1)
        tries = np.concatenate([locate(face), mirrored])
        medians.append(np.median(tries, axis=0))
        spreads.append(np.linalg.norm(tries - medians[-1], axis=2)[:, 17:].mean())
    return np.array(medians, np.float32), np.array(spreads)


@dataclass(frozen=True)
class Scene:
    """A photo with the tracking poses of its faces, and of things that may be faces."""

    image: Image
    faces: list[CropBox]
    doubtful: list[CropBox]


def yunet_scenes(images: list[Image], model_file: Path) -> list[Scene]:
    detector = YuNetDetector(model_file, least_score=0.3)
    scenes = []
    for image in images:
        canvas = np.zeros((640, 640), np.uint8)
        canvas[: image.shape[0], : image.shape[1]] = image[:640, :640]
        scene = Scene(image, [], [])
        for pose, score in detector.detect(canvas, 640):
            (scene.faces if score >= 0.75 else scene.doubtful).append(pose)
        scenes.append(scene)
    return scenes
