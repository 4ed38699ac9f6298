"""`geometry-svm`, `-knn`, `-tree` and `-mlp`: distances between landmarks, ranked by trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import mirror_landmarks, upright_shape
from edgefer.edge.faces.choices import LANDMARKERS
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.sequence.movement import MovementGauge
from edgefer.edge.models.sequence.selected_distances import pair_features
from edgefer.export.classical.heads import make_classifier
from edgefer.export.classical.selection import Selection, select_and_fit
from edgefer.export.features.extraction import Encoder, Example, labels_and_groups
from edgefer.export.recipes.recipe import Recipe, check_parity
from edgefer.export.recipes.sequences import clip_ends, movement_arrays
from edgefer.export.settings import SVM_COST, Number, RecipeSettings, by_variant
from edgefer.kernels import all_pairs

PARITY_CLIPS = 100
PAIRS = all_pairs()


@dataclass(frozen=True)
class GeometrySettings(RecipeSettings):
    features: Annotated[int | None, Number(1, 3 * len(PAIRS))] = None
    """How many features to keep. Without it, the best of `shares` is chosen."""
    shares: tuple[float, ...] = by_variant((0.05, 0.08, 0.15), paper=(0.05, 0.1, 0.163, 0.29))
    cost: float = 1.0


@dataclass(frozen=True)
class GeometrySvmSettings(GeometrySettings):
    cost: Annotated[float, SVM_COST] = by_variant(0.1, paper=1.0)


class GeometryRecipe(Recipe[GeometrySettings]):
    settings_type = GeometrySettings
    needs_movement = True
    reads_pixels = False
    head: str

    def fit(
        self,
        examples: Sequence[Example],
        settings: GeometrySettings,
        encoder: Encoder | None = None,
    ) -> Artifact:
        variant = settings.variant
        names, labels, groups = labels_and_groups(examples)
        clips = [example.features for example in examples]
        if not settings.as_paper:
            clips += [mirror_landmarks(clip) for clip in clips]
            labels, groups = np.tile(labels, 2), np.tile(groups, 2)
        movement = movement_arrays(*clip_ends(map(upright_shape, clips)), names[labels])
        gauge = MovementGauge(movement["rest_shape"])
        features = _all_features(variant, gauge, clips)
        width = features.shape[1]
        counts = [settings.features] if settings.features else None
        selection = select_and_fit(
            features,
            labels,
            groups,
            names=names,
            kind=self.head,
            make=lambda: make_classifier(
                self.head, as_paper=settings.as_paper, cost=settings.cost, seed=settings.seed
            ),
            counts=counts or [round(share * width) for share in settings.shares],
            seed=settings.seed,
        )
        per_pair = width // len(PAIRS)
        used, places = np.unique(selection.columns // per_pair, return_inverse=True)
        artifact = Artifact(
            self.name,
            "geometry",
            names.tolist(),
            preprocessing={"variant": variant, "head": self.head},
            also_landmarkers=[*LANDMARKERS, "ck+"],
            arrays={
                "pairs": PAIRS[used],
                "selected": (places * per_pair + selection.columns % per_pair).astype(np.uint16),
                **movement,
                **selection.arrays,
            },
            card={
                "features": f"{len(selection.columns)} of {width}, from {len(used)} distances",
                **selection.figures,
            },
        )
        artifact.card["parity"] = _check_parity(artifact, selection, gauge, clips)
        return artifact


class GeometrySvm(GeometryRecipe):
    settings_type = GeometrySvmSettings
    head = "linear"


class GeometryKnn(GeometryRecipe):
    head = "knn"


class GeometryTree(GeometryRecipe):
    head = "tree"


class GeometryMlp(GeometryRecipe):
    head = "mlp"


def _all_features(variant: str, gauge: MovementGauge, clips: Sequence[Points]) -> Array:
    return np.stack(
        [pair_features(variant, c, gauge.ends(upright_shape(c)), PAIRS).ravel() for c in clips]
    )


def _check_parity(
    artifact: Artifact, selection: Selection, gauge: MovementGauge, clips: Sequence[Points]
) -> str:
    """Compare with scikit-learn on jittered clips. Training clips would match trivially."""
    rng = np.random.default_rng(0)
    model = load_model(artifact, Engine())
    model.skips_rest = False
    jittered = []
    for index in rng.integers(len(clips), size=PARITY_CLIPS):
        jitter = 0.02 * clips[index][0].std(axis=0).mean()
        jittered.append(clips[index] + rng.normal(0, jitter, clips[index].shape).astype(np.float32))
    features = _all_features(artifact.preprocessing["variant"], gauge, jittered)
    expected = selection.fitted.predict(features[:, selection.columns])
    scores = [model.score_clip(clip, np.arange(len(clip))) for clip in jittered]
    return check_parity(scores, expected)
