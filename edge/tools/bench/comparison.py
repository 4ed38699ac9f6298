"""The reports of one or more boards, as the rows that the table and the page show."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from edgefer.edge.core.errors import EdgeferError, UsageError
from edgefer.edge.core.files import read_limited
from edgefer.edge.core.limits import ASSUMED_FPS
from edgefer.edge.device.health import describe_health

MAX_BOARDS = 8
MAX_MODELS = 500
MAX_REPORT_BYTES = 8 << 20
COLUMNS = ("frames", "total ms", "decision ms", "frame ms", "peak MB", "file MB", "keeps up")


@dataclass(frozen=True)
class Figures:
    """One model on one board. The sequence's times are medians, and the frame's is a mean."""

    frames: int
    total_ms: float
    decision_ms: float
    frame_ms: float
    peak_mb: float | None
    file_mb: float | None
    keeps_up: bool

    def cells(self) -> list[str]:
        """One text for each of `COLUMNS`."""
        numbers = self.total_ms, self.decision_ms, self.frame_ms, self.peak_mb, self.file_mb
        return [str(self.frames), *map(short_number, numbers), "yes" if self.keeps_up else "no"]


@dataclass(frozen=True)
class Board:
    """What one report says.

    Attributes:
        facts: The processor, the libraries, the source and the heat, as a line each.
        results: By name and variant: the figures, or why the model was skipped.
    """

    name: str
    facts: list[str]
    fps: float
    results: dict[tuple[str, str], Figures | str]


def short_number(value: float | None) -> str:
    """Three digits, and at most two of them after the point."""
    if value is None:
        return "-"
    return "<0.01" if value < 0.005 else f"{value:,.{(value < 9.995) + (value < 99.95)}f}"


def read_reports(paths: Sequence[Path]) -> list[dict[str, Any]]:
    """The report of each board in files from `bench --json`, which may be merged ones."""
    reports = []
    for path in paths:
        content = read_limited(path, EdgeferError, MAX_REPORT_BYTES)
        refusal = f"{path} is no report of `edgefer bench --json`"
        if not content.strip():  # The shell creates the file even if the command then fails.
            raise EdgeferError(f"{refusal}: it is empty", hint="time that board again")
        try:
            stored = json.loads(content, parse_constant=_no_number)
            for report in stored.get("boards", [stored]):
                if len(report["models"]) + len(report.get("skipped", [])) > MAX_MODELS:
                    raise EdgeferError(f"{refusal}: it has over {MAX_MODELS} models")
                _board(report)
                reports.append({"file": path.stem} | report)
        except json.JSONDecodeError as error:
            raise EdgeferError(f"{refusal}: line {error.lineno} is not valid JSON") from error
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
        ) as error:
            raise EdgeferError(f"{refusal}: a figure is missing or wrong") from error
        if len(reports) > MAX_BOARDS:
            raise UsageError("there are too many boards", hint=f"the limit is {MAX_BOARDS}")
    if not reports:
        raise EdgeferError("the reports hold no board")
    return reports


def boards_of(reports: Sequence[dict[str, Any]]) -> list[Board]:
    """Boards of one kind are told apart by the names of their files."""
    boards = list(map(_board, reports))
    counts = Counter(board.name for board in boards)
    return [
        replace(board, name=f"{board.name} ({report['file']})") if counts[board.name] > 1 else board
        for board, report in zip(boards, reports, strict=True)
    ]


def model_keys(boards: Sequence[Board]) -> list[tuple[str, str]]:
    """The name and variant of each model that any board has: trained ones first, then recipes."""
    keys = dict.fromkeys(key for board in boards for key in board.results)
    return sorted(keys, key=lambda key: key if key[1] else ("", ""))


def _board(report: dict[str, Any]) -> Board:
    timings = report["models"]
    skipped = report.get("skipped", [])
    fps = _positive(report.get("fps", ASSUMED_FPS))
    results: dict[tuple[str, str], Figures | str] = {}
    results |= {_key(timing): _figures(timing, fps) for timing in timings}
    results |= {_key(entry): str(entry["reason"]) for entry in skipped}
    facts = [
        "{machine}, {cores} cores, profile {profile}".format(**report["board"]),
        ", ".join(map(" ".join, report["versions"].items())),
    ]
    if timings:
        engine, precision, threads = (
            " or ".join(sorted({part for each in timings for part in str(each[key]).split("+")}))
            for key in ("engine", "precision", "threads")
        )
        source = "{} at {}x{}".format(report["source"], *timings[0]["size"])
        facts.append(f"{source}; {engine}, {precision}, {threads} thread(s)")
        facts.append(f"at the end: {describe_health(timings[-1]['after'])}")
    return Board(str(report["board"]["name"]), facts, fps, results)


def _key(entry: dict[str, Any]) -> tuple[str, str]:
    """A recipe goes by its name and variant, and any other model by its name alone."""
    name = str(entry["model"])
    if name.partition(":")[0] == entry.get("recipe") and entry.get("variant"):
        return name.partition(":")[0], str(entry["variant"])
    return name, ""


def _figures(timing: dict[str, Any], fps: float) -> Figures:
    # A stored report may lack the mean, the file's size and the verdict.
    frame_ms = _positive(timing.get("mean_frame_ms", timing["frame_ms"]["p50"]))
    return Figures(
        frames=int(_positive(timing["sequence_frames"])),
        total_ms=_positive(timing["total_ms"]["p50"]),
        decision_ms=_positive(timing["decision_ms"]["p50"]),
        frame_ms=frame_ms,
        peak_mb=None if timing["peak_mb"] is None else _positive(timing["peak_mb"]),
        file_mb=_positive(timing["bytes"]) / 1e6 if "bytes" in timing else None,
        keeps_up=keeps_up(frame_ms, fps),
    )


def keeps_up(mean_frame_ms: float, fps: float) -> bool:
    return mean_frame_ms <= 1000 / fps


def _positive(value: float) -> float:
    if not 1e-6 < value < 1e12:
        raise ValueError(f"{value} is out of range")
    return value


def _no_number(text: str) -> float:
    raise ValueError(f"{text} is no number")
