"""The four rows of the HOG-HOF and VGG-LSTM paper, and how often int8 and float agree."""

import argparse
import hashlib
from pathlib import Path

import edgefer
from bench.tables import print_table, with_interval
from edgefer.export.classical.folds import make_folds
from edgefer.export.datasets.reading import read_dataset
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.features.extraction import Extractor
from edgefer.export.recipes.fusion import network as lstm
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.settings import key_of, refuse_unknown

ROWS = {
    "HOG-HOF": ("hoghof-svm", []),
    "VGG-LSTM": ("vgg-lstm", []),
    "Concatenated": ("fusion", []),
    "Compact bilinear": ("fusion", ["fusion=bilinear"]),
}


def train_each_lstm_once():
    """Cache trained LSTMs, since three of the rows would train the same one on each fold."""
    train = lstm.train_lstm
    trained = {}

    def remembering(settings, steps, *others):
        # `vgg-lstm` and `fusion` differ only in settings that the LSTM does not read.
        key = hashlib.sha256(steps.tobytes()).digest()
        if key not in trained:
            trained[key] = train(settings, steps, *others)
        return trained[key]

    lstm.train_lstm = remembering
    return trained


def four_rows(sets, settings):
    rows = {name: {} for name in ROWS}
    trained = train_each_lstm_once()
    for column, data, split in (
        ("Java-SED, by subject", sets / "java-sed-wide.csv", "subject"),
        ("Java-SED, stratified", sets / "java-sed-wide.csv", "stratified"),
        ("40 CK+ sequences, by subject", sets / "ckplus", "subject"),
    ):
        trained.clear()
        for name, (recipe, own) in ROWS.items():
            keys = {*find_recipe(recipe).settings_type.parsers(), "folds"}
            known = [setting for setting in settings if key_of(setting) in keys]
            rows[name][column] = with_interval(
                evaluate(recipe, data, split, [*known, *own, "live=no"])
            )
    print_table(" ".join(settings) or "default", rows)


def agreement(sets, assignments):
    """`fusion` learns from half of the people, and classifies the rest in both precisions."""
    recipe = find_recipe("fusion")
    samples = read_dataset(sets / "java-sed-wide.csv").samples
    refuse_unknown(assignments, recipe.settings_type)
    settings = recipe.settings_type.parse(assignments)
    encoder = recipe.encoder(settings)
    examples = Extractor(encoder=encoder).extract(samples)
    same = []
    for train, test in make_folds([s.label for s in samples], [s.subject for s in samples], 2, 0):
        artifact = recipe.fit([examples[index] for index in train], settings, encoder)
        both = [
            edgefer.Recognizer(artifact, precision=precision) for precision in ("int8", "float")
        ]
        same += [len({edgefer.classify(samples[i].path, r).label for r in both}) == 1 for i in test]
    print(f"int8 and float agree on {sum(same)} of {len(same)} held-out clips")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["rows", "agreement"])
    parser.add_argument("sets", type=Path, help="the folder with java-sed-wide.csv and ckplus")
    parser.add_argument("settings", nargs="*", metavar="KEY=VALUE")
    given = parser.parse_args()
    {"rows": four_rows, "agreement": agreement}[given.table](given.sets, given.settings)
