"""All recipes, by name."""

from edgefer.edge.errors import UsageError
from edgefer.export.recipes import bilstm, cnn, fusion, geometry, siamese, texture
from edgefer.export.recipes.recipe import Recipe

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
        raise UsageError(f"there is no recipe {name}; choose from {', '.join(RECIPES)}")
    return RECIPES[name]
