"""From 60 frames of landmarks to the label, against NumPy; and how training time scales."""

import argparse
import time
import tracemalloc
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import edgefer
from bench.kernels.moment_baselines import with_numpy
from bench.tables import median_ms, on_one_core, print_table
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.loading import load_model
from edgefer.edge.sources.opening import DEMO_CLIP
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.extraction import Example
from edgefer.export.recipes.registry import find_recipe

PAPER_FEATURES = 1114
TIMES_S = np.arange(60) / 30


def made_up_examples(count):
    """Six classes of noisy, overlapping movements of the demo face."""
    rng = np.random.default_rng(0)
    rest = edgefer.Recognizer().process(next(edgefer.frames(DEMO_CLIP))).faces[0].landmarks
    changes = rng.normal(0, 1, (6, 68, 2))
    ramp = np.linspace(0, 1, 60)[:, None, None]
    for number in range(count):
        face_shape = rng.normal(0, 2, (68, 2))
        change = changes[number % 6] + rng.normal(0, 3, (68, 2))
        clip = rest + face_shape + ramp * change + rng.normal(0, 0.1, (60, 68, 2))
        sample = Sample(Path(str(number)), "abcdef"[number % 6], str(number // 6))
        yield Example(sample, clip.astype(np.float32), TIMES_S)


def fit(recipe_name, examples, *assignments):
    recipe = find_recipe(recipe_name)
    return recipe.fit(examples, recipe.settings_type.parse(assignments), None)


def numpy_baseline(artifact, examples, is_knn):
    """The moments of the artifact's selected pairs only, and a classifier as one matrix product."""
    pairs = artifact.arrays["pairs"].astype(np.intp)
    selected = artifact.arrays["selected"]

    def features_of(clip):
        return with_numpy(clip.astype(float), pairs).take(selected).astype(np.float32)

    features = np.stack([features_of(example.features) for example in examples])
    labels = [example.sample.label for example in examples]
    mean, std = features.mean(axis=0), features.std(axis=0)
    scaled = (features - mean) / std
    if is_knn:
        weights, bias = normalize(scaled), 0
    else:
        # Any linear classifier takes this time to apply, and this one is quick to fit.
        linear = RidgeClassifier().fit(scaled, labels)
        weights, bias, labels = linear.coef_, linear.intercept_, linear.classes_
    return lambda clip: labels[(weights @ ((features_of(clip) - mean) / std) + bias).argmax()]


def race(clip_count):
    *examples, query = made_up_examples(clip_count + 1)
    clip = query.features
    rows = {"paper": {}, "default": {}}
    for recipe in ("geometry-svm", "geometry-knn"):
        paper = fit(recipe, examples, "variant=paper", f"features={PAPER_FEATURES}")
        baseline = numpy_baseline(paper, examples, is_knn=recipe == "geometry-knn")
        baseline_ms = median_ms(baseline, clip, repeats=500)
        for variant, artifact in (("paper", paper), ("default", fit(recipe, examples))):
            model = load_model(artifact, Engine())

            def ours(model=model):
                return model.name_scores(model.score_clip(clip, TIMES_S))

            ours_ms = median_ms(ours, repeats=500)
            rows[variant][f"`{recipe}`"] = {
                "ms": ours_ms,
                "The paper's features in NumPy, ms": baseline_ms,
                "Time ratio": baseline_ms / ours_ms,
                "Pairs": len(artifact.arrays["pairs"]),
                "Artifact, KB": len(artifact.to_bytes()) // 1000,
            }
    print_table("The same work: `variant=paper`", rows["paper"])
    print_table("With simpler features: the default", rows["default"])


def scaling(counts):
    rows = {}
    for count in counts:
        examples = list(made_up_examples(count))
        tracemalloc.start()
        started = time.perf_counter()
        fit("geometry-svm", examples)
        rows[count] = {
            "s": time.perf_counter() - started,
            "peak MB of arrays": tracemalloc.get_traced_memory()[1] / 1e6,
        }
        tracemalloc.stop()
    print_table("`geometry-svm` fitted on clips", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--scaling", action="store_true", help="time training instead")
    given = parser.parse_args()
    on_one_core()
    with threadpool_limits(1):
        if given.scaling:
            scaling([given.clips // 3, 10 * (given.clips // 3)])
        else:
            race(given.clips)
