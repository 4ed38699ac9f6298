"""The `geometry` model: a linear reading of scale-free, signed landmark distances.

Distances are read against the population's mean face at rest, so a smile that is held from the
first frame stays a smile. The moments over time find the person's own rest, which refines that.
"""

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import upright_shape
from edgefer.edge.models.model import Follower, Model, peak_scores
from edgefer.edge.models.sequence.movement import MovementGauge
from edgefer.kernels import SlidingMoments, distance_moments, pair_distances

WINDOW = 12
STILL_SPREAD = 0.003
"""Under this standard deviation of its distances, in face widths, a face is holding still."""
REST_ADAPTS_S = 3.0
ONSET_SHARE = 0.15


class GeometryModel(Model):
    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        arrays, settings = artifact.arrays, artifact.preprocessing
        self.pairs, self.reference = arrays["pairs"], arrays["reference"]
        self._weights, self._bias = arrays["weights"], arrays["bias"]
        self._personal_share: float = settings["personal_share"]
        self._change_gain: float = settings["change_gain"]

    def score_photo(self, features: Array) -> Array:
        return self.score(self.distances(upright_shape(features)), self.reference)

    def score_clip(self, features: Array, times_s: Array) -> Array:
        shapes = upright_shape(features)
        distances = pair_distances(shapes, self.pairs)
        onset = self._onset(distances, distance_moments(shapes, pairs=self.pairs)[:, 0])
        # A change is the person's expression for certain, and not the build of their face.
        if MovementGauge(shapes[0]).ends(shapes, least=0).moves:
            distances += self._change_gain * (distances - onset)
        return peak_scores(self.score(distances, onset), self.neutral)

    def follow(self) -> Follower:
        return _GeometryFollower(self)

    def distances(self, shape: Array) -> Array:
        return np.asarray(pair_distances(shape[None], self.pairs)[0])

    def score(self, distances: Array, rest: Array) -> Array:
        """`rest` is the same face at rest or, where that is not known, the `reference`."""
        against = self.reference + self._personal_share * (rest - self.reference)
        return softmax((distances - against) @ self._weights + self._bias)

    def _onset(self, distances: Array, variances: Array) -> Array:
        """The distances at the more neutral end of the clip's main movement."""
        centred = distances - distances.mean(axis=0)
        progress = centred @ (centred[:, variances.argmax()] @ centred)
        margin = ONSET_SHARE * np.ptp(progress)
        ends = (progress <= progress.min() + margin, progress >= progress.max() - margin)
        shapes = np.stack([distances[end].mean(axis=0) for end in ends])
        return np.asarray(shapes[self.score(shapes, self.reference)[:, self.neutral].argmax()])


class _GeometryFollower(Follower):
    def __init__(self, model: GeometryModel) -> None:
        self._model = model
        self._window = SlidingMoments(WINDOW, pairs=model.pairs)
        self._rest = model.reference
        self._time_s = 0.0

    def update(self, features: Array, time_s: float) -> Array:
        model, shape = self._model, upright_shape(features)
        variances = self._window.push(shape)[:, 0]
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if self._window.count < WINDOW or variances.sum() > STILL_SPREAD**2 * len(variances):
            return model.score(model.distances(shape), self._rest)
        # On a still face, the window's mean has less noise than any one frame.
        held = self._window.mean
        scores = model.score(held, self._rest)
        if scores.argmax() == model.neutral:
            self._rest = self._rest + min(elapsed_s / REST_ADAPTS_S, 1) * (held - self._rest)
        return scores
