"""USB cameras, which OpenCV reads itself."""

import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import cv2

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.picture import ArrayPicture
from edgefer.edge.sources import live
from edgefer.edge.sources.source import View

MAX_BAD_FRAMES_IN_A_ROW = 30


@dataclass(frozen=True)
class UsbCamera:
    device: str | int
    """A V4L2 device or, on other systems, OpenCV's own number."""

    def __str__(self) -> str:
        return f"USB camera {self.device}"

    def feed(self, name: str, view: View) -> live.Feed:
        device = self.device
        if isinstance(device, str) and not Path(device).exists():
            raise SourceError(f"{name}: there is no {device}", hint="check that it is plugged in")
        if isinstance(device, str) and not os.access(device, os.R_OK | os.W_OK):
            raise SourceError(f"{name}: no permission for {device}", hint="join the group video")
        capture = cv2.VideoCapture(device, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
        if not capture.isOpened():
            raise SourceError(f"{name}: cannot open {device}", hint="it is busy, or no camera")
        width, height = view.camera_size
        if width * height > 640 * 480:  # USB 2 cannot carry this uncompressed at 30 fps.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
        capture.set(cv2.CAP_PROP_FPS, view.sensor_fps)
        return _read(
            capture,
            f"{name}: {device} gives no frames; it is busy, unplugged, or a CSI camera, "
            "which needs rpicam-vid and --camera NUMBER",
        )


def _read(capture: cv2.VideoCapture, failure: str) -> live.Feed:
    """Read past the empty or torn MJPG frames that cameras send, above all at the start."""
    bad_frames = 0
    last_good_s = time.monotonic()
    try:
        while True:
            try:
                delivered, image = capture.read()
            except cv2.error:
                delivered = False
            if delivered and image is not None and image.size:
                bad_frames = 0
                last_good_s = time.monotonic()
                yield ArrayPicture(image)
                continue
            bad_frames += 1
            has_stalled = time.monotonic() - last_good_s > live.STALL_S
            if has_stalled or bad_frames > MAX_BAD_FRAMES_IN_A_ROW:
                raise SourceError(failure)
            yield None
    finally:
        capture.release()
