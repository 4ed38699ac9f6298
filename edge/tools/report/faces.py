"""A card for each face: where it was, when it came and left, and its shares."""

from collections.abc import Iterator, Sequence

import numpy as np

from edgefer.edge.core.arrays import Array
from edgefer.edge.tools.report.history import FaceHistory, Recording
from edgefer.edge.tools.report.tracks import ABSENT
from edgefer.edge.tools.report.wording import Labels, count, duration, link

MAX_NEIGHBOURS = 16
MAX_FULL_CARDS = 12


def face_cards(
    recording: Recording, listed: Sequence[FaceHistory], labels: Labels
) -> Iterator[str]:
    is_part = len(listed) < len(recording.faces)
    part = f" <small>the {len(listed):,} that stayed longest</small>" if is_part else ""
    yield f"<h3>Faces{part}</h3><div class='cards{' long' * (len(listed) > MAX_FULL_CARDS)}'>"
    room = _Room(recording)
    for face in listed:
        seconds = face.labels.seconds()
        name = link(face.came_s, f"Face {face.id}", end_s=face.left_s)
        yield f"<article data-face={face.id}><header><div><h4>{name} "
        yield f"<small>{duration(sum(seconds.values()))} in view</small></h4>"
        yield f"<p>{_stay(recording, face)}</p>"
        words, picture = room.describe(face) if face.place.frames else ("", "")
        yield f"{words}</div>{picture}"
        yield f"</header>{labels.bar(seconds)}{labels.shares(seconds, with_seconds=True)}</article>"
    yield "</div>"


def _stay(recording: Recording, face: FaceHistory) -> str:
    if face.left_s == recording.end_s:
        ending = "stayed to the end"
    elif recording.is_gap_start(face.left_s):
        ending = f"was lost in the gap at {link(face.left_s)}"
    else:
        ending = f"left at {link(face.left_s)}"
    absences = face.labels.states.count(ABSENT)
    away = f" Not seen during {count(absences, 'break')}." if absences else ""
    return f"Came at {link(face.came_s)} and {ending}.{away}"


class _Room:
    """Where the faces of a recording were, on average.

    A run file does not give the picture's size, so the map only relates faces to each other.
    """

    def __init__(self, recording: Recording) -> None:
        faces = [face for face in recording.faces.values() if face.place.frames]
        self._places = np.reshape([face.place.mean() for face in faces], (-1, 4))
        self._came_s = np.array([face.came_s for face in faces])
        self._left_s = np.array([face.left_s for face in faces])

    def describe(self, face: FaceHistory) -> tuple[str, str]:
        """The face's place in words and as a map, among those in view halfway through its stay."""
        place = face.place.mean()
        x, y = place[:2]
        middle_s = (face.came_s + face.left_s) / 2
        company = self._places[(self._came_s <= middle_s) & (middle_s < self._left_s)]
        words = f"{_rank(int(np.sum(company[:, 0] < x)), len(company))} x {x:.0f}, y {y:.0f}."
        return f"<p>{words}</p>", self._map(place, company) if len(self._places) > 1 else ""

    def _map(self, place: Sequence[float], company: Array) -> str:
        centres, sizes = np.hsplit(self._places, 2)
        corner = (centres - sizes).min(axis=0)
        size = (centres + sizes).max(axis=0) - corner
        view = " ".join(f"{number:.0f}" for number in (*corner, *size))
        others = "".join(map(_ellipse, company[:MAX_NEIGHBOURS]))
        return (
            f"<svg class=map role=img aria-label='Its place among the faces' viewBox='{view}'>"
            f"{others}<g>{_ellipse(place)}</g></svg>"
        )


def _rank(further_left: int, faces: int) -> str:
    if faces < 2:
        return "At"
    if further_left == 0:
        return f"Leftmost of {faces}, at"
    if further_left == faces - 1:
        return f"Rightmost of {faces}, at"
    return f"Number {further_left + 1} of {faces} from the left, at"


def _ellipse(place: Sequence[float]) -> str:
    x, y, width, height = place
    return f"<ellipse cx={x:.0f} cy={y:.0f} rx={width / 2:.0f} ry={height / 2:.0f} />"
