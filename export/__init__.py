"""The training side: datasets, recipes, evaluation and export."""
