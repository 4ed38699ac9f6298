"""The crops that the landmarker trains on: faces as a camera shows them, and things like faces."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.faces.alignment import CropBox, mirror_landmarks, tracking_box
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.interfaces import Detector
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.deep.augmentation import degrade, jittered
from edgefer.export.embedded import occlusion
from edgefer.export.embedded.sampler import Sampler
from edgefer.export.embedded.training_data import LabelledFace, Scene, TrainingData

SIZE = 80
CLOSED_EYE_COPIES = 2000
MINED_IN_EACH = 6
BLURRED_DETAIL = (11, 21)
"""Across a crop, this few pixels of real detail are surely too blurred, and this many are not."""


class FaceCrop(NamedTuple):
    """A training crop with its targets. A target that is not known is NaN."""

    pixels: Image
    landmarks: Points
    trust: Array
    angles: Array
    eyes_closed: float
    mouth_covered: float
    blurred: float
    blendshapes: Array
    expression: Array


class FaceCrops:
    def __init__(self, data: TrainingData) -> None:
        self._data = data
        names = data.blendshape_names
        self._mirrored_blendshapes = [names.index(_other_side(name)) for name in names]
        self._blinks = [names.index(f"eyeBlink{side}") for side in ("Left", "Right")]
        self._smiles = [names.index(f"mouthSmile{side}") for side in ("Left", "Right")]
        self._of_eyes = np.char.startswith(names, "eye")
        self._of_brows = np.char.startswith(names, "brow")
        self._portrait = Sampler(self._rarity(data.portraits))
        votes = np.array([face.expression for face in data.fer_faces])
        self._fer_face = Sampler(self._rarity(data.fer_faces) * balanced_chances(votes, power=0.3))
        self._closed = list(self._closed_eye_copies(np.random.default_rng(0)))

    def marked(self, rng: np.random.Generator) -> FaceCrop:
        face = self._data.marked[rng.integers(len(self._data.marked))]
        return self._crop(face, rng, stretch=rng.uniform(0.9, 1.1))

    def portrait(self, rng: np.random.Generator) -> FaceCrop:
        # Some video is stored squeezed or stretched.
        stretch = math.exp(rng.uniform(-0.3, 0.3)) if rng.random() < 0.15 else 1.0
        return self._crop(self._data.portraits[self._portrait(rng)], rng, stretch=stretch)

    def fer_face(self, rng: np.random.Generator) -> FaceCrop:
        return self._crop(self._data.fer_faces[self._fer_face(rng)], rng)

    def closed_eyes(self, rng: np.random.Generator) -> FaceCrop:
        drawn = self._crop(self._closed[rng.integers(len(self._closed))], rng)
        return drawn._replace(eyes_closed=1.0)

    def _rarity(self, faces: list[LabelledFace]) -> Array:
        """Turned heads and closed eyes are drawn more often than the photos show them."""
        yaws, pitches, _ = np.abs([face.angles for face in faces]).T
        closed = np.nan_to_num([self._eyes_closed(face.blendshapes) for face in faces])
        turned = np.interp(yaws, (35, 75), (0, 1.5)) + np.interp(pitches, (15, 35), (0, 1.5))
        return np.asarray(1 + turned + closed)

    def _eyes_closed(self, blendshapes: Array) -> float:
        """MediaPipe's blink also rises with a smile's squint, so a smile asks for more of it."""
        threshold = 0.62 + 0.06 * blendshapes[self._smiles].mean()
        return 0.5 + 0.5 * math.tanh((blendshapes[self._blinks].mean() - threshold) / 0.11)

    def _closed_eye_copies(self, rng: np.random.Generator) -> Iterator[LabelledFace]:
        sharp = self._data.marked + self._data.portraits
        usable = [
            face
            for face in sharp
            if abs(face.angles[0]) < 40 and face.blendshapes[self._blinks].max() < 0.3
        ]
        size = 2 * SIZE
        for index in rng.permutation(len(usable))[:CLOSED_EYE_COPIES]:
            face = usable[index]
            view = tracking_box(face.landmarks).scaled(1.4)
            image, landmarks = occlusion.with_closed_eyes(
                crop(face.image, view, size), view.to_crop(face.landmarks, size), rng
            )
            blendshapes = np.where(self._of_eyes, np.nan, face.blendshapes)
            blendshapes[self._blinks] = 0.75
            angles = face.angles - (0, 0, view.roll_degrees)
            yield LabelledFace(image, landmarks, face.trust, angles, blendshapes)

    def _crop(self, face: LabelledFace, rng: np.random.Generator, stretch: float = 1.0) -> FaceCrop:
        if stretch != 1:
            image = cv2.resize(face.image, None, fx=stretch, fy=1)
            face = replace(face, image=image, landmarks=(face.landmarks + 0.5) * (stretch, 1) - 0.5)
        # The box is placed as the last frame would place it or, less often, as the detector would.
        error = 0.022 if rng.random() < 0.65 else 0.07
        own_box = tracking_box(face.landmarks)
        box = jittered(own_box, rng, error, 1.8 * error, 3.2 * error)
        points = box.to_crop(face.landmarks, SIZE)
        pixels, covered = self._occluded(crop(face.image, box, SIZE), points, rng)
        if rng.random() < 0.1:
            pixels = cut_by_edges(pixels, rng)
        pixels, blurred = blurred_badly(pixels, rng) if rng.random() < 0.05 else (pixels, 0.0)
        pixels = lit_at_random(pixels, rng)

        blendshapes = face.blendshapes.copy()
        if covered > 0.2:
            blendshapes[~(self._of_eyes | self._of_brows)] = np.nan
        if blurred > 0.3:
            blendshapes[:] = np.nan
        is_plain = covered < 0.2 and blurred < 0.3
        angles = face.angles - (0, 0, box.roll_degrees)
        angles[2] = (angles[2] + 180) % 360 - 180
        landmarks = box.to_square(face.landmarks)
        trust = face.trust * (1 if is_plain else 0.5)
        if rng.random() < 0.5:
            pixels = cv2.flip(pixels, 1)
            landmarks = mirror_landmarks(landmarks)
            angles *= (-1, 1, -1)
            blendshapes = blendshapes[self._mirrored_blendshapes]
        votes = face.expression if is_plain else None
        is_unsure = covered < 0.2 and _may_hide_mouth(face)
        return FaceCrop(
            pixels,
            landmarks,
            trust,
            angles,
            eyes_closed=self._eyes_closed(blendshapes),
            mouth_covered=math.nan if is_unsure else np.interp(covered, (0.25, 0.6), (0, 1)),
            blurred=blurred,
            blendshapes=blendshapes,
            expression=np.zeros(len(EXPRESSIONS)) if votes is None else votes,
        )

    def _occluded(
        self, pixels: Image, points: Points, rng: np.random.Generator
    ) -> tuple[Image, float]:
        kind = rng.random()
        if kind < 0.07:
            pixels, alpha = occlusion.with_mask(pixels, points, background(self._data, rng), rng)
        elif kind < 0.14:
            pixels, alpha = occlusion.with_hand(pixels, points, rng)
        elif kind < 0.22:
            pixels, alpha = occlusion.with_object(pixels, background(self._data, rng), rng)
        else:
            return pixels, 0.0
        return pixels, occlusion.covered_share(alpha, points)


def _may_hide_mouth(face: LabelledFace) -> bool:
    """FER-2013's frightened, sad and surprised faces often have a real hand before the mouth."""
    if face.expression is None:
        return False
    is_upset = EXPRESSIONS[face.expression.argmax()] in ("fear", "sadness", "surprise")
    # An open jaw shows that MediaPipe saw the mouth.
    return is_upset and bool(np.linalg.norm(face.landmarks[62] - face.landmarks[66]) < 2)


