"""Playing a recording at its own speed."""

import time

from edgefer.edge.core.frame import Frame

PHOTO_S = 1.5
MAX_CATCH_UP_S = 0.5


class Pace:
    """Holds each frame of a recording back until its time has come, from source to source."""

    def __init__(self) -> None:
        self._due_s = time.monotonic()
        self._previous_s: float | None = None
        self._was_photo = False

    def wait_for(self, frame: Frame) -> None:
        if self._previous_s is not None:
            self._due_s += PHOTO_S if self._was_photo else max(frame.time_s - self._previous_s, 0)
        self._previous_s = frame.time_s
        self._was_photo = frame.is_photo
        now = time.monotonic()
        # After a pause the recording goes on at its own speed, and does not race to catch up.
        if now - self._due_s > MAX_CATCH_UP_S:
            self._due_s = now
        time.sleep(max(self._due_s - now, 0))
