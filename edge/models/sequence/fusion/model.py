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

STILL_PREFIX = "still_"
"""It marks the arrays of a second head, which reads only the backbone's mean features."""


def compact_bilinear(one: Array, other: Array, bins: Array, signs: Array, length: int) -> Array:
    """A count sketch of the outer product, without forming it (Fukui et al. 2016).

    `bins` and `signs` hold an entry for each value of `one`, then for each of `other`.
    """
    signed = np.concatenate([one, other]) * signs
    parts = slice(len(one)), slice(len(one), None)
    first, second = (np.fft.rfft(np.bincount(bins[part], signed[part], length)) for part in parts)
    return np.fft.irfft(first * second, length)


def fused_blocks(artifact: Artifact, summary: Array, lstm_vector: Array | None) -> dict[str, Array]:
    """The parts of the SVM's input, in order. Without an LSTM, `lstm_vector` is None."""
    settings = artifact.preprocessing
    blocks = {}
    if lstm_vector is not None:
        blocks["lstm"] = lstm_vector
        if settings["variant"] == "default":
            # With a few hundred clips, these two statistics tell more than the LSTM learns.
            blocks["mean"] = summary["steps"].mean(axis=0)
            blocks["spread"] = summary["steps"].std(axis=0)
    if length := settings.get("pooled_length"):
        deep = np.concatenate(list(map(unit, blocks.values())))
        sketch = artifact.arrays
        pooled = compact_bilinear(summary["hog_hof"], deep, sketch["bins"], sketch["signs"], length)
        blocks = {"pooled": unit(np.sign(pooled) * np.sqrt(np.abs(pooled)))}
    elif settings["histograms"]:
        blocks["hof"], blocks["hog"] = np.split(summary["hog_hof"], [HOF_LENGTH])
    if settings.get("head_movement"):
        blocks["head"] = summary["head"]
    return blocks


class FusionModel(SequenceModel):
    reads_pixels = True
    clip_frames = STEPS

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._encoder = ClipEncoder(artifact, engine)
        self.reads_colour = self._encoder.reads_colour
        self.label_lags = not self.reads_speech
        has_lstm = "backbone_size" in artifact.preprocessing
        self._lstm = engine.load(artifact, "lstm") if has_lstm else None
        self._head = load_head("linear", artifact.arrays)
        still_arrays = {
            name.removeprefix(STILL_PREFIX): array
            for name, array in artifact.arrays.items()
            if name.startswith(STILL_PREFIX)
        }
        self._still_head = load_head("linear", still_arrays) if still_arrays else None

    def describe(self, face: SeenFace) -> Array:
        return self._encoder.describe(face)

    def landmarks_in(self, features: Array) -> Points:
        return features["landmarks"]

    def summarize(self, features: Array, times_s: Array) -> Array:
        return self._encoder.summarize(features, times_s)

    def score_summary(self, summary: Array, times_s: Array) -> Array | None:
        scores = self._classify(summary)
        if self.skips_rest and not summary["moves"]:
            return self.score_still(summary["onset"], summary["peak"], scores)
        return scores

    def score_clip(self, features: Array, times_s: Array) -> Array | None:
        return self.score_summary(self.summarize(features, times_s), times_s)

    def score_window(self, features: Array, times_s: Array, kept: dict[float, Array]) -> Array:
        return self._classify(self._encoder.summarize(features, times_s, kept))

    def _classify(self, summary: Array) -> Array:
        lstm_vector = self._lstm(summary["steps"]) if self._lstm else None
        blocks = fused_blocks(self.artifact, summary, lstm_vector)
        logits = self._head(np.concatenate(list(blocks.values())))
        if self._still_head:
            # The main head has seen only speech, and would call any face that holds still neutral.
            still_logits = self._still_head(summary["steps"].mean(axis=0))
            logits = still_logits + summary["liveliness"] * (logits - still_logits)
        return softmax(logits)
