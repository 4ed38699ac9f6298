"""A recipe at its real size with no dataset, to be timed on a board before it is trained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.faces.choices import EMBEDDED, LANDMARKERS, split_choice
from edgefer.edge.faces.demo import SMILE_ONSET, demo_faces
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.extraction import Example
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.settings import Number, Settings, refuse_unknown


@dataclass(frozen=True)
class _Size(Settings):
    clips: Annotated[int, Number(2 * len(EXPRESSIONS), 100_000)] = 320
    """The size of a nearest-neighbour index or a tree depends on how many clips it learns."""


def make_untrained(recipe_name: str, assignments: Sequence[str] = ()) -> Artifact:
    """Fit the recipe on noisy copies of the demo clip, so that each part has its real size."""
    recipe = find_recipe(recipe_name)
    refuse_unknown(assignments, recipe.settings_type, _Size)
    settings = replace(recipe.settings_type.parse(assignments), untrained=True)
    landmarker = settings.landmarker or EMBEDDED
    encoder = recipe.encoder(settings)
    faces = demo_faces(SMILE_ONSET, landmarker)
    features = np.stack([encoder.describe(face) if encoder else face.landmarks for face in faces])
    times_s = np.arange(len(faces)) / 30
    if encoder:
        features = encoder.summarize(features, times_s)
    rng = np.random.default_rng(0)
    examples = []
    clips = _Size.parse(assignments).clips
    for number in range(len(EXPRESSIONS) if recipe.fixed_size else clips):
        sample = Sample(Path(str(number)), EXPRESSIONS[number % len(EXPRESSIONS)])
        examples.append(Example(sample, _with_noise(features, rng), times_s))
    artifact = recipe.fit(examples, settings, encoder)
    card = {"summary": "Untrained: for `edgefer bench` only. Its labels mean nothing."}
    card |= {
        key: artifact.card[key] for key in ("backbone", "head_parameters") if key in artifact.card
    }
    kind = split_choice(landmarker)[0]
    others = [other for other in LANDMARKERS if kind == EMBEDDED and other != kind]
    return replace(artifact, untrained=True, landmarker=kind, also_landmarkers=others, card=card)


def _with_noise(features: Array, rng: np.random.Generator) -> Array:
    """A noisy copy of a plain array, or of each field of a structured one."""
    noisy = features.copy()
    for part in [noisy[name] for name in noisy.dtype.names or ()] or [noisy]:
        if part.size:
            noise = rng.normal(0, 0.05 * part.std(dtype=float), part.shape)
            part += np.abs(noise).astype(part.dtype) if part.dtype == np.uint8 else noise
    return noisy
