"""`edgefer record`: the countdown and the takes."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

import click

from edgefer.edge.cli.messages import tell
from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import OutputError, SourceError, UsageError
from edgefer.edge.core.failures import Failures
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.labels import NEUTRAL, canonical_label, plain_name
from edgefer.edge.core.text import printable
from edgefer.edge.outputs.video import VideoFile
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.source import Source

REST_SHARE = 0.2
"""The part of a clip before the cue: sequence models read the change from a face at rest."""
MIN_FACE_SHARE = 0.5
MAX_GAP_S = 1.0


class Recorder:
    def __init__(self, folder: Path, label: str, subject: str, config: Path | None) -> None:
        self._label, subject = canonical_label(label), plain_name(subject)
        for option, name in (("--label", self._label), ("--subject", subject)):
            if not name or name[0] == "." or {"/", "\\"} & set(name) or not name.isprintable():
                raise UsageError(f"{option} must be a name that a folder can have, not {name!r}")
        self._folder = folder / self._label / subject
        self._recognizer = Recognizer(max_faces=1, config=config)

    def record(self, source: Source, clips: int, seconds: float, countdown: int) -> int:
        """Returns the exit status."""
        next(source)  # a camera that fails leaves no folder behind
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"cannot write {self._folder}: {error.strerror}") from error
        failures = Failures()
        # Hidden until it is whole, so that a killed run leaves no cut clip in the dataset.
        draft = self._folder / f".{os.getpid()}.mp4"
        for take in range(1, clips + 1):
            for remaining in range(countdown, 0, -1):
                tell(f"clip {take} of {clips}: rest your face... {remaining}")
                for _ in _frames_for(source, 1.0):
                    pass
            try:
                self._take(source, seconds, draft)
                with interrupts.held():
                    click.echo(printable(str(draft.rename(self._free_name()))))
            except SourceError as error:
                failures.report(f"clip {take} was not kept: {error}")
            finally:
                draft.unlink(missing_ok=True)
        return failures.exit_status

    def _take(self, source: Source, seconds: float, path: Path) -> None:
        frames = _frames_for(source, seconds)
        first = previous = next(frames)
        video, seen, cued = VideoFile(path, source.fps, first.image), [], False
        try:
            for frame in itertools.chain([first], frames):
                if frame.time_s - previous.time_s > MAX_GAP_S + 1 / source.fps:
                    raise SourceError("the camera stalled")
                if not cued and frame.time_s - first.time_s >= REST_SHARE * seconds:
                    tell("stay at rest" if self._label == NEUTRAL else f"now show {self._label}")
                    cued = True
                video.write_live(frame.image, frame.time_s)
                seen.append(bool(self._recognizer.process(frame).faces))
                previous = frame
        finally:
            video.close()
        if sum(seen) < MIN_FACE_SHARE * len(seen):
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
