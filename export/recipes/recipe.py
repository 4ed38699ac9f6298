"""What training and evaluation need from a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import ModelError
from edgefer.edge.engines.engine import INT8
from edgefer.edge.models.loading import load_model
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.settings import Setting

Settings: TypeAlias = Mapping[str, Any]
Scorer: TypeAlias = Callable[[Example], Array | None]
PARITY_SHARE = 0.97
NEAR_TIE = 0.05


class Recipe(ABC):
    name: str
    settings: Mapping[str, Setting]
    needs_movement = False
    reads_pixels = True

    def encoder(self, settings: Settings, *, pretrained: bool = True) -> Encoder | None:
        """What turns a clip into an example's features; None if they are its landmarks."""
        return None

    @abstractmethod
    def fit(
        self, examples: Sequence[Example], settings: Settings, encoder: Encoder | None
    ) -> Artifact:
        """Learn from examples that all have a face, and check the artifact against what was fitted.

        The caller adds the landmarker and the data's part of the card.
        """

    def scorer(self, artifact: Artifact) -> Scorer:
        """How a fitted artifact scores an example. Those are computed in int8, so it is too."""
        model = load_model(artifact, INT8)
        return lambda example: model.score_summary(example.features, example.times_s)

    def counts(self, artifact: Artifact, tested: Sequence[Example]) -> dict[str, Array]:
        """For a recipe with an evaluation of its own: what one fold adds to it."""
        return {}

    def figures(self, counts: Sequence[dict[str, Array]]) -> dict[str, Any]:
        """That evaluation's part of the report, from the `counts` of all folds."""
        return {}

    def uses_all_cores(self, settings: Settings) -> bool:
        """If one fit does, the folds take turns."""
        return False


def check_parity(scores: Sequence[Array | None], expected: Array) -> str:
    """Refuse scores that do not give the fitted model's labels; else say so, for the card.

    `expected` is the fitted model's label numbers or, better, its scores: then a near tie that
    falls the other way is not held against the export.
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
