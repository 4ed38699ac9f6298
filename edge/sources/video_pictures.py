"""PyAV's frames as pictures: their shape, and their pixels in grey or colour."""

import re
import threading

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.picture import Picture, expand_range
from edgefer.edge.sources.source import View

MAX_PIXEL_ASPECT = 4
# The pixel formats whose first plane is the luma alone. The group is the depth, if it is above 8.
_PLANAR_LUMA = re.compile(r"nv(?:12|21|16|24)|(?:yuv[aj]?4\d\dp|gray)(?:(\d+)le)?")


class StreamShape:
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


class ColourConverter:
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


class VideoPicture(Picture):
    def __init__(self, frame: av.VideoFrame, converter: ColourConverter) -> None:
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
