"""A frame, and what all sources of frames have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import cv2

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS, MAX_SIZE, MIN_SIZE
from edgefer.edge.device.board import usable_cores

_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
MAX_DECODERS = 2  # each holds a whole picture, and a board has little memory
_Self = TypeVar("_Self", bound="Source")


@dataclass(frozen=True)
class View:
    """How frames are wanted.

    Attributes:
        size: Width and height, before rotation. A camera is asked for it; other frames are shrunk
            to fit inside it.
        fps: A camera is asked for it; from a faster video or stream, frames are skipped.
        rotate: Degrees clockwise.
        flip: Mirror left and right, after rotation.
        wants_colour: While it says no, a source that has grey at hand skips the conversion to BGR.
        reads_ahead: Files are decoded ahead of their reader, where there is a second core.
    """

    size: tuple[int, int] | None = None
    fps: float | None = None
    rotate: int = 0
    flip: bool = False
    wants_colour: Callable[[], bool] = field(default=lambda: True)
    reads_ahead: bool = True

    def __post_init__(self) -> None:
        if self.rotate not in (0, *_ROTATIONS):
            raise UsageError(f"rotate must be 0, 90, 180 or 270, not {self.rotate}")
        if self.size and not MIN_SIZE <= min(self.size) <= max(self.size) <= MAX_SIZE:
            raise UsageError(f"each side of the size must be from {MIN_SIZE} to {MAX_SIZE}")
        if self.fps is not None and not 0.1 <= self.fps <= 1000:
            raise UsageError(f"fps must be from 0.1 to 1000, not {self.fps}")

    @property
    def camera_size(self) -> tuple[int, int]:
        width, height = self.size or (640, 480)
        return width, height

    @property
    def camera_fps(self) -> float:
        return self.fps or ASSUMED_FPS

    @property
    def decoders(self) -> int:
        """How many pictures may be decoded ahead at once."""
        cores = usable_cores() if self.reads_ahead else 1
        return min(cores, MAX_DECODERS) if cores > 1 else 0

    def apply(self, image: Image) -> Image:
        if self.size:
            height, width = image.shape[:2]
            scale = min(self.size[0] / width, self.size[1] / height)
            if scale < 1:
                size = (max(round(width * scale), 1), max(round(height * scale), 1))
                image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        if self.rotate:
            image = cv2.rotate(image, _ROTATIONS[self.rotate])
        return cv2.flip(image, 1) if self.flip else image


class RateLimit:
    """Lets through at most `fps` frames a second, or all of them."""

    def __init__(self, fps: float | None) -> None:
        self._period_s = 1 / fps if fps else 0.0
        self._due_s = 0.0

    def allows(self, time_s: float) -> bool:
        # Without some slack, the jitter of a source at just this rate would cost it frames.
        if time_s < self._due_s - 0.25 * self._period_s:
            return False
        self._due_s = max(self._due_s, time_s - self._period_s) + self._period_s
        return True


class Source(ABC):
    """Frames to iterate over, once. Use it in a `with` block to release the device at once."""

    name: str
    is_live = False
    fps: float = ASSUMED_FPS
    length: int | None = None
    """About how many frames there are, where that is known."""
    dropped = 0
    """Live frames that a newer one replaced before they were taken."""
    reconnects = 0

    @abstractmethod
    def __next__(self) -> Frame: ...

    @abstractmethod
    def close(self) -> None: ...

    def wait(self, timeout_s: float | None = None) -> bool:
        """Wait until `next` would not have to; False if that takes longer than `timeout_s`."""
        return True

    def __iter__(self: _Self) -> _Self:
        return self

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class RecordedSource(Source):
    """A source that waits for its reader, so that no frame is dropped."""

    @abstractmethod
    def _read(self) -> Generator[Frame, None, None]: ...

    @cached_property
    def _frames(self) -> Generator[Frame, None, None]:
        return self._read()

    def __next__(self) -> Frame:
        return next(self._frames)

    def close(self) -> None:
        self._frames.close()
