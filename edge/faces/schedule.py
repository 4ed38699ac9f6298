"""When the tracker searches a frame for new faces, and which way up."""

import itertools
import math
from collections.abc import Callable

SEARCH_EVERY_S = 0.23
SETTLING_SEARCHES = 4
"""After this many searches of a still picture, each way up has had its turn."""
STILL_EVERY = 3
"""From then on, only one search in this many is made. It is odd for the reason in `is_due`."""
TURNED_EVERY = 8
"""While a face is in view, one search in this many also looks for faces that are not upright."""


class SearchSchedule:
    def __init__(self) -> None:
        self._searched_s = -math.inf
        self._frames_since = 0
        self._upright_searches = 0
        self._still_searches = 0
        self._turns = itertools.cycle((1, 3, 2))

    def is_due(self, time_s: float, has_moved: Callable[[], bool]) -> bool:
        """Call this once for every frame. `has_moved` is asked only when it matters."""
        self._frames_since += 1
        waited_s = time_s - self._searched_s
        # A lamp may light only every other frame. After an odd number of frames, each search
        # falls on the other kind of frame than the last.
        is_odd = self._frames_since % 2 == 1
        if waited_s < SEARCH_EVERY_S * (1 if is_odd else 2):
            return False
        self._still_searches = 0 if has_moved() else self._still_searches + 1
        is_settled = self._still_searches > SETTLING_SEARCHES
        # At a low frame rate the waits are long enough already.
        if is_settled and self._still_searches % STILL_EVERY and waited_s < 2 * SEARCH_EVERY_S:
            self._wait(time_s)
            return False
        return True

    def start_search(self, time_s: float) -> None:
        self._wait(time_s)
        self._upright_searches += 1

    def _wait(self, time_s: float) -> None:
        self._searched_s = time_s
        self._frames_since = 0

    def extra_turns(self, *, sees_a_face: bool) -> int:
        """Quarter turns for a second look at this frame, for somebody lying down; or 0."""
        if sees_a_face and self._upright_searches % TURNED_EVERY:
            return 0
        return next(self._turns)
