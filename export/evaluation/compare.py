"""Several recipes and models on the same folds, with what each costs."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binomtest

from edgefer.edge.core.errors import DatasetError, EdgeferError, UsageError
from edgefer.edge.models.model import Model
from edgefer.export.evaluation.costs import costs
from edgefer.export.evaluation.evaluate import (
    Outcome,
    cross_validate,
    is_recipe,
    score_model,
    trained_model,
)
from edgefer.export.evaluation.live import LiveSettings
from edgefer.export.evaluation.splits import Split, make_split
from edgefer.export.features.preparation import Preparation
from edgefer.export.recipes.recipe import Recipe
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.settings import (
    DataSettings,
    RecipeSettings,
    SplitSettings,
    key_of,
    refuse_unknown,
)

log = logging.getLogger(__name__)

_ROW_KEYS = (
    "accuracy", "accuracy_interval", "live_accuracy", "live_accuracy_interval", "live_agreement",
    "mean_recall", "per_class", "per_subject", "notes",
)  # fmt: skip
_COMMON_KEYS = {*SplitSettings.parsers(), *DataSettings.parsers(), *LiveSettings.parsers()}


@dataclass(frozen=True)
class _Entry:
    name: str
    candidate: Recipe[Any] | Model
    settings: RecipeSettings


def compare(
    data: Path,
    names: Sequence[str],
    split: str | None = None,
    assignments: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> dict[str, Any]:
    """A name is a model, a recipe, or RECIPE:KEY=VALUE:... One that fails is named and skipped."""
    entries, skipped = _entries(names, assignments)
    data_settings = DataSettings.parse(assignments)
    split_settings = SplitSettings.parse(assignments)
    live = LiveSettings.parse(assignments).live
    recipes = [entry.candidate for entry in entries if isinstance(entry.candidate, Recipe)]
    # A dataset's landmark files may cover other samples than its pictures do.
    allow_files = len(recipes) == len(entries) and not any(r.reads_pixels for r in recipes)
    common = Preparation(None, data, data_settings, exclude, allow_files=allow_files)
    dataset = common.dataset
    dataset.check_classes()
    if recipes or split or split_settings.test or split_settings.holdout:
        folds = make_split(dataset, split, split_settings)
    else:
        folds = Split("none", [([], list(range(len(dataset.samples))))])
    outcomes = {}
    for entry in entries:
        log.info("scoring %s", entry.name)
        try:
            preparation = Preparation(
                entry.candidate, data, data_settings, exclude, allow_files=allow_files
            )
            if isinstance(entry.candidate, Model):
                outcome = score_model(entry.candidate, preparation, folds.tested, live=live)
                outcome.notes.append("Scored as it is, which flatters it if it learned from these.")
            else:
                outcome = cross_validate(
                    entry.candidate, entry.settings, preparation, folds, live=live
                )
            outcomes[entry.name] = _row(entry.name, outcome, common, data_settings)
        except EdgeferError as error:
            log.warning("skipped %s: %s", entry.name, error)
            skipped[entry.name] = str(error)
    if not outcomes:
        raise DatasetError(f"none of them can use {data}")
    ranked = sorted(outcomes.values(), key=lambda pair: -pair[0]["accuracy"])
    p_values = paired_tests([is_right for _, is_right in ranked])
    return {
        "data": common.name,
        "samples": len(folds.tested),
        **folds.protocol,
        "best": ranked[0][0]["name"],
        "results": [row | {"p_value": p} for (row, _), p in zip(ranked, p_values, strict=True)],
        "skipped": skipped,
    }


def paired_tests(is_right: Sequence[Sequence[bool]]) -> list[float | None]:
    """McNemar's exact test of each row against the first, with Holm's correction."""
    best, *others = np.array(is_right, bool)
    raw = [
        binomtest(np.sum(best & ~other), differing).pvalue
        if (differing := np.sum(best != other))
        else 1
        for other in others
    ]
    order = np.argsort(raw)
    adjusted = np.maximum.accumulate(np.sort(raw) * np.arange(len(raw), 0, -1)).clip(max=1)
    return [None, *adjusted[np.argsort(order)].astype(float).tolist()]


def _row(
    name: str, outcome: Outcome, preparation: Preparation, settings: DataSettings
) -> tuple[dict[str, Any], list[bool]]:
    """A row of the comparison, and for each tested sample whether the guess was right."""
    report = outcome.report(name, preparation, {})
    row = {"name": name, **{key: report[key] for key in _ROW_KEYS}}
    row |= {"unusable": len(report["unusable"]), **costs(outcome.artifact, settings)}
    return row, [prediction.guess == prediction.truth for prediction in outcome.predictions]


def _entries(
    names: Sequence[str], assignments: Sequence[str]
) -> tuple[list[_Entry], dict[str, str]]:
    """Check every name and setting before any work starts.

    Returns what can be compared, and for each recipe whose extra is not installed, the reason.
    """
    entries = []
    skipped = {}
    unused = set(map(key_of, assignments)) - _COMMON_KEYS
    for name in dict.fromkeys(names):
        first, *own = [name] if Path(name).is_file() else re.split(r":(?=\s*\w+\s*=)", name)
        if shared := _COMMON_KEYS.intersection(map(key_of, own)):
            raise UsageError(f"{min(shared)} must be the same for all", hint="give it with --set")
        if not is_recipe(first):
            refuse_unknown(own, SplitSettings, DataSettings)
            entries.append(_Entry(name, trained_model(first), RecipeSettings()))
            continue
        try:
            recipe = find_recipe(first)
        except UsageError:
            raise
        except EdgeferError as error:
            log.warning("skipped %s: %s", name, error)
            skipped[name] = str(error)
            continue
        refuse_unknown(own, recipe.settings_type)
        entries.append(_Entry(name, recipe, recipe.settings_type.parse([*assignments, *own])))
        unused -= recipe.settings_type.parsers().keys()
    if unused and not skipped:
        raise UsageError(f"none of these recipes has a setting {min(unused)}")
    return entries, skipped
