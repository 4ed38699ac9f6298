"""The outputs of one `edgefer run`."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from edgefer.edge.cli.messages import tell
from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.device.board import device_name
from edgefer.edge.outputs.broker import checked_device, parse_broker
from edgefer.edge.outputs.changes import ChangesOutput
from edgefer.edge.outputs.events import EventLinesOutput
from edgefer.edge.outputs.lines import LineFile, Retention
from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output
from edgefer.edge.outputs.records import CsvOutput, JsonLinesOutput
from edgefer.edge.outputs.video import VideoOutput, unused_name
from edgefer.edge.outputs.watchdog import SystemdOutput
from edgefer.edge.sources.source import Source
from edgefer.edge.tools.run.settings import RunSettings

if TYPE_CHECKING:
    from edgefer.edge.outputs.preview.server import PreviewOutput


class RunOutputs(Output):
    """Files are opened at the first frame, so a source that fails leaves earlier results alone."""

    def __init__(
        self, settings: RunSettings, labels: Sequence[str], report: Callable[[OutputError], None]
    ) -> None:
        self._settings, self._labels = settings, labels
        self._outputs: list[Output] = []
        self._report, self._has_files = report, False
        self._preview: PreviewOutput | None = None
        self.shows_view = sys.stderr.isatty() and not (
            sys.stdout.isatty() and STANDARD_OUTPUT in settings.targets.values()
        )

    def connect(self) -> None:
        """Start the preview and the broker's connection, whose settings are best refused early."""
        settings = self._settings
        if settings.preview:
            from edgefer.edge.outputs.preview.access import parse_access
            from edgefer.edge.outputs.preview.server import PreviewOutput

            access = parse_access(settings.preview_address, settings.preview_token)
            self._preview = PreviewOutput(access, landmarks=settings.landmarks)
            self._add(self._preview)
            tell(f"the preview is at {self._preview.link}")
        if settings.mqtt is not None:
            with needs_extra("mqtt"):
                from edgefer.edge.outputs.mqtt import MqttOutput

            broker = parse_broker(settings.mqtt, os.environ.get("EDGEFER_MQTT_PASSWORD"))
            device = checked_device(
                settings.device or device_name(settings.camera, settings.sources)
            )
            self._add(MqttOutput(broker, device, settings.mqtt_ca))

    def begin(self, source: Source) -> None:
        if not self._has_files:
            self._has_files = True
            self._open_files(source.is_live)
        for output in self._outputs:
            output.begin(source)

    def write(self, frame: Frame, result: Result) -> None:
        for output in self._outputs:
            output.write(frame, result)

    def interrupt(self) -> None:
        for output in self._outputs:
            output.interrupt()

    def close(self) -> None:
        for output in reversed(self._outputs):
            try:
                output.close()
            except OutputError as error:  # the others still need closing
                self._report(error)

    def _open_files(self, is_live: bool) -> None:
        settings, landmarks = self._settings, self._settings.landmarks

        def retention(option: str) -> Retention:
            # What a camera saw cannot be made again, and a settings file's outputs may hold that.
            append = is_live or option not in settings.typed
            return Retention(append, round(1e6 * (settings.max_mb or 0)), settings.keep)

        if settings.jsonl is not None:
            self._add(
                JsonLinesOutput(LineFile(settings.jsonl, retention("jsonl")), landmarks=landmarks)
            )
        if settings.csv is not None:
            self._add(CsvOutput(settings.csv, retention("csv"), self._labels, landmarks=landmarks))
        if settings.events is not None:
            self._add(EventLinesOutput(LineFile(settings.events, retention("events"))))
        if settings.save is not None:
            path = (
                unused_name(Path(settings.save))
                if retention("save").append
                else Path(settings.save)
            )
            if path != Path(settings.save):
                tell(f"{settings.save} holds an earlier recording; saving to {path}")
            self._add(VideoOutput(path, landmarks=landmarks))
        view = None
        if self.shows_view:
            from edgefer.edge.outputs.terminal import LiveView

            self._add(view := LiveView())
        if not settings.targets and not settings.mqtt:
            self._add(ChangesOutput(view.print_above if view and sys.stdout.isatty() else None))
        if address := os.environ.get("NOTIFY_SOCKET"):
            self._add(SystemdOutput(address))

    def _add(self, output: Output) -> None:
        self._outputs.append(output)
