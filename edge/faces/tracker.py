"""Following faces from frame to frame, so that one id is one person."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.vectors import ramp
from edgefer.edge.faces.alignment import CropBox
from edgefer.edge.faces.appearance import appearance_of, is_other_scene, likeness, scene_samples
from edgefer.edge.faces.finder import SAME_FACE_OFFSET, FaceFinder, Sighting
from edgefer.edge.faces.schedule import SearchSchedule

REMEMBER_S = 1.5
"""How long a lost face's id waits for it."""
MAX_RETURN_SIDES = 1.5
"""How far from where it was lost, or was heading, a face may come back under its id."""
LIKENESS_WEIGHT = 2.5
"""In pairing a face with an id, a perfect likeness outweighs this many sides of distance."""
# Under these likenesses a face is somebody else. The first holds between consecutive frames with a
# clear view. The second holds after a gap, in which a face may have turned or changed.
MIN_LIKENESS_IN_VIEW = 0.8
MIN_LIKENESS_AFTER_GAP = 0.5
GAP_S = (0.04, 0.25)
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
    appearances: list[Array]
    remembered_s: float
    velocity: complex = 0j
    in_view: bool = True

    def expected_box(self, time_s: float) -> CropBox:
        centre, axis = self.sighting.box
        return CropBox(centre + self.velocity * min(time_s - self.seen_s, REMEMBER_S), axis)

    def likeness_to(self, appearance: Array) -> float:
        return max(likeness(appearance, own) for own in self.appearances)

    def looks_like(self, sighting: Sighting, appearance: Array, time_s: float) -> bool:
        needed = MIN_LIKENESS_AFTER_GAP
        if _is_clear(sighting) and _is_clear(self.sighting):
            needed += (MIN_LIKENESS_IN_VIEW - needed) * (1 - ramp(time_s - self.seen_s, *GAP_S))
        return any(likeness(appearance, own) >= needed for own in self.appearances)

    def mismatch(self, sighting: Sighting, appearance: Array, time_s: float) -> float:
        """How unlikely it is that the sighting is this face; infinite when it is out of reach."""
        box, last = sighting.box, self.sighting.box
        if_moving = box.offset_to(self.expected_box(time_s))
        if_stopped = box.offset_to(last)
        resized = abs(math.log(box.side / last.side))
        if min(if_moving, if_stopped) + resized > MAX_RETURN_SIDES:
            return math.inf
        distance = min(if_moving, if_stopped + 0.3) + resized
        return distance - LIKENESS_WEIGHT * self.likeness_to(appearance)

    def move(self, sighting: Sighting, appearance: Array, time_s: float) -> None:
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


