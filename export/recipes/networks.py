"""The base of the recipes that train a whole network on aligned faces.

Such a recipe is a subclass that implements `build`, and a line in the registry.
"""

import contextlib
import logging
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

import numpy as np
import torch
from torch import nn

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import ModelError, UsageError
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.core.vectors import evenly, softmax
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.faces.alignment import LANDMARK_COUNT, aligned_box, upright_shape
from edgefer.edge.faces.choices import LANDMARKERS
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.demo import demo_faces
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.photo.base import PhotoModel
from edgefer.edge.models.photo.network import NetworkModel, with_landmarks
from edgefer.export.datasets.dataset import Sample
from edgefer.export.deep import forecast
from edgefer.export.deep.checkpoints import checkpoint_for
from edgefer.export.deep.classifier import TrainingSet, classification_loss
from edgefer.export.deep.convert.networks import export_networks
from edgefer.export.deep.embedded_start import rate_groups
from edgefer.export.deep.loop import DEVICE, BatchLoss, fit, predict, seeded
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.progress import in_words
from edgefer.export.recipes.recipe import check_memory, check_parity
from edgefer.export.recipes.stills import StillEncoder, StillRecipe, row_count, rows_of
from edgefer.export.settings import (
    BATCH_SIZE,
    EPOCHS,
    LEARNING_RATE,
    Number,
    OptionalText,
    RecipeSettings,
    YesOrNo,
    by_variant,
)

log = logging.getLogger(__name__)

SIZE = Number(32, 448)
BALANCE = Number(0.0, 1.0)
SURVEY_SIZE = 120
DEFAULT_EPOCHS = 15
MIN_STEPS = 100
MAX_REFITTED = 5000
"""A larger set hardly misses its held-out part, and a second fit would take long."""
LONG_RUN_S = 1200
PARITY_FACES = 200
UNTRAINED_PARITY_FACES = 8


@dataclass(frozen=True)
class NetworkSettings(RecipeSettings):
    size: Annotated[int | None, SIZE] = None
    epochs: Annotated[int | None, EPOCHS] = by_variant(None, paper=100)
    """Without it, `DEFAULT_EPOCHS` but at least `MIN_STEPS` batches."""
    rate: Annotated[float, LEARNING_RATE] = by_variant(2e-4, paper=1e-3)
    batch: Annotated[int, BATCH_SIZE] = 64
    balance: Annotated[float, BALANCE] = by_variant(0.5, paper=0.0)
    teacher: OptionalText = None
    keep_float: YesOrNo = False
    label_smoothing: float = by_variant(0.05, paper=0.0)


_Settings = TypeVar("_Settings", bound=NetworkSettings)


