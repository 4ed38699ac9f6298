"""A fit whose card has a recall, for the recipes that hold nothing out by themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.export.classical.calibration import recall_figures
from edgefer.export.classical.folds import held_out_fold
from edgefer.export.features.extraction import Encoder, Example, labels_and_groups
from edgefer.export.recipes.recipe import Recipe
from edgefer.export.settings import Number, RecipeSettings, Settings


@dataclass(frozen=True)
class HoldOutSettings(Settings):
    holdout: Annotated[float, Number(0.0, 0.5)] = 0.1


def fit_with_hold_out(
    recipe: Recipe[Any],
    examples: Sequence[Example],
    settings: RecipeSettings,
    encoder: Encoder | None,
    share: float,
) -> Artifact:
    """Fit on all but about `share`, and score that. A quick recipe then learns from all."""
    names, labels, groups = labels_and_groups(examples)
    fold = held_out_fold(labels, groups, round(1 / share), settings.seed) if share else None
    if fold is None:
        return recipe.fit(examples, settings, encoder)
    learned, tested = ([examples[index] for index in part] for part in fold)
    artifact = recipe.fit(learned, settings, encoder)
    scores = map(recipe.scorer(artifact), tested)
    guesses = np.array([-1 if own is None else own.argmax() for own in scores])
    figures = recall_figures(guesses, labels[fold[1]], names)
    figures["held_out"] = f"{len(tested)} of {len(examples)} samples"
    if recipe.refits(settings, len(examples)):
        artifact = recipe.fit(examples, settings, encoder)
        figures["held_out"] += ", for these figures; the model then learned from all"
    return replace(artifact, card=artifact.card | figures)
