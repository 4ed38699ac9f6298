"""The list of recipes. A recipe's module is imported only when it is used, so `--help` is fast."""

import pkgutil
from typing import TYPE_CHECKING, Any

from edgefer.edge.core.errors import UsageError
from edgefer.edge.core.extras import needs_extra

if TYPE_CHECKING:
    from edgefer.export.recipes.recipe import Recipe

CLIP_RECIPES = {
    "geometry-svm": "geometry.recipe:GeometrySvm",
    "geometry-knn": "geometry.recipe:GeometryKnn",
    "geometry-tree": "geometry.recipe:GeometryTree",
    "geometry-mlp": "geometry.recipe:GeometryMlp",
    "hoghof-svm": "fusion.recipe:HogHofSvm",
    "vgg-lstm": "fusion.recipe:VggLstm",
    "fusion": "fusion.recipe:Fusion",
    "bilstm": "bilstm.recipe:BiLstmRecipe",
}
PHOTO_RECIPES = {
    "siamese": "siamese.recipe:SiameseRecipe",
    "hog-svm": "texture:HogSvm",
    "lbp-svm": "texture:LbpSvm",
    "glcm-svm": "texture:GlcmSvm",
    "lpq-src": "texture:LpqSrc",
    "cnn": "cnn.recipe:CnnRecipe",
    "ada-df": "survey.ada_df:AdaDfRecipe",
    "cnn-sift": "survey.cnn_sift:CnnSiftRecipe",
    "emonext": "survey.emonext:EmoNextRecipe",
    "fergcn": "survey.fergcn:FerGcnRecipe",
    "gabor-cnn": "survey.gabor_cnn:GaborCnnRecipe",
    "resemotenet": "survey.resemotenet:ResEmoteNetRecipe",
    "poster": "survey.poster:PosterRecipe",
}
RECIPES = CLIP_RECIPES | PHOTO_RECIPES


def find_recipe(name: str) -> "Recipe[Any]":
    if name not in RECIPES:
        raise UsageError(f"there is no recipe {name}", hint=f"choose from {', '.join(RECIPES)}")
    # Every recipe needs the `train` extra; what else a recipe imports belongs to `deep`.
    with needs_extra("train"):
        import sklearn  # noqa: F401
    with needs_extra("deep"):
        recipe: Recipe[Any] = pkgutil.resolve_name(f"{__package__}.{RECIPES[name]}")(name)
    return recipe