class Tracker:
    """Moves each face's landmarks on every frame, and searches for new faces now and then."""

    def __init__(self, finder: FaceFinder) -> None:
        self._finder = finder
        self._ids = itertools.count(1)
        self._frame_size: tuple[int, ...] = ()
        self._time_s = -math.inf
        self._scene: Image = np.empty(0)
        self.forget_faces()

    def forget_faces(self) -> None:
        """Whoever is seen next gets a new id."""
        self._schedule = SearchSchedule()
        self.tracks: list[Track] = []
        """The faces in view, and those lost a moment ago."""

    def update(self, image: Image, time_s: float) -> list[Track]:
        """The faces in this frame, by id."""
        if time_s < self._time_s or image.shape[:2] != self._frame_size:
            self.forget_faces()
        self._time_s = time_s
        self._frame_size = image.shape[:2]
        earlier_scene, self._scene = self._scene, scene_samples(image)
        self.tracks = [t for t in self.tracks if t.in_view or time_s - t.seen_s <= REMEMBER_S]
        followed = [track for track in self.tracks if track.in_view]
        visible = self._follow(image, followed, time_s)
        is_due = self._schedule.is_due(time_s)
        is_cut = not visible and is_other_scene(self._scene, earlier_scene)
        # A face that was just lost may only have jumped, so that calls for a search at once.
        if is_due or is_cut or len(visible) < len(followed):
            found = self._search(image, visible, time_s, is_due)
            if is_cut and found:
                # Faces from before the last frame cannot come back in a picture of another place.
                self.tracks = [track for track in self.tracks if track in followed]
            self._admit(image, found, time_s)
        elif len(visible) < len(self.tracks):
            self._admit(image, self._retry_lost(image, visible), time_s)
        return [track for track in self.tracks if track.in_view]

    def _follow(self, image: Image, tracks: list[Track], time_s: float) -> list[Track]:
        claims: list[tuple[Track, Sighting, Array]] = []
        for track in tracks:
            track.in_view = False
            sighting = self._finder.follow(image, track.sighting.box, is_known=True)
            if sighting is None:
                continue
            for index, (rival, claimed, appearance) in enumerate(claims):
                # When faces cross, the hidden one's track slides onto the one in front.
                if claimed.box.offset_to(sighting.box) < SAME_FACE_OFFSET:
                    own = track.mismatch(claimed, appearance, time_s)
                    if own < rival.mismatch(claimed, appearance, time_s):
                        claims[index] = track, claimed, appearance
                    break
            else:
                claims.append((track, sighting, appearance_of(image, sighting.landmarks)))
        for track, sighting, appearance in claims:
            if track.looks_like(sighting, appearance, time_s):
                track.move(sighting, appearance, time_s)
            elif _is_clear(sighting):  # somebody else has taken this face's place
                self.tracks.remove(track)
        return [track for track in tracks if track.in_view]

    def _search(
        self, image: Image, visible: list[Track], time_s: float, is_due: bool
    ) -> list[Sighting]:
        self._schedule.start_search(time_s)
        short_side = min(max(240, min(image.shape[:2]) // 3), 360)
        known = [track.sighting.box for track in visible]
        found = self._finder.search(image, short_side, known)
        known += [sighting.box for sighting in found]
        if is_due and (turns := self._schedule.extra_turns(sees_a_face=bool(known))):
            found += self._finder.search(image, short_side, known, turns)
        return found

    def _retry_lost(self, image: Image, visible: list[Track]) -> list[Sighting]:
        """Between searches, look for each lost face where it was last seen."""
        taken = [track.sighting.box for track in visible]
        found = []
        for track in self.tracks:
            last = track.sighting.box
            if len(taken) >= self._finder.max_faces:
                break
            if track.in_view or any(last.offset_to(box) < SAME_FACE_OFFSET for box in taken):
                continue
            sighting = self._finder.follow(image, last, is_known=False)
            if sighting and all(sighting.box.offset_to(box) > 0.5 for box in taken):
                taken.append(sighting.box)
                found.append(sighting)
        return found

    def _admit(self, image: Image, sightings: list[Sighting], time_s: float) -> None:
        """Give each sighting the id of the lost face that it matches best, or a new one."""
        unmatched = {i: appearance_of(image, each.landmarks) for i, each in enumerate(sightings)}
        pairs = [
            (track.mismatch(sightings[index], appearance, time_s), index, track)
            for index, appearance in unmatched.items()
            for track in self.tracks
            if not track.in_view and track.looks_like(sightings[index], appearance, time_s)
        ]
        for mismatch, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < math.inf and index in unmatched and not track.in_view:
                track.move(sightings[index], unmatched.pop(index), time_s)
        for index, appearance in unmatched.items():
            appearances = [appearance, appearance]
            self.tracks.append(
                Track(next(self._ids), sightings[index], time_s, appearances, time_s)
            )


def _is_clear(sighting: Sighting) -> bool:
    """Blur, a hand or a turn to profile changes how a face looks from one frame to the next."""
    seen = sighting.attributes
    return max(seen.blurred, seen.mouth_covered) < 0.3 and abs(seen.yaw) < 50
