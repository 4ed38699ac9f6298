"""The `bilstm` recipe on Java-SED: both splits, the paper's ablation, and int8 against float."""

import argparse
from pathlib import Path

import numpy as np

from bench.tables import print_table, with_interval
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.models.loading import load_model
from edgefer.export.evaluation import evaluate as evaluation
from edgefer.export.evaluation.splits import make_split
from edgefer.export.features.preparation import Preparation
from edgefer.export.recipes.bilstm.streams import converter
from edgefer.export.recipes.registry import RECIPES
from edgefer.export.settings import parse_settings

SPLITS = ("subject", "stratified")


def ablation(data, _):
    rows = {}
    for streams in ("raw", "raw,distances", "raw,distances,mesh"):
        reports = [evaluation.evaluate("bilstm", data, s, [f"streams={streams}"]) for s in SPLITS]
        rows[streams] = dict(zip(SPLITS, map(with_interval, reports), strict=True))
    print_table("Ten folds, streams", rows)


def holdout(data, assignments):
    """One hold-out for each split. Its head then classifies all clips, in int8 and in float."""
    recipe = RECIPES["bilstm"]
    row = {}
    known = {**recipe.settings, **evaluation.EVALUATION_SETTINGS}
    settings = parse_settings(["holdout=0.2", "keep_float=yes", *assignments], known)
    preparation = Preparation(recipe, data, settings, [])
    for kind in SPLITS:
        split = make_split(preparation.dataset, kind, settings)
        outcome = evaluation.cross_validate(recipe, settings, preparation, split)
        row[kind] = with_interval(outcome.report("", preparation.dataset, {}))
        heads = [load_model(outcome.artifact, engine) for engine in (INT8, FLOAT)]
        examples = preparation.examples(recipe.encoder(settings), range(240)).values()
        clips = map(converter(outcome.artifact), (example.features for example in examples))
        same = np.array([len({head.score_steps(c).argmax() for head in heads}) == 1 for c in clips])
        row[f"{kind}: int8 as float"] = f"{same.sum()} of 240; held out, {same[split.tested].sum()}"
        row[f"{kind}: epochs kept"] = outcome.artifact.card["epochs"]
    print_table("One hold-out of 20%", {" ".join(assignments[:1]) or "default": row})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["ablation", "holdout"])
    parser.add_argument("sets", type=Path, help="the folder with java-sed.csv")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    given = parser.parse_args()
    {"ablation": ablation, "holdout": holdout}[given.table](
        given.sets / "java-sed.csv", given.settings
    )
