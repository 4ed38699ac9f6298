"""The `siamese` recipe: JAFFE for each backbone, and its speed against PyTorch on one core."""

import argparse
import statistics
from pathlib import Path

import cv2
import numpy as np
import timm
import torch

import edgefer
from bench.export.experiment import Experiment
from bench.tables import median_ms, on_one_core, print_races, print_table
from edgefer.edge.engines.engine import INT8
from edgefer.edge.faces.demo import OPEN_MOUTH, demo_faces
from edgefer.export.evaluation import evaluate as evaluation
from edgefer.export.recipes.untrained import make_untrained

INCEPTION = "inception_resnet_v2.tf_in1k"
BACKBONES = ("embedded", "vgg16.tv_in1k", INCEPTION, f"{INCEPTION} threshold=0.5")
SEEDS = 5
REFERENCES = 70


def accuracy(jaffe):
    """One split tests only about 64 photos, so each figure is the mean of several."""
    rows = {backbone: {} for backbone in BACKBONES}
    for backbone, row in rows.items():
        for split in ("stratified", "subject"):
            given = f"backbone={backbone} holdout=0.3".split()
            reports = [
                evaluation.evaluate("siamese", jaffe, split, [*given, f"seed={seed}"])
                for seed in range(SEEDS)
            ]
            right = [100 * report["accuracy"] for report in reports]
            row[split] = f"{np.mean(right):.1f} ({min(right):.0f} to {max(right):.0f})"
            heads = [head["accuracy"] for report in reports for head in report["pairs"].values()]
            row[f"{split}, pairs"] = 100 * statistics.mean(heads)
    print_table("% right: mean (range)", rows)


def agreement(jaffe):
    """Train with VGG16 on 70% of the photos, and compare int8 with float on all of them."""
    given = ["backbone=vgg16.tv_in1k", "keep_float=yes", "holdout=0.3"]
    experiment = Experiment("siamese", jaffe, "stratified", given)
    artifact = experiment.artifact
    tested = experiment.split.tested
    both = [edgefer.Recognizer(artifact, precision=precision) for precision in ("int8", "float")]
    samples = experiment.dataset.samples
    same = np.array(
        [len({r.process_photo(s.path).faces[0].label for r in both}) == 1 for s in samples]
    )
    held_out = f"{same[tested].sum()} of the {len(tested)} held out"
    print(f"int8 and float agree on {same.sum()} of {len(same)} photos, and on {held_out}")


def speed(_):
    on_one_core()
    artifact = make_untrained(
        "siamese", ["variant=paper", "clips=96", "augment=no", "references=10,contempt:1,fear:9"]
    )
    assert len(artifact.arrays["references"]) == REFERENCES
    model = edgefer.Recognizer(artifact, threads=1, for_timing=True).model
    (face,) = demo_faces(OPEN_MOUTH)
    vgg = timm.create_model("vgg19").features.eval().to(memory_format=torch.channels_last)
    heads, cached = torch.randn(REFERENCES, 4608), torch.randn(REFERENCES, 4608)

    @torch.inference_mode()
    def with_cache():
        crop = cv2.resize(face.image[120:360, 200:440], (100, 100))[None]
        features = vgg(torch.from_numpy(crop).permute(0, 3, 1, 2) / 255).flatten(1)
        return torch.sigmoid(((cached - features).abs() * heads).sum(1))

    own_ms = median_ms(model.describe, face)
    baseline = "PyTorch, with the references' features cached", median_ms(with_cache, repeats=30)
    print_races("The same work", [("VGG19 in int8, one face", own_ms, *baseline)])
    sizes = len(artifact.networks[INT8.member("backbone")]), len(artifact.to_bytes())
    print("int8 VGG19: {:.1f} MB; the artifact: {:.1f} MB".format(*np.divide(sizes, 1e6)))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (accuracy, agreement, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("jaffe", type=Path, nargs="?")
    given = parser.parse_args()
    tables[given.table](given.jaffe)
