"""The `default` model: a network that in video learns each face's rest and allows for speech.

A photo cannot tell a frown from a face that rests that way, so the network has to be cautious.
A camera sees the same face for seconds, and can judge each frame against that face's own rest.
"""

import math

import cv2
import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.labels import NEUTRAL
from edgefer.edge.core.vectors import ramp, softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.model import PEAK_SHARE, Follower, peak_scores
from edgefer.edge.models.photo.network import NetworkModel

# A frame's features are its logits, and then these signals.
_SIGNALS = ("yaw", "pitch", "speaking")
_LOGITS = slice(-len(_SIGNALS))

REST_TRUSTED_AFTER_S = 1.0
REST_TIME_CONSTANT_S = 6.0
REST_POSE_DEGREES = 25
"""A rest that was learned with the head this far from its present pose counts for much less."""
KNOWN_REST_SHIFTS = {
    NEUTRAL: -2.5,
    "anger": 0.5,
    "contempt": -3,
    "disgust": -1,
    "fear": 1,
    "surprise": 1,
}
"""Added to the logits once a face's rest is known, when there is less need for caution.

Contempt and disgust lie nearest to neutral, and would otherwise take all that it gives up.
"""
DEPARTURE = (0.5, 2.0)
"""A face leaves its rest as an expression's logit gains this much on neutral's."""
REST_LEAD = 1.0
"""At its own rest, a face's neutral logit is raised until it leads by this much."""
MIN_REST_MARGIN = -1.5
"""A face whose neutral logit trails the highest by more than this is never taken to be at rest."""
SPEECH_SHIFTS = {
    NEUTRAL: -1.5,
    "anger": 0.5,
    "contempt": -2,
    "disgust": -3,
    "sadness": 2,
    "surprise": 1,
}
"""Added while a face speaks. Moving lips pass for contempt and disgust, and hide a sad mouth."""
SPEECH_TIME_CONSTANT_S = 1.0
TALKING = (0.4, 0.8)
"""Over this range of `speaking`, a face goes from pulling quick expressions to talking."""
SPEECH_FADES_S = 3.0
"""A face counts as talking through its pauses. Otherwise each would shift the scores and back."""


class DefaultModel(NetworkModel):
    """Its artifact adds `mean_rest`: the logits of an average resting face."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self.mean_rest = artifact.arrays["mean_rest"].astype(float)
        self.known_rest_shifts, self.speech_shifts = (
            np.array([shifts.get(label, 0.0) for label in self.labels])
            for shifts in (KNOWN_REST_SHIFTS, SPEECH_SHIFTS)
        )

    def describe(self, face: SeenFace) -> Array:
        pixels = self.encode(face)
        logits, _ = self.read(pixels)
        if face.signals.get("speaking") is None:
            # This is a photo. Without other frames, its mirror image evens out the errors.
            logits = (logits + self.read(cv2.flip(pixels, 1))[0]) / 2
        return np.array([*logits.tolist(), *(face.signals.get(name) or 0.0 for name in _SIGNALS)])

    def score_photo(self, features: Array) -> Array:
        return softmax(features[_LOGITS])

    def score_clip(self, features: Array, times_s: Array) -> Array:
        speaking = float(features[:, -1].mean())
        scores = softmax(features[:, _LOGITS] + speaking * self.speech_shifts)
        # The least neutral frames of speech are only its widest vowels, so all frames count then.
        share = min(PEAK_SHARE + 2 * speaking, 1)
        return peak_scores(scores, self.neutral, share)

    def follow(self) -> Follower:
        return _RestFollower(self)


class _RestFollower(Follower):
    """Keeps a running mean of the features of the frames in which one face rests."""

    def __init__(self, model: DefaultModel) -> None:
        self._model = model
        self._neutral = model.labels.index(NEUTRAL)
        self._happiness = model.labels.index("happiness")
        self._rest = np.r_[model.mean_rest, np.zeros(len(_SIGNALS))]
        self._rested_s = 0.0
        self._talking = 0.0
        self._time_s: float | None = None
        self._recent: Array | None = None

    def update(self, features: Array, time_s: float) -> Array:
        model = self._model
        elapsed_s = 0.0 if self._time_s is None else min(time_s - self._time_s, 0.5)
        self._time_s = time_s
        *own, yaw, pitch, speaking = features.tolist()
        fading = self._talking * math.exp(-elapsed_s / SPEECH_FADES_S)
        talking = self._talking = max(ramp(speaking, *TALKING), fading)
        rest_yaw, rest_pitch, _ = self._rest[_LOGITS.stop :].tolist()
        turned = math.hypot(yaw - rest_yaw, pitch - rest_pitch) / REST_POSE_DEGREES
        trust = min(self._rested_s / REST_TRUSTED_AFTER_S, 1) * math.exp(-(turned**2))
        logits = features[_LOGITS] + talking * model.speech_shifts
        logits += trust * self._correction(features[_LOGITS], talking)
        scores = softmax(logits)

        # A face that arrives with a clear expression, or any smile, may hold it without losing it.
        margin = own[self._neutral] - max(own)
        if margin > MIN_REST_MARGIN and own[self._neutral] > own[self._happiness]:
            restfulness = (1 - talking) * (1 - trust + trust * scores[self._neutral] ** 2)
            self._learn(features, elapsed_s * restfulness)

        # This mean is kept in silence too. Speech is noticed only after its first vowels, and a
        # mean that began then would begin with those.
        recent = scores if self._recent is None else self._recent
        self._recent = scores + math.exp(-elapsed_s / SPEECH_TIME_CONSTANT_S) * (recent - scores)
        averaged: Array = scores + talking * (self._recent - scores)
        return averaged

    def _correction(self, logits: Array, talking: float) -> Array:
        """What knowing this face's rest adds to its logits. At a plain rest that is nothing."""
        model, rest = self._model, self._rest[_LOGITS]
        change = (logits - rest).tolist()
        departure = ramp(max(change) - change[self._neutral], *DEPARTURE)
        correction: Array = model.mean_rest - rest + (1 - talking) * model.known_rest_shifts
        correction *= departure
        others = rest.tolist()
        lead = others.pop(self._neutral) - max(others)
        correction[self._neutral] += (1 - departure) * max(REST_LEAD - lead, 0)
        return correction

    def _learn(self, features: Array, weight_s: float) -> None:
        if weight_s > 0:
            self._rested_s = min(self._rested_s + weight_s, REST_TIME_CONSTANT_S)
            self._rest += (features - self._rest) * (weight_s / self._rested_s)
