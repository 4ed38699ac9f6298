"""What the first bytes of a photo say: its format, its size and, for AVIF, its orientation.

OpenCV tells none of this without decoding the whole picture.
"""

import re
import struct
from pathlib import Path

from edgefer.edge.sources.source import View

_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "WebP": rb"RIFF....WEBP",
    "TIFF": rb"II\*\0|MM\0\*",
    "BMP": rb"BM....\0\0\0\0",
    "AVIF": rb"....ftyp(?:avif|mif1.{4,24}avif)",
    "HEIC": rb"....ftyp(?:hei[cxms]|mif1)",
}
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SHORT_HEAD_BYTES = 1 << 12
_LONG_HEAD_BYTES = 1 << 22
_PIXELS_A_BYTE = 4
"""A cautious guess for the formats whose header is not read, which compress little."""


def photo_format(content: bytes) -> str | None:
    matches = (name for name, start in _SIGNATURES.items() if re.match(start, content, re.DOTALL))
    return next(matches, None)


def holds_photo(path: Path) -> bool:
    """Whether a file is one still picture, whatever its name says."""
    head = _head(path, _SHORT_HEAD_BYTES)
    kind = photo_format(head)
    if kind == "JPEG" and b"Exif\0\0" not in head:
        # Raw MJPEG video is one JPEG after another.
        content = _head(path, _LONG_HEAD_BYTES)
        return content.count(head[:12]) == 1
    is_animated = kind == "PNG" and b"acTL" in head
    return kind is not None and not is_animated


def estimated_pixels(path: Path) -> int:
    """How large a photo will be when it is decoded; 0 if it cannot be read."""
    for length in (_SHORT_HEAD_BYTES, _LONG_HEAD_BYTES):
        head = _head(path, length)
        if size := declared_size(head):
            return size[0] * size[1]
        # Only a JPEG keeps its size behind other data, such as a thumbnail.
        if photo_format(head) != "JPEG":
            break
    return _PIXELS_A_BYTE * path.stat().st_size if head else 0


def _head(path: Path, length: int) -> bytes:
    try:
        if not path.is_file():  # Looking into a pipe would take the data from its reader.
            return b""
        with path.open("rb") as file:
            return file.read(length)
    except OSError:  # It is reported when the file is decoded.
        return b""


def declared_size(content: bytes) -> tuple[int, int] | None:
    """The width and height, before any rotation, of a JPEG, PNG, WebP or AVIF."""
    kind = photo_format(content)
    try:
        if kind == "JPEG":
            return _jpeg_size(content)
        if kind == "PNG":
            return _two_numbers(">II", content, 16)
        if kind == "WebP":
            return _webp_size(content)
        if kind == "AVIF":
            # Tiles and thumbnails state their sizes too.
            boxes = re.finditer(rb"\0\0\0\x14ispe", _avif_metadata(content))
            return max((_two_numbers(">II", content, box.end() + 4) for box in boxes), default=None)
    except struct.error:  # The content ends too soon.
        pass
    return None


def _two_numbers(layout: str, content: bytes, start: int) -> tuple[int, int]:
    first, second = struct.unpack_from(layout, content, start)
    return first, second


def _jpeg_size(content: bytes) -> tuple[int, int] | None:
    position = 2
    while content[position : position + 1] == b"\xff":
        marker, length = _two_numbers(">BH", content, position + 1)
        if marker in _JPEG_FRAME_MARKERS:
            height, width = _two_numbers(">HH", content, position + 5)
            return width, height
        position += 1 if marker == 0xFF else 2 + length  # A marker may be padded with 0xFF.
    return None


def _webp_size(content: bytes) -> tuple[int, int]:
    if content[12:16] == b"VP8 ":
        width, height = _two_numbers("<HH", content, 26)
        return width & 0x3FFF, height & 0x3FFF
    # The lossless and the extended form pack each side, less one, into a field of bits.
    start, bits = (21, 14) if content[12:16] == b"VP8L" else (24, 24)
    packed = int.from_bytes(content[start : start + 6], "little")
    mask = (1 << bits) - 1
    return (packed & mask) + 1, (packed >> bits & mask) + 1


def _avif_metadata(content: bytes) -> bytes:
    """The file up to the end of its `meta` box, which follows the `ftyp` box."""
    start = int.from_bytes(content[:4], "big")
    return content[: start + int.from_bytes(content[start : start + 4], "big")]


def avif_orientation(content: bytes) -> View | None:
    """What makes an AVIF upright, if it asks for anything. OpenCV ignores these two boxes."""
    if photo_format(content) != "AVIF":
        return None
    metadata = _avif_metadata(content)
    rotation = re.search(rb"\0\0\0\x09irot(.)", metadata, re.DOTALL)
    mirror = re.search(rb"\0\0\0\x09imir(.)", metadata, re.DOTALL)
    if not rotation and not mirror:
        return None
    clockwise = -90 * rotation[1][0] if rotation else 0
    # Axis 0 exchanges top and bottom, which is a half turn and a left-right mirror.
    if mirror and mirror[1][0] % 2 == 0:
        clockwise += 180
    return View(rotate=clockwise % 360, flip=bool(mirror))
