"""What recognition returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any

from edgefer.edge.core.records import face_record, moment_record, rounded, rounded_scores

if TYPE_CHECKING:
    from edgefer.edge.core.arrays import Points
    from edgefer.edge.core.frame import Frame


@dataclass(frozen=True, slots=True)
class Moment:
    """Which frame a result is about.

    Attributes:
        source: The file, camera or stream; empty for the caller's own arrays.
        frame: The frame's number, from 0.
        time_s: Seconds from the source's first frame.
        timestamp: When a live frame arrived, in UTC.
    """

    source: str
    frame: int
    time_s: float
    timestamp: datetime | None = None

    @classmethod
    def of(cls, frame: "Frame") -> "Moment":
        return cls(frame.source, frame.number, frame.time_s, frame.timestamp)


@dataclass(frozen=True, slots=True)
class Stretch:
    """The part of a live video that a sequence model classified.

    Attributes:
        start_s: When the face was last at rest, on the frames' clock.
        peak_s: When the expression peaked.
        decision_ms: The time taken from the stretch's features to its scores.
    """

    start_s: float
    peak_s: float
    frames: int
    decision_ms: float = field(compare=False)


@dataclass(frozen=True, slots=True)
class Face:
    """One face in one frame. Coordinates are pixels of the upright frame.

    Attributes:
        id: Counts from 1, and stays with the face while it is tracked.
        box: x, y, width and height of the landmarks' extent, cut to the frame.
        label: The expression with the highest score; in video it may lag that by up to 0.5 s.
            It is None while the expression cannot be told, and `reason` then says why.
        confidence: The label's score; 0 without a label.
        scores: A score for each of the model's labels. They sum to 1.
        landmarks: float32, shape (68, 2), in iBUG order.
        stretch: What a sequence model judged; None for other models, and at rest.
        signals: Head pose, eyes, mouth and quality, under the names in docs/signals.md.
        actions: Facial movements from 0 to 1; None unless they were asked for.
        triggers: The names of the rules that hold now; None unless rules were given.
    """

    id: int
    box: tuple[int, int, int, int]
    label: str | None
    confidence: float
    scores: dict[str, float]
    landmarks: "Points" = field(repr=False, compare=False)
    stretch: Stretch | None = None
    signals: dict[str, float | None] = field(default_factory=dict)
    actions: dict[str, float] | None = None
    reason: str | None = None
    triggers: list[str] | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """What was found in one frame.

    Attributes:
        faces: In the order of their ids; in a photo, largest first.
        latency_ms: The time that recognition took.
        moment: The frame's source, number and time, where they are known.
    """

    faces: list[Face]
    latency_ms: float = field(compare=False)
    moment: Moment | None = field(default=None, compare=False)

    def to_dict(self, *, landmarks: bool = False) -> dict[str, Any]:
        """The record that `edgefer run --jsonl` writes for this frame."""
        omit = () if landmarks else ("landmarks",)
        record = moment_record(self.moment) if self.moment else {}
        record["latency_ms"] = round(self.latency_ms, 3)
        record["faces"] = [face_record(face, omit) for face in self.faces]
        return record


@dataclass(frozen=True, slots=True)
class ClipResult:
    """The one label of a clip.

    Attributes:
        frames: How many frames the clip has.
        latency_ms: All work from decoded frames to the label.
        reason: Why `label` is None, when it is.
        signals: The mean of each signal over the frames that show the judged face.
    """

    source: str
    label: str | None
    scores: dict[str, float]
    frames: int
    latency_ms: float = field(compare=False)
    reason: str | None = None
    signals: dict[str, float | None] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The record that `edgefer classify --json` writes for this clip."""
        return {
            "source": self.source,
            "label": self.label,
            "scores": rounded_scores(self.scores),
            "frames": self.frames,
            "latency_ms": round(self.latency_ms, 3),
            **({"reason": self.reason} if self.reason else {}),
            "signals": rounded(self.signals),
        }
