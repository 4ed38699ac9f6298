"""Video files."""

import itertools
from collections.abc import Generator
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS, PICTURE_LIMIT, is_too_large
from edgefer.edge.device.board import usable_cores
from edgefer.edge.sources.ahead import started_ahead
from edgefer.edge.sources.containers import is_cut
from edgefer.edge.sources.source import RateLimit, RecordedSource, View

VIDEO_SUFFIXES = {
    ".3gp", ".avi", ".flv", ".h264", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg",
    ".mts", ".ogv", ".ts", ".webm", ".wmv",
}  # fmt: skip
# A failed read is either the end or a damaged stretch; only reading on tells which.
READS_PAST_FAILURE = 50
MAX_DECODER_THREADS = 16  # FFmpeg advises against more
_TEXT_CODEC = cv2.VideoWriter.fourcc(*"ansi")  # FFmpeg plays a text file as a terminal recording


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


class VideoSource(RecordedSource):
    """Every frame of a recording. Damage is raised after the frames that could be read."""

    def __init__(
        self, name: str, capture: cv2.VideoCapture, view: View, *, cut: bool = False
    ) -> None:
        if is_too_large(*map(capture.get, (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH))):
            raise SourceError(f"the frames of {name} are too large", hint=f"{PICTURE_LIMIT}")
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self._file_fps = fps if 0 < fps <= 1000 else ASSUMED_FPS
        self.name, self.fps = name, min(self._file_fps, view.fps or self._file_fps)
        self.length = round(count * self.fps / self._file_fps) if count > 0 else None
        across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
        # DV and many security recorders have pixels that are not square.
        self._stretch = (across / down if 0 < down / 4 <= across <= 4 * down else 1.0, 1.0)
        if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180:
            self._stretch = self._stretch[::-1]
        self._capture, self._view, self._cut = capture, view, cut

    def _read(self) -> Generator[Frame, None, None]:
        with closing(self._decode()) as frames:
            # One at a time, since they come from one decoder.
            jobs = itertools.repeat(partial(next, frames, None))
            with closing(started_ahead(jobs, min(self._view.decoders, 1), spare=1)) as decoded:
                while frame := next(decoded)():
                    yield frame

    def _decode(self) -> Generator[Frame, None, None]:
        capture, limit = self._capture, RateLimit(self._view.fps)
        number, failures, damaged, time_s = 0, 0, False, 0.0
        while failures < READS_PAST_FAILURE:
            if not capture.grab():
                failures += 1
                continue
            damaged, failures = damaged or failures > 0, 0
            stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if number:  # raw streams have no stamps
                time_s = stamp_s if stamp_s > time_s else time_s + 1 / self._file_fps
            if limit.allows(time_s):
                decoded, image = capture.retrieve()
                damaged |= not decoded
                if decoded and self._stretch != (1, 1):
                    image = cv2.resize(image, None, fx=self._stretch[0], fy=self._stretch[1])
                if decoded:
                    yield Frame(self._view.apply(image), self.name, number, time_s)
            number += 1
        capture.release()
        if self._cut:
            raise SourceError(
                f"{self.name} is cut short after {number} frames", hint="copy it again"
            )
        if not number:
            raise SourceError(
                f"{self.name} has no frame that OpenCV decodes", hint="convert it to H.264"
            )
        if damaged:
            raise SourceError(
                f"{self.name} is damaged", hint=f"{number} of its frames could be read"
            )

    def close(self) -> None:
        super().close()
        self._capture.release()


def open_video(path: Path, name: str, view: View) -> VideoSource:
    try:
        if path.is_file() and not path.stat().st_size:
            raise SourceError(f"{name} is empty")
        cut = path.is_file() and is_cut(path)
    except OSError as error:
        raise SourceError(f"cannot read {name}: {error.strerror}") from error
    capture = open_decoder(path, view)
    if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
        if cut:
            raise SourceError(f"{name} is cut short and cannot be opened", hint="copy it again")
        raise SourceError(f"{name} is damaged, or no video or photo")
    return VideoSource(name, capture, view, cut=cut)


def open_decoder(path: Path, view: View) -> cv2.VideoCapture:
    # As FFmpeg itself would. With one thread a core, a core idles while a frame waits for another.
    threads = min(usable_cores() + 1, MAX_DECODER_THREADS) if view.decoders else 1
    # FFmpeg would take a relative name with a colon for a protocol.
    return cv2.VideoCapture(native_name(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])


def native_name(path: Path) -> str:
    """A path that is safe to hand to OpenCV, which crashes on names that are not UTF-8."""
    name = str(path.absolute())
    if name.encode(errors="replace").decode() != name:
        raise SourceError(f"OpenCV cannot open {path}: its path is not UTF-8", hint="rename it")
    return name
