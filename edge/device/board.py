"""Facts about the computer that edgefer runs on."""

import math
import os
import platform
import re
import resource
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edgefer.edge.core.text import without_secrets

ROOT = Path("/")
PACKAGES = (
    "edgefer",
    "numpy",
    "numba",
    "onnxruntime",
    "opencv-python-headless",
    "ai-edge-litert",
    "tflite-runtime",
)


def system_file(path: str) -> str:
    """The text of a file under /proc or /sys; empty where the system has none."""
    try:
        return (ROOT / path).read_text(errors="replace").strip("\0\n ")
    except OSError:
        return ""


def board_name() -> str:
    processor = re.search(r"^model name\s*: (.+)", system_file("proc/cpuinfo"), re.MULTILINE)
    return system_file("proc/device-tree/model") or (processor[1] if processor else "unknown")


def has_fast_int8() -> bool:
    """Without these instructions, int8 can be slower than float."""
    return bool(re.search(r"\b(avx2|asimddp)\b", system_file("proc/cpuinfo")))


def device_name(camera: str | None, sources: Sequence[str]) -> str:
    """A name that lasts, and differs between devices and between one device's cameras.

    Boards flashed from one image share their host name and machine id, but no serial number.
    """
    host = platform.node().partition(".")[0]
    serial = system_file("proc/device-tree/serial-number") or system_file("etc/machine-id")
    identity = ascii((host, serial, camera, [without_secrets(source) for source in sources]))
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', host)[:40]}-{zlib.crc32(identity.encode()):08x}"


def usable_cores() -> int:
    """A Jetson's low power modes take cores offline, and a service may be pinned to some."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def describe_board() -> dict[str, Any]:
    return {"name": board_name(), "machine": platform.machine(), "cores": usable_cores()}


def versions() -> dict[str, str]:
    from importlib import metadata  # slow to import, and `run` has no use for it

    found = {"python": platform.python_version()}
    for package in PACKAGES:
        for distribution in metadata.distributions(name=package):
            found.setdefault(package, distribution.version)
    return found


def available_memory_mb() -> float:
    free = re.search(r"MemAvailable:\s*(\d+)", system_file("proc/meminfo"))
    cap = resource.getrlimit(resource.RLIMIT_AS)[0]
    limits = [int(free[1]) * 1024 if free else math.inf, cap if cap > 0 else math.inf]
    return min(limits) / 1e6


def peak_memory_mb() -> float:
    """This process's largest resident size."""
    # On Linux, getrusage would count the parent's peak too.
    own = re.search(r"VmHWM:\s*(\d+)", system_file("proc/self/status"))
    size = int(own[1]) * 1024 if own else resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(size / 1e6, 1)
