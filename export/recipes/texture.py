"""`hog-svm`, `lbp-svm`, `glcm-svm` and `lpq-src`: the survey's classical methods."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgefer.edge.artifact import Artifact
from edgefer.edge.core.arrays import Array
from edgefer.edge.core.vectors import evenly
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.models.heads import load_head
from edgefer.edge.models.photo.texture import describer
from edgefer.export.classical.folds import held_out_fold
from edgefer.export.classical.heads import head_arrays, make_classifier
from edgefer.export.classical.kernel_heads import fit_radial, fit_sparse
from edgefer.export.classical.selection import held_out_figures
from edgefer.export.features.extraction import Encoder, Example
from edgefer.export.recipes.recipe import Settings, check_parity
from edgefer.export.recipes.stills import StillEncoder, StillRecipe, rows_of
from edgefer.export.settings import COST, NO, VARIANT, Setting, with_defaults

log = logging.getLogger(__name__)

FILTERS = {
    "equalize": Setting("none", ("none", "histogram", "clahe")),
    "gamma": Setting(1.0, bounds=(0.1, 10.0)),
    "bilateral": NO,
}
SETTINGS = VARIANT | FILTERS | {"faces": Setting(None, bounds=(2, 10_000_000))}
CALIBRATION_FACES = 3000
PARITY_FACES = 100


@dataclass(frozen=True)
class TextureRecipe(StillRecipe):
    """`variants` gives each its `size`, `grid`, `head`, and where it has them `cost` and so on."""

    name: str
    descriptor: str
    settings: Mapping[str, Setting]
    variants: Mapping[str, Mapping[str, Any]]

    def encoder(self, settings: Settings, *, pretrained: bool = True) -> StillEncoder:
        settings = with_defaults(settings, self.variants[settings["variant"]])
        chosen = {key: settings[key] for key in ("size", "grid", "head", *FILTERS)}
        artifact = Artifact(
            self.name, "texture", preprocessing={"descriptor": self.descriptor, **chosen}
        )
        return StillEncoder(artifact, FaceCropper(chosen), describer(artifact.preprocessing))

    def fit(
        self, examples: Sequence[Example], settings: Settings, encoder: Encoder | None
    ) -> Artifact:
        assert encoder is not None
        settings = with_defaults(settings, self.variants[settings["variant"]])
        names, features, labels, groups = rows_of(examples)
        rng, kind = np.random.default_rng(settings["seed"]), settings["head"]
        rows = _subset(labels, settings["faces"], rng)
        card: dict[str, Any] = {}
        sharpness, few = 1.0, rows[_subset(labels[rows], CALIBRATION_FACES, rng)]
        if fold := held_out_fold(labels[few], groups[few], 4, settings["seed"]):
            train, test = (few[part] for part in fold)
            head = load_head(kind, _fit_head(features[train], labels[train], settings)[0])
            sharpness, card = held_out_figures(
                np.array(list(map(head, features[test]))), labels[test], names
            )
        if len(rows) < len(labels):
            log.warning(
                "%s learns from %d of %d faces; --set faces= changes that",
                self.name,
                len(rows),
                len(labels),
            )
            card["faces"] = f"{len(rows)} of {len(labels)}"
            features, labels = features[rows], labels[rows]
        arrays, predict = _fit_head(features, labels, settings)
        arrays["sharpness"] = np.array(sharpness)
        if predict:
            # Blends, since a stored face would match trivially.
            sample = evenly(features, PARITY_FACES)
            sample = 0.7 * sample + 0.3 * rng.permutation(sample)
            card["parity"] = check_parity(
                list(map(load_head(kind, arrays), sample)), predict(sample)
            )
        return replace(encoder.artifact, labels=names.tolist(), arrays=arrays, card=card)

    def uses_all_cores(self, settings: Settings) -> bool:
        """Its kernel matrix is also too large to hold once for each core."""
        return bool(self.variants[settings["variant"]]["head"] == "rbf")


def _subset(labels: Array, count: int | None, rng: np.random.Generator) -> Array:
    """Up to `count` rows at random, and at least one of each label."""
    firsts = np.unique(labels, return_index=True)[1]
    others = rng.permutation(np.setdiff1d(np.arange(len(labels)), firsts))
    return np.union1d(firsts, others[: count and max(count - len(firsts), 0)])


def _fit_head(
    features: Array, labels: Array, settings: Settings
) -> tuple[dict[str, Array], Callable[[Array], Array] | None]:
    """The head's arrays; and scikit-learn's prediction, where that did the fitting."""
    plain = {"sharpness": np.array(1.0)}
    if settings["head"] == "sparse":
        return fit_sparse(features, labels, settings.get("components")) | plain, None
    if settings["head"] == "rbf":
        arrays, predict = fit_radial(features, labels, settings["cost"])
        return arrays | plain, predict
    # More faces need less of a say each.
    cost = settings["cost"] or settings["cost_sum"] / len(labels)
    fitted = make_classifier("linear", as_paper=True, cost=cost, seed=0).fit(features, labels)
    return head_arrays("linear", fitted, features, labels), fitted.predict


_WHOLE = {"size": 128, "grid": 1, "head": "linear", "cost": 1.0}
RECIPES = (
    TextureRecipe("hog-svm", "hog", SETTINGS | COST, {
        "default": {"size": 60, "grid": 10, "head": "linear", "cost_sum": 100},
        "paper": {"size": 128, "grid": 16, "head": "rbf", "cost": 10.0, "faces": 10_000},
    }),
    TextureRecipe("lbp-svm", "lbp", SETTINGS | COST, {
        "default": {"size": 72, "grid": 7, "head": "linear", "cost_sum": 100},
        "paper": _WHOLE,
    }),
    TextureRecipe("glcm-svm", "glcm", SETTINGS | COST, {
        "default": {"size": 60, "grid": 6, "head": "linear", "cost_sum": 300},
        "paper": _WHOLE,
    }),
    TextureRecipe("lpq-src", "lpq", SETTINGS, {
        "default": {"size": 48, "grid": 4, "head": "sparse", "components": 96, "faces": 6000},
        "paper": {"size": 128, "grid": 1, "head": "sparse"},
    }),
)  # fmt: skip
