"""The geometry recipes on CK+: the paper's tables beside ours, and the effect of the landmarker."""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from bench.tables import print_table, with_interval
from edgefer.edge.artifact import load_artifact
from edgefer.edge.engines.engine import Engine
from edgefer.edge.faces.choices import LANDMARKERS
from edgefer.edge.models.loading import load_model
from edgefer.export.classical.folds import make_folds
from edgefer.export.datasets.reading import read_dataset
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.features.extraction import Extractor
from edgefer.export.recipes.registry import find_recipe

# Tables 2, 4, 11 and 12 of the paper.
PAPER_FEATURES = {6: 1114, 7: 1988}
PAPER_ACCURACY = {
    ("geometry-svm", 6): 94.65,
    ("geometry-knn", 6): 89.43,
    ("geometry-svm", 7): 92.68,
}
PAPER_RECALLS = {
    6: {
        "anger": 86.67,
        "disgust": 98.31,
        "fear": 84.0,
        "happiness": 100.0,
        "sadness": 82.14,
        "surprise": 98.8,
    },
    7: {
        "anger": 86.67,
        "contempt": 77.78,
        "disgust": 96.61,
        "fear": 84.0,
        "happiness": 100.0,
        "sadness": 75.0,
        "surprise": 98.8,
    },
}


def paper_tables(ckplus):
    accuracies, recalls = {}, {}
    for classes, exclude in ((6, ["contempt"]), (7, [])):
        as_paper = ["variant=paper", f"features={PAPER_FEATURES[classes]}"]
        recalls[f"{classes} classes, the paper"] = PAPER_RECALLS[classes]
        for recipe in ("geometry-svm", "geometry-knn", "geometry-tree", "geometry-mlp"):
            row = {"the paper": PAPER_ACCURACY.get((recipe, classes), "")}
            for column, split, settings in (
                ("`variant=paper`, stratified", "stratified", as_paper),
                ("`variant=paper`, by subject", "subject", as_paper),
                ("default, by subject", "subject", []),
            ):
                started = time.monotonic()
                report = evaluate(recipe, ckplus, split, [*settings, "live=no"], exclude)
                row[column] = with_interval(report)
                if recipe == "geometry-svm":
                    shares = {
                        name: 100 * own["recall"] for name, own in report["per_class"].items()
                    }
                    recalls[f"{classes} classes, {column}"] = shares
            accuracies[f"`{recipe}`, {classes} classes"] = row | {"s": time.monotonic() - started}
    print_table("Accuracy, %", accuracies)
    print_table("Recall of the SVM, %", recalls)


def landmarker_cost(ckplus, predictor, facemesh):
    """Learn from CK+'s landmark files; score held-out people from their pictures."""
    files = read_dataset(ckplus, landmark_files=True).without(["contempt"]).samples
    pictures = read_dataset(ckplus).samples
    front_ends = {"embedded": ("embedded", "embedded")}
    if predictor:
        front_ends["dlib"] = "dlib", f"dlib:{predictor}"
    if facemesh:
        front_ends["FaceMesh"] = "embedded", f"facemesh:{facemesh}"
    tested = {"CK+'s files": Extractor().extract(files)}
    tested |= {name: Extractor(*choices).extract(pictures) for name, choices in front_ends.items()}
    whole = {sample.path.parts[-2:] for sample in pictures}
    learned = tested["CK+'s files"]
    rows = {}
    recipe = find_recipe("geometry-svm")
    for variant in ("default", "paper"):
        settings = recipe.settings_type.parse([f"variant={variant}"])
        outcomes = {name: [] for name in tested}
        for train, test in make_folds([s.label for s in files], [s.subject for s in files], 10, 0):
            artifact = recipe.fit([learned[index] for index in train], settings, None)
            model = load_model(artifact, Engine())
            held_out = whole & {files[index].path.parts[-2:] for index in test}
            for name, examples in tested.items():
                for example in (e for e in examples if e.sample.path.parts[-2:] in held_out):
                    scores = model.score_clip(example.features, example.times_s)
                    label = model.name_scores(scores)[0]
                    outcomes[name].append(label == example.sample.label)
        rows[f"`geometry-svm`, {variant}"] = {
            n: f"{sum(o)} of {len(o)}" for n, o in outcomes.items()
        }
    folder = tempfile.TemporaryDirectory()
    for model in ("default", "geometry"):
        rows[f"embedded `{model}`"] = {"CK+'s files": ""}
        # This copy accepts every landmarker, so that those which the model refuses are measured.
        tolerant = str(Path(folder.name, f"{model}.efm"))
        replace(load_artifact(model), also_landmarkers=list(LANDMARKERS)).save(Path(tolerant))
        for name, (detector, landmarker) in front_ends.items():
            report = evaluate(
                tolerant,
                ckplus,
                None,
                [f"detector={detector}", f"landmarker={landmarker}", "live=no"],
            )
            count = report["samples"]
            rows[f"embedded `{model}`"][name] = f"{round(report['accuracy'] * count)} of {count}"
    print_table("Whole sequences right, with landmarks from", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["paper", "landmarkers"])
    parser.add_argument("ckplus", type=Path)
    parser.add_argument("--facemesh", metavar="FILE", help="MediaPipe's face_landmark.tflite")
    parser.add_argument("--dlib", metavar="FILE", help="dlib's 68-point predictor")
    given = parser.parse_args()
    if given.table == "paper":
        paper_tables(given.ckplus)
    else:
        landmarker_cost(given.ckplus, given.dlib, given.facemesh)


if __name__ == "__main__":
    main()
