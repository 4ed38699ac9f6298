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
from edgefer.edge.core.vectors import softmax, unit
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import upright_shape
from edgefer.edge.models.model import Follower, Model
from edgefer.edge.models.sequence.movement import CLEAR_MOVEMENT, MIN_MOVEMENT, MovementGauge

SMOOTHING_S = 0.04
SETTLING_S = 0.1
"""How long the face must hold still before its expression is classified."""
REST_ADAPTS_S = 1.5
MAX_STRETCH_S = 4.0
MAX_FRAMES = 512
MIN_SIMILARITY = 0.25
RELAXING_MARGIN = 0.15
SAME_DIRECTION = 0.85
"""The cosine above which a further change deepens an expression, rather than starts another."""
REST_SLOPE = 8.0
MAX_REST_PROGRESS = 0.45


class SequenceModel(Model):
    """Its artifact holds `rest_shape`, and `typical_changes`: each class's mean change from it."""

    needs_movement = True
    undecided = "the face does not move, and this model reads movement"

    def __init__(self, artifact: Artifact, engine: Engine) -> None:
        super().__init__(artifact, engine)
        self.gauge = MovementGauge(artifact.arrays["rest_shape"])
        typical = self.gauge.signals(artifact.arrays["typical_changes"])
        self._directions = unit(typical, axis=1)
        if self.neutral is not None:
            per_change = typical / ((typical**2).sum(axis=1, keepdims=True) + 1e-12)
            self._progress_weights = np.insert(per_change, self.neutral, 0, axis=0)

    def landmarks_in(self, features: Array) -> Points:
        return features

    def score_photo(self, features: Array) -> None:
        return None

    def follow(self) -> Follower:
        return StretchFinder(self, self.score_clip)

    def similarity(self, change: Array) -> float:
        """The cosine between a change of signal and the most similar expression's."""
        return float((self._directions @ change).max()) / _length(change)

    def rest_scores(self, change: Array) -> Array | None:
        """Scores for a face whose `change` of signal is no expression; None without `neutral`.

        An expression's score grows with the share of its typical change that the face has made.
        It would equal neutral's halfway, so the share is capped below that and neutral leads.
        """
        if self.neutral is None:
            return None
        progress = np.clip(self._progress_weights @ change, 0, MAX_REST_PROGRESS)
        logits = REST_SLOPE * (progress - 0.5)
        logits[self.neutral] = 0
        return softmax(logits)


class _Moment(NamedTuple):
    time_s: float
    features: Array
    signal: Array


class StretchFinder(Follower):
    """Waits for the face to leave its rest and settle, then classifies from there to the peak.

    The label stays while the face holds the expression, however long, and goes when it relaxes.

    Args:
        classify: From a stretch's features and times to its scores.
    """

    def __init__(
        self, model: SequenceModel, classify: Callable[[Array, Array], Array | None]
    ) -> None:
        self._model = model
        self._classify = classify
        self._moments: deque[_Moment] = deque(maxlen=MAX_FRAMES)
        self._rest: _Moment | None = None
        # These two describe the expression that the face holds, and are None at rest.
        self._peak_signal: Array | None = None
        self._scores: Array | None = None

    def update(self, features: Array, time_s: float) -> Array | None:
        model = self._model
        signal = model.gauge.signals(upright_shape(model.landmarks_in(features)))
        if self._rest is None:
            self._rest = _Moment(time_s, features, signal)
            self._moments.append(self._rest)
        else:
            self._advance(_Moment(time_s, features, signal), self._rest)
        if self._peak_signal is None:
            return model.rest_scores(self._moments[-1].signal - self._rest.signal)
        return self._scores

    def _advance(self, now: _Moment, rest: _Moment) -> None:
        last = self._moments[-1]
        elapsed_s = now.time_s - last.time_s
        smoothed = now.signal + (last.signal - now.signal) * math.exp(-elapsed_s / SMOOTHING_S)
        now = _Moment(now.time_s, now.features, smoothed)
        self._moments.append(now)
        while now.time_s - self._moments[0].time_s > MAX_STRETCH_S:
            self._moments.popleft()
        change = now.signal - rest.signal
        is_settled = self._is_settled(now, rest)
        tolerance = MIN_MOVEMENT
        if self._peak_signal is not None and is_settled:
            # A face never returns to quite the same rest, least of all after a large expression.
            tolerance = max(tolerance, 0.3 * _length(self._peak_signal - rest.signal))
        if _length(change) < tolerance:
            drift = min(elapsed_s / REST_ADAPTS_S, 1) if self._peak_signal is None else 1
            self._come_to_rest(now, rest, rest.signal + drift * change)
        elif is_settled:
            self._judge_settled(now, rest)

    def _is_settled(self, now: _Moment, rest: _Moment) -> bool:
        for earlier in reversed(self._moments):
            if now.time_s - earlier.time_s >= SETTLING_S - 1e-6:
                tolerance = max(MIN_MOVEMENT / 2, 0.15 * _length(now.signal - rest.signal))
                return _length(now.signal - earlier.signal) < tolerance
        return False

    def _judge_settled(self, now: _Moment, rest: _Moment) -> None:
        """Decide whether a face that holds still away from rest shows an expression."""
        if self._peak_signal is not None and _length(now.signal - self._peak_signal) < MIN_MOVEMENT:
            return
        change = now.signal - rest.signal
        forward = self._model.similarity(change)
        backward = self._model.similarity(-change)
        is_large = _length(change) >= CLEAR_MOVEMENT
        # An expression in reverse means that the face arrived with it, and only now relaxes.
        is_relaxing = is_large and backward > forward + RELAXING_MARGIN
        if is_large and forward >= MIN_SIMILARITY and not is_relaxing:
            self._classify_stretch(now, rest)
        elif is_relaxing or now.time_s - rest.time_s > REST_ADAPTS_S:
            self._come_to_rest(now, rest, now.signal)
        else:
            self._forget_expression()

    def _classify_stretch(self, now: _Moment, rest: _Moment) -> None:
        started = time.perf_counter()
        since_s = rest.time_s
        if self._peak_signal is not None:
            earlier = self._peak_signal - rest.signal
            change = now.signal - rest.signal
            if earlier @ change <= SAME_DIRECTION * _length(earlier) * _length(change):
                # One expression has turned into another, so the frames of the first are left out.
                since_s = now.time_s - SETTLING_S
        moments = [rest, *(moment for moment in self._moments if moment.time_s > since_s)]
        times_s = np.array([moment.time_s for moment in moments])
        self._scores = self._classify(np.stack([moment.features for moment in moments]), times_s)
        self._peak_signal = now.signal
        decision_ms = 1000 * (time.perf_counter() - started)
        self.stretch = Stretch(rest.time_s, now.time_s, len(moments), decision_ms)

    def _come_to_rest(self, now: _Moment, rest: _Moment, signal: Array) -> None:
        # A stretch starts from a frame near the rest, not from the last one before it left.
        is_near = _length(now.signal - signal) < MIN_MOVEMENT / 2
        self._rest = (now if is_near else rest)._replace(signal=signal)
        self._forget_expression()

    def _forget_expression(self) -> None:
        self._peak_signal = None
        self._scores = None
        self.stretch = None


def _length(vector: Array) -> float:
    return math.sqrt(vector @ vector) + 1e-12
