"""The pipeline for one stream of frames: track, read signals, score, smooth."""

import logging
import os
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from edgefer.edge.artifact import Artifact, load_artifact
from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.limits import DEFAULT_MAX_FACES
from edgefer.edge.core.results import Face, Moment, Result, Stretch
from edgefer.edge.core.version import VERSION
from edgefer.edge.engines.choice import choose_engine
from edgefer.edge.faces.choices import EMBEDDED, build_finder, check_landmarker, landmarker_for
from edgefer.edge.faces.finder import Sighting
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.faces.track import Track
from edgefer.edge.faces.tracker import Tracker
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.model import Follower, Model
from edgefer.edge.pipeline.clock import FrameClock
from edgefer.edge.pipeline.smoothing import Smoother
from edgefer.edge.signals.actions import actions_of
from edgefer.edge.signals.observer import FaceObserver
from edgefer.edge.sources.photos import Photo, as_photo

log = logging.getLogger(__name__)

UPSIDE_DOWN_DEGREES = 135
UPSIDE_DOWN_FOR_S = 1.0


@dataclass
class _FaceState:
    """All that is kept about one face, for as long as the tracker keeps its id."""

    follower: Follower
    upright_s: float
    observer: FaceObserver = field(default_factory=FaceObserver)
    smoother: Smoother = field(default_factory=Smoother)


