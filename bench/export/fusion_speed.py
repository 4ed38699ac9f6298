"""HOG-HOF and fusion against the paper's way of computing them, on one core and in one run."""

import itertools
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import timm
import torch
from skimage.feature import hog

import edgefer
from bench.tables import median_ms, on_one_core, print_races
from edgefer import kernels
from edgefer.edge.models.sequence.fusion import encoder as sizes
from edgefer.edge.sources.opening import DEMO_CLIP
from edgefer.export.recipes.fusion.network import LstmNetwork, Stack
from edgefer.export.recipes.fusion.recipe import STACKS
from edgefer.export.recipes.untrained import make_untrained

sys.path.append(str(Path(__file__).parents[2] / "tests"))
import histogram_oracle as oracle


def whole_frame_histograms(clip, landmarks):
    """Farneback on whole frames, and scikit-image's HOG on a patch at each point."""
    greys, parts = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in clip], []
    for before, after, points in zip(greys, greys[1:], landmarks, strict=False):
        flow = cv2.calcOpticalFlowFarneback(before, after, None, 0.5, 3, 15, 3, 5, 1.2, 0)
        parts.append(oracle.flow_histograms(flow, points[sizes.HOF_POINTS], radius=12, bins=12))
    for grey, points in zip(greys, landmarks, strict=True):
        for x, y in points[sizes.HOG_POINTS].astype(int):
            parts.append(hog(grey[y - 16 : y + 16, x - 16 : x + 16], 8, (32, 32), (1, 1)))
    return np.concatenate([part.ravel() for part in parts])


def paper_network(clip, faces):
    """VGG19 on the 16 faces, and the LSTM stack. Untrained weights take the same time."""
    vgg = timm.create_model("vgg19", num_classes=0).eval().to(memory_format=torch.channels_last)
    lstm = LstmNetwork(Stack(**STACKS["paper"]), np.ones((1, 16, 4096), np.float32), 6)

    @torch.inference_mode()
    def run():
        boxes = zip(clip, (face.box for face in faces), strict=True)
        crops = [
            cv2.resize(frame[y : y + h, x : x + w], (224, 224)) for frame, (x, y, w, h) in boxes
        ]
        return lstm(vgg(torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2) / 255).numpy()[None])

    return run


def kernel_rows():
    rng = np.random.default_rng(0)
    face = rng.integers(0, 256, (sizes.SIDE, sizes.SIDE), np.uint8)
    flow, points = rng.standard_normal((*face.shape, 2), np.float32), rng.uniform(5, 59, (16, 2))
    points = points.astype(np.float32)
    for name, arguments, options in (
        ("gradient_histograms", (face, points[:8]), {"radius": sizes.HOG_RADIUS, "bins": 8}),
        ("flow_histograms", (flow, points), {"radius": sizes.HOF_RADIUS, "bins": 12}),
    ):
        calls = (
            partial(getattr(module, name), *arguments, **options) for module in (kernels, oracle)
        )
        yield f"`{name}`, against NumPy", *(median_ms(call, repeats=2000) for call in calls)


def main():
    on_one_core()
    clip = [frame.image for frame in itertools.islice(edgefer.frames(DEMO_CLIP), 78, 94)]
    faces = [edgefer.Recognizer().process_photo(frame).faces[0] for frame in clip]
    # The baselines get their faces for nothing, and stop short of the SVM.
    histograms_ms = median_ms(whole_frame_histograms, clip, [f.landmarks for f in faces], repeats=5)
    network_ms = median_ms(paper_network(clip, faces), repeats=3)
    rows = list(kernel_rows())
    for recipe, baseline_ms in {
        "hoghof-svm": histograms_ms,
        "fusion": histograms_ms + network_ms,
    }.items():
        recognizer = edgefer.Recognizer(make_untrained(recipe), for_timing=True)
        rows.append(
            (
                f"`{recipe}`, 16 frames to the label",
                median_ms(edgefer.classify, clip, recognizer),
                baseline_ms,
            )
        )
    print_races(rows)


if __name__ == "__main__":
    main()
