"""This device's name in MQTT topics. Users' automations depend on it, so it must not change."""

import platform
import re
import zlib
from collections.abc import Sequence

from edgefer.edge.core.errors import UsageError
from edgefer.edge.device.board import system_file

# These patterns are part of the name's definition. `without_secrets` is not used in their place,
# since every improvement to it would rename somebody's sensors.
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://)(.*@)?(.*)", re.DOTALL)
_SECRET_ONWARD = re.compile(r"((?:pass\w*|pwd|token|key|secret|auth\w*)=).*", re.IGNORECASE)
_PARAMETER = re.compile(r"(?:[?&;]|_(?=channel=|stream=))(\w+?=.*?)(?=$|[&;]|_channel=|_stream=)")
# These do not choose another camera: a login, the picture's format, or a recorder's first channel.
_SAME_CAMERA = re.compile(
    r"\w*(?:user|usr|login|pas|pw|psw|token|key|secret|auth|sig|session|expire)\w*=.*|[up]=.*"
    r"|(?:action|resolution|fps|compression|quality|videocodec|transportmode)=.*"
    r"|(?:channel|camera)=1|(?:subtype|stream)=0(?:\.sdp.*)?",
    re.IGNORECASE,
)


def checked_device(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise UsageError(f"--device takes up to 64 of A-Z, a-z, 0-9, _ and -, not {name}")
    return name


def default_device(camera: str | None, sources: Sequence[str]) -> str:
    """A name that differs between devices, and between the cameras of one device.

    Boards flashed from one image share their host name and machine id, but no serial number.
    """
    host = platform.node().partition(".")[0]
    serial = system_file("proc/device-tree/serial-number") or system_file("etc/machine-id")
    identity = ascii((host, serial, camera, [_URL.sub(_camera_at, name) for name in sources]))
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', host)[:40]}-{zlib.crc32(identity.encode()):08x}"


def _camera_at(url: re.Match[str]) -> str:
    """The parts of a URL that say which camera it shows, without those that let one in."""
    scheme, login, rest = url.groups("")
    if re.search(r"/.*=", login):  # The @ is part of a password among the parameters.
        address = f"{scheme}***"
        rest = login + rest
    else:
        path, mark, query = rest.partition("?")
        address = scheme + _SECRET_ONWARD.sub(r"\1***", path) + mark + ("***" if query else "")
    choices = [
        parameter
        for parameter in _PARAMETER.findall(rest)
        if not _SAME_CAMERA.fullmatch(parameter) and parameter not in address
    ]
    return "&".join([address, *choices])
