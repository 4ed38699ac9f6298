"""A recipe at its real size with no dataset, to be timed on a board before it is trained."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.labels import EXPRESSIONS
from edgefer.edge.recognizer import Recognizer
from edgefer.edge.sources.opening import DEMO_CLIP, frames
from edgefer.export.datasets.dataset import Sample
from edgefer.export.extraction import Example
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.settings import SEED, Setting, parse_settings

CLIPS = {"clips": Setting(320, bounds=(2 * len(EXPRESSIONS), 100_000))}
"""The size of a nearest-neighbour index or a tree depends on how many clips it learns."""


def make_untrained(recipe_name: str, assignments: Sequence[str] = ()) -> Artifact:
    """The recipe's own fit on noisy copies of the demo, so that each part has its real size."""
    recipe = find_recipe(recipe_name)
    settings = parse_settings(assignments, {**recipe.settings, **SEED, **CLIPS}) | {"epochs": 0}
    encoder, recognizer = recipe.encoder(settings, pretrained=False), Recognizer()
    memory: dict[str, object] = {}
    described = []
    for frame in itertools.islice(frames(DEMO_CLIP), 18, 34):
        landmarks = recognizer.process(frame).faces[0].landmarks
        described.append(encoder.describe(frame.image, landmarks, memory) if encoder else landmarks)
    features, times_s = np.stack(described), np.arange(len(described)) / 30
    features = encoder.summarize(features, times_s) if encoder else features
    rng, examples = np.random.default_rng(0), []
    for number in range(settings["clips"]):
        varied = features.copy()
        for part in [varied[name] for name in varied.dtype.names or ()] or [varied]:
            if part.size:
                part += rng.normal(0, 0.05 * part.std(), part.shape)
        sample = Sample(Path(str(number)), EXPRESSIONS[number % len(EXPRESSIONS)])
        examples.append(Example(sample, varied, times_s))
    artifact = recipe.fit(examples, settings, encoder)
    card = {"summary": "Untrained: for `edgefer bench` only. Its labels mean nothing."}
    return replace(artifact, untrained=True, also_landmarkers=["dlib"], card=card)
