"""The files that a run writes."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from edgefer.edge.outputs.events import EventLinesOutput
from edgefer.edge.outputs.lines import LineFile
from edgefer.edge.outputs.output import STANDARD_OUTPUT, Output
from edgefer.edge.outputs.recording import VideoOutput
from edgefer.edge.outputs.records import CsvOutput, JsonLinesOutput, Origin
from edgefer.edge.outputs.storage import refuse_if_in_use
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.tools.run.settings import OutputSettings


class ResultFiles:
    """Opens the output behind each of `--jsonl`, `--csv`, `--events` and `--save`.

    Args:
        annotations: What a label CSV says about each source.
    """

    def __init__(
        self,
        settings: OutputSettings,
        recognizer: Recognizer,
        annotations: Mapping[str, Mapping[str, str | None]],
    ) -> None:
        self._settings = settings
        self._recognizer = recognizer
        self._annotations = annotations
        self._opened_for: dict[str, object] = {}

    def refuse_any_in_use(self, is_live: bool) -> None:
        """Call it before `open`, so that a run that is refused has replaced none of its files."""
        for option, target in self._settings.targets.items():
            takes_free_name = option == "save" and self._settings.retention(option, is_live).append
            if target != STANDARD_OUTPUT and not takes_free_name:
                refuse_if_in_use(Path(target))

    def open(self, option: str, *, is_live: bool, has_rules: bool) -> Output:
        """An output that is opened a second time adds to its file, or takes a new name."""
        settings = self._settings
        target = settings.targets[option]
        retention = settings.retention(option, is_live)
        if option == "save":
            return VideoOutput(Path(target), retention, landmarks=settings.landmarks)
        if option in self._opened_for:
            retention = replace(retention, append=True)
        self._opened_for[option] = self._layout(option, has_rules)
        origin = Origin(self._recognizer.made_by, self._annotations)
        if option == "csv":
            omit = self._omitted_columns(has_rules)
            return CsvOutput(target, retention, origin, self._recognizer.labels, omit)
        file = LineFile(target, retention)
        if option == "events":
            return EventLinesOutput(file, origin)
        return JsonLinesOutput(file, origin, landmarks=settings.landmarks)

    def outdated(self, has_rules: bool) -> list[str]:
        """The outputs that were opened for another model, or with other columns."""
        return [
            option
            for option, layout in self._opened_for.items()
            if layout != self._layout(option, has_rules)
        ]

    def _layout(self, option: str, has_rules: bool) -> object:
        return self._recognizer.model, self._omitted_columns(has_rules) if option == "csv" else []

    def _omitted_columns(self, has_rules: bool) -> list[str]:
        wanted = {
            "landmarks": self._settings.landmarks,
            "actions": self._recognizer.reads_actions,
            "triggers": has_rules,
        }
        return [name for name, is_wanted in wanted.items() if not is_wanted]
