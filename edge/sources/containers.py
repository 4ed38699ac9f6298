"""Telling whether a video file was cut short.

FFmpeg ends a cut file as quietly as a whole one, and frame counts are too often estimates to
tell the two apart. The containers do record their own length.
"""

from pathlib import Path
from typing import BinaryIO

_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


def is_cut(path: Path) -> bool:
    """Whether an MP4, MOV, AVI, Matroska, WebM or FLV file is shorter than it says."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(128)
        if head[4:8] in _MP4_FIRST_BOXES:
            return _mp4_length(file, size) > size
        if head.startswith(b"RIFF"):
            # A writer that could not seek back leaves all ones here.
            return size < 8 + int.from_bytes(head[4:8], "little") < 1 << 32
        if head.startswith(b"\x1a\x45\xdf\xa3") and _MATROSKA_SEGMENT in head[:-12]:
            return _matroska_length(head) > size
        if head.startswith(b"FLV") and size > 24:
            # Every tag is followed by its length, which must lead back to its header.
            file.seek(size - 4)
            last_tag = int.from_bytes(file.read(4), "big")
            file.seek(max(size - 4 - last_tag, 0))
            return int.from_bytes(file.read(4)[1:], "big") + 11 != last_tag
    return False


def _mp4_length(file: BinaryIO, size: int) -> int:
    position = 0
    while position + 8 <= size:
        file.seek(position)
        header = file.read(16)
        length = int.from_bytes(header[:4], "big")
        if length == 1:
            length = int.from_bytes(header[8:], "big")
        # Length 0 runs to the end of the file, and some phones append data that is no box.
        if length < 8 or (
            position + length > size and header[4:8] not in (b"mdat", b"moov", b"moof")
        ):
            break
        position += length
    return position


def _matroska_length(head: bytes) -> int:
    start = head.index(_MATROSKA_SEGMENT) + 4
    width = 9 - head[start].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[start : start + width], "big") & unknown
    return 0 if length == unknown else start + width + length
