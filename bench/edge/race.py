"""edgefer against its peers, end to end on one core at 640x480. See docs/benchmarks.md."""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.tables import on_one_core, print_table
from edgefer.edge.sources.opening import DEMO_CLIP


def run(python, builder, argument, video):
    """The figures of one contender, from a process of its own."""
    script = Path(__file__).with_name("contenders.py")
    command = [python, script, builder, argument, video, str(time.monotonic())]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode:
        sys.exit(f"{builder} failed:\n{finished.stderr}")
    return json.loads(finished.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", nargs="?", default=DEMO_CLIP)
    parser.add_argument("--mediapipe", metavar="PYTHON", help="the Python that has MediaPipe")
    parser.add_argument("--face-landmarker", metavar="FILE", help="its face_landmarker.task")
    parser.add_argument("--fer", metavar="PYTHON", help="the Python that has fer and TensorFlow")
    parser.add_argument("--yunet", metavar="FILE", help="YuNet's ONNX file")
    parser.add_argument("--dlib", metavar="FILE", help="dlib's 68-point predictor")
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    contenders = {
        "edgefer default": (sys.executable, "edgefer_model", "default"),
        "edgefer default, float": (sys.executable, "edgefer_model", "default float"),
        "edgefer default, with actions": (sys.executable, "edgefer_with_actions", "default"),
        "edgefer geometry": (sys.executable, "edgefer_model", "geometry"),
        "MediaPipe FaceMesh + mini-Xception": (given.mediapipe, "facemesh_xception", ""),
        "MediaPipe Face Landmarker + mini-Xception": (
            given.mediapipe,
            "face_landmarker_xception",
            given.face_landmarker,
        ),
        "fer": (given.fer, "fer_defaults", ""),
        "YuNet at 320x240, no expression": (sys.executable, "yunet_alone", given.yunet),
        "dlib HOG + 68 points, no expression": (sys.executable, "dlib_alone", given.dlib),
    }
    results = {name: [] for name, entry in contenders.items() if None not in entry}
    on_one_core()
    # Taking turns spreads any drift in the machine's speed over all of them.
    for _ in range(given.rounds):
        for name, rounds in results.items():
            rounds.append(run(*contenders[name], given.video))
    rows = {
        name: {key: statistics.median(figures[key] for figures in rounds) for key in rounds[0]}
        for name, rounds in results.items()
    }
    for row in rows.values():
        row["time ratio"] = row["mean ms"] / rows["edgefer default"]["mean ms"]
    print_table("Pipeline", rows)


if __name__ == "__main__":
    main()
