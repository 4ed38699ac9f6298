"""The settings of one `edgefer run`, and the checks on them as a whole."""

from dataclasses import dataclass, field
from pathlib import Path

from edgefer.edge.artifact import artifact_path
from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.files import check_writable
from edgefer.edge.faces.choices import split_choice
from edgefer.edge.outputs.output import STANDARD_OUTPUT, refuse_overwrites
from edgefer.edge.outputs.video import check_video_name
from edgefer.edge.sources.opening import DEMO_CLIP, files_behind
from edgefer.edge.sources.photos import is_photo
from edgefer.edge.sources.video import is_video


@dataclass(frozen=True)
class RunSettings:
    sources: tuple[str, ...] = field(repr=False)
    camera: str | None
    demo: bool
    model: str
    jsonl: str | None
    csv: str | None
    events: str | None
    save: str | None
    landmarks: bool
    max_mb: float | None
    keep: int
    preview: bool
    preview_address: str | None
    preview_token: str | None = field(repr=False)
    mqtt: str | None = field(repr=False)
    mqtt_ca: str | None
    device: str | None
    cropped: bool
    frames: int | None
    size: tuple[int, int] | None
    fps: float | None
    rotate: int
    flip: bool
    max_faces: int
    detector: str
    landmarker: str
    engine: str | None
    precision: str | None
    threads: int | None
    config: Path | None
    typed: set[str]
    """The names of those that came from the command line."""

    def __post_init__(self) -> None:
        inputs = [path for source in self.sources for path in files_behind(source)]
        named = [split_choice(self.detector)[1], split_choice(self.landmarker)[1]]
        named += [DEMO_CLIP, artifact_path(self.model), self.config]
        named.append(Path(self.mqtt_ca) if self.mqtt_ca else None)
        refuse_overwrites(self.targets, [*inputs, *filter(None, named)])
        for option, target in self.targets.items():
            path = Path(target)
            if option == "--save":
                check_video_name(path)
            # `--csv *.mp4` would take the first video for the output.
            elif is_photo(path) or is_video(path) or path.suffix.lower() == ".efm":
                raise UsageError(
                    f"{option} writes text, and cannot write {target}", hint="is its name missing?"
                )
            if target != STANDARD_OUTPUT:
                check_writable(path)

    @property
    def targets(self) -> dict[str, str]:
        """The files to write, by option."""
        targets = {
            "--jsonl": self.jsonl,
            "--csv": self.csv,
            "--events": self.events,
            "--save": self.save,
        }
        return {option: target for option, target in targets.items() if target is not None}
