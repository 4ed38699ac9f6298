"""`cnn`: the embedded network or any of timm's, fine-tuned on aligned faces."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import ModelError, UsageError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.core.vectors import evenly, softmax
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.choices import EMBEDDED, LANDMARKERS
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.photo.base import PhotoModel
from edgefer.edge.models.photo.network import NetworkModel
from edgefer.export.classical.sampling import balanced_chances
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.recipes.recipe import Settings, check_parity
from edgefer.export.recipes.stills import StillEncoder, StillRecipe, rows_of
from edgefer.export.settings import BACKBONE, SCHEDULE, VARIANT, Setting, with_defaults

log = logging.getLogger(__name__)

DEFAULTS: dict[str, dict[str, Any]] = {
    "default": {"backbone": EMBEDDED, "size": 112, "rate": 2e-4, "batch": 64, "balance": 0.5},
    "paper": {
        "backbone": "resnet18.a1_in1k", "size": 120, "rate": 2.5e-4, "batch": 32, "balance": 0.0,
        "epochs": 100,
    },
}  # fmt: skip
EPOCHS, MIN_STEPS = 15, 100
LABEL_SMOOTHING = 0.05
"""The share of a lone label's weight that goes to all labels alike."""
CHECKED_FACES = 200


class CnnRecipe(StillRecipe):
    """An example's row has `pixels`, with a border to shake them in, and the `teacher`'s scores."""

    name = "cnn"
    settings = VARIANT | BACKBONE | SCHEDULE | {
        "size": Setting(None, bounds=(32, 448)),
        "balance": Setting(None, bounds=(0.0, 1.0)),
        "teacher": Setting(None),
    }  # fmt: skip

    def encoder(self, settings: Settings, *, pretrained: bool = True) -> StillEncoder:
        settings = _completed(settings)
        with needs_extra("deep"):
            from edgefer.export.recipes.cnn.network import starting_network
        starting_network(
            settings, list(EXPRESSIONS), pretrained=pretrained
        )  # fails early, or never
        size, teacher = settings["size"], _teacher(settings["teacher"])
        wide = size + 2 * (size // 8)
        cut = FaceCropper({"size": wide, "margin": wide / size})
        labels = teacher.labels if teacher else []
        record = np.dtype([("pixels", "u1", (wide, wide)), ("teacher", "f4", (len(labels),))])

        def describe(face: SeenFace) -> Array:
            return np.array((cut(face), teacher.describe(face) if teacher else ()), record)

        card = {"pretrained": pretrained}
        artifact = Artifact(self.name, "network", labels, preprocessing={"size": size}, card=card)
        return StillEncoder(artifact, describe, lambda row: row, keeps_pictures=True)

    def fit(
        self, examples: Sequence[Example], settings: Settings, encoder: Encoder | None
    ) -> Artifact:
        from edgefer.export.deep.classifier import TrainingSet
        from edgefer.export.deep.convert.networks import export_networks
        from edgefer.export.deep.loop import predict
        from edgefer.export.recipes.cnn.network import fine_tune, starting_network

        assert encoder is not None
        settings, base = _completed(settings), encoder.artifact
        names, rows, _, _ = rows_of(examples)
        labels, size, batch = names.tolist(), settings["size"], settings["batch"]
        targets = np.array([_target(e, labels) for e in examples for _ in e.features])
        chances = np.cumsum(balanced_chances(targets, settings["balance"]))
        square = CropBox((rows["pixels"].shape[1] - 1) * (0.5 + 0.5j), size)
        training_set = TrainingSet(
            [(pixels, square) for pixels in rows["pixels"]],
            targets,
            _teacher_logits(rows["teacher"], base.labels, labels),
            lambda rng: np.searchsorted(chances[:-1], rng.random(batch)),
            size,
            may_mirror=set(labels) <= set(EXPRESSIONS),  # a label of one's own may have a side
        )
        per_epoch, epochs = -(-len(rows) // batch), settings["epochs"]
        steps = max(EPOCHS * per_epoch, MIN_STEPS) if epochs is None else epochs * per_epoch
        network = starting_network(settings, labels, pretrained=base.card["pretrained"])
        fine_tune(network, training_set, settings, steps)
        samples = np.stack([self.encoded(row, base) for row in evenly(rows, CHECKED_FACES)])
        expected = softmax(predict(network, samples))
        card = {
            "backbone": settings["backbone"],
            "distilled": bool(settings["teacher"]),
            "steps": steps,
        }
        arrays = {"logit_offsets": np.zeros(len(labels), np.float32)}
        base = replace(base, labels=labels, arrays=arrays, also_landmarkers=list(LANDMARKERS))

        def exported(**forms: bool) -> Artifact:
            networks = export_networks("expression", network, samples, **forms)
            artifact = replace(base, networks=networks)
            scores = list(map(NetworkModel(artifact, INT8).score, samples))
            return replace(artifact, card=card | {"parity": check_parity(scores, expected)})

        try:
            return exported(
                keep_float=settings["keep_float"] == "yes",
                for_litert=settings["backbone"] == EMBEDDED,
            )
        except ModelError as error:  # a larger file is better than lost training
            log.warning("the network is stored unrounded, since with rounding %s", error)
            return exported(exact=True)

    def encoded(self, row: Array, artifact: Artifact) -> Array:
        border = artifact.preprocessing["size"] // 8
        return np.ascontiguousarray(row["pixels"][border:-border, border:-border])

    def uses_all_cores(self, settings: Settings) -> bool:
        return True


def _completed(settings: Settings) -> dict[str, Any]:
    completed = with_defaults(settings, DEFAULTS[settings["variant"]])
    if completed["backbone"] == EMBEDDED:
        completed["size"] = load_artifact("default").preprocessing["size"]
        if settings["size"] not in (None, completed["size"]):
            raise UsageError(
                f"the embedded network's size is {completed['size']}", hint="leave size out"
            )
    return completed


def _teacher(name: str | None) -> PhotoModel | None:
    if name is None:
        return None
    teacher = load_model(load_artifact(name), FLOAT)
    if not isinstance(teacher, PhotoModel):
        raise UsageError(f"the teacher must be a model that reads one picture, and {name} is not")
    return teacher


def _teacher_logits(scores: Array, known: list[str], labels: list[str]) -> Array:
    if not known:
        return np.empty((0, len(labels)))
    if unknown := set(labels) - set(known):
        raise UsageError(
            f"the teacher has no label {min(unknown)}", hint="--exclude it, or name another"
        )
    return np.log(scores[:, list(map(known.index, labels))] + 1e-6)


def _target(example: Example, labels: list[str]) -> Array:
    """The votes, where people voted."""
    if (votes := example.sample.votes) is not None:
        kept = votes[list(map(EXPRESSIONS.index, labels))]
        return np.asarray(kept / kept.sum())
    return np.equal(labels, example.sample.label) * (1 - LABEL_SMOOTHING) + LABEL_SMOOTHING / len(
        labels
    )
