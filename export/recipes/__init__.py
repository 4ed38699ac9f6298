"""One file for each family of recipes; see docs/recipes.md."""
