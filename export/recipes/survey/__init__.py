"""The deep methods of the survey that docs/photo-recipes.md names, a file for each."""
