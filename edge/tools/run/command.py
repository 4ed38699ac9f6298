"""What `edgefer run` adds to the frame loop: several sources, the terminal, and an exit status."""

import itertools
import logging
import os
import sys
from collections.abc import Callable, Generator, Iterable
from typing import Any

from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.failures import Failures
from edgefer.edge.core.results import Result
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.outputs.changes import ChangesOutput
from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output
from edgefer.edge.outputs.watchdog import SystemdOutput
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.cameras.discovery import open_camera
from edgefer.edge.sources.opening import DEMO_CLIP
from edgefer.edge.sources.source import Source
from edgefer.edge.sources.study import gather_study
from edgefer.edge.sources.video import open_video
from edgefer.edge.tools.run.loop import process_source
from edgefer.edge.tools.run.outputs import RunOutputs
from edgefer.edge.tools.run.parts import Part, parts_of, replay
from edgefer.edge.tools.run.settings import RunSettings, model_files

log = logging.getLogger(__name__)


class Run:
    """One `edgefer run`. A source that fails is logged, and the next one is still read.

    Args:
        set_up: A module-level function that each worker process of a study calls first.
    """

    def __init__(
        self,
        settings: RunSettings,
        recognizer_options: dict[str, Any],
        set_up: Callable[[], None] | None = None,
    ) -> None:
        self._settings = settings
        self._set_up = set_up
        self._failures = Failures()
        study = gather_study(settings.sources, self._failures.report)
        settings.outputs.check_targets([*study.files, DEMO_CLIP, *model_files(recognizer_options)])
        self._parts = parts_of(
            study, settings.view, cropped=settings.cropped, landmarks=settings.outputs.landmarks
        )
        may_work_ahead = settings.outputs.are_only_text and not settings.frames
        self._is_batch = study.is_batch and len(self._parts) > 1 and may_work_ahead
        self._recognizer = Recognizer(**recognizer_options)
        self._outputs = RunOutputs(
            settings.outputs,
            self._recognizer,
            self._failures.report,
            study.annotations,
            self._own_outputs,
        )
        self._source: Source | None = None
        prints_results = STANDARD_OUTPUT in settings.outputs.targets.values()
        self._shows_view = sys.stderr.isatty() and not (prints_results and sys.stdout.isatty())
        # Only the embedded networks can be shared between threads. With `--frames`, working ahead
        # would read photos past the last one that is wanted.
        is_embedded = recognizer_options["detector"] == recognizer_options["landmarker"] == EMBEDDED
        self._photo_threads = settings.view.decoders if is_embedded and not settings.frames else 0

    def execute(self) -> int:
        """Returns the exit status."""
        settings = self._settings
        results = self._results()
        try:
            self._outputs.connect(settings.camera, settings.sources)
            if self._is_batch:
                self._write_batch()
            else:
                for _ in itertools.islice(results, settings.frames):
                    pass
        except interrupts.Interrupted:
            # A camera has no other end, but an interrupted file is unfinished work.
            if settings.sources and not (self._source and self._source.is_live):
                raise
        finally:
            with interrupts.held():
                results.close()
                self._outputs.close()
        if (source := self._source) and (source.dropped or source.reconnects):
            counts = source.dropped, source.reconnects
            log.info("%s: %d frames dropped, %d reconnections", source.name, *counts)
        return self._failures.exit_status

    def _write_batch(self) -> None:
        from edgefer.edge.tools.study.batch import batch_results

        with batch_results(self._parts, self._recognizer, self._set_up) as parts:
            for items in parts:
                replay(items, self._outputs, self._failures.report)

    def _results(self) -> Generator[Result, None, None]:
        settings = self._settings
        parts: Iterable[Part | None] = self._parts if settings.sources else [None]
        if settings.demo and settings.outputs.preview:
            # The demo repeats, since it would otherwise end before the page is open.
            parts = itertools.takewhile(lambda _: not self._failures.count, itertools.repeat(None))
        for part in parts:
            try:
                with self._open(part) as self._source:
                    yield from process_source(
                        self._source,
                        self._recognizer,
                        self._outputs,
                        cropped=settings.cropped,
                        real_time=settings.demo and (self._shows_view or settings.outputs.preview),
                        photo_threads=self._photo_threads,
                    )
            except SourceError as error:
                self._failures.report(error)

    def _open(self, part: Part | None) -> Source:
        if part:
            return part.open(self._failures.report)
        if self._settings.camera is not None:
            return open_camera(self._settings.camera, self._settings.view)
        return open_video(DEMO_CLIP, "demo", self._settings.view)

    def _own_outputs(self) -> list[Output]:
        """The outputs to the terminal and to systemd, which are not a library's to use."""
        outputs: list[Output] = []
        print_line = None
        if self._shows_view:
            from edgefer.edge.outputs.terminal import LiveView

            view = LiveView()
            outputs.append(view)
            print_line = view.print_above if sys.stdout.isatty() else None
        if not self._settings.outputs.targets and not self._settings.outputs.mqtt:
            outputs.append(ChangesOutput(print_line))
        if address := os.environ.get("NOTIFY_SOCKET"):
            outputs.append(SystemdOutput(address))
        return outputs
