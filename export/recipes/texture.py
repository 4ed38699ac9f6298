"""`hog-svm`, `lbp-svm`, `glcm-svm` and `lpq-src`: the survey's classical methods."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import evenly
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.models.heads import load_head
from edgefer.edge.models.photo.texture import describer
from edgefer.export.classical.calibration import held_out_figures
from edgefer.export.classical.folds import held_out_fold
from edgefer.export.classical.heads import head_arrays, make_classifier
from edgefer.export.classical.kernel_heads import fit_rbf, fit_sparse
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.recipes.recipe import check_memory, check_parity
from edgefer.export.recipes.stills import StillEncoder, StillRecipe, row_count, rows_of
from edgefer.export.settings import SVM_COST, Choice, Number, RecipeSettings, YesOrNo, by_variant

log = logging.getLogger(__name__)

FACE_COUNT = Number(2, 10_000_000)
CALIBRATION_FACES = 3000
INNER_FOLDS = 4
PARITY_FACES = 100
KERNEL_ENTRY_BYTES = 12
"""The kernel matrix is held in float32, and again in float64 for libsvm."""


@dataclass(frozen=True)
class TextureSettings(RecipeSettings):
    equalize: Annotated[str, Choice("none", "histogram", "clahe")] = "none"
    gamma: Annotated[float, Number(0.1, 10.0)] = 1.0
    bilateral: YesOrNo = False
    faces: Annotated[int | None, FACE_COUNT] = None
    size: int = by_variant(60, paper=128)
    grid: int = 1
    """The number of cells on each side of the face."""
    head: str = "linear"


@dataclass(frozen=True)
class SvmSettings(TextureSettings):
    cost: Annotated[float | None, SVM_COST] = by_variant(None, paper=1.0)
    total_cost: float = 100.0
    """Without a `cost`, C is this over the number of faces, which keeps regularization the same."""


@dataclass(frozen=True)
class HogSettings(SvmSettings):
    grid: int = by_variant(10, paper=16)
    head: str = by_variant("linear", paper="rbf")
    cost: Annotated[float | None, SVM_COST] = by_variant(None, paper=10.0)
    faces: Annotated[int | None, FACE_COUNT] = by_variant(None, paper=10_000)


@dataclass(frozen=True)
class LbpSettings(SvmSettings):
    size: int = by_variant(72, paper=128)
    grid: int = by_variant(7, paper=1)


@dataclass(frozen=True)
class GlcmSettings(SvmSettings):
    grid: int = by_variant(6, paper=1)
    total_cost: float = 300.0


@dataclass(frozen=True)
class LpqSettings(TextureSettings):
    size: int = by_variant(48, paper=128)
    grid: int = by_variant(4, paper=1)
    head: str = "sparse"
    faces: Annotated[int | None, FACE_COUNT] = by_variant(6000, paper=None)
    components: int | None = by_variant(96, paper=None)


class TextureRecipe(StillRecipe[TextureSettings]):
    descriptor: str

    def encoder(self, settings: TextureSettings) -> StillEncoder:
        preprocessing = {
            "descriptor": self.descriptor,
            "size": settings.size,
            "grid": settings.grid,
            "head": settings.head,
            "equalize": settings.equalize,
            "gamma": settings.gamma,
            "bilateral": "yes" if settings.bilateral else "no",
        }
        if self.descriptor == "lbp":
            # ORB ignores a border of 31 pixels, which is nearly all of the default's small face.
            preprocessing["orb"] = settings.as_paper
        artifact = Artifact(self.name, "texture", preprocessing=preprocessing)
        return StillEncoder(artifact, FaceCropper(preprocessing), describer(preprocessing))

    def check_cost(self, settings: TextureSettings, samples: Sequence[Sample], fits: int) -> None:
        if settings.head == "rbf":
            faces = min(row_count(samples), settings.faces or math.inf)
            check_memory(self.name, KERNEL_ENTRY_BYTES * faces**2, "lower --set faces=")

    def fit(
        self, examples: Sequence[Example], settings: TextureSettings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        names, features, labels, groups = rows_of(examples)
        rng = np.random.default_rng(settings.seed)
        rows = _subset(labels, settings.faces, rng)
        inverse_temperature = 1.0
        card: dict[str, Any] = {}
        inner = rows[_subset(labels[rows], CALIBRATION_FACES, rng)]
        if fold := held_out_fold(labels[inner], groups[inner], INNER_FOLDS, settings.seed):
            train, test = (inner[part] for part in fold)
            head = load_head(settings.head, _fit_head(features[train], labels[train], settings)[0])
            logits = np.array(list(map(head, features[test])))
            inverse_temperature, card = held_out_figures(logits, labels[test], names)
        if len(rows) < len(labels):
            card["faces"] = f"{len(rows)} of {len(labels)}"
            log.warning(
                "%s learns from %s faces; --set faces= changes that", self.name, card["faces"]
            )
            features, labels = features[rows], labels[rows]
        arrays, predict = _fit_head(features, labels, settings)
        arrays["sharpness"] = np.array(inverse_temperature)
        if predict:
            # Parity is checked on blends of faces, because a training face would match trivially.
            sample = evenly(features, PARITY_FACES)
            sample = 0.7 * sample + 0.3 * rng.permutation(sample)
            head = load_head(settings.head, arrays)
            card["parity"] = check_parity(list(map(head, sample)), predict(sample))
        return replace(encoder.artifact, labels=names.tolist(), arrays=arrays, card=card)

    def uses_all_cores(self, settings: TextureSettings) -> bool:
        """The RBF kernel matrix is also too large to hold once for each core."""
        return settings.head == "rbf"


class HogSvm(TextureRecipe):
    descriptor = "hog"
    settings_type = HogSettings


class LbpSvm(TextureRecipe):
    descriptor = "lbp"
    settings_type = LbpSettings


class GlcmSvm(TextureRecipe):
    descriptor = "glcm"
    settings_type = GlcmSettings


class LpqSrc(TextureRecipe):
    descriptor = "lpq"
    settings_type = LpqSettings


def _subset(labels: Array, count: int | None, rng: np.random.Generator) -> Array:
    """Up to `count` rows at random, and at least one of each label."""
    firsts = np.unique(labels, return_index=True)[1]
    others = rng.permutation(np.setdiff1d(np.arange(len(labels)), firsts))
    return np.union1d(firsts, others[: count and max(count - len(firsts), 0)])


def _fit_head(
    features: Array, labels: Array, settings: TextureSettings
) -> tuple[dict[str, Array], Callable[[Array], Array] | None]:
    """The head's arrays, and scikit-learn's `predict` where scikit-learn did the fitting."""
    uncalibrated = {"sharpness": np.array(1.0)}
    if isinstance(settings, LpqSettings):
        return fit_sparse(features, labels, settings.components) | uncalibrated, None
    assert isinstance(settings, SvmSettings)
    cost = settings.cost or settings.total_cost / len(labels)
    if settings.head == "rbf":
        arrays, predict = fit_rbf(features, labels, cost)
        return arrays | uncalibrated, predict
    fitted = make_classifier("linear", as_paper=True, cost=cost, seed=0).fit(features, labels)
    return head_arrays("linear", fitted, features, labels), fitted.predict
