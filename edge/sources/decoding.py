"""Decoding video with PyAV. Import this late: cameras and photos have no use for its 16 MB."""

import math
import re
import threading
import warnings
from collections.abc import Generator
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.limits import ASSUMED_FPS, PICTURE_LIMIT, is_too_large
from edgefer.edge.core.picture import Picture, expand_range
from edgefer.edge.device.board import usable_cores
from edgefer.edge.sources.source import View

MAX_DECODER_THREADS = 16  # FFmpeg advises against more.
PIXELS_A_THREAD = 854 * 480 // 2
"""One thread decodes this much while a frame is recognized. More would only hold more frames."""
MAX_ERRORS_IN_A_ROW = 50
MAX_PIXEL_ASPECT = 4
# FFmpeg plays a text file as a recording of a terminal.
_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")
# The pixel formats whose first plane is the luma alone. The group is the depth, if it is above 8.
_PLANAR_LUMA = re.compile(r"nv(?:12|21|16|24)|(?:yuv[aj]?4\d\dp|gray)(?:(\d+)le)?")


class NotOpened(Exception):
    """FFmpeg found no video. Its own message is left out, since it may quote a URL's password."""


class Decoder:
    """The video stream of one file or connection, as upright pictures with square pixels.

    Attributes:
        fps: The stream's usual frame rate.
        frame_count: About how many frames there are, where that is known.
        is_damaged: Some of the data so far could not be decoded.
        broke_off: Reading ended with an error, such as a lost connection.
        has_stalled: That error was a timeout.
        first_packet: The time and content of the first packet, which identify a replay.
    """

    def __init__(
        self,
        address: str,
        name: str,
        options: dict[str, str],
        timeouts_s: tuple[float, float] | None = None,
    ) -> None:
        self._name = name
        self._container = _open_container(address, options, timeouts_s)
        try:
            self._stream = self._video_stream()
        except BaseException:
            self.close()
            raise
        self._codec = self._stream.codec_context
        self.format_name = self._container.format.name
        # A raw stream has no timestamps but those that FFmpeg makes up.
        self._is_raw = bool(self._container.format.flags & av.format.Flags.no_timestamps.value)
        self.fps = self._frame_rate()
        self.duration_s = (self._container.duration or 0) / av.time_base
        self.frame_count = self._stream.frames or round(self.duration_s * self.fps) or None
        self.size_bytes = max(self._container.size or 0, 0)
        self.pixels = self._codec.width * self._codec.height
        self.is_damaged = False
        self.broke_off = False
        self.has_stalled = False
        self.first_packet: tuple[int | None, bytes] | None = None
        self._converter = _ColourConverter()

    def _video_stream(self) -> av.VideoStream:
        streams = [stream for stream in self._container.streams.video if stream.codec_context]
        # Cover art counts as a video stream too.
        streams.sort(key=lambda s: bool(s.disposition & av.stream.Disposition.attached_pic))
        if not streams or streams[0].codec_context.name in _TEXT_CODECS:
            raise NotOpened
        self._check_size(streams[0].codec_context.width, streams[0].codec_context.height)
        return streams[0]

    def _check_size(self, width: float, height: float) -> None:
        if is_too_large(height, width):
            raise SourceError(f"the frames of {self._name} are too large", hint=PICTURE_LIMIT)

    def _frame_rate(self) -> float:
        stream = self._stream
        rates = [self._codec.framerate] if self._is_raw else []
        rates += [stream.average_rate, stream.guessed_rate]
        return next((float(rate) for rate in rates if rate and 0 < rate <= 1000), ASSUMED_FPS)

    def use_all_cores(self) -> None:
        """Decode several frames at once. Each thread delays the pictures by one frame."""
        useful = math.ceil(self.pixels / PIXELS_A_THREAD) or MAX_DECODER_THREADS
        # With only one thread a core, a core would idle while one frame waits for another.
        self._codec.thread_count = min(usable_cores() + 1, useful, MAX_DECODER_THREADS)
        self._codec.thread_type = "AUTO"

    def use_one_core(self) -> None:
        self._codec.thread_count = 1

    def pictures(self) -> Generator[tuple[Picture, float] | None, None, None]:
        """Each picture with its time from the first, and None for a packet that gave no picture."""
        may_jump = bool(self._container.format.flags & av.format.Flags.ts_discont.value)
        clock = _Clock(self.fps, may_jump)
        shape = _Shape(self._stream)
        for frame in self._frames():
            if frame is None:
                yield None
                continue
            view = shape.view_of(frame)
            self._check_size(frame.width, frame.height)
            picture = view.show(_VideoPicture(frame, self._converter))
            yield picture, clock.time_of(self._stamp_s(frame))

    def _stamp_s(self, frame: av.VideoFrame) -> float | None:
        # AVI stores only the order of decoding, so its presentation times are guesses.
        stamp = frame.dts if self.format_name == "avi" else frame.pts
        time_base = self._stream.time_base
        if self._is_raw or stamp is None or not time_base:
            return None
        return stamp * time_base.numerator / time_base.denominator

    def _frames(self) -> Generator[av.VideoFrame | None, None, None]:
        # A recording that was begun between two keyframes starts with errors, and is not damaged.
        awaits_keyframe = False
        for packet in self._packets():
            if packet is not None and self.first_packet is None:
                self.first_packet = packet.pts, bytes(packet)
                awaits_keyframe = not packet.is_keyframe
            try:
                frames = self._codec.decode(packet)
            except MemoryError:
                raise SourceError(f"there is not enough memory to decode {self._name}") from None
            except av.FFmpegError:
                self.is_damaged |= not awaits_keyframe
                frames = []
            for frame in frames:
                self.is_damaged |= frame.is_corrupt and not awaits_keyframe
                awaits_keyframe &= not frame.key_frame
                yield frame
            if not frames:
                yield None

    def _packets(self) -> "Generator[av.Packet[Any] | None, None, None]":
        """The stream's packets, and then None, which makes the decoder give up its last frames."""
        errors = 0
        while True:
            try:
                for packet in self._container.demux(self._stream):
                    if packet.size:
                        errors = 0
                        yield packet
                break
            except av.InvalidDataError:  # The demuxer may find its way back.
                self.is_damaged = True
                errors += 1
                if errors == MAX_ERRORS_IN_A_ROW:
                    break
            except av.FFmpegError as error:
                self.broke_off = True
                self.has_stalled = isinstance(error, av.ExitError | TimeoutError)
                break
        yield None

    def close(self) -> None:
        self._container.close()


