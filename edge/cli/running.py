"""`edgefer run`: the loop from sources through the recognizer to the outputs."""

import itertools
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from edgefer.edge.artifact import artifact_path
from edgefer.edge.cli import interrupts
from edgefer.edge.cli.messages import Failures, tell
from edgefer.edge.errors import SourceError, UsageError
from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output, refuse_overwrites
from edgefer.edge.outputs.records import CsvOutput, JsonLinesOutput
from edgefer.edge.outputs.terminal import ChangesOutput, LiveView
from edgefer.edge.outputs.video import VideoOutput, check_video_name
from edgefer.edge.recognizer import Recognizer
from edgefer.edge.results import Result
from edgefer.edge.sources.cameras import open_camera
from edgefer.edge.sources.frame import Frame, Source, View
from edgefer.edge.sources.opening import DEMO_CLIP, files_behind, open_source
from edgefer.edge.sources.video import open_video


@dataclass(frozen=True)
class RunSettings:
    sources: tuple[str, ...]
    camera: str | None
    demo: bool
    model: str
    jsonl: str | None
    csv: str | None
    save: str | None
    landmarks: bool
    cropped: bool
    frames: int | None
    size: tuple[int, int] | None
    fps: float | None
    rotate: int
    flip: bool
    max_faces: int
    threads: int
    detector: str
    landmarker: str

    @property
    def targets(self) -> dict[str, str]:
        """The files to write, by option."""
        targets = {"--jsonl": self.jsonl, "--csv": self.csv, "--save": self.save}
        return {option: target for option, target in targets.items() if target is not None}


class Run:
    def __init__(self, settings: RunSettings) -> None:
        self._settings = settings
        self._view = View(
            settings.size, settings.fps, settings.rotate, settings.flip, colour=bool(settings.save)
        )
        inputs = [path for source in settings.sources for path in files_behind(source)]
        inputs += [
            Path(c.partition(":")[2]) for c in (settings.detector, settings.landmarker) if ":" in c
        ]
        refuse_overwrites(settings.targets, [*inputs, DEMO_CLIP, artifact_path(settings.model)])
        if settings.save is not None:
            check_video_name(Path(settings.save))
        self._recognizer = Recognizer(
            settings.model,
            settings.threads,
            max_faces=settings.max_faces,
            detector=settings.detector,
            landmarker=settings.landmarker,
        )
        self._failures = Failures()
        self._outputs: list[Output] = []
        self._cleanup = ExitStack()
        self._source: Source | None = None
        self._shows_view = sys.stderr.isatty() and not (
            sys.stdout.isatty() and STANDARD_OUTPUT in settings.targets.values()
        )

    def execute(self) -> int:
        """Returns the exit status."""
        frames = self._frames()
        try:
            for frame in itertools.islice(frames, self._settings.frames):
                result = self._recognize(frame)
                with interrupts.held():
                    for output in self._outputs:
                        output.write(frame, result)
        except interrupts.Interrupted:
            # A camera has no other end, but an interrupted file is unfinished work.
            if self._settings.sources and not (self._source and self._source.is_live):
                raise
        finally:
            with interrupts.held():
                frames.close()
                self._cleanup.close()
        if self._source and self._source.is_live:
            source = self._source
            tell(
                f"{source.name}: {source.dropped} frames dropped, {source.reconnects} reconnections"
            )
        return self._failures.exit_status

    def _recognize(self, frame: Frame) -> Result:
        if self._settings.cropped:
            return self._recognizer.process_photo(frame.image, cropped=True)
        return self._recognizer.process(frame)

    def _frames(self) -> Generator[Frame, None, None]:
        for name in self._settings.sources or [""]:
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

    def _frames_of(self, source: Source) -> Iterator[Frame]:
        first = next(source, None)
        if first is None:
            return
        if self._settings.cropped and not first.is_photo:
            raise UsageError(f"--cropped is for photos, and {source.name} is not one")
        # Only now, so that a source that fails leaves the results of an earlier run alone.
        if not self._outputs:
            self._open_outputs()
        self._recognizer.reset()
        for output in self._outputs:
            output.begin(source)
        started_s = time.monotonic()
        for frame in itertools.chain([first], source):
            if self._settings.demo and self._shows_view:  # at a speed that can be watched
                time.sleep(max(started_s + frame.time_s - time.monotonic(), 0))
            yield frame

    def _open_outputs(self) -> None:
        settings = self._settings
        if settings.jsonl is not None:
            self._add(JsonLinesOutput(settings.jsonl, landmarks=settings.landmarks))
        if settings.csv is not None:
            self._add(
                CsvOutput(settings.csv, self._recognizer.labels, landmarks=settings.landmarks)
            )
        if settings.save is not None:
            self._add(VideoOutput(Path(settings.save), landmarks=settings.landmarks))
        view = LiveView() if self._shows_view else None
        if not settings.targets:
            self._add(ChangesOutput(view if sys.stdout.isatty() else None))
        if view:
            self._add(view)

    def _add(self, output: Output) -> None:
        self._outputs.append(output)
        self._cleanup.callback(output.close)
