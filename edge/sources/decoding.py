"""Decoding video with PyAV. Import this late: cameras and photos have no use for its 16 MB."""

import math
import re
import warnings
from collections.abc import Generator
from typing import Any

import av
from av.container import InputContainer

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.limits import ASSUMED_FPS, PICTURE_LIMIT, is_too_large
from edgefer.edge.core.picture import Picture
from edgefer.edge.device.board import usable_cores
from edgefer.edge.sources.stream_clock import StreamClock
from edgefer.edge.sources.video_pictures import ColourConverter, StreamShape, VideoPicture

MAX_DECODER_THREADS = 16  # FFmpeg advises against more.
PIXELS_A_THREAD = 854 * 480 // 2
"""One thread decodes this much while a frame is recognized. More would only hold more frames."""
MAX_ERRORS_IN_A_ROW = 2000
"""MPEG-TS gives one error for each 64 kB of a hole, so this crosses a hole of 130 MB."""
# FFmpeg plays a text file as a recording of a terminal.
_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")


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
        self._converter = ColourConverter()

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
        clock = StreamClock(self.fps, may_jump)
        shape = StreamShape(self._stream)
        for frame in self._frames():
            if frame is None:
                yield None
                continue
            view = shape.view_of(frame)
            self._check_size(frame.width, frame.height)
            picture = view.show(VideoPicture(frame, self._converter))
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
            except (av.InvalidDataError, BlockingIOError):  # The demuxer may find its way back.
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
