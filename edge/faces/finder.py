"""Faces in one picture: the detector proposes them, and the landmarker confirms each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from edgefer.edge.core.arrays import Image, Points
from edgefer.edge.core.vectors import ramp
from edgefer.edge.faces.alignment import CropBox, cropped_box, tracking_box
from edgefer.edge.faces.detectors.scaling import search_step, shrink
from edgefer.edge.faces.interfaces import Attributes, Detection, Detector, Landmarker, SeenFace

PHOTO_SHORT_SIDE = 540
# A face needs more evidence to be found than to be kept, so a borderline one does not flicker.
PRESENCE_TO_FIND = 0.9
PRESENCE_TO_KEEP = 0.5
MIN_JOINT_ODDS = 55
"""For a new face: the detector's odds times the landmarker's. Each may make up for the other."""
TURNED_ODDS = 0.15
"""A face on its side is rare, so the detector's odds for one are multiplied by this."""
PRESENCE_TO_RETRY = 0.05
"""Under this, a crop is not cut again to give the landmarker a better look."""
# Shifts are in sides of the crop. Past the first it is cut again; under the second it is steady.
RECUT_SHIFT = 0.06
STEADY_SHIFT = 0.02
FOLLOWED_SHIFTS = (0.005, 0.03)
"""The crop follows none of the first shift and all of the second. With one sharp threshold, the
rounding of one engine would set it on another course than the next."""
MAX_PASSES = 3
MIN_SIDE = 14
SAME_FACE_OFFSET = 0.25
HEAD_OFFSET = 0.5
SPARE_CANDIDATES = 32
"""Proposals that are checked beyond `max_faces`, since the landmarker rejects many."""


class Sighting(NamedTuple):
    """A face as the landmarker saw it, with the box in which to look for it next."""

    landmarks: Points
    box: CropBox
    attributes: Attributes
    mesh: Points | None

    def seen(self, image: Image, memory: dict[str, Any], time_s: float = 0.0) -> SeenFace:
        """The face as a model takes it, without signals."""
        return SeenFace(image, self.landmarks, memory, time_s, self.mesh)


@dataclass
class FaceFinder:
    detector: Detector
    landmarker: Landmarker
    max_faces: int
    photo_landmarker: Callable[[], Landmarker] | None = None
    """A more exact one, since a photo has no other frames to even out its errors."""

    def follow(self, image: Image, box: CropBox, *, is_known: bool) -> Sighting | None:
        """The face near `box`, if there is one inside the picture."""
        if is_known:
            return self._checked(image, box, RECUT_SHIFT, PRESENCE_TO_KEEP)
        return self._checked(image, box, STEADY_SHIFT, PRESENCE_TO_FIND)

    def search(
        self, image: Image, short_side: int, known: Sequence[CropBox] = (), turns: int = 0
    ) -> list[Sighting]:
        """Faces other than the `known` ones, largest first, as many as `max_faces` allows.

        The detector finds only faces that are roughly upright. With `turns`, it is shown the
        picture turned counter-clockwise by that many quarters.
        """
        if len(known) >= self.max_faces:
            return []
        if not turns:
            return self._confirm(image, self.detector.detect(image, short_side), known)
        small = shrink(image, search_step(image, short_side))
        step = image.shape[0] / small.shape[0]
        candidates = []
        for box, odds in self.detector.detect(np.rot90(small, turns).copy(), short_side):
            centre, axis = box.unturned(turns, small.shape)
            candidates.append(Detection(CropBox(centre * step, axis * step), TURNED_ODDS * odds))
        return self._confirm(image, [each for each in candidates if each.odds > TURNED_ODDS], known)

    def in_photo(self, image: Image, *, cropped: bool = False) -> list[Sighting]:
        """With `cropped`, the photo is taken on trust to be one tight face."""
        finder = self
        if self.photo_landmarker:
            finder = replace(self, landmarker=self.photo_landmarker())
        if cropped:
            return [finder._settle(image, cropped_box(image), STEADY_SHIFT)]
        # A face that fills the photo leaves the detector none of the outline that it goes by.
        found = finder.search(image, PHOTO_SHORT_SIDE)
        return found or finder._confirm(image, [Detection(cropped_box(image), 1.0)], ())

    def _confirm(
        self, image: Image, candidates: Sequence[Detection], known: Sequence[CropBox]
    ) -> list[Sighting]:
        taken = list(known)
        found = []
        for box, odds in candidates[: self.max_faces + SPARE_CANDIDATES]:
            if _is_taken(box, taken):
                continue
            min_presence = max(MIN_JOINT_ODDS / (MIN_JOINT_ODDS + odds), 0.75)
            sighting = self._checked(image, box, STEADY_SHIFT, min_presence)
            if sighting and not _is_taken(sighting.box, taken):
                taken.append(sighting.box)
                found.append(sighting)
        room = self.max_faces - len(known)
        return sorted(found, key=lambda sighting: -sighting.box.side)[:room]

    def _checked(
        self, image: Image, box: CropBox, tolerance: float, min_presence: float
    ) -> Sighting | None:
        sighting = self._settle(image, box, tolerance)
        height, width = image.shape[:2]
        centre = sighting.box.centre
        in_view = 0 <= centre.real < width and 0 <= centre.imag < height
        is_face = sighting.attributes.presence >= min_presence and sighting.box.side >= MIN_SIDE
        return sighting if in_view and is_face else None

    def _settle(self, image: Image, box: CropBox, tolerance: float) -> Sighting:
        """Landmarks are best in a well-placed crop, so a crop that was far off is cut again."""
        for _ in range(MAX_PASSES):
            landmarks, attributes, mesh = self.landmarker.locate(image, box)
            last, box = box, tracking_box(landmarks)
            shift = (abs(box.centre - last.centre) + abs(box.axis - last.axis) / 2) / box.side
            if shift < tolerance or attributes.presence < PRESENCE_TO_RETRY:
                break
        # A crop that followed every tremor of the landmarks would feed that tremor back.
        share = ramp(shift, *FOLLOWED_SHIFTS)
        centre, axis = (old + share * (new - old) for old, new in zip(last, box, strict=True))
        return Sighting(landmarks, CropBox(centre, axis), attributes, mesh)


def _is_taken(box: CropBox, taken: Iterable[CropBox]) -> bool:
    """Whether the box is on one of these faces, or is a phantom on its head.

    An ear or a curl can pass for a far smaller face, and eyes and forehead for an overturned one.
    """
    for other in taken:
        is_overturned = (box.axis / other.axis).real < 0.5 * box.side / other.side
        may_be_phantom = is_overturned or box.side < other.side / 2
        if box.offset_to(other) < (HEAD_OFFSET if may_be_phantom else SAME_FACE_OFFSET):
            return True
    return False
