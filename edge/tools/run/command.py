"""What `edgefer run` adds to the frame loop: several sources, the terminal, and an exit status."""

import contextlib
import itertools
import logging
import os
import sys
from collections.abc import Callable, Generator, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.failures import Failures
from edgefer.edge.core.results import Result
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.edge.outputs.changes import ChangesOutput
from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output
from edgefer.edge.outputs.trigger_lines import TriggerLinesOutput
from edgefer.edge.outputs.watchdog import SystemdOutput
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.cameras.discovery import open_camera
from edgefer.edge.sources.opening import DEMO_CLIP
from edgefer.edge.sources.source import Source
from edgefer.edge.sources.study import gather_study, local_path
from edgefer.edge.sources.video import open_video
from edgefer.edge.tools.run.outputs import RunOutputs
from edgefer.edge.tools.run.parts import Part, parts_of, replay
from edgefer.edge.tools.run.settings import RunSettings, model_files

if TYPE_CHECKING:
    from edgefer.edge.tools.panel.panel import Panel

log = logging.getLogger(__name__)

# How long a recording waits for the preview to be opened. A script has nobody to open it.
WAIT_AT_TERMINAL_S = 120.0
WAIT_IN_SCRIPT_S = 10.0


class Run:
    """One `edgefer run`. A source that fails is logged, and the next one is still read.

    Args:
        set_up: A module-level function that each child process calls first.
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
        self._recognizer = Recognizer(**recognizer_options)
        address = os.environ.get("NOTIFY_SOCKET")
        self._systemd = SystemdOutput(address) if address else None
        self._reads_files = bool(settings.sources) and all(map(_is_on_disk, settings.sources))
        self._panel = self._build_panel(recognizer_options["model"])
        # A panel turns the pictures itself, so that it can turn them another way later.
        self._view = replace(settings.view, rotate=0, flip=False) if self._panel else settings.view
        self._parts = parts_of(
            study, self._view, cropped=settings.cropped, landmarks=settings.outputs.landmarks
        )
        may_work_ahead = settings.outputs.are_only_text and not (settings.frames or self._panel)
        self._is_batch = study.is_batch and len(self._parts) > 1 and may_work_ahead
        self._outputs = RunOutputs(
            settings.outputs,
            self._recognizer,
            self._failures.report,
            study.annotations,
            self._own_outputs,
            self._panel,
        )
        if self._systemd:
            self._outputs.add(self._systemd)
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
                self._play(itertools.islice(results, settings.frames))
        except interrupts.Interrupted:
            # An interrupt is the normal way to stop a camera, but it leaves a file unfinished.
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

    def _build_panel(self, model: str) -> "Panel | None":
        """A run needs a panel if it takes commands, or if its camera has saved changes."""
        settings = self._settings
        take_commands = settings.outputs.take_commands
        if not take_commands and (settings.demo or self._reads_files):
            return None
        from edgefer.edge.tools.panel.saved import SavedChanges, Setup

        saved = SavedChanges(
            settings.sources or ["demo" if settings.demo else f"camera {settings.camera}"]
        )
        if not take_commands and not saved.exist():
            return None
        from edgefer.edge.tools.panel.panel import Panel

        return Panel(
            self._recognizer,
            Setup(model, settings.view.rotate, settings.view.flip, when=settings.outputs.when),
            saved,
            keeps_pause=take_commands and not self._reads_files,
            on_pause=self._systemd.stay_paused if self._systemd else None,
            set_up=self._set_up,
        )

    def _play(self, results: Iterable[Result]) -> None:
        """Run through all results. A recording first waits for the preview to be opened."""
        preview = self._outputs.preview if self._reads_files else None
        patience_s = WAIT_AT_TERMINAL_S if sys.stderr.isatty() else WAIT_IN_SCRIPT_S
        for number, _ in enumerate(results):
            if preview and number == 0:
                log.info("waiting up to %.0f s for the preview to be opened", patience_s)
                preview.wait_for_viewer(patience_s)
        if preview:
            with contextlib.suppress(interrupts.Interrupted):  # All work is done by now.
                preview.linger_on_photo(patience_s)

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
            if self._panel and not self._source:
                # A camera that was left paused is not even opened.
                self._panel.wait_while_paused()
            try:
                with self._open(part) as self._source:
                    yield from self._outputs.process(
                        self._source,
                        cropped=settings.cropped,
                        real_time=settings.demo and self._shows_view,
                        threads=self._photo_threads,
                    )
            except SourceError as error:
                self._failures.report(error)

    def _open(self, part: Part | None) -> Source:
        if part:
            return part.open(self._failures.report)
        if self._settings.camera is not None:
            return open_camera(self._settings.camera, self._view)
        return open_video(DEMO_CLIP, "demo", self._view)

    def _own_outputs(self) -> list[Output]:
        """The outputs to the terminal, which the command has and the library does not."""
        outputs: list[Output] = []
        print_line = None
        if self._shows_view:
            from edgefer.edge.outputs.terminal import LiveView

            view = LiveView()
            outputs.append(view)
            print_line = view.print_above if sys.stdout.isatty() else None
        if not self._settings.outputs.targets and not self._settings.outputs.mqtt:
            outputs.append(ChangesOutput(print_line))
            if self._outputs.has_rules or self._panel:
                outputs.append(TriggerLinesOutput(print_line))
        return outputs


def _is_on_disk(source: str) -> bool:
    """Whether it is a file or a folder, and not a stream or a device."""
    path = local_path(source)
    return os.path.isfile(path) or os.path.isdir(path)  # noqa: PTH112, PTH113  # Path's may raise.
