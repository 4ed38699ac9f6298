"""One tracked face: where it is heading, and whether a sighting is the same person."""

import math
from dataclasses import dataclass

import numpy as np

from edgefer.edge.core.vectors import ramp
from edgefer.edge.faces.alignment import CropBox, as_complex
from edgefer.edge.faces.appearance import Appearance
from edgefer.edge.faces.finder import Sighting

REMEMBER_S = 1.5
"""How long a lost face's id waits for it."""
MAX_RETURN_SIDES = 1.5
"""How far from where it was lost, or was heading, a face may come back under its id."""
LIKENESS_WEIGHT = 2.5
"""In pairing a face with an id, a perfect likeness outweighs this many sides of distance."""
# Under these likenesses a face is somebody else. Each is given for two gaps since the face was last
# seen, because a face can change more in a longer one.
MIN_FACE_LIKENESS = {0.04: 0.8, 0.17: 0.45}
MIN_HEAD_LIKENESS = {0.3: 0.8, 1.0: 0.7}
"""This is asked only of a face that was lost and is found again."""
SAME_SHAPE_SIDES = 0.008
"""The root mean square of the landmarks' movement in a frame, apart from the whole face's."""
REMEMBER_LOOK_EVERY_S = 0.4
VELOCITY_TIME_CONSTANT_S = 0.15


@dataclass(slots=True, eq=False)
class Track:
    """One face, in view or lost a moment ago.

    Attributes:
        appearances: How it looked in its last frame, and twice before that. The older ones
            recognize a face that was half hidden when it was last seen.
    """

    id: int
    sighting: Sighting
    seen_s: float
    appearances: list[Appearance]
    remembered_s: float
    velocity: complex = 0j
    in_view: bool = True

    def expected_box(self, time_s: float) -> CropBox:
        centre, axis = self.sighting.box
        return CropBox(centre + self.velocity * min(time_s - self.seen_s, REMEMBER_S), axis)

    def has_kept_its_shape(self, sighting: Sighting) -> bool:
        """Another person's landmarks would differ more, so the pictures need not be compared."""
        moves = as_complex(sighting.landmarks - self.sighting.landmarks)
        variance = np.vdot(moves, moves).real / len(moves) - abs(moves.sum() / len(moves)) ** 2
        return bool(variance < (SAME_SHAPE_SIDES * sighting.box.side) ** 2)

    def is_continued_by(self, sighting: Sighting, appearance: Appearance, time_s: float) -> bool:
        """Whether the face that was followed into this frame is still the same person's."""
        gap_s = time_s - self.seen_s if self._can_compare(sighting) else math.inf
        needed = _for_gap(MIN_FACE_LIKENESS, gap_s)
        return any(appearance.face_likeness(own) >= needed for own in self.appearances)

    def is_back_as(self, sighting: Sighting, appearance: Appearance, time_s: float) -> bool:
        """Whether a face that a search has found may be this lost one."""
        needed = _for_gap(MIN_HEAD_LIKENESS, time_s - self.seen_s)
        return self.is_continued_by(sighting, appearance, time_s) and (
            not self._can_compare(sighting)
            or any(appearance.head_likeness(own) >= needed for own in self.appearances)
        )

    def _can_compare(self, sighting: Sighting) -> bool:
        return is_clear_view(sighting) and is_clear_view(self.sighting)

    def mismatch(self, sighting: Sighting, appearance: Appearance, time_s: float) -> float:
        """How unlikely it is that the sighting is this face; infinite when it is out of reach."""
        box, last = sighting.box, self.sighting.box
        if_moving = box.offset_to(self.expected_box(time_s))
        if_stopped = box.offset_to(last)
        resized = abs(math.log(box.side / last.side))
        if min(if_moving, if_stopped) + resized > MAX_RETURN_SIDES:
            return math.inf
        distance = min(if_moving, if_stopped + 0.3) + resized
        return distance - LIKENESS_WEIGHT * max(map(appearance.face_likeness, self.appearances))

    def move(self, sighting: Sighting, appearance: Appearance, time_s: float) -> None:
        error = sighting.box.centre - self.expected_box(time_s).centre
        self.velocity += error / (time_s - self.seen_s + VELOCITY_TIME_CONSTANT_S)
        self.sighting = sighting
        self.seen_s = time_s
        self.in_view = True
        if time_s - self.remembered_s >= REMEMBER_LOOK_EVERY_S:
            self.remembered_s = time_s
            self.appearances = [appearance, *self.appearances[:2]]
        else:
            self.appearances[0] = appearance


def _for_gap(likeness_by_gap_s: dict[float, float], gap_s: float) -> float:
    (short_s, strict), (long_s, lenient) = likeness_by_gap_s.items()
    return strict + (lenient - strict) * ramp(gap_s, short_s, long_s)


def is_clear_view(sighting: Sighting) -> bool:
    """Blur, a hand or a turn to profile changes how a face looks from one frame to the next."""
    seen = sighting.attributes
    return max(seen.blurred, seen.mouth_covered) < 0.3 and abs(seen.yaw) < 50
