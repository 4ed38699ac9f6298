"""`edgefer run`: the loop from sources through the recognizer to the outputs."""

import itertools
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from functools import partial

from edgefer.edge.cli.messages import tell
from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import SourceError, UsageError
from edgefer.edge.core.failures import Failures
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Moment, Result
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.pipeline.events import is_interrupted
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.ahead import started_ahead
from edgefer.edge.sources.cameras.discovery import open_camera
from edgefer.edge.sources.opening import DEMO_CLIP, open_source
from edgefer.edge.sources.source import Source, View
from edgefer.edge.sources.video import open_video
from edgefer.edge.tools.run.outputs import RunOutputs
from edgefer.edge.tools.run.settings import RunSettings


class Run:
    def __init__(self, settings: RunSettings) -> None:
        self._settings = settings
        self._recognizer = Recognizer(
            settings.model,
            settings.threads,
            max_faces=settings.max_faces,
            detector=settings.detector,
            landmarker=settings.landmarker,
            engine=settings.engine,
            precision=settings.precision,
            config=settings.config,
        )
        self._failures = Failures()
        self._outputs = RunOutputs(settings, self._recognizer.labels, self._failures.report)
        self._view = View(
            settings.size,
            settings.fps,
            settings.rotate,
            settings.flip,
        )
        self._source: Source | None = None

    def execute(self) -> int:
        """Returns the exit status."""
        frames = self._frames()
        try:
            self._outputs.connect()
            for frame, result in itertools.islice(frames, self._settings.frames):
                with interrupts.held():
                    self._outputs.write(frame, result)
        except interrupts.Interrupted:
            # A camera has no other end, but an interrupted file is unfinished work.
            if self._settings.sources and not (self._source and self._source.is_live):
                raise
        finally:
            with interrupts.held():
                frames.close()
                self._outputs.close()
        if (source := self._source) and (source.dropped or source.reconnects):
            tell(
                f"{source.name}: {source.dropped} frames dropped, {source.reconnects} reconnections"
            )
        return self._failures.exit_status

    def _recognize(self, frame: Frame) -> tuple[Frame, Result]:
        if self._settings.cropped:
            result = self._recognizer.process_photo(frame.image, cropped=True)
        else:
            result = self._recognizer.process(frame)
        return frame, replace(result, moment=Moment.of(frame))

    def _side_by_side(self, source: Source, first: Frame) -> int:
        """Photos have nothing to do with each other, and the embedded networks take any thread."""
        settings = self._settings
        is_embedded = settings.detector == settings.landmarker == EMBEDDED
        # Past the last of `--frames`, not even a bad photo is to be looked at.
        if not first.is_photo or not is_embedded or settings.frames:
            return 0
        return self._view.decoders if source.length != 1 else 0

    def _frames(self) -> Generator[tuple[Frame, Result], None, None]:
        names: Iterable[str] = self._settings.sources or [""]
        if self._settings.demo and self._settings.preview:  # it would end before the page is open
            names = itertools.takewhile(lambda _: not self._failures.count, itertools.repeat(""))
        for name in names:
            try:
                with self._open(name) as self._source:
                    yield from self._frames_of(self._source)
            except SourceError as error:
                self._failures.report(error)

    def _open(self, name: str) -> Source:
        if self._settings.camera is not None:
            return open_camera(self._settings.camera, self._view)
        if self._settings.demo:
            return open_video(DEMO_CLIP, "demo", self._view)
        return open_source(name, self._view, on_bad_photo=self._failures.report)

    def _frames_of(self, source: Source) -> Iterator[tuple[Frame, Result]]:
        first = next(source, None)
        if first is None:
            return
        if self._settings.cropped and not first.is_photo:
            raise UsageError(f"--cropped is for photos, and {source.name} is not one")
        self._recognizer.reset()
        with interrupts.held():
            self._outputs.begin(source)
        is_watched = self._outputs.shows_view or self._settings.preview
        started_s = time.monotonic()
        jobs = (partial(self._recognize, frame) for frame in itertools.chain([first], source))
        for job in started_ahead(jobs, self._side_by_side(source, first)):
            frame, result = job()
            if self._settings.demo and is_watched:
                time.sleep(max(started_s + frame.time_s - time.monotonic(), 0))
            yield frame, result
            if is_interrupted(source):
                with interrupts.held():
                    self._outputs.interrupt()
