"""`edgefer record`: the countdown and the takes."""

import itertools
import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import SourceError, UsageError
from edgefer.edge.core.failures import Failures
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.labels import NEUTRAL, canonical_label, plain_name
from edgefer.edge.outputs.storage import reporting_errors
from edgefer.edge.outputs.video import VideoFile
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.source import Source

log = logging.getLogger(__name__)

REST_SHARE = 0.2
"""The part of a clip before the cue: sequence models read the change from a face at rest."""
MIN_FACE_SHARE = 0.5
MAX_GAP_S = 1.0


class Recorder:
    def __init__(self, folder: Path, label: str, subject: str, config: Path | None) -> None:
        self._label = canonical_label(label)
        subject = plain_name(subject)
        for option, name in (("--label", self._label), ("--subject", subject)):
            if not name or name[0] == "." or {"/", "\\"} & set(name) or not name.isprintable():
                raise UsageError(f"{option} must be a name that a folder can have, not {name!r}")
        self._folder = folder / self._label / subject
        self._recognizer = Recognizer(max_faces=1, config=config)

    def record(
        self,
        source: Source,
        clips: int,
        seconds: float,
        countdown: int,
        on_saved: Callable[[Path], None],
    ) -> int:
        """Record the clips, and call `on_saved` with each one's path. Returns the exit status."""
        next(source)  # A camera that fails should do so before the folder is made.
        with reporting_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        failures = Failures()
        # Hidden until it is whole, so that a killed run leaves no cut clip in the dataset.
        draft = self._folder / f".{os.getpid()}.mp4"
        for take in range(1, clips + 1):
            for remaining in range(countdown, 0, -1):
                log.info("clip %d of %d: rest your face... %d", take, clips, remaining)
                for _ in _frames_for(source, 1.0):
                    pass
            try:
                self._take(source, seconds, draft)
                with interrupts.held():
                    on_saved(draft.rename(self._free_name()))
            except SourceError as error:
                failures.report(f"clip {take} was not kept: {error}")
            finally:
                draft.unlink(missing_ok=True)
        return failures.exit_status

    def _take(self, source: Source, seconds: float, path: Path) -> None:
        frames = _frames_for(source, seconds)
        first = previous = next(frames)
        video = VideoFile(path, source.fps, first.image)
        has_face = []
        cued = False
        try:
            for frame in itertools.chain([first], frames):
                if frame.time_s - previous.time_s > MAX_GAP_S + 1 / source.fps:
                    raise SourceError("the camera stalled")
                if not cued and frame.time_s - first.time_s >= REST_SHARE * seconds:
                    cue = "stay at rest" if self._label == NEUTRAL else f"now show {self._label}"
                    log.info("%s", cue)
                    cued = True
                video.write(frame.image, frame.time_s)
                has_face.append(bool(self._recognizer.process(frame).faces))
                previous = frame
        finally:
            video.close()
        if sum(has_face) < MIN_FACE_SHARE * len(has_face):
            raise SourceError("no face was in view", hint="aim the camera, or try --rotate")

    def _free_name(self) -> Path:
        names = (self._folder / f"{number:03}.mp4" for number in itertools.count(1))
        return next(name for name in names if not name.exists())


def _frames_for(source: Source, seconds: float) -> Iterator[Frame]:
    first = next(source)
    yield first
    for frame in source:
        yield frame
        if frame.time_s - first.time_s >= seconds:
            return
