"""Results as JSON Lines and as CSV."""

import csv
import io
import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.records import FaceColumns, moment_record
from edgefer.edge.core.results import Moment, Result
from edgefer.edge.outputs.lines import LineFile, LineOutput
from edgefer.edge.outputs.storage import Retention

_JSON = json.JSONEncoder(allow_nan=False, check_circular=False)
_MOMENT_COLUMNS = ("source", "frame", "time_s", "timestamp")


def json_line(record: dict[str, Any]) -> str:
    return _JSON.encode(record) + "\n"


class JsonLinesOutput(LineOutput):
    def __init__(self, file: LineFile, *, landmarks: bool) -> None:
        super().__init__(file)
        self._landmarks = landmarks

    def write(self, frame: Frame, result: Result) -> None:
        self._file.write(json_line(result.to_dict(landmarks=self._landmarks)))


class CsvOutput(LineOutput):
    """Writes a row for each face. A frame without faces gets one row with empty face columns."""

    def __init__(
        self, target: str, retention: Retention, labels: Sequence[str], omit: Collection[str]
    ) -> None:
        self._columns = FaceColumns(labels, omit)
        self._no_face = [None] * len(self._columns.names)
        header = csv_text([[*_MOMENT_COLUMNS, "latency_ms", *self._columns.names]])
        super().__init__(LineFile(target, retention, header=header))

    def write(self, frame: Frame, result: Result) -> None:
        moment = moment_record(result.moment or Moment.of(frame))
        start = [*map(moment.get, _MOMENT_COLUMNS), round(result.latency_ms, 3)]
        faces = [self._columns.cells(face) for face in result.faces] or [self._no_face]
        self._file.write(csv_text(start + cells for cells in faces))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_plain_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _as_plain_text(cell: str) -> str:
    """Quote text that starts like a formula, which a spreadsheet would otherwise run."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
