"""All outputs of one run, as one."""

import logging
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import TYPE_CHECKING

from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import OutputError
from edgefer.edge.core.extras import needs_extra
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.mqtt.broker import parse_broker
from edgefer.edge.outputs.mqtt.device_name import checked_device, default_device
from edgefer.edge.outputs.output import Output
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.source import Source
from edgefer.edge.tools.run.files import ResultFiles
from edgefer.edge.tools.run.loop import process_source
from edgefer.edge.tools.run.pace import Pace
from edgefer.edge.tools.run.settings import OutputSettings

# These load only for a run that needs them.
if TYPE_CHECKING:
    from edgefer.edge.outputs.preview.output import PreviewOutput
    from edgefer.edge.pipeline.triggers import Triggers
    from edgefer.edge.tools.panel.panel import Panel

log = logging.getLogger(__name__)


class RunOutputs(Output):
    """Adds the triggers to each result, and hands it to every output.

    Files are opened at the first frame, so a source that fails leaves earlier results alone.

    Args:
        on_error: Gets each failure to close an output, so that the others can still be closed.
        annotations: What a label CSV says about each source.
        more_outputs: Called at the first frame, for outputs that only the caller has.
        panel: Needed for the preview and MQTT. Its rules replace those of `settings`.
    """

    def __init__(
        self,
        settings: OutputSettings,
        recognizer: Recognizer,
        on_error: Callable[[OutputError], None],
        annotations: Mapping[str, Mapping[str, str | None]],
        more_outputs: Callable[[], list[Output]] = list,
        panel: "Panel | None" = None,
    ) -> None:
        self.preview: PreviewOutput | None = None
        self._settings = settings
        self._recognizer = recognizer
        self._on_error = on_error
        self._more_outputs = more_outputs
        self._panel = panel
        self._triggers: Triggers | None = panel.triggers if panel else None
        if settings.when and not panel:
            from edgefer.edge.pipeline import triggers

            self._triggers = triggers.Triggers.for_recognizer(settings.when, recognizer)
        self._files = ResultFiles(settings, recognizer, annotations)
        self._open_files: dict[str, Output] = {}
        self._outputs: list[Output] = [panel.monitor, panel.enrolment] if panel else []
        self._source: Source | None = None
        self._pace = Pace()

    @property
    def has_rules(self) -> bool:
        return bool(self._triggers and self._triggers.rules)

    def add(self, output: Output) -> None:
        self._outputs.append(output)

    def connect(self, camera: str | None, sources: Sequence[str]) -> None:
        """Start the preview and MQTT, whose default device name depends on what is read."""
        settings = self._settings
        if not (panel := self._panel):
            return
        if settings.preview:
            from edgefer.edge.outputs.preview.access import parse_access
            from edgefer.edge.outputs.preview.output import PreviewOutput

            access = parse_access(settings.preview_address, settings.preview_token)
            self.preview = PreviewOutput(access, panel, landmarks=settings.landmarks)
            self.add(self.preview)
            # Python shows warnings even to a program that has not set up logging.
            log.warning("the preview is at %s", self.preview.link)
        if settings.mqtt is not None:
            with needs_extra("mqtt"):
                from edgefer.edge.outputs.mqtt.output import MqttOutput

            broker = parse_broker(settings.mqtt, os.environ.get("EDGEFER_MQTT_PASSWORD"))
            device = checked_device(settings.device or default_device(camera, sources))
            self.add(MqttOutput(broker, device, settings.mqtt_ca, panel))
        panel.log_saved_changes()

    def process(
        self, source: Source, *, cropped: bool = False, real_time: bool = False, threads: int = 0
    ) -> Generator[Result, None, None]:
        """Run the frame loop on a source.

        Args:
            real_time: Play a recording at its own speed, as the preview always does.
            threads: How many photos may be recognized at once.
        """
        if self._panel:
            from edgefer.edge.tools.panel.source import ControlledSource

            source = ControlledSource(source, self._panel, self._interrupt_outputs)
            # Photos that were recognized ahead would miss a change.
            threads = 0
        real_time = real_time or (self._settings.preview and not source.is_live)
        for _ in process_source(
            source,
            self._recognizer,
            self,
            cropped=cropped,
            pace=self._pace if real_time else None,
            photo_threads=threads,
        ):
            yield self._written

    def begin(self, source: Source) -> None:
        if self._source is None:
            self._files.refuse_any_in_use(source.is_live)
            for option in self._settings.targets:
                self._open_file(option, source)
            self._outputs += self._more_outputs()
        self._source = source
        if self._triggers:
            self._triggers.reset()
        for output in self._outputs:
            output.begin(source)

    def write(self, frame: Frame, result: Result) -> None:
        if self._triggers:
            result = self._triggers.mark(result, is_photo=frame.is_photo)
        if self._panel:
            self._reopen_outdated_files()
        self._written = result
        for output in self._outputs:
            output.write(frame, result)

    def interrupt(self) -> None:
        if self._triggers:
            self._triggers.reset()
        for output in self._outputs:
            output.interrupt()

    def close(self) -> None:
        if self._triggers:
            self._triggers.reset()
        while self._outputs:
            try:
                self._outputs.pop().close()
            except OutputError as error:
                self._on_error(error)
        if self._panel:
            self._panel.restore_model()

    def _interrupt_outputs(self) -> None:
        with interrupts.held():
            self.interrupt()

    def _open_file(self, option: str, source: Source) -> Output:
        output = self._files.open(option, is_live=source.is_live, has_rules=self.has_rules)
        self._open_files[option] = output
        self.add(output)
        return output

    def _reopen_outdated_files(self) -> None:
        assert self._source is not None
        for option in self._files.outdated(self.has_rules):
            self._outputs.remove(self._open_files[option])
            self._open_files[option].close()
            self._open_file(option, self._source).begin(self._source)
