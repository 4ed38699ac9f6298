"""The `geometry` model: a linear reading of scale-free, signed landmark distances.

Distances are read against a reference at rest. That is the population's mean neutral face, moved
toward the person's own once they have been seen at rest; a face that smiles from its first frame
is never at rest, so its smile stays a smile.
"""

import numpy as np

from edgefer.edge.arrays import Array
from edgefer.edge.artifact import Artifact
from edgefer.edge.engine import Engine
from edgefer.edge.faces.pose import upright_shape
from edgefer.edge.recognizers.model import Follower, Model, peak_scores, softmax
from edgefer.kernels import SlidingMoments, distance_moments, pair_distances

WINDOW = 12
STILL_SPREAD = 0.012
"""Under this standard deviation of its distances, in face widths, a face is holding still."""
REST_ADAPTS_S = 3.0
ONSET_SHARE = 0.15


class ShapeModel(Model):
    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        arrays, settings = artifact.arrays, artifact.preprocessing
        self.pairs, self.reference = arrays["pairs"], arrays["reference"]
        self._weights, self._bias = arrays["weights"], arrays["bias"]
        self._personal_share: float = settings["personal_share"]
        self._least_rest: float = settings["least_rest"]

    def score_photo(self, features: Array) -> Array:
        return self.score(self.distances(upright_shape(features)), self.reference)

    def score_clip(self, features: Array, times_s: Array) -> Array:
        shapes = upright_shape(features)
        distances, reference = pair_distances(shapes, self.pairs), self.reference
        variances = distance_moments(shapes, pairs=self.pairs)[:, 0]
        if not is_still(variances):
            onset = self._onset(distances, variances)
            reference = reference + self.personal_offset(onset)
        return peak_scores(self.score(distances, reference), self.neutral)

    def follow(self) -> Follower:
        return _ShapeFollower(self)

    def distances(self, shape: Array) -> Array:
        return np.asarray(pair_distances(shape[None], self.pairs)[0])

    def score(self, distances: Array, reference: Array) -> Array:
        return softmax((distances - reference) @ self._weights + self._bias)

    def personal_offset(self, rest: Array) -> Array:
        """How far to move the reference toward a face; less, the less it looks at rest."""
        belief = min(float(self.score(rest, self.reference)[self.neutral]) / self._least_rest, 1)
        return np.asarray(self._personal_share * belief * (rest - self.reference))

    def _onset(self, distances: Array, variances: Array) -> Array:
        """The distances at the more neutral end of the clip's main movement."""
        centred = distances - distances.mean(axis=0)
        widest = centred[:, variances.argmax()]
        progress = centred @ (widest @ centred)
        margin = ONSET_SHARE * np.ptp(progress)
        ends = (progress <= progress.min() + margin, progress >= progress.max() - margin)
        shapes = np.stack([distances[end].mean(axis=0) for end in ends])
        return np.asarray(shapes[self.score(shapes, self.reference)[:, self.neutral].argmax()])


def is_still(variances: Array) -> bool:
    return bool(variances.sum() < STILL_SPREAD**2 * len(variances))


class _ShapeFollower(Follower):
    def __init__(self, model: ShapeModel) -> None:
        self._model = model
        self._window = SlidingMoments(WINDOW, pairs=model.pairs)
        self._reference = model.reference
        self._time_s = 0.0

    def update(self, features: Array, time_s: float) -> Array:
        shape = upright_shape(features)
        model, variances = self._model, self._window.push(shape)[:, 0]
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if self._window.count < WINDOW or not is_still(variances):
            return model.score(model.distances(shape), self._reference)
        # On a still face, the window's mean has less noise than any one frame.
        held = self._window.mean
        scores = model.score(held, self._reference)
        if scores.argmax() == model.neutral:
            goal = model.reference + model.personal_offset(held)
            share = min(elapsed_s / REST_ADAPTS_S, 1)
            self._reference = self._reference + share * (goal - self._reference)
        return scores
