"""Scoring an artifact, or a recipe by cross-validation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edgefer.edge.artifact import load_artifact
from edgefer.edge.engines.engine import INT8, Engine
from edgefer.edge.errors import DatasetError, UsageError
from edgefer.edge.faces.choices import check_landmarker
from edgefer.edge.recognizers.loading import load_model
from edgefer.edge.recognizers.model import Model
from edgefer.export.datasets.dataset import Dataset
from edgefer.export.extraction import Example
from edgefer.export.folds import make_folds
from edgefer.export.metrics import summarize
from edgefer.export.preparation import Preparation
from edgefer.export.progress import in_parallel
from edgefer.export.recipes.registry import RECIPES, find_recipe
from edgefer.export.settings import DATA_SETTINGS, FOLDS, SEED, parse_settings
from edgefer.export.training import check_classes, fingerprint


def evaluate(
    what: str,
    data: Path,
    split: str | None = None,
    assignments: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> dict[str, Any]:
    """The report for a recipe or a model. A sample without a usable face counts as a miss."""
    if what in RECIPES or ("-" in what and not Path(what).suffix and not Path(what).exists()):
        return _cross_validate(what, data, split, assignments, exclude)
    if split:
        raise UsageError(f"--split is for recipes; {what} is trained already, and is scored on all")
    return _score_artifact(what, data, assignments, exclude)


def _guess(model: Model, example: Example) -> str | None:
    if example.problem:
        return None
    return model.name_scores(model.score_summary(example.features, example.times_s))[0]


def _score_artifact(
    name: str, data: Path, assignments: Sequence[str], exclude: Sequence[str]
) -> dict[str, Any]:
    settings = parse_settings(assignments, DATA_SETTINGS)
    artifact = load_artifact(name)
    model = load_model(artifact, Engine())
    preparation = Preparation(model, data, settings, exclude)
    check_landmarker(artifact, preparation.landmarker_kind)
    dataset, notes = preparation.dataset, []
    if unknown := sorted(set(dataset.labels) - set(model.labels)):
        if unknown == dataset.labels:
            raise DatasetError(f"{name} has none of the labels of {data}: {', '.join(unknown)}")
        notes.append(f"The model has no label {', '.join(unknown)}; those samples count as misses.")
    if artifact.card.get("data_fingerprint") == fingerprint(dataset.samples):
        notes.append("The model was trained on these very samples; evaluate its recipe instead.")
    if len(parts := sorted({sample.part for sample in dataset.samples if sample.part})) > 1:
        notes.append(f"All of {', '.join(parts)} are scored; --set part=NAME chooses one.")
    examples = preparation.examples(model if model.reads_pixels else None)
    guesses = [_guess(model, example) for example in examples]
    return _report(name, dataset, examples, guesses, {"split": "none", "notes": notes})


def _cross_validate(
    name: str, data: Path, split: str | None, assignments: Sequence[str], exclude: Sequence[str]
) -> dict[str, Any]:
    recipe = find_recipe(name)
    settings = parse_settings(assignments, {**recipe.settings, **SEED, **FOLDS, **DATA_SETTINGS})
    preparation = Preparation(recipe, data, settings, exclude)
    dataset, notes = preparation.dataset, []
    check_classes(dataset)
    if not dataset.knows_subjects:
        unknown = sum(sample.subject is None for sample in dataset.samples)
        lack = f"The subject of {unknown} of {len(dataset.samples)} samples is unknown"
        if split == "subject":
            raise DatasetError(f"{lack}; add subjects, or use --split stratified")
        notes.append(f"{lack}, so one person may be on both sides of the split.")
    split = split or ("subject" if dataset.knows_subjects else "stratified")
    folds = _folds(dataset, split, settings["folds"], settings["seed"])
    encoder = recipe.encoder(settings)
    examples = preparation.examples(encoder)

    def run_fold(fold: tuple[Sequence[int], Sequence[int]]) -> dict[int, str | None]:
        usable = [examples[index] for index in fold[0] if not examples[index].problem]
        if len({example.sample.label for example in usable}) < 2:
            raise DatasetError("a fold has fewer than two usable classes to learn from; add clips")
        # Recipes compute their examples in int8, so a fold's model is scored in it too.
        model = load_model(recipe.fit(usable, settings, encoder), INT8)
        return {index: _guess(model, examples[index]) for index in fold[1]}

    guessed = {i: g for fold in in_parallel(run_fold, folds, "Folds") for i, g in fold.items()}
    guesses = [guessed[index] for index in range(len(examples))]
    protocol = {"split": split, "folds": len(folds), "notes": notes}
    return _report(name, dataset, examples, guesses, protocol)


def _folds(
    dataset: Dataset, split: str, count: int, seed: int
) -> list[tuple[Sequence[int], Sequence[int]]]:
    labels = [sample.label for sample in dataset.samples]
    groups = [s.subject if split == "subject" else n for n, s in enumerate(dataset.samples)]
    for label in dataset.labels:
        if len({group for group, own in zip(groups, labels, strict=True) if own == label}) < 2:
            if split == "subject":
                raise DatasetError(
                    f"too few subjects: only one shows {label}, and a split by subject needs two; "
                    "add one, --exclude the label, or use --split stratified"
                )
            raise DatasetError(f"there is only one sample of {label}; add more, or --exclude it")
    return [(a.tolist(), b.tolist()) for a, b in make_folds(labels, groups, count, seed)]


def _report(
    name: str,
    dataset: Dataset,
    examples: Sequence[Example],
    guesses: Sequence[str | None],
    protocol: dict[str, Any],
) -> dict[str, Any]:
    return {
        "evaluated": name,
        "data": dataset.layout,
        **summarize([example.sample.label for example in examples], guesses),
        **protocol,
        "unusable": [example.problem for example in examples if example.problem],
        "left_out": len(dataset.left_out),
    }
