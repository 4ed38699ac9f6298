"""Training of the face detector: one small network, run on each level of an image pyramid."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.faces.alignment import CropBox, tracking_box
from edgefer.edge.faces.crop import LOG_LEVELS, LOG_STEP, crop
from edgefer.edge.faces.detectors import grid
from edgefer.export.deep.augmentation import degrade, jittered
from edgefer.export.deep.layers import convolutions
from edgefer.export.deep.loop import as_batch, fit, muon
from edgefer.export.embedded.corpus import FER_SIDE
from edgefer.export.embedded.occlusion import backlit, with_hand, with_mask
from edgefer.export.embedded.sampler import Sampler
from edgefer.export.embedded.training_data import LabelledFace, Scene, TrainingData

PATCH = 82
CELLS = 10
BATCH = 64
STEPS = 20000
MAX_ROLL = math.radians(55)

_MIDDLE = (PATCH - 1) * (0.5 + 0.5j)
_CELL_AXIS = grid.FIRST_CELL + grid.STRIDE * np.arange(CELLS)
_CELL_CENTRES = _CELL_AXIS + 1j * _CELL_AXIS[:, None]
# The opacity of a pasted FER-2013 face, which fades out toward its edges.
_FEATHER = cv2.GaussianBlur(np.pad(np.full((FER_SIDE - 4,) * 2, 255, np.uint8), 3), (5, 5), 0)
_FEATHER[[0, -1]] = _FEATHER[:, [0, -1]] = 0


class DetectorNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, 16, 6, stride=4, bias=False)
        self.body = nn.Sequential(
            nn.BatchNorm2d(16),
            nn.ReLU(),
            convolutions(16, [(16, 3, 1), (32, 3, 2), (32, 3, 1), (32, 3, 1), (32, 3, 1)]),
            nn.Conv2d(32, grid.CHANNELS, 1),
        )

    def forward(self, levels: Tensor) -> Tensor:
        # Filters that sum to zero, on log intensity, respond alike in shade and in light.
        filters = self.stem.weight - self.stem.weight.mean((2, 3), keepdim=True)
        with torch.autocast("cpu", enabled=False):
            edges = functional.conv2d(levels, filters * float(LOG_STEP), stride=self.stem.stride)
        cells: Tensor = self.body(edges.contiguous(memory_format=torch.channels_last))
        return cells.float()


def _view_placing(face: CropBox, place: CropBox) -> CropBox:
    """The square to cut from a photo so that its `face` lands at `place` in the patch."""
    step = face.axis / place.axis
    return CropBox(face.centre - step * (place.centre - _MIDDLE), step * PATCH)


def _cut(scene: Scene, view: CropBox) -> Scene:
    def moved(boxes: list[CropBox]) -> list[CropBox]:
        step = view.axis / PATCH
        return [CropBox((b.centre - view.centre) / step + _MIDDLE, b.axis / step) for b in boxes]

    return Scene(crop(scene.image, view, PATCH), moved(scene.faces), moved(scene.doubtful))


def _mirrored(patch: Scene) -> Scene:
    def flip(boxes: list[CropBox]) -> list[CropBox]:
        return [CropBox(PATCH - 1 - b.centre.conjugate(), b.axis.conjugate()) for b in boxes]

    return Scene(cv2.flip(patch.image, 1), flip(patch.faces), flip(patch.doubtful))


@dataclass
class PatchSampler:
    """Draws patches of training photos: about half with a face, and the rest without."""

    data: TrainingData

    @cached_property
    def _portrait(self) -> Sampler:
        """Faces in profile are few and hard, so they are drawn up to three times as often."""
        yaws = np.abs([face.angles[0] for face in self.data.portraits])
        return Sampler(np.interp(yaws, (35, 75), (1, 3)))

    def patch(self, rng: np.random.Generator) -> Scene:
        side = math.exp(rng.uniform(math.log(grid.MIN_SIDE), math.log(grid.MAX_SIDE)))
        centre = complex(*rng.uniform(6, PATCH - 8, 2))
        place = CropBox(centre, cmath.rect(side, rng.normal(0, 0.35)))
        kind = rng.random()
        if kind < 0.42:
            patch = self._photographed(self.data.portraits[self._portrait(rng)], place, rng)
        elif kind < 0.5:
            scene = self.data.scenes[rng.integers(len(self.data.scenes))]
            face = scene.faces[rng.integers(len(scene.faces))] if scene.faces else place
            patch = _cut(scene, _view_placing(face, place))
        elif kind < 0.62:
            patch = self._pasted(place, rng)
        else:
            patch = self._background(rng)
        is_backlit = rng.random() < (0.16 if kind < 0.62 else 0.06)
        image = degrade(patch.image, rng, 0.4 if is_backlit else 1.0)
        patch = patch._replace(image=backlit(image, place, rng) if is_backlit else image)
        return _mirrored(patch) if rng.random() < 0.5 else patch

    def _photographed(self, face: LabelledFace, place: CropBox, rng: np.random.Generator) -> Scene:
        box = tracking_box(face.landmarks)
        view = _view_placing(box, place)
        patch = _cut(Scene(face.image, [box], face.others), view)
        landmarks = view.to_crop(face.landmarks, PATCH)
        cover = rng.random()
        if cover < 0.14:
            pattern = self._background(rng).image
            return patch._replace(image=with_mask(patch.image, landmarks, pattern, rng)[0])
        if cover < 0.19:
            return patch._replace(image=with_hand(patch.image, landmarks, rng)[0])
        return patch

    def _pasted(self, place: CropBox, rng: np.random.Generator) -> Scene:
        """FER-2013 has the strong expressions, but no surroundings."""
        face = self.data.fer_faces[rng.integers(len(self.data.fer_faces))]
        patch = self._background(rng)
        view = _view_placing(tracking_box(face.landmarks), place)
        alpha = crop(_FEATHER, view._replace(centre=view.centre + 1 + 1j), PATCH) / np.float32(255)
        image = cv2.blendLinear(crop(face.image, view, PATCH), patch.image, alpha, 1 - alpha)
        return Scene(image, [place], patch.doubtful + patch.faces)

    def _background(self, rng: np.random.Generator) -> Scene:
        data = self.data
        kinds: tuple[list[Scene], ...] = (*[data.rooms] * 4, *[data.scenes, data.cats] * 2)
        scenes = data.textures if rng.random() < 0.08 else kinds[rng.integers(len(kinds))]
        scene = scenes[rng.integers(len(scenes))]
        height, width = scene.image.shape
        anywhere = CropBox(complex(width * rng.random(), height * rng.random()), 150)
        # Rooms are mostly upright, and the search also looks at them turned by quarters.
        turned = anywhere.scaled(1j ** int(rng.integers(4)) if rng.random() < 0.3 else 1)
        return _cut(scene, jittered(turned, rng, shift=0, zoom=0.5, roll=0.2))


def _targets(patch: Scene) -> Array:
    """For each cell: 1 on a face, 0 off it or -1 to ignore; then the four values of the box."""
    targets = np.zeros((grid.CHANNELS, CELLS, CELLS), np.float32)
    for box in patch.faces + patch.doubtful:
        if grid.MIN_SIDE / 2 < box.side < grid.MAX_SIDE * 1.6:
            targets[0, np.abs(box.centre - _CELL_CENTRES) < max(0.3 * box.side, 10)] = -1
    for box in patch.faces:
        roll = cmath.phase(box.axis)
        if grid.MIN_SIDE <= box.side <= grid.MAX_SIDE and abs(roll) < MAX_ROLL:
            offsets = (box.centre - _CELL_CENTRES) / grid.STRIDE
            near = np.abs(offsets) < 0.8
            targets[0, near] = 1
            targets[1:3, near] = offsets[near].real, offsets[near].imag
            targets[3, near] = math.log(box.side / grid.TYPICAL_SIDE)
            targets[4, near] = roll
    return targets


def network_input(patches: list[Scene]) -> Image:
    return np.stack([cv2.LUT(patch.image, LOG_LEVELS) for patch in patches])


def train_detector(data: TrainingData, work: Path, steps: int = STEPS) -> DetectorNetwork:
    torch.manual_seed(0)
    network = DetectorNetwork()
    sampler = PatchSampler(data)
    box_weights = torch.tensor([1.0, 1.0, 3.0, 2.0])

    def batch_loss(rng: np.random.Generator) -> Tensor:
        patches = [sampler.patch(rng) for _ in range(BATCH)]
        cells = network(as_batch(network_input(patches)))
        targets = torch.from_numpy(np.stack([_targets(patch) for patch in patches]))
        on_face = targets[:, 0] == 1
        misses = functional.softplus(-cells[:, 0][on_face])
        # As in the focal loss, the squared score shifts the effort to face-like background.
        background = cells[:, 0][targets[:, 0] == 0]
        alarms = functional.softplus(background) * torch.sigmoid(background) ** 2
        errors = (cells[:, 1:] - targets[:, 1:]).permute(0, 2, 3, 1)[on_face].abs() * box_weights
        loss: Tensor = misses.sum() + 4 * alarms.sum() + 0.5 * errors.sum()
        return loss / BATCH

    optimizer = muon(network, rate=5e-3, weight_decay=0.03)
    fit(network, optimizer, batch_loss, steps=steps, checkpoint=work / "detector.pt")
    return network
