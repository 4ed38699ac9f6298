"""Facts about the computer that edgefer runs on."""

import math
import os
import platform
import re
import sys
from pathlib import Path
from typing import Any

ROOT = Path("/")
PACKAGES = (
    "edgefer",
    "av",
    "numpy",
    "numba",
    "onnxruntime",
    "opencv-python-headless",
    "opencv-python",
    "opencv-contrib-python",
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


def is_jetson() -> bool:
    """Whether the chip is a Tegra. The board's name cannot tell, since carrier boards set it."""
    return "nvidia,tegra" in system_file("proc/device-tree/compatible")


def has_fast_int8() -> bool:
    """Whether the CPU has AVX2 or Arm's dot product. Without them, int8 can be the slower one."""
    return bool(re.search(r"\b(avx2|asimddp)\b", system_file("proc/cpuinfo")))


def usable_cores() -> int:
    """The cores that this process may use. Power modes and CPU pinning can take some away."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def describe_board() -> dict[str, Any]:
    return {"name": board_name(), "machine": platform.machine(), "cores": usable_cores()}


def installed_versions(package: str) -> list[str]:
    """The version of each installed copy of a package. Python imports the first."""
    from importlib import metadata  # It is slow to import, and `run` does not need it.

    return [distribution.version for distribution in metadata.distributions(name=package)]


def versions() -> dict[str, str]:
    """The versions of Python and of the `PACKAGES` that are installed."""
    found = {"python": platform.python_version()}
    for package in PACKAGES:
        if copies := installed_versions(package):
            found[package] = copies[0]
    return found


def available_memory_mb() -> float:
    """The free memory, or the process's limit if that is lower. Infinite if neither is known."""
    free_kb = re.search(r"MemAvailable:\s*(\d+)", system_file("proc/meminfo"))
    limits = re.findall(r"Max (?:address space|data size)\s+(\d+)", system_file("proc/self/limits"))
    # A container or a systemd unit sets its limit on the process's control group.
    if group := re.search(r"^0::(.*)", system_file("proc/self/cgroup"), re.MULTILINE):
        limits += re.findall(r"\d+", system_file(f"sys/fs/cgroup{group[1]}/memory.max"))
    free_bytes = int(free_kb[1]) * 1024 if free_kb else math.inf
    return min([free_bytes, *map(int, limits)]) / 1e6


def peak_memory_mb() -> float | None:
    """This process's largest resident size, or None where the system does not tell."""
    if sys.platform == "darwin":
        import resource

        return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 1)
    # On Linux, getrusage would count the parent's peak too.
    peak_kb = re.search(r"VmHWM:\s*(\d+)", system_file("proc/self/status"))
    return round(int(peak_kb[1]) * 1024 / 1e6, 1) if peak_kb else None
