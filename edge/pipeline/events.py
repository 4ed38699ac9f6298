"""Events: a face arrives, changes expression or leaves, and a trigger begins or ends."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, TypeAlias

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Face, Moment, Result
from edgefer.edge.faces.track import REMEMBER_S
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.source import Source

_Kind: TypeAlias = Literal["arrived", "changed", "left", "began", "ended"]


@dataclass(frozen=True, slots=True)
class Event:
    """What happened to a face, and in which frame.

    Attributes:
        face: As it is now; for `left`, as it was last seen.
        previous: For `changed`, the label before.
        trigger: For `began` and `ended`, the trigger's name.
    """

    kind: _Kind
    face: Face
    source: str
    frame: int
    time_s: float
    timestamp: datetime | None = None
    previous: str | None = None
    trigger: str | None = None


@dataclass(slots=True)
class _Present:
    """A face that has arrived and not left.

    Attributes:
        face: As it was last seen with the label that the events have reported.
        confirmed_s: When that was.
        triggers: Those that have begun and not ended.
    """

    face: Face
    seen_s: float
    confirmed_s: float
    triggers: Sequence[str] = ()


class EventTracker:
    """Turns results into events.

    A face must be out of view, or without a label, for `REMEMBER_S` before that is reported. A hand
    that passes in front of it therefore gives no event.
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
                found += self._leave(self._present.pop(face_id))
        for face in result.faces:
            known = self._present.get(face.id)
            if known is None:
                found.append(self._event("arrived", face))
                known = self._present[face.id] = _Present(face, now_s, now_s)
            known.seen_s = now_s
            has_changed = known.face.label != face.label
            is_doubtful = face.label is None and now_s - known.confirmed_s <= REMEMBER_S
            if not (has_changed and is_doubtful):
                if has_changed:
                    found.append(self._event("changed", face, previous=known.face.label))
                known.face = face
                known.confirmed_s = now_s
            if face.triggers or known.triggers:
                found += self._switch_triggers(known, face)
        return found + self.finish() if is_photo else found

    def finish(self) -> list[Event]:
        """At the end of a source, all its faces leave."""
        leaving = [event for present in self._present.values() for event in self._leave(present)]
        self._present = {}
        return leaving

    def _leave(self, present: _Present) -> list[Event]:
        face = replace(present.face, triggers=[]) if present.face.triggers else present.face
        return [*self._switch_triggers(present, face), self._event("left", face)]

    def _switch_triggers(self, present: _Present, face: Face) -> list[Event]:
        before = present.triggers
        now = present.triggers = face.triggers or ()
        return [
            *(self._event("ended", face, trigger=name) for name in before if name not in now),
            *(self._event("began", face, trigger=name) for name in now if name not in before),
        ]

    def _event(
        self, kind: _Kind, face: Face, *, previous: str | None = None, trigger: str | None = None
    ) -> Event:
        at = self._latest
        return Event(kind, face, at.source, at.frame, at.time_s, at.timestamp, previous, trigger)


def is_interrupted(source: Source) -> bool:
    """Wait for the next frame, but only as long as a face would take to count as gone."""
    return not source.wait(REMEMBER_S + 1 / source.fps)


def events(
    frames: Iterable[Frame | Image],
    recognizer: Recognizer | None = None,
    *,
    when: Mapping[str, str] | None = None,
) -> Iterator[Event]:
    """The events in a source, as they happen: `edgefer.events(edgefer.frames(camera=0))`.

    Plain arrays are timed as `Recognizer.process` times them.

    Args:
        when: Rules by name, such as `{"grin": "happiness>0.6 for 0.3s"}`.
    """
    # The command imports this module, and a run without rules should not load their parser.
    from edgefer.edge.pipeline.triggers import Triggers

    recognizer = recognizer or Recognizer()
    recognizer.reset()
    triggers = Triggers.for_recognizer(when or {}, recognizer)
    tracker = EventTracker()
    for frame in frames:
        is_photo = isinstance(frame, Frame) and frame.is_photo
        result = triggers.mark(recognizer.process(frame), is_photo=is_photo)
        yield from tracker.update(result, is_photo=is_photo)
        if isinstance(frames, Source) and is_interrupted(frames):
            recognizer.interrupt()
            triggers.reset()
            yield from tracker.finish()
    yield from tracker.finish()
