"""`siamese`: a face is compared with each expression's references, by that expression's head."""

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.backbone import Backbone
from edgefer.edge.models.model import Follower
from edgefer.edge.models.photo.base import PhotoModel

HOLD_S = 0.3


def similarities(differences: Array, weights: Array, bias: Array) -> Array:
    """A head: one dense unit on the absolute difference of two embeddings, and a sigmoid."""
    logits = np.einsum("...f,...f->...", np.abs(differences), weights) + bias
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


class SiameseModel(PhotoModel):
    """Each expression scores its share of matching references. Without a match, all score zero."""

    undecided = "the face matches no reference"

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._backbone = Backbone(artifact, engine)
        self.reads_colour = self._backbone.reads_colour
        self._cropper = FaceCropper({"size": self._backbone.size}, colour=self.reads_colour)
        arrays = artifact.arrays
        self._references = arrays["references"].astype(np.float32)
        owners = arrays["reference_labels"]
        self._head = arrays["weights"][owners], arrays["bias"][owners]
        self._thresholds = arrays["thresholds"][owners]
        membership = np.equal.outer(np.arange(len(self.labels)), owners)
        if not membership.any(axis=1).all():
            raise ValueError("each label needs a reference")
        self._mean_by_label = membership / membership.sum(axis=1, keepdims=True)
        most_references = np.bincount(owners).max()
        # Similarity breaks ties between labels, and is scaled never to outweigh one match.
        self._tie_break = 0.5 / most_references**2
        # Additive smoothing spreads one match over the labels, so a lone match is no certainty.
        self._smoothing = 1 / (most_references * len(self.labels))

    def encode(self, face: SeenFace) -> Array:
        return self._backbone(self._cropper(face))

    def score(self, encoded: Array) -> Array:
        similarity = similarities(self._references - encoded, *self._head)
        matches = similarity > self._thresholds
        if not matches.any():
            return np.zeros(len(self.labels))
        votes = self._mean_by_label @ (matches * (1 + self._tie_break * similarity))
        votes += self._smoothing
        return np.asarray(votes / votes.sum())

    def score_photo(self, features: Array) -> Array | None:
        return features if features.any() else None

    def score_clip(self, features: Array, times_s: Array) -> Array | None:
        matched = features[features.any(axis=1)]
        return super().score_clip(matched, times_s) if len(matched) else None

    def follow(self) -> Follower:
        return _HoldLastMatch()


class _HoldLastMatch(Follower):
    """Keeps the last scores briefly, so that a face near the thresholds does not flicker."""

    def __init__(self) -> None:
        self._scores: Array | None = None
        self._matched_s = 0.0

    def update(self, features: Array, time_s: float) -> Array | None:
        if features.any():
            self._scores = features
            self._matched_s = time_s
        return self._scores if time_s - self._matched_s <= HOLD_S else None
