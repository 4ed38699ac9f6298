"""Models that read movement, and how they run on live video."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.results import Stretch
from edgefer.edge.core.vectors import unit
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import upright_shape
from edgefer.edge.models.model import Follower, Model
from edgefer.edge.models.sequence.movement import CLEAR_MOVEMENT, MIN_MOVEMENT, MovementGauge

SMOOTHING_S = 0.04
PEAK_HOLDS_S = 0.1
REST_ADAPTS_S = 1.5
MAX_STRETCH_S = 4.0
MAX_FRAMES = 512
MIN_LIKENESS = 0.25
RELAXING_MARGIN = 0.15
SAME_DIRECTION = 0.85


class SequenceModel(Model):
    """Its artifact holds `rest_shape`, and `typical_changes`: each class's mean change from it."""

    needs_movement = True
    undecided = "the face does not move, and this model reads movement"

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self.gauge = MovementGauge(artifact.arrays["rest_shape"])
        self._typical = unit(self.gauge.signals(artifact.arrays["typical_changes"]), axis=1)
        self.at_rest = None if self.neutral is None else np.eye(len(self.labels))[self.neutral]

    def landmarks_in(self, features: Array) -> Points:
        return features

    def score_photo(self, features: Array) -> None:
        return None

    def follow(self) -> Follower:
        return StretchFinder(self, self.score_clip)

    def likeness(self, change: Array) -> float:
        """The cosine between a change of signal and the nearest expression's."""
        return float((self._typical @ change).max()) / _length(change)


class _Moment(NamedTuple):
    time_s: float
    features: Array
    signal: Array


class StretchFinder(Follower):
    """Waits for the face to leave its rest and settle, then classifies from there to the peak.

    The label stays while the face holds the expression, however long, and goes when it is back.
    """

    def __init__(self, model: SequenceModel, judge: Callable[[Array, Array], Array | None]) -> None:
        self._model, self._judge = model, judge
        self._moments: deque[_Moment] = deque(maxlen=MAX_FRAMES)
        self._rest: _Moment | None = None
        self._judged: Array | None = None
        self._scores = model.at_rest

    def update(self, features: Array, time_s: float) -> Array | None:
        model = self._model
        signal = model.gauge.signals(upright_shape(model.landmarks_in(features)))
        if self._rest is None:
            self._come_to_rest(_Moment(time_s, features, signal), signal)
            return self._scores
        last = self._moments[-1]
        elapsed_s = time_s - last.time_s
        signal = signal + (last.signal - signal) * math.exp(-elapsed_s / SMOOTHING_S)
        now, change = _Moment(time_s, features, signal), signal - self._rest.signal
        self._moments.append(now)
        while time_s - self._moments[0].time_s > MAX_STRETCH_S:
            self._moments.popleft()
        # A face never returns to quite the same rest, least of all after a large expression.
        reach = 0 if self._judged is None else 0.3 * _length(self._judged - self._rest.signal)
        if _length(change) < max(MIN_MOVEMENT, reach if self._is_settled(now) else 0):
            drift = min(elapsed_s / REST_ADAPTS_S, 1) if self._judged is None else 1
            self._come_to_rest(now, self._rest.signal + drift * change)
        elif self._is_settled(now):
            self._consider(now, self._rest)
        return self._scores

    def _is_settled(self, now: _Moment) -> bool:
        for earlier in reversed(self._moments):
            if now.time_s - earlier.time_s >= PEAK_HOLDS_S - 1e-6:
                pace = 0 if self._rest is None else 0.15 * _length(now.signal - self._rest.signal)
                return _length(now.signal - earlier.signal) < max(MIN_MOVEMENT / 2, pace)
        return False

    def _consider(self, now: _Moment, rest: _Moment) -> None:
        change = now.signal - rest.signal
        if self._judged is not None and _length(now.signal - self._judged) < MIN_MOVEMENT:
            return
        forward, backward = self._model.likeness(change), self._model.likeness(-change)
        is_large = _length(change) >= CLEAR_MOVEMENT
        # An expression in reverse: the face had arrived with it, and only now comes to rest.
        is_relaxing = is_large and backward > forward + RELAXING_MARGIN
        if is_large and forward >= MIN_LIKENESS and not is_relaxing:
            self._classify(now, rest)
        elif is_relaxing or now.time_s - rest.time_s > REST_ADAPTS_S:
            self._come_to_rest(now, now.signal)
        else:
            self._judged, self._scores, self.stretch = None, self._model.at_rest, None

    def _classify(self, now: _Moment, rest: _Moment) -> None:
        started, since_s = time.perf_counter(), rest.time_s
        if self._judged is not None:
            earlier, change = self._judged - rest.signal, now.signal - rest.signal
            is_deepening = earlier @ change > SAME_DIRECTION * _length(earlier) * _length(change)
            # From one expression into another, the first is left out.
            since_s = rest.time_s if is_deepening else now.time_s - PEAK_HOLDS_S
        moments = [rest, *(moment for moment in self._moments if moment.time_s > since_s)]
        times_s = np.array([moment.time_s for moment in moments])
        self._scores = self._judge(np.stack([m.features for m in moments]), times_s)
        self._judged = now.signal
        decision_ms = 1000 * (time.perf_counter() - started)
        self.stretch = Stretch(rest.time_s, now.time_s, len(moments), decision_ms)

    def _come_to_rest(self, now: _Moment, signal: Array) -> None:
        # The frame that stands for the rest is the one nearest to it, not the last before leaving.
        is_near = _length(now.signal - signal) < MIN_MOVEMENT / 2
        self._rest = (now if is_near or self._rest is None else self._rest)._replace(signal=signal)
        if not self._moments:
            self._moments.append(now)
        self._judged, self._scores, self.stretch = None, self._model.at_rest, None


def _length(vector: Array) -> float:
    return math.sqrt(vector @ vector) + 1e-12
