"""Outputs that report events rather than frames."""

from abc import abstractmethod
from contextlib import closing
from typing import Any

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.records import face_record, moment_record
from edgefer.edge.core.results import Moment, Result
from edgefer.edge.outputs.lines import LineFile
from edgefer.edge.outputs.output import Output
from edgefer.edge.outputs.records import Origin
from edgefer.edge.pipeline.events import Event, EventTracker
from edgefer.edge.sources.source import Source


def event_record(event: Event) -> dict[str, Any]:
    face = face_record(event.face, omit=("scores", "landmarks"))
    moment = moment_record(Moment(event.source, event.frame, event.time_s, event.timestamp))
    previous = {"previous": event.previous} if event.kind == "changed" else {}
    trigger = {"trigger": event.trigger} if event.trigger else {}
    return {"event": event.kind, **trigger, **moment, **face, **previous}


class EventOutput(Output):
    def __init__(self) -> None:
        self._tracker = EventTracker()

    @abstractmethod
    def _report(self, events: list[Event]) -> None:
        """Called for every frame, usually with an empty list."""

    def begin(self, source: Source) -> None:
        self.interrupt()

    def interrupt(self) -> None:
        self._report(self._tracker.finish())

    def write(self, frame: Frame, result: Result) -> None:
        self._report(self._tracker.update(result, is_photo=frame.is_photo))

    def close(self) -> None:
        self.interrupt()


class EventLinesOutput(EventOutput):
    def __init__(self, file: LineFile, origin: Origin) -> None:
        super().__init__()
        self._origin = origin
        self._file = file

    def _report(self, events: list[Event]) -> None:
        for event in events:
            self._origin.write_json(self._file, event_record(event))

    def close(self) -> None:
        with closing(self._file):
            super().close()
