"""Recorded video, from a file or a URL."""

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.frame import Frame
from edgefer.edge.sources.ahead import started_ahead
from edgefer.edge.sources.containers import has_holes, is_cut
from edgefer.edge.sources.source import RateLimit, RecordedSource, View

if TYPE_CHECKING:
    from edgefer.edge.sources.decoding import Decoder

VIDEO_SUFFIXES = {
    ".3gp", ".avi", ".flv", ".h264", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg",
    ".mts", ".ogv", ".ts", ".webm", ".wmv",
}  # fmt: skip
# A playlist or a script may name other files, but nothing on the network.
_LOCAL_ONLY = {"protocol_whitelist": "file,crypto,data"}
PLAYLIST_SLACK_S = 0.9  # The parts of a playlist last a second or more.


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


class VideoSource(RecordedSource):
    """Every frame of a recording. Damage is raised after the frames that could be read.

    Args:
        path: The file, if it is a regular one, whose structure can then be checked too.
    """

    def __init__(self, name: str, decoder: "Decoder", view: View, path: Path | None = None) -> None:
        self.name = name
        self.fps = min(decoder.fps, view.fps or decoder.fps)
        if decoder.frame_count:
            self.length = round(decoder.frame_count * self.fps / decoder.fps)
        self._decoder = decoder
        self._view = view
        self._path = path
        if view.decoders:
            decoder.use_all_cores()
        else:
            decoder.use_one_core()

    def _read(self) -> Generator[Frame, None, None]:
        with closing(self._decode()) as frames:
            if not self._view.decoders:
                yield from frames
                return
            # A decoder can be read from only one thread.
            jobs = itertools.repeat(partial(_next_with_grey, frames))
            with closing(started_ahead(jobs, threads=1, spare=1)) as decoded:
                while frame := next(decoded)():
                    yield frame

    def _decode(self) -> Generator[Frame, None, None]:
        limit = RateLimit(self._view.fps)
        count = 0
        last_s = 0.0
        longest_gap_s = 0.0
        with closing(self._decoder), closing(self._decoder.pictures()) as pictures:
            for picture, time_s in filter(None, pictures):
                if limit.allows(time_s):
                    yield Frame(self._view.show(picture), self.name, count, time_s)
                count += 1
                longest_gap_s = max(longest_gap_s, time_s - last_s)
                last_s = time_s
        self._check_whole(count, max(longest_gap_s, self._decoder.duration_s - last_s))

    def _check_whole(self, count: int, longest_gap_s: float) -> None:
        decoder = self._decoder
        # FFmpeg passes over the parts of a playlist that it cannot fetch.
        missing_s = longest_gap_s - 1 / decoder.fps
        lacks_parts = decoder.format_name == "hls" and missing_s > PLAYLIST_SLACK_S
        if self._path and _examine(is_cut, self._path, self.name):
            raise SourceError(f"{self.name} is cut short after {count} frames", "copy it again")
        if decoder.broke_off:
            raise SourceError(
                f"{self.name} broke off after {count} frames", "check its connection or its disk"
            )
        if lacks_parts:
            raise SourceError(f"{self.name} lacks parts", f"{count} of its frames could be read")
        if not count:
            raise SourceError(
                f"{self.name} has no frame that can be decoded", "convert it to H.264"
            )
        if decoder.is_damaged or (self._path and _examine(has_holes, self._path, self.name)):
            raise SourceError(f"{self.name} is damaged", f"{count} of its frames could be read")

    def close(self) -> None:
        super().close()
        self._decoder.close()


def _next_with_grey(frames: Iterator[Frame]) -> Frame | None:
    """Most readers want grey, so the core that decodes ahead converts to it too."""
    frame = next(frames, None)
    if frame:
        frame.picture.grey()
    return frame


def _examine(check: Callable[[Path], bool], path: Path, name: str) -> bool:
    try:
        return check(path)
    except FileNotFoundError:  # It was moved while it was read.
        return False
    except OSError as error:
        raise SourceError(f"cannot read {name}: {error.strerror}") from error


def open_video(path: Path, name: str, view: View) -> VideoSource:
    from edgefer.edge.sources.decoding import Decoder, NotOpened

    # Looking into a pipe would take the data from the decoder.
    regular_file = path if path.is_file() else None
    if regular_file and not path.stat().st_size:
        raise SourceError(f"{name} is empty")
    try:
        # FFmpeg would take a relative name with a colon for a protocol.
        decoder = Decoder(str(path.absolute()), name, _LOCAL_ONLY)
    except NotOpened:
        if regular_file and _examine(is_cut, path, name):
            raise SourceError(
                f"{name} is cut short and cannot be opened", hint="copy it again"
            ) from None
        raise SourceError(f"{name} is damaged, or no video or photo") from None
    return VideoSource(name, decoder, view, regular_file)
