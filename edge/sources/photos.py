"""Photos and folders of photos, and the forms in which a caller may hand one over."""

import os
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Protocol, TypeAlias, runtime_checkable

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import SourceError, UsageError
from edgefer.edge.core.files import read_limited
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS, MAX_FILE_BYTES, PICTURE_LIMIT, is_too_large
from edgefer.edge.core.picture import ArrayPicture, LazyPicture, Picture
from edgefer.edge.core.pixel_forms import picture_from
from edgefer.edge.sources import photo_headers
from edgefer.edge.sources.ahead import MAX_AHEAD_PIXELS, PictureJob, started_ahead
from edgefer.edge.sources.folders import visible_entries
from edgefer.edge.sources.source import RecordedSource, View

PHOTO_SUFFIXES = {
    ".avif", ".bmp", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm",
    ".png", ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip
_EXIF_ORIENTATION = 0x0112
# For each EXIF orientation: the turn clockwise, and then the mirroring, that make it upright.
_UPRIGHT = {
    2: View(flip=True),
    3: View(rotate=180),
    4: View(rotate=180, flip=True),
    5: View(rotate=90, flip=True),
    6: View(rotate=90),
    7: View(rotate=270, flip=True),
    8: View(rotate=270),
}


@runtime_checkable
class PillowImage(Protocol):
    """What edgefer uses of a `PIL.Image.Image`, so that it need not depend on Pillow."""

    @property
    def mode(self) -> str: ...
    def convert(self, mode: str, /) -> Any: ...
    def getexif(self) -> Any: ...


Photo: TypeAlias = (
    str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | PillowImage | Image | Frame
)


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_SUFFIXES


def photos_in(folder: Path) -> list[Path]:
    return [path for path in visible_entries(folder) if is_photo(path) and not path.is_dir()]


def read_photo(path: str | os.PathLike[str]) -> Image:
    """An upright 8-bit BGR picture, from any depth, channel count and orientation."""
    return _decode(read_limited(Path(path), SourceError), os.fspath(path), cv2.IMREAD_COLOR)


def as_photo(photo: Photo) -> Frame:
    """One upright photo from a path, a file's bytes, a binary file, a Pillow image or an array."""
    if isinstance(photo, Frame):
        return photo
    name = ""
    if isinstance(photo, np.ndarray):
        picture = picture_from(photo)
    elif isinstance(photo, str | os.PathLike):
        name = os.fspath(photo)
        picture = _read_picture(Path(name))
    elif isinstance(photo, bytes | bytearray | memoryview):
        picture = _decode_picture(bytes(photo), "the photo")
    elif isinstance(photo, PillowImage):
        picture = _pillow_picture(photo)
    elif hasattr(photo, "read"):
        picture = _decode_picture(_read_open_file(photo), "the photo")
    else:
        raise UsageError(
            "a photo must be a path, bytes, a binary file, a Pillow image or a NumPy array, "
            f"not {type(photo).__name__}"
        )
    return Frame(picture, name, 0, 0.0, is_photo=True)


def _read_open_file(file: BinaryIO) -> bytes:
    if isinstance(file.read(0), str):
        raise UsageError("the photo's file is open as text", hint="open it with mode 'rb'")
    content = bytearray()
    # One read of the whole limit would reserve that much memory.
    while len(content) <= MAX_FILE_BYTES and (part := file.read(1 << 20)):
        content += part
    if len(content) > MAX_FILE_BYTES:
        raise SourceError(f"the photo is too large: the limit is {MAX_FILE_BYTES >> 20} MiB")
    return bytes(content)


def _pillow_picture(image: PillowImage) -> Picture:
    try:
        if image.mode.startswith("I"):  # Pillow would clip 16-bit values to 255.
            picture = picture_from(np.asarray(image).astype(np.uint16), "grey", bits=16)
        else:
            picture = picture_from(np.asarray(image.convert("RGB")), "rgb")
    except OSError as error:  # Pillow reads the file only now.
        raise SourceError(f"the photo is damaged: {error}") from error
    return _UPRIGHT.get(image.getexif().get(_EXIF_ORIENTATION), View()).show(picture)


def _read_picture(path: Path) -> Picture:
    return _decode_picture(read_limited(path, SourceError), str(path))


def _decode_picture(content: bytes, name: str) -> Picture:
    width, height = photo_headers.declared_size(content) or (0, 0)
    if width * height <= MAX_AHEAD_PIXELS:
        return ArrayPicture(_decode(content, name, cv2.IMREAD_COLOR))
    # Grey takes a third of the memory. Whoever wants colour too pays for a second decoding.
    grey = _decode(content, name, cv2.IMREAD_GRAYSCALE)
    size = grey.shape[1], grey.shape[0]
    return LazyPicture(size, lambda: grey, partial(_decode, content, name, cv2.IMREAD_COLOR))


def _decode(content: bytes, name: str, flags: int) -> Image:
    if not content:
        raise SourceError(f"{name} is empty")
    width, height = photo_headers.declared_size(content) or (0, 0)
    if is_too_large(height, width):
        raise SourceError(f"{name} is too large", hint=PICTURE_LIMIT)
    upright = photo_headers.avif_orientation(content)
    if upright:
        flags |= cv2.IMREAD_IGNORE_ORIENTATION
    out_of_memory = f"there is not enough memory to decode {name}", "shrink the photo"
    try:
        image = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
        if image is None:
            # A decoder that runs out of memory fails as it does on damage. This tells them apart.
            np.empty((height, width, 6), np.uint8)
            raise _undecodable(content, name)
        if is_too_large(*image.shape[:2]):
            raise SourceError(f"{name} is too large", hint=PICTURE_LIMIT)
        return upright.apply(image) if upright else image
    except MemoryError as error:
        raise SourceError(*out_of_memory) from error
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem:
            raise SourceError(*out_of_memory) from error
        raise SourceError(f"{name} is damaged or too large", hint=PICTURE_LIMIT) from error


def _undecodable(content: bytes, name: str) -> SourceError:
    if photo_headers.photo_format(content) == "HEIC":
        return SourceError(
            f"{name} is a HEIC photo, which edgefer does not read",
            hint="convert it to JPEG, for example with heif-convert",
        )
    return SourceError(f"{name} is damaged, or no picture that OpenCV reads", "try JPEG or PNG")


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
        first_number: int = 0,
    ) -> None:
        self.name = name
        self.length = len(paths)
        self._paths = paths
        self._view = view
        self._first_number = first_number
        self._on_bad_photo = on_bad_photo
        self._as_clip = as_clip and len(paths) > 1

    def _prepare(self, path: Path) -> Picture:
        picture = _read_picture(path)
        shown = self._view.show(picture)
        # A shrunk photo must not keep its full-size pixels in memory.
        if shown.size[0] * shown.size[1] < picture.size[0] * picture.size[1] <= MAX_AHEAD_PIXELS:
            return ArrayPicture(shown.colour())
        return shown

    def _read(self) -> Generator[Frame, None, None]:
        threads = self._view.decoders if len(self._paths) > 1 else 0
        jobs = (
            PictureJob(partial(self._prepare, path), photo_headers.estimated_pixels(path))
            if threads
            else partial(self._prepare, path)
            for path in self._paths
        )
        with closing(started_ahead(jobs, threads)) as started:
            for number, (path, job) in enumerate(zip(self._paths, started, strict=True)):
                try:
                    yield self._frame(job(), path, self._first_number + number)
                except SourceError as error:
                    if self._on_bad_photo is None:
                        raise
                    self._on_bad_photo(error)

    def _frame(self, picture: Picture, path: Path, number: int) -> Frame:
        if self._as_clip:
            return Frame(picture, self.name, number, number / ASSUMED_FPS)
        return Frame(picture, str(path), number, 0.0, is_photo=True)
