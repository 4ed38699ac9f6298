"""Choosing the face that a clip is about, and gathering its features."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.core.frame import Frame
from edgefer.edge.faces.finder import FaceFinder
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.faces.tracker import Tracker

MAX_KEPT_FRAMES = 1024
MAX_DEPARTED = 8
STAYING_SHARE = 0.6
"""A face stays in view if it is seen this share as often as the face seen most."""


@dataclass
class _Appearance:
    """One face's features. A long clip is thinned evenly, so memory does not grow with it."""

    seen: int = 0
    summed_sides: float = 0.0
    stride: int = 1
    memory: dict[str, Any] = field(default_factory=dict)
    features: list[Array] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)


class SubjectGatherer:
    """Takes a clip frame by frame, and describes the largest face that stays in view."""

    def __init__(
        self,
        finder: FaceFinder,
        describe: Callable[[SeenFace], Array],
        *,
        cropped: bool = False,
    ) -> None:
        self._finder, self._describe, self._cropped = finder, describe, cropped
        self._tracker = Tracker(finder)
        self._appearances: dict[int, _Appearance] = {}

    def add(self, frame: Frame) -> None:
        image = frame.image
        if frame.is_photo or self._cropped:
            sightings = dict(enumerate(self._finder.in_photo(image, cropped=self._cropped)[:1]))
        else:
            sightings = {t.id: t.sighting for t in self._tracker.update(image, frame.time_s)}
        for face_id, sighting in sightings.items():
            if face_id not in self._appearances:
                self._forget_passers_by()
                self._appearances[face_id] = _Appearance()
            face = self._appearances[face_id]
            if face.seen % face.stride == 0:
                face.features.append(
                    self._describe(sighting.seen(image, face.memory, frame.time_s))
                )
                face.times_s.append(frame.time_s)
                if len(face.features) > MAX_KEPT_FRAMES:
                    del face.features[1::2], face.times_s[1::2]
                    face.stride *= 2
            face.seen += 1
            face.summed_sides += sighting.box.side

    def subject(self) -> tuple[Array, Array] | None:
        """The features and times of the frames that show the face; None if none was seen."""
        best = max(self._staying(), key=lambda face: face.summed_sides / face.seen, default=None)
        return (np.stack(best.features), np.array(best.times_s)) if best else None

    @property
    def staying_count(self) -> int:
        return len(self._staying())

    def _staying(self) -> list[_Appearance]:
        faces = self._appearances.values()
        enough = STAYING_SHARE * max((face.seen for face in faces), default=0)
        return [face for face in faces if face.seen >= enough]

    def _forget_passers_by(self) -> None:
        departed = self._appearances.keys() - {track.id for track in self._tracker.tracks}
        for face_id in sorted(departed, key=lambda i: -self._appearances[i].seen)[MAX_DEPARTED:]:
            del self._appearances[face_id]
