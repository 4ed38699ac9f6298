"""All recipes, by name."""

from edgefer.edge.errors import UsageError
from edgefer.export.recipes import geometry
from edgefer.export.recipes.recipe import Recipe

RECIPES: dict[str, Recipe] = {recipe.name: recipe for recipe in geometry.RECIPES}


def find_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise UsageError(f"there is no recipe {name}; choose from {', '.join(RECIPES)}")
    return RECIPES[name]
