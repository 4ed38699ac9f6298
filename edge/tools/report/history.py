"""What run files say about each recording, each face and each folder of photos."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from pathlib import Path

from edgefer.edge.core.errors import SourceError
from edgefer.edge.faces.track import REMEMBER_S
from edgefer.edge.tools.report.pacing import with_end_times
from edgefer.edge.tools.report.reading import FrameLine, Origin, RunFiles
from edgefer.edge.tools.report.samples import Sampler, Samples
from edgefer.edge.tools.report.tracks import Track

MAX_NAMES = 256
CLOCK_SLACK_S = 2.0


class Names(dict[str | None, int]):
    """Numbers the labels, reasons or triggers of a run, in the order in which they come."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __missing__(self, name: str | None) -> int:
        if len(self) == MAX_NAMES:
            raise SourceError(f"the run has more than {MAX_NAMES} {self._kind}, which is the limit")
        return self.setdefault(name, len(self))


@dataclass(slots=True, eq=False)
class Place:
    """Where a face was: its box's centre and size in pixels, summed over its frames."""

    frames: int = 0
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0

    def add(self, x: float, y: float, width: float, height: float) -> None:
        self.frames += 1
        self.x += x + width / 2
        self.y += y + height / 2
        self.width += width
        self.height += height

    def mean(self) -> list[float]:
        return [total / self.frames for total in (self.x, self.y, self.width, self.height)]


@dataclass(slots=True, eq=False)
class FaceHistory:
    """One face in one recording. Labels, reasons and triggers go by their numbers in the `Run`."""

    id: int
    labels: Track = field(default_factory=Track)
    reasons: Track = field(default_factory=Track)
    triggers: defaultdict[int, Track] = field(default_factory=lambda: defaultdict(Track))
    signals: Samples = field(default_factory=Samples)
    place: Place = field(default_factory=Place)

    @property
    def came_s(self) -> float:
        return self.labels.edges_s[0]

    @property
    def left_s(self) -> float:
        return self.labels.edges_s[-1]

    def add_trigger(self, trigger: int, start_s: float, end_s: float) -> None:
        """Note that a trigger holds in a frame. Call this before the frame's label is added."""
        track = self.triggers[trigger]
        # As in the events, a trigger holds on while its face is briefly lost.
        if self.labels and track and start_s - REMEMBER_S <= track.edges_s[-1] == self.left_s:
            start_s = self.left_s
        track.add(start_s, end_s)

    def tracks(self) -> list[Track]:
        return [self.labels, self.reasons, *self.triggers.values()]


@dataclass(eq=False)
class Recording:
    """One pass over a video, camera or stream. Ids and times start anew in each.

    Attributes:
        made_by: Each model that was used, since one can take another's place during a run.
        gaps: When no frames came.
        clock: Pairs of `time_s` and Unix time: one for the start of a live recording, and one
            for each time that the device's clock was set.
    """

    origin: Origin
    source: str
    start_s: float
    end_s: float
    frames: int = 0
    made_by: dict[str, None] = field(default_factory=dict)
    faces: dict[int, FaceHistory] = field(default_factory=dict)
    gaps: Track = field(default_factory=Track)
    clock: list[tuple[float, float]] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.source or "Frames from a program"

    def is_gap_start(self, time_s: float) -> bool:
        edges_s = self.gaps.edges_s
        place = bisect_left(edges_s, time_s)
        return place % 2 == 0 and place < len(edges_s) and edges_s[place] == time_s

    def add_frame(self, frame: FrameLine, end_s: float) -> None:
        if frame.time_s > self.end_s:
            self.gaps.add(self.end_s, frame.time_s)
        self.end_s = end_s
        self.frames += 1
        self.made_by[frame.origin.made_by] = None
        if frame.unix_s is not None:
            if self.clock:
                time_s, unix_s = self.clock[-1]
                if abs((frame.unix_s - unix_s) - (frame.time_s - time_s)) < CLOCK_SLACK_S:
                    return
            self.clock.append((frame.time_s, frame.unix_s))


