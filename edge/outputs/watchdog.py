"""Telling systemd that frames are flowing."""

import contextlib
import os
import socket
import time

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.output import Output


class SystemdOutput(Output):
    """Feeds the watchdog from the frame loop, so that a stuck camera or engine causes a restart."""

    def __init__(self, address: str) -> None:
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._every_s = int(os.environ.get("WATCHDOG_USEC", 30_000_000)) / 1e6 / 3
        self._due_s = 0.0
        self._greeting = "READY=1\n"

    def write(self, frame: Frame, result: Result) -> None:
        if time.monotonic() >= self._due_s:
            self._feed(
                f"frame {frame.number}, {len(result.faces)} faces, {result.latency_ms:.1f} ms"
            )

    def stay_paused(self) -> None:
        """Call it all through a pause, which systemd would otherwise take for a fault."""
        if time.monotonic() >= self._due_s:
            self._feed("paused")

    def close(self) -> None:
        with self._socket, contextlib.suppress(OSError):
            self._send("STOPPING=1")

    def _feed(self, status: str) -> None:
        with contextlib.suppress(OSError):  # The next call tries again.
            self._send(f"{self._greeting}WATCHDOG=1\nSTATUS={status}")
            self._due_s = time.monotonic() + self._every_s
            self._greeting = ""

    def _send(self, message: str) -> None:
        self._socket.sendto(message.encode(), self._address)
