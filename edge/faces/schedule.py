"""When the tracker searches a frame for new faces, and which way up."""

import itertools
import math

SEARCH_EVERY_S = 0.23
TURNED_EVERY = 8
"""While a face is in view, one search in this many also looks for faces that are not upright."""


class SearchSchedule:
    def __init__(self) -> None:
        self._searched_s = -math.inf
        self._frames_since = 0
        self._upright_searches = 0
        self._turns = itertools.cycle((1, 3, 2))

    def is_due(self, time_s: float) -> bool:
        """Call this once for every frame."""
        self._frames_since += 1
        waited_s = time_s - self._searched_s
        # A lamp may light only every other frame. After an odd number of frames, each search
        # falls on the other kind of frame than the last.
        is_odd = self._frames_since % 2 == 1
        return waited_s >= SEARCH_EVERY_S and (is_odd or waited_s >= 2 * SEARCH_EVERY_S)

    def start_search(self, time_s: float) -> None:
        self._searched_s = time_s
        self._frames_since = 0
        self._upright_searches += 1

    def extra_turns(self, *, sees_a_face: bool) -> int:
        """Quarter turns for a second look at this frame, for somebody lying down; or 0."""
        if sees_a_face and self._upright_searches % TURNED_EVERY:
            return 0
        return next(self._turns)
