"""Faces in one picture: the detector proposes, and the landmarker confirms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from edgefer.edge.core.arrays import Image, Points
from edgefer.edge.faces.alignment import CropBox, cropped_box, tracking_box
from edgefer.edge.faces.interfaces import Detector, Landmarker, SeenFace

PHOTO_SHORT_SIDE = 540
# A face needs more evidence to be found than to be kept, so a borderline one does not blink.
PRESENCE_TO_FIND = 0.9
PRESENCE_TO_KEEP = 0.5
PRESENCE_TO_RETRY = 0.05
# How far off, in sides, a crop may be before it is cut again; and before it moves at all.
RECUT_SHIFT = 0.06
STEADY_SHIFT = 0.02
MAX_PASSES = 3
MIN_SIDE = 14
SAME_FACE_OFFSET = 0.25
SPARE_CANDIDATES = 32


class Sighting(NamedTuple):
    landmarks: Points
    box: CropBox
    presence: float
    mesh: Points | None

    def seen(self, image: Image, memory: dict[str, Any], time_s: float = 0.0) -> SeenFace:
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
        sighting = self._settle(image, box, RECUT_SHIFT if is_known else STEADY_SHIFT)
        least_presence = PRESENCE_TO_KEEP if is_known else PRESENCE_TO_FIND
        height, width = image.shape[:2]
        centre = sighting.box.centre
        in_view = 0 <= centre.real < width and 0 <= centre.imag < height
        if in_view and sighting.presence >= least_presence and sighting.box.side >= MIN_SIDE:
            return sighting
        return None

    def search(
        self, image: Image, short_side: int, known: Sequence[CropBox] = ()
    ) -> list[Sighting]:
        """Faces other than the `known` ones, largest first, as many as `max_faces` allows."""
        room = self.max_faces - len(known)
        if room <= 0:
            return []
        taken, found = list(known), []
        for detection in self.detector.detect(image, short_side)[
            : self.max_faces + SPARE_CANDIDATES
        ]:
            if _is_taken(detection.box, taken):
                continue
            sighting = self.follow(image, detection.box, is_known=False)
            if sighting and not _is_taken(sighting.box, taken):
                taken.append(sighting.box)
                found.append(sighting)
        return sorted(found, key=lambda sighting: -sighting.box.side)[:room]

    def in_photo(self, image: Image, *, cropped: bool = False) -> list[Sighting]:
        """With `cropped`, the photo is taken on trust to be one tight face."""
        finder = (
            replace(self, landmarker=self.photo_landmarker()) if self.photo_landmarker else self
        )
        if cropped:
            return [finder._settle(image, cropped_box(image), STEADY_SHIFT)]
        return finder.search(image, PHOTO_SHORT_SIDE)

    def _settle(self, image: Image, box: CropBox, tolerance: float) -> Sighting:
        """Landmarks are best in a well-placed crop, so a crop that was far off is cut again."""
        for _ in range(MAX_PASSES):
            landmarks, presence, mesh = self.landmarker.locate(image, box)
            last, box = box, tracking_box(landmarks)
            shift = (abs(box.centre - last.centre) + abs(box.axis - last.axis) / 2) / box.side
            if shift < tolerance or presence < PRESENCE_TO_RETRY:
                break
        # A crop that followed every tremor of the landmarks would feed that tremor back.
        return Sighting(landmarks, last if shift < STEADY_SHIFT else box, presence, mesh)


def _is_taken(box: CropBox, taken: Sequence[CropBox]) -> bool:
    return any(box.offset_to(other) < SAME_FACE_OFFSET for other in taken)
