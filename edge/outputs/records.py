"""Results as JSON Lines and as CSV."""

import csv
import io
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.records import FaceColumns, moment_record
from edgefer.edge.core.results import Moment, Result
from edgefer.edge.outputs.lines import LineFile, LineOutput
from edgefer.edge.outputs.storage import Retention
from edgefer.edge.sources.source import Source

_JSON = json.JSONEncoder(allow_nan=False, check_circular=False)
_MOMENT_COLUMNS = ("source", "frame", "time_s", "timestamp")


def json_line(record: dict[str, Any]) -> str:
    return _JSON.encode(record) + "\n"


@dataclass(frozen=True)
class Origin:
    """What a result file says about where its results come from.

    Attributes:
        made_by: As `Recognizer.made_by`.
        annotations: What a label CSV says about each source.
    """

    made_by: Mapping[str, str]
    annotations: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return [*self.made_by, *next(iter(self.annotations.values()), ())]

    def cells(self, source: str, *, with_made_by: bool = True) -> list[str | None]:
        """One value for each of `columns`."""
        known = {**(self.made_by if with_made_by else {}), **self.annotations.get(source, {})}
        return list(map(known.get, self.columns))

    def write_json(self, file: LineFile, record: dict[str, Any]) -> None:
        """Only a run's first line in each file has `made_by`, which keeps long recordings small."""
        record.update(self.annotations.get(record.get("source", ""), ()))
        file.write(json_line(record), lambda: json_line(record | {"made_by": self.made_by}))


class JsonLinesOutput(LineOutput):
    def __init__(self, file: LineFile, origin: Origin, *, landmarks: bool) -> None:
        super().__init__(file)
        self._origin = origin
        self._landmarks = landmarks

    def write(self, frame: Frame, result: Result) -> None:
        self._origin.write_json(self._file, result.to_dict(landmarks=self._landmarks))


class CsvOutput(LineOutput):
    """Writes a row for each face. A frame without faces gets one row with empty face columns."""

    def __init__(
        self,
        target: str,
        retention: Retention,
        origin: Origin,
        labels: Sequence[str],
        omit: Collection[str],
    ) -> None:
        self._origin = origin
        self._columns = FaceColumns(labels, omit)
        self._is_live = False
        self._no_face = [None] * len(self._columns.names)
        header = csv_text([[*_MOMENT_COLUMNS, "latency_ms", *self._columns.names, *origin.columns]])
        super().__init__(LineFile(target, retention, header=header))

    def begin(self, source: Source) -> None:
        self._is_live = source.is_live

    def write(self, frame: Frame, result: Result) -> None:
        moment = moment_record(result.moment or Moment.of(frame))
        start = [*map(moment.get, _MOMENT_COLUMNS), round(result.latency_ms, 3)]
        faces = [self._columns.cells(face) for face in result.faces] or [self._no_face]

        def rows(with_made_by: bool) -> str:
            end = self._origin.cells(frame.source, with_made_by=with_made_by)
            return csv_text(start + cells + end for cells in faces)

        # A live file grows for months, so it says only once what made it.
        self._file.write(rows(not self._is_live), lambda: rows(True))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_plain_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _as_plain_text(cell: str) -> str:
    """Quote text that starts like a formula, which a spreadsheet would otherwise run."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
