"""Whether a face in live video is at rest, and what its rest looks like."""

import math
from collections.abc import Callable
from typing import NamedTuple

from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.faces.alignment import tracking_box, upright_shape
from edgefer.edge.models.sequence.movement import (
    BEYOND_SPEECH,
    CLEAR_MOVEMENT,
    MIN_MOVEMENT,
    TypicalChanges,
    length,
)
from edgefer.edge.signals.mouth import Speech, lip_gap

SMOOTHING_S = 0.04
SETTLING_S = 0.1
"""A face that is silent and holds still for this long has settled."""
PAUSE_S = 0.3
"""After speech it must hold still for this long to be at rest, since words have gaps."""
STILL_SHARE = 0.15
"""A face holds still while it moves by less than this share of its distance from rest."""
LEAVING_S = 0.2
"""A face that does not settle has left its rest once it has looked like an expression this long."""
REST_ADAPTS_S = 1.5
RETURN_SHARE = 0.3
"""A face never returns to quite the same rest, so this share of its peak may remain."""
_ROUNDING_S = 1e-6


class Snapshot(NamedTuple):
    """One frame of a face. `signal` is its shape, as `MovementGauge` measures it."""

    time_s: float
    features: Array
    signal: Array


class RestWatcher:
    """Follows one face. It takes the first frame for the rest, until it sees a better one.

    Args:
        holds_expression: Given for a model of speech, whose typical changes tell little. It says
            whether the model sees an expression in one frame. Speech then ends the rest too.
    """

    now: Snapshot
    rest: Snapshot

    def __init__(
        self, typical: TypicalChanges, holds_expression: Callable[[Snapshot], bool] | None = None
    ) -> None:
        self._typical = typical
        self._holds_expression = holds_expression
        self._speech = Speech()
        self._still_since: Snapshot | None = None
        self._no_expression_s = 0.0
        self._peak = 0.0
        self.is_resting = True
        self.is_settled = False

    @property
    def change(self) -> Array:
        return self.now.signal - self.rest.signal

    def update(self, features: Array, landmarks: Points, time_s: float) -> None:
        signal = self._typical.gauge.signals(upright_shape(landmarks))
        if self._still_since is None:
            self.now = self.rest = self._still_since = Snapshot(time_s, features, signal)
        elapsed_s = time_s - self.now.time_s
        smoothed = signal + (self.now.signal - signal) * math.exp(-elapsed_s / SMOOTHING_S)
        self.now = Snapshot(time_s, features, smoothed)
        distance = length(self.change)
        if length(smoothed - self._still_since.signal) > max(MIN_MOVEMENT, STILL_SHARE * distance):
            self._still_since = self.now
        still_s = time_s - self._still_since.time_s + _ROUNDING_S
        is_speaking = self._is_speaking(landmarks, elapsed_s)
        self.is_settled = still_s >= SETTLING_S and not is_speaking
        if self.is_resting:
            self._watch_resting(distance, elapsed_s, is_speaking)
            return
        self._peak = max(self._peak, distance)
        if self.is_settled and (self._holds_expression is None or still_s >= PAUSE_S):
            self._watch_settled(distance)

    def come_to_rest(self) -> None:
        """Take the face as it is now for its rest."""
        self.rest = self.now
        self.is_resting = True
        self._no_expression_s = self.now.time_s

    def _is_speaking(self, landmarks: Points, elapsed_s: float) -> bool:
        """Always False for a model of posed expressions."""
        if self._holds_expression is None:
            return False
        return self._speech.update(lip_gap(landmarks, tracking_box(landmarks).side), elapsed_s) > 0

    def _watch_resting(self, distance: float, elapsed_s: float, is_speaking: bool) -> None:
        time_s = self.now.time_s
        has_left = is_speaking and distance >= CLEAR_MOVEMENT
        if self._is_expression():
            has_left |= self.is_settled or time_s - self._no_expression_s + _ROUNDING_S >= LEAVING_S
        else:
            self._no_expression_s = time_s
        if has_left:
            self.is_resting = False
            self._peak = distance
        elif distance < MIN_MOVEMENT:
            self._move_rest(self.rest.signal + min(elapsed_s / REST_ADAPTS_S, 1) * self.change)
        elif self.is_settled and (
            self._typical.is_relaxing(self.change) or time_s - self.rest.time_s > REST_ADAPTS_S
        ):
            self._move_rest(self.now.signal)

    def _watch_settled(self, distance: float) -> None:
        if self._holds_expression is None and self._typical.is_typical(self.change):
            # After a wide-open mouth, a whole frown is less than the share that may remain.
            self._peak = distance
        if distance < max(MIN_MOVEMENT, RETURN_SHARE * self._peak):
            self.come_to_rest()
        elif not self._is_expression():
            self.is_resting = True
            self._no_expression_s = self.now.time_s

    def _is_expression(self) -> bool:
        """Whether the change from rest is large enough, and of the right kind."""
        change = self.change
        is_large = length(change) >= BEYOND_SPEECH
        if self._holds_expression:
            return is_large and (
                self._typical.is_expression(change)
                or (self.is_settled and self._holds_expression(self.now))
            )
        # A face that arrived with an expression still shows that one after a small change.
        return self._typical.is_expression(change) and (
            is_large or not self._typical.is_shown_by(self.rest.signal)
        )

    def _move_rest(self, signal: Array) -> None:
        # A window starts from a frame near the rest, not from the last one before the face left it.
        is_near = length(self.now.signal - signal) < MIN_MOVEMENT / 2
        self.rest = (self.now if is_near else self.rest)._replace(signal=signal)