class Recognizer:
    """Names the expressions of the faces in frames and photos.

    One instance follows one stream, from one thread. Where `threads`, `engine` and `precision` are
    not given, they come from `edgefer bench --tune`, or else from the board's profile.

    Args:
        model: `default`, `geometry` or the path of an `.efm` file.
        threads: Threads for each network. The embedded ones are too small to gain from more.
        actions: Give each face its `actions` too.
        raw: Give each frame's own scores, without smoothing. The label is the highest of them.
        max_faces: The most faces to track at once. Further ones are ignored.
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
        actions: bool = False,
        raw: bool = False,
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
        # int8 moves the landmarks as much as a faint expression does, so a model that reads them
        # gets them in float.
        reads_landmarks = self.model.needs_movement or not self.model.reads_pixels
        for_faces = replace(self.engine, precision="float") if reads_landmarks else self.engine
        self.finder = build_finder(
            for_faces, max_faces, detector, landmarker_for(artifact, landmarker)
        )
        check_landmarker(artifact, self.finder.landmarker.kind)
        self.reads_actions = actions
        self._is_raw = raw
        self.options: dict[str, Any] = {
            "threads": self.engine.threads,
            "actions": actions,
            "raw": raw,
            "max_faces": max_faces,
            "detector": detector,
            "landmarker": landmarker,
            "engine": self.engine.name,
            "precision": self.engine.precision,
            "for_timing": for_timing,
        }
        self._has_hinted = False
        self.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the same model and settings, and has seen no faces."""
        return _rebuilt, (self.model.artifact, self.options)

    @cached_property
    def made_by(self) -> dict[str, str]:
        """The version, model, engine and precision behind the results."""
        artifact = self.model.artifact
        model = {"model": Path(artifact.name).name, "model_digest": artifact.digest()[:12]}
        return {"version": VERSION, **model, **self.runs_on}

    @property
    def runs_on(self) -> dict[str, str]:
        """The engine and precision that the model's networks really use."""
        artifact = self.model.artifact
        # A network that the artifact lacks in the wanted form runs in the nearest one that it has.
        networks = [member.partition(".")[0] for member in artifact.networks]
        used = [self.engine.nearest(artifact, network) for network in networks]
        # A model without networks reads landmarks, which are found in float.
        used = used or [replace(self.engine, precision="float")]
        return {
            "engine": "+".join(sorted({each.name for each in used})),
            "precision": "+".join(sorted({each.precision for each in used})),
        }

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
        self._clock = FrameClock()

    def interrupt(self) -> None:
        """Forget all faces after an outage of the source; ids go on counting."""
        self._tracker.forget_faces()
        self._states = {}

    def use_model(self, model: Model) -> None:
        """Go on with another loaded model. The faces are forgotten, as after an outage."""
        if model is not self.model:
            self.model = model
            self.interrupt()
            # The cached `made_by` describes the model before.
            vars(self).pop("made_by", None)

    def turn_actions_on(self) -> None:
        """Give each face its `actions` from now on, in copies of this recognizer too."""
        self.reads_actions = self.options["actions"] = True

    def pixels_of(self, frame: Frame) -> Image:
        """The frame in grey, unless the model or the landmarker reads colour."""
        return frame.image if self.reads_colour else frame.grey

    def process(self, frame: Image | Frame, time_s: float | None = None) -> Result:
        """Track the faces into the stream's next frame, and give their smoothed expressions.

        Args:
            frame: A BGR or grey array, or a `Frame`, which brings its own time.
            time_s: When the frame was taken, in seconds from any start. Without it, frames are
                timed by their arrival, and taken to be at least 1/30 s apart.
        """
        started = time.perf_counter()
        if not isinstance(frame, Frame):
            frame = Frame(frame, number=self._clock.frame_count)
        if frame.is_photo:
            return self.process_photo(frame)
        if time_s is None and frame.is_timed:
            time_s = frame.time_s
        time_s = self._clock.advance(time_s, arrival_s=started)
        image = self.pixels_of(frame)
        faces = [
            self._follow(track, image, time_s) for track in self._tracker.update(image, time_s)
        ]
        if len(self._states) > len(self._tracker.tracks):
            self._states = {track.id: self._states[track.id] for track in self._tracker.tracks}
        moment = Moment(frame.source, frame.number, time_s, frame.timestamp)
        return Result(faces, 1000 * (time.perf_counter() - started), moment)

    def process_photo(self, photo: Photo, *, cropped: bool = False) -> Result:
        """The faces in one photo, largest first. Nothing is remembered.

        Args:
            photo: A path, a file's bytes, a binary file, a Pillow image, or a BGR or grey array.
            cropped: The photo already is one tight face.
        """
        frame = as_photo(photo)
        image = self.pixels_of(frame)
        started = time.perf_counter()
        faces = []
        for number, sighting in enumerate(self.finder.in_photo(image, cropped=cropped), 1):
            seen = FaceObserver().observe(image, sighting)
            scores = None if seen.reason else self.model.score_photo(self.model.describe(seen))
            faces.append(self._face(number, sighting, seen, scores))
        moment = Moment.of(frame if frame.is_timed else frame.retimed(0.0))
        return Result(faces, 1000 * (time.perf_counter() - started), moment)

    def _follow(self, track: Track, image: Image, time_s: float) -> Face:
        state = self._states.get(track.id)
        if state is None:
            smoother = Smoother(lags=self.model.label_lags)
            state = _FaceState(self.model.follow(), upright_s=time_s, smoother=smoother)
            self._states[track.id] = state
        seen = state.observer.observe(image, track.sighting, time_s)
        self._hint_if_upside_down(state, track.sighting, time_s)
        # The model never sees a hidden face, so a passing hand leaves no trace in the scores.
        scores = None if seen.reason else self._score(state, seen, time_s)
        if scores is None:
            return self._face(track.id, track.sighting, seen, None)
        scores, label = (scores, None) if self._is_raw else state.smoother.update(scores, time_s)
        return self._face(track.id, track.sighting, seen, scores, label, state.follower.stretch)

    def _score(self, state: _FaceState, seen: SeenFace, time_s: float) -> Array | None:
        features = self.model.describe(seen)
        if self._is_raw and not self.model.needs_movement:
            return self.model.score_photo(features)
        return state.follower.update(features, time_s)

    def _hint_if_upside_down(self, state: _FaceState, sighting: Sighting, time_s: float) -> None:
        if abs(sighting.box.roll_degrees) < UPSIDE_DOWN_DEGREES:
            state.upright_s = time_s
        elif time_s - state.upright_s >= UPSIDE_DOWN_FOR_S and not self._has_hinted:
            self._has_hinted = True
            log.warning("a face is upside down; if the camera is, use --rotate 180")

    def _face(
        self,
        face_id: int,
        sighting: Sighting,
        seen: SeenFace,
        scores: Array | None,
        label_index: int | None = None,
        stretch: Stretch | None = None,
    ) -> Face:
        label, named = self.model.name_scores(scores)
        if label_index is not None:
            label = self.model.labels[label_index]
        return Face(
            id=face_id,
            box=_extent(seen),
            label=label,
            confidence=0.0 if label is None else named[label],
            scores=named,
            landmarks=seen.landmarks,
            stretch=stretch,
            signals=dict(seen.signals),
            actions=actions_of(sighting.attributes) if self.reads_actions else None,
            reason=(seen.reason or self.model.undecided) if label is None else None,
        )


def _rebuilt(artifact: Artifact, options: dict[str, Any]) -> Recognizer:
    return Recognizer(artifact, **options)


def _extent(face: SeenFace) -> tuple[int, int, int, int]:
    """x, y, width and height of the landmarks, cut to the frame."""
    xs, ys = face.landmarks.T.tolist()
    height, width = face.image.shape[:2]
    left, right = max(round(min(xs)), 0), min(round(max(xs)), width)
    top, bottom = max(round(min(ys)), 0), min(round(max(ys)), height)
    return left, top, max(right - left, 0), max(bottom - top, 0)
