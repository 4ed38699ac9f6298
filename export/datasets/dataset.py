"""Labelled samples, whatever layout they came in."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from edgefer.edge.core.arrays import Array, Image
from edgefer.edge.core.errors import DatasetError, UsageError
from edgefer.edge.core.labels import canonical_label
from edgefer.edge.sources.photos import is_photo


@dataclass(frozen=True)
class Sample:
    """One clip or photo.

    Attributes:
        path: A video, a photo or a folder of frames; or, with `pixels`, only a name.
        part: The official split that it belongs to, where the dataset has one.
        landmark_files: A text file of 68 points for each frame, to be used instead of pictures.
        votes: The number of votes for each of `EXPRESSIONS`, if the dataset has votes.
    """

    path: Path
    label: str
    subject: str | None = None
    part: str | None = None
    cropped: bool = False
    pixels: Image | None = field(default=None, compare=False)
    landmark_files: tuple[Path, ...] = ()
    votes: Array | None = field(default=None, compare=False)

    @property
    def is_photo(self) -> bool:
        return self.pixels is not None or is_photo(self.path)


@dataclass(frozen=True)
class Dataset:
    layout: str
    samples: list[Sample]
    left_out: dict[str, str] = field(default_factory=dict)
    """The entries that were not taken as samples, each with the reason."""

    @property
    def labels(self) -> list[str]:
        return sorted({sample.label for sample in self.samples})

    @property
    def counts(self) -> Counter[str]:
        return Counter(sample.label for sample in self.samples)

    @property
    def knows_subjects(self) -> bool:
        return all(sample.subject is not None for sample in self.samples)

    @property
    def training_part(self) -> str | None:
        return next((s.part for s in self.samples if s.part in ("train", "training")), None)

    def fingerprint(self) -> str:
        """A hash of the samples' names. It is the same wherever their folder lies."""
        names = sorted((s.path.name, s.label, s.subject or "") for s in self.samples)
        return hashlib.sha256(ascii(names).encode()).hexdigest()[:16]

    def check_classes(self) -> None:
        if len(self.labels) < 2:
            raise DatasetError(
                f"the data has one class, {self.labels[0]}", hint="at least two are needed"
            )

    def without(self, labels: Sequence[str]) -> "Dataset":
        unwanted = set(map(canonical_label, labels))
        if unknown := unwanted - set(self.labels):
            known = ", ".join(self.labels)
            raise UsageError(f"cannot exclude {min(unknown)}: the labels are {known}")
        return self._only([s for s in self.samples if s.label not in unwanted])

    def in_part(self, part: str) -> "Dataset":
        parts = sorted({sample.part for sample in self.samples if sample.part})
        if part.lower() not in parts:
            raise UsageError(
                f"there is no part {part}", hint=f"this dataset has {', '.join(parts) or 'none'}"
            )
        return self._only([sample for sample in self.samples if sample.part == part.lower()])

    def _only(self, samples: list[Sample]) -> "Dataset":
        if not samples:
            raise DatasetError("no sample is left", hint="exclude fewer labels")
        return replace(self, samples=samples)
