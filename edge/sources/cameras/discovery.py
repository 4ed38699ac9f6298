"""Finding the camera behind a number."""

import logging
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from edgefer.edge.core.errors import SourceError, UsageError
from edgefer.edge.device.profiles import board_profile
from edgefer.edge.sources.cameras import jetson
from edgefer.edge.sources.cameras.rpicam import pi_cameras
from edgefer.edge.sources.cameras.usb import UsbCamera
from edgefer.edge.sources.folders import natural_order
from edgefer.edge.sources.live import Feed, LiveSource
from edgefer.edge.sources.source import View
from edgefer.edge.sources.streams import is_url

log = logging.getLogger(__name__)

VIDEO_NODES = Path("/sys/class/video4linux")
STABLE_NAMES = Path("/dev/v4l/by-path")


class Camera(Protocol):
    def feed(self, name: str, view: View) -> Feed: ...


def list_cameras() -> list[Camera]:
    """CSI cameras first, then USB ones. Codec, ISP and metadata nodes are left out."""
    nodes = sorted(VIDEO_NODES.glob("video*"), key=natural_order)
    on_jetson = [node for node in nodes if _attribute(node, "name").startswith("vi-output")]
    on_usb = [
        node
        for node in nodes
        if (node / "device/driver").resolve().name == "uvcvideo"
        and _attribute(node, "index") == "0"
    ]
    others: list[Camera] = [
        *(jetson.JetsonCamera(number) for number in range(len(on_jetson))),
        *(UsbCamera(_stable_name(node.name)) for node in on_usb),
    ]
    try:
        return [*pi_cameras(), *others]
    except SourceError as error:
        if not others:
            raise
        log.warning("%s", error)
        return others


def open_camera(which: int | str, view: View) -> LiveSource:
    """Open a camera by its place in `list_cameras`, or by its device path.

    The board's profile gives the size and rate that `view` leaves open.
    """
    if "@" in str(which) or is_url(str(which)):  # It may hold a password, so it is not shown.
        raise UsageError(
            "a camera is a number or a device", hint="give a stream's URL as the source"
        )
    camera = _numbered(int(which)) if str(which).isdecimal() else UsbCamera(str(which))
    name = f"camera {which}"
    mode = board_profile().camera
    view = replace(view, size=view.size or mode.get("size"), fps=view.fps or mode.get("fps"))
    return LiveSource(name, lambda: camera.feed(name, view), view)


def _numbered(number: int) -> Camera:
    if sys.platform != "linux":
        return UsbCamera(number)
    cameras = list_cameras()
    if number < len(cameras):
        return cameras[number]
    if cameras:
        found = ", ".join(f"{place} is {camera}" for place, camera in enumerate(cameras))
        raise SourceError(f"there is no camera {number}: {found}")
    # Carrier boards name their nodes in other ways; only trying tells whether Argus has a camera.
    if shutil.which(jetson.PROGRAM):
        return jetson.JetsonCamera(number)
    raise SourceError(
        "no camera was found", hint="connect one (a Pi camera needs rpicam-vid), or try --demo"
    )


def _attribute(node: Path, name: str) -> str:
    try:
        return (node / name).read_text(errors="replace").strip()
    except OSError:
        return ""


def _stable_name(node_name: str) -> str:
    """A camera that is plugged in again may get another number, but keeps its USB port's name."""
    links = (link for link in sorted(STABLE_NAMES.glob("*")) if link.resolve().name == node_name)
    return str(next(links, f"/dev/{node_name}"))
