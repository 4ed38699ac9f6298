"""The window of live video that a geometry or fusion model classifies."""

import math
import time
from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.results import Stretch
from edgefer.edge.faces.alignment import upright_shape
from edgefer.edge.models.model import Follower
from edgefer.edge.models.sequence.movement import (
    BEYOND_SPEECH,
    MIN_MOVEMENT,
    length,
)
from edgefer.edge.models.sequence.rest import RestWatcher, Snapshot

if TYPE_CHECKING:
    from edgefer.edge.models.sequence.base import SequenceModel

STEP_S = 0.1
"""The time between two classifications of a face that moves."""
MAX_WINDOW_S = 4.0
MAX_FRAMES = 512
MAX_PAUSE_S = 1.0
"""A window of speech keeps this much of a rest, as the clips that the model learned from do."""
MAX_VERDICT_S = 1.0
RECENT_S = 0.3
SAME_DIRECTION = 0.85
"""The cosine above which a further change deepens an expression, rather than starts another."""
SURE_SCORE = 0.9
"""Before the face settles, the recent frames need this score to overrule the whole window."""


class WindowFollower(Follower):
    """Classifies the face's rest and its frames since, as `classify` would a clip of them.

    The window grows to `MAX_WINDOW_S` and then slides, so that speech is judged over whole words.
    When the recent frames show another expression, the older ones are dropped at once.
    """

    def __init__(self, model: "SequenceModel") -> None:
        self._model = model
        self._watcher = RestWatcher(
            model.typical, self._holds_expression if model.reads_speech else None
        )
        self._window: deque[Snapshot] = deque(maxlen=MAX_FRAMES)
        self._kept: dict[float, Array] = {}
        self._moved_s = -math.inf
        self._verdicts: deque[tuple[Snapshot, bool]] = deque(maxlen=2)
        # These describe the last classification.
        self._scores: Array | None = None
        self._judged: Snapshot | None = None
        self._was_settled = False

    def update(self, features: Array, time_s: float) -> Array | None:
        watcher = self._watcher
        watcher.update(features, self._model.landmarks_in(features), time_s)
        self._window.append(watcher.now)
        self._drop_until(time_s - MAX_WINDOW_S)
        if watcher.is_resting and self._model.skips_rest:
            return self._rest(time_s)
        self._moved_s = time_s
        if self._is_due():
            self._judge()
        return self._scores

    def _rest(self, time_s: float) -> Array | None:
        if not self._model.reads_speech:
            self._drop_until(max(self._moved_s, self._watcher.rest.time_s))
        elif time_s - self._moved_s > MAX_PAUSE_S:
            self._drop_until(time_s - MAX_PAUSE_S)
        self._judged = None
        self.stretch = None
        if self._model.neutral is None or self._holds_expression(self._watcher.rest):
            return None
        return self._model.rest_scores(self._watcher.change)

    def _holds_expression(self, frame: Snapshot) -> bool:
        """The model's verdict on one frame alone. It is reused for frames much like that one."""
        for checked, verdict in self._verdicts:
            is_near = length(frame.signal - checked.signal) < MIN_MOVEMENT
            if is_near and frame.time_s - checked.time_s < MAX_VERDICT_S:
                return verdict
        scores = self._model.score_window(np.stack([frame.features] * 2), np.zeros(2), {})
        shape = upright_shape(self._model.landmarks_in(frame.features))
        verdict = self._model.holds_expression(shape, scores)
        self._verdicts.append((frame, verdict))
        return verdict

    def _drop_until(self, time_s: float) -> None:
        while self._window and self._window[0].time_s <= time_s:
            self._window.popleft()

    def _is_due(self) -> bool:
        """A held expression keeps its scores, however long it is held."""
        now = self._watcher.now
        judged = self._judged
        if judged is None:
            return True
        if self._watcher.is_settled and self._model.skips_rest:
            return not self._was_settled or length(now.signal - judged.signal) >= MIN_MOVEMENT
        return now.time_s - judged.time_s >= 0.9 * STEP_S

    def _judge(self) -> None:
        started = time.perf_counter()
        watcher = self._watcher
        scores = self._score_since(-math.inf)
        self._scores = self._overruled(scores) if self._has_turned() else scores
        self._judged = watcher.now
        self._was_settled = watcher.is_settled
        in_use = {watcher.rest.time_s, *(frame.time_s for frame in self._window)}
        self._kept = {time_s: kept for time_s, kept in self._kept.items() if time_s in in_use}
        peak = self._window[int(np.linalg.norm(self._changes(), axis=1).argmax())]
        decision_ms = 1000 * (time.perf_counter() - started)
        self.stretch = Stretch(watcher.rest.time_s, peak.time_s, len(self._window) + 1, decision_ms)
        # Typical changes in speech do not show whether a face has relaxed, but the classifier does.
        is_neutral = self._scores.argmax() == self._model.neutral
        if self._model.reads_speech and watcher.is_settled and is_neutral:
            watcher.come_to_rest()

    def _overruled(self, scores: Array) -> Array:
        """The recent frames' scores if they show another expression, or else the window's."""
        is_settled = self._watcher.is_settled
        since_s = self._watcher.now.time_s - (STEP_S if is_settled else RECENT_S)
        recent = self._score_since(since_s)
        # In a mean over speech, the older frames would also weaken the same label's score.
        if recent.argmax() == scores.argmax() and not self._model.reads_speech:
            return scores
        if is_settled or recent.max() >= SURE_SCORE:
            self._drop_until(since_s)
            return recent
        return scores

    def _changes(self) -> Array:
        signals = [frame.signal for frame in self._window]
        return np.asarray(np.subtract(signals, self._watcher.rest.signal))

    def _has_turned(self) -> bool:
        """Whether the face may have passed into another expression than the window's."""
        change = self._watcher.change
        changes = self._changes()
        if self._model.reads_speech:
            return min(length(change), length(change - changes.mean(axis=0))) > BEYOND_SPEECH
        if self._watcher.is_settled:
            return True
        peak = changes[np.linalg.norm(changes, axis=1).argmax()]
        return bool(peak @ change < SAME_DIRECTION * length(peak) * length(change))

    def _score_since(self, time_s: float) -> Array:
        frames = [frame for frame in self._window if frame.time_s > time_s]
        if self._watcher.rest.time_s < frames[0].time_s:
            frames.insert(0, self._watcher.rest)
        times_s, features, _ = zip(*frames, strict=True)
        return self._model.score_window(np.stack(features), np.array(times_s), self._kept)
