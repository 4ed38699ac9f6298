"""One picture from a source, with its time."""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.picture import Picture
from edgefer.edge.core.pixel_forms import picture_from


@dataclass(frozen=True, slots=True, eq=False, init=False)
class Frame:
    """One upright picture from a source. Its pixels are converted on first use, and then kept.

    Attributes:
        source: The file, camera or stream; never with a password.
        number: Counts from 0. From a live source, a gap shows frames that were dropped.
        time_s: Seconds from the source's first frame. It is NaN unless `is_timed`.
        is_photo: It has nothing to do with the frames before and after it.
        timestamp: When a live frame arrived, in UTC.
        arrived_s: The same moment on `time.monotonic`'s clock.
    """

    picture: Picture = field(repr=False)
    source: str
    number: int
    time_s: float
    is_photo: bool
    timestamp: datetime | None
    arrived_s: float | None

    def __init__(
        self,
        image: Image | Picture | None = None,
        source: str = "",
        number: int = 0,
        time_s: float = math.nan,
        is_photo: bool = False,
        timestamp: datetime | None = None,
        arrived_s: float | None = None,
        *,
        picture: Picture | None = None,
    ) -> None:
        # `dataclasses.replace` passes the old `picture`, and a new `image` takes its place.
        if image is not None:
            picture = image if isinstance(image, Picture) else picture_from(image)
        if picture is None:
            raise UsageError("a frame must be a NumPy array, not None")
        assign = object.__setattr__  # The class is frozen.
        assign(self, "picture", picture)
        assign(self, "source", source)
        assign(self, "number", number)
        assign(self, "time_s", time_s)
        assign(self, "is_photo", is_photo)
        assign(self, "timestamp", timestamp)
        assign(self, "arrived_s", arrived_s)

    @classmethod
    def from_array(
        cls,
        array: Array,
        form: str | None = None,
        *,
        bits: int | None = None,
        full_range: bool = False,
        time_s: float | None = None,
    ) -> "Frame":
        """A frame from an array in any common pixel format. The array is not copied.

        Args:
            array: uint8 or uint16 pixels.
            form: `grey`, `bgr`, `rgb`, `bgra` or `rgba`; `yuv420`, `yv12`, `nv12` or `nv21`, of
                shape (height * 3 / 2, width); `yuyv` or `uyvy`, of shape (height, width, 2).
                Without it, the number of channels says grey, BGR or BGRA.
            bits: How many low bits of a uint16 are used, such as 10 or 12.
            full_range: YUV luma runs from 0 to 255, as in JPEG, rather than from 16 to 235.
            time_s: When it was taken. Without it, the frame is timed as a plain array would be.
        """
        picture = picture_from(array, form, bits, full_range)
        return cls(picture, time_s=math.nan if time_s is None else time_s)

    @property
    def image(self) -> Image:
        """The picture as uint8 BGR, shape (height, width, 3)."""
        return self.picture.colour()

    @property
    def grey(self) -> Image:
        """The picture as uint8 grey, shape (height, width). From video it is the cheaper form."""
        return self.picture.grey()

    @property
    def size(self) -> tuple[int, int]:
        """Width and height. Reading it converts nothing."""
        return self.picture.size

    @property
    def is_timed(self) -> bool:
        """False for a frame that a caller made without a time."""
        return not math.isnan(self.time_s)

    def retimed(self, time_s: float) -> "Frame":
        """The same picture at another time. This converts nothing."""
        return replace(self, time_s=time_s)
