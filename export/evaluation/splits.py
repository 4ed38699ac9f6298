"""Which samples a recipe learns from, and which it is scored on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from edgefer.edge.core.errors import DatasetError, UsageError
from edgefer.export.classical.folds import make_folds
from edgefer.export.datasets import fer2013
from edgefer.export.datasets.dataset import Dataset
from edgefer.export.settings import SplitSettings

FOLDS = 10
HOLDOUT_PIECES = 20


@dataclass(frozen=True)
class Split:
    """`folds` holds the training and the test positions of each fold."""

    kind: str
    folds: list[tuple[list[int], list[int]]]
    notes: list[str] = field(default_factory=list)

    @property
    def tested(self) -> list[int]:
        return sorted(index for _, test in self.folds for index in test)

    @property
    def protocol(self) -> dict[str, Any]:
        return {"split": self.kind, "folds": len(self.folds), "notes": list(self.notes)}


def make_split(dataset: Dataset, kind: str | None, settings: SplitSettings) -> Split:
    """By default, split by subject where subjects are known, and FER-2013 by its own parts."""
    if settings.test:
        if kind or settings.holdout:
            raise UsageError(
                "--set test= is a split of its own", hint="leave out --split and holdout"
            )
        return _own_parts(dataset, settings.test.lower())
    notes = embedded_notes(dataset, range(len(dataset.samples)))
    is_chosen = kind or settings.holdout or settings.folds
    if notes and not is_chosen and any(s.part == fer2013.TEST for s in dataset.samples):
        return _own_parts(dataset, fer2013.TEST)
    if not dataset.knows_subjects:
        unknown = sum(sample.subject is None for sample in dataset.samples)
        lack = f"The subject of {unknown} of {len(dataset.samples)} samples is unknown"
        if kind == "subject":
            raise DatasetError(lack, hint="add subjects, or use --split stratified")
        notes.append(f"{lack}, so one person may be on both sides of the split.")
    kind = kind or ("subject" if dataset.knows_subjects else "stratified")
    share = settings.holdout
    pieces = HOLDOUT_PIECES if share else settings.folds or FOLDS
    folds = _folds(dataset, kind, pieces, settings.seed)
    if share:
        count = min(max(round(share * len(folds)), 1), len(folds) - 1)
        train, test = (
            [i for _, piece in part for i in piece] for part in (folds[count:], folds[:count])
        )
        folds = [(sorted(train), sorted(test))]
    return Split(kind, folds, notes)


def embedded_notes(dataset: Dataset, tested: Iterable[int]) -> list[str]:
    """A warning, if some of the `tested` samples are what the embedded models learned from."""
    if dataset.layout not in (fer2013.LAYOUT, fer2013.VOTED_LAYOUT) or all(
        dataset.samples[index].part != fer2013.TRAINING for index in tested
    ):
        return []
    return ["Faces of Training are scored, which flatters the embedded models and their backbone."]


def _own_parts(dataset: Dataset, tested: str) -> Split:
    dataset.in_part(tested)  # This refuses an unknown name.
    learned = dataset.training_part
    if learned in (None, tested):
        raise UsageError(f"--set test={tested} needs another part, named train or training")
    train, test = (
        [index for index, sample in enumerate(dataset.samples) if sample.part == part]
        for part in (learned, tested)
    )
    return Split(tested, [(train, test)])


def _folds(dataset: Dataset, kind: str, count: int, seed: int) -> list[tuple[list[int], list[int]]]:
    labels = [sample.label for sample in dataset.samples]
    groups = [s.subject if kind == "subject" else n for n, s in enumerate(dataset.samples)]
    for label in dataset.labels:
        if len({group for group, own in zip(groups, labels, strict=True) if own == label}) < 2:
            if kind == "subject":
                raise DatasetError(
                    f"too few subjects: only one shows {label}, and a split by subject needs two",
                    hint="add one, --exclude the label, or use --split stratified",
                )
            raise DatasetError(
                f"there is only one sample of {label}", hint="add more, or --exclude it"
            )
    return [(a.tolist(), b.tolist()) for a, b in make_folds(labels, groups, count, seed)]
