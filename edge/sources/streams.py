"""Network streams."""

import re

import cv2

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.text import without_secrets
from edgefer.edge.sources import live
from edgefer.edge.sources.cameras.usb import _read
from edgefer.edge.sources.source import Source, View
from edgefer.edge.sources.video import VideoSource


def is_url(source: str) -> bool:
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", source) is not None


def open_stream(url: str, view: View) -> Source:
    name = without_secrets(url)

    def connect() -> cv2.VideoCapture:
        timeouts = [
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, round(1000 * live.START_S)),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, round(1000 * live.STALL_S)),
        ]
        capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, timeouts)
        if not capture.isOpened():
            raise SourceError(f"cannot open {name}", hint="check its address, password and network")
        return capture

    unused = [connect()]
    # A URL with a known length is a recording: it ends, and none of its frames may be dropped.
    if unused[0].get(cv2.CAP_PROP_FRAME_COUNT) > 1:
        return VideoSource(name, unused[0], view)
    return live.LiveSource(
        name, lambda: _read(unused.pop() if unused else connect(), f"{name} gives no frames"), view
    )
