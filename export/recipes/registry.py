"""All recipes, by name."""

from edgefer.edge.errors import UsageError
from edgefer.export.recipes import fusion, geometry
from edgefer.export.recipes.recipe import Recipe

_ALL: tuple[Recipe, ...] = (*geometry.RECIPES, *fusion.RECIPES)
RECIPES = {recipe.name: recipe for recipe in _ALL}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise UsageError(f"there is no recipe {name}; choose from {', '.join(RECIPES)}")
    return RECIPES[name]
