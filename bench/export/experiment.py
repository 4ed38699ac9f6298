"""The steps of `edgefer evaluate`, for benchmarks that need more than its report."""

from edgefer.export.evaluation.evaluate import cross_validate
from edgefer.export.evaluation.splits import make_split
from edgefer.export.features.preparation import Preparation
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.settings import DataSettings, SplitSettings, refuse_unknown


class Experiment:
    """One cross-validation of a recipe, which keeps its data, split and first fitted artifact."""

    def __init__(self, recipe_name, data, split_kind, assignments):
        self.recipe = find_recipe(recipe_name)
        refuse_unknown(assignments, self.recipe.settings_type, SplitSettings, DataSettings)
        self.settings = self.recipe.settings_type.parse(assignments)
        self.preparation = Preparation(self.recipe, data, DataSettings.parse(assignments), [])
        self.dataset = self.preparation.dataset
        self.split = make_split(self.dataset, split_kind, SplitSettings.parse(assignments))
        outcome = cross_validate(
            self.recipe, self.settings, self.preparation, self.split, live=False
        )
        self.artifact = outcome.artifact
        self.report = outcome.report(recipe_name, self.preparation, {})