class AbsentCrops:
    """Crops in which the landmarker must say that no face is there."""

    def __init__(self, data: TrainingData, detector: Detector) -> None:
        """`detector` should propose far too much: its best mistakes are the hardest crops."""
        self._data = data
        self._mistakes = [
            _Mistakes(scenes, detector) for scenes in (data.rooms, data.cats, data.scenes)
        ]

    def __call__(self, rng: np.random.Generator) -> Image:
        pixels = self._unlit(rng)
        if rng.random() < 0.1:
            pixels = cut_by_edges(pixels, rng)
        if rng.random() < 0.05:
            pixels = blurred_badly(pixels, rng)[0]
        return lit_at_random(cv2.flip(pixels, 1) if rng.random() < 0.5 else pixels, rng)

    def _unlit(self, rng: np.random.Generator) -> Image:
        kind = rng.random()
        if kind < 0.65:
            image, box = self._mistakes[rng.choice(3, p=(0.4, 0.35, 0.25))].draw(rng)
            return crop(image, jittered(box, rng, 0.07, 0.18, 0.2), SIZE)
        if kind < 0.78:
            return background(self._data, rng)
        face = self._data.portraits[rng.integers(len(self._data.portraits))]
        box = tracking_box(face.landmarks)
        if kind < 0.85:  # a face that is all but hidden
            pixels = crop(face.image, jittered(box, rng, 0.03, 0.05, 0.1), SIZE)
            top, left, bottom, right = rng.integers(0, SIZE // 5, 4)
            middle = np.s_[top : SIZE - bottom, left : SIZE - right]
            filler = background(self._data, rng)[middle]
            pixels[middle] = filler if rng.random() < 0.6 else rng.integers(256)
            return pixels
        if kind < 0.92:  # a face on its side or upside down, which another box will fit better
            turn = cmath.exp(1j * rng.uniform(0.45, 1.55) * math.pi)
            return crop(face.image, jittered(box.scaled(turn), rng, 0.05, 0.1, 0), SIZE)
        if kind < 0.96:  # a part of a face
            return crop(face.image, jittered(box.scaled(0.35), rng, 0.4, 0.15, 0.3), SIZE)
        away = cmath.rect(rng.uniform(0.45, 0.8), rng.uniform(0, 2 * math.pi))
        beside = CropBox(box.centre + box.axis * away, box.axis)
        if _is_clear(beside, face.others):
            return crop(face.image, beside, SIZE)
        return background(self._data, rng)


class _Mistakes:
    """What the detector takes for faces in some photos, upright and turned."""

    def __init__(self, scenes: list[Scene], detector: Detector) -> None:
        self._places: list[tuple[Image, CropBox]] = []
        scores = []
        for number, scene in enumerate(scenes):
            for turns in (0, 1 + number % 3):
                found = detector.detect(np.rot90(scene.image, turns).copy(), max(scene.image.shape))
                shape = scene.image.shape
                boxes = [(box.unturned(turns, shape), odds / (1 + odds)) for box, odds in found]
                clear = [each for each in boxes if _is_clear(each[0], scene.faces + scene.doubtful)]
                self._places += [(scene.image, box) for box, _ in clear[:MINED_IN_EACH]]
                scores += [score * (0.4 if turns else 1) for _, score in clear[:MINED_IN_EACH]]
        self._sampler = Sampler(np.array(scores))

    def draw(self, rng: np.random.Generator) -> tuple[Image, CropBox]:
        return self._places[self._sampler(rng)]


def background(data: TrainingData, rng: np.random.Generator) -> Image:
    """A crop from anywhere in the photos that shows no face."""
    while True:
        scenes = (data.rooms, data.scenes, data.cats, data.textures)[rng.integers(4)]
        scene = scenes[rng.integers(len(scenes))]
        height, width = scene.image.shape
        anywhere = CropBox(complex(width * rng.random(), height * rng.random()), SIZE)
        box = jittered(anywhere, rng, shift=0, zoom=0.6, roll=1.0)
        if _is_clear(box, scene.faces + scene.doubtful):
            return crop(scene.image, box, SIZE)


def cut_by_edges(pixels: Image, rng: np.random.Generator) -> Image:
    """The crop as it is where the picture ends: at one side of the face, or all around it."""
    margins = rng.integers(4, 16, 4)
    if rng.random() < 0.6:
        margins = np.roll([int(rng.integers(10, 30)), 0, 0, 0], rng.integers(4))
    top, bottom, left, right = margins.tolist()
    inside = pixels[top : SIZE - bottom, left : SIZE - right]
    return cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_REPLICATE)


