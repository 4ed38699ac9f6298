"""Keeping a face's label from flickering."""

import math

from edgefer.edge.core.arrays import Array

SETTLES_S = 0.2
INCUMBENT_ODDS = 2.0


class Smoother:
    """Averages scores over time, and favours the current label until another clearly beats it.

    The favour is part of the scores, so the label is always the one with the highest score.
    """

    def __init__(self) -> None:
        self._average: Array | None = None
        self._weight = 0.0
        self._time_s = 0.0
        self._label = 0

    def update(self, scores: Array | None, time_s: float) -> Array | None:
        elapsed, self._time_s = time_s - self._time_s, time_s
        if scores is None or self._average is None:
            self._average, self._weight = scores, 1.0
            self._label = 0 if scores is None else int(scores.argmax())
            return scores
        # Dividing by the weight so far keeps a face's first frame from counting for its whole past.
        self._weight = self._weight * math.exp(-elapsed / SETTLES_S) + 1
        self._average = self._average + (scores - self._average) / self._weight
        best = int(self._average.argmax())
        if self._average[best] > INCUMBENT_ODDS * self._average[self._label]:
            self._label = best
        favoured: Array = self._average.copy()
        favoured[self._label] *= INCUMBENT_ODDS
        favoured /= 1 + (INCUMBENT_ODDS - 1) * self._average[self._label]
        return favoured
