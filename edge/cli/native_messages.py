"""Hiding what native libraries print, and showing the end of it if the process fails.

libjpeg, FFmpeg and the engines write straight to descriptor 2. Most of that is noise, but before
a crash it is the only clue. So descriptor 2 is pointed at a file in memory, which is kept short.

A process that has crashed cannot run Python. So a shell waits beside it, and starts a second Python
to print the report only when that is needed.
"""

import atexit
import ctypes
import faulthandler
import io
import os
import socket
import subprocess
import sys
import threading
import time

from edgefer.edge.cli.messages import tell
from edgefer.edge.core.isolation import python_command
from edgefer.edge.core.text import without_secrets

TAIL_BYTES = 8192
TAIL_LINES = 20
TRIM_INTERVAL_S = 1.0

_STDERR = 2
# `read` returns when faulthandler writes its first line, or when the process ends without one.
_WATCHER_SCRIPT = 'read -r cause; exec "$@" "$cause"'

_is_capturing = False


def capture() -> None:
    """Redirect descriptor 2, while `sys.stderr` still reaches the user. Only Linux supports it."""
    global _is_capturing
    if sys.platform != "linux" or sys.stderr is None:
        return
    # Some builds of Python lack os.memfd_create, although their C library has it.
    memory_file = ctypes.CDLL(None).memfd_create(b"edgefer-stderr", 0)
    if memory_file < 0:
        return
    _start_watcher(memory_file)
    sys.stderr = os.fdopen(os.dup(_STDERR), "w", 1, sys.stderr.encoding, "backslashreplace")
    os.dup2(memory_file, _STDERR)
    os.close(memory_file)
    threading.Thread(target=_keep_trimming, name="trim stderr", daemon=True).start()
    _is_capturing = True


def print_tail() -> None:
    """Print the last captured lines, after an error that edgefer cannot explain by itself."""
    if _is_capturing:
        _print_tail_of(_STDERR)


def _start_watcher(memory_file: int) -> None:
    ours, theirs = socket.socketpair()
    # systemd and Docker kill the watcher as soon as this process is gone. With the smallest buffer,
    # faulthandler blocks while it writes the traceback, and so waits for the report to be printed.
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)
    with ours, theirs:
        try:
            watcher = subprocess.Popen(
                [
                    "/bin/sh",
                    "-c",
                    _WATCHER_SCRIPT,
                    "sh",
                    *python_command(_report),
                    f"{memory_file}",
                ],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                pass_fds=[memory_file],
                start_new_session=True,  # Ctrl-C must not reach it.
            )
        except OSError:  # A minimal container may have no shell, and the command works without.
            return
        faulthandler.enable(ours.detach(), all_threads=False)
    # These run in reverse order, and only if Python exits normally.
    atexit.register(watcher.wait)
    atexit.register(watcher.kill)


def _report() -> None:
    """Print why the watched process ended. This runs in the watcher."""
    memory_file = int(sys.argv[1])
    cause = sys.argv[2].removeprefix("Fatal Python error: ")
    _print_tail_of(memory_file)
    if cause:
        tell(f"crashed: {cause}; run `edgefer doctor`")
    # Small reads keep the crashed process waiting until nearly all its traceback is printed.
    with io.FileIO(sys.stdin.fileno()) as traceback:
        for line in traceback:
            if line.startswith(b"  File"):
                tell(line.decode(errors="replace").rstrip())


def _read_tail(descriptor: int) -> bytes:
    start = max(os.fstat(descriptor).st_size - TAIL_BYTES, 0)
    tail = os.pread(descriptor, TAIL_BYTES, start)
    # A line without its start is dropped: half a URL would not be recognized, and so not masked.
    return tail.partition(b"\n")[2] if start else tail


def _print_tail_of(descriptor: int) -> None:
    lines = _read_tail(descriptor).decode(errors="replace").split("\n")
    for line in [line for line in lines if line.strip()][-TAIL_LINES:]:
        tell(f"a library said: {without_secrets(line)}")


def _keep_trimming() -> None:
    while True:
        time.sleep(TRIM_INTERVAL_S)
        if os.fstat(_STDERR).st_size > 2 * TAIL_BYTES:
            tail = _read_tail(_STDERR)
            os.lseek(_STDERR, 0, os.SEEK_SET)
            os.ftruncate(_STDERR, 0)
            os.write(_STDERR, tail)
