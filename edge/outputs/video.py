"""Writing one H.264 video file, which plays even if its writer is killed."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import OutputError, UsageError

if TYPE_CHECKING:
    from av import VideoFrame

# Each muxer hands over what it has twice a second. MP4 and MOV are written in fragments that play
# on their own, and closing turns them into an ordinary file with an index. Do not use `delay_moov`:
# with it, the FFmpeg in PyAV 15 writes a corrupt index.
_FRAGMENTS = {"movflags": "hybrid_fragmented+empty_moov", "frag_duration": "500000"}
_MUXERS = {
    ".mp4": ("mp4", _FRAGMENTS),
    ".mov": ("mov", _FRAGMENTS),
    ".mkv": ("matroska", {"cluster_time_limit": "500"}),
    ".avi": ("avi", {}),
}
# The cheapest preset. Without look-ahead, the encoder holds no frames that a crash would lose.
_X264 = {"preset": "ultrafast", "tune": "zerolatency", "crf": "23"}
_BT601 = 6  # This is FFmpeg's number for the colour matrix that OpenCV uses.
_TIME_BASE = Fraction(1, 90_000)
_HEADER_BYTES = 12_000
_INDEX_BYTES_PER_FRAME = 40
KEYFRAME_EVERY_S = 2
MAX_PAUSE_S = 60.0


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _MUXERS:
        raise UsageError(
            f"cannot save a video as {path}", hint=f"end its name in {', '.join(_MUXERS)}"
        )


class VideoFile:
    """A video with the size of `first`. Frames of another size are fitted between black bars.

    Attributes:
        length_s: The time from the first frame to the latest one.
    """

    def __init__(self, path: Path, fps: float, first: Image) -> None:
        import av

        check_video_name(path)
        self.length_s = 0.0
        self._path = path
        self._period_s = 1 / fps
        self._latest_s: float | None = None
        self._latest_tick = -1
        self._bytes = _HEADER_BYTES
        self._largest_frame_bytes = 0
        self._has_failed = False
        # H.264 with halved colour resolution needs even sides.
        self._size = (max(first.shape[1] // 2, 8) * 2, max(first.shape[0] // 2, 8) * 2)
        muxer, options = _MUXERS[path.suffix.lower()]
        rate = Fraction(fps).limit_denominator(1001)
        # AVI stores no times, only a slot for each frame at a fixed rate.
        self._time_base = 1 / rate if muxer == "avi" else _TIME_BASE
        with self._reporting_errors():
            # Without the prefix, FFmpeg would take a name with a colon for a network address.
            self._container = av.open(
                f"file:{path}", "w", muxer, container_options={"flush_packets": "1", **options}
            )
            self._stream = self._container.add_stream("libx264", rate, _X264)
            self._stream.time_base = self._time_base
            encoder = self._stream.codec_context
            encoder.width, encoder.height = self._size
            encoder.thread_type = "SLICE"  # Frame threads would each hold a frame back.
            encoder.pix_fmt = "yuv420p"
            encoder.colorspace = _BT601
            encoder.time_base = self._time_base
            encoder.gop_size = max(round(KEYFRAME_EVERY_S * fps), 1)
            self._container.start_encoding()

    @property
    def next_size(self) -> int:
        """About how many bytes the finished file would have with one more frame, at most."""
        return self._bytes + self._largest_frame_bytes

    def write(self, image: Image, time_s: float | None = None) -> None:
        """Add a BGR or grey frame.

        Args:
            time_s: When it was taken, in seconds from any start. If that is not given, or not
                after the frame before, the frame follows at the video's nominal rate.
        """
        if time_s is not None and self._latest_s is not None and time_s > self._latest_s:
            self.length_s += min(time_s - self._latest_s, MAX_PAUSE_S)
        elif self._latest_tick >= 0:
            self.length_s += self._period_s
        self._latest_s = time_s
        tick = round(self.length_s / self._time_base)
        if tick == self._latest_tick:  # It came too early for the next slot of an AVI file.
            return
        self._latest_tick = tick
        with self._reporting_errors():
            self._encode(self._as_yuv(image, tick))

    def close(self) -> None:
        if self._has_failed:  # Closing fails in the same way, and that has been reported.
            with contextlib.suppress(OutputError), self._reporting_errors():
                self._container.close()
            return
        with self._reporting_errors(), self._container:
            self._encode(None)

    def _as_yuv(self, image: Image, tick: int) -> "VideoFrame":
        from av import VideoFrame

        colour = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
        planes = cv2.cvtColor(self._fitted(colour), cv2.COLOR_BGR2YUV_I420)
        frame = VideoFrame.from_numpy_buffer(np.asarray(planes, np.uint8), "yuv420p")
        frame.pts = tick
        frame.time_base = self._time_base
        return frame

    def _encode(self, frame: "VideoFrame | None") -> None:
        """Encode and write one frame. With None, write what the encoder still holds."""
        for packet in self._stream.encode(frame):
            # Muxers use this for the last frame only. The others last until the next one.
            packet.duration = round(self._period_s / self._time_base)
            self._bytes += packet.size + _INDEX_BYTES_PER_FRAME
            self._largest_frame_bytes = max(self._largest_frame_bytes, packet.size)
            self._container.mux(packet)

    def _fitted(self, image: Image) -> Image:
        width, height = self._size
        rows, columns = image.shape[:2]
        if 0 <= rows - height <= 1 and 0 <= columns - width <= 1:
            return image[:height, :width]
        scale = min(width / columns, height / rows)
        rows, columns = max(int(rows * scale), 1), max(int(columns * scale), 1)
        top, left = (height - rows) // 2, (width - columns) // 2
        canvas = np.zeros((height, width, 3), np.uint8)
        canvas[top : top + rows, left : left + columns] = cv2.resize(image, (columns, rows))
        return canvas

    @contextlib.contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        from av import FFmpegError

        try:
            yield
        except FFmpegError as error:
            self._has_failed = True
            raise OutputError(f"cannot write {self._path}: {error.strerror}") from error
