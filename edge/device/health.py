"""Temperature and throttling, which decide whether a timing means anything."""

import re
import subprocess
from typing import Any

from edgefer.edge.device.board import system_file

HOT_C = 80
# Bits 0 to 3 of `vcgencmd get_throttled` say what applies now, and 16 to 19 what has since boot.
THROTTLE_CAUSES = ("under-voltage", "frequency capped", "throttled", "soft temperature limit")


def temperature_c() -> float | None:
    text = system_file("sys/class/thermal/thermal_zone0/temp")
    return round(int(text) / 1000, 1) if re.fullmatch(r"-?\d+", text) else None


def throttling() -> dict[str, list[str]] | None:
    """The causes of throttling `now` and `since_boot`, or None where the board does not tell."""
    try:
        command = ["vcgencmd", "get_throttled"]
        answer = subprocess.run(command, capture_output=True, errors="replace", timeout=5).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    if not (match := re.search(r"throttled=(0x[0-9a-fA-F]+)", answer)):
        return None
    flags = int(match[1], 16)
    return {"now": _causes(flags), "since_boot": _causes(flags >> 16)}


def _causes(flags: int) -> list[str]:
    return [cause for bit, cause in enumerate(THROTTLE_CAUSES) if flags & (1 << bit)]


def health() -> dict[str, Any]:
    return {"temperature_c": temperature_c(), "throttling": throttling()}


def describe_health(reading: dict[str, Any]) -> str:
    """A result of `health` as one line of text."""
    degrees = reading["temperature_c"]
    causes = reading["throttling"]
    heat = "temperature unknown" if degrees is None else f"{degrees:.0f} C"
    if causes is None:
        return f"{heat}, throttling unknown"
    states = [
        f"{', '.join(names)} {when.replace('_', ' ')}" for when, names in causes.items() if names
    ]
    return f"{heat}, {'; '.join(states) or 'not throttled'}"
