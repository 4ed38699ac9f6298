"""Triggers as plain lines for people, beside those of `ChangesOutput`."""

from collections.abc import Callable

from edgefer.edge.core.text import printable
from edgefer.edge.outputs.events import EventOutput
from edgefer.edge.outputs.lines import LineFile
from edgefer.edge.outputs.output import STANDARD_OUTPUT
from edgefer.edge.pipeline.events import Event


class TriggerLinesOutput(EventOutput):
    def __init__(self, print_line: Callable[[str], None] | None) -> None:
        super().__init__()
        self._file = LineFile(STANDARD_OUTPUT)
        self._print_line = print_line or (lambda line: self._file.write(f"{line}\n"))

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._file.close()

    def _report(self, events: list[Event]) -> None:
        for event in events:
            if event.trigger:
                what = f"face {event.face.id} {event.trigger} {event.kind}"
                self._print_line(printable(f"{event.source} {event.time_s:7.2f} s  {what}"))
