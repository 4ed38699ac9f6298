"""A recipe at its real size with no dataset, to be timed on a board before it is trained."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.labels import EXPRESSIONS
from edgefer.edge.faces.choices import EMBEDDED, LANDMARKERS, split_choice
from edgefer.edge.faces.demo import SMILE_ONSET, demo_faces
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.extraction import Example
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.settings import LANDMARKER, SEED, Setting, parse_settings

CLIPS = {"clips": Setting(320, bounds=(2 * len(EXPRESSIONS), 100_000))}
"""The size of a nearest-neighbour index or a tree depends on how many clips it learns."""


def make_untrained(recipe_name: str, assignments: Sequence[str] = ()) -> Artifact:
    """The recipe's own fit on noisy copies of the demo, so that each part has its real size."""
    recipe = find_recipe(recipe_name)
    settings = parse_settings(assignments, {**recipe.settings, **SEED, **CLIPS, **LANDMARKER})
    settings["epochs"] = 0
    landmarker = settings["landmarker"] or EMBEDDED
    encoder = recipe.encoder(settings, pretrained=False)
    faces = demo_faces(SMILE_ONSET, landmarker)
    described = [encoder.describe(face) if encoder else face.landmarks for face in faces]
    features, times_s = np.stack(described), np.arange(len(described)) / 30
    features = encoder.summarize(features, times_s) if encoder else features
    rng, examples = np.random.default_rng(0), []
    for number in range(settings["clips"]):
        varied = features.copy()
        for part in [varied[name] for name in varied.dtype.names or ()] or [varied]:
            if part.size:
                noise = rng.normal(0, 0.05 * part.std(dtype=float), part.shape)
                part += np.abs(noise).astype(part.dtype) if part.dtype == np.uint8 else noise
        sample = Sample(Path(str(number)), EXPRESSIONS[number % len(EXPRESSIONS)])
        examples.append(Example(sample, varied, times_s))
    artifact = recipe.fit(examples, settings, encoder)
    card = {"summary": "Untrained: for `edgefer bench` only. Its labels mean nothing."}
    card |= {
        key: artifact.card[key] for key in ("backbone", "head_parameters") if key in artifact.card
    }
    kind = split_choice(landmarker)[0]
    others = [other for other in LANDMARKERS if kind == EMBEDDED and other != kind]
    return replace(artifact, untrained=True, landmarker=kind, also_landmarkers=others, card=card)
