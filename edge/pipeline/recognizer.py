"""The pipeline for one stream of frames: track, describe, score, steady."""

import math
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.arrays import Array, Image, Points
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import ASSUMED_FPS, DEFAULT_MAX_FACES
from edgefer.edge.core.results import Face, Result, Stretch
from edgefer.edge.engines.choice import choose_engine
from edgefer.edge.faces.choices import EMBEDDED, build_finder, check_landmarker
from edgefer.edge.faces.crop import to_grey
from edgefer.edge.faces.tracker import Tracker
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.model import Follower
from edgefer.edge.pipeline.smoothing import Smoother
from edgefer.edge.sources.photos import as_image, read_photo

_FaceState: TypeAlias = tuple[dict[str, Any], Follower, Smoother]


class Recognizer:
    """Names the expressions of the faces in frames and photos.

    One instance follows one stream, from one thread. Where `threads`, `engine` and `precision` are
    not given, they come from `edgefer bench --tune`, or else from the board's profile.

    Args:
        model: `default`, `geometry` or the path of an `.efm` file.
        threads: Threads for each network. The embedded ones are too small to gain from more.
        max_faces: No new face is taken up while this many are in view.
        detector: `embedded`, `dlib`, `haar[:FILE]` or `yunet:FILE`.
        landmarker: `embedded`, `dlib:FILE` or `facemesh:FILE`.
        engine: `onnx` or `litert`.
        precision: `float` or `int8`.
        config: The settings file beside which `edgefer bench --tune` saved its result.
        for_timing: Accept an untrained model, and classify clips without movement too.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Artifact = "default",
        threads: int | None = None,
        *,
        max_faces: int = DEFAULT_MAX_FACES,
        detector: str = EMBEDDED,
        landmarker: str = EMBEDDED,
        engine: str | None = None,
        precision: str | None = None,
        config: str | os.PathLike[str] | None = None,
        for_timing: bool = False,
    ) -> None:
        self.engine = choose_engine(engine, precision, threads, Path(config) if config else None)
        artifact = model if isinstance(model, Artifact) else load_artifact(model)
        self.model = load_model(artifact, self.engine, for_timing=for_timing)
        # The rounding of int8 is as large as a faint expression, to a model that reads landmarks.
        is_exacting = self.model.needs_movement or not self.model.reads_pixels
        for_faces = replace(self.engine, precision="float") if is_exacting else self.engine
        self.finder = build_finder(for_faces, max_faces, detector, landmarker)
        check_landmarker(artifact, self.finder.landmarker.kind)
        self.reset()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.model.labels)

    @property
    def reads_colour(self) -> bool:
        """False where a grey frame gives the same result."""
        return self.model.reads_colour or self.finder.landmarker.reads_colour

    def reset(self) -> None:
        """Forget all faces, before another video; ids start from 1 again."""
        self._tracker = Tracker(self.finder)
        self._states: dict[int, _FaceState] = {}
        self._time_s = 0.0
        self._clock_s = time.perf_counter()

    def process(self, frame: Image | Frame, time_s: float | None = None) -> Result:
        """Track the faces into the stream's next frame, and give their steadied expressions.

        Args:
            frame: A BGR or grey array, or a `Frame`, which brings its own time.
            time_s: When the frame was taken, in seconds from any start. Without it, frames are
                timed by their arrival, and taken to be at least 1/30 s apart.
        """
        started = time.perf_counter()
        if isinstance(frame, Frame):
            if frame.is_photo:
                return self.process_photo(frame.image)
            return self.process(frame.image, frame.time_s if time_s is None else time_s)
        if time_s is None:
            time_s = self._time_s + max(started - self._clock_s, 1 / ASSUMED_FPS)
        elif not math.isfinite(time_s):
            raise UsageError(f"time_s must be a finite number of seconds, not {time_s}")
        self._time_s, self._clock_s = time_s, started
        image, faces = as_image(frame), []
        if not self.reads_colour and self._tracker.reads_most_of(image, time_s):
            image = to_grey(image)
        for track in self._tracker.update(image, time_s):
            if track.id not in self._states:
                self._states = {t.id: self._state_for(t.id) for t in self._tracker.tracks}
            memory, follower, smoother = self._states[track.id]
            seen = track.sighting.seen(image, memory, time_s)
            scores = smoother.update(follower.update(self.model.describe(seen), time_s), time_s)
            faces.append(self._face(track.id, image, seen.landmarks, scores, follower.stretch))
        return Result(faces, 1000 * (time.perf_counter() - started))

    def process_photo(
        self, photo: Image | str | os.PathLike[str], *, cropped: bool = False
    ) -> Result:
        """The faces in one photo, largest first. Nothing is remembered.

        Args:
            photo: A BGR or grey array, or the path of a picture.
            cropped: The photo already is one tight face.
        """
        image = read_photo(photo) if isinstance(photo, str | os.PathLike) else as_image(photo)
        started, faces = time.perf_counter(), []
        for number, sighting in enumerate(self.finder.in_photo(image, cropped=cropped), 1):
            scores = self.model.score_photo(self.model.describe(sighting.seen(image, {})))
            faces.append(self._face(number, image, sighting.landmarks, scores))
        return Result(faces, 1000 * (time.perf_counter() - started))

    def _state_for(self, face_id: int) -> _FaceState:
        return self._states.get(face_id) or ({}, self.model.follow(), Smoother())

    def _face(
        self,
        face_id: int,
        image: Image,
        landmarks: Points,
        scores: Array | None,
        stretch: Stretch | None = None,
    ) -> Face:
        label, named = self.model.name_scores(scores)
        xs, ys = landmarks.T.tolist()
        left, top = max(round(min(xs)), 0), max(round(min(ys)), 0)
        right, bottom = min(round(max(xs)), image.shape[1]), min(round(max(ys)), image.shape[0])
        box = (left, top, max(right - left, 0), max(bottom - top, 0))
        return Face(
            face_id, box, label, 0.0 if label is None else named[label], named, landmarks, stretch
        )
