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
from edgefer.export.evaluation.live import LiveSettings, with_live_guesses
from edgefer.export.evaluation.metrics import summarize
from edgefer.export.evaluation.predictions import Prediction, by_subject, live_figures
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
    """A prediction for each tested sample. For a recipe, `artifact` is the first fold's."""

    predictions: list[Prediction]
    artifact: Artifact
    notes: list[str] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)

    def report(
        self, name: str, preparation: Preparation, protocol: dict[str, Any]
    ) -> dict[str, Any]:
        predictions = self.predictions
        return {
            "evaluated": name,
            "data": preparation.name,
            **summarize([p.truth for p in predictions], [p.guess for p in predictions]),
            **live_figures(predictions),
            **self.figures,
            **protocol,
            "notes": protocol.get("notes", []) + self.notes,
            "unusable": [p.example.problem for p in predictions if p.example.problem],
            "left_out": len(preparation.dataset.left_out),
            "per_subject": by_subject(predictions),
            "predictions": [prediction.to_dict() for prediction in predictions],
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
    live = LiveSettings.parse(assignments).live
    if is_recipe(what):
        recipe = find_recipe(what)
        refuse_unknown(assignments, recipe.settings_type, SplitSettings, DataSettings, LiveSettings)
        settings = recipe.settings_type.parse(assignments)
        preparation = Preparation(recipe, data, DataSettings.parse(assignments), exclude)
        preparation.dataset.check_classes()
        folds = make_split(preparation.dataset, split, SplitSettings.parse(assignments))
        outcome = cross_validate(recipe, settings, preparation, folds, live=live)
        return outcome.report(what, preparation, folds.protocol)
    if split:
        raise UsageError(
            "--split is for recipes", hint=f"{what} is trained already, and is scored on all"
        )
    refuse_unknown(assignments, DataSettings, LiveSettings)
    model = trained_model(what)
    preparation = Preparation(model, data, DataSettings.parse(assignments), exclude)
    outcome = score_model(model, preparation, range(len(preparation.dataset.samples)), live=live)
    return outcome.report(what, preparation, {"split": "none"})


def trained_model(name: str) -> Model:
    """Load a model on the engine that `run` would use."""
    return load_model(load_artifact(name), choose_engine(threads=1))


def score_model(
    model: Model, preparation: Preparation, tested: Sequence[int], *, live: bool
) -> Outcome:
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
    predictions = _predictions(
        lambda example: model.score_summary(example.features, example.times_s), artifact, examples
    )
    if live:
        predictions = with_live_guesses(predictions, artifact, *preparation.front_end)
    return Outcome(predictions, artifact, notes)


def cross_validate(
    recipe: Recipe[Any],
    settings: RecipeSettings,
    preparation: Preparation,
    split: Split,
    *,
    live: bool,
) -> Outcome:
    learned = [preparation.dataset.samples[index] for index in split.folds[0][0]]
    recipe.check_cost(settings, learned, len(split.folds))
    encoder = recipe.encoder(settings)
    examples = preparation.examples(encoder, sorted({*split.folds[0][0], *split.tested}))
    usable_labels = {example.sample.label for example in examples.values() if not example.problem}
    if lost := {example.sample.label for example in examples.values()} - usable_labels:
        log.warning("no sample of %s is usable; mend or --exclude it", ", ".join(sorted(lost)))
    predictions: dict[int, Prediction] = {}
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
        predicted = _predictions(recipe.scorer(artifact), artifact, tested)
        if live:
            predicted = with_live_guesses(predicted, artifact, *preparation.front_end)
        predictions.update(zip(fold[1], predicted, strict=True))
        if fold is split.folds[0]:
            first.append(artifact)
        return recipe.counts(artifact, [example for example in tested if not example.problem])

    if len(split.folds) == 1 or recipe.uses_all_cores(settings):
        counts = list(map(run_fold, split.folds))
    else:
        counts = in_parallel(run_fold, split.folds, "Folds")
    in_order = [predictions[index] for index in split.tested]
    return Outcome(in_order, first[0], figures=recipe.figures(counts))


def _predictions(
    score: Scorer, artifact: Artifact, examples: Sequence[Example]
) -> list[Prediction]:
    predictions = []
    for example in examples:
        scores = None if example.problem else score(example)
        named = {} if scores is None else dict(zip(artifact.labels, scores.tolist(), strict=True))
        predictions.append(Prediction(example, named))
    return predictions
