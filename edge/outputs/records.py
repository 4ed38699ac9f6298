"""Results as JSON Lines and as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import ClipResult, Face, Result
from edgefer.edge.faces.alignment import LANDMARK_COUNT
from edgefer.edge.outputs.lines import LineFile, LineOutput, Retention

SCORE_DIGITS = 4


def rounded_scores(scores: dict[str, float]) -> dict[str, float]:
    """Short numbers that still sum to 1."""
    rounded = {label: round(score, SCORE_DIGITS) for label, score in scores.items()}
    best = max(scores, key=scores.__getitem__)
    rounded[best] = round(rounded[best] + 1 - sum(rounded.values()), SCORE_DIGITS)
    return rounded


def json_line(record: dict[str, Any]) -> str:
    return json.dumps(record, allow_nan=False) + "\n"


def moment_fields(
    source: str, number: int, time_s: float, timestamp: datetime | None
) -> dict[str, Any]:
    fields = {"source": source, "frame": number, "time_s": round(time_s, 4)}
    if timestamp:
        stamp = timestamp.isoformat(timespec="milliseconds")
        fields["timestamp"] = stamp.replace("+00:00", "Z")
    return fields


def face_record(face: Face, *, landmarks: bool = False) -> dict[str, Any]:
    scores = rounded_scores(face.scores)
    record = {
        "id": face.id,
        "box": face.box,
        "label": face.label,
        "confidence": 0.0 if face.label is None else scores[face.label],
        "scores": scores,
    }
    if face.stretch:
        record["stretch"] = {key: round(value, 4) for key, value in asdict(face.stretch).items()}
    if landmarks:
        record["landmarks"] = face.landmarks.astype(float).round(2).tolist()
    return record


def frame_record(frame: Frame, result: Result, *, landmarks: bool = False) -> dict[str, Any]:
    faces = [face_record(face, landmarks=landmarks) for face in result.faces]
    moment = moment_fields(frame.source, frame.number, frame.time_s, frame.timestamp)
    return {**moment, "latency_ms": round(result.latency_ms, 3), "faces": faces}


def clip_record(result: ClipResult) -> dict[str, Any]:
    return {
        "source": result.source,
        "label": result.label,
        "scores": rounded_scores(result.scores),
        "frames": result.frames,
        "latency_ms": round(result.latency_ms, 3),
        **({"reason": result.reason} if result.reason else {}),
    }


class JsonLinesOutput(LineOutput):
    def __init__(self, file: LineFile, *, landmarks: bool) -> None:
        super().__init__(file)
        self._landmarks = landmarks

    def write(self, frame: Frame, result: Result) -> None:
        self._file.write(json_line(frame_record(frame, result, landmarks=self._landmarks)))


class CsvOutput(LineOutput):
    """A row for each face, and for a frame without faces one row with their columns empty."""

    _FRAME_COLUMNS = ("source", "frame", "time_s", "timestamp", "latency_ms")
    _FACE_COLUMNS = ("id", "x", "y", "width", "height", "label", "confidence")

    def __init__(
        self, target: str, retention: Retention, labels: Sequence[str], *, landmarks: bool
    ) -> None:
        columns = [*self._FACE_COLUMNS, *(f"score_{label}" for label in labels)]
        if landmarks:
            columns += [f"{axis}{point}" for point in range(LANDMARK_COUNT) for axis in "xy"]
        super().__init__(
            LineFile(target, retention, header=csv_text([[*self._FRAME_COLUMNS, *columns]]))
        )
        self._landmarks, self._nobody = landmarks, [None] * len(columns)

    def write(self, frame: Frame, result: Result) -> None:
        record = frame_record(frame, result, landmarks=self._landmarks)
        start = [record.get(column) for column in self._FRAME_COLUMNS]
        faces = [
            [
                *(face["id"], *face["box"], face["label"], face["confidence"]),
                *face["scores"].values(),
                *(value for point in face.get("landmarks", ()) for value in point),
            ]
            for face in record["faces"]
        ]
        self._file.write(csv_text([*start, *cells] for cells in faces or [self._nobody]))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    csv.writer(text := io.StringIO()).writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell
