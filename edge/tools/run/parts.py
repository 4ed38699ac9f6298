"""A run's sources, cut into parts that can be recognized separately and written later."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.picture import ArrayPicture
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.output import Output
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.opening import open_source
from edgefer.edge.sources.photos import PhotoSource, is_photo
from edgefer.edge.sources.source import Source, View
from edgefer.edge.sources.study import Study, local_path
from edgefer.edge.tools.run.loop import process_source

PHOTOS_IN_A_PART = 200
"""Fewer photos than this take less time than starting a worker process does."""
_NO_PICTURE = ArrayPicture(np.zeros((1, 1), np.uint8))
_NO_LANDMARKS = np.empty((0, 2), np.float32)


@dataclass(frozen=True)
class Part:
    """One source, or some photos of a folder or a label CSV.

    Attributes:
        first_number: The frame number of the first of `photos`.
        landmarks: Keep the landmarks in the results. Otherwise they never reach the disk.
    """

    name: str
    view: View
    cropped: bool
    landmarks: bool
    photos: tuple[Path, ...] = ()
    first_number: int = 0

    @property
    def files(self) -> list[Path]:
        return list(self.photos) or [local_path(self.name)]

    def open(self, on_bad_photo: Callable[[SourceError], None] | None) -> Source:
        if not self.photos:
            return open_source(self.name, self.view, on_bad_photo=on_bad_photo)
        return PhotoSource(
            self.name,
            list(self.photos),
            self.view,
            on_bad_photo=on_bad_photo,
            first_number=self.first_number,
        )

    def results(self, recognizer: Recognizer, *, reads_ahead: bool) -> Iterator[object]:
        """Recognize the part, and yield its sources, results and errors for `replay`."""
        part = replace(self, view=replace(self.view, reads_ahead=reads_ahead))
        recorder = _Recorder(self.landmarks)
        try:
            with part.open(recorder.items.append) as source:
                for _ in process_source(source, recognizer, recorder, cropped=self.cropped):
                    yield from recorder.items
                    recorder.items.clear()
        except SourceError as error:
            recorder.items.append(error)
        yield from recorder.items


def parts_of(study: Study, view: View, *, cropped: bool, landmarks: bool) -> list[Part]:
    parts = []
    for name, sources in study.members:
        whole = Part(name, view, cropped, landmarks)
        if sources == [name]:
            parts.append(whole)
            continue
        photo_count = 0
        for names in in_parts(sources):
            if is_photo(Path(names[0])):
                photos = tuple(map(Path, names))
                parts.append(replace(whole, photos=photos, first_number=photo_count))
                photo_count += len(photos)
            else:
                parts.append(replace(whole, name=names[0]))
    return parts


def in_parts(sources: list[str]) -> Iterator[tuple[str, ...]]:
    """Adjacent photos in groups of up to `PHOTOS_IN_A_PART`, and each other source alone."""
    for are_photos, group in itertools.groupby(sources, lambda name: is_photo(Path(name))):
        while part := tuple(itertools.islice(group, PHOTOS_IN_A_PART if are_photos else 1)):
            yield part


class _FinishedSource(Source):
    """What outputs need to know of a source that has already been read."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self.fps = source.fps
        self.length = source.length

    def __next__(self) -> Frame:
        raise StopIteration

    def close(self) -> None:
        """It holds nothing."""


class _FinishedFrame(NamedTuple):
    result: Result
    is_photo: bool


class _Recorder(Output):
    """Collects what an output would be given, without the pictures."""

    def __init__(self, landmarks: bool) -> None:
        self.items: list[object] = []
        self._landmarks = landmarks

    def begin(self, source: Source) -> None:
        self.items.append(_FinishedSource(source))

    def write(self, frame: Frame, result: Result) -> None:
        if not self._landmarks:
            faces = [replace(face, landmarks=_NO_LANDMARKS) for face in result.faces]
            result = replace(result, faces=faces)
        self.items.append(_FinishedFrame(result, frame.is_photo))

    def close(self) -> None:
        """It holds nothing."""


def replay(items: Iterator[Any], output: Output, on_error: Callable[[SourceError], None]) -> None:
    """Write the results of one part to an output that reads no pixels."""
    for item in items:
        if isinstance(item, SourceError):
            on_error(item)
        elif isinstance(item, Source):
            with interrupts.held():
                output.begin(item)
        else:
            at = item.result.moment
            frame = Frame(_NO_PICTURE, at.source, at.frame, at.time_s, item.is_photo)
            with interrupts.held():
                output.write(frame, item.result)
