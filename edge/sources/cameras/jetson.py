"""Jetson CSI cameras, through `gst-launch-1.0`. pip's OpenCV has no GStreamer."""

import os
from dataclasses import dataclass
from fractions import Fraction

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.picture import Picture
from edgefer.edge.core.pixel_forms import picture_from
from edgefer.edge.sources.cameras.capture_program import PIXELS_FD, CaptureProgram
from edgefer.edge.sources.live import Feed
from edgefer.edge.sources.source import View

PROGRAM = "gst-launch-1.0"
_RESTART = "run: sudo systemctl restart nvargus-daemon"
ADVICE = {
    "no element": "no camera was found; connect one, or try --demo",
    "no cameras available": "it is not connected; check its cable, and its overlay in jetson-io",
    "invalid camera device": "there is no such camera; try a lower number",
    "frame rate specified is greater than supported": "its sensor is not that fast; lower --fps",
    "failed to create capturesession": (
        f"it is busy; stop the other program that uses it or, if there is none, {_RESTART}"
    ),
    "failed to create cameraprovider": f"nvargus-daemon does not answer; {_RESTART}",
    "(argus) error": f"nvargus-daemon has failed; {_RESTART}",
}


@dataclass(frozen=True)
class JetsonCamera:
    number: int

    def __str__(self) -> str:
        return f"Jetson camera {self.number}"

    def feed(self, name: str, view: View) -> Feed:
        # The sensor is read at 16:9, and nvvidconv would stretch faces into any other shape.
        # So the picture is scaled to cover the wanted size, and its middle is cut out.
        wanted_width, wanted_height = view.camera_size
        units = -(-max(wanted_width * 9, wanted_height * 16) // (32 * 9))
        width, height = 32 * units, 18 * units
        sensor = "width=1280,height=720" if width <= 1280 else "width=1920,height=1080"
        rate = Fraction(view.sensor_fps).limit_denominator(1001)
        # The plugin prints to standard output, so the pixels get a pipe of their own.
        command = (
            f"{PROGRAM} -q nvarguscamerasrc sensor-id={self.number} ! video/x-raw(memory:NVMM),"
            f"{sensor},framerate={rate.numerator}/{rate.denominator},format=NV12 ! nvvidconv ! "
            f"video/x-raw,width={width},height={height},format=BGRx ! "
            f"fdsink fd={PIXELS_FD} sync=false"
        ).split()
        left, top = (width - wanted_width) // 2, (height - wanted_height) // 2

        def decode(frame: Array) -> Picture:
            middle = frame.reshape(height, width, 4)[top:, left:][:wanted_height, :wanted_width]
            return picture_from(middle, "bgra")

        frame_bytes = width * height * 4
        return CaptureProgram(
            name, command, frame_bytes, view.sensor_fps, decode, ADVICE, _environment()
        ).feed()


def _environment() -> dict[str, str]:
    """Our variables, without a `DISPLAY` that `ssh -X` forwards: Argus cannot open EGL on it."""
    environment = dict(os.environ)
    if not environment.get("DISPLAY", "").startswith((":", "unix:")):
        environment.pop("DISPLAY", None)
    return environment
