"""Choosing the face that a clip is about, and gathering its features."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.labels import SIGNALS
from edgefer.edge.faces.finder import FaceFinder
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.faces.tracker import Tracker
from edgefer.edge.signals.observer import FaceObserver

MAX_KEPT_FRAMES = 1024
MAX_DEPARTED = 8
"""How many of the faces that have left a clip remain candidates. Those seen longest are kept."""
STAYING_SHARE = 0.6
"""A face counts as staying if its frame count is at least this share of the highest one."""
MIN_CLEAR_SHARE = 0.25
"""A face gets no label if its expression can be seen in less than this share of its frames."""


class Subject(NamedTuple):
    """The face that a clip is about.

    Attributes:
        features: Of the frames in which its expression can be seen; with a `reason`, of all.
        times_s: Of the same frames.
        reason: Why its expression cannot be seen, if that holds for most of the clip.
    """

    features: Array
    times_s: Array
    reason: str | None


class _Described(NamedTuple):
    features: Array
    time_s: float
    reason: str | None
    signals: Mapping[str, float | None]


@dataclass
class _Candidate:
    """One face's frames. A long clip is thinned evenly, so memory does not grow with it."""

    seen: int = 0
    summed_sides: float = 0.0
    stride: int = 1
    observer: FaceObserver = field(default_factory=FaceObserver)
    frames: list[_Described] = field(default_factory=list)

    def as_subject(self) -> Subject:
        frames = [frame for frame in self.frames if frame.reason is None]
        reason = None
        if len(frames) < MIN_CLEAR_SHARE * len(self.frames):
            frames = self.frames
            reason = Counter(frame.reason for frame in frames if frame.reason).most_common()[0][0]
        features, times_s, _, _ = zip(*frames, strict=True)
        return Subject(np.stack(features), np.array(times_s), reason)

    def mean_signal(self, name: str) -> float | None:
        values = [value for frame in self.frames if (value := frame.signals.get(name)) is not None]
        return sum(values) / len(values) if values else None


class SubjectGatherer:
    """Takes a clip frame by frame, and describes the largest face that stays in view.

    Args:
        cropped: Each frame already is one tight face.
        colour: `describe` reads colour.
    """

    def __init__(
        self,
        finder: FaceFinder,
        describe: Callable[[SeenFace], Array],
        *,
        cropped: bool = False,
        colour: bool = False,
    ) -> None:
        self._finder = finder
        self._describe = describe
        self._cropped = cropped
        self._colour = colour or finder.landmarker.reads_colour
        self._tracker = Tracker(finder)
        self._candidates: dict[int, _Candidate] = {}

    def add(self, frame: Frame) -> None:
        image = frame.image if self._colour else frame.grey
        if frame.is_photo or self._cropped:
            sightings = dict(enumerate(self._finder.in_photo(image, cropped=self._cropped)[:1]))
        else:
            sightings = {t.id: t.sighting for t in self._tracker.update(image, frame.time_s)}
        for face_id, sighting in sightings.items():
            if face_id not in self._candidates:
                self._forget_passers_by()
                self._candidates[face_id] = _Candidate()
            face = self._candidates[face_id]
            seen = face.observer.observe(image, sighting, None if frame.is_photo else frame.time_s)
            if face.seen % face.stride == 0:
                features = self._describe(seen)
                face.frames.append(_Described(features, frame.time_s, seen.reason, seen.signals))
                if len(face.frames) > MAX_KEPT_FRAMES:
                    del face.frames[1::2]
                    face.stride *= 2
            face.seen += 1
            face.summed_sides += sighting.box.side

    def subject(self) -> Subject | None:
        """None if no face was seen."""
        best = self._largest()
        return best.as_subject() if best else None

    def mean_signals(self) -> dict[str, float | None]:
        """The subject's signals, averaged over its frames. One that no frame has is None."""
        best = self._largest()
        return {name: best.mean_signal(name) if best else None for name in SIGNALS}

    @property
    def staying_count(self) -> int:
        return len(self._staying())

    def _largest(self) -> _Candidate | None:
        return max(self._staying(), key=lambda face: face.summed_sides / face.seen, default=None)

    def _staying(self) -> list[_Candidate]:
        faces = self._candidates.values()
        enough = STAYING_SHARE * max((face.seen for face in faces), default=0)
        return [face for face in faces if face.seen >= enough]

    def _forget_passers_by(self) -> None:
        departed = self._candidates.keys() - {track.id for track in self._tracker.tracks}
        for face_id in sorted(departed, key=lambda i: -self._candidates[i].seen)[MAX_DEPARTED:]:
            del self._candidates[face_id]
