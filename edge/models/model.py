"""What the pipeline needs from a model."""

from abc import ABC, abstractmethod

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.labels import NEUTRAL
from edgefer.edge.core.results import Stretch
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.interfaces import SeenFace

PEAK_SHARE = 0.3
"""The part of a clip that is judged, so that the rest before and after does not outvote it."""


class Follower(ABC):
    """One face's state in live video."""

    stretch: Stretch | None = None
    """The frames that the scores are about, when that is not simply the latest."""

    @abstractmethod
    def update(self, features: Array, time_s: float) -> Array | None:
        """Take the face's next frame, and give its scores now."""


class Model(ABC):
    """Names expressions. Scores follow `labels` and sum to 1; None means "cannot tell"."""

    reads_pixels = False
    """False where `describe` is left as it is, so that landmarks are all that the model needs."""
    reads_colour = False
    keeps_pictures = False
    """No model's summary shows a face, so any may be cached."""
    needs_movement = False
    skips_rest = True
    """Turned off for timing, so that a face without movement costs the whole work too."""
    label_lags = True
    """False where live scores already cover seconds, so that the label follows them at once."""
    clip_frames = 60
    """The length of clip for which per-sequence latency is measured."""
    undecided = "the model cannot tell"
    """Why a clip with a face in it may get no label."""

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        self.artifact, self.engine = artifact, engine
        self.labels = artifact.labels
        self.neutral = self.labels.index(NEUTRAL) if NEUTRAL in self.labels else None

    def describe(self, face: SeenFace) -> Array:
        """The features of one face in one frame; computed once, whatever they are used for."""
        return face.landmarks

    @abstractmethod
    def score_photo(self, features: Array) -> Array | None:
        """Scores from one frame's features alone."""

    @abstractmethod
    def score_clip(self, features: Array, times_s: Array) -> Array | None:
        """Scores for a whole clip, from its frames' features stacked along the first axis."""

    def summarize(self, features: Array, times_s: Array) -> Array:
        """What evaluation keeps of a clip. Features that hold pictures must be reduced here."""
        return features

    def score_summary(self, summary: Array, times_s: Array) -> Array | None:
        return self.score_clip(summary, times_s)

    def follow(self) -> Follower:
        """The state for one more face in live video."""
        return _FrameByFrame(self)

    def name_scores(self, scores: Array | None) -> tuple[str | None, dict[str, float]]:
        """The best label, and the scores by label. Without scores, all labels are equal."""
        if scores is None:
            return None, dict.fromkeys(self.labels, 1 / len(self.labels))
        return self.labels[scores.argmax()], dict(zip(self.labels, scores.tolist(), strict=True))


class _FrameByFrame(Follower):
    def __init__(self, model: Model) -> None:
        self._model = model

    def update(self, features: Array, time_s: float) -> Array | None:
        return self._model.score_photo(features)


def peak_scores(scores: Array, neutral: int | None, share: float = PEAK_SHARE) -> Array:
    """The mean of per-frame scores over the least neutral `share` of the frames."""
    if neutral is not None:
        scores = scores[np.argsort(scores[:, neutral])[: max(round(share * len(scores)), 1)]]
    return np.asarray(scores.mean(axis=0))