class NetworkRecipe(StillRecipe[_Settings]):
    """An example's row has `pixels` with a border, `landmarks` in them, and `teacher` scores."""

    fixed_size = True
    needs_hold_out = True

    @abstractmethod
    def build(self, settings: _Settings, labels: list[str]) -> nn.Module:
        """The network before training: pixels from 0 to 255 to a logit for each label."""

    def input_size(self, settings: _Settings) -> int:
        return settings.size or SURVEY_SIZE

    def reads(self, settings: _Settings) -> set[str]:
        """What the network takes besides grey pixels: "colour", "landmarks", or both."""
        return set()

    def optimizer(self, network: nn.Module, settings: _Settings) -> torch.optim.Optimizer:
        return torch.optim.Adam(rate_groups(network, settings.rate))

    def describe_network(self, settings: _Settings) -> str:
        """What the artifact's card gives as its `backbone`."""
        return self.name

    def for_export(self, network: nn.Module, settings: _Settings, labels: list[str]) -> nn.Module:
        """The trained network as it is stored. Its output must start with the logits."""
        return network

    def converts_to_litert(self, settings: _Settings) -> bool:
        return False

    def uses_all_cores(self, settings: _Settings) -> bool:
        return True

    def refits(self, settings: _Settings, count: int) -> bool:
        return count <= MAX_REFITTED and not settings.as_paper

    def check_cost(self, settings: _Settings, samples: Sequence[Sample], fits: int) -> None:
        """A wrong backbone's name or a failed download shows here too."""
        count = row_count(samples)
        # The examples' rows, and the same again in one array.
        held = 2 * count * self._row_type(settings).itemsize
        check_memory(self.name, held, "use fewer samples, or a lower --set size=")
        network, loss_for = self.rehearsal(settings)
        needed = forecast.training_bytes(network, loss_for, settings.batch)
        if DEVICE.type == "cuda":
            check_memory(self.name, needed, "lower --set batch=", torch.cuda.mem_get_info()[0])
        else:
            check_memory(self.name, held + needed, "lower --set batch=, or use fewer samples")
        if steps := fits * _step_count(count, settings):
            optimizer = self.optimizer(network, settings)
            seconds = steps * forecast.step_seconds(optimizer, loss_for(settings.batch))
            if seconds > LONG_RUN_S:
                log.warning(
                    "%s will train for about %s (%d batches)%s. If it is stopped, the same "
                    "command resumes; --set epochs= shortens it",
                    self.name,
                    in_words(seconds),
                    steps,
                    "" if DEVICE.type == "cuda" else ", since PyTorch finds no GPU",
                )

    def rehearsal(self, settings: _Settings) -> tuple[nn.Module, Callable[[int], BatchLoss]]:
        """A new network, and for any batch size its loss on made-up faces."""
        labels = list(EXPRESSIONS)
        rows = np.zeros(len(labels), self._row_type(settings))
        rng = np.random.default_rng(0)
        rows["pixels"] = rng.integers(0, 256, rows["pixels"].shape, np.uint8)
        (face,) = demo_faces(range(1))
        side = rows["pixels"].shape[1]
        rows["landmarks"] = aligned_box(face.landmarks).to_crop(face.landmarks, side)
        faces = self._training_set(rows, np.eye(len(labels)), None, labels, settings)
        network = self._new_network(settings, labels)
        return network, lambda batch: classification_loss(network, faces, batch, 0)

    def encoder(self, settings: _Settings) -> StillEncoder:
        size = self.input_size(settings)
        reads = self.reads(settings)
        teacher = _load_teacher(settings.teacher) if settings.teacher else None
        labels = teacher.labels if teacher else []
        row = self._row_type(settings, len(labels))
        bordered = row["pixels"].shape[0]
        margin = bordered / size
        cropper = FaceCropper({"size": bordered, "margin": margin}, colour="colour" in reads)

        def describe(face: SeenFace) -> Array:
            taught = teacher.score(teacher.encode(face)) if teacher else ()
            points = aligned_box(face.landmarks).scaled(margin).to_crop(face.landmarks, bordered)
            return np.array((cropper(face), points, taught), row)

        preprocessing = {"size": size} | dict.fromkeys(sorted(reads), True)
        artifact = Artifact(self.name, "network", labels, preprocessing=preprocessing)
        colour = "colour" in reads or (teacher is not None and teacher.reads_colour)
        return StillEncoder(
            artifact, describe, lambda row: row, keeps_pictures=True, reads_colour=colour
        )

    def _row_type(self, settings: _Settings, teacher_labels: int = 0) -> np.dtype[np.void]:
        size = self.input_size(settings)
        side = size + 2 * _border(size)
        shape = (side, side, 3) if "colour" in self.reads(settings) else (side, side)
        return np.dtype([
            ("pixels", "u1", shape),
            ("landmarks", "f4", (LANDMARK_COUNT, 2)),
            ("teacher", "f4", (teacher_labels,)),
        ])  # fmt: skip

    def encoded(self, row: Array, artifact: Artifact) -> Array:
        border = _border(artifact.preprocessing["size"])
        picture = np.ascontiguousarray(row["pixels"][border:-border, border:-border])
        if artifact.preprocessing.get("landmarks"):
            return with_landmarks(picture, upright_shape(row["landmarks"]))
        return picture

    def fit(
        self, examples: Sequence[Example], settings: _Settings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        names, rows, _, _ = rows_of(examples)
        labels = names.tolist()
        targets = np.array(
            [_target(e, labels, settings.label_smoothing) for e in examples for _ in e.features]
        )
        teacher_logits = _teacher_logits(rows["teacher"], encoder.artifact.labels, labels)
        training_set = self._training_set(rows, targets, teacher_logits, labels, settings)
        network = self._new_network(settings, labels)
        if steps := _step_count(len(rows), settings):
            fit(
                network,
                self.optimizer(network, settings),
                classification_loss(network, training_set, settings.batch, settings.balance),
                steps=steps,
                checkpoint=checkpoint_for(self.name, settings, labels, rows, targets),
                seed=settings.seed,
            )
        network = self.for_export(network, settings, labels).eval()
        # Other landmarkers frame a face alike, but place its points differently.
        others = [] if "landmarks" in self.reads(settings) else list(LANDMARKERS)
        artifact = replace(
            encoder.artifact,
            labels=labels,
            arrays={"logit_offsets": np.zeros(len(labels), np.float32)},
            also_landmarkers=others,
            card={
                "backbone": self.describe_network(settings),
                "distilled": bool(settings.teacher),
                "steps": steps,
            },
        )
        checked = evenly(rows, UNTRAINED_PARITY_FACES if settings.untrained else PARITY_FACES)
        faces = np.stack([self.encoded(row, artifact) for row in checked])
        forms = {"keep_float": settings.keep_float, "for_litert": self.converts_to_litert(settings)}
        with contextlib.suppress(ModelError):
            return _with_network(artifact, network, faces, **forms)
        try:
            return _with_network(artifact, network, faces, **forms, weights_only=True)
        except ModelError as error:  # A larger file is better than losing the training.
            log.warning("the network is stored unrounded, since with rounding %s", error)
            return _with_network(artifact, network, faces, exact=True)

    def _training_set(
        self,
        rows: Array,
        targets: Array,
        teacher_logits: Array | None,
        labels: list[str],
        settings: _Settings,
    ) -> TrainingSet:
        return TrainingSet(
            rows["pixels"],
            rows["landmarks"],
            targets,
            teacher_logits,
            self.input_size(settings),
            # A user's own label, such as a left wink, may not survive mirroring.
            may_mirror=set(labels) <= set(EXPRESSIONS),
            gives_landmarks="landmarks" in self.reads(settings),
        )

    def _new_network(self, settings: _Settings, labels: list[str]) -> nn.Module:
        with seeded(settings.seed):
            network = self.build(settings, labels).to(DEVICE)
        for parameter in network.parameters():
            if parameter.ndim == 4:  # Convolutions train faster in this layout.
                parameter.data = parameter.data.to(memory_format=torch.channels_last)
        return network


def _border(size: int) -> int:
    return size // 8


def _step_count(face_count: int, settings: NetworkSettings) -> int:
    per_epoch = math.ceil(face_count / settings.batch)
    if settings.untrained:
        return 0
    if settings.epochs is None:
        return max(DEFAULT_EPOCHS * per_epoch, MIN_STEPS)
    return settings.epochs * per_epoch


def _with_network(artifact: Artifact, network: nn.Module, faces: Array, **forms: bool) -> Artifact:
    """Export the network into the artifact, and check that both give `faces` the same labels."""
    artifact = replace(artifact, networks=export_networks("expression", network, faces, **forms))
    scores = list(map(NetworkModel(artifact, INT8).score, faces))
    parity = check_parity(scores, softmax(predict(network, faces)[:, : len(artifact.labels)]))
    return replace(artifact, card=artifact.card | {"parity": parity})


def _load_teacher(name: str) -> PhotoModel:
    teacher = load_model(load_artifact(name), FLOAT)
    if not isinstance(teacher, PhotoModel):
        raise UsageError(f"the teacher must be a model that reads one picture, and {name} is not")
    return teacher


def _teacher_logits(scores: Array, teacher_labels: list[str], labels: list[str]) -> Array | None:
    if not teacher_labels:
        return None
    if unknown := set(labels) - set(teacher_labels):
        raise UsageError(
            f"the teacher has no label {min(unknown)}", hint="--exclude it, or name another"
        )
    return np.log(scores[:, list(map(teacher_labels.index, labels))] + 1e-6)


def _target(example: Example, labels: list[str], smoothing: float) -> Array:
    """The distribution to learn: the people's votes if there are any, or the smoothed label."""
    if (votes := example.sample.votes) is not None:
        kept = votes[list(map(EXPRESSIONS.index, labels))]
        return np.asarray(kept / kept.sum())
    return np.equal(labels, example.sample.label) * (1 - smoothing) + smoothing / len(labels)
