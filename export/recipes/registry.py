"""All recipes, by name."""

from edgefer.edge.core.errors import UsageError
from edgefer.export.recipes import geometry, texture
from edgefer.export.recipes.bilstm import recipe as bilstm
from edgefer.export.recipes.cnn import recipe as cnn
from edgefer.export.recipes.fusion import recipe as fusion
from edgefer.export.recipes.recipe import Recipe
from edgefer.export.recipes.siamese import recipe as siamese

_ALL: tuple[Recipe, ...] = (
    *geometry.RECIPES,
    *fusion.RECIPES,
    bilstm.BiLstmRecipe(),
    siamese.SiameseRecipe(),
    *texture.RECIPES,
    cnn.CnnRecipe(),
)
RECIPES = {recipe.name: recipe for recipe in _ALL}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise UsageError(f"there is no recipe {name}", hint=f"choose from {', '.join(RECIPES)}")
    return RECIPES[name]
