"""The faces and backgrounds that the embedded networks learn from, with the teachers' labels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS, NEUTRAL
from edgefer.edge.faces.alignment import LANDMARK_COUNT, CropBox, cropped_box, tracking_box
from edgefer.edge.faces.crop import to_grey
from edgefer.edge.faces.detectors.yunet import yunet_box
from edgefer.export.embedded import corpus
from edgefer.export.embedded.ibug import HeadTemplate, MeshToIbug, five_points
from edgefer.export.embedded.pseudo_labels import (
    MeshLabels,
    Teachers,
    dlib_landmarks,
    mediapipe_labels,
    yunet_rows,
)
from edgefer.export.embedded.textures import draw_texture

TEXTURE_COUNT = 120
HELD_OUT_EVERY = 20
"""One face in this many is kept out of training, to choose and score the blendshapes."""
HELD_OUT_CATS_EVERY = 5
SURE_YUNET_SCORE = 0.75
# Distances between two teachers' points, in box sides, beyond which one of them is wrong.
MAX_YUNET_DISTANCE = 0.075
MAX_DLIB_DISTANCE = 0.022
MAX_DLIB_YAW = 25
JAW = slice(0, 17)


@dataclass(frozen=True)
class LabelledFace:
    """A face in a grey picture, and what is known about it.

    Attributes:
        trust: From 0 to 1 for each landmark: how far its place can be believed.
        angles: Yaw, pitch and roll in the picture, in degrees.
        blendshapes: MediaPipe's; NaN where it did not see the face well.
        expression: The share of the votes for each label, where people voted.
        others: Boxes of other faces in the picture, and of things that may be faces.
    """

    image: Image
    landmarks: Points
    trust: Array
    angles: Array
    blendshapes: Array
    expression: Array | None = None
    others: list[CropBox] = field(default_factory=list)


class Scene(NamedTuple):
    """A grey photo with the tracking boxes of its faces, and of things that may be faces."""

    image: Image
    faces: list[CropBox]
    doubtful: list[CropBox]


@dataclass(frozen=True)
class TrainingData:
    """`marked` faces have landmarks placed by people; all other landmarks are model-labelled."""

    marked: list[LabelledFace]
    portraits: list[LabelledFace]
    """FairFace and the London set."""
    fer_faces: list[LabelledFace]
    held_out: list[LabelledFace]
    blendshape_names: list[str]
    scenes: list[Scene]
    rooms: list[Scene]
    cats: list[Scene]
    textures: list[Scene]


def gather(data: Path, work: Path, teachers: Teachers) -> TrainingData:
    """The teachers' answers are kept in `work`, since they take a quarter of an hour."""
    labeller = _Labeller(corpus.read_marked_faces(data, "train"), work, teachers)
    fairface = labeller.portraits(data, "fairface/train", longest_side=256)
    fer_faces = labeller.fer_faces(corpus.read_ferplus(data, "Training"))
    cats = _scenes(data / "cats", 320, teachers)
    for faces in (fairface, fer_faces):
        labeller.held_out += faces[::HELD_OUT_EVERY]
        del faces[::HELD_OUT_EVERY]
    del cats[::HELD_OUT_CATS_EVERY]
    rng = np.random.default_rng(0)
    return TrainingData(
        marked=labeller.marked,
        portraits=fairface + labeller.portraits(data, "london", longest_side=288),
        fer_faces=fer_faces,
        held_out=labeller.held_out,
        blendshape_names=labeller.blendshape_names,
        scenes=_scenes(data / "scenes", 448, teachers),
        # A sure detection in these is a portrait on a wall or a pet's owner. A faint one is
        # mostly furniture or the cat, which is just what the networks must learn to reject.
        rooms=_without_doubts(_scenes(data / "rooms/train", 384, teachers)),
        cats=_without_doubts(cats),
        textures=[Scene(draw_texture(rng), [], []) for _ in range(TEXTURE_COUNT)],
    )


def _scenes(folder: Path, longest_side: int, teachers: Teachers) -> list[Scene]:
    scenes = []
    for image, rows in yunet_rows(corpus.read_photos(folder, longest_side), teachers):
        is_sure = rows[:, -1] >= SURE_YUNET_SCORE
        faces, doubtful = (list(map(yunet_box, rows[part])) for part in (is_sure, ~is_sure))
        scenes.append(Scene(to_grey(image), faces, doubtful))
    return scenes


def _without_doubts(scenes: list[Scene]) -> list[Scene]:
    return [Scene(scene.image, [], scene.faces) for scene in scenes]


