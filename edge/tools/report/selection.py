"""Choosing what a page of limited size shows. Totals always count everything."""

from dataclasses import astuple, dataclass

from edgefer.edge.tools.report.history import FaceHistory, Recording, Run
from edgefer.edge.tools.report.tracks import fair_limit


@dataclass(frozen=True)
class Limits:
    """How many of each thing the whole page may hold."""

    sections: int = 200
    summary_rows: int = 1000
    drawn_faces: int = 5000
    listed_faces: int = 200
    spans: int = 150_000
    changes: int = 20_000
    photos: int = 500

    def halved(self) -> "Limits":
        return Limits(*(limit // 2 for limit in astuple(self)))


class Selection:
    """The recordings and faces that fit. Longer ones are preferred.

    Attributes:
        spans_each: The most spans that the timeline keeps of one track.
        changes_each: The most changes that are listed of one track.
    """

    def __init__(self, run: Run, limits: Limits) -> None:
        self.limits = limits
        by_length = sorted(run.recordings, key=lambda own: own.start_s - own.end_s)
        longest = set(by_length[: limits.sections])
        self.recordings = [recording for recording in run.recordings if recording in longest]
        faces = [face for recording in self.recordings for face in recording.faces.values()]
        faces.sort(key=lambda face: face.came_s - face.left_s)
        self._drawn = set(faces[: limits.drawn_faces])
        self._listed = set(faces[: limits.listed_faces])
        sizes = [len(track) for face in self._drawn for track in face.tracks()]
        sizes += [len(recording.gaps) for recording in self.recordings]
        self.spans_each = fair_limit(sizes, limits.spans)
        self.changes_each = fair_limit([size + 1 for size in sizes if size], limits.changes)

    def drawn_faces(self, recording: Recording) -> list[FaceHistory]:
        return [face for face in recording.faces.values() if face in self._drawn]

    def listed_faces(self, recording: Recording) -> list[FaceHistory]:
        return [face for face in recording.faces.values() if face in self._listed]
