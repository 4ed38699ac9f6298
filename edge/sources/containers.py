"""Telling from a video file's structure whether it was cut short, or has holes.

FFmpeg ends a cut file as quietly as a whole one, and skips a hole without a word. Frame counts and
timestamps cannot tell either from a variable frame rate, but the containers record their lengths.
"""

from pathlib import Path
from typing import BinaryIO

_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"
_MATROSKA_CLUSTER = b"\x1f\x43\xb6\x75"
_MATROSKA_HEADER = b"\x1a\x45\xdf\xa3"
# The elements of a cluster that have a one-byte id. All others at these levels have four bytes.
_MATROSKA_SHORT_IDS = b"\xa0\xa3\xa7\xab\xaf\xbf\xe7\xec"
_TS_SYNC = b"G"
# The length of a packet and the place of its sync byte, in plain TS and in a camcorder's MTS.
_TS_LAYOUTS = ((188, 0), (192, 4))
_TS_PACKETS_A_READ = 4096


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
        if head.startswith(_MATROSKA_HEADER) and _MATROSKA_SEGMENT in head[:-12]:
            return _matroska_length(head) > size
        if head.startswith(b"FLV") and size > 24:
            # Every tag is followed by its length, which must lead back to its header.
            file.seek(size - 4)
            last_tag = int.from_bytes(file.read(4), "big")
            file.seek(max(size - 4 - last_tag, 0))
            return int.from_bytes(file.read(4)[1:], "big") + 11 != last_tag
    return False


def has_holes(path: Path) -> bool:
    """Whether the chain of blocks in a Matroska, WebM, AVI or MPEG-TS file is broken."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(1024)
        if head.startswith(_MATROSKA_HEADER):
            declared = _matroska_length(head) if _MATROSKA_SEGMENT in head[:-12] else 0
            return _matroska_has_holes(file, declared or size)
        if head.startswith(b"RIFF") and head[8:12] == b"AVI ":
            return _avi_has_holes(file, size)
        for length, place in _TS_LAYOUTS:
            if head[place::length][:5] == _TS_SYNC * 5:
                return _ts_has_holes(file, length, place)
    return False


def _matroska_has_holes(file: BinaryIO, end: int) -> bool:
    position = 0
    while position + 12 <= end:
        file.seek(position)
        header = file.read(12).ljust(12, b"\0")
        id_width = 9 - header[0].bit_length()
        if (id_width != 4 and header[0] not in _MATROSKA_SHORT_IDS) or not header[id_width]:
            return True
        width, length = _matroska_number(header[id_width:])
        position += id_width + width
        # The walk goes into segments and clusters, and over everything else.
        if not header.startswith((_MATROSKA_SEGMENT, _MATROSKA_CLUSTER)):
            position += length or 0
    return False


def _avi_has_holes(file: BinaryIO, size: int) -> bool:
    position = 0
    end = size
    while position + 12 <= size:
        file.seek(position)
        header = file.read(8)
        name = header[:4]
        length = int.from_bytes(header[4:], "little")
        if name == b"RIFF":
            end = position + 8 + length
        elif position >= end:  # Some cameras pad the file.
            break
        elif not name.replace(b" ", b"").replace(b"_", b"").isalnum():
            return True
        # The walk goes into lists, and over everything else.
        position += 12 if name in (b"RIFF", b"LIST") else 8 + length + length % 2
    return False


def _ts_has_holes(file: BinaryIO, length: int, place: int) -> bool:
    file.seek(0)
    while block := file.read(length * _TS_PACKETS_A_READ):
        if block[place::length].strip(_TS_SYNC):
            return True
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
    width, length = _matroska_number(head[start:])
    return 0 if length is None else start + width + length


def _matroska_number(content: bytes) -> tuple[int, int | None]:
    """The width and value of a variable-length number. A live recording leaves lengths unknown."""
    width = 9 - content[0].bit_length()
    unknown = (1 << 7 * width) - 1
    value = int.from_bytes(content[:width], "big") & unknown
    return width, None if value == unknown else value
