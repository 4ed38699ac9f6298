"""A dataset made ready for a recipe or a model: read, checked, and its faces found."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from edgefer.edge.core.errors import DatasetError
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.choices import EMBEDDED, build_finder, landmarker_for
from edgefer.edge.models.model import Model
from edgefer.export.datasets import ckplus
from edgefer.export.datasets.dataset import Dataset
from edgefer.export.datasets.reading import TABLE_NAME, read_dataset
from edgefer.export.features.extraction import Encoder, Example, Extractor
from edgefer.export.settings import DataSettings

log = logging.getLogger(__name__)


class Consumer(Protocol):
    """The recipe or model that the examples are for."""

    reads_pixels: bool
    needs_movement: bool


class Preparation:
    """The constructor quickly refuses data that cannot work. `examples` does the slow part."""

    def __init__(
        self,
        consumer: Consumer | None,
        data: Path,
        settings: DataSettings,
        exclude: Sequence[str],
        *,
        allow_files: bool = True,
    ) -> None:
        """A dataset's landmark files are used unless pixels are needed or a landmarker is named.

        Without a `consumer`, the dataset is only read.
        """
        landmarker = settings.landmarker
        choice = landmarker or EMBEDDED
        if isinstance(consumer, Model):
            choice = landmarker_for(consumer.artifact, choice)
        self.front_end = settings.detector, choice
        kind = build_finder(Engine(), 1, *self.front_end).landmarker.kind
        wants_files = allow_files and not ((consumer and consumer.reads_pixels) or landmarker)
        if isinstance(consumer, Model):
            wants_files &= consumer.artifact.accepts(ckplus.LANDMARKER)
        dataset = read_dataset(data, landmark_files=wants_files)
        if settings.part:
            dataset = dataset.in_part(settings.part)
        if settings.cropped:
            dataset = replace(dataset, samples=[replace(s, cropped=True) for s in dataset.samples])
        self.dataset: Dataset = dataset.without(exclude)
        self.name = _name_of(data, dataset)
        self._needs_movement = bool(consumer and consumer.needs_movement)
        if self._needs_movement and all(sample.is_photo for sample in self.dataset.samples):
            raise DatasetError(
                f"{data} holds photos, and this recipe reads movement", hint="give it clips"
            )
        has_files = bool(self.dataset.samples[0].landmark_files)
        self.landmarker_kind = ckplus.LANDMARKER if has_files else kind

    def examples(self, encoder: Encoder | None, wanted: Sequence[int]) -> dict[int, Example]:
        """Find the faces of the samples at the `wanted` positions. The keys are those positions."""
        dataset = self.dataset
        counts = ", ".join(f"{count} {label}" for label, count in sorted(dataset.counts.items()))
        log.info("%s: %s", self.name, counts)
        names_by_reason = defaultdict(list)
        for name, reason in dataset.left_out.items():
            names_by_reason[reason].append(name)
        for reason, names in names_by_reason.items():
            log.warning("left out %s and %d more: %s", names[0], len(names) - 1, reason)
        extractor = Extractor(*self.front_end, encoder)
        examples = list(map(self._checked, extractor.extract([dataset.samples[i] for i in wanted])))
        for example in examples:
            if example.problem:
                log.warning("%s", example.problem)
        return dict(zip(wanted, examples, strict=True))

    def _checked(self, example: Example) -> Example:
        if self._needs_movement and len(example.times_s) == 1:
            return replace(example, problem=f"{example.sample.path}: one frame shows no movement")
        return example


def _name_of(data: Path, dataset: Dataset) -> str:
    """A known dataset's name, or else that of the user's folder or table, without its path."""
    # A layout that any dataset may have is a description, such as "a label CSV".
    if not dataset.layout.startswith("a "):
        return dataset.layout
    path = data.resolve()
    return (path.parent if path.name.lower() == TABLE_NAME else path).name or dataset.layout
