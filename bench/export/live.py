"""Clip models under `run`: on a laugh, a smile, faces at rest, and changes of expression."""

import argparse
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

import edgefer
from bench.tables import print_table
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.loading import load_model
from edgefer.edge.pipeline.smoothing import Smoother
from edgefer.export.classical.folds import make_folds
from edgefer.export.datasets.reading import read_dataset
from edgefer.export.features.extraction import Extractor
from edgefer.export.recipes.registry import find_recipe

FPS = 30
LAUGH_S = (12, 18)
SMILE_S = 0.63
"""When the smile in `neutral-to-smile.mp4` is half made."""
MORPH_FRAMES = 6
SIDE = 300
NOISE_LEVELS = 3
REST_FRAMES = 90
REST_STRIDE = 3


def shown(recognizer, frames):
    """The times, and the label that `run` shows at each."""
    recognizer.reset()
    labels = [next((f.label for f in recognizer.process(frame).faces), None) for frame in frames]
    return np.array([frame.time_s for frame in frames]), np.array(labels)


def shares(labels):
    counts = Counter(label or "null" for label in labels).most_common()
    return ", ".join(f"{name} {100 * count / len(labels):.1f}" for name, count in counts)


def swaying(photo, rng):
    """A face at rest: its photo as a noisy camera would film it while the head sways."""
    picture = cv2.resize(cv2.imread(str(photo), 0), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    for number in range(REST_FRAMES):
        roll, zoom, x, y = np.sin(number / np.array([11, 17, 9, 7]))
        matrix = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), 4 * roll, 1 + 0.05 * zoom)
        matrix[:, 2] += 10 * x, 4 * y
        moved = cv2.warpAffine(picture, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        noisy = moved + NOISE_LEVELS * rng.standard_normal(moved.shape, np.float32)
        yield edgefer.Frame.from_array(
            noisy.clip(0, 255).astype(np.uint8), "grey", time_s=number / FPS
        )


def video_row(model, laugh, smile, rests):
    recognizer = edgefer.Recognizer(model, max_faces=1)
    times_s, labels = shown(recognizer, laugh)
    laughing = labels[(times_s >= LAUGH_S[0]) & (times_s < LAUGH_S[1])]
    arrivals = [
        [f for f in laugh if start_s <= f.time_s < LAUGH_S[1]] for start_s in range(*LAUGH_S)
    ]
    times_s, labels = shown(recognizer, smile)
    smiling_s = times_s[labels == "happiness"]
    return {
        "The laugh is happiness, %": 100 * np.mean(laughing == "happiness"),
        "Arriving in it, %": shares([x for clip in arrivals for x in shown(recognizer, clip)[1]]),
        "The smile shows after, s": smiling_s[0] - SMILE_S if len(smiling_s) else "never",
        "At rest, %": shares([x for clip in rests for x in shown(recognizer, clip)[1]]),
    }


def video_table(data, models):
    laugh = list(edgefer.frames(data / "videos/crying-to-laughing.mp4"))
    smile = list(edgefer.frames(data / "videos/neutral-to-smile.mp4"))
    rng = np.random.default_rng(0)
    photos = sorted((data / "london/neutral").glob("*.jpg"))[::REST_STRIDE]
    rests = [list(swaying(photo, rng)) for photo in photos]
    print_table("Model", {model.name: video_row(model, laugh, smile, rests) for model in models})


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


def change_table(ckplus):
    """Each held-out CK+ person passes from each of their expressions into the next."""
    samples = read_dataset(ckplus, landmark_files=True).without(["contempt"]).samples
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
    tables = parser.add_subparsers(dest="table", required=True)
    videos = tables.add_parser("videos")
    videos.add_argument("data", type=Path, help="the folder with videos and london")
    videos.add_argument("models", type=Path, nargs="+", metavar="MODEL.efm")
    tables.add_parser("changes").add_argument("ckplus", type=Path)
    given = parser.parse_args()
    if given.table == "videos":
        video_table(given.data, given.models)
    else:
        change_table(given.ckplus)
