"""The `geometry-*` recipes: a classifier on selected distances between landmarks over a clip."""

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import LANDMARK_COUNT, upright_shape
from edgefer.edge.models.heads import load_head
from edgefer.edge.models.sequence.base import SequenceModel
from edgefer.edge.models.sequence.movement import MIN_MOVEMENT, Ends
from edgefer.kernels import affine_onto, distance_moments, pair_distances

_RIGID = np.isin(np.arange(LANDMARK_COUNT), np.r_[0:3, 14:17, 27:31, 36, 39, 42, 45])


def pair_features(variant: str, landmarks: Points, ends: Ends, pairs: Array) -> Array:
    """A clip's features, shape (pairs, features of a pair); for training and inference.

    The paper's are the variance, skewness and kurtosis of the distance in pixels. The default's are
    its signed change from onset to peak, per unit of the whole face's movement, and its value at
    the peak, both in face widths.
    """
    if variant == "paper":
        return distance_moments(landmarks, pairs=pairs).astype(np.float32)
    # An affine map through the rigid points undoes most of a nod or turn during the expression.
    unturned = affine_onto(ends.peak, ends.onset, _RIGID)
    distances = pair_distances(np.array((ends.onset, unturned, ends.peak)), pairs)
    distances[1] = (distances[1] - distances[0]) / max(ends.movement, MIN_MOVEMENT)
    return distances[1:].T


class SelectedDistancesModel(SequenceModel):
    """Only the distances behind the selected features are computed."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._variant: str = artifact.preprocessing["variant"]
        self._pairs = artifact.arrays["pairs"]
        self._selected = artifact.arrays["selected"]
        self._head = load_head(artifact.preprocessing["head"], artifact.arrays)

    def score_clip(self, features: Array, times_s: Array) -> Array | None:
        ends = self.gauge.ends(upright_shape(features))
        if self.skips_rest and not ends.moves:
            return self.rest_scores(self.gauge.signals(ends.peak - ends.onset))
        values = pair_features(self._variant, features, ends, self._pairs).take(self._selected)
        return softmax(self._head(values))
