"""Every feature through the command line and the Python API, on small and large inputs.

The inputs are made from one video of a face, and kept in FOLDER. It needs FFmpeg.
"""

import argparse
import itertools
import json
import math
import os
import shutil
import subprocess
import time
from pathlib import Path

import av
import cv2
import numpy as np

import edgefer
from bench.tables import command_cost, print_table, program_cost
from edgefer.edge.core.labels import ANGLES, EXPRESSIONS, SIGNALS
from edgefer.export.recipes.registry import RECIPES

SIZES = {"240p": (426, 240), "480p": (854, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
ONE_CORE = [max(os.sched_getaffinity(0))]
# The preview plays a file at its own speed. Arrays from a generator are not held back.
RUN_ON_ARRAYS = """
import sys, edgefer
arrays = (frame.image for frame in edgefer.frames(sys.argv[1]))
preview = {"preview": True, "preview_address": "127.0.0.1:0"} if sys.argv[2:] else {}
for _ in edgefer.run(arrays, fps=30, **preview):
    pass
"""


class Inputs:
    def __init__(self, video, folder):
        self._video = video
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def clip(self, size, seconds=10, across=1):
        """H.264 at 30 fps, with `across` x `across` copies of the face."""
        width, height = SIZES[size]
        path = self.folder / f"{size}-{seconds}-{across}.mp4"
        if path.exists():
            return path
        if seconds > 10:
            source = ["-stream_loop", -1, "-i", self.clip(size), "-c", "copy"]
        else:
            wide, high = width // across, height // across
            count = across * across
            fit = f"fps=30,scale=-2:{high},pad='max(iw,{wide})':ih:-1:0,crop={wide}:{high}"
            tiles = f",split={count},xstack=grid={across}x{across}" * (across > 1)
            source = ["-stream_loop", -1, "-i", self._video, "-filter_complex", fit + tiles]
            source += ["-an", "-preset", "veryfast", "-pix_fmt", "yuv420p"]
        subprocess.run(
            map(str, ["ffmpeg", "-v", "error", *source, "-t", seconds, path]), check=True
        )
        return path

    def photos(self, count, size):
        folder = self.folder / f"{size}-{count}"
        if not folder.exists():
            folder.mkdir()
            frames = itertools.islice(edgefer.frames(self.clip(size)), 50)
            files = [cv2.imencode(".jpg", frame.image)[1] for frame in frames]
            for number in range(count):
                files[number % len(files)].tofile(folder / f"{number}.jpg")
        return folder

    def run_file(self):
        """An hour at 30 fps with ten faces, each changing about every three seconds."""
        path = self.folder / "hour.jsonl"
        rng = np.random.default_rng(0)
        if not path.exists():
            scores = dict(zip(EXPRESSIONS, rng.dirichlet(np.ones(8)).round(4), strict=True))
            face = {"box": [246, 176, 150, 152], "confidence": 0.9312, "scores": scores}
            labels = [0] * 10
            with path.open("w") as file:
                for frame in range(108_000):
                    labels = np.where(rng.random(10) < 0.01, rng.integers(8, size=10), labels)
                    signals = drifting_signals(frame / 30)
                    faces = [
                        {"id": n + 1, **face, "label": EXPRESSIONS[label], "signals": signals}
                        for n, label in enumerate(labels)
                    ]
                    moment = {"source": "hour.mp4", "frame": frame, "time_s": round(frame / 30, 4)}
                    print(json.dumps({**moment, "latency_ms": 3.1, "faces": faces}), file=file)
        return path


def drifting_signals(time_s):
    """Each signal swings through its usual range at a pace of its own."""
    signals = {}
    for number, name in enumerate(SIGNALS, 1):
        wave = math.sin(time_s / number)
        signals[name] = round(30 * wave if name in ANGLES else 0.5 + wave / 2, 4)
    return signals


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def decode(path):
    """Only decode: a folder's photos one by one, or a video on all cores."""
    if path.is_dir():
        for photo in path.iterdir():
            cv2.imread(str(photo))
        return
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def through_the_api(path):
    recognizer = edgefer.Recognizer()
    return [(r.latency_ms, len(r.faces)) for r in map(recognizer.process, edgefer.frames(path))]


def source_round(path):
    decode_s = seconds(decode, path)
    run_s, peak_mb = command_cost("run", path, "--jsonl", os.devnull)
    started = time.perf_counter()
    latencies, faces = np.transpose(through_the_api(path))
    api_s = time.perf_counter() - started
    return {
        "faces": round(faces.mean(), 1),
        "ms a frame": latencies.mean(),
        "decoding s": decode_s,
        "`run` s": run_s,
        "over decoding": run_s / decode_s,
        "on one core s": command_cost("run", path, "--jsonl", os.devnull, cores=ONE_CORE)[0],
        "API s": api_s,
        "peak MB": peak_mb,
    }


def source_row(path):
    """Medians of as many rounds as start within two minutes, and at most five."""
    rounds = []
    ends_s = time.monotonic() + 120
    while len(rounds) < 5 and time.monotonic() < ends_s:
        rounds.append(source_round(path))
    return {column: np.median([row[column] for row in rounds]) for column in rounds[0]}


def videos(inputs, _):
    clips = {f"{size}, 10 s": inputs.clip(size) for size in SIZES}
    clips |= {f"1080p, 10 s, {n * n} faces": inputs.clip("1080p", across=n) for n in (2, 4)}
    clips |= {"1080p, 1 s": inputs.clip("1080p", 1), "1080p, 2 min": inputs.clip("1080p", 120)}
    clips["240p, 1 hour"] = inputs.clip("240p", 3600)
    return {name: source_row(path) for name, path in clips.items()}


def photos(inputs, _):
    folders = ((1, "480p"), (100, "480p"), (10_000, "480p"), (100, "4K"))
    return {f"{n:,} at {size}": source_row(inputs.photos(n, size)) for n, size in folders}


def commands(inputs, _):
    clip = inputs.clip("480p", 120)
    out = inputs.folder / "out"
    cache = inputs.folder / "cache"
    calls = {
        "`--help`": ["--help"],
        "`info default`": ["info", "default"],
        "`run`, 2 min at 480p": ["run", clip],
        **{
            f"with `--{name}`": ["run", clip, f"--{name}", out]
            for name in ("jsonl", "csv", "events")
        },
        "with `--jsonl --landmarks`": ["run", clip, "--jsonl", out, "--landmarks"],
        "with `--csv --landmarks`": ["run", clip, "--csv", out, "--landmarks"],
        "with `--save`": ["run", clip, "--save", f"{out}.mp4"],
        "`classify`, the same clip": ["classify", clip],
        "`classify`, 1 hour at 240p": ["classify", inputs.clip("240p", 3600)],
        "`report`, 1 hour of 10 faces": ["report", inputs.run_file(), "-o", f"{out}.html"],
    }
    rows = {name: command_cost(*arguments) for name, arguments in calls.items()}
    rows["`edgefer.run` on that clip's arrays"] = program_cost(RUN_ON_ARRAYS, clip)
    rows["with `preview=True`, unwatched"] = program_cost(RUN_ON_ARRAYS, clip, "preview")
    own_cache = os.environ | {"XDG_CACHE_HOME": str(cache), "NUMBA_CACHE_DIR": str(cache)}
    for model in ("default", "geometry"):
        shutil.rmtree(cache, ignore_errors=True)
        for start in ("cold", "cached"):
            first = ["run", "--demo", "--frames", 1, "--model", model]
            rows[f"First result, `{model}`, {start}"] = command_cost(*first, env=own_cache)
    print(f"the report: {Path(f'{out}.html').stat().st_size / 1e6:.2f} MB")
    return {name: {"s": cost[0], "peak MB": cost[1]} for name, cost in rows.items()}


def recipes(inputs, data):
    """The faces are found anew for `train`, and come from the cache for `evaluate`."""
    rows = {}
    cache = inputs.folder / "cache"
    clip = inputs.clip("480p")
    own_cache = os.environ | {"XDG_CACHE_HOME": str(cache)}
    for name in RECIPES:
        shutil.rmtree(cache, ignore_errors=True)
        model = inputs.folder / f"{name}.efm"
        train_s, train_mb = command_cost("train", name, data, "-o", model, env=own_cache)
        evaluate_s = command_cost("evaluate", name, data, "--set", "folds=3", env=own_cache)[0]
        recognizer = edgefer.Recognizer(model)
        results = list(map(recognizer.process, edgefer.frames(clip)))
        run_s, run_mb = command_cost("run", clip, "--model", model)
        rows[f"`{name}`"] = {
            "`train` s": train_s,
            "its MB": train_mb,
            "`evaluate` s": evaluate_s,
            "ms a frame": np.mean([result.latency_ms for result in results]),
            "`run` s": run_s,
            "`run` MB": run_mb,
        }
    return rows


if __name__ == "__main__":
    tables = {table.__name__: table for table in (videos, photos, commands, recipes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--data", type=Path, help="labelled clips, for the recipes")
    given = parser.parse_args()
    for name in given.tables:
        print_table(name, tables[name](Inputs(given.video, given.folder), given.data))
