"""Pixels that are converted to grey or to colour only when somebody reads them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import cv2

from edgefer.edge.core.arrays import Image


class Picture(ABC):
    """Pixels in the form in which they arrived. Each conversion is made once, on first use.

    Attributes:
        size: Width and height.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        # Before Python 3.12, `cached_property` makes all threads share one lock.
        self._grey: Image | None = None
        self._colour: Image | None = None

    @abstractmethod
    def to_grey(self) -> Image:
        """Convert to full-range uint8 grey, without keeping the result."""

    @abstractmethod
    def to_colour(self) -> Image:
        """Convert to uint8 BGR, without keeping the result."""

    def grey(self) -> Image:
        if self._grey is None:
            self._grey = self.to_grey()
        return self._grey

    def colour(self) -> Image:
        if self._colour is None:
            self._colour = self.to_colour()
        return self._colour

    def __reduce__(self) -> tuple[Any, ...]:
        """A decoder's buffer cannot be pickled, so a copy holds the BGR pixels."""
        return ArrayPicture, (self.colour(),)


class ArrayPicture(Picture):
    """A uint8 array that is grey or BGR already."""

    def __init__(self, image: Image) -> None:
        super().__init__((image.shape[1], image.shape[0]))
        self._image = image

    def to_grey(self) -> Image:
        image = self._image
        return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)

    def to_colour(self) -> Image:
        image = self._image
        return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


class LazyPicture(Picture):
    """A picture whose two conversions are given as functions."""

    def __init__(
        self, size: tuple[int, int], to_grey: Callable[[], Image], to_colour: Callable[[], Image]
    ) -> None:
        super().__init__(size)
        self._to_grey = to_grey
        self._to_colour = to_colour

    def to_grey(self) -> Image:
        return self._to_grey()

    def to_colour(self) -> Image:
        return self._to_colour()


def transformed(
    picture: Picture, transform: Callable[[Image], Image], size: tuple[int, int]
) -> Picture:
    """`picture` after a change of geometry, such as a rotation, that gives it this `size`."""
    return LazyPicture(
        size, lambda: transform(picture.to_grey()), lambda: transform(picture.to_colour())
    )


def expand_range(luma: Image, bits: int = 8) -> Image:
    """Stretch video levels, where black is 16 and white is 235 at 8 bits, to uint8's 0 and 255."""
    # Unlike a look-up table, this is vectorized, and it saturates at both ends.
    gain = 255 / (219 << (bits - 8))
    return cv2.addWeighted(luma, gain, luma, 0, -16 * 255 / 219, dtype=cv2.CV_8U)
