"""Photos, folders of photos, and pictures that arrive as arrays."""

import os
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.files import read_limited
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS, PICTURE_LIMIT, is_too_large
from edgefer.edge.core.pixel_forms import picture_from
from edgefer.edge.sources.ahead import started_ahead
from edgefer.edge.sources.folders import visible_entries
from edgefer.edge.sources.source import RecordedSource, View

PHOTO_SUFFIXES = {
    ".avif", ".bmp", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm",
    ".png", ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES


def photos_in(folder: Path) -> list[Path]:
    return [path for path in visible_entries(folder) if is_photo(path) and not path.is_dir()]


def read_photo(path: str | os.PathLike[str]) -> Image:
    """An upright 8-bit BGR picture, from any depth, channel count and EXIF orientation."""
    content = np.frombuffer(read_limited(Path(path), SourceError), np.uint8)
    if not content.size:
        raise SourceError(f"{path} is empty")
    try:
        image = cv2.imdecode(content, cv2.IMREAD_COLOR)
    except cv2.error as error:
        raise SourceError(f"{path} is damaged or too large", hint=f"{PICTURE_LIMIT}") from error
    if image is None:
        raise SourceError(
            f"{path} is damaged, or no picture that OpenCV reads", hint="try JPEG or PNG"
        )
    if is_too_large(*image.shape[:2]):
        raise SourceError(f"{path} is too large", hint=f"{PICTURE_LIMIT}")
    return image


def as_image(array: Image) -> Image:
    """A caller's array as uint8 grey or BGR. One that is evidently something else is refused."""
    picture = picture_from(array)
    return picture.to_grey() if array.shape[2:] in ((), (1,)) else picture.to_colour()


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

    def _decode(self, path: Path) -> Image:
        return self._view.apply(read_photo(path))

    def _read(self) -> Generator[Frame, None, None]:
        jobs = (partial(self._decode, path) for path in self._paths)
        decoded = started_ahead(jobs, self._view.decoders if self._paths[1:] else 0)
        for number, (path, result) in enumerate(zip(self._paths, decoded, strict=True)):
            try:
                image = result()
            except SourceError as error:
                if self._on_bad_photo is None:
                    raise
                self._on_bad_photo(error)
                continue
            if self._as_clip:
                yield Frame(image, self.name, number, number / ASSUMED_FPS)
            else:
                yield Frame(image, str(path), number, 0.0, is_photo=True)