def _open_container(
    address: str, options: dict[str, str], timeouts_s: tuple[float, float] | None
) -> InputContainer:
    # Older PyAV refuses a file whose title is not UTF-8 unless it is told not to.
    is_strict = hasattr(InputContainer, "metadata_errors")
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if is_strict else {}
    # The frame rate applies only to raw streams that state none.
    options = {"framerate": f"{ASSUMED_FPS:g}", **options}
    # Options are given before the format is known, so most are meant for another format. The filter
    # is set each time, because the caller may have replaced the filters since the last.
    warnings.filterwarnings("ignore", "The demuxer did not use", module=re.escape(__name__))
    try:
        container: InputContainer = av.open(
            address, "r", container_options=options, timeout=timeouts_s, **lenient
        )
    except av.FFmpegError:
        raise NotOpened from None
    return container


class _Clock:
    """Turns a stream's timestamps into times that start at 0 and always rise."""

    MAX_STEP_BACK_S = 0.5
    MAX_STEP_FORWARD_S = 10.0

    def __init__(self, fps: float, may_jump: bool) -> None:
        self._period_s = 1 / fps
        self._may_jump = may_jump
        self._origin_s: float | None = None
        self._time_s = -self._period_s

    def time_of(self, stamp_s: float | None) -> float:
        time_s = self._time_s + self._period_s
        if stamp_s is not None:
            if self._origin_s is None or self._is_new_start(stamp_s - self._origin_s):
                self._origin_s = stamp_s - time_s
            if stamp_s - self._origin_s > self._time_s:
                time_s = stamp_s - self._origin_s
        self._time_s = time_s
        return time_s

    def _is_new_start(self, time_s: float) -> bool:
        """Whether the timestamps have jumped, as they do where two recordings were joined."""
        step_s = time_s - self._time_s
        longest_s = self.MAX_STEP_FORWARD_S + self._period_s
        return step_s < -self.MAX_STEP_BACK_S or (self._may_jump and step_s > longest_s)


