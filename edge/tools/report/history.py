"""What a run file says about each face. Memory grows with the changes, not with the frames."""

import json
import math
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgefer.edge.core.errors import SourceError

NO_LABEL = "no label"
MAX_LINE = 1 << 24
MAX_LABELS = 256
LINES_TO_RECOGNIZE = 100


@dataclass
class FaceHistory:
    """A face's spans, in each of which it was in view with one label.

    `labels` and the keys of `frames` are the numbers that `Run.labels` gives to the labels.
    """

    starts_s: "array[float]" = field(default_factory=lambda: array("d"))
    ends_s: "array[float]" = field(default_factory=lambda: array("d"))
    labels: "array[int]" = field(default_factory=lambda: array("H"))
    frames: Counter[int] = field(default_factory=Counter)
    last_line: int = -1

    def add(self, line: int, time_s: float, label: int) -> None:
        stayed = line == self.last_line + 1 and self.labels
        if stayed:
            self.ends_s[-1] = time_s
        if not stayed or self.labels[-1] != label:
            self.starts_s.append(time_s)
            self.ends_s.append(time_s)
            self.labels.append(label)
        self.frames[label] += 1
        self.last_line = line


@dataclass
class Recording:
    """One pass over one source. Ids and times start anew in each, as after a restart."""

    source: str
    timestamp: str | None
    start_s: float
    end_s: float
    last_frame: float = -1
    frames: int = 0
    faces: dict[int, FaceHistory] = field(default_factory=dict)


@dataclass
class Run:
    recordings: list[Recording] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    damaged_lines: int = 0

    def add(self, record: dict[str, Any]) -> None:
        source = str(record["source"])
        time_s = float(record["time_s"])
        number = int(record["frame"])
        faces = [(int(face["id"]), self._number(face["label"])) for face in record["faces"]]
        if not math.isfinite(time_s):
            raise ValueError("the time is no number")
        last = self.recordings[-1] if self.recordings else None
        if not last or last.source != source or number <= last.last_frame or time_s < last.end_s:
            last = Recording(source, record.get("timestamp"), time_s, time_s)
            self.recordings.append(last)
        for face_id, label in faces:
            if face_id not in last.faces:
                last.faces[face_id] = FaceHistory()
            last.faces[face_id].add(last.frames, time_s, label)
        last.end_s = time_s
        last.last_frame = number
        last.frames += 1

    def _number(self, label: str | None) -> int:
        number = self.labels.setdefault(NO_LABEL if label is None else str(label), len(self.labels))
        if number >= MAX_LABELS:
            raise SourceError(f"the run has more than {MAX_LABELS} labels, which is the limit")
        return number


def read_run(paths: Sequence[Path]) -> Run:
    """Read run files, oldest first. A line that was cut or damaged is counted and skipped."""
    run = Run()
    for path in paths:
        good = bad = 0
        for line in _lines(path):
            try:
                run.add(json.loads(line))
                good += 1
            except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
                bad += 1
            if bad >= LINES_TO_RECOGNIZE and not good:
                break
        # A segment that was just begun can be empty, or hold only one cut line.
        if not good and bad > 1:
            raise _no_frames(path)
        run.damaged_lines += bad
    if not run.recordings:
        raise _no_frames(paths[-1])
    return run


def _no_frames(path: Path) -> SourceError:
    return SourceError(
        f"{path} holds no frames", hint="give what `edgefer run --jsonl` wrote, as UTF-8"
    )


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            yield from filter(str.strip, iter(lambda: file.readline(MAX_LINE), ""))
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
