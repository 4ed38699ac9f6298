"""A recording in order of time: a row for each minute, and a list of the changes."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.tools.report.history import FaceHistory, Recording, Run
from edgefer.edge.tools.report.selection import Selection
from edgefer.edge.tools.report.tracks import ABSENT, Track
from edgefer.edge.tools.report.wording import Labels, clock, count, duration, link, text

PERIODS_S = {"Minute by minute": 60, "Every ten minutes": 600, "Hour by hour": 3600}
MIN_PERIODS = 3
MAX_PERIODS = 240
PERIOD_SHARES = 3
MAX_PRINTED_CHANGES = 150
DAY_S = 86400


def period_table(recording: Recording, labels: Labels) -> Iterator[str]:
    """The shares in each minute, or in longer periods if there would be too many rows.

    Empty periods that follow each other share one row.
    """
    heading, period_s = _period(recording.end_s - recording.start_s)
    first = math.floor(recording.start_s / period_s)
    # A recording of whole minutes can end just after the last one, and that rest gets no row.
    bounds_s = period_s * np.arange(first, math.ceil((recording.end_s - 0.5) / period_s) + 1)
    if len(bounds_s) <= MIN_PERIODS:
        return
    seconds: dict[int, Array] = defaultdict(lambda: np.zeros(len(bounds_s) - 1))
    face_counts = np.zeros(len(bounds_s) - 1, int)
    for face in recording.faces.values():
        own = face.labels.seconds_between(bounds_s)
        own.pop(ABSENT, None)
        face_counts += sum(own.values()) > 1e-6
        for label, amounts in own.items():
            seconds[label] += amounts
    gaps_s = recording.gaps.seconds_between(bounds_s).get(0, np.zeros(len(face_counts)))
    yield f"<h3>{heading}</h3><ol class=periods>"
    is_empty = False
    for place, start_s in enumerate(bounds_s[:-1]):
        present = {label: own[place] for label, own in seconds.items() if own[place] > 1e-6}
        facts = [count(int(face_counts[place]), "face")] if present else []
        if gaps_s[place] > 1e-6:
            facts.append(f"no frames for {duration(gaps_s[place])}")
        was_empty = is_empty
        is_empty = not facts
        if is_empty and was_empty:
            continue
        time = link(start_s, clock(start_s, tenths=False), end_s=start_s + period_s)
        yield f"<li>{time} {labels.bar(present, max(period_s, sum(present.values())))}"
        yield f"<div><small>{', '.join(facts) or 'nobody in view from here'}</small>"
        yield f"{labels.shares(present, most=PERIOD_SHARES)}</div>"
    yield "</ol>"


def _period(length_s: float) -> tuple[str, int]:
    for heading, period_s in PERIODS_S.items():
        if length_s <= MAX_PERIODS * period_s:
            return heading, period_s
    days = math.ceil(length_s / DAY_S / MAX_PERIODS)
    return "Day by day" if days == 1 else f"Every {days:,} days", days * DAY_S


class ChangeList:
    """Arrivals, departures, changes of label, triggers and gaps.

    Each track gives a change at each of its edges. Of a track with too many, evenly spread ones
    are listed, so that the list always reaches the recording's end.
    """

    def __init__(self, run: Run, recording: Recording, labels: Labels) -> None:
        self._recording = recording
        self._labels = labels
        self._triggers = [text(name) for name in run.triggers]

    def parts(self, selection: Selection) -> Iterator[str]:
        changes = []
        total = 0
        for track, face, describe in self._tracks(selection):
            # What lasts to the recording's end does not end there.
            edges = len(track.edges_s) - (track.edges_s[-1] == self._recording.end_s)
            total += edges
            who = f" data-face={face.id}" if face else ""
            for edge in np.linspace(0, edges - 1, min(edges, selection.changes_each)).round():
                time_s = track.edges_s[int(edge)]
                changes.append((time_s, f"<li{who}>{link(time_s)} {describe(int(edge))}"))
        if not changes:
            return
        changes.sort(key=lambda change: change[0])
        part = f"{len(changes):,} of " if len(changes) < total else ""
        is_long = len(changes) > MAX_PRINTED_CHANGES
        yield f"<h3>Changes <small>{part}{total:,}</small></h3>"
        if is_long:
            yield "<p class='aside print-only'>There are too many to print; see the HTML file.</p>"
        yield f"<ol class='changes{' long' * is_long}'>"
        yield from (item for _, item in changes)
        yield "</ol>"

    def _tracks(
        self, selection: Selection
    ) -> Iterator[tuple[Track, FaceHistory | None, Callable[[int], str]]]:
        for face in selection.drawn_faces(self._recording):
            yield face.labels, face, partial(self._label_change, face)
            for trigger, track in face.triggers.items():
                yield track, face, partial(self._trigger_change, face, trigger)
        if self._recording.gaps:
            yield self._recording.gaps, None, self._gap_change

    def _label_change(self, face: FaceHistory, edge: int) -> str:
        track = face.labels
        before = track.states[edge - 1] if edge else ABSENT
        after = track.states[edge] if edge < len(track) else ABSENT
        if before == ABSENT:
            return f"Face {face.id} {'is back' if edge else 'came'}: {self._labels.tag(after)}"
        if after != ABSENT:
            return f"Face {face.id}: {self._labels.names[before]} to {self._labels.tag(after)}"
        if self._recording.is_gap_start(track.edges_s[edge]):
            return f"Face {face.id} was lost in a gap"
        return f"Face {face.id} {'left' if edge == len(track) else 'is out of view'}"

    def _trigger_change(self, face: FaceHistory, trigger: int, edge: int) -> str:
        return f"Face {face.id}: {self._triggers[trigger]} {'ended' if edge % 2 else 'began'}"

    def _gap_change(self, edge: int) -> str:
        if edge % 2:
            return "Frames came again"
        edges_s = self._recording.gaps.edges_s
        return f"<b>Gap: no frames for {duration(edges_s[edge + 1] - edges_s[edge])}</b>"
