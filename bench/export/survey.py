"""The survey's FER-2013 column beside ours: trained on Training, and scored on PrivateTest."""

import argparse
import tempfile
import time
from pathlib import Path

from bench.export.experiment import Experiment
from bench.tables import print_table, with_interval
from edgefer.export.datasets import fer2013
from edgefer.export.evaluation import evaluate as evaluation
from edgefer.export.features.preparation import Preparation
from edgefer.export.settings import DataSettings

SURVEY = {"hog-svm": 47.2, "lbp-svm": 24.7, "glcm-svm": 13.9, "lpq-src": 15.0}


def recipe_cells(name, variant, data, assignments):
    started = time.monotonic()
    experiment = Experiment(name, data, None, [f"variant={variant}", *assignments])
    subset = f", from {faces} faces" if (faces := experiment.artifact.card.get("faces")) else ""
    return {
        variant: with_interval(experiment.report) + subset,
        f"{variant}, KB": len(experiment.artifact.to_bytes()) // 1000,
        f"{variant}, s": round(time.monotonic() - started),
    }


def default_cell(data, part):
    """FER-2013 has no contempt, so that score is left out."""
    model = evaluation.trained_model("default")
    preparation = Preparation(model, data, DataSettings(part=part), [])
    outcome = evaluation.score_model(
        model, preparation, range(len(preparation.dataset.samples)), live=False
    )
    for prediction in outcome.predictions:
        prediction.scores.pop("contempt", None)
    return with_interval(outcome.report("", preparation, {}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder with FER-2013")
    parser.add_argument("--test", default="PrivateTest", help="PublicTest, to choose settings")
    parser.add_argument("--recipes", nargs="*", default=SURVEY)
    parser.add_argument("--variants", nargs="*", default=["paper", "default"])
    parser.add_argument("--set", nargs="*", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # Without the votes file beside them, the pictures keep FER-2013's own labels.
        for path in given.folder.iterdir():
            if path.name != fer2013.VOTES:
                Path(folder, path.name).symlink_to(path.absolute())
        rows = {}
        settings = [f"test={given.test}", *given.set]
        for name in given.recipes:
            rows[f"`{name}`"] = row = {"survey": SURVEY[name]}
            for variant in given.variants:
                row |= recipe_cells(name, variant, Path(folder), settings)
        rows["`default`"] = {"default": default_cell(Path(folder), given.test)}
    print_table(f"% right on {given.test}", rows)


if __name__ == "__main__":
    main()
