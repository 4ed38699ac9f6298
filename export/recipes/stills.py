"""What the recipes that read one picture have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.engines.engine import INT8
from edgefer.edge.faces.interfaces import SeenFace
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.photo.base import PhotoModel, shown_frames
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.extraction import Example, labels_and_groups
from edgefer.export.recipes.recipe import Recipe, Scorer, SettingsType

FRAMES_PER_CLIP = 8


@dataclass
class StillEncoder:
    """Encodes a photo as one row, and a clip as a row for each of a few typical frames."""

    artifact: Artifact
    crop: Callable[[SeenFace], Array]
    encode: Callable[[Array], Array]
    keeps_pictures: bool = False
    reads_colour: bool = False

    def describe(self, face: SeenFace) -> Array:
        return self.crop(face)

    def summarize(self, features: Array, times_s: Array) -> Array:
        if len(features) > 1:
            pictures = features["pixels"] if features.dtype.names else features
            features = features[shown_frames(pictures, FRAMES_PER_CLIP)]
        return np.stack(list(map(self.encode, features)))


class StillRecipe(Recipe[SettingsType]):
    def encoded(self, row: Array, artifact: Artifact) -> Array:
        """One row of an example, as the artifact's model would have encoded that face."""
        return row

    def scorer(self, artifact: Artifact) -> Scorer:
        model = load_model(artifact, INT8)
        assert isinstance(model, PhotoModel)

        def score(example: Example) -> Array | None:
            rows = [model.score(self.encoded(row, artifact)) for row in example.features]
            return model.score_clip(np.stack(rows), example.times_s)

        return score


def row_count(samples: Sequence[Sample]) -> int:
    """The most rows that these samples can give."""
    return sum(1 if sample.is_photo else FRAMES_PER_CLIP for sample in samples)


def rows_of(examples: Sequence[Example]) -> tuple[Array, Array, Array, Array]:
    """The label names; and all rows of the examples, with each one's label number and group."""
    names, labels, groups = labels_and_groups(examples)
    counts = [len(example.features) for example in examples]
    rows = np.concatenate([example.features for example in examples])
    return names, rows, labels.repeat(counts), groups.repeat(counts)