@dataclass(eq=False)
class Folder:
    """The videos and photos that one run read from one folder.

    Attributes:
        photos: The labels of each photo's faces, by the photo's name.
    """

    origin: Origin
    name: str
    videos: dict[str, Recording] = field(default_factory=dict)
    photos: dict[str, list[int]] = field(default_factory=dict)

    def photo_labels(self) -> Counter[int]:
        return Counter(chain.from_iterable(self.photos.values()))


class Run:
    """All that the run files of one report hold.

    Attributes:
        model_labels: Each different list of labels that the models had.
    """

    def __init__(self, files: RunFiles) -> None:
        self.recordings: list[Recording] = []
        self.folders: list[Folder] = []
        self.labels = Names("labels")
        self.reasons = Names("reasons")
        self.triggers = Names("triggers")
        self.model_labels: dict[tuple[str, ...], None] = {}
        self.sampler = Sampler()
        self._open_folders: dict[tuple[Origin, str], Folder] = {}
        for _, frames in groupby(files, _RecordingCounter()):
            self._add(frames)
        self.damaged_lines = files.damaged_lines
        self.empty_files = files.empty_files

    def _add(self, frames: Iterable[FrameLine]) -> None:
        frames = iter(frames)
        first, *second = islice(frames, 2)
        is_live = first.unix_s is not None
        if not second and not is_live:
            self._note_model(first)
            labels = [self.labels[face.label] for face in first.faces.values()]
            self._folder_of(first).photos[first.source] = labels
            return
        recording = Recording(first.origin, first.source, first.time_s, first.time_s)
        self.recordings.append(recording)
        if not is_live:
            self._folder_of(first).videos[first.source] = recording
        for frame, end_s in with_end_times(chain([first], second, frames)):
            self._note_model(frame)
            recording.add_frame(frame, end_s)
            self._add_faces(recording, frame, end_s)

    def _note_model(self, frame: FrameLine) -> None:
        if len(self.model_labels) < MAX_NAMES:
            self.model_labels[frame.model_labels] = None

    def _add_faces(self, recording: Recording, frame: FrameLine, end_s: float) -> None:
        start_s = frame.time_s
        for face_id, seen in frame.faces.items():
            face = recording.faces.get(face_id)
            if face is None:
                face = recording.faces[face_id] = FaceHistory(face_id)
            for name in seen.triggers:
                face.add_trigger(self.triggers[name], start_s, end_s)
            face.labels.add(start_s, end_s, self.labels[seen.label])
            if seen.reason:
                face.reasons.add(start_s, end_s, self.reasons[seen.reason])
            if seen.signals:
                self.sampler.add(face.signals, start_s, seen.signals)
            if seen.box:
                face.place.add(*seen.box)

    def _folder_of(self, frame: FrameLine) -> Folder:
        """The source's folder. A source that comes a second time begins another run over it."""
        name = frame.source.replace("\\", "/").rpartition("/")[0]
        folder = self._open_folders.get((frame.origin, name))
        if not folder or frame.source in folder.photos or frame.source in folder.videos:
            folder = self._open_folders[frame.origin, name] = Folder(frame.origin, name)
            self.folders.append(folder)
        return folder


class _RecordingCounter:
    """Gives consecutive frames the same number for as long as they belong to one recording."""

    def __init__(self) -> None:
        self._count = 0
        self._last: FrameLine | None = None

    def __call__(self, frame: FrameLine) -> int:
        last = self._last
        if last and (
            frame.source != last.source or frame.number <= last.number or frame.time_s < last.time_s
        ):
            self._count += 1
        self._last = frame
        return self._count


def read_run(paths: Sequence[Path]) -> Run:
    """Read run files. The segments of each must come oldest first."""
    return Run(RunFiles(paths))
