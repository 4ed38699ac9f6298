"""Live sources: always the newest frame, with drops counted and lost connections remade."""

import logging
import threading
import time
import weakref
from collections.abc import Callable, Generator
from contextlib import closing
from datetime import datetime, timezone
from typing import TypeAlias

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.picture import Picture
from edgefer.edge.sources.source import RateLimit, Source, View

log = logging.getLogger(__name__)

Feed: TypeAlias = Generator[Picture | None, None, None]
"""One connection to a device. It raises `SourceError` when the device fails or stalls, and ends
only if there will never be another frame. It yields None while it waits, so that it can be closed.
"""

STALL_S = 4.0
START_S = 12.0
FIRST_RETRY_S = 0.25
MAX_RETRY_S = 5.0
STOP_S = 4.0
"""How long a capture program may take to release its camera."""
CLOSE_WAIT_S = STOP_S + 1


class _Reader(threading.Thread):
    """Drains the device all the time; a slow consumer would otherwise get ever older frames."""

    def __init__(self, name: str, connect: Callable[[], Feed], view: View) -> None:
        super().__init__(name=name, daemon=True)
        self._connect = connect
        self._view = view
        self._limit = RateLimit(view.fps)
        self._count = 0
        self._first_s = 0.0
        self._retry_s = FIRST_RETRY_S
        self.stopping = threading.Event()
        self.changed = threading.Condition()
        self.newest: Frame | None = None
        self.failure: Exception | None = None
        self.has_ended = False
        self.reconnects = 0
        self.should_pause = False
        self.is_paused = False

    def run(self) -> None:
        try:
            while not self.stopping.is_set() and self._read_until_failure():
                self._wait_while_paused()
        except Exception as error:  # It is raised again in the consumer's thread.
            self.failure = error
        with self.changed:
            self.has_ended = True
            self.changed.notify_all()

    def _wait_while_paused(self) -> None:
        with self.changed:
            self.is_paused = True
            self.changed.notify_all()
            self.changed.wait_for(lambda: not self.should_pause or self.stopping.is_set())
            self.is_paused = False

    def _read_until_failure(self) -> bool:
        """Read one connection. Returns whether to make another."""
        try:
            with closing(self._connect()) as feed:
                for picture in feed:
                    if self.stopping.is_set():
                        break
                    if self.should_pause:
                        return True
                    if picture is not None:
                        self._publish(picture)
        except SourceError as error:
            # A source that never gave a frame is set up wrongly, and waiting will not mend it.
            if not self._count:
                raise
            # A service manager stops the capture program a moment before `stop` is called.
            if not self.stopping.wait(self._retry_s) and self._retry_s == FIRST_RETRY_S:
                log.warning("%s; reconnecting", error)
            self._retry_s = min(2 * self._retry_s, MAX_RETRY_S)
            return True
        return False

    def _publish(self, picture: Picture) -> None:
        now = time.monotonic()
        if self._retry_s > FIRST_RETRY_S:
            self._retry_s = FIRST_RETRY_S
            self.reconnects += 1
            log.warning("%s is back", self.name)
        if not self._count:
            self._first_s = now
        time_s = now - self._first_s
        if self._limit.allows(time_s):
            picture = self._view.show(picture)
            stamp = datetime.now(timezone.utc)
            with self.changed:
                self.newest = Frame(picture, self.name, self._count, time_s, False, stamp, now)
                self.changed.notify_all()
            self._count += 1

    def stop(self) -> None:
        with self.changed:
            self.stopping.set()
            self.changed.notify_all()
        if self.is_alive() and threading.current_thread() is not self:
            self.join(CLOSE_WAIT_S)


class LiveSource(Source):
    is_live = True

    def __init__(self, name: str, connect: Callable[[], Feed], view: View) -> None:
        self.name = name
        self.fps = view.camera_fps
        self._reader = _Reader(name, connect, view)
        self._last_number = -1
        # Leaving a `for` loop over the source must free the camera too.
        self._stop = weakref.finalize(self, self._reader.stop)
        self._reader.start()

    def wait(self, timeout_s: float | None = None) -> bool:
        reader = self._reader
        with reader.changed:
            return reader.changed.wait_for(
                lambda: bool(reader.newest or reader.has_ended or reader.stopping.is_set()),
                timeout_s,
            )

    def __next__(self) -> Frame:
        reader = self._reader
        self.wait()
        with reader.changed:
            frame, reader.newest = reader.newest, None
        if frame is None or reader.stopping.is_set():
            raise reader.failure or StopIteration
        self.dropped += frame.number - self._last_number - 1
        self._last_number = frame.number
        self.reconnects = reader.reconnects
        return frame

    def pause(self) -> None:
        reader = self._reader
        with reader.changed:
            reader.should_pause = True
            reader.changed.wait_for(lambda: reader.is_paused or reader.has_ended, CLOSE_WAIT_S)

    def resume(self) -> None:
        reader = self._reader
        with reader.changed:
            # A frame from before the pause is stale.
            reader.newest = None
            reader.should_pause = False
            reader.changed.notify_all()

    def close(self) -> None:
        self._stop()
