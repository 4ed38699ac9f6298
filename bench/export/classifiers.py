"""Landmarks to label for 60 frames, against SciPy and scikit-learn; and how training scales."""

import argparse
import time
import tracemalloc
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import edgefer
from bench.kernels.moment_baselines import with_scipy
from bench.tables import median_ms, print_table
from edgefer.edge.engines.engine import Engine
from edgefer.edge.models.loading import load_model
from edgefer.edge.sources.opening import DEMO_CLIP
from edgefer.export.classical.heads import make_classifier
from edgefer.export.datasets.dataset import Sample
from edgefer.export.features.extraction import Example
from edgefer.export.recipes.registry import RECIPES
from edgefer.kernels import distance_moments

PAPER_FEATURES = 1114
TIMES_S = np.arange(60) / 30


def made_up_examples(count):
    """Six classes of noisy, overlapping movements of the demo face."""
    rng = np.random.default_rng(0)
    rest = edgefer.Recognizer().process(next(edgefer.frames(DEMO_CLIP))).faces[0].landmarks
    changes, ramp = rng.normal(0, 1, (6, 68, 2)), np.linspace(0, 1, 60)[:, None, None]
    for number in range(count):
        own, change = rng.normal(0, 2, (68, 2)), changes[number % 6] + rng.normal(0, 3, (68, 2))
        clip = rest + own + ramp * change + rng.normal(0, 0.1, (60, 68, 2))
        sample = Sample(Path(str(number)), "abcdef"[number % 6], str(number // 6))
        yield Example(sample, clip.astype(np.float32), TIMES_S)


def baseline(head, examples):
    features = np.stack([distance_moments(e.features).ravel()[:PAPER_FEATURES] for e in examples])
    fitted = make_classifier(head, as_paper=True, cost=1.0, seed=0)
    fitted.fit(features, [example.sample.label for example in examples])
    return lambda clip: fitted.predict(with_scipy(clip).reshape(1, -1)[:, :PAPER_FEATURES])


def race(stored):
    *examples, query = made_up_examples(stored + 1)
    rows = {}
    for name, head in (("geometry-svm", "linear"), ("geometry-knn", "knn")):
        theirs = baseline(head, examples)
        for variant, features in (("default", None), ("paper", PAPER_FEATURES)):
            artifact = RECIPES[name].fit(
                examples, {"variant": variant, "seed": 0, "features": features}
            )
            model = load_model(artifact, Engine())

            def ours(clip, model=model):
                return model.name_scores(model.score_clip(clip, TIMES_S))

            ours_ms = median_ms(ours, query.features, repeats=500)
            theirs_ms = median_ms(theirs, query.features)
            rows[f"`{name}`, {variant}"] = {
                "ms": ours_ms,
                "SciPy and scikit-learn, ms": theirs_ms,
                "time ratio": theirs_ms / ours_ms,
                "features": len(artifact.arrays["selected"]),
                "KB": len(artifact.to_bytes()) // 1000,
            }
    print_table(f"Trained on {stored} clips", rows)


def scaling(counts):
    rows = {}
    for count in counts:
        examples, settings = (
            list(made_up_examples(count)),
            {"variant": "default", "seed": 0, "features": None},
        )
        tracemalloc.start()
        started = time.perf_counter()
        RECIPES["geometry-svm"].fit(examples, settings)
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
    with threadpool_limits(1):
        if given.scaling:
            scaling([given.clips // 3, 10 * (given.clips // 3)])
        else:
            race(given.clips)