class _Labeller:
    """Learns from the marked faces how to read the teachers, and then labels other faces."""

    def __init__(self, marked: list[tuple[Image, Points]], work: Path, teachers: Teachers) -> None:
        self._work = work
        self._teachers = teachers
        boxed = [(image, tracking_box(points)) for image, points in marked]
        labels = mediapipe_labels(boxed, teachers, work / "marked-mesh.npz")
        shapes = np.array([tracking_box(points).to_square(points) for _, points in marked])
        # MediaPipe now and then picks a neighbour's face; its point 4 is the tip of the nose.
        is_same = np.linalg.norm(labels.meshes[:, 4, :2] - shapes[:, 30], axis=1) < 0.06
        self._to_ibug = MeshToIbug(labels.meshes[is_same], shapes[is_same])
        is_frontal = is_same & (np.abs(labels.angles).max(axis=1) < 8)
        self._template = HeadTemplate(self._to_ibug(labels.meshes[is_frontal]))
        self.blendshape_names = labels.names
        self.held_out: list[LabelledFace] = []
        self.marked = [
            replace(self._face(boxed[i], labels, i, shapes[i]), trust=np.ones(LANDMARK_COUNT))
            for i in np.flatnonzero(is_same).tolist()
        ]

    def portraits(self, data: Path, name: str, longest_side: int) -> list[LabelledFace]:
        """Photos whose subject is in the middle."""
        boxed, own_rows, others = [], [], []
        for image, rows in yunet_rows(
            corpus.read_photos(data / name, longest_side), self._teachers
        ):
            if boxes := list(map(yunet_box, rows)):
                middle = complex(image.shape[1], image.shape[0]) / 2
                offsets = np.array([abs(box.centre - middle) / box.side for box in boxes])
                own = int(np.argmin(offsets - rows[:, -1] / 2))
                boxed.append((to_grey(image), boxes.pop(own)))
                own_rows.append(rows[own])
                others.append(boxes)
        faces = self._faces(boxed, name.replace("/", "-"))
        return [
            replace(self._checked_by_yunet(face, row), others=boxes)
            for face, row, boxes in zip(faces, own_rows, others, strict=True)
        ]

    def fer_faces(self, fer: corpus.VotedFaces) -> list[LabelledFace]:
        """The other sets are mostly neutral or happy, so only a third of those is taken here."""
        is_common = np.isin(fer.labels, [EXPRESSIONS.index(n) for n in ("happiness", NEUTRAL)])
        chosen = np.flatnonzero(~is_common | (np.arange(len(is_common)) % 3 == 0))
        faces = self._faces([(image, cropped_box(image)) for image in fer.images[chosen]], "fer")
        # These pictures are small, and their edges cut the jaw off.
        trust = np.full(LANDMARK_COUNT, 0.8)
        trust[JAW] = 0.3
        return [
            replace(face, trust=face.trust * trust, expression=votes)
            for face, votes in zip(faces, fer.distributions[chosen], strict=True)
            if np.isfinite(face.angles).all()
            and tracking_box(face.landmarks).offset_to(cropped_box(face.image)) < 0.2
        ]

    def _faces(self, boxed: Sequence[tuple[Image, CropBox]], name: str) -> list[LabelledFace]:
        """MediaPipe's landmarks, averaged with dlib's where the two agree."""
        labels = mediapipe_labels(boxed, self._teachers, self._work / f"{name}-mesh.npz")
        shapes = self._to_ibug(labels.meshes)[..., :2]
        faces = [self._face(boxed[i], labels, i, shapes[i]) for i in range(len(boxed))]
        frontal = np.flatnonzero(np.abs(labels.angles[:, 0]) < MAX_DLIB_YAW)
        tracked = [(faces[i].image, tracking_box(faces[i].landmarks)) for i in frontal]
        opinions = dlib_landmarks(tracked, self._teachers, self._work / f"{name}-dlib.npy")
        for index, (_, box), shape in zip(frontal, tracked, opinions, strict=True):
            face, points = faces[index], box.to_picture(shape)
            distance = np.linalg.norm(points - face.landmarks, axis=1).mean() / box.side
            if distance < MAX_DLIB_DISTANCE:
                average = (points + face.landmarks) / 2
                faces[index] = replace(face, landmarks=average, trust=1.5 * face.trust)
        return faces

    @staticmethod
    def _face(
        boxed: tuple[Image, CropBox], labels: MeshLabels, index: int, shape: Points
    ) -> LabelledFace:
        image, box = boxed
        angles = labels.angles[index] + (0, 0, box.roll_degrees)
        trust = np.full(LANDMARK_COUNT, 0.6)
        return LabelledFace(image, box.to_picture(shape), trust, angles, labels.blendshapes[index])

    def _checked_by_yunet(self, face: LabelledFace, row: Array) -> LabelledFace:
        """Toward profile MediaPipe first underrates the turn, and then loses the face."""
        landmarks, angles = self._template.fit(row)
        misses = np.linalg.norm(five_points(face.landmarks) - row[4:14].reshape(5, 2), axis=1)
        if misses.mean() < MAX_YUNET_DISTANCE * yunet_box(row).side:
            share = np.interp(abs(angles[0]), (30, 70), (0, 0.6))
            yaw = (1 - share) * face.angles[0] + share * angles[0]
            return replace(face, angles=np.array((yaw, *face.angles[1:])))
        unknown = np.full_like(face.blendshapes, np.nan)
        return LabelledFace(face.image, landmarks, face.trust / 2, angles, unknown)
