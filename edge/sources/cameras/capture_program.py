"""Reading raw frames from a capture program."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.picture import Picture
from edgefer.edge.sources import live

PIXELS_FD = "{fd}"
POLL_S = 0.2
LOG_TAIL_BYTES = 4096
MAX_PIPE_BYTES = 1 << 20
"""What Linux allows a user by default."""


@dataclass(frozen=True)
class CaptureProgram:
    """A program that writes frames of a fixed size, one after another.

    Attributes:
        command: Its words. If one holds `PIXELS_FD`, frames come through a pipe with that number,
            and standard output is only a log.
        advice: Maps lower-case text in the program's log to the hint that the user gets.
        environment: Its variables, if they differ from ours.
    """

    name: str
    command: list[str]
    frame_bytes: int
    fps: float
    decode: Callable[[Array], Picture]
    advice: Mapping[str, str]
    environment: Mapping[str, str] | None = None

    def feed(self) -> live.Feed:
        with ExitStack() as stack:
            child, pixels, messages = self._start(stack)
            watched = [pixels, messages]
            tail = b""
            frame = np.empty(self.frame_bytes, np.uint8)
            filled = 0
            deadline = time.monotonic() + live.START_S + 1 / self.fps
            while watched:
                ready = select.select(watched, [], [], POLL_S)[0]
                if messages in ready:
                    text = os.read(messages, 1 << 16)
                    tail = (tail + text)[-LOG_TAIL_BYTES:]
                    if not text:
                        watched.remove(messages)
                if pixels in ready:
                    count = os.readv(pixels, [frame[filled:].data])
                    filled += count
                    if not count:
                        watched.remove(pixels)
                if filled == self.frame_bytes:
                    yield self.decode(frame)
                    frame = np.empty_like(frame)
                    filled = 0
                    deadline = time.monotonic() + live.STALL_S + 1 / self.fps
                # rpicam-vid retries a silent sensor for ever, so the deadline has to be ours.
                elif time.monotonic() > deadline:
                    raise self._failure("gives no frames; check the camera's cable", tail)
                elif pixels not in ready:
                    yield None
            _stop(child, [])
            raise self._failure(f"stopped with status {child.returncode}", tail)

    def _start(self, stack: ExitStack) -> tuple[subprocess.Popen[bytes], int, int]:
        pixels, pixels_end = os.pipe()
        messages, messages_end = os.pipe()
        stack.callback(os.close, pixels)
        stack.callback(os.close, messages)
        _widen(pixels, self.frame_bytes)
        own_pipe = any(PIXELS_FD in word for word in self.command)
        try:
            child = subprocess.Popen(
                [word.replace(PIXELS_FD, str(pixels_end)) for word in self.command],
                stdin=subprocess.DEVNULL,
                stdout=messages_end if own_pipe else pixels_end,
                stderr=messages_end,
                pass_fds=[pixels_end] if own_pipe else [],
                env=self.environment,
                # Otherwise Ctrl-C would reach it twice, from the terminal and from us. The second
                # signal kills gst-launch-1.0 during its teardown, which can leave Argus stuck.
                start_new_session=True,
            )
            stack.callback(_stop, child, [pixels, messages])
        except OSError as error:
            raise self._failure(f"cannot start: {error.strerror}", b"") from error
        finally:
            os.close(pixels_end)
            os.close(messages_end)
        return child, pixels, messages

    def _failure(self, what: str, tail: bytes) -> SourceError:
        text = tail.decode(errors="replace").strip()
        for sign, advice in self.advice.items():
            if sign in text.lower():
                return SourceError(f"{self.name}: {advice}")
        last_words = f" ({last_line(text)})" if text else ""
        return SourceError(f"{self.name}: {self.command[0]} {what}{last_words}")


def _widen(pipe: int, frame_bytes: int) -> None:
    """Let a frame through in one piece. In pieces of 64 KiB, both sides wake for each."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # The system's limit is lower, which costs only time.
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, min(frame_bytes, MAX_PIPE_BYTES))


def last_line(log: str) -> str:
    return log.strip().rpartition("\n")[2][:200]


def _stop(child: subprocess.Popen[bytes], pipes: list[int]) -> None:
    """Signal the program once, and keep reading its pipes until it ends.

    A full pipe would block it, and a closed one would kill it.
    """
    child.send_signal(signal.SIGINT)
    deadline = time.monotonic() + live.STOP_S
    while pipes and child.poll() is None and time.monotonic() < deadline:
        for pipe in select.select(pipes, [], [], POLL_S)[0]:
            if not os.read(pipe, 1 << 16):
                pipes.remove(pipe)
    try:
        child.wait(max(deadline - time.monotonic(), 0))
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
