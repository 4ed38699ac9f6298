"""One picture from a source, with its time."""

from dataclasses import dataclass, field
from datetime import datetime

import cv2

from edgefer.edge.core.arrays import Image


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One upright picture from a source.

    Attributes:
        image: uint8 BGR, shape (height, width, 3).
        source: The file, camera or stream; never with a password.
        number: Counts from 0. From a live source, a gap shows frames that were dropped.
        time_s: Seconds from the source's first frame.
        is_photo: It has nothing to do with the frames before and after it.
        timestamp: When a live frame arrived, in UTC.
        arrived_s: The same moment on `time.monotonic`'s clock.
    """

    image: Image = field(repr=False)
    source: str
    number: int
    time_s: float
    is_photo: bool = False
    timestamp: datetime | None = None
    arrived_s: float | None = None

    @property
    def grey(self) -> Image:
        """The same picture as uint8 grey, shape (height, width)."""
        return self.image if self.image.ndim == 2 else cv2.cvtColor(self.image, cv2.COLOR_BGR2GRAY)
