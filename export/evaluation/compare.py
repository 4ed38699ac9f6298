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
    EVALUATION_SETTINGS,
    Outcome,
    cross_validate,
    is_recipe,
    score_model,
    trained_model,
)
from edgefer.export.evaluation.splits import Split, make_split
from edgefer.export.features.preparation import Preparation
from edgefer.export.recipes.recipe import Recipe, Settings
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.recipes.training import check_classes
from edgefer.export.settings import parse_settings

log = logging.getLogger(__name__)

_ROW_KEYS = ("accuracy", "accuracy_interval", "mean_recall", "per_class", "notes")


@dataclass(frozen=True)
class _Entry:
    name: str
    user: Recipe | Model
    settings: Settings


def compare(
    data: Path,
    names: Sequence[str],
    split: str | None = None,
    assignments: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> dict[str, Any]:
    """A name is a model, a recipe, or RECIPE:KEY=VALUE:... One that fails is named and skipped."""
    entries = _entries(names, assignments)
    common = parse_settings(filter(_is_common, assignments), EVALUATION_SETTINGS)
    # A dataset's landmark files may cover other samples than its pictures do.
    allow_files = all(isinstance(e.user, Recipe) and not e.user.reads_pixels for e in entries)
    dataset = Preparation(None, data, common, exclude, allow_files=allow_files).dataset
    check_classes(dataset)
    outcomes, skipped = {}, {}
    if (
        split
        or common["test"]
        or common["holdout"]
        or any(isinstance(e.user, Recipe) for e in entries)
    ):
        folds = make_split(dataset, split, common)
    else:
        folds = Split("none", [([], list(range(len(dataset.samples))))])
    for entry in entries:
        log.info("scoring %s", entry.name)
        try:
            preparation = Preparation(
                entry.user, data, entry.settings, exclude, allow_files=allow_files
            )
            if isinstance(entry.user, Model):
                outcome = score_model(entry.user, preparation, folds.tested)
                outcome.notes.append("Scored as it is, which flatters it if it learned from these.")
            else:
                outcome = cross_validate(entry.user, entry.settings, preparation, folds)
            outcomes[entry.name] = _row(entry, outcome, outcome.report(entry.name, dataset, {}))
        except EdgeferError as error:
            log.warning("skipped %s: %s", entry.name, error)
            skipped[entry.name] = str(error)
    if not outcomes:
        raise DatasetError(f"none of them can use {data}")
    ranked = sorted(outcomes.values(), key=lambda pair: -pair[0]["accuracy"])
    chances = paired_tests([is_right for _, is_right in ranked])
    return {
        "data": dataset.layout,
        "samples": len(folds.tested),
        **folds.protocol,
        "best": ranked[0][0]["name"],
        "results": [row | {"p_value": p} for (row, _), p in zip(ranked, chances, strict=True)],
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
    entry: _Entry, outcome: Outcome, report: dict[str, Any]
) -> tuple[dict[str, Any], list[bool]]:
    row = {"name": entry.name, **{key: report[key] for key in _ROW_KEYS}}
    row |= {"unusable": len(report["unusable"]), **costs(outcome.artifact, entry.settings)}
    pairs = zip(outcome.examples, outcome.guesses, strict=True)
    return row, [example.sample.label == guess for example, guess in pairs]


def _key(assignment: str) -> str:
    return assignment.partition("=")[0].strip().lower()


def _is_common(assignment: str) -> bool:
    return _key(assignment) in EVALUATION_SETTINGS


def _entries(names: Sequence[str], assignments: Sequence[str]) -> list[_Entry]:
    """`--set` goes to each that has the setting. All is checked before any work starts."""
    entries, unused = [], {_key(assignment) for assignment in assignments}
    for name in dict.fromkeys(names):
        first, *own = [name] if Path(name).is_file() else re.split(r":(?=\s*\w+\s*=)", name)
        user = find_recipe(first) if is_recipe(first) else trained_model(first)
        if shared := next(filter(_is_common, own), None):
            raise UsageError(f"{_key(shared)} must be the same for all", hint="give it with --set")
        known = {**(user.settings if isinstance(user, Recipe) else {}), **EVALUATION_SETTINGS}
        wanted = [assignment for assignment in assignments if _key(assignment) in known]
        entries.append(_Entry(name, user, parse_settings([*wanted, *own], known)))
        unused -= known.keys()
    if unused:
        raise UsageError(f"none of these recipes has a setting {min(unused)}")
    return entries
