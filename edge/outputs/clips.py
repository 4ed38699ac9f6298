"""The results of `edgefer classify`: lines for people, JSON Lines and CSV."""

from typing import Any

from edgefer.edge.core.labels import SIGNALS
from edgefer.edge.core.results import ClipResult
from edgefer.edge.core.text import printable
from edgefer.edge.outputs.lines import LineFile
from edgefer.edge.outputs.output import STANDARD_OUTPUT
from edgefer.edge.outputs.records import Origin, csv_text


class ClipOutput:
    """The CSV is opened at the first result, so a command that fails leaves an earlier one alone.

    Args:
        csv: Where to write the table, if anywhere.
        as_json: Print JSON rather than plain lines.
    """

    def __init__(self, origin: Origin, csv: str | None, *, as_json: bool) -> None:
        self._origin = origin
        self._csv = csv
        self._as_json = as_json
        self._printed = None if csv == STANDARD_OUTPUT else LineFile(STANDARD_OUTPUT)
        self._table: LineFile | None = None

    def write(self, result: ClipResult) -> None:
        if self._csv is not None:
            row = _row(result)
            if self._table is None:
                self._table = LineFile(self._csv, header=csv_text([[*row, *self._origin.columns]]))
            self._table.write(csv_text([[*row.values(), *self._origin.cells(result.source)]]))
        if self._printed and self._as_json:
            self._origin.write_json(self._printed, result.to_dict())
        elif self._printed:
            self._printed.write(_plain_line(result))

    def close(self) -> None:
        for file in filter(None, (self._printed, self._table)):
            file.close()


def _row(result: ClipResult) -> dict[str, Any]:
    record = result.to_dict()
    return {
        "source": result.source,
        "label": result.label,
        "confidence": record["scores"].get(result.label, 0.0),
        **{f"score_{label}": score for label, score in record["scores"].items()},
        **{key: record.get(key) for key in ("frames", "latency_ms", "reason")},
        **{name: record["signals"].get(name) for name in SIGNALS},
    }


def _plain_line(result: ClipResult) -> str:
    verdict = f"no label: {result.reason}"
    if result.label is not None:
        verdict = f"{result.label} {result.scores[result.label]:.0%}"
    return printable(f"{result.source}  {verdict}") + "\n"
