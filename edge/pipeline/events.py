"""Events: a face arrives, changes expression, leaves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Face, Result
from edgefer.edge.faces.tracker import REMEMBER_S
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.source import Source


@dataclass(frozen=True, slots=True)
class Event:
    """What happened to a face, and in which frame.

    Attributes:
        face: As it is now; for `left`, as it was last seen.
        previous: For `changed`, the label before.
    """

    kind: Literal["arrived", "changed", "left"]
    face: Face
    source: str
    frame: int
    time_s: float
    timestamp: datetime | None = None
    previous: str | None = None


class EventTracker:
    """A face has left only when its id is given up, so a hand passing before it is no event."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Face, float]] = {}
        self._latest: Frame | None = None

    @property
    def faces(self) -> list[Face]:
        """Those that have arrived and not left."""
        return [face for face, _ in self._seen.values()]

    def update(self, frame: Frame, result: Result) -> list[Event]:
        self._latest = frame
        in_view = {face.id for face in result.faces}
        gone = [i for i, (_, s) in self._seen.items() if frame.time_s - s > REMEMBER_S]
        found = [_event("left", self._seen.pop(i)[0], frame) for i in gone if i not in in_view]
        for face in result.faces:
            if face.id not in self._seen:
                found.append(_event("arrived", face, frame))
            elif (previous := self._seen[face.id][0].label) != face.label:
                found.append(replace(_event("changed", face, frame), previous=previous))
            self._seen[face.id] = face, frame.time_s
        return found + self.finish() if frame.is_photo else found

    def finish(self) -> list[Event]:
        """At the end of a source, all its faces leave."""
        faces, self._seen = self.faces, {}
        return [_event("left", face, self._latest) for face in faces if self._latest]


def _event(kind: Literal["arrived", "changed", "left"], face: Face, frame: Frame) -> Event:
    return Event(kind, face, frame.source, frame.number, frame.time_s, frame.timestamp)


def is_interrupted(source: Source) -> bool:
    """Wait for the next frame, but only as long as a face would take to count as gone."""
    return not source.wait(REMEMBER_S + 1 / source.fps)


def events(frames: Iterable[Frame], recognizer: Recognizer | None = None) -> Iterator[Event]:
    """The events in a source, as they happen: `edgefer.events(edgefer.frames(camera=0))`."""
    recognizer, tracker = recognizer or Recognizer(), EventTracker()
    recognizer.reset()
    for frame in frames:
        yield from tracker.update(frame, recognizer.process(frame))
        if isinstance(frames, Source) and is_interrupted(frames):
            yield from tracker.finish()
    yield from tracker.finish()
