"""Labels that pretrained teachers give to the training photos that have none."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import dlib
import numpy as np

from edgefer.edge.arrays import Array, Image, Points
from edgefer.edge.faces.pose import Pose
from edgefer.export.deep.augment import mirror_landmarks
from edgefer.export.embedded.corpus import FER_SIDE

ENLARGEMENT = 3
MARGIN = 24
# (x, y, side) of the boxes that dlib starts from, in units of the FER-2013 picture.
START_BOXES = ((0.02, 0.08, 0.96), (0.08, 0.12, 0.86), (0.0, 0.04, 0.92))


def dlib_landmarks(faces: Array, predictor_file: Path) -> tuple[Points, Array]:
    """dlib's points on FER-2013 faces, and how far its six tries on each face disagree, in px."""
    predictor = dlib.shape_predictor(str(predictor_file))
    side = FER_SIDE * ENLARGEMENT

    def locate(face: Image) -> Points:
        large = cv2.resize(face, (side, side), interpolation=cv2.INTER_CUBIC)
        large = np.pad(large, MARGIN, mode="edge")
        tries = []
        for x, y, size in START_BOXES:
            box = dlib.rectangle(*(round(MARGIN + side * v) for v in (x, y, x + size, y + size)))
            tries.append([(point.x, point.y) for point in predictor(large, box).parts()])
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
    faces: list[Pose]
    doubtful: list[Pose]


def yunet_scenes(images: list[Image], model_file: Path) -> list[Scene]:
    detector = cv2.FaceDetectorYN.create(str(model_file), "", (640, 640), score_threshold=0.3)
    scenes = []
    for image in images:
        canvas = np.zeros((640, 640, 3), np.uint8)
        canvas[: image.shape[0], : image.shape[1]] = image[:640, :640, None]
        found = detector.detect(canvas)[1]
        scene = Scene(image, [], [])
        for row in () if found is None else found:
            (scene.faces if row[-1] >= 0.75 else scene.doubtful).append(_yunet_pose(row))
        scenes.append(scene)
    return scenes


def _yunet_pose(row: Array) -> Pose:
    x, y, width, height = row[:4].tolist()
    left_eye, right_eye, _, left_lip, right_lip = (complex(*p) for p in row[4:14].reshape(5, 2))
    eyes, mouth = (left_eye + right_eye) / 2, (left_lip + right_lip) / 2
    across = right_eye - left_eye + (mouth - eyes) / 1j
    # The blend and the factors match `tracking_pose` on the faces that people have marked.
    centre = 0.3 * complex(x + width / 2, y + height / 2) + 0.32 * eyes + 0.38 * mouth
    axis = across / abs(across) * 1.35 * (width * height) ** 0.5
    return Pose(centre + 0.03j * axis, axis)