def blurred_badly(pixels: Image, rng: np.random.Generator) -> tuple[Image, float]:
    """The crop far away, out of focus or in motion; and how surely that hides the expression."""
    detail = math.exp(rng.uniform(math.log(8), math.log(26)))
    kind = rng.random()
    if kind < 0.35:
        small = cv2.resize(pixels, (round(detail),) * 2, interpolation=cv2.INTER_AREA)
        pixels = cv2.resize(small, (SIZE, SIZE))
    elif kind < 0.8:
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.5 * SIZE / detail)
    else:
        length = round(2.5 * SIZE / detail)
        pixels = cv2.blur(pixels, (length, 2) if rng.random() < 0.6 else (2, length))
    return pixels, float(np.interp(detail, BLURRED_DETAIL, (1, 0)))


def lit_at_random(pixels: Image, rng: np.random.Generator) -> Image:
    if rng.random() < 0.07:
        middle = CropBox(SIZE * (0.5 + 0.5j), SIZE)
        return occlusion.backlit(degrade(pixels, rng, 0.3), middle, rng)
    return degrade(pixels, rng, 0.7)


def _is_clear(box: CropBox, faces: list[CropBox]) -> bool:
    return all(box.offset_to(face) > 0.45 or box.side < 0.35 * face.side for face in faces)


def _other_side(name: str) -> str:
    return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")
