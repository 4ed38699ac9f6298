"""Reading the lines of run files, and telling other kinds of file from them."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.limits import MAX_SIDE
from edgefer.edge.tools.report.segments import split_segment

MAX_LINE = 1 << 24
MAX_TIME_S = 1e10
LINES_TO_RECOGNIZE = 100
_HINT = "give what `edgefer run --jsonl` wrote, as UTF-8"
_OTHER_KINDS = {
    "a CSV file": re.compile(r'"?source"?[,;\t]'),
    "an events file": re.compile(r'\{.*"event"\s*:'),
    "a result of `edgefer classify`": re.compile(r'[\[{].*"frames"\s*:'),
}


class FaceLine(NamedTuple):
    """What a line says about one face. Older run files have no reason, signals or triggers."""

    label: str | None
    reason: str | None
    box: tuple[float, float, float, float] | None
    signals: dict[str, Any]
    triggers: Sequence[str]


class Origin(NamedTuple):
    """The run that wrote a line.

    Attributes:
        file: The run file, whichever of its segments held the line.
        run: Tells apart the runs that were appended to that file, if they say what made them.
        made_by: The version, model, engine and precision in words; empty for older run files.
    """

    file: Path
    run: int = 0
    made_by: str = ""


class FrameLine(NamedTuple):
    """One line of a run file.

    Attributes:
        unix_s: The time of day, which only live frames have.
        faces: By id.
        model_labels: All labels that the model knows, if the frame has a face.
    """

    origin: Origin
    source: str
    number: int
    time_s: float
    unix_s: float | None
    faces: dict[int, FaceLine]
    model_labels: tuple[str, ...]


class RunFiles:
    """Iterates over the frames of run files. It skips and counts cut or damaged lines."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self.empty_files: list[Path] = []
        self.damaged_lines = 0
        self._origin = Origin(Path())

    def __iter__(self) -> Iterator[FrameLine]:
        frame = None
        for path in self._paths:
            for frame in self._frames(path):
                yield frame
        if frame is None:
            raise SourceError(f"{self._paths[-1]} holds no frames", hint=_HINT)

    def _frames(self, path: Path) -> Iterator[FrameLine]:
        if (file := split_segment(path)[0]) != self._origin.file:
            self._origin = Origin(file)
        good = 0
        bad = 0
        first_line = ""
        for line in _lines(path):
            first_line = first_line or line
            try:
                record = json.loads(line)
                # A run says what made it on its first line, and again in each new segment.
                if "made_by" in record:
                    run = self._origin.run + (good > 0)
                    self._origin = Origin(file, run, _made_by(record["made_by"]))
                frame = _frame(record, self._origin)
            except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
                bad += 1
                if bad >= LINES_TO_RECOGNIZE and not good:
                    break
            else:
                good += 1
                yield frame
        self.damaged_lines += bad
        if not first_line:
            self.empty_files.append(path)
        elif not good:
            _refuse_other_kinds(path, first_line)
            # A segment that was just begun can hold one cut line and nothing else.
            if bad > 1:
                raise SourceError(f"{path} holds no frames", hint=_HINT)


def _refuse_other_kinds(path: Path, first_line: str) -> None:
    if '"faces"' in first_line:
        return
    for kind, pattern in _OTHER_KINDS.items():
        if pattern.match(first_line):
            raise SourceError(f"{path} is {kind}, the wrong kind for a report", hint=_HINT)


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            yield from filter(str.strip, iter(lambda: file.readline(MAX_LINE), ""))
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error


def _made_by(note: dict[str, str]) -> str:
    digest = f" ({note['model_digest']})" if "model_digest" in note else ""
    return (
        f"edgefer {note['version']} with the model {note['model']}{digest}, "
        f"on {note['engine']} in {note['precision']}"
    )


def _frame(record: dict[str, Any], origin: Origin) -> FrameLine:
    time_s = float(record["time_s"])
    if not abs(time_s) < MAX_TIME_S:
        raise ValueError("the time is out of range")
    faces = {int(face["id"]): _face(face) for face in record["faces"]}
    scores = record["faces"][0].get("scores") if faces else None
    return FrameLine(
        origin=origin,
        source=str(record["source"]),
        number=int(record["frame"]),
        time_s=time_s,
        unix_s=_unix_time(record.get("timestamp")),
        faces=faces,
        model_labels=tuple(scores) if isinstance(scores, dict) else (),
    )


def _unix_time(timestamp: object) -> float | None:
    if not timestamp:
        return None
    # Python 3.10 does not read the Z.
    unix_s = datetime.fromisoformat(str(timestamp).replace("Z", "+00:00")).timestamp()
    if not 0 <= unix_s < MAX_TIME_S:
        raise ValueError("the timestamp is out of range")
    return unix_s


def _face(face: dict[str, Any]) -> FaceLine:
    label = face["label"]
    reason = face.get("reason")
    signals = face.get("signals")
    triggers = face.get("triggers")
    if box := face.get("box"):
        x, y, width, height = box
        if not abs(x) + abs(y) + abs(width) + abs(height) <= 4 * MAX_SIDE:
            raise ValueError("the box is out of range")
    return FaceLine(
        None if label is None else str(label),
        str(reason) if reason else None,
        box or None,
        signals if isinstance(signals, dict) else {},
        [str(name) for name in triggers] if triggers else (),
    )
