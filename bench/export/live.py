"""The geometry and fusion recipes under `run`: on speech, a laugh, a smile and CK+'s people."""

import argparse
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

import edgefer
from bench.tables import print_table, with_interval
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.loading import load_model
from edgefer.edge.pipeline.smoothing import Smoother
from edgefer.export.classical.folds import make_folds
from edgefer.export.datasets.reading import read_dataset
from edgefer.export.evaluation.evaluate import evaluate
from edgefer.export.features.extraction import Extractor
from edgefer.export.recipes.registry import find_recipe
from edgefer.export.recipes.training import train

FPS = 30
LAUGH_S = (12, 18)
ARRIVAL_S = 13
SMILE_S = 0.63
"""When the smile in `neutral-to-smile.mp4` is half made."""
MORPH_FRAMES = 6


def speech_table(sets, recipes):
    rows = {}
    for recipe in recipes:
        report = evaluate(recipe, sets / "java-sed-wide.csv", "subject")
        rows[f"`{recipe}`"] = {
            "Clip": with_interval(report),
            "Live": 100 * report["live_accuracy"],
            "Live agrees": 100 * report["live_agreement"],
        }
    print_table("Java-SED by subject, %", rows)


def shown(artifact, video, start_s=0):
    """The times, and the label that `run` shows at each."""
    recognizer = edgefer.Recognizer(artifact, max_faces=1)
    frames = [frame for frame in edgefer.frames(video) if frame.time_s >= start_s]
    labels = [next((f.label for f in recognizer.process(frame).faces), None) for frame in frames]
    return np.array([frame.time_s for frame in frames]), np.array(labels)


def video_row(artifact, videos):
    times_s, labels = shown(artifact, videos / "crying-to-laughing.mp4")
    laugh = labels[(times_s >= LAUGH_S[0]) & (times_s < LAUGH_S[1])]
    arrival = shown(artifact, videos / "crying-to-laughing.mp4", ARRIVAL_S)[1]
    counts = Counter(label or "no label" for label in arrival).most_common()
    times_s, labels = shown(artifact, videos / "neutral-to-smile.mp4")
    smiling_s = times_s[labels == "happiness"]
    return {
        "The laugh is happiness, %": 100 * np.mean(laugh == "happiness"),
        "Arriving in it": ", ".join(f"{name} {n / len(arrival):.0%}" for name, n in counts),
        "The smile shows after, s": smiling_s[0] - SMILE_S if len(smiling_s) else "never",
        "Before it": ", ".join({label or "no label" for label in labels[times_s < SMILE_S]}),
    }


def video_table(sets, videos):
    artifacts = {
        "`geometry-svm` on CK+": train("geometry-svm", sets / "ckplus", exclude=["contempt"]),
        "`geometry-svm` on Java-SED": train("geometry-svm", sets / "java-sed-wide.csv"),
        "`fusion` on Java-SED": train("fusion", sets / "java-sed-wide.csv"),
    }
    print_table("Model", {name: video_row(each, videos) for name, each in artifacts.items()})


def delay_s(model, first, second):
    """How long after the middle of a change from one peak to another its label shows for good."""
    # The two sequences were filmed apart, so the second is moved to where the first is.
    peak = second.features[-1] - second.features[0].mean(axis=0) + first.features[0].mean(axis=0)
    morph = np.linspace(first.features[-1], peak, MORPH_FRAMES)
    clip = [*first.features, *[first.features[-1]] * FPS, *morph, *[peak] * 2 * FPS]
    follower = model.follow()
    smoother = Smoother()
    last_wrong = 0
    for number, landmarks in enumerate(clip):
        scores = follower.update(landmarks, number / FPS)
        label = None if scores is None else model.labels[smoother.update(scores, number / FPS)[1]]
        if label != second.sample.label:
            last_wrong = number
    middle = len(first.features) + FPS + MORPH_FRAMES / 2
    return np.inf if last_wrong == len(clip) - 1 else (last_wrong + 1 - middle) / FPS


def change_table(sets):
    """Each held-out CK+ person passes from each of their expressions into the next."""
    samples = read_dataset(sets / "ckplus", landmark_files=True).without(["contempt"]).samples
    examples = Extractor().extract(samples)
    recipe = find_recipe("geometry-svm")
    delays_s = []
    for learned, tested in make_folds(
        [s.label for s in samples], [s.subject for s in samples], 3, 0
    ):
        artifact = recipe.fit([examples[i] for i in learned], recipe.settings_type.parse(), None)
        model = load_model(artifact, Engine())
        by_subject = defaultdict(list)
        for index in tested:
            by_subject[samples[index].subject].append(examples[index])
        for own in by_subject.values():
            delays_s += [delay_s(model, *pair) for pair in pairwise(own)]
    row = {
        "Changes": len(delays_s),
        "Median, s": np.median(delays_s),
        "Within 0.7 s": np.sum(np.less_equal(delays_s, 0.7)),
        "Never": np.isinf(delays_s).sum(),
    }
    print_table("From one expression to another", {"`geometry-svm`": row})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["speech", "videos", "changes"])
    parser.add_argument("sets", type=Path, help="the folder with java-sed-wide.csv and ckplus")
    parser.add_argument("--videos", type=Path, help="the folder with crying-to-laughing.mp4")
    parser.add_argument("--recipes", nargs="+", default=["geometry-svm", "fusion", "bilstm"])
    given = parser.parse_args()
    if given.table == "speech":
        speech_table(given.sets, given.recipes)
    elif given.table == "videos":
        video_table(given.sets, given.videos)
    else:
        change_table(given.sets)
