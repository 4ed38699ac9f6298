"""The descriptor kernels against the fastest of several baselines, on one core."""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

from bench.kernels import descriptor_baselines as baselines
from bench.tables import median_ms, on_one_core, print_table
from edgefer import kernels
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.demo import OPEN_MOUTH, demo_faces
from edgefer.edge.models.sequence.fusion import encoder as fusion

sys.path.append(str(Path(__file__).parents[2] / "tests"))
import histogram_oracle
import texture_oracle

GLCM_LEVELS = 15
time_ms = partial(median_ms, repeats=300)


def race(ours, rivals):
    """A table row. Each rival must give our result, so that all do the same work."""
    for name, rival in rivals.items():
        # Where a response ties with zero, rounding moves a few pixels to another bin.
        np.testing.assert_allclose(np.ravel(rival()), np.ravel(ours()), 1e-3, 5e-3, err_msg=name)
    return row(time_ms(ours), {name: time_ms(rival) for name, rival in rivals.items()})


def row(ours_ms, rivals_ms):
    fastest = min(rivals_ms, key=rivals_ms.get)
    return {
        "ms": ours_ms,
        "Fastest baseline": fastest,
        "Its ms": rivals_ms[fastest],
        "Time ratio": rivals_ms[fastest] / ours_ms,
        "scikit-image, ms": rivals_ms.get("scikit-image", ""),
    }


def race_hog(face, opencv4_python):
    answer = subprocess.check_output(
        [opencv4_python, baselines.__file__], input=json.dumps(face.tolist()), text=True
    )
    rivals_ms = {"OpenCV 4": float(answer), "scikit-image": time_ms(texture_oracle.hog, face)}
    return row(time_ms(kernels.hog, face), rivals_ms)


def race_patterns(face, filters, bins, **more_rivals):
    def histogram_of(find_codes):
        return lambda: baselines.code_histogram(find_codes(face, filters).astype(np.uint8), bins)

    return race(
        lambda: kernels.code_histograms(kernels.pattern_codes(face, filters), bins),
        {
            "OpenCV": histogram_of(baselines.pattern_codes),
            "NumPy": histogram_of(texture_oracle.pattern_codes),
            **more_rivals,
        },
    )


def race_lbp(face):
    def with_scikit_image():
        codes = texture_oracle.lbp(face)
        return np.bincount(codes.ravel()) / codes.size

    bins = kernels.uniform_bins(rotation_invariant=True)
    return race_patterns(face, kernels.lbp_filters(), bins, **{"scikit-image": with_scikit_image})


def race_glcm(face):
    image = face // 18
    arguments = image, kernels.cooccurrence_offsets([1, 2, 3]), GLCM_LEVELS
    return race(
        partial(kernels.cooccurrence_statistics, *arguments),
        {
            "OpenCV": partial(baselines.cooccurrence_statistics, *arguments),
            "scikit-image": partial(texture_oracle.cooccurrence_statistics, image, GLCM_LEVELS),
        },
    )


def race_point_histograms():
    """At the sizes that the `fusion` recipe uses."""
    rng = np.random.default_rng(0)
    face = rng.integers(0, 256, (fusion.SIDE, fusion.SIDE), np.uint8)
    flow = rng.standard_normal((*face.shape, 2), np.float32)
    points = rng.uniform(5, 59, (16, 2)).astype(np.float32)
    rows = {}
    for name, arguments, radius, bins in (
        ("gradient_histograms", (face, points[:8]), fusion.HOG_RADIUS, fusion.HOG_BINS),
        ("flow_histograms", (flow, points), fusion.HOF_RADIUS, fusion.HOF_BINS),
    ):
        ours, with_numpy = (
            partial(getattr(module, name), *arguments, radius=radius, bins=bins)
            for module in (kernels, histogram_oracle)
        )
        rows[f"`{name}`"] = race(ours, {"NumPy": with_numpy})
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--opencv4", metavar="PYTHON", help="a Python with OpenCV 4; HOG is left out without it"
    )
    opencv4_python = parser.parse_args().opencv4
    on_one_core()
    face = FaceCropper({"size": 128})(*demo_faces(OPEN_MOUTH))
    rows = {"HOG": race_hog(face, opencv4_python)} if opencv4_python else {}
    rows["LBP histogram"] = race_lbp(face)
    rows["GLCM statistics"] = race_glcm(face)
    every_code = np.arange(256, dtype=np.uint8)
    rows["LPQ histogram"] = race_patterns(face, kernels.lpq_filters(), every_code)
    print_table("Kernel", rows | race_point_histograms())


if __name__ == "__main__":
    main()
