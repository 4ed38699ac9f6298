"""All outputs of one run, as one."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.broker import parse_broker
from edgefer.edge.outputs.device_name import checked_device, default_device
from edgefer.edge.outputs.events import EventLinesOutput
from edgefer.edge.outputs.lines import LineFile
from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output
from edgefer.edge.outputs.recording import VideoOutput
from edgefer.edge.outputs.records import CsvOutput, JsonLinesOutput, Origin
from edgefer.edge.outputs.storage import refuse_if_in_use
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.source import Source
from edgefer.edge.tools.run.settings import OutputSettings

log = logging.getLogger(__name__)


class RunOutputs(Output):
    """Files are opened at the first frame, so a source that fails leaves earlier results alone.

    Args:
        on_error: Gets each failure to close an output, so that the others can still be closed.
        annotations: What a label CSV says about each source.
        more_outputs: Called at the first frame, for outputs that only the caller has.
    """

    def __init__(
        self,
        settings: OutputSettings,
        recognizer: Recognizer,
        on_error: Callable[[OutputError], None],
        annotations: Mapping[str, Mapping[str, str | None]],
        more_outputs: Callable[[], list[Output]] = list,
    ) -> None:
        self._settings = settings
        self._recognizer = recognizer
        self._on_error = on_error
        self._annotations = annotations
        self._more_outputs = more_outputs
        self._outputs: list[Output] = []
        self._has_begun = False

    def connect(self, camera: str | None, sources: Sequence[str]) -> None:
        """Start the preview and MQTT, whose default device name depends on what is read."""
        settings = self._settings
        if settings.preview:
            from edgefer.edge.outputs.preview.access import parse_access
            from edgefer.edge.outputs.preview.server import PreviewOutput

            access = parse_access(settings.preview_address, settings.preview_token)
            preview = PreviewOutput(access, landmarks=settings.landmarks)
            self._outputs.append(preview)
            # Python shows warnings even to a program that has not set up logging.
            log.warning("the preview is at %s", preview.link)
        if settings.mqtt is not None:
            with needs_extra("mqtt"):
                from edgefer.edge.outputs.mqtt import MqttOutput

            broker = parse_broker(settings.mqtt, os.environ.get("EDGEFER_MQTT_PASSWORD"))
            device = checked_device(settings.device or default_device(camera, sources))
            self._outputs.append(MqttOutput(broker, device, settings.mqtt_ca))

    def begin(self, source: Source) -> None:
        if not self._has_begun:
            self._has_begun = True
            self._open_files(source.is_live)
            self._outputs += self._more_outputs()
        for output in self._outputs:
            output.begin(source)

    def write(self, frame: Frame, result: Result) -> None:
        for output in self._outputs:
            output.write(frame, result)

    def interrupt(self) -> None:
        for output in self._outputs:
            output.interrupt()

    def close(self) -> None:
        while self._outputs:
            try:
                self._outputs.pop().close()
            except OutputError as error:
                self._on_error(error)

    def _open_files(self, is_live: bool) -> None:
        settings = self._settings
        if not settings.targets:
            return
        landmarks = settings.landmarks
        retention = {option: settings.retention(option, is_live) for option in settings.targets}
        # All are checked first, so that a run that is refused has replaced none of them.
        for option, target in settings.targets.items():
            takes_free_name = option == "save" and retention[option].append
            if target != STANDARD_OUTPUT and not takes_free_name:
                refuse_if_in_use(Path(target))
        add = self._outputs.append
        origin = Origin(self._recognizer.made_by, self._annotations)
        if settings.jsonl is not None:
            file = LineFile(settings.jsonl, retention["jsonl"])
            add(JsonLinesOutput(file, origin, landmarks=landmarks))
        if settings.csv is not None:
            wanted = {"landmarks": landmarks, "actions": self._recognizer.reads_actions}
            omit = [name for name, is_wanted in wanted.items() if not is_wanted]
            add(CsvOutput(settings.csv, retention["csv"], origin, self._recognizer.labels, omit))
        if settings.events is not None:
            add(EventLinesOutput(LineFile(settings.events, retention["events"]), origin))
        if settings.save is not None:
            add(VideoOutput(Path(settings.save), retention["save"], landmarks=landmarks))
