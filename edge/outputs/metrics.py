"""How a run is doing, for `/health`, `/metrics` and MQTT. Nothing here is about a face."""

import json
import time
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.device import board, health
from edgefer.edge.outputs.output import Output
from edgefer.edge.sources.source import Source

RECENT_FRAMES = 100
"""The frame rate and the latency are measured over this many of the latest frames."""
STALL_S = 2.0
BOARD_EVERY_S = 5.0


class Monitor(Output):
    """The frame loop writes to it, and any thread may ask for a report."""

    def __init__(self) -> None:
        self._is_paused = False
        self._started_s = time.monotonic()
        self._written_s: float | None = None
        self._source: Source | None = None
        self._frames = 0
        self._earlier_dropped = 0
        self._earlier_reconnections = 0
        self._recent: deque[tuple[float, float]] = deque(maxlen=RECENT_FRAMES)
        self._board_health: dict[str, Any] = {}
        self._board_due_s = 0.0

    def begin(self, source: Source) -> None:
        if self._source:
            self._earlier_dropped += self._source.dropped
            self._earlier_reconnections += self._source.reconnects
        self._source = source

    def write(self, frame: Frame, result: Result) -> None:
        self._written_s = time.monotonic()
        self._frames += 1
        self._recent.append((self._written_s, result.latency_ms))

    def interrupt(self) -> None:
        # An outage must not count toward the frame rate after it.
        self._recent.clear()

    def close(self) -> None:
        """There is nothing to release."""

    def set_paused(self, is_paused: bool) -> None:
        # A camera that is resumed needs a moment for its first frame, which is no stall.
        self._written_s = None
        self._is_paused = is_paused

    @property
    def status(self) -> str:
        """`ok` while frames come, or else `starting`, `paused` or `stalled`."""
        if self._is_paused:
            return "paused"
        if (written_s := self._written_s) is None or self._source is None:
            return "starting"
        is_recent = time.monotonic() - written_s < STALL_S + 1 / self._source.fps
        return "ok" if is_recent else "stalled"

    def report(self) -> dict[str, Any]:
        """What `/health` answers. It may run `vcgencmd`, so the frame loop must not call it."""
        now = time.monotonic()
        if now >= self._board_due_s:
            self._board_health = health.health()
            self._board_due_s = now + BOARD_EVERY_S
        status = self.status
        source = self._source
        return {
            "status": status,
            "uptime_s": round(now - self._started_s, 1),
            "frames": self._frames,
            **_speed(self._recent.copy() if status == "ok" else deque()),
            "dropped": self._earlier_dropped + (source.dropped if source else 0),
            "reconnections": self._earlier_reconnections + (source.reconnects if source else 0),
            **self._board_health,
            "versions": self.versions,
        }

    @cached_property
    def versions(self) -> dict[str, str]:
        return board.versions()


def _speed(recent: deque[tuple[float, float]]) -> dict[str, Any]:
    if not recent:
        return {"fps": 0.0, "latency_ms": None}
    times_s, latencies_ms = zip(*recent, strict=True)
    span_s = times_s[-1] - times_s[0]
    ranked = sorted(latencies_ms)
    return {
        "fps": round((len(times_s) - 1) / span_s, 1) if span_s else 0.0,
        "latency_ms": {
            f"p{rank}": round(ranked[len(ranked) * rank // 100], 3) for rank in (50, 95)
        },
    }


def prometheus_text(report: Mapping[str, Any]) -> str:
    """A `Monitor` report in Prometheus's text format. What the board does not tell is left out."""
    lines = []
    for name, meaning, samples in _metrics(report):
        kind = "counter" if name.endswith("_total") else "gauge"
        lines += [f"# HELP edgefer_{name} {meaning}", f"# TYPE edgefer_{name} {kind}"]
        lines += [f"edgefer_{name}{labels} {value}" for labels, value in samples.items()]
    return "\n".join(lines) + "\n"


def _metrics(report: Mapping[str, Any]) -> Iterator[tuple[str, str, dict[str, float]]]:
    """Each metric's name, its meaning, and its values by their Prometheus labels."""
    yield "up", "1 while frames come.", {"": int(report["status"] == "ok")}
    yield "paused", "1 while the camera is paused.", {"": int(report["status"] == "paused")}
    yield "uptime_seconds", "Time since the run began.", {"": report["uptime_s"]}
    yield "frames_total", "Frames recognized.", {"": report["frames"]}
    yield "dropped_frames_total", "Frames that a newer one replaced.", {"": report["dropped"]}
    yield "reconnections_total", "Times that the source came back.", {"": report["reconnections"]}
    yield "frames_per_second", "The rate of the recent frames.", {"": report["fps"]}
    if latency_ms := report["latency_ms"]:
        seconds = {
            _labels(percentile=key[1:]): round(ms / 1000, 6) for key, ms in latency_ms.items()
        }
        yield "latency_seconds", "Time to recognize one of the recent frames.", seconds
    if report["temperature_c"] is not None:
        yield "temperature_celsius", "The processor's temperature.", {"": report["temperature_c"]}
    if throttling := report["throttling"]:
        flags: dict[str, float] = {
            _labels(cause=cause, when=when): int(cause in causes)
            for when, causes in throttling.items()
            for cause in health.THROTTLE_CAUSES
        }
        yield "throttled", "1 for each cause of throttling.", flags
    versions = [_labels(package=name, version=text) for name, text in report["versions"].items()]
    yield "version_info", "The installed versions.", dict.fromkeys(versions, 1)


def _labels(**values: str) -> str:
    return "{" + ",".join(f"{name}={json.dumps(value)}" for name, value in values.items()) + "}"
