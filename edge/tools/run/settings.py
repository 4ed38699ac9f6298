"""The settings of one run, and the checks on them as a whole."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgefer.edge.artifact import artifact_path
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.files import check_writable
from edgefer.edge.faces.choices import split_choice
from edgefer.edge.outputs.output import STANDARD_OUTPUT, refuse_overwrites
from edgefer.edge.outputs.storage import Retention
from edgefer.edge.outputs.video import check_video_name
from edgefer.edge.sources.label_table import holds_label_table
from edgefer.edge.sources.photos import is_photo
from edgefer.edge.sources.source import View
from edgefer.edge.sources.video import is_video

# The size of a live run's segments, unless `max_mb` gives another.
LIVE_TEXT_MB = 100
LIVE_VIDEO_MB = 1000


@dataclass(frozen=True)
class OutputSettings:
    """Where results go. The fields are the options of `edgefer run`.

    Attributes:
        when: The text of each trigger's rule, by name.
        always_append: The names of outputs that are not replaced, whatever the source.
    """

    jsonl: str | None = None
    csv: str | None = None
    events: str | None = None
    save: str | None = None
    landmarks: bool = False
    max_mb: float | None = None
    keep: int | None = None
    keep_videos: int | None = None
    preview: bool = False
    preview_address: str | None = None
    preview_token: str | None = field(default=None, repr=False)
    mqtt: str | None = field(default=None, repr=False)
    mqtt_ca: str | None = None
    device: str | None = None
    when: Mapping[str, str] = field(default_factory=dict)
    always_append: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if self.max_mb is not None and not 0.001 <= self.max_mb <= 1e6:
            raise UsageError(f"--max-mb must be from 0.001 to 1000000, not {self.max_mb}")
        if any(count is not None and count < 1 for count in (self.keep, self.keep_videos)):
            raise UsageError("--keep and --keep-videos must be at least 1")

    @property
    def targets(self) -> dict[str, str]:
        """The files to write, by the name of their option."""
        targets = {"jsonl": self.jsonl, "csv": self.csv, "events": self.events, "save": self.save}
        return {option: target for option, target in targets.items() if target is not None}

    @property
    def are_only_text(self) -> bool:
        """No output needs the pictures, or needs a result at the time when it is made."""
        return self.save is None and not self.take_commands

    @property
    def take_commands(self) -> bool:
        """The page or MQTT can change the run while it goes on."""
        return self.preview or self.mqtt is not None

    def refuse_idle_preview_options(self, typed: Collection[str]) -> None:
        """Refuse the preview's options without `--preview`, if they are among those `typed`.

        A settings file may hold them for other runs.
        """
        for name in ("preview_address", "preview_token"):
            if name in typed and getattr(self, name) is not None and not self.preview:
                raise UsageError(f"--{name.replace('_', '-')} needs --preview", hint="add it")

    def retention(self, option: str, is_live: bool) -> Retention:
        if option == "save":
            live_mb = LIVE_VIDEO_MB
            keep = self.keep_videos
        else:
            live_mb = LIVE_TEXT_MB
            keep = self.keep if self.max_mb else None
        max_mb = self.max_mb or (live_mb if is_live else None)
        # What a camera saw cannot be made again, so a live run replaces nothing.
        append = is_live or option in self.always_append
        return Retention(append, round(1e6 * max_mb) if max_mb else None, keep)

    def check_targets(self, inputs: Iterable[Path]) -> None:
        """Refuse a file that cannot be written, or that would replace an input."""
        authority = [Path(self.mqtt_ca)] if self.mqtt_ca else []
        flags = {f"--{option}": target for option, target in self.targets.items()}
        refuse_overwrites(flags, [*inputs, *authority])
        for flag, target in flags.items():
            path = Path(target)
            if flag == "--save":
                check_video_name(path)
            # `--csv *.mp4` would take the first video for the output.
            elif is_photo(path) or is_video(path) or path.suffix.lower() == ".efm":
                raise UsageError(
                    f"{flag} writes text, and cannot write {target}", hint="is its name missing?"
                )
            if target != STANDARD_OUTPUT:
                check_writable(path)
                # `--csv labels.csv` is an easy mistake for the label CSV that should be read.
                if holds_label_table(path):
                    raise UsageError(
                        f"{flag} would overwrite the label CSV {target}",
                        hint=f"to read it, name it without {flag}",
                    )


@dataclass(frozen=True)
class RunSettings:
    """What `edgefer run` reads and writes. Exactly one of the first three fields is set."""

    sources: tuple[str, ...] = field(repr=False)
    camera: str | None
    demo: bool
    cropped: bool
    frames: int | None
    view: View
    outputs: OutputSettings


def model_files(recognizer_options: dict[str, Any]) -> list[Path]:
    """The files that a recognizer with these options reads, which no output may replace."""
    files = [split_choice(recognizer_options[part])[1] for part in ("detector", "landmarker")]
    files += [artifact_path(recognizer_options["model"]), recognizer_options["config"]]
    return list(filter(None, files))
