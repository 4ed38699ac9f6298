"""Tables of totals. Videos count in seconds and photos in faces, so the two are never pooled."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from edgefer.edge.tools.report.history import Folder, Recording, Run
from edgefer.edge.tools.report.selection import Selection
from edgefer.edge.tools.report.tracks import total_seconds
from edgefer.edge.tools.report.wording import (
    Labels,
    count,
    duration,
    longest_first,
    made_by,
    percent,
    text,
    utc,
)

MAX_PHOTO_LABELS = 8


def recording_totals(run: Run, recording: Recording, labels: Labels) -> Iterator[str]:
    faces = recording.faces.values()
    seconds = total_seconds(face.labels for face in faces)
    times: Counter[int] = Counter()
    for face in faces:
        times.update(face.labels.counts())
    yield "<h3>Totals</h3>"
    if len(faces) > 1:
        yield "<p class=aside>The times of all faces are added up.</p>"
    yield from _label_table(
        labels,
        seconds,
        "<th>Time<th>Count",
        lambda label: f"<td>{duration(seconds[label])}<td>{times[label]:,}",
    )
    if reasons := total_seconds(face.reasons for face in faces):
        names = list(run.reasons)
        causes = (
            f"{text(names[own])} (<span class=amount>{duration(time)}</span>)"
            for own, time in longest_first(reasons)
        )
        yield f"<p class=aside>No label because {'; '.join(causes)}.</p>"
    yield from _trigger_table(run, recording)


def _trigger_table(run: Run, recording: Recording) -> Iterator[str]:
    rows = []
    for name, trigger in run.triggers.items():
        faces = recording.faces.values()
        if tracks := [face.triggers[trigger] for face in faces if trigger in face.triggers]:
            seconds = sum(total_seconds(tracks).values())
            times = sum(track.counts().total() for track in tracks)
            rows.append(f"<tr><td>{text(name)}<td>{duration(seconds)}<td>{times:,}<td>")
    if rows:
        yield "<table class='totals triggers'><thead><tr><th>Trigger<th>Time<th>Count<th><tbody>"
        yield from rows
        yield "</table>"


def _label_table(
    labels: Labels, amounts: Mapping[int, float], headings: str, cells: Callable[[int], str]
) -> Iterator[str]:
    whole = sum(amounts.values())
    yield f"<table class=totals><thead><tr><th>Expression<th>Share{headings}<th><tbody>"
    for label, amount in longest_first(amounts):
        yield f"<tr><td>{labels.tag(label)}<td>{percent(amount, whole)}{cells(label)}"
        yield f"<td>{labels.bar({label: amount}, whole)}"
    yield "</table>"


def folder_name(folder: Folder) -> str:
    return text(f"{folder.name or '.'}/")


def photo_section(folder: Folder, labels: Labels, max_photos: int) -> Iterator[str]:
    faces = folder.photo_labels()
    yield f"<h2>{folder_name(folder)}</h2><p class=aside>{_photo_facts([folder])}</p>"
    yield made_by([folder.origin.made_by])
    if faces:
        yield "<h3>Totals</h3>"
        yield from _label_table(labels, faces, "<th>Faces", lambda label: f"<td>{faces[label]:,}")
    part = f" <small>the first {max_photos:,}</small>" if len(folder.photos) > max_photos else ""
    yield f"<h3>Photos{part}</h3><ul class=photos>"
    for source, found in list(folder.photos.items())[:max_photos]:
        counts = Counter(found)
        tags = [
            labels.tag(label) + f" ({number})" * (number > 1)
            for label, number in counts.most_common(MAX_PHOTO_LABELS)
        ]
        if len(counts) > MAX_PHOTO_LABELS:
            tags.append(f"<small>and {count(len(counts) - len(tags), 'rarer label')}</small>")
        name = source[len(folder.name) + 1 :] if folder.name else source
        yield f"<li>{text(name)} <span>{' '.join(tags) or '<small>no face</small>'}</span>"
    yield "</ul>"


def _photo_facts(folders: Sequence[Folder]) -> str:
    photos = sum(len(folder.photos) for folder in folders)
    faces = sum(folder.photo_labels().total() for folder in folders)
    return f"{count(photos, 'photo')}, {count(faces, 'face')}"


class Summary:
    """One row of totals for each recording, each folder and each run over several folders.

    Args:
        anchors: The number of each section that the page has.
    """

    def __init__(self, run: Run, labels: Labels, anchors: Mapping[Recording | Folder, int]) -> None:
        self._run = run
        self._labels = labels
        self._anchors = anchors
        files = {own.origin.file for own in run.recordings} | {
            own.origin.file for own in run.folders
        }
        self._has_several_files = len(files) > 1

    def parts(self, selection: Selection) -> Iterator[str]:
        most = selection.limits.summary_rows
        recordings = self._run.recordings
        video_folders = [folder for folder in self._run.folders if len(folder.videos) > 1]
        photo_folders = [folder for folder in self._run.folders if folder.photos]
        yield "<section><h2>Totals for each</h2><ul class=summary>"
        yield from islice(self._whole_runs(), most)
        for folder in video_folders[:most]:
            name = f"{count(len(folder.videos), 'video')} in {folder_name(folder)}"
            yield self._video_row(
                name + self._file(folder.origin.file), list(folder.videos.values())
            )
        for recording in recordings[:most]:
            yield self._video_row(self._link(recording, text(recording.title)), [recording])
        if others := recordings[most:]:
            yield self._video_row(count(len(others), "more recording"), others)
        for folder in photo_folders[:most]:
            yield self._photo_row(self._link(folder, folder_name(folder)), [folder])
        if other_folders := photo_folders[most:]:
            yield self._photo_row(count(len(other_folders), "more folder"), other_folders)
        yield "</ul></section>"

    def _whole_runs(self) -> Iterator[str]:
        """Rows for each run that covers several folders."""
        by_run = defaultdict(list)
        for folder in self._run.folders:
            by_run[folder.origin].append(folder)
        for origin, folders in by_run.items():
            # Older run files do not mark where a run begins, but a repeated folder shows it.
            if len({folder.name for folder in folders}) < len(folders):
                continue
            if len(with_videos := [folder for folder in folders if folder.videos]) > 1:
                videos = [video for folder in with_videos for video in folder.videos.values()]
                yield self._video_row(f"All videos of {text(origin.file)}", videos)
            if len(with_photos := [folder for folder in folders if folder.photos]) > 1:
                yield self._photo_row(f"All photos of {text(origin.file)}", with_photos)

    def _file(self, file: Path) -> str:
        return f" <small>{text(file)}</small>" if self._has_several_files else ""

    def _link(self, part: Recording | Folder, name: str) -> str:
        if part in self._anchors:
            name = f"<a href=#part{self._anchors[part]}>{name}</a>"
        return name + self._file(part.origin.file)

    def _video_row(self, name: str, recordings: Sequence[Recording]) -> str:
        faces = [face for recording in recordings for face in recording.faces.values()]
        length_s = sum(recording.end_s - recording.start_s for recording in recordings)
        facts = f"{duration(length_s)}, {count(len(faces), 'face')}"
        if len(recordings) == 1 and recordings[0].clock:
            facts += f", from {utc(recordings[0].clock[0][1])}"
        return self._row(name, facts, total_seconds(face.labels for face in faces))

    def _photo_row(self, name: str, folders: Sequence[Folder]) -> str:
        faces: Counter[int] = Counter()
        for folder in folders:
            faces.update(folder.photo_labels())
        return self._row(name, _photo_facts(folders), faces)

    def _row(self, name: str, facts: str, amounts: Mapping[int, float]) -> str:
        shares = self._labels.bar(amounts) + self._labels.shares(amounts)
        return f"<li><div>{name}<p class=aside>{facts}</p></div><div>{shares}</div>"
