"""A source that obeys the panel: it pauses, and turns its pictures."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from edgefer.edge.core.frame import Frame
from edgefer.edge.sources.source import Source
from edgefer.edge.tools.panel.panel import Panel

CHECK_S = 0.1
"""How often a wait for a frame checks whether a change has come."""


class ControlledSource(Source):
    """Changes take effect in `next`, and so between two frames and in the frame loop's thread.

    Args:
        on_interrupt: Called for a pause, and for any other change that ends the faces' tracks.
    """

    def __init__(self, source: Source, panel: Panel, on_interrupt: Callable[[], None]) -> None:
        self._source = source
        self._panel = panel
        self._on_interrupt = on_interrupt
        self.name = source.name
        self._copy_facts()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Also true when a change is waiting, since only `next` can apply it."""
        deadline = time.monotonic() + (math.inf if timeout_s is None else timeout_s)
        while not self._panel.interrupts_faces:
            left_s = deadline - time.monotonic()
            if self._source.wait(min(left_s, CHECK_S)):
                break
            if left_s <= CHECK_S:
                return False
        return True

    def __next__(self) -> Frame:
        panel = self._panel
        while True:
            if panel.apply_changes():
                self._on_interrupt()
            if panel.is_paused:
                self._source.pause()
                panel.wait_while_paused()
                self._source.resume()
            elif self._source.wait(CHECK_S):
                break
        frame = next(self._source)
        self._copy_facts()
        picture = panel.view.show(frame.picture)
        return frame if picture is frame.picture else replace(frame, picture=picture)

    def close(self) -> None:
        self._source.close()

    def _copy_facts(self) -> None:
        source = self._source
        self.is_live = source.is_live
        self.fps = source.fps
        self.length = source.length
        self.dropped = source.dropped
        self.reconnects = source.reconnects
