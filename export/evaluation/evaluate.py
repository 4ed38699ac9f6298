"""Scoring an artifact, or a recipe by cross-validation."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from edgefer.edge.artifact import EMBEDDED_MODELS, Artifact, load_artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.errors import DatasetError, UsageError
from edgefer.edge.engines.choice import choose_engine
from edgefer.edge.faces.choices import check_landmarker
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.model import Model
from edgefer.export.datasets.dataset import Dataset
from edgefer.export.evaluation.metrics import summarize
from edgefer.export.evaluation.splits import Split, embedded_notes, make_split
from edgefer.export.features.extraction import Example
from edgefer.export.features.preparation import Preparation
from edgefer.export.progress import in_parallel
from edgefer.export.recipes.recipe import Recipe, Scorer
from edgefer.export.recipes.registry import RECIPES, find_recipe
from edgefer.export.settings import DataSettings, RecipeSettings, SplitSettings, refuse_unknown

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """The tested examples and their guesses. For a recipe, `artifact` is the first fold's."""

    examples: list[Example]
    guesses: list[str | None]
    artifact: Artifact
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)

    def report(self, name: str, dataset: Dataset, protocol: dict[str, Any]) -> dict[str, Any]:
        return {
            "evaluated": name,
            "data": dataset.layout,
            **summarize([example.sample.label for example in self.examples], self.guesses),
            **self.figures,
            **protocol,
            "notes": protocol.get("notes", []) + self.notes,
            "unusable": [example.problem for example in self.examples if example.problem],
            "left_out": len(dataset.left_out),
        }


def is_recipe(name: str) -> bool:
    """A mistyped recipe counts too, so that it gets the list of recipes."""
    is_model = name in EMBEDDED_MODELS or Path(name).suffix or Path(name).exists() or "/" in name
    return name in RECIPES or not is_model


def evaluate(
    what: str,
    data: Path,
    split: str | None = None,
    assignments: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> dict[str, Any]:
    """The report for a recipe or a model. A sample without a usable face counts as a miss."""
    if is_recipe(what):
        recipe = find_recipe(what)
        refuse_unknown(assignments, recipe.settings_type, SplitSettings, DataSettings)
        settings = recipe.settings_type.parse(assignments)
        preparation = Preparation(recipe, data, DataSettings.parse(assignments), exclude)
        preparation.dataset.check_classes()
        folds = make_split(preparation.dataset, split, SplitSettings.parse(assignments))
        outcome = cross_validate(recipe, settings, preparation, folds)
        return outcome.report(what, preparation.dataset, folds.protocol)
    if split:
        raise UsageError(
            "--split is for recipes", hint=f"{what} is trained already, and is scored on all"
        )
    refuse_unknown(assignments, DataSettings)
    model = trained_model(what)
    preparation = Preparation(model, data, DataSettings.parse(assignments), exclude)
    outcome = score_model(model, preparation, range(len(preparation.dataset.samples)))
    return outcome.report(what, preparation.dataset, {"split": "none"})


def trained_model(name: str) -> Model:
    """Load a model on the engine that `run` would use."""
    return load_model(load_artifact(name), choose_engine(threads=1))


def score_model(model: Model, preparation: Preparation, tested: Sequence[int]) -> Outcome:
    artifact = model.artifact
    dataset = preparation.dataset
    notes = []
    check_landmarker(artifact, preparation.landmarker_kind)
    if unknown := sorted(set(dataset.labels) - set(model.labels)):
        if unknown == dataset.labels:
            raise DatasetError(
                f"{artifact.name} has none of the data's labels: {', '.join(unknown)}"
            )
        notes.append(f"The model has no label {', '.join(unknown)}; those samples count as misses.")
    if artifact.card.get("data_fingerprint") == dataset.fingerprint():
        notes.append("The model was trained on these very samples; evaluate its recipe instead.")
    if len(parts := sorted({dataset.samples[index].part or "" for index in tested} - {""})) > 1:
        notes.append(f"All of {', '.join(parts)} are scored; --set part=NAME chooses one.")
    notes += embedded_notes(dataset, tested)
    examples = list(preparation.examples(model if model.reads_pixels else None, tested).values())
    guesses = _guesses(lambda e: model.score_summary(e.features, e.times_s), artifact, examples)
    return Outcome(examples, guesses, artifact, notes)


def cross_validate(
    recipe: Recipe[Any], settings: RecipeSettings, preparation: Preparation, split: Split
) -> Outcome:
    encoder = recipe.encoder(settings)
    examples = preparation.examples(encoder, sorted({*split.folds[0][0], *split.tested}))
    usable_labels = {example.sample.label for example in examples.values() if not example.problem}
    if lost := {example.sample.label for example in examples.values()} - usable_labels:
        log.warning("no sample of %s is usable; mend or --exclude it", ", ".join(sorted(lost)))
    guessed: dict[int, str | None] = {}
    first: list[Artifact] = []

    def run_fold(fold: tuple[list[int], list[int]]) -> dict[str, Array]:
        usable = [examples[index] for index in fold[0] if not examples[index].problem]
        if len({example.sample.label for example in usable}) < 2:
            raise DatasetError(
                "a fold has fewer than two usable classes to learn from", hint="add clips"
            )
        artifact = recipe.fit(usable, settings, encoder)
        artifact = replace(artifact, landmarker=preparation.landmarker_kind)
        tested = [examples[index] for index in fold[1]]
        guessed.update(
            zip(fold[1], _guesses(recipe.scorer(artifact), artifact, tested), strict=True)
        )
        if fold is split.folds[0]:
            first.append(artifact)
        return recipe.counts(artifact, [example for example in tested if not example.problem])

    if len(split.folds) == 1 or recipe.uses_all_cores(settings):
        counts = list(map(run_fold, split.folds))
    else:
        counts = in_parallel(run_fold, split.folds, "Folds")
    return Outcome(
        [examples[index] for index in split.tested],
        [guessed[index] for index in split.tested],
        first[0],
        figures=recipe.figures(counts),
    )


def _guesses(score: Scorer, artifact: Artifact, examples: Sequence[Example]) -> list[str | None]:
    scored = (None if example.problem else score(example) for example in examples)
    return [None if scores is None else artifact.labels[scores.argmax()] for scores in scored]
