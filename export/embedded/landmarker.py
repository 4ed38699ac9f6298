"""Training of the landmarker, whose trunk also gives pose, eyes, cover, blur and blendshapes."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from sklearn.linear_model import Ridge
from torch import Tensor, nn
from torch.nn import functional

from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.labels import ACTIONS, EXPRESSIONS
from edgefer.edge.faces.alignment import LANDMARK_COUNT, mirror_landmarks, tracking_box
from edgefer.edge.faces.crop import LOG_LEVELS, crop
from edgefer.edge.faces.interfaces import Detector
from edgefer.edge.faces.landmarkers.embedded import ANGLE_UNIT_DEGREES, ATTRIBUTES
from edgefer.export.deep.augmentation import jittered
from edgefer.export.deep.layers import PreciseLinear, Standardize, convolutions, dense
from edgefer.export.deep.loop import as_batch, fit, muon, predict
from edgefer.export.embedded.landmark_crops import SIZE, AbsentCrops, FaceCrop, FaceCrops
from edgefer.export.embedded.training_data import LabelledFace, TrainingData

FEATURES = 256
STEPS = 27000
# Crops of each kind in a batch.
MARKED, PORTRAITS, FER_FACES, CLOSED_EYES, ABSENT = 15, 32, 22, 4, 23
OUTPUT_SCALE = 0.05
REFIT_PENALTY = 0.3
MIN_SPREAD = 0.05
"""A blendshape whose standard deviation is under this hardly moves in the teacher."""


class LandmarkNetwork(nn.Module):
    mean_shape: Tensor

    def __init__(self, mean_shape: Points, blendshapes: int) -> None:
        super().__init__()
        plan = [(16, 4, 2), (32, 3, 2), (32, 3, 1), (64, 3, 2), (64, 3, 1), (96, 3, 2), (96, 3, 1)]
        layers = convolutions(1, [*plan, (128, 3, 2)])
        self.trunk = nn.Sequential(Standardize(), layers, dense(128 * 9, FEATURES))
        self.landmarks = PreciseLinear(FEATURES, 2 * LANDMARK_COUNT)
        nn.init.zeros_(self.landmarks.weight)
        self.attributes = PreciseLinear(FEATURES, len(ATTRIBUTES))
        self.actions = PreciseLinear(FEATURES, blendshapes)
        # Only in training: naming the expression makes the trunk attend to the lips and brows.
        self.expression = PreciseLinear(FEATURES, len(EXPRESSIONS))
        self.register_buffer("mean_shape", torch.from_numpy(mean_shape.ravel()))

    def heads(self, features: Tensor) -> dict[str, Tensor]:
        return {
            "landmarks": self.landmarks(features) * OUTPUT_SCALE + self.mean_shape,
            "attributes": self.attributes(features),
            "actions": self.actions(features),
        }

    def forward(self, levels: Tensor) -> dict[str, Tensor]:
        return self.heads(self.trunk(levels))

    def keep_actions(self, kept: Sequence[int]) -> None:
        self.actions.weight.data = self.actions.weight.data[kept]
        self.actions.bias.data = self.actions.bias.data[kept]


def network_input(crops: Sequence[Image]) -> Array:
    return np.stack([cv2.LUT(pixels, LOG_LEVELS) for pixels in crops])


def plain_crops(faces: Sequence[LabelledFace]) -> Array:
    """The network's input for faces as they are, each in its own tracking box."""
    return network_input([crop(face.image, tracking_box(face.landmarks), SIZE) for face in faces])


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary cross-entropy for each value; 0 where the target is NaN."""
    known = targets.isfinite()
    losses = functional.binary_cross_entropy_with_logits(
        logits, targets.nan_to_num(), reduction="none"
    )
    return losses * known


def _face_loss(outputs: dict[str, Tensor], crops: list[FaceCrop], action_weights: Tensor) -> Tensor:
    def targets(field: str) -> Tensor:
        return torch.from_numpy(np.array([getattr(each, field) for each in crops], np.float32))

    def attribute(name: str) -> Tensor:
        return outputs["attributes"][:, ATTRIBUTES.index(name)]

    errors = outputs["landmarks"].unflatten(1, (-1, 2)) - targets("landmarks")
    distances = torch.sqrt(errors.square().sum(dim=2) + 1e-6)
    loss = 100 * (distances * targets("trust")).mean()
    angles = torch.stack([attribute(name) for name in ("yaw", "pitch", "roll")], dim=1)
    angle_errors = (angles - targets("angles") / ANGLE_UNIT_DEGREES).abs()
    loss += 4 * angle_errors.mean()
    for name, weight in (("eyes_closed", 1.5), ("mouth_covered", 1.0), ("blurred", 0.7)):
        loss += weight * _cross_entropy(attribute(name), targets(name)).mean()
    return (
        loss + (_cross_entropy(outputs["actions"], targets("blendshapes")) * action_weights).mean()
    )


def train_landmarker(
    data: TrainingData, detector: Detector, work: Path, steps: int = STEPS
) -> LandmarkNetwork:
    torch.manual_seed(0)
    shapes = [tracking_box(face.landmarks).to_square(face.landmarks) for face in data.marked]
    mean_shape: Array = np.mean(shapes, axis=0)
    network = LandmarkNetwork(
        (mean_shape + mirror_landmarks(mean_shape)) / 2, len(data.blendshape_names)
    )
    faces, absent = FaceCrops(data), AbsentCrops(data, detector)
    kinds = [faces.marked] * MARKED + [faces.portrait] * PORTRAITS
    kinds += [faces.fer_face] * FER_FACES + [faces.closed_eyes] * CLOSED_EYES
    is_present = (torch.arange(len(kinds) + ABSENT) < len(kinds)).float()
    spreads = np.nanstd([face.blendshapes for face in data.portraits + data.fer_faces], axis=0)
    # A blendshape with a small range would otherwise count for nothing.
    action_weights = torch.from_numpy((spreads > MIN_SPREAD) * 1.6 / spreads.clip(0.1)).float()

    def batch_loss(rng: np.random.Generator) -> Tensor:
        crops = [draw(rng) for draw in kinds]
        pictures = [each.pixels for each in crops] + [absent(rng) for _ in range(ABSENT)]
        features = network.trunk(as_batch(network_input(pictures)))
        outputs = network.heads(features)
        presence = outputs["attributes"][:, ATTRIBUTES.index("presence")]
        of_faces = {name: output[: len(crops)] for name, output in outputs.items()}
        votes = torch.from_numpy(np.array([each.expression for each in crops], np.float32))
        return (
            _face_loss(of_faces, crops, action_weights)
            + 2 * _cross_entropy(presence, is_present).mean()
            + 0.7 * functional.cross_entropy(network.expression(features[: len(crops)]), votes)
        )

    optimizer = muon(network, rate=3e-3, weight_decay=0.05)
    fit(network, optimizer, batch_loss, steps=steps, checkpoint=work / "landmarker.pt")
    _refit_to_marked(network, data.marked)
    return network


def _refit_to_marked(network: LandmarkNetwork, marked: Sequence[LabelledFace]) -> None:
    """Take the teachers' bias out of the last layer, by a ridge fit to people's own landmarks."""
    rng = np.random.default_rng(0)
    crops, targets = [], []
    for face in list(marked) * 2:
        box = jittered(tracking_box(face.landmarks), rng, shift=0.015, zoom=0.03, roll=0.045)
        pixels, shape = crop(face.image, box, SIZE), box.to_square(face.landmarks)
        crops += [pixels, cv2.flip(pixels, 1)]
        targets += [shape.ravel(), mirror_landmarks(shape).ravel()]
    features = predict(network.trunk, network_input(crops))
    with torch.no_grad():
        errors = np.array(targets) - network.heads(torch.from_numpy(features))["landmarks"].numpy()
        ridge = Ridge(REFIT_PENALTY * len(features) * features.var(), fit_intercept=False)
        network.landmarks.weight += torch.from_numpy(
            ridge.fit(features, errors).coef_ / OUTPUT_SCALE
        )


def action_correlations(network: LandmarkNetwork, data: TrainingData) -> dict[str, float]:
    """For each of `ACTIONS`: Pearson's r with the teacher, on the held-out faces."""
    faces = [face for face in data.held_out if np.isfinite(face.blendshapes).all()]
    with torch.inference_mode():
        own = network(as_batch(plain_crops(faces)))["actions"].sigmoid().numpy()
    taught = np.array([face.blendshapes for face in faces])
    return {
        name: float(np.corrcoef(own[:, index], taught[:, index])[0, 1])
        for index, name in enumerate(data.blendshape_names)
        if name in ACTIONS
    }
