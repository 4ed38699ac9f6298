"""`hoghof-svm`, `vgg-lstm` and `fusion`: a linear SVM on histograms, an LSTM's vector, or both."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.svm import LinearSVC

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.models.sequence.fusion.encoder import STEPS, ClipEncoder
from edgefer.edge.models.sequence.fusion.model import FusionModel, fused_blocks
from edgefer.export.classical.calibration import held_out_figures
from edgefer.export.classical.folds import held_out_fold
from edgefer.export.classical.heads import output_layer
from edgefer.export.classical.selection import INNER_FOLDS
from edgefer.export.deep.backbones import load_backbone
from edgefer.export.features.extraction import Encoder, Example, labels_and_groups
from edgefer.export.recipes.fusion.settings import FusionSettings, LstmSettings, SvmSettings
from edgefer.export.recipes.fusion.still_head import fit_still_head
from edgefer.export.recipes.fusion.windows import FIRST_HALF, WHOLE, TrainingEncoder, as_window
from edgefer.export.recipes.recipe import Recipe, Scorer, check_parity
from edgefer.export.recipes.sequences import is_speech_data, movement_arrays

POOLED_LENGTH = 16000
LSTM_WEIGHT = 0.1
"""The LSTM was fitted to the SVM's training clips, so the SVM would trust its vector too much."""
SPEECH_WEIGHTS = {"hof": 0.5, "hog": 0.5, "spread": 1.4}
"""In speech the histograms mostly show the words, and the features' spread tells most."""


