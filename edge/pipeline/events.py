"""Events: a face arrives, changes expression, leaves."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Face, Moment, Result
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


@dataclass(slots=True)
class _Present:
    """A face that has arrived and not left.

    Attributes:
        face: As it was last seen with the label that the events have reported.
        confirmed_s: When that was.
    """

    face: Face
    seen_s: float
    confirmed_s: float


class EventTracker:
    """Turns results into events. A hand that passes before a face gives none.

    A face has left only when its id is given up, and a null label is reported only once it has
    lasted just as long.
    """

    def __init__(self) -> None:
        self._present: dict[int, _Present] = {}
        self._latest = Moment("", 0, 0.0)

    @property
    def faces(self) -> list[Face]:
        """Those that have arrived and not left."""
        return [present.face for present in self._present.values()]

    def update(self, result: Result, *, is_photo: bool = False) -> list[Event]:
        assert result.moment is not None
        self._latest = result.moment
        now_s = result.moment.time_s
        in_view = {face.id for face in result.faces}
        found = []
        for face_id, present in list(self._present.items()):
            if face_id not in in_view and now_s - present.seen_s > REMEMBER_S:
                found.append(self._event("left", self._present.pop(face_id).face))
        for face in result.faces:
            known = self._present.get(face.id)
            if known is None:
                found.append(self._event("arrived", face))
            elif known.face.label != face.label:
                if face.label is None and now_s - known.confirmed_s <= REMEMBER_S:
                    known.seen_s = now_s
                    continue
                found.append(self._event("changed", face, known.face.label))
            self._present[face.id] = _Present(face, seen_s=now_s, confirmed_s=now_s)
        return found + self.finish() if is_photo else found

    def finish(self) -> list[Event]:
        """At the end of a source, all its faces leave."""
        leaving = [self._event("left", face) for face in self.faces]
        self._present = {}
        return leaving

    def _event(
        self, kind: Literal["arrived", "changed", "left"], face: Face, previous: str | None = None
    ) -> Event:
        at = self._latest
        return Event(kind, face, at.source, at.frame, at.time_s, at.timestamp, previous)


def is_interrupted(source: Source) -> bool:
    """Wait for the next frame, but only as long as a face would take to count as gone."""
    return not source.wait(REMEMBER_S + 1 / source.fps)


def events(
    frames: Iterable[Frame | Image], recognizer: Recognizer | None = None
) -> Iterator[Event]:
    """The events in a source, as they happen: `edgefer.events(edgefer.frames(camera=0))`.

    Plain arrays are timed as `Recognizer.process` times them.
    """
    recognizer = recognizer or Recognizer()
    recognizer.reset()
    tracker = EventTracker()
    for frame in frames:
        is_photo = isinstance(frame, Frame) and frame.is_photo
        yield from tracker.update(recognizer.process(frame), is_photo=is_photo)
        if isinstance(frames, Source) and is_interrupted(frames):
            recognizer.interrupt()
            yield from tracker.finish()
    yield from tracker.finish()
