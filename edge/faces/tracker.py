"""Following faces from frame to frame under stable ids."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.faces.alignment import CropBox, aligned_box
from edgefer.edge.faces.crop import crop
from edgefer.edge.faces.finder import SAME_FACE_OFFSET, FaceFinder, Sighting

SEARCH_EVERY_S = 0.23
REMEMBER_S = 1.5
"""How long a lost face's id waits for it."""
FARTHEST_RETURN = 1.5
LOOK_SIZE = 16
# In pairing a face with an id, looking alike (a correlation) outweighs this many sides of distance.
LOOK_WEIGHT = 2.5
THINNED_SIDE = 768
"""Crops of a larger face skip most of its rows."""
SPEED_SETTLES_S = 0.15


@dataclass(slots=True)
class Track:
    id: int
    sighting: Sighting
    seen_s: float
    look: Array
    velocity: complex = 0j
    in_view: bool = True

    def expected_box(self, time_s: float) -> CropBox:
        centre, axis = self.sighting.box
        return CropBox(centre + self.velocity * min(time_s - self.seen_s, REMEMBER_S), axis)

    def mismatch(self, sighting: Sighting, look: Array, time_s: float) -> float:
        """How unlikely it is that the sighting is this face; infinite when it is out of reach."""
        box, last = sighting.box, self.sighting.box
        expected, stopped = box.offset_to(self.expected_box(time_s)), box.offset_to(last)
        resized = abs(math.log(box.side / last.side))
        if min(expected, stopped) + resized > FARTHEST_RETURN:
            return math.inf
        return min(expected, stopped + 0.3) + resized - LOOK_WEIGHT * float(look @ self.look)

    def move(self, sighting: Sighting, time_s: float) -> None:
        elapsed = time_s - self.seen_s
        surprise = sighting.box.centre - self.expected_box(time_s).centre
        self.velocity += surprise / (elapsed + SPEED_SETTLES_S)
        self.sighting, self.seen_s, self.in_view = sighting, time_s, True


class Tracker:
    """Moves each face's landmarks on every frame, and searches for new faces now and then."""

    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._ids = itertools.count(1)
        self._searched_s = -math.inf
        self._frame_size: tuple[int, ...] = ()
        self._time_s = -math.inf
        self.tracks: list[Track] = []
        """The faces in view, and those lost a moment ago."""

    def update(self, image: Image, time_s: float) -> list[Track]:
        """The faces in this frame, by id."""
        if time_s < self._time_s or image.shape[:2] != self._frame_size:
            self.tracks, self._searched_s = [], -math.inf
        self._time_s, self._frame_size = time_s, image.shape[:2]
        followed = [track for track in self.tracks if track.in_view]
        visible = self._follow(image, followed, time_s)
        # A face that was just lost may only have jumped, so that calls for a search at once.
        if len(visible) < len(followed) or time_s - self._searched_s >= SEARCH_EVERY_S:
            self._searched_s = time_s
            self._search(image, visible, time_s)
        elif len(visible) < len(self.tracks):
            self._retry_lost(image, visible, time_s)
        return [track for track in self.tracks if track.in_view]

    def reads_most_of(self, image: Image, time_s: float) -> bool:
        """If so, turning the whole frame grey once costs less than turning each crop."""
        sides = [track.sighting.box.side for track in self.tracks]
        area = sum([side * side for side in sides if side < THINNED_SIDE])
        is_due = time_s - self._searched_s >= SEARCH_EVERY_S
        return (is_due and area > 0) or 1.8 * area > image.shape[0] * image.shape[1]

    def _follow(self, image: Image, tracks: list[Track], time_s: float) -> list[Track]:
        claims: list[tuple[Track, Sighting]] = []
        for track in tracks:
            track.in_view = False
            sighting = self._finder.follow(image, track.sighting.box, is_known=True)
            if sighting is None:
                continue
            for index, (rival, claimed) in enumerate(claims):
                # When faces cross, the hidden one's track slides onto the one in front.
                if claimed.box.offset_to(sighting.box) < SAME_FACE_OFFSET:
                    look = _look(image, claimed)
                    if track.mismatch(claimed, look, time_s) < rival.mismatch(
                        claimed, look, time_s
                    ):
                        claims[index] = track, claimed
                    break
            else:
                claims.append((track, sighting))
        for track, sighting in claims:
            track.move(sighting, time_s)
        return [track for track, _ in claims]

    def _search(self, image: Image, visible: list[Track], time_s: float) -> None:
        self.tracks = [t for t in self.tracks if time_s - t.seen_s <= REMEMBER_S]
        for track in visible:
            if not any(other is not track and _near(track, other) for other in visible):
                track.look = _look(image, track.sighting)
        short_side = min(max(240, min(image.shape[:2]) // 3), 360)
        known = [track.sighting.box for track in visible]
        self._admit(image, self._finder.search(image, short_side, known), time_s)

    def _retry_lost(self, image: Image, visible: list[Track], time_s: float) -> None:
        """Between searches, look for each lost face where it was last seen."""
        taken, found = [track.sighting.box for track in visible], []
        for track in self.tracks:
            if track.in_view or len(taken) >= self._finder.max_faces:
                continue
            sighting = self._finder.follow(image, track.sighting.box, is_known=False)
            if sighting and all(sighting.box.offset_to(box) > 0.5 for box in taken):
                taken.append(sighting.box)
                found.append(sighting)
        self._admit(image, found, time_s)

    def _admit(self, image: Image, sightings: list[Sighting], time_s: float) -> None:
        """Give each sighting the id of the lost face that it matches best, or a new one."""
        looks = {index: _look(image, sighting) for index, sighting in enumerate(sightings)}
        pairs = [
            (track.mismatch(sightings[index], look, time_s), index, track)
            for index, look in looks.items()
            for track in self.tracks
            if not track.in_view
        ]
        for mismatch, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < math.inf and index in looks and not track.in_view:
                track.move(sightings[index], time_s)
                del looks[index]
        self.tracks += [
            Track(next(self._ids), sightings[i], time_s, look) for i, look in looks.items()
        ]


def _near(one: Track, other: Track) -> bool:
    return one.sighting.box.offset_to(other.sighting.box) < 0.9


def _look(image: Image, sighting: Sighting) -> Array:
    """A thumbnail as a unit vector: enough to tell two crossing faces apart, and never stored."""
    centre, axis = aligned_box(sighting.landmarks)
    pixels = crop(image, CropBox(centre, 1.2 * axis), LOOK_SIZE).astype(np.float32).ravel()
    pixels -= pixels.mean()
    look: Array = pixels / (math.sqrt(pixels @ pixels) + 1e-3)
    return look
