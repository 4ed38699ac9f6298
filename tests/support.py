"""Helpers that several test files use."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest

from edgefer.edge.sources.opening import DEMO_CLIP

__all__ = ["DEMO_CLIP"]

ROOT = Path(__file__).parent.parent
STANDINS = ROOT / "tests/standins"
EDGEFER = [sys.executable, "-m", "edgefer"]
BACKGROUND = 70
FUZZ_ROUNDS = int(os.environ.get("EDGEFER_FUZZ_ROUNDS", 150))
deep = pytest.mark.skipif(not find_spec("torch"), reason="needs the deep extra")


def cli(*arguments, **options):
    command = [*EDGEFER, *map(str, arguments)]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=240, **options)
    # Which test is the first to need a kernel depends on their order.
    finished.stderr = re.sub(r"(?m)^edgefer: compiling kernels.*\n", "", finished.stderr)
    return finished


def start_cli(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*EDGEFER, *map(str, arguments)], **pipes | options)


@contextmanager
def running_cli(*arguments, **options):
    with start_cli(*arguments, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_one_line(finished, status, *words):
    assert finished.returncode == status, finished.stderr
    assert len(finished.stderr.splitlines()) == 1, finished.stderr
    for word in words:
        assert word in finished.stderr


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def ffmpeg(*arguments):
    subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, stdin=subprocess.DEVNULL
    )


def encode(path, *options, size="96x64", frames=90):
    """A small moving test pattern at 30 fps: H.264 with a keyframe a second, unless overruled."""
    pattern = ["-f", "lavfi", "-i", f"testsrc2=s={size}:r=30:d={(frames - 0.1) / 30}"]
    codec = [] if "-c:v" in options else ["-c:v", "libx264"]
    keyframes = [] if "-g" in options else ["-g", 30]
    ffmpeg(*pattern, *options, *codec, *keyframes, "-threads", 1, path)
    return path


def wait_until(condition, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def write_video(path, frames, fps=30):
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = cv2.VideoWriter.fourcc(*("MJPG" if path.suffix.lower() == ".avi" else "mp4v"))
    writer = cv2.VideoWriter(str(path), codec, fps, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def write_photo(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())
    return path


def empty(size=(640, 480)):
    return np.full((size[1], size[0], 3), BACKGROUND, np.uint8)


def placed(frame, centre, *, scale=1.0, degrees=0.0, onto=None):
    """The face of a demo frame, cut out and put elsewhere."""
    canvas = empty() if onto is None else onto.copy()
    mask = (np.abs(frame[..., 0].astype(int) - BACKGROUND) > 10).astype(np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(cv2.findNonZero(mask)), 1)
    x, y, width, height = cv2.boundingRect(mask)
    middle = (x + width / 2, y + height / 2)
    matrix = cv2.getRotationMatrix2D(middle, degrees, scale)
    matrix[:, 2] += np.subtract(centre, middle)
    face, mask = (cv2.warpAffine(part, matrix, canvas.shape[1::-1]) for part in (frame, mask))
    canvas[mask > 0] = face[mask > 0]
    return canvas


def noisy(frame, rng, sigma=6):
    grain = rng.standard_normal(frame.shape[:2], np.float32)[..., None]
    return (frame + sigma * grain).clip(0, 255).astype(np.uint8)


def play(recognizer, frames, fps=30):
    return [recognizer.process(frame, number / fps).faces for number, frame in enumerate(frames)]
