"""From samples to the features of their faces: in parallel, and cached between runs."""

import contextlib
import io
import threading
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS, DEFAULT_MAX_FACES
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import LANDMARK_COUNT
from edgefer.edge.faces.choices import EMBEDDED, build_finder, split_choice
from edgefer.edge.faces.finder import FaceFinder
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.model import Model
from edgefer.edge.pipeline.classify import NO_FACE
from edgefer.edge.pipeline.subject import SubjectGatherer
from edgefer.edge.sources.opening import files_behind, open_clip
from edgefer.export import cache
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.end_pictures import end_pictures
from edgefer.export.progress import in_parallel


@dataclass(frozen=True)
class Example:
    """A sample's face: its features in each frame, or the problem that leaves it without any.

    Attributes:
        pictured_ends: Where `features` come from a dataset's own landmark files, the landmarks
            that the front end finds in the pictures of the first and last frames, if it has them.
    """

    sample: Sample
    features: Array
    times_s: Array
    problem: str | None = None
    pictured_ends: Points | None = None


def labels_and_groups(examples: Sequence[Example]) -> tuple[Array, Array, Array]:
    """The label names, each example's label number, and the group that it is split by."""
    names, labels = np.unique([example.sample.label for example in examples], return_inverse=True)
    return names, labels, np.array([e.sample.subject or str(e.sample.path) for e in examples])


class Encoder(Protocol):
    """The part of a model that turns pixels into features, as its artifact describes it."""

    artifact: Artifact
    reads_colour: bool
    keeps_pictures: bool
    """Its summaries show the face, so they are never written to the cache."""

    def describe(self, face: SeenFace) -> Array: ...

    def summarize(self, features: Array, times_s: Array) -> Array: ...


class Extractor:
    """Gathers faces exactly as `classify` does.

    The features are the landmarks, which all geometry recipes share, unless there is an `encoder`.
    """

    def __init__(
        self, detector: str = EMBEDDED, landmarker: str = EMBEDDED, encoder: Encoder | None = None
    ) -> None:
        self._choices = detector, landmarker
        self._encoder = encoder
        self._per_thread = threading.local()
        files = [file for choice in self._choices if (file := split_choice(choice)[1])]
        self._cache_key = (
            self._choices,
            _file_stamps(files),
            encoder and encoder.artifact.digest(),
            # A recipe's encoder always runs in int8, but a model may run on any engine.
            isinstance(encoder, Model) and encoder.engine,
        )

    def extract(self, samples: Sequence[Sample]) -> list[Example]:
        examples = in_parallel(self._example, samples, "Finding faces")
        cache.prune()
        return examples

    def _finder(self) -> FaceFinder:
        if not hasattr(self._per_thread, "finder"):
            self._per_thread.finder = build_finder(Engine(), DEFAULT_MAX_FACES, *self._choices)
        finder: FaceFinder = self._per_thread.finder
        return finder

    def _example(self, sample: Sample) -> Example:
        try:
            if sample.landmark_files:
                features, times_s = _read_landmark_files(sample.landmark_files)
                return Example(sample, features, times_s, None, self._pictured_ends(sample))
            if sample.pixels is not None:  # Computing these is quicker than reading them back.
                features, times_s = self._gather([Frame(sample.pixels, "", 0, 0.0)], sample)
            elif self._encoder and self._encoder.keeps_pictures:
                features, times_s = self._from_file(sample)
            else:
                features, times_s = self._cached(sample)
        except SourceError as error:
            return Example(sample, np.empty(0), np.empty(0), str(error))
        problem = None if len(times_s) else f"{sample.path}: {NO_FACE}"
        return Example(sample, features, times_s, problem)

    def _pictured_ends(self, sample: Sample) -> Points | None:
        found = [self._example(Sample(path, sample.label)) for path in end_pictures(sample)]
        if not found or any(example.problem for example in found):
            return None
        return np.concatenate([example.features for example in found])

    def _cached(self, sample: Sample) -> tuple[Array, Array]:
        stamps = _file_stamps(files_behind(str(sample.path)))
        entry = cache.entry_path("faces", self._cache_key, sample.cropped, stamps)
        with contextlib.suppress(OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
            stored = np.load(io.BytesIO(entry.read_bytes()))
            return stored["features"], stored["times_s"]
        features, times_s = self._from_file(sample)
        np.savez(content := io.BytesIO(), features=features, times_s=times_s)
        cache.store(entry, content.getvalue())
        return features, times_s

    def _from_file(self, sample: Sample) -> tuple[Array, Array]:
        with open_clip(sample.path, reads_ahead=False) as frames:
            return self._gather(frames, sample)

    def _gather(self, frames: Iterable[Frame], sample: Sample) -> tuple[Array, Array]:
        describe = self._encoder.describe if self._encoder else lambda face: face.landmarks
        colour = self._encoder is not None and self._encoder.reads_colour
        gatherer = SubjectGatherer(self._finder(), describe, cropped=sample.cropped, colour=colour)
        for frame in frames:
            gatherer.add(frame)
        features, times_s, _ = gatherer.subject() or (np.empty(0), np.empty(0), None)
        if self._encoder and len(times_s):
            features = self._encoder.summarize(features, times_s)
        return features, times_s


def _file_stamps(paths: list[Path]) -> list[object]:
    """Each file's path, size and modification time."""
    try:
        return [(str(p.resolve()), (status := p.stat()).st_size, status.st_mtime_ns) for p in paths]
    except OSError as error:
        raise SourceError(f"cannot read {error.filename}: {error.strerror}") from error


def _read_landmark_files(paths: Sequence[Path]) -> tuple[Array, Array]:
    frames = []
    for path in paths:
        try:
            points = np.array(path.read_bytes().split(), np.float32).reshape(LANDMARK_COUNT, 2)
        except (OSError, ValueError) as error:
            raise SourceError(f"{path} does not hold 68 points") from error
        if not np.isfinite(points).all() or not np.ptp(points[27:], axis=0).all():
            raise SourceError(f"{path} does not hold the points of a face")
        frames.append(points)
    return np.stack(frames), np.arange(len(frames)) / ASSUMED_FPS
