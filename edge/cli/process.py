"""Settings that affect the whole process. The command applies them, and the library never does."""

import ctypes
import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from edgefer.edge.cli import native_messages
from edgefer.edge.cli.messages import tell
from edgefer.edge.core import interrupts
from edgefer.edge.core.limits import MAX_PIXELS

# The numbers of mallopt's parameters, from glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8


def set_up() -> None:
    """Prepare the process for a command. Call it before NumPy or OpenCV is imported."""
    _configure_libraries()
    _route_messages()
    interrupts.install()


def set_up_for_timing() -> None:
    """Give a child process of `edgefer bench` all that makes `edgefer run` faster or smaller."""
    _configure_libraries()
    hide_scipy()


@contextmanager
def starting_up() -> Iterator[None]:
    """Collect no garbage meanwhile, and later never look for it among the libraries' objects."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def hide_scipy() -> None:
    """Save 14 MB in a process that does not train: numba imports SciPy, which no kernel uses."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("scipy", None)


def keep_freed_memory() -> None:
    """By default glibc returns each freed frame to the system, and the next costs page faults."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)
        # With one arena, the decoder's threads reuse what start-up has freed.
        mallopt(_M_ARENA_MAX, 1)


def is_debugging() -> bool:
    return bool(os.environ.get("EDGEFER_DEBUG"))


def _configure_libraries() -> None:
    # NumPy and OpenCV read these when they load. Their idle thread pools cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(MAX_PIXELS))
    keep_freed_memory()


class _OneLineHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())


def _route_messages() -> None:
    """Show edgefer's own messages, and hide those that libraries write for their programmers."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The terminal's encoding may lack some characters of a label.
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("edgefer")
    log.addHandler(_OneLineHandler())
    log.setLevel(logging.INFO)
    if not is_debugging():
        logging.getLogger().addHandler(logging.NullHandler())
        warnings.simplefilter("ignore")
        native_messages.capture()
