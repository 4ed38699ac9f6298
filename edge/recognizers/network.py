"""A network that names the expression of one aligned face, as `default` does."""

from typing import Any

from edgefer.edge.arrays import Array, Image, Points
from edgefer.edge.artifact import Artifact
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.pose import aligned_pose, crop
from edgefer.edge.recognizers.model import Model, peak_scores, softmax


class NetworkModel(Model):
    reads_pixels = True

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._network = engine.load(artifact, "expression")
        self._size: int = artifact.preprocessing["size"]
        self._offsets = artifact.arrays["logit_offsets"]

    def describe(self, image: Image, landmarks: Points, memory: dict[str, Any]) -> Array:
        logits = self._network(crop(image, aligned_pose(landmarks), self._size)[None])
        return softmax(logits + self._offsets)

    def score_photo(self, features: Array) -> Array:
        return features

    def score_clip(self, features: Array, times_s: Array) -> Array:
        return peak_scores(features, self.neutral)
