"""The survey's descriptors against scikit-image and NumPy, on one core and a 128x128 face."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from bench.tables import median_ms, on_one_core, print_races
from edgefer import kernels
from edgefer.edge.faces.cropper import FaceCropper
from edgefer.edge.faces.demo import OPEN_MOUTH, demo_faces

sys.path.append(str(Path(__file__).parents[2] / "tests"))
import texture_oracle as oracle


def main():
    on_one_core()
    face = FaceCropper({"size": 128})(*demo_faces(OPEN_MOUTH))
    lbp, lpq, offsets = (
        kernels.lbp_filters(),
        kernels.lpq_filters(),
        kernels.cooccurrence_offsets([1, 2, 3]),
    )
    uniform, levels = kernels.uniform_bins(rotation_invariant=True), face // 18
    every_code = np.arange(256, dtype=np.uint8)
    races = {
        "HOG, scikit-image": (partial(kernels.hog, face), partial(oracle.hog, face)),
        "LBP histogram, scikit-image": (
            lambda: kernels.code_histograms(kernels.pattern_codes(face, lbp), uniform),
            lambda: np.bincount(oracle.lbp(face).ravel()),
        ),
        "GLCM statistics, scikit-image": (
            partial(kernels.cooccurrence_statistics, levels, offsets, 15),
            partial(oracle.cooccurrence_statistics, levels, 15),
        ),
        "LPQ histogram, NumPy": (
            lambda: kernels.code_histograms(kernels.pattern_codes(face, lpq), every_code),
            lambda: np.bincount(oracle.pattern_codes(face, lpq).ravel()),
        ),
    }
    print_races(
        (name, *(median_ms(c, repeats=300) for c in calls)) for name, calls in races.items()
    )


if __name__ == "__main__":
    main()
