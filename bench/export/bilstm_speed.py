"""The `bilstm` recipe against the paper's configuration in PyTorch, on one core and in one run."""

import itertools
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import timm
import torch

import edgefer
from bench.tables import command_cost, median_ms, on_one_core, print_races, print_table
from edgefer.edge.engines.engine import INT8
from edgefer.edge.sources.opening import DEMO_CLIP
from edgefer.export.recipes.untrained import make_untrained

FRAMES = 100


def paper_head():
    lstm = torch.nn.LSTM(66, 512, 2, batch_first=True, bidirectional=True).eval()
    dense = torch.nn.Linear(1024, 8)
    steps = torch.randn(1, FRAMES, 66)
    return torch.inference_mode()(lambda: dense(lstm(steps)[0][:, -1]))


def paper_backbone(clip, batch):
    """The backbone on both pictures of each frame. Finding faces and drawing meshes is left out."""
    network = timm.create_model("efficientnet_b0", num_classes=0).eval()
    network = network.to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def run():
        crops = np.stack([cv2.resize(frame[120:360, 200:440], (224, 224)) for frame in clip] * 2)
        for part in torch.from_numpy(crops).permute(0, 3, 1, 2).split(batch):
            network(part / 255)

    return run


def main():
    on_one_core()
    clip = [frame.image for frame in itertools.islice(edgefer.frames(DEMO_CLIP), FRAMES)]
    artifacts = {
        name: make_untrained("bilstm", [f"variant={name}", "clips=240"])
        for name in ("default", "paper")
    }
    head_ms = median_ms(paper_head(), repeats=30)
    # The baseline gets whichever batch size suits this processor.
    batch = min((1, 2, 4, 8), key=lambda n: median_ms(paper_backbone(clip[:8], n), repeats=3))
    whole_ms = head_ms + median_ms(paper_backbone(clip, batch), repeats=3)
    head = INT8.load(artifacts["paper"], "bilstm")
    steps = np.ones((FRAMES, 66), np.float32).cumsum(axis=0) % 3
    head_race = "The paper's head alone, in int8", median_ms(head, steps), "PyTorch", head_ms
    races = {}
    sizes = {}
    for name, artifact in artifacts.items():
        recognizer = edgefer.Recognizer(artifact, threads=1, for_timing=True)
        own_ms = median_ms(edgefer.classify, clip, recognizer, repeats=3 if name == "paper" else 20)
        races[name] = f"`variant={name}`", own_ms, "The paper's networks in PyTorch", whole_ms
        with tempfile.TemporaryDirectory() as folder:
            # `run` would refuse an artifact that is marked as untrained.
            path = Path(folder, "m.efm")
            replace(artifact, untrained=False).save(path)
            _, peak_mb = command_cost("run", "--demo", "--model", path)
            sizes[name] = {
                "artifact MB": path.stat().st_size / 1e6,
                "head MB": len(artifact.networks[INT8.member("bilstm")]) / 1e6,
                "peak MB of `run`": peak_mb,
            }
    print_races(f"The same work, on {FRAMES} frames", [races["paper"], head_race])
    print_races("With smaller networks", [races["default"]])
    print_table("variant", sizes)


if __name__ == "__main__":
    main()
