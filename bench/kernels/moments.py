"""The moment kernels against NumPy and SciPy: speed, and agreement with float64 SciPy."""

import argparse

import numpy as np

from bench.kernels.moment_baselines import with_numpy, with_scipy
from bench.tables import median_ms, on_one_core, print_table
from edgefer.kernels import SlidingMoments, all_pairs, distance_moments


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slides", type=int, default=30 * 3600, help="default: an hour at 30 fps")
    slides = parser.parse_args().slides
    on_one_core()
    pairs = all_pairs().astype(np.intp)
    rng = np.random.default_rng(0)
    face = rng.uniform(100, 400, (68, 2))
    moving, still = ((face + rng.normal(0, s, (60, 68, 2))).astype(np.float32) for s in (2, 0.002))

    def error(moments, clip):
        return float(np.abs(moments - with_scipy(clip.astype(float))).max())

    rows = {}
    for name, function in {
        "`distance_moments`": distance_moments,
        "NumPy, float64": lambda clip: with_numpy(clip.astype(float), pairs),
        "NumPy, float32": lambda clip: with_numpy(clip, pairs),
        "`pdist` and `scipy.stats`": lambda clip: with_scipy(clip.astype(float)),
    }.items():
        time_ms = median_ms(function, moving, repeats=200)
        rows[name] = {
            "ms": time_ms,
            "time ratio": time_ms / rows["`distance_moments`"]["ms"] if rows else 1.0,
            "largest error, moving": error(function(moving), moving),
            "nearly still": error(function(still), still),
        }
    print_table("60 frames, all 2,278 pairs", rows)

    rows = {}
    for length in (15, 60, 240):
        window = SlidingMoments(length)
        for number in range(slides):
            window.push(moving[number % 60])
        ending = np.resize(still, (length, 68, 2))
        moments = [window.push(frame) for frame in ending][-1]
        rows[length] = {
            "ms a frame": median_ms(window.push, moving[0], repeats=1000),
            f"error on a still face after {slides} moving frames": error(moments, ending),
        }
    print_table("Window", rows)


if __name__ == "__main__":
    main()
