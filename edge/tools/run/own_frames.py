"""A caller's own arrays or frames, as a source."""

import itertools
from collections.abc import Iterable, Iterator, Sized
from dataclasses import replace
from datetime import datetime, timezone

import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS
from edgefer.edge.sources.source import Source, View


class OwnFrames(Source):
    """Numbers and times the frames that come without a time.

    An iterator may be a camera, whose results cannot be made again. It therefore counts as live,
    unless its frames are those of a recording that `edgefer.frames` read.
    """

    def __init__(self, frames: Iterable[Frame | Image], fps: float | None) -> None:
        if isinstance(frames, int):
            raise UsageError("this is a number", hint=f"use edgefer.frames(camera={frames})")
        # Iterating over one picture would give its rows.
        if isinstance(frames, np.ndarray) and frames.shape[2:] in ((), (3,), (4,)):
            raise UsageError("this is one picture", hint="use Recognizer.process_photo, or a list")
        self.name = ""
        self.fps = View(fps=fps).fps or ASSUMED_FPS
        self.is_live = not isinstance(frames, Sized)
        self._uses_clock = self.is_live and fps is None
        self._frames: Iterator[Frame] = itertools.starmap(self._timed, enumerate(frames))

    def wait_for_first(self) -> None:
        """Take the source's name and kind from its first frame."""
        if first := next(self._frames, None):
            self.name = first.source
            self.is_live = first.timestamp is not None or (self.is_live and not first.source)
            self._frames = itertools.chain([first], self._frames)

    def __next__(self) -> Frame:
        return next(self._frames)

    def close(self) -> None:
        """The frames are the caller's, so there is nothing to release."""

    def _timed(self, number: int, item: Frame | Image) -> Frame:
        frame = item if isinstance(item, Frame) else Frame(item)
        if frame.is_timed:
            # `Frame.from_array` gives every frame the number 0.
            return frame if frame.source or frame.number else replace(frame, number=number)
        if self._uses_clock:  # The recognizer times an untimed frame by its arrival.
            return replace(frame, number=number, timestamp=datetime.now(timezone.utc))
        return replace(frame, number=number, time_s=number / self.fps)
