"""The settings of one `edgefer run`, and the checks on them as a whole."""

from dataclasses import dataclass, field
from pathlib import Path

from edgefer.edge.artifact import artifact_path
from edgefer.edge.faces.choices import split_choice
from edgefer.edge.outputs.output import refuse_overwrites
from edgefer.edge.outputs.video import check_video_name
from edgefer.edge.sources.opening import DEMO_CLIP, files_behind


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

    def __post_init__(self) -> None:
        inputs = [path for source in self.sources for path in files_behind(source)]
        named = [split_choice(self.detector)[1], split_choice(self.landmarker)[1]]
        named += [DEMO_CLIP, artifact_path(self.model), self.config]
        named.append(Path(self.mqtt_ca) if self.mqtt_ca else None)
        refuse_overwrites(self.targets, [*inputs, *filter(None, named)])
        if self.save is not None:
            check_video_name(Path(self.save))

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
