"""From a dataset to an artifact."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from edgefer.edge.artifact import Artifact
from edgefer.edge.errors import DatasetError, UsageError
from edgefer.edge.files import check_writable
from edgefer.export.datasets.dataset import Dataset, Sample
from edgefer.export.preparation import Preparation
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.settings import DATA_SETTINGS, SEED, parse_settings

TRAINING_PARTS = {"train", "training"}


def train(
    recipe_name: str, data: Path, assignments: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Artifact:
    recipe = find_recipe(recipe_name)
    settings = parse_settings(assignments, {**recipe.settings, **SEED, **DATA_SETTINGS})
    preparation = Preparation(recipe, data, settings, exclude)
    # A dataset's own test part is never learned from, unless it is asked for by name.
    for part in TRAINING_PARTS & {sample.part for sample in preparation.dataset.samples}:
        preparation.dataset = preparation.dataset.in_part(part)
    dataset = preparation.dataset
    check_classes(dataset)
    encoder = recipe.encoder(settings)
    examples = [example for example in preparation.examples(encoder) if not example.problem]
    used = replace(dataset, samples=[example.sample for example in examples])
    if lost := set(dataset.labels) - set(used.labels):
        raise DatasetError(f"no clip of {', '.join(sorted(lost))} is usable; mend or --exclude it")
    with threadpool_limits(1, "blas"):  # on matrices this small, threads cost more than they save
        artifact = recipe.fit(examples, settings, encoder)
    subjects = (
        len({sample.subject for sample in used.samples}) if used.knows_subjects else "unknown"
    )
    card = {
        "data": dataset.layout,
        "terms": "Those of the training data. The embedded landmarker is not for commercial use.",
        "samples": dict(sorted(used.counts.items())),
        "unusable_samples": len(dataset.samples) - len(examples),
        "subjects": subjects,
        "split": f"inner cross-validation, {'by subject' if used.knows_subjects else 'stratified'}",
        "data_fingerprint": fingerprint(dataset.samples),
    }
    return replace(artifact, landmarker=preparation.landmarker_kind, card=card | artifact.card)


def check_classes(dataset: Dataset) -> None:
    if len(dataset.labels) < 2:
        raise DatasetError(f"the data has one class, {dataset.labels[0]}; at least two are needed")


def check_target(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse, before the long work, a file that could not be written or might be an input."""
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"the name {path} must end in {' or '.join(suffixes)}")
    check_writable(path)


def fingerprint(samples: Iterable[Sample]) -> str:
    """Equal for the same samples, wherever their folder lies. It gives no name away."""
    names = sorted((sample.path.name, sample.label, sample.subject or "") for sample in samples)
    return hashlib.sha256(ascii(names).encode()).hexdigest()[:16]
