"""Models that name the expression of one picture of a face."""

from abc import abstractmethod

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import evenly
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.model import Model, peak_scores

MAX_COMPARED = 32


class PhotoModel(Model):
    """Scores each frame by itself, so what `describe` gives are already the frame's scores."""

    reads_pixels = True

    @abstractmethod
    def encode(self, face: SeenFace) -> Array:
        """What the recipe learns from: a picture, a descriptor or an embedding."""

    @abstractmethod
    def score(self, encoded: Array) -> Array: ...

    def describe(self, face: SeenFace) -> Array:
        return self.score(self.encode(face))

    def score_photo(self, features: Array) -> Array | None:
        return features

    def score_clip(self, features: Array, times_s: Array) -> Array | None:
        return peak_scores(features, self.neutral)


def shown_frames(pictures: Array, count: int) -> Array:
    """The numbers of up to `count` frames that are typical of a clip's last two thirds.

    That leaves out a rest at the start, a blink, and a face that relaxes before the end.
    """
    late = evenly(np.arange(len(pictures) // 3, len(pictures)), MAX_COMPARED)
    rows = pictures[late].reshape(len(late), -1).astype(np.float32)
    distances = np.array([np.linalg.norm(rows - row, axis=1) for row in rows])
    from_typical = distances[distances.sum(axis=1).argmin()]
    return evenly(late[from_typical <= np.median(from_typical)], count)
