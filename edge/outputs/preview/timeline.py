"""The recent labels and triggers. The server keeps it, so that a viewer misses nothing."""

import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Any, TypeAlias

from edgefer.edge.core.results import Result

LENGTH_S = 30.0
MAX_SPANS = 300
"""The most spans that one row keeps."""
MAX_LEFT = 12
"""The most rows for faces that have left. A face in view always has a row."""

_Row: TypeAlias = tuple[str, int | str]
_FRAMES: _Row = ("frames", "")


@dataclass(slots=True)
class _Span:
    label: str | None
    start_s: float
    end_s: float


class Timeline:
    """Has a row for each face, one for each trigger, and one that shows when frames came."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: dict[_Row, deque[_Span]] = defaultdict(lambda: deque(maxlen=MAX_SPANS))
        self._current: dict[_Row, str | None] = {}
        self._pruned_s = 0.0

    def add(self, result: Result, now_s: float) -> None:
        labels: dict[_Row, str | None] = {_FRAMES: None}
        for face in result.faces:
            labels["face", face.id] = face.label
            for name in face.triggers or ():
                labels["trigger", name] = None
        with self._lock:
            for row in self._current:
                self._rows[row][-1].end_s = now_s
            for row, label in labels.items():
                if row not in self._current or self._current[row] != label:
                    self._rows[row].append(_Span(label, now_s, now_s))
            self._current = labels
            if now_s - self._pruned_s > LENGTH_S:
                self._prune(now_s)

    def interrupt(self) -> None:
        """End every span at the last frame, so that an outage shows as one."""
        with self._lock:
            self._current = {}

    def describe(self, now_s: float, *, is_running: bool) -> dict[str, Any]:
        """Each span is its label, and how many seconds ago it began and ended.

        Args:
            is_running: Frames are still coming, so the last frame's spans last until now.
        """
        with self._lock:
            self._prune(now_s)
            in_view = set(self._current) if is_running else set()
            rows = {
                row: [
                    [span.label, round(now_s - span.start_s, 2), round(now_s - span.end_s, 2)]
                    for span in spans
                ]
                for row, spans in self._rows.items()
            }
            faces = [row for row in rows if row[0] == "face"]
            left = [row for row in faces if row not in in_view]
            left.sort(key=lambda row: self._rows[row][-1].end_s, reverse=True)
        for row in in_view:
            rows[row][-1][-1] = 0.0
        shown = [*sorted(in_view.intersection(faces)), *left[:MAX_LEFT]]
        return {
            "length_s": LENGTH_S,
            "frames": rows.get(_FRAMES, []),
            "faces": [
                {"id": row[1], "in_view": row in in_view, "spans": rows[row]} for row in shown
            ],
            "more_left": len(left[MAX_LEFT:]),
            "triggers": {name: spans for (kind, name), spans in rows.items() if kind == "trigger"},
        }

    def _prune(self, now_s: float) -> None:
        self._pruned_s = now_s
        for row, spans in list(self._rows.items()):
            # The next frame extends the last span of a current row, so that one must stay.
            while len(spans) > (row in self._current) and now_s - spans[0].end_s > LENGTH_S:
                spans.popleft()
            if not spans:
                del self._rows[row]
