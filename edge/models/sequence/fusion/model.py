"""`hoghof-svm`, `vgg-lstm` and `fusion`: a linear SVM on histograms, an LSTM's vector, or both."""

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.vectors import softmax, unit
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.heads import load_head
from edgefer.edge.models.sequence.base import SequenceModel
from edgefer.edge.models.sequence.fusion.encoder import HOF_LENGTH, STEPS, ClipEncoder


def compact_bilinear(one: Array, other: Array, bins: Array, signs: Array, length: int) -> Array:
    """A count sketch of the outer product, without forming it (Fukui et al. 2016).

    `bins` and `signs` hold an entry for each value of `one`, then for each of `other`.
    """
    signed = np.concatenate([one, other]) * signs
    parts = slice(len(one)), slice(len(one), None)
    first, second = (np.fft.rfft(np.bincount(bins[part], signed[part], length)) for part in parts)
    return np.fft.irfft(first * second, length)


def fused_blocks(artifact: Artifact, summary: Array, lstm_vector: Array | None) -> list[Array]:
    """The parts of the SVM's input. `lstm_vector` is None for a recipe without an LSTM."""
    settings = artifact.preprocessing
    blocks = []
    if lstm_vector is not None:
        blocks.append(lstm_vector)
        if settings["variant"] == "default":
            # With a few hundred clips, these two statistics tell more than the LSTM learns.
            blocks += [summary["steps"].mean(axis=0), summary["steps"].std(axis=0)]
    if length := settings.get("pooled_length"):
        deep = np.concatenate(list(map(unit, blocks)))
        sketch = artifact.arrays
        pooled = compact_bilinear(summary["hog_hof"], deep, sketch["bins"], sketch["signs"], length)
        return [unit(np.sign(pooled) * np.sqrt(np.abs(pooled)))]
    return blocks + (np.split(summary["hog_hof"], [HOF_LENGTH]) if settings["histograms"] else [])


class FusionModel(SequenceModel):
    reads_pixels = True
    clip_frames = STEPS

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._encoder = ClipEncoder(artifact, engine)
        self.reads_colour = self._encoder.reads_colour
        has_lstm = "backbone_size" in artifact.preprocessing
        self._lstm = engine.load(artifact, "lstm") if has_lstm else None
        self._head = load_head("linear", artifact.arrays)

    def describe(self, face: SeenFace) -> Array:
        return self._encoder.describe(face)

    def landmarks_in(self, features: Array) -> Points:
        return features["landmarks"]

    def summarize(self, features: Array, times_s: Array) -> Array:
        return self._encoder.summarize(features, times_s)

    def score_summary(self, summary: Array, times_s: Array) -> Array | None:
        if self.skips_rest and not summary["moves"]:
            return self.rest_scores(self.gauge.signals(summary["peak"] - summary["onset"]))
        lstm_vector = self._lstm(summary["steps"]) if self._lstm else None
        return softmax(
            self._head(np.concatenate(fused_blocks(self.artifact, summary, lstm_vector)))
        )

    def score_clip(self, features: Array, times_s: Array) -> Array | None:
        return self.score_summary(self.summarize(features, times_s), times_s)
