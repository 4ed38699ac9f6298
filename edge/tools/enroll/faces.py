"""The faces in an enrolment folder: a folder for each label, of photos or recordings."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.errors import DatasetError, SourceError
from edgefer.edge.core.labels import canonical_label
from edgefer.edge.faces.finder import FaceFinder
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.photo.base import shown_frames
from edgefer.edge.pipeline.classify import NO_FACE
from edgefer.edge.pipeline.subject import SubjectGatherer
from edgefer.edge.sources.folders import files_under, inner_folders
from edgefer.edge.sources.opening import open_clip
from edgefer.edge.sources.photos import PhotoSource, is_photo
from edgefer.edge.sources.source import View
from edgefer.edge.sources.video import is_video

log = logging.getLogger(__name__)

FRAMES_PER_RECORDING = 6
MAX_LABELS = 100


def read_faces(
    folder: Path, finder: FaceFinder, cut: Callable[[SeenFace], Image], *, cropped: bool
) -> dict[str, Array]:
    """A file that does not show exactly one face is named in the log, and left out."""
    faces = {}
    for label, paths in _files_by_label(folder).items():
        found = [*_in_photos(paths, finder, cut, cropped), *_in_recordings(paths, finder, cut)]
        if not found:
            raise DatasetError(
                f"no photo or recording of {label} shows one face", hint="take new ones"
            )
        faces[label] = np.stack(found)
    return faces


def _files_by_label(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = defaultdict(list)
    for inner in inner_folders(folder) if folder.is_dir() else ():
        files[canonical_label(inner.name)] += files_under(inner, 2)
    if not files or "" in files:
        raise DatasetError(
            f"{folder} must be a folder with a folder for each label, such as {folder / 'wink'}"
        )
    if len(files) > MAX_LABELS:
        raise DatasetError(f"{folder} has {len(files)} labels", hint=f"the limit is {MAX_LABELS}")
    labelled = {path for paths in files.values() for path in paths}
    for path in files_under(folder, 3):
        is_media = is_photo(path) or is_video(path)
        if is_media != (path in labelled):
            _leave_out(f"{path}: it is {'in no label folder' if is_media else 'no photo or video'}")
    return files


def _leave_out(problem: object) -> None:
    log.warning("left out %s", problem)


def _problem(path: object, count: int) -> str:
    return f"{path}: {f'it shows {count} faces' if count else NO_FACE}"


def _in_photos(
    paths: list[Path], finder: FaceFinder, cut: Callable[[SeenFace], Image], cropped: bool
) -> Iterator[Image]:
    with PhotoSource("", list(filter(is_photo, paths)), View(), on_bad_photo=_leave_out) as photos:
        for photo in photos:
            if len(sightings := finder.in_photo(photo.grey, cropped=cropped)) == 1:
                yield cut(sightings[0].seen(photo.grey, {}))
            else:
                _leave_out(_problem(photo.source, len(sightings)))


def _in_recordings(
    paths: list[Path], finder: FaceFinder, cut: Callable[[SeenFace], Image]
) -> Iterator[Image]:
    for path in filter(is_video, paths):
        gatherer = SubjectGatherer(finder, cut)
        try:
            with open_clip(path) as frames:
                for frame in frames:
                    gatherer.add(frame)
        except SourceError as error:
            _leave_out(error)
            continue
        if (subject := gatherer.subject()) and gatherer.staying_count == 1:
            yield from subject.features[shown_frames(subject.features, FRAMES_PER_RECORDING)]
        else:
            _leave_out(_problem(path, gatherer.staying_count))