class HogHofSvm(Recipe[SvmSettings]):
    settings_type = SvmSettings
    needs_movement = True
    has_histograms = True

    def encoder(self, settings: SvmSettings) -> ClipEncoder:
        """It always computes every part, so that `vgg-lstm` and `fusion` share their cache."""
        backbone = Artifact("", "")
        if isinstance(settings, LstmSettings):
            backbone = load_backbone(
                settings.backbone, pretrained=not settings.untrained, keep_float=settings.keep_float
            )
        own = {"variant": settings.variant, "histograms": True, "head_movement": True}
        return TrainingEncoder(replace(backbone, preprocessing=own | backbone.preprocessing), INT8)

    def fit(
        self, examples: Sequence[Example], settings: SvmSettings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        names, labels, groups = labels_and_groups(examples)
        summaries = np.stack([example.features for example in examples])
        ends = summaries["onset"], summaries["peak"], summaries["moves"]
        is_speech = is_speech_data(settings.speech, summaries["spoken"] > 0.5)
        adapts_to_speech = is_speech and not settings.as_paper
        if adapts_to_speech:
            summaries = as_window(summaries, WHOLE)
        own = {
            "histograms": self.has_histograms,
            "speech": is_speech,
            "head_movement": adapts_to_speech and isinstance(settings, FusionSettings),
        }
        base = replace(
            encoder.artifact,
            recipe=self.name,
            recognizer="fusion",
            labels=names.tolist(),
            preprocessing=encoder.artifact.preprocessing | own,
            arrays=movement_arrays(*ends, names[labels]),
        )
        # A fit is slow, so the scores are calibrated on one inner fold rather than on all.
        inverse_temperature = 1.0
        card: dict[str, Any] = {}
        if fold := held_out_fold(labels, groups, INNER_FOLDS, settings.seed):
            train, test = fold
            logits = _Fit(base, summaries[train], labels[train], settings).logits(summaries[test])
            inverse_temperature, card = held_out_figures(logits, labels[test], names)
        fitted = _Fit(base, summaries, labels, settings)
        artifact = fitted.artifact(inverse_temperature)
        if not settings.untrained:  # Its labels are all near ties, which rounding may flip.
            model = FusionModel(artifact, INT8)
            model.skips_rest = False
            scores = [model.score_summary(summary, np.empty(0)) for summary in summaries]
            card["parity"] = check_parity(scores, fitted.logits(summaries).argmax(axis=1))
        if isinstance(settings, LstmSettings):
            card["backbone"] = settings.backbone
            if adapts_to_speech:
                artifact.arrays.update(fit_still_head(summaries["steps"], labels, fold))
        return replace(artifact, card=card)

    def scorer(self, artifact: Artifact) -> Scorer:
        score = super().scorer(artifact)
        if not _adapts_to_speech(artifact):
            return score
        return lambda example: score(replace(example, features=as_window(example.features, WHOLE)))


class VggLstm(HogHofSvm):
    settings_type = LstmSettings
    has_histograms = False


class Fusion(HogHofSvm):
    settings_type = FusionSettings


class _Fit:
    """The LSTM in PyTorch and the SVM in scikit-learn, fitted on some clips' summaries."""

    def __init__(
        self, base: Artifact, summaries: Array, labels: Array, settings: SvmSettings
    ) -> None:
        self._base = base
        self._lstm = None
        if isinstance(settings, LstmSettings):
            with needs_extra("deep"):
                from edgefer.export.recipes.fusion.network import train_lstm
            self._lstm = train_lstm(settings, summaries["steps"], labels, len(base.labels))
        blocks = self._blocks(summaries)
        if isinstance(settings, FusionSettings) and settings.fusion == "bilinear":
            widths = (block.shape[1] for name, block in blocks.items() if name != "head")
            self._base = _with_sketch(base, sum(widths), settings.seed)
            blocks = self._blocks(summaries)
        gains = [1.0] * len(blocks) if settings.as_paper else self._balancing_gains(blocks)
        self._scale = np.repeat(gains, [block.shape[1] for block in blocks.values()])
        features = np.hstack(list(blocks.values())) * self._scale
        self._offset = -features.mean(axis=0)
        class_weight = None if settings.as_paper else "balanced"
        windows = [features + self._offset]
        if _adapts_to_speech(base):
            windows.append(self._scaled(as_window(summaries, FIRST_HALF)))
        # Lower C as each clip gives more windows, so that regularization stays the same.
        cost = settings.cost / len(windows)
        self._svm = LinearSVC(C=cost, class_weight=class_weight, random_state=0)
        self._svm.fit(np.vstack(windows), np.tile(labels, len(windows)))

    def logits(self, summaries: Array) -> Array:
        margins: Array = self._svm.decision_function(self._scaled(summaries))
        return margins if margins.ndim == 2 else margins[:, None] * (-0.5, 0.5)

    def artifact(self, inverse_temperature: float) -> Artifact:
        head = {"scale": self._scale, "offset": self._offset}
        head |= {"sharpness": np.array(inverse_temperature)}
        head |= output_layer(self._svm.coef_.T, self._svm.intercept_)
        arrays = {name: array.astype(np.float32) for name, array in head.items()}
        networks = self._base.networks
        if self._lstm:
            from edgefer.export.deep.convert.recurrent import export_recurrent

            shape = STEPS, len(self._lstm.centre)
            keep_float = FLOAT.member("backbone") in networks
            lstm = export_recurrent("lstm", self._lstm, shape, keep_float=keep_float)
            networks = {**networks, **lstm}
        return replace(self._base, arrays=self._base.arrays | arrays, networks=networks)

    def _scaled(self, summaries: Array) -> Array:
        features = np.hstack(list(self._blocks(summaries).values()))
        return np.asarray(features * self._scale + self._offset)

    def _blocks(self, summaries: Array) -> dict[str, Array]:
        vectors = self._lstm.vectors(summaries["steps"]) if self._lstm else [None] * len(summaries)
        rows = [fused_blocks(self._base, *pair) for pair in zip(summaries, vectors, strict=True)]
        return {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    def _balancing_gains(self, blocks: dict[str, Array]) -> list[float]:
        """Give each block the same total variance, however many values it has, and weigh it."""
        weights = {"lstm": LSTM_WEIGHT} if len(blocks) > 1 else {}
        if self._base.preprocessing["head_movement"]:
            weights |= SPEECH_WEIGHTS
        return [
            weights.get(name, 1) / (np.sqrt(block.var(axis=0).sum() * len(blocks)) + 1e-9)
            for name, block in blocks.items()
        ]


def _adapts_to_speech(artifact: Artifact) -> bool:
    return bool(artifact.preprocessing["speech"] and artifact.preprocessing["variant"] != "paper")


def _with_sketch(base: Artifact, value_count: int, seed: int) -> Artifact:
    """Add the random bins and signs of compact bilinear pooling, one of each for every value."""
    rng = np.random.default_rng(seed)
    sketch: dict[str, Array] = {
        "bins": rng.integers(POOLED_LENGTH, size=value_count, dtype=np.uint16),
        "signs": rng.choice(np.array([-1, 1], np.int8), value_count),
    }
    preprocessing = base.preprocessing | {"pooled_length": POOLED_LENGTH}
    return replace(base, preprocessing=preprocessing, arrays=base.arrays | sketch)
