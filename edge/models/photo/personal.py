"""An enrolled model. A face like an enrolled one gets that label, and any other `default`'s."""

import math

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.photo.network import NetworkModel

# Distances are one minus the cosine between two faces' features.
SOFTNESS = 0.04
PRIOR_WEIGHT = 4.0
"""How much `default`'s scores weigh among the enrolled labels, per unit of distance to them."""
PRIOR_FLOOR = 0.02


class PersonalModel(NetworkModel):
    """Its arrays are described in docs/artifact.md. It needs no kernel, and so no numba."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        arrays = artifact.arrays
        self._references = arrays["references"].astype(np.float32)
        self._enrolled, self._starts = np.unique(arrays["reference_labels"], return_index=True)
        self._profiles = arrays["profiles"]
        self._reaches = arrays["reaches"]
        self._inherited = arrays["inherited"]

    def score(self, encoded: Image) -> Array:
        logits, features = self.read(encoded)
        general = softmax(logits)
        cosines = np.maximum.reduceat(self._references @ features, self._starts)
        cosines /= math.sqrt(features @ features) + 1e-9
        distance = 1 - max(cosines.tolist())
        prior = PRIOR_WEIGHT * distance * np.log(self._profiles @ general + PRIOR_FLOOR)
        own_share = 0.5 + 0.5 * math.tanh((self._reaches @ general - distance) / (2 * SOFTNESS))
        scores: Array = self._inherited @ general * (1 - own_share)
        scores[self._enrolled] += own_share * softmax(cosines / SOFTNESS + prior)
        return scores
