"""All of one face's signals, from frame to frame."""

from typing import Any

from edgefer.edge.core.arrays import Image
from edgefer.edge.faces.finder import Sighting
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.signals.eyes import eyes_closed
from edgefer.edge.signals.mouth import Speech, lip_gap, mouth_open
from edgefer.edge.signals.pose import HeadPose
from edgefer.edge.signals.quality import Quality


class FaceObserver:
    """Turns each sighting of one face into what a model takes. It lasts as long as the id."""

    def __init__(self) -> None:
        self._memory: dict[str, Any] = {}
        self._time_s: float | None = None
        self._pose = HeadPose()
        self._speech = Speech()
        self._quality = Quality()

    def observe(self, image: Image, sighting: Sighting, time_s: float | None = None) -> SeenFace:
        """`time_s` is None for a photo."""
        elapsed_s = 0.0 if time_s is None or self._time_s is None else time_s - self._time_s
        self._time_s = time_s
        gap = lip_gap(sighting.landmarks, sighting.box.side)
        signals = {
            **self._pose.update(sighting.attributes, elapsed_s),
            "eyes_closed": eyes_closed(sighting.attributes),
            "mouth_open": mouth_open(gap),
            "speaking": None if time_s is None else self._speech.update(gap, elapsed_s),
            "quality": self._quality.update(sighting),
        }
        return SeenFace(
            image,
            sighting.landmarks,
            self._memory,
            time_s or 0.0,
            sighting.mesh,
            signals,
            self._quality.reason,
        )