class _Shape:
    """Follows the rotation and the pixel shape of a stream, which may change at a keyframe."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._stream = stream
        self._size = (0, 0)
        self._first_coded_aspect: float | None = None
        self._view = View()

    def view_of(self, frame: av.VideoFrame) -> View:
        size = frame.width, frame.height
        if size != self._size or frame.key_frame:
            rotate = round(-frame.rotation / 90) * 90 % 360 or self._view.rotate
            stretch = self._pixel_aspect()
            aspect = None if stretch == 1 else stretch * size[0] / size[1]
            self._size = size
            self._view = View(rotate=rotate, aspect=aspect)
        return self._view

    def _pixel_aspect(self) -> float:
        """A pixel's width over its height. For DV and many security recorders it is not 1."""
        aspect = float(self._stream.codec_context.sample_aspect_ratio or 1)
        if self._first_coded_aspect is None:
            self._first_coded_aspect = aspect
        # The container overrules the codec, but it describes only the start of the stream.
        if aspect == self._first_coded_aspect:
            aspect = float(self._stream.sample_aspect_ratio or aspect)
        return aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1.0


class _ColourConverter:
    """Converts one stream's frames to BGR from any thread. Its set-up is slow, so it is shared."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()
        self._lock = threading.Lock()

    def to_bgr(self, frame: av.VideoFrame) -> Image:
        if frame.format.name == "bgr24":
            return frame.to_ndarray().copy()  # The decoder may still need the original.
        levels = ColorRange.JPEG if _is_full_range(frame) else ColorRange.MPEG
        with self._lock:
            converted = self._reformatter.reformat(
                frame,
                format="bgr24",
                src_color_range=levels,
                dst_color_range=ColorRange.JPEG,
                threads=1,
            )
        return np.ascontiguousarray(converted.to_ndarray())


def _is_full_range(frame: av.VideoFrame) -> bool:
    pixel_format = frame.format
    is_yuv = not (pixel_format.is_rgb or pixel_format.has_palette)
    if not is_yuv or pixel_format.name.startswith(("yuvj", "gray", "ya", "mono")):
        return True
    return frame.color_range == ColorRange.JPEG


class _VideoPicture(Picture):
    def __init__(self, frame: av.VideoFrame, converter: _ColourConverter) -> None:
        super().__init__((frame.width, frame.height))
        self._frame = frame
        self._converter = converter

    def to_colour(self) -> Image:
        return self._converter.to_bgr(self._frame)

    def to_grey(self) -> Image:
        frame = self._frame
        planar = _PLANAR_LUMA.fullmatch(frame.format.name)
        plane = frame.planes[0]
        if not planar or plane.line_size < 0:
            return cv2.cvtColor(self.colour(), cv2.COLOR_BGR2GRAY)
        bits = int(planar[1] or 8)
        values = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else "<u2")
        luma = values.reshape(frame.height, -1)[:, : frame.width]
        if not _is_full_range(frame):
            return expand_range(luma, bits)
        # The decoder may still need the original, so this is a copy in either case.
        return luma.copy() if bits == 8 else cv2.convertScaleAbs(luma, alpha=255 / (2**bits - 1))
