"""How long each frame lasts, and where frames are missing."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from statistics import median_low

from edgefer.edge.core.limits import ASSUMED_FPS
from edgefer.edge.faces.track import REMEMBER_S
from edgefer.edge.tools.report.reading import FrameLine

NEIGHBOURS = 5
"""How many intervals, on each side of a frame, show the frame rate there."""


def with_end_times(frames: Iterable[FrameLine]) -> Iterator[tuple[FrameLine, float]]:
    """Pair each frame of one recording with the time at which it ends.

    A frame lasts until the next one. Before a gap, and at the end, it lasts one usual interval.
    """
    earlier_s: deque[float] = deque(maxlen=NEIGHBOURS)
    ahead: deque[FrameLine] = deque()
    for arriving in chain(frames, [None]):
        if arriving:
            ahead.append(arriving)
        while len(ahead) > (NEIGHBOURS + 1 if arriving else 0):
            frame = ahead.popleft()
            if ahead:
                interval_s = ahead[0].time_s - frame.time_s
                end_s = ahead[0].time_s
                if interval_s > REMEMBER_S:
                    later_s = [after.time_s - before.time_s for before, after in pairwise(ahead)]
                    if _is_gap(interval_s, earlier_s, later_s):
                        end_s = frame.time_s + _usual(earlier_s or later_s)
                earlier_s.append(interval_s)
            else:
                end_s = frame.time_s + _usual(earlier_s)
            yield frame, end_s


def _is_gap(interval_s: float, earlier_s: Sequence[float], later_s: Sequence[float]) -> bool:
    """Whether frames are missing, as opposed to coming slowly before or after this point."""
    sides = [side for side in (earlier_s, later_s) if side]
    return bool(sides) and interval_s > REMEMBER_S + 2 * max(map(_usual, sides))


def _usual(intervals_s: Sequence[float]) -> float:
    return median_low(intervals_s) if intervals_s else 1 / ASSUMED_FPS
