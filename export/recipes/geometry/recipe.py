"""`geometry-svm`, `-knn`, `-tree` and `-mlp`: distances between landmarks, ranked by trees."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array, Points
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.alignment import upright_shape
from edgefer.edge.faces.choices import LANDMARKERS
from edgefer.edge.models.loading import load_model
from edgefer.edge.models.sequence.movement import MovementGauge
from edgefer.export.classical.heads import make_classifier
from edgefer.export.classical.selection import Selection, select_and_fit
from edgefer.export.features.extraction import Encoder, Example, labels_and_groups
from edgefer.export.recipes.geometry.windows import (
    PAIRS,
    paper_windows,
    posed_windows,
    speech_windows,
)
from edgefer.export.recipes.recipe import Recipe, check_parity
from edgefer.export.recipes.sequences import (
    SPEECH,
    clip_ends,
    is_speech_data,
    is_spoken,
    movement_arrays,
)
from edgefer.export.settings import SVM_COST, Number, RecipeSettings, by_variant

PARITY_CLIPS = 100


@dataclass(frozen=True)
class GeometrySettings(RecipeSettings):
    features: Annotated[int | None, Number(1, 3 * len(PAIRS))] = by_variant(400, paper=None)
    """How many features to keep. Without it, the best of `shares` is chosen."""
    shares: tuple[float, ...] = (0.05, 0.1, 0.163, 0.29)
    cost: float = 1.0
    speech: Annotated[str, SPEECH] = "auto"


@dataclass(frozen=True)
class GeometrySvmSettings(GeometrySettings):
    cost: Annotated[float, SVM_COST] = by_variant(0.05, paper=1.0)


class GeometryRecipe(Recipe[GeometrySettings]):
    settings_type = GeometrySettings
    needs_movement = True
    reads_pixels = False
    head: str
    max_windows: int | None = None

    def fit(
        self,
        examples: Sequence[Example],
        settings: GeometrySettings,
        encoder: Encoder | None = None,
    ) -> Artifact:
        names, labels, groups = labels_and_groups(examples)
        clips = [example.features for example in examples]
        ends = clip_ends(map(upright_shape, clips))
        movement = movement_arrays(*ends, names[labels])
        spoken = (is_spoken(example.features, example.times_s) for example in examples)
        is_speech = is_speech_data(settings.speech, spoken)

        def windows_of(clips: Sequence[Points], pictured: Sequence[Points | None] = ()) -> Array:
            if settings.as_paper:
                return paper_windows(clips)
            if is_speech:
                return speech_windows(clips, movement["rest_shape"], settings.seed)
            onsets, peaks, _ = clip_ends(
                map(upright_shape, clips), MovementGauge(movement["rest_shape"])
            )
            return posed_windows(onsets, peaks, pictured, movement["rest_shape"], settings.seed)

        features = windows_of(clips, [e.pictured_ends for e in examples])[:, : self.max_windows]
        width = features.shape[2]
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
            "geometry" if settings.as_paper else "distances",
            names.tolist(),
            preprocessing={"variant": settings.variant, "head": self.head, "speech": is_speech},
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
        artifact.card["parity"] = _check_parity(artifact, selection, clips, windows_of)
        return artifact


class GeometrySvm(GeometryRecipe):
    settings_type = GeometrySvmSettings
    head = "linear"


class GeometryKnn(GeometryRecipe):
    head = "knn"
    max_windows = 2  # The artifact holds every window that it learns.


class GeometryTree(GeometryRecipe):
    head = "tree"


class GeometryMlp(GeometryRecipe):
    head = "mlp"


def _check_parity(
    artifact: Artifact,
    selection: Selection,
    clips: Sequence[Points],
    windows_of: Callable[[Sequence[Points]], Array],
) -> str:
    """Compare with scikit-learn on jittered clips. Training clips would match trivially."""
    rng = np.random.default_rng(0)
    model = load_model(artifact, Engine())
    model.skips_rest = False
    jittered = []
    for index in rng.integers(len(clips), size=PARITY_CLIPS):
        jitter = 0.02 * clips[index][0].std(axis=0).mean()
        jittered.append(clips[index] + rng.normal(0, jitter, clips[index].shape).astype(np.float32))
    expected = selection.fitted.predict(windows_of(jittered)[:, 0, selection.columns])
    scores = [model.score_clip(clip, np.arange(len(clip))) for clip in jittered]
    return check_parity(scores, expected)
