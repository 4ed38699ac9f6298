"""From a dataset to an artifact."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from threadpoolctl import threadpool_limits

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.errors import DatasetError
from edgefer.edge.device.board import usable_cores
from edgefer.edge.faces.choices import EMBEDDED
from edgefer.export.datasets import fer2013
from edgefer.export.features.preparation import Preparation
from edgefer.export.recipes.hold_out import HoldOutSettings, fit_with_hold_out
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.settings import DataSettings, refuse_unknown


def train(
    recipe_name: str, data: Path, assignments: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Artifact:
    recipe = find_recipe(recipe_name)
    hold_out_keys = [HoldOutSettings] if recipe.needs_hold_out else []
    refuse_unknown(assignments, recipe.settings_type, DataSettings, *hold_out_keys)
    held_share = HoldOutSettings.parse(assignments).holdout if recipe.needs_hold_out else 0
    settings = recipe.settings_type.parse(assignments)
    preparation = Preparation(recipe, data, DataSettings.parse(assignments), exclude)
    # A dataset's own test part is never learned from, unless it is asked for by name.
    if part := preparation.dataset.training_part:
        preparation.dataset = preparation.dataset.in_part(part)
    dataset = preparation.dataset
    dataset.check_classes()
    fits_twice = held_share > 0 and recipe.refits(settings, len(dataset.samples))
    recipe.check_cost(settings, dataset.samples, 1 + fits_twice)
    encoder = recipe.encoder(settings)
    found = preparation.examples(encoder, range(len(dataset.samples))).values()
    examples = [example for example in found if not example.problem]
    used = replace(dataset, samples=[example.sample for example in examples])
    if lost := set(dataset.labels) - set(used.labels):
        raise DatasetError(
            f"no sample of {', '.join(sorted(lost))} is usable", hint="mend or --exclude it"
        )
    # On small matrices, threads cost more than they save.
    with threadpool_limits(usable_cores() if recipe.uses_all_cores(settings) else 1, "blas"):
        artifact = fit_with_hold_out(recipe, examples, settings, encoder, held_share)
    subjects = (
        len({sample.subject for sample in used.samples}) if used.knows_subjects else "unknown"
    )
    split = f"inner hold-out, {'by subject' if used.knows_subjects else 'stratified'}"
    is_fer = dataset.layout in (fer2013.LAYOUT, fer2013.VOTED_LAYOUT)
    terms = "Those of the training data. The embedded landmarker is not for commercial use."
    if artifact.card.get("backbone") == EMBEDDED:
        terms += " Nor is this model, which starts from the network of `default` and has its terms."
        if is_fer:
            split += "; too high, since the embedded backbone has seen these faces"
    card = {
        "data": preparation.name,
        "terms": terms,
        "samples": dict(sorted(used.counts.items())),
        "unusable_samples": len(dataset.samples) - len(examples),
        "subjects": subjects,
        "split": split if "inner_accuracy" in artifact.card else "none; see `edgefer evaluate`",
        "data_fingerprint": dataset.fingerprint(),
    }
    return replace(artifact, landmarker=preparation.landmarker_kind, card=card | artifact.card)
