"""Following faces from frame to frame, so that one id is one person."""

import itertools
import math

import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.faces.appearance import Appearance, is_other_scene, scene_samples
from edgefer.edge.faces.finder import SAME_FACE_OFFSET, FaceFinder, Sighting
from edgefer.edge.faces.motion import Motion
from edgefer.edge.faces.schedule import SearchSchedule
from edgefer.edge.faces.track import REMEMBER_S, Track, is_clear_view

OVERLAP_OFFSET = 0.7
"""Two faces whose centres are nearer than this many sides overlap."""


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
        self._motion = Motion()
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
        is_due = self._schedule.is_due(
            time_s, lambda: self._motion.since_last_look(image, [t.sighting.box for t in visible])
        )
        is_cut = not visible and is_other_scene(self._scene, earlier_scene)
        # A face that was just lost may only have jumped, so that calls for a search at once.
        if is_due or is_cut or len(visible) < len(followed):
            found = self._search(image, visible, time_s, is_due)
            self._admit(image, found, time_s)
            if is_cut and followed and found:
                # The picture went straight from some faces to others, so the first are gone.
                self.tracks = [track for track in self.tracks if track.in_view]
        elif len(visible) < len(self.tracks):
            self._admit(image, self._retry_lost(image, visible), time_s)
        return [track for track in self.tracks if track.in_view]

    def _follow(self, image: Image, tracks: list[Track], time_s: float) -> list[Track]:
        claims: list[tuple[Track, Sighting, Appearance]] = []
        for track in tracks:
            track.in_view = False
            sighting = self._finder.follow(image, track.sighting.box, is_known=True)
            if sighting is None:
                continue
            appearance = Appearance(image, sighting.landmarks, sighting.box)
            for index, (rival, claimed, its_look) in enumerate(claims):
                # When faces cross, the hidden one's track slides onto the one in front.
                if claimed.box.offset_to(sighting.box) < SAME_FACE_OFFSET:
                    own = track.mismatch(sighting, appearance, time_s)
                    if own < rival.mismatch(claimed, its_look, time_s):
                        claims[index] = track, sighting, appearance
                    break
            else:
                claims.append((track, sighting, appearance))
        for track, sighting, appearance in claims:
            others = (each.box for rival, each, _ in claims if rival is not track)
            if track.has_kept_its_shape(sighting) or track.is_continued_by(
                sighting, appearance, time_s
            ):
                track.move(sighting, appearance, time_s)
            # Somebody else has taken this face's place, unless a neighbour only hides a part of it.
            elif is_clear_view(sighting) and all(
                sighting.box.offset_to(b) > OVERLAP_OFFSET for b in others
            ):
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
        unmatched = {
            i: Appearance(image, each.landmarks, each.box) for i, each in enumerate(sightings)
        }
        pairs = [
            (track.mismatch(sightings[index], appearance, time_s), index, track)
            for index, appearance in unmatched.items()
            for track in self.tracks
            if not track.in_view and track.is_back_as(sightings[index], appearance, time_s)
        ]
        for mismatch, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < math.inf and index in unmatched and not track.in_view:
                track.move(sightings[index], unmatched.pop(index), time_s)
        for index, appearance in unmatched.items():
            appearances = [appearance, appearance]
            self.tracks.append(
                Track(next(self._ids), sightings[index], time_s, appearances, time_s)
            )
