"""`hoghof-svm`, `vgg-lstm` and `fusion`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.svm import LinearSVC

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.models.sequence.fusion.encoder import STEPS, ClipEncoder
from edgefer.edge.models.sequence.fusion.model import FusionModel, fused_blocks
from edgefer.export.classical.folds import held_out_fold
from edgefer.export.classical.heads import output_layer
from edgefer.export.classical.selection import INNER_FOLDS, held_out_figures
from edgefer.export.deep.backbones import load_backbone
from edgefer.export.features.extraction import Encoder, Example, labels_and_groups
from edgefer.export.recipes.recipe import Recipe, Settings, check_parity
from edgefer.export.recipes.sequences import movement_arrays
from edgefer.export.settings import BACKBONE, COST, EPOCHS, VARIANT, Setting

if TYPE_CHECKING:
    from edgefer.export.recipes.fusion.network import LstmNetwork

BACKBONES = {"default": "embedded", "paper": "vgg19.tv_in1k"}
STACKS = {
    "default": {"lstms": (48, 32, 24), "denses": (32, 64), "rate": 3e-3, "epochs": 15},
    # The paper trains for 2,000 epochs; at this rate the training clips are learned within 20.
    "paper": {"lstms": (500, 350, 250), "denses": (256, 4096), "rate": 5e-4, "epochs": 20},
}
POOLED_LENGTH = 16000
LSTM_WEIGHTS = {"default": 0.1, "paper": 0.5}
"""The LSTM has seen the training clips, so its vector looks better to the SVM than it is."""

_PLAIN = VARIANT | COST
_DEEP = _PLAIN | BACKBONE | EPOCHS


@dataclass(frozen=True)
class FusionRecipe(Recipe):
    name: str
    settings: Mapping[str, Setting]
    has_histograms: bool
    has_lstm: bool
    needs_movement = True

    def encoder(self, settings: Settings, *, pretrained: bool = True) -> ClipEncoder:
        """It always has the histograms, so that `vgg-lstm` and `fusion` share their cache."""
        backbone, variant = Artifact("", ""), settings["variant"]
        if self.has_lstm:
            name, keep_float = (
                settings["backbone"] or BACKBONES[variant],
                settings["keep_float"] == "yes",
            )
            backbone = load_backbone(name, pretrained=pretrained, keep_float=keep_float)
        preprocessing = {"variant": variant, "histograms": True, **backbone.preprocessing}
        return ClipEncoder(replace(backbone, preprocessing=preprocessing), INT8)

    def fit(
        self, examples: Sequence[Example], settings: Settings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        names, labels, groups = labels_and_groups(examples)
        summaries = np.stack([example.features for example in examples])
        ends = summaries["onset"], summaries["peak"], summaries["moves"]
        base = replace(
            encoder.artifact,
            recipe=self.name,
            recognizer="fusion",
            labels=names.tolist(),
            preprocessing=encoder.artifact.preprocessing | {"histograms": self.has_histograms},
            arrays=movement_arrays(*ends, names[labels]),
        )
        # One held-out third calibrates the scores; the whole fit is too dear to repeat for each.
        sharpness = 1.0
        card: dict[str, Any] = {}
        if fold := held_out_fold(labels, groups, INNER_FOLDS, settings["seed"]):
            train, test = fold
            logits = _Fit(base, summaries[train], labels[train], settings).logits(summaries[test])
            sharpness, card = held_out_figures(logits, labels[test], names)
        fitted = _Fit(base, summaries, labels, settings)
        artifact = fitted.artifact(sharpness)
        model = FusionModel(artifact, INT8)
        model.skips_rest = False
        scores = [model.score_summary(summary, np.empty(0)) for summary in summaries]
        card["parity"] = check_parity(scores, fitted.logits(summaries).argmax(axis=1))
        if self.has_lstm:
            card["backbone"] = settings["backbone"] or BACKBONES[settings["variant"]]
        return replace(artifact, card=card)


class _Fit:
    """The LSTM in PyTorch and the SVM in scikit-learn, fitted on some clips' summaries."""

    def __init__(self, base: Artifact, summaries: Array, labels: Array, settings: Settings) -> None:
        self._base, self._lstm = base, _train_lstm(base, summaries, labels, settings)
        blocks = self._blocks(summaries)
        if settings.get("fusion") == "bilinear":
            rng, count = (
                np.random.default_rng(settings["seed"]),
                sum(block.shape[1] for block in blocks),
            )
            sketch = {
                "bins": rng.integers(POOLED_LENGTH, size=count, dtype=np.uint16),
                "signs": rng.choice(np.array([-1, 1], np.int8), count),
            }
            preprocessing = base.preprocessing | {"pooled_length": POOLED_LENGTH}
            self._base = replace(base, preprocessing=preprocessing, arrays=base.arrays | sketch)
            blocks = self._blocks(summaries)
        # Each block gets the same variance, however many values it has.
        gains = [1 / (np.sqrt(block.var(axis=0).sum() * len(blocks)) + 1e-9) for block in blocks]
        if self._lstm and len(blocks) > 1:
            gains[0] *= LSTM_WEIGHTS[settings["variant"]]
        self._scale = np.repeat(gains, [block.shape[1] for block in blocks])
        features = np.concatenate(blocks, axis=1) * self._scale
        self._offset = -features.mean(axis=0)
        self._svm = LinearSVC(C=settings["cost"] or 1.0, class_weight="balanced", random_state=0)
        self._svm.fit(features + self._offset, labels)

    def logits(self, summaries: Array) -> Array:
        features = np.concatenate(self._blocks(summaries), axis=1) * self._scale + self._offset
        margins: Array = self._svm.decision_function(features)
        return margins if margins.ndim == 2 else margins[:, None] * (-0.5, 0.5)

    def artifact(self, sharpness: float) -> Artifact:
        head = {"scale": self._scale, "offset": self._offset, "sharpness": np.array(sharpness)}
        head |= output_layer(self._svm.coef_.T, self._svm.intercept_)
        arrays, networks = {k: v.astype(np.float32) for k, v in head.items()}, self._base.networks
        if self._lstm:
            from edgefer.export.recipes.fusion.network import export_lstm

            keep_float = FLOAT.member("backbone") in networks
            networks = networks | export_lstm(self._lstm, STEPS, keep_float=keep_float)
        return replace(self._base, arrays=self._base.arrays | arrays, networks=networks)

    def _blocks(self, summaries: Array) -> list[Array]:
        vectors = self._lstm.vectors(summaries["steps"]) if self._lstm else [None] * len(summaries)
        rows = [fused_blocks(self._base, *pair) for pair in zip(summaries, vectors, strict=True)]
        return [np.stack(block) for block in zip(*rows, strict=True)]


def _train_lstm(
    base: Artifact, summaries: Array, labels: Array, settings: Settings
) -> "LstmNetwork | None":
    if not base.networks:
        return None
    with needs_extra("deep"):
        from edgefer.export.recipes.fusion.network import Stack, train_lstm

    sizes: dict[str, Any] = STACKS[settings["variant"]]
    stack = Stack(**sizes)
    if settings["epochs"] is not None:
        stack = replace(stack, epochs=settings["epochs"])
    return train_lstm(stack, summaries["steps"], labels, len(base.labels), settings["seed"])


RECIPES = (
    FusionRecipe("hoghof-svm", _PLAIN, has_histograms=True, has_lstm=False),
    FusionRecipe("vgg-lstm", _DEEP, has_histograms=False, has_lstm=True),
    FusionRecipe(
        "fusion",
        _DEEP | {"fusion": Setting("concat", ("concat", "bilinear"))},
        has_histograms=True,
        has_lstm=True,
    ),
)
