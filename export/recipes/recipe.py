"""What training and evaluation need from a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import ModelError, UsageError
from edgefer.edge.device.board import available_memory_mb
from edgefer.edge.engines.engine import INT8
from edgefer.edge.models.loading import load_model
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.settings import RecipeSettings

Scorer: TypeAlias = Callable[[Example], Array | None]
SettingsType = TypeVar("SettingsType", bound=RecipeSettings)
PARITY_SHARE = 0.97
NEAR_TIE = 0.05


class Recipe(ABC, Generic[SettingsType]):
    """A way to train a model. To add one, subclass this and add a line to `registry.py`."""

    settings_type: type[SettingsType]
    needs_movement = False
    reads_pixels = True
    fixed_size = False
    """The artifact's size does not depend on how many samples it learns from."""

    needs_hold_out = False
    """`fit` holds nothing out, so `train` does that to give the card a recall."""

    def __init__(self, name: str) -> None:
        self.name = name

    def encoder(self, settings: SettingsType) -> Encoder | None:
        """What turns a clip into an example's features; None if they are its landmarks."""
        return None

    def check_cost(self, settings: SettingsType, samples: Sequence[Sample], fits: int) -> None:
        """Before faces are found: refuse fits that memory cannot hold, and announce long ones."""
        return

    def refits(self, settings: SettingsType, count: int) -> bool:
        """Whether a second fit on all `count` samples, after the hold-out, is worth its time."""
        return True

    @abstractmethod
    def fit(
        self, examples: Sequence[Example], settings: SettingsType, encoder: Encoder | None
    ) -> Artifact:
        """Learn from examples that all have a face, and check the artifact against what was fitted.

        The caller adds the landmarker and the data's part of the card.
        """

    def scorer(self, artifact: Artifact) -> Scorer:
        """A function that scores examples with a fitted artifact; in int8, like the encoder."""
        model = load_model(artifact, INT8)
        return lambda example: model.score_summary(example.features, example.times_s)

    def counts(self, artifact: Artifact, tested: Sequence[Example]) -> dict[str, Array]:
        """One fold's raw counts, for a recipe that adds figures of its own to the report."""
        return {}

    def figures(self, counts: Sequence[dict[str, Array]]) -> dict[str, Any]:
        """Those figures, from the `counts` of all folds."""
        return {}

    def uses_all_cores(self, settings: SettingsType) -> bool:
        """Whether one fit does so. Then the folds run one after another."""
        return False


def check_memory(name: str, needed: float, hint: str, free_on_gpu: float | None = None) -> None:
    """Refuse work that needs more bytes than are free in main memory, or else on the GPU."""
    free = available_memory_mb() * 1e6 if free_on_gpu is None else free_on_gpu
    if needed > free:
        kind = "memory" if free_on_gpu is None else "GPU memory"
        raise UsageError(
            f"{name} needs about {needed / 1e9:.1f} GB of {kind}, and {free / 1e9:.1f} GB is free",
            hint=hint,
        )


def check_parity(scores: Sequence[Array | None], expected: Array) -> str:
    """Refuse an artifact whose `scores` disagree with the fitted model. Returns the card's line.

    `expected` is the fitted model's label numbers or, better, its scores. With scores, a near tie
    that the artifact decides the other way does not count as a disagreement.
    """
    if expected.ndim == 1:
        expected = np.equal.outer(expected, np.arange(max(len(s) for s in scores if s is not None)))
    shortfalls = np.array([
        1 if own is None else float(fitted.max()) - float(fitted[own.argmax()])
        for own, fitted in zip(scores, expected, strict=True)
    ])  # fmt: skip
    agreed = np.count_nonzero(shortfalls == 0)
    if np.mean(shortfalls < NEAR_TIE) < PARITY_SHARE:
        raise ModelError(
            f"the artifact agrees with the fitted model on only {agreed} of {len(scores)} samples"
        )
    return f"agrees with the fitted model on {agreed} of {len(scores)} samples"
