"""A run as one HTML page, with no script and nothing to fetch."""

import html
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files

import numpy as np

from edgefer.edge.core.text import printable
from edgefer.edge.tools.report.history import NO_LABEL, FaceHistory, Recording, Run

# These keep the page under 5 MB, however long the run is and however often labels change.
MAX_FACES = 200
MAX_PHOTOS = 500
MAX_CHANGES = 20_000
MAX_SHARES, MAX_PHOTO_LABELS = 12, 8
COLUMNS = 900
MAX_NAME = 200

_COLOURS = {
    "anger": "#d1495b", "contempt": "#9c6644", "disgust": "#4c9a52", "fear": "#8e63b8",
    "happiness": "#f2b134", "neutral": "#9fb1c1", "sadness": "#2f6fb5", "surprise": "#2bb8b3",
    NO_LABEL: "#5c636b",
}  # fmt: skip
_GOLDEN_ANGLE = 137.5


def _text(value: object) -> str:
    name = printable(str(value))
    return html.escape(name if len(name) <= MAX_NAME else f"...{name[-MAX_NAME:]}")


def _clock(time_s: float) -> str:
    minutes, tenths = divmod(round(10 * max(time_s, 0)), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _more(labels: Counter[int], shown: int) -> str:
    hidden = len(labels) - shown
    return f" <small>and {_count(hidden, 'rarer label')}</small>" if hidden > 0 else ""


def render(run: Run, title: str) -> str:
    return "\n".join(_Page(run).parts(title))


class _Page:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._names = list(map(_text, run.labels))
        self._videos = [recording for recording in run.recordings if recording.frames > 1]
        self._photos = [recording for recording in run.recordings if recording.frames == 1]
        faces = [face for video in self._videos for face in video.faces.values()]
        longest = sorted(faces, key=lambda face: -face.frames.total())[:MAX_FACES]
        self._shown = set(map(id, longest))
        self._hidden_count = len(faces) - len(longest)
        # A long label makes each row of changes longer.
        row_weight = 1 + max(map(len, self._names), default=0) // 20
        self._changes_each = MAX_CHANGES // (max(len(longest), 1) * row_weight)

    def parts(self, title: str) -> Iterator[str]:
        run = self._run
        faces = [face for recording in run.recordings for face in recording.faces.values()]
        frames = sum(recording.frames for recording in run.recordings)
        yield '<!doctype html><html lang="en"><meta charset="utf-8">'
        yield """<meta http-equiv="Content-Security-Policy"
            content="default-src 'none'; style-src 'unsafe-inline'">"""
        yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
        yield f"<title>{_text(title)}</title><style>{self._style()}</style>"
        yield f"<h1>{_text(title)}</h1><p>{_count(frames, 'frame')}, {_count(len(faces), 'face')}."
        yield "These are visible expressions as a model named them, not feelings."
        yield "A person who is away for more than a moment counts as a new face.</p>"
        if run.damaged_lines:
            yield f"<p class=note>Left out: {_count(run.damaged_lines, 'cut or damaged line')}.</p>"
        if self._hidden_count:
            yield f"<p class=note>The {MAX_FACES} faces longest in view are shown; "
            yield f"the other {self._hidden_count:,} count in the totals.</p>"
        for place, video in enumerate(self._videos):
            if place < MAX_FACES or self._shown.intersection(map(id, video.faces.values())):
                yield from self._video(video)
        yield from self._photo_table()
        yield from self._totals(faces)

    def _style(self) -> str:
        colours = (
            _COLOURS.get(label, f"hsl({320 + number * _GOLDEN_ANGLE:.0f} 75% 66%)")
            for label, number in self._run.labels.items()
        )
        rules = "".join(f".l{number}{{--c:{colour}}}" for number, colour in enumerate(colours))
        return files(__package__).joinpath("page.css").read_text() + rules

    def _label(self, number: int) -> str:
        return f"<i class=l{number}>{self._names[number]}</i>"

    def _video(self, video: Recording) -> Iterator[str]:
        start = f", from {_text(video.timestamp)}" if video.timestamp else ""
        yield f"<h2>{_text(video.source)}</h2><p>{_clock(video.end_s - video.start_s)} long{start}."
        yield "</p>" if video.faces else "No face was seen.</p>"
        for face_id, face in video.faces.items():
            if id(face) in self._shown:
                in_view_s = sum(face.ends_s) - sum(face.starts_s)
                yield f"<section><h3>Face {face_id} <small>{_clock(in_view_s)} in view</small></h3>"
                yield from self._timeline(video, face)
                yield from self._shares(face.frames)
                yield from self._changes(face)
                yield "</section>"

    def _timeline(self, video: Recording, face: FaceHistory) -> Iterator[str]:
        """Each column takes the label that fills most of it."""
        length_s = max(video.end_s - video.start_s, 1e-3)
        starts, ends = (
            (np.array(times_s) - video.start_s) * COLUMNS / length_s
            for times_s in (face.starts_s, face.ends_s)
        )
        starts = starts.clip(max=COLUMNS - 1e-3)
        lengths = np.maximum(ends - starts, 1e-6)
        labels = np.array(face.labels)
        present = np.unique(labels)
        filled = np.zeros((len(present) + 1, COLUMNS))
        for row, label in enumerate(present, 1):
            own, own_lengths = starts[labels == label], lengths[labels == label]
            totals = np.cumsum(own_lengths)
            places = np.stack([own, own + own_lengths], 1).ravel()
            so_far = np.stack([totals - own_lengths, totals], 1).ravel()
            filled[row] = np.diff(np.interp(np.arange(COLUMNS + 1), places, so_far))
        winners = np.where(filled.max(axis=0) > 1e-7, filled.argmax(axis=0), 0)
        yield f'<svg viewBox="0 0 {COLUMNS} 2" preserveAspectRatio="none" aria-label="Timeline">'
        for row, label in enumerate(present, 1):
            edges = np.flatnonzero(np.diff(winners == row, prepend=False, append=False))
            path = "".join(f"M{left} 1H{right}" for left, right in edges.reshape(-1, 2))
            yield f'<path class=l{label} d="{path}"><title>{self._names[label]}</title></path>'
        ticks = np.linspace(video.start_s, video.end_s, 5)
        yield f"</svg><p class=axis>{''.join(f'<span>{_clock(t)}</span>' for t in ticks)}</p>"

    def _shares(self, frames: Counter[int]) -> Iterator[str]:
        yield "<ul>"
        for label, count in frames.most_common(MAX_SHARES):
            yield f"<li>{self._label(label)} {count / frames.total():.1%}"
        yield f"</ul>{_more(frames, MAX_SHARES)}"

    def _changes(self, face: FaceHistory) -> Iterator[str]:
        places = np.flatnonzero(np.diff(face.labels)) + 1
        if not len(places):
            yield "<p>No change of expression.</p>"
            return
        listed = places[: self._changes_each].tolist()
        part = f"; the first {len(listed):,}" if len(listed) < len(places) else ""
        yield f"<details{' open' * (len(places) <= 12)}>"
        yield f"<summary>{_count(len(places), 'change')}{part}</summary><ol>"
        for place in listed:
            before, after = self._names[face.labels[place - 1]], self._label(face.labels[place])
            yield f"<li><b>{_clock(face.starts_s[place])}</b> {before} to {after}"
        yield "</ol></details>"

    def _photo_table(self) -> Iterator[str]:
        if not self._photos:
            return
        part = f"; the first {MAX_PHOTOS}" if len(self._photos) > MAX_PHOTOS else ""
        yield f"<h2>{_count(len(self._photos), 'photo')}{part}</h2><table>"
        for photo in self._photos[:MAX_PHOTOS]:
            counts = Counter(face.labels[0] for face in photo.faces.values())
            cells = " ".join(
                self._label(label) + f" ({count})" * (count > 1)
                for label, count in counts.most_common(MAX_PHOTO_LABELS)
            )
            more = _more(counts, MAX_PHOTO_LABELS)
            yield f"<tr><td>{_text(photo.source)}<td>{cells or 'no face'}{more}"
        yield "</table>"

    def _totals(self, faces: list[FaceHistory]) -> Iterator[str]:
        frames: Counter[int] = Counter()
        face_counts: Counter[int] = Counter()
        for face in faces:
            frames.update(face.frames)
            face_counts.update(face.frames.keys())
        yield "<h2>All faces</h2><table class=totals>"
        yield "<tr><th>Expression<th>Share<th>Frames<th>Faces<th>"
        for label, count in frames.most_common():
            share = f"{count / frames.total():.1%}"
            yield f"<tr><td>{self._label(label)}<td>{share}<td>{count:,}<td>{face_counts[label]:,}"
            yield f'<td><div class=l{label} style="width:{share}"></div>'
        yield "</table></html>"
