"""What the models that read movement have in common."""

from abc import abstractmethod

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.model import Follower, Model
from edgefer.edge.models.sequence.movement import TypicalChanges, mouth_width
from edgefer.edge.models.sequence.window import WindowFollower

HELD_SCORE = 0.5
"""A face that has not moved is not called neutral if an expression gets this score."""
SMILE_WIDTH = 1.15
"""Few mouths at rest are this many times as wide as the mean one, and most that laugh are."""
REST_SLOPE = 8.0
MAX_REST_PROGRESS = 0.45


class SequenceModel(Model):
    """Its artifact holds `rest_shape`, and `typical_changes`: each class's mean change from it."""

    needs_movement = True
    undecided = "the face does not move, and this model reads movement"

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        arrays = artifact.arrays
        self.typical = TypicalChanges(arrays["rest_shape"], arrays["typical_changes"])
        self.gauge = self.typical.gauge
        # Only an artifact that was stored without this setting needs the guess.
        self.reads_speech: bool = artifact.preprocessing.get(
            "speech", self.typical.look_like_speech()
        )

    def landmarks_in(self, features: Array) -> Points:
        return features

    def score_photo(self, features: Array) -> None:
        return None

    def follow(self) -> Follower:
        return WindowFollower(self)

    @abstractmethod
    def score_window(self, features: Array, times_s: Array, kept: dict[float, Array]) -> Array:
        """The classifier's scores for some frames, whether or not the face moves in them.

        Args:
            kept: For costly work on a frame, under its time. Live windows overlap, and share it.
        """

    def score_still(self, onset: Points, peak: Points, scores: Array) -> Array | None:
        """Scores for a clip without movement, which the classifier gave `scores`."""
        if self.holds_expression(onset, scores):
            return None
        return self.rest_scores(self.gauge.signals(peak - onset))

    def holds_expression(self, shape: Points, scores: Array) -> bool:
        """Whether a face that has not moved shows an expression, and so is not neutral."""
        if scores.argmax() != self.neutral and scores.max() >= HELD_SCORE:
            return True
        if self.reads_speech:  # Its typical changes are mostly the jaw's, and show no smile.
            rest_shape = self.artifact.arrays["rest_shape"]
            return mouth_width(shape) >= SMILE_WIDTH * mouth_width(rest_shape)
        return self.typical.is_shown_by(self.gauge.signals(shape))

    def rest_scores(self, change: Array) -> Array | None:
        """Scores for a face whose `change` of signal is no expression; None without `neutral`.

        An expression's score grows with the share of its typical change that the face has made.
        It would equal neutral's halfway, so the share is capped below that and neutral leads.
        """
        if self.neutral is None:
            return None
        progress = np.clip(self.typical.progress(change), 0, MAX_REST_PROGRESS)
        return softmax(np.insert(REST_SLOPE * (progress - 0.5), self.neutral, 0))
