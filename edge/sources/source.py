"""How frames are wanted, and what all sources of frames have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import cv2

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS, MAX_SIZE, MIN_SIZE, is_too_large
from edgefer.edge.core.picture import Picture, transformed
from edgefer.edge.device.board import usable_cores

_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
MAX_DECODERS = 2  # Each holds a whole picture, and a board has little memory.
# libcamera withholds its first frames while the exposure settles, and Argus rounds the rate down.
MIN_SENSOR_FPS = 10.0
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
        aspect: The true width over height of a picture that is stored squeezed, before rotation.
        reads_ahead: Files are decoded ahead of their reader, where there is a second core.
    """

    size: tuple[int, int] | None = None
    fps: float | None = None
    rotate: int = 0
    flip: bool = False
    aspect: float | None = None
    reads_ahead: bool = True

    def __post_init__(self) -> None:
        if self.rotate not in (0, *_ROTATIONS):
            raise UsageError(f"rotate must be 0, 90, 180 or 270, not {self.rotate}")
        if self.size and not MIN_SIZE <= min(self.size) <= max(self.size) <= MAX_SIZE:
            raise UsageError(f"each side of the size must be from {MIN_SIZE} to {MAX_SIZE}")
        if self.fps is not None and not 0.1 <= self.fps <= 1000:
            raise UsageError(f"fps must be from 0.1 to 1000, not {self.fps}")
        if self.aspect is not None and not 0 < self.aspect < math.inf:
            raise UsageError(f"the aspect must be a positive number, not {self.aspect}")

    @property
    def camera_size(self) -> tuple[int, int]:
        width, height = self.size or (640, 480)
        return width, height

    @property
    def camera_fps(self) -> float:
        return self.fps or ASSUMED_FPS

    @property
    def sensor_fps(self) -> float:
        """The rate to ask of a camera. A lower `fps` is reached by skipping frames."""
        return max(self.camera_fps, MIN_SENSOR_FPS)

    @property
    def decoders(self) -> int:
        """How many pictures may be decoded ahead at once."""
        cores = usable_cores() if self.reads_ahead else 1
        return min(cores, MAX_DECODERS) if cores > 1 else 0

    def apply(self, image: Image) -> Image:
        """Unsqueeze, shrink, rotate and flip an array."""
        return self._reshape(image, self._fitted((image.shape[1], image.shape[0])))

    def show(self, picture: Picture) -> Picture:
        """As `apply`, but the work is done only on the form of the picture that is read."""
        fitted = self._fitted(picture.size)
        if fitted == picture.size and not self.rotate and not self.flip:
            return picture
        size = fitted[::-1] if self.rotate % 180 else fitted
        return transformed(picture, lambda image: self._reshape(image, fitted), size)

    def _fitted(self, size: tuple[int, int]) -> tuple[int, int]:
        """The size that a picture gets before it is rotated."""
        width: float = size[0]
        height: float = size[1]
        if self.aspect and is_too_large(height, height * self.aspect):
            height = width / self.aspect
        elif self.aspect:
            width = height * self.aspect
        scale = min(self.size[0] / width, self.size[1] / height, 1) if self.size else 1
        return max(round(width * scale), 1), max(round(height * scale), 1)

    def _reshape(self, image: Image, size: tuple[int, int]) -> Image:
        height, width = image.shape[:2]
        if size != (width, height):
            # Averaging is slow, and only needed against the aliasing of a real reduction.
            shrinks = size[1] < height or 2 * size[0] <= width
            method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
            image = cv2.resize(image, size, interpolation=method)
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

    def pause(self) -> None:  # noqa: B027
        """Release a camera or a stream until `resume`. A recording waits for its reader anyway."""

    def resume(self) -> None:  # noqa: B027
        """Undo `pause`. Frame numbers go on, and the frames' times show the gap."""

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
