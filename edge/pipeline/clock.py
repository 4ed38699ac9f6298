"""The times of a stream's frames, including those that come without one."""

import math

from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.limits import ASSUMED_FPS

MAX_JITTER_S = 0.25
"""How much of the time added for early frames is taken back from later ones."""


class FrameClock:
    """Times frames by their arrival, but at least 1/30 s apart.

    A fast loop over arrays thus counts as 30 frames a second. A camera's frames come now early and
    now late, so the time that an early frame gains is taken from the next late one.
    """

    def __init__(self) -> None:
        self.frame_count = 0
        self._time_s = 0.0
        self._arrival_s = 0.0
        self._gained_s = 0.0

    def advance(self, time_s: float | None, arrival_s: float) -> float:
        """The next frame's time, which is `time_s` if that is given."""
        if time_s is None:
            time_s = self._time_s + self._step_s(arrival_s) if self.frame_count else 0.0
        elif not math.isfinite(time_s):
            raise UsageError(f"time_s must be a finite number of seconds, not {time_s}")
        self._time_s = time_s
        self._arrival_s = arrival_s
        self.frame_count += 1
        return time_s

    def _step_s(self, arrival_s: float) -> float:
        due_s = arrival_s - self._arrival_s - self._gained_s
        step_s = max(due_s, 1 / ASSUMED_FPS)
        # Without a limit, a long fast loop would hide a real wait that follows it.
        self._gained_s = min(step_s - due_s, MAX_JITTER_S)
        return step_s
