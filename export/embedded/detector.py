"""Training of the face detector: one small network, run on each level of a pyramid."""

import cmath
import math
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.detectors import grid
from edgefer.export.deep.augmentation import degrade, jittered
from edgefer.export.deep.layers import convolutions
from edgefer.export.deep.loop import as_batch, fit, muon
from edgefer.export.embedded.corpus import FER_SIDE
from edgefer.export.embedded.material import Material
from edgefer.export.embedded.pseudo_labels import Scene

PATCH = 90
CELLS = 11
BATCH = 64
STEPS = 20000
MAX_ROLL = math.radians(50)

_CELL_AXIS = grid.FIRST_CELL + grid.STRIDE * np.arange(CELLS)
_CELL_CENTRES = _CELL_AXIS + 1j * _CELL_AXIS[:, None]
_FEATHER = cv2.GaussianBlur(
    np.pad(np.full((FER_SIDE - 4,) * 2, 255, np.uint8), 3),
    (5, 5),
    0,
    borderType=cv2.BORDER_REPLICATE,
)


class DetectorNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(1, 16, 6, stride=4, bias=False)
        self.body = nn.Sequential(
            nn.BatchNorm2d(16),
            nn.ReLU(),
            convolutions(16, [(16, 3, 1), (32, 3, 2), (32, 3, 1), (32, 3, 1)]),
            nn.Conv2d(32, grid.CHANNELS, 1),
        )

    def forward(self, levels: Tensor) -> Tensor:
        # Filters that sum to zero, on log intensity, respond alike in shade and in light.
        filters = self.stem.weight - self.stem.weight.mean((2, 3), keepdim=True)
        with torch.autocast("cpu", enabled=False):
            edges = functional.conv2d(
                levels, filters * float(grid.LOG_STEP), stride=self.stem.stride
            )
        cells: Tensor = self.body(edges.contiguous(memory_format=torch.channels_last))
        return cells.float()


def _random_face_pose(rng: np.random.Generator, centre: complex) -> CropBox:
    side = math.exp(rng.uniform(math.log(grid.MIN_SIDE), math.log(grid.MAX_SIDE)))
    return CropBox(centre, cmath.rect(side, rng.normal(0, 0.33)))


def _view_placing(face: CropBox, place: CropBox) -> CropBox:
    """The square of a photo to cut so that `face` lands at `place` in the patch."""
    step = face.axis / place.axis
    return CropBox(face.centre - step * (place.centre - (PATCH - 1) * (0.5 + 0.5j)), step * PATCH)


def _cut(scene: Scene, view: CropBox) -> Scene:
    def moved(poses: list[CropBox]) -> list[CropBox]:
        step, middle = view.axis / PATCH, (PATCH - 1) * (0.5 + 0.5j)
        return [CropBox((p.centre - view.centre) / step + middle, p.axis / step) for p in poses]

    return Scene(crop(scene.image, view, PATCH), moved(scene.faces), moved(scene.doubtful))


def _paste(patch: Scene, face: Image, pose: CropBox, place: CropBox) -> Scene:
    view = _view_placing(pose, place)
    alpha = crop(_FEATHER, CropBox(view.centre + 1 + 1j, view.axis), PATCH).astype(np.float32) / 255
    image = cv2.blendLinear(crop(face, view, PATCH), patch.image, alpha, 1 - alpha)
    clear = [other for other in patch.faces if other.offset_to(place) > 0.8]
    return Scene(image, [place, *clear], patch.doubtful + patch.faces)


def sample_patch(material: Material, rng: np.random.Generator) -> Scene:
    kind = rng.random()
    scene = material.scenes[rng.integers(len(material.scenes))]
    place = _random_face_pose(rng, complex(*rng.uniform(6, PATCH - 8, 2)))
    if kind < 0.3 and scene.faces:
        return _cut(scene, _view_placing(scene.faces[rng.integers(len(scene.faces))], place))
    if rng.random() < 0.2:
        scene = Scene(material.textures[rng.integers(len(material.textures))], [], [])
    height, width = scene.image.shape
    anywhere = CropBox(complex(width * rng.random(), height * rng.random()), 150)
    patch = _cut(scene, jittered(anywhere, rng, 0, 0.5, 1.0))
    if kind < 0.65:
        index = int(rng.integers(len(material.fer.images)))
        return _paste(patch, material.fer.images[index], material.fer_pose(index), place)
    return patch


def _targets(patch: Scene) -> Array:
    """Per cell: 1 on a face, 0 off it or -1 to ignore, then the four values of its pose."""
    targets = np.zeros((grid.CHANNELS, CELLS, CELLS), np.float32)
    for pose in patch.faces + patch.doubtful:
        if grid.MIN_SIDE / 2 < pose.side < grid.MAX_SIDE * 1.6:
            targets[0, np.abs(pose.centre - _CELL_CENTRES) < max(0.3 * pose.side, 10)] = -1
    for pose in patch.faces:
        roll = cmath.phase(pose.axis)
        if grid.MIN_SIDE <= pose.side <= grid.MAX_SIDE and abs(roll) < MAX_ROLL:
            offsets = (pose.centre - _CELL_CENTRES) / grid.STRIDE
            near = np.abs(offsets) < 0.8
            targets[1:3, near] = offsets[near].real, offsets[near].imag
            targets[0, near], targets[4, near] = 1, roll
            targets[3, near] = math.log(pose.side / grid.TYPICAL_SIDE)
    return targets


def _mirrored(patch: Scene) -> Scene:
    def flip(poses: list[CropBox]) -> list[CropBox]:
        return [CropBox(PATCH - 1 - p.centre.conjugate(), p.axis.conjugate()) for p in poses]

    return Scene(cv2.flip(patch.image, 1), flip(patch.faces), flip(patch.doubtful))


def train_detector(material: Material, work: Path) -> DetectorNetwork:
    torch.manual_seed(0)
    network = DetectorNetwork()
    pose_weights = torch.tensor([1.0, 1.0, 3.0, 2.0])

    def batch_loss(rng: np.random.Generator) -> Tensor:
        patches = [sample_patch(material, rng) for _ in range(BATCH)]
        patches[::2] = map(_mirrored, patches[::2])
        pictures = np.stack([degrade(patch.image, rng) for patch in patches])
        cells = network(as_batch(grid.LOG_LEVELS[pictures]))
        targets = torch.from_numpy(np.stack([_targets(patch) for patch in patches]))
        on_face, off_face = targets[:, 0] == 1, targets[:, 0] == 0
        misses = functional.softplus(-cells[:, 0][on_face])
        # Squaring the false score leaves the effort to the background that looks like a face.
        background = cells[:, 0][off_face]
        alarms = functional.softplus(background) * torch.sigmoid(background) ** 2
        errors = (cells[:, 1:] - targets[:, 1:]).permute(0, 2, 3, 1)[on_face].abs() * pose_weights
        loss: Tensor = misses.sum() + 4 * alarms.sum() + 0.5 * errors.sum()
        return loss / BATCH

    optimizer = muon(network, rate=5e-3, weight_decay=0.03)
    fit(network, optimizer, batch_loss, steps=STEPS, checkpoint=work / "detector.pt")
    return network
