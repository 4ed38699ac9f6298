"""Keeping a face's scores and label from flickering."""

import math

from edgefer.edge.core.arrays import Array

TIME_CONSTANT_S = 0.2
MAX_LAG_S = 0.45
"""A label that has not had the highest score for this long gives way."""
CLEAR_LEAD = 2.0
"""It gives way at once to a score this many times its own."""


class Smoother:
    """An exponential moving average of one face's scores, and a label that lags it a little."""

    def __init__(self, *, lags: bool = True) -> None:
        self._max_lag_s = MAX_LAG_S if lags else 0.0
        self._average: Array | None = None
        self._weight = 0.0
        self._time_s = 0.0
        self._label = 0
        self._led_s = -math.inf

    def update(self, scores: Array, time_s: float) -> tuple[Array, int]:
        """The smoothed scores, and the position of the label among them."""
        if self._average is None:
            self._average = scores
            self._weight = 1.0
        else:
            # Dividing by the weight so far keeps the first frame from standing for a long past.
            self._weight = self._weight * math.exp((self._time_s - time_s) / TIME_CONSTANT_S) + 1
            self._average = self._average + (scores - self._average) / self._weight
        self._time_s = time_s
        average = self._average
        best = int(average.argmax())
        if (
            best == self._label
            or time_s - self._led_s >= self._max_lag_s
            or average[best] > CLEAR_LEAD * average[self._label]
        ):
            self._label = best
            self._led_s = time_s
        return average, self._label
