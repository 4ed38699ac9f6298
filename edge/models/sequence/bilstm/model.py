"""`bilstm`: a bidirectional LSTM on three streams of features."""

from collections import deque

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.vectors import softmax
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.model import Follower
from edgefer.edge.models.sequence.base import SequenceModel
from edgefer.edge.models.sequence.bilstm.encoder import SHAPE_LENGTH, StreamEncoder, shapes_in
from edgefer.edge.models.sequence.rest import RestWatcher

SHORTEST_WINDOW_S = 0.25


class BiLstmModel(SequenceModel):
    """It reads appearance as well as movement, so a neutral class is learned like any other.

    Without that class it would give a resting face some expression, so the face must then move.
    """

    reads_pixels = True

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self._encoder = StreamEncoder(artifact, engine)
        self.reads_colour = self._encoder.reads_colour
        self._head = engine.load(artifact, "bilstm")
        self._inverse_temperature = float(artifact.arrays["sharpness"])
        settings = artifact.preprocessing
        self.window_s: float = settings["window_s"]
        self.step_s: float = self.window_s / settings["steps"]
        self.clip_frames = max(settings["steps"], self.clip_frames)

    def describe(self, face: SeenFace) -> Array:
        return self._encoder.describe(face)

    def landmarks_in(self, features: Array) -> Points:
        return shapes_in(features)

    def summarize(self, features: Array, times_s: Array) -> Array:
        return self._encoder.summarize(features, times_s)

    def score_summary(self, summary: Array, times_s: Array) -> Array | None:
        must_move = self.skips_rest and self.neutral is None
        if len(times_s) < 2 or (must_move and not self.gauge.ends(shapes_in(summary)).moves):
            return None
        return self.score_steps(summary)

    def score_steps(self, summary: Array) -> Array:
        logits = self._head(summary[:, SHAPE_LENGTH:].astype(np.float32))
        return softmax(self._inverse_temperature * logits)

    def score_clip(self, features: Array, times_s: Array) -> Array | None:
        return self.score_summary(self.summarize(features, times_s), times_s)

    def score_window(self, features: Array, times_s: Array, kept: dict[float, Array]) -> Array:
        return self.score_steps(self.summarize(features, times_s))

    def follow(self) -> Follower:
        return _SlidingWindow(self)


class _SlidingWindow(Follower):
    """Runs the head on the last `window_s`, each time the window has moved on by a step."""

    def __init__(self, model: BiLstmModel) -> None:
        self._model = model
        self._scores: Array | None = None
        self._window: deque[tuple[float, Array]] = deque()
        self._watcher = None
        if model.neutral is None and model.skips_rest:
            self._watcher = RestWatcher(model.typical)

    def update(self, features: Array, time_s: float) -> Array | None:
        model, window = self._model, self._window
        is_resting = False
        if self._watcher:
            self._watcher.update(features, model.landmarks_in(features), time_s)
            is_resting = self._watcher.is_resting
        if not window or time_s - window[-1][0] >= 0.9 * model.step_s:
            window.append((time_s, features))
            while len(window) > 2 and time_s - window[0][0] > model.window_s:
                window.popleft()
            self._scores = None
        if is_resting or time_s - window[0][0] < SHORTEST_WINDOW_S:
            return None
        if self._scores is None:
            times_s, rows = map(np.array, zip(*window, strict=True))
            self._scores = model.score_window(rows, times_s, {})
        return self._scores
