"""Photos, folders of photos, and pictures that arrive as arrays."""

import os
from collections.abc import Callable, Generator
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.arrays import Image
from edgefer.edge.errors import SourceError, UsageError
from edgefer.edge.limits import ASSUMED_FPS, LONGEST_SIDE, MOST_PIXELS
from edgefer.edge.sources.folders import visible_entries
from edgefer.edge.sources.frame import Frame, RecordedSource, View

PHOTO_SUFFIXES = {
    ".avif", ".bmp", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm",
    ".png", ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip
_TOO_LARGE = f"the limit is {MOST_PIXELS // 10**6} megapixels, and {LONGEST_SIDE} pixels a side"


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES


def photos_in(folder: Path) -> list[Path]:
    return [path for path in visible_entries(folder) if is_photo(path) and not path.is_dir()]


def read_photo(path: str | os.PathLike[str]) -> Image:
    """An upright 8-bit BGR picture, from any depth, channel count and EXIF orientation."""
    try:
        content = np.fromfile(path, np.uint8)
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
    if not content.size:
        raise SourceError(f"{path} is empty")
    try:
        image = cv2.imdecode(content, cv2.IMREAD_COLOR)
    except cv2.error as error:
        raise SourceError(f"{path} is damaged or too large; {_TOO_LARGE}") from error
    if image is None:
        raise SourceError(f"{path} is damaged, or no picture that OpenCV reads; try JPEG or PNG")
    if _is_too_large(image):
        raise SourceError(f"{path} is too large; {_TOO_LARGE}")
    return image


def as_image(array: Image) -> Image:
    """A caller's array as uint8 grey or BGR. 16-bit and BGRA arrays are converted."""
    if not isinstance(array, np.ndarray):
        raise UsageError(f"a frame must be a NumPy array, not {type(array).__name__}")
    if not array.size or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise UsageError(f"a frame must be grey, BGR or BGRA, not of shape {array.shape}")
    if _is_too_large(array):
        raise UsageError(f"a frame of shape {array.shape} is too large; {_TOO_LARGE}")
    if array.dtype == np.uint16:
        array = (array >> 8).astype(np.uint8)
    elif array.dtype != np.uint8:
        raise UsageError(f"a frame must be uint8 or uint16, not {array.dtype}")
    if array.shape[2:] == (4,):
        return cv2.cvtColor(array, cv2.COLOR_BGRA2BGR)
    return array[..., 0] if array.shape[2:] == (1,) else array


def _is_too_large(image: Image) -> bool:
    height, width = image.shape[:2]
    return bool(height * width > MOST_PIXELS or max(height, width) > LONGEST_SIDE)


class PhotoSource(RecordedSource):
    """Unrelated photos or, with `as_clip`, the frames of one clip.

    With `on_bad_photo`, a photo that cannot be read is reported to it and the rest go on.
    """

    def __init__(
        self,
        name: str,
        paths: list[Path],
        view: View,
        *,
        as_clip: bool = False,
        on_bad_photo: Callable[[SourceError], None] | None = None,
    ) -> None:
        self.name, self.length = name, len(paths)
        self._paths, self._view, self._on_bad_photo = paths, view, on_bad_photo
        self._as_clip = as_clip and len(paths) > 1

    def _read(self) -> Generator[Frame, None, None]:
        for number, path in enumerate(self._paths):
            try:
                image = self._view.apply(read_photo(path))
            except SourceError as error:
                if self._on_bad_photo is None:
                    raise
                self._on_bad_photo(error)
                continue
            if self._as_clip:
                yield Frame(image, self.name, number, number / ASSUMED_FPS)
            else:
                yield Frame(image, str(path), number, 0.0, is_photo=True)
