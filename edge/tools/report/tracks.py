"""States that change over time. Memory grows with the changes, not with the frames."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from edgefer.edge.core.arrays import Array

ABSENT = -1


class Track:
    """A row of spans. Span `n` runs from `edges_s[n]` to `edges_s[n + 1]`, and has `states[n]`.

    A state is a small number, such as that of a label. The spans in between are `ABSENT`.
    """

    __slots__ = ("edges_s", "states")

    def __init__(self) -> None:
        self.edges_s = array("d")
        self.states = array("h")

    def __len__(self) -> int:
        return len(self.states)

    def add(self, start_s: float, end_s: float, state: int = 0) -> None:
        if not self.states:
            self.edges_s.append(start_s)
        elif start_s > self.edges_s[-1]:
            self.edges_s.append(start_s)
            self.states.append(ABSENT)
        elif state == self.states[-1]:
            self.edges_s[-1] = end_s
            return
        self.edges_s.append(end_s)
        self.states.append(state)

    def counts(self) -> Counter[int]:
        """How many spans each state has."""
        return Counter(state for state in self.states if state != ABSENT)

    def seconds(self) -> dict[int, float]:
        """How long each state lasts in all."""
        totals = np.bincount(np.subtract(self.states, ABSENT, dtype=int), np.diff(self.edges_s))
        return {state: float(totals[state - ABSENT]) for state in set(self.states) - {ABSENT}}

    def seconds_between(self, bounds_s: Array) -> dict[int, Array]:
        """How long each state, `ABSENT` included, lasts between each bound and the next."""
        lengths_s = np.diff(self.edges_s)
        states = np.asarray(self.states)
        seconds = {}
        for state in set(self.states):
            so_far_s = np.concatenate([[0], np.cumsum(lengths_s * (states == state))])
            seconds[state] = np.diff(np.interp(bounds_s, self.edges_s, so_far_s))
        return seconds

    def simplified(self, max_spans: int) -> "Track":
        """If there are too many spans, equal slices of time, each with its longest state."""
        if len(self) <= max_spans:
            return self
        bounds_s = np.linspace(self.edges_s[0], self.edges_s[-1], max_spans + 1)
        seconds = self.seconds_between(bounds_s)
        states = list(seconds)
        track = Track()
        for place, longest in enumerate(np.argmax(list(seconds.values()), axis=0)):
            track.add(bounds_s[place], bounds_s[place + 1], states[longest])
        return track


def total_seconds(tracks: Iterable[Track]) -> dict[int, float]:
    """How long each state lasts, summed over the tracks."""
    totals: dict[int, float] = {}
    for track in filter(None, tracks):
        for state, seconds in track.seconds().items():
            totals[state] = totals.get(state, 0) + seconds
    return totals


def fair_limit(sizes: Sequence[int], budget: int) -> int:
    """The highest cap on each of `sizes` that keeps their sum within `budget`; at least 1.

    Only the largest are cut, so a face with many changes does not crowd out one with few.
    """
    for place, size in enumerate(sorted(sizes)):
        share = budget // (len(sizes) - place)
        if size > share:
            return max(share, 1)
        budget -= size
    return max([1, *sizes])
