"""What recognition returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgefer.edge.core.arrays import Points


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
        label: The expression with the highest score; None while the model cannot tell.
        confidence: The label's score; 0 without a label.
        scores: A score for each of the model's labels. They sum to 1.
        landmarks: float32, shape (68, 2), in iBUG order.
        stretch: What a sequence model judged; None for other models, and at rest.
    """

    id: int
    box: tuple[int, int, int, int]
    label: str | None
    confidence: float
    scores: dict[str, float]
    landmarks: "Points" = field(repr=False, compare=False)
    stretch: Stretch | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """The faces of one frame by id (in a photo, largest first), and the time that they took."""

    faces: list[Face]
    latency_ms: float = field(compare=False)


@dataclass(frozen=True, slots=True)
class ClipResult:
    """The one label of a clip.

    Attributes:
        frames: How many frames the clip has.
        latency_ms: All work from decoded frames to the label.
        reason: Why `label` is None, when it is.
    """

    source: str
    label: str | None
    scores: dict[str, float]
    frames: int
    latency_ms: float = field(compare=False)
    reason: str | None = None
