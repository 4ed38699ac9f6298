"""Raspberry Pi CSI cameras, through `rpicam-vid`. OpenCV opens them but gets no frame."""

import re
import shutil
import subprocess
from dataclasses import dataclass

import cv2

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.picture import Picture, transformed
from edgefer.edge.core.pixel_forms import picture_from
from edgefer.edge.sources import live
from edgefer.edge.sources.cameras.capture_program import CaptureProgram, last_line
from edgefer.edge.sources.source import View

PROGRAMS = ("rpicam-vid", "libcamera-vid")
# Rows are padded to 64 bytes up to the Pi 4 and to 128 on the Pi 5; at these widths neither pads.
ROW_ALIGNMENT = 128
# Left to itself, a small request makes the sensor crop to its centre.
FULL_VIEW_MODES = {"imx219": (1640, 1232), "imx708": (2304, 1296), "imx477": (2028, 1520)}
FULL_VIEW_FPS = 40
ADVICE = {
    "failed to acquire camera": "it is busy; stop the other program that uses it",
    "no cameras available": "it is not connected; check its cable",
    "selected camera is not available": "it is not connected; check its cable",
}


@dataclass(frozen=True)
class PiCamera:
    program: str
    number: int
    sensor: str

    def __str__(self) -> str:
        return f"Raspberry Pi camera {self.number} ({self.sensor})"

    def feed(self, name: str, view: View) -> live.Feed:
        wanted_width, wanted_height = view.camera_size
        width = -(-wanted_width // ROW_ALIGNMENT) * ROW_ALIGNMENT
        height = 2 * round(wanted_height * width / wanted_width / 2)
        command = (
            f"{self.program} -t 0 -n --camera {self.number} --width {width} --height {height} "
            f"--framerate {view.sensor_fps:g} --codec yuv420 --flush -v 0 -o -"
        ).split()
        mode = FULL_VIEW_MODES.get(self.sensor.partition("_")[0])
        # Under 1/12 of the mode's width, the Pi 5 scales in software and doubles the row length.
        if mode and mode[0] / 12 < width <= mode[0] and view.sensor_fps <= FULL_VIEW_FPS:
            command += ["--mode", f"{mode[0]}:{mode[1]}"]

        def decode(frame: Array) -> Picture:
            picture = picture_from(frame.reshape(-1, width), "yuv420", full_range=True)
            size = view.camera_size
            if picture.size == size:
                return picture
            return transformed(picture, lambda image: cv2.resize(image, size), size)

        frame_bytes = width * height * 3 // 2
        return CaptureProgram(name, command, frame_bytes, view.sensor_fps, decode, ADVICE).feed()


def pi_cameras() -> list[PiCamera]:
    program = next(filter(shutil.which, PROGRAMS), None)
    if program is None:
        return []
    try:
        listing = subprocess.run(
            [program, "--list-cameras"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=live.START_S,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SourceError(f"cannot list the cameras: {error}") from error
    found = re.findall(r"^(\d+) : (\S+) \[", listing.stdout, re.MULTILINE)
    if listing.returncode and not found:
        said = last_line(listing.stderr) or last_line(listing.stdout)
        raise SourceError(
            f"{program} --list-cameras failed with status {listing.returncode}"
            + (f" ({said})" if said else "")
        )
    return [PiCamera(program, int(number), sensor) for number, sensor in found]
