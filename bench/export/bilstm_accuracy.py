"""The `bilstm` recipe on Java-SED: both splits, the paper's ablation, and int8 against float."""

import argparse
from pathlib import Path

import numpy as np

from bench.export.experiment import Experiment
from bench.tables import print_table, with_interval
from edgefer.edge.engines.engine import FLOAT, INT8
from edgefer.edge.models.loading import load_model
from edgefer.export.evaluation import evaluate as evaluation
from edgefer.export.recipes.bilstm.streams import converter

SPLITS = ("subject", "stratified")


def ablation(data, _):
    rows = {}
    for streams in ("raw", "raw,distances", "raw,distances,mesh"):
        reports = [
            evaluation.evaluate("bilstm", data, s, [f"streams={streams}", "live=no"])
            for s in SPLITS
        ]
        rows[streams] = dict(zip(SPLITS, map(with_interval, reports), strict=True))
    print_table("Ten folds, streams", rows)


def holdout(data, assignments):
    """One hold-out for each split. Its head then classifies all clips, in int8 and in float."""
    title = assignments[0] if assignments else "default"
    assignments = ["holdout=0.2", "keep_float=yes", *assignments]
    row = {}
    for kind in SPLITS:
        experiment = Experiment("bilstm", data, kind, assignments)
        artifact = experiment.artifact
        row[kind] = with_interval(experiment.report)
        heads = [load_model(artifact, engine) for engine in (INT8, FLOAT)]
        encoder = experiment.recipe.encoder(experiment.settings)
        examples = experiment.preparation.examples(encoder, range(len(experiment.dataset.samples)))
        clips = map(converter(artifact), (example.features for example in examples.values()))
        same = np.array([len({head.score_steps(c).argmax() for head in heads}) == 1 for c in clips])
        held_out = same[experiment.split.tested].sum()
        row[f"{kind}: int8 as float"] = f"{same.sum()} of {len(same)}; held out, {held_out}"
        row[f"{kind}: epochs kept"] = artifact.card["epochs"]
    print_table("One hold-out of 20%", {title: row})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["ablation", "holdout"])
    parser.add_argument("sets", type=Path, help="the folder with java-sed-wide.csv")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    given = parser.parse_args()
    {"ablation": ablation, "holdout": holdout}[given.table](
        given.sets / "java-sed-wide.csv", given.settings
    )
