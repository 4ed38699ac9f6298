"""Models that name the expression of one picture of a face."""

from abc import abstractmethod

import numpy as np

from edgefer.edge.arrays import Array
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.recognizers.model import Model, peak_scores

NEAR_PEAK = 0.7


class PhotoModel(Model):
    """A frame's features are its scores."""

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
    """Up to `count` frames that show the expression, in a clip that starts at rest or holds it."""
    first = pictures[0].astype(np.float32)
    departures = np.array([np.linalg.norm(picture - first) for picture in pictures])
    # Not the largest, which in a held expression is a blink.
    shown = np.flatnonzero(departures >= NEAR_PEAK * np.quantile(departures, 0.9))
    return evenly(shown, count)


def evenly(items: Array, count: int) -> Array:
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return np.asarray(items[places.round().astype(int)])
