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
# The preview plays a file at its own speed. Arrays from a generator are not held back.
RUN_ON_ARRAYS = """
import http.client, socket, sys, edgefer
with socket.create_server(("127.0.0.1", 0)) as probe:
    address = f"127.0.0.1:{probe.getsockname()[1]}"
viewer = http.client.HTTPConnection(address)
arrays = (frame.image for frame in edgefer.frames(sys.argv[1]))
preview = {"preview": True, "preview_address": address} if sys.argv[2:] else {}
if preview:
    from edgefer.edge.outputs.preview import output
    output.REFRESH_S = 0  # Frames come faster than a camera's, and each request gets a new picture.
for number, _ in enumerate(edgefer.run(arrays, fps=30, **preview)):
    if "watched" in sys.argv and number % 2:
        viewer.request("GET", "/state")
        assert b"jpeg" in viewer.getresponse().read()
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

    def study(self, count):
        folder = self.folder / f"study-{count}"
        if not folder.exists():
            folder.mkdir()
            for number in range(count):
                shutil.copy(self.clip("480p", 1), folder / f"{number}.mp4")
        return folder

    def table(self):
        """A label CSV from Windows, where the case of a name does not matter."""
        path = self.folder / "labels.csv"
        folder = self.photos(10_000, "480p").name
        rows = (f"{folder}\\{number}.JPG,happy\n" for number in range(10_000))
        path.write_text("path,label\n" + "".join(rows))
        return path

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
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def children_cpu_s():
    times = os.times()
    return times.children_user + times.children_system


def cost_row(*arguments, cost=command_cost, **options):
    before_s = children_cpu_s()
    run_s, peak_mb = cost(*arguments, **options)
    return {"s": run_s, "CPU s": children_cpu_s() - before_s, "peak MB": peak_mb}


def medians(measure, *arguments, **options):
    """Of as many rounds as start within two seconds, and at most five."""
    rounds = []
    ends_s = time.monotonic() + 2
    while len(rounds) < 5 and time.monotonic() < ends_s:
        rounds.append(measure(*arguments, **options))
    return {column: np.median([row[column] for row in rounds]) for column in rounds[0]}


def source_round(path):
    decode_s = seconds(decode, path)
    row = cost_row("run", path, "--jsonl", os.devnull)
    return {"decoding s": decode_s, **row, "over decoding": row["s"] / decode_s}


def videos(inputs, _):
    clips = {f"{size}, 10 s": inputs.clip(size) for size in SIZES}
    clips["240p, 5 min"] = inputs.clip("240p", 300)
    clips["1080p, 1 min"] = inputs.clip("1080p", 60)
    clips["1080p, 10 s, 16 faces"] = inputs.clip("1080p", across=4)
    return {name: medians(source_round, path) for name, path in clips.items()}


def photos(inputs, _):
    folders = ((100, "480p"), (10_000, "480p"), (100, "4K"))
    return {
        f"{n:,} at {size}": medians(source_round, inputs.photos(n, size)) for n, size in folders
    }


def start(inputs, _):
    rows = {"`--help`": medians(cost_row, "--help")}
    cache = inputs.folder / "cache"
    own_cache = os.environ | {"XDG_CACHE_HOME": str(cache), "NUMBA_CACHE_DIR": str(cache)}
    for model in ("default", "geometry"):
        shutil.rmtree(cache, ignore_errors=True)
        first = ["run", "--demo", "--frames", 1, "--model", model]
        rows[f"`{model}`, empty caches"] = cost_row(*first, env=own_cache)
        rows[f"`{model}`"] = medians(cost_row, *first, env=own_cache)
    return rows


def features(inputs, _):
    clip = inputs.clip("480p", 30)
    crowd = inputs.clip("480p", across=3)
    out = inputs.folder / "out"
    rules = [
        f"--when=t{n}=happiness>0.{n + 10} and facing>0.2 and yaw<{n + 20} and jawOpen<0.9 for 1s"
        for n in range(32)
    ]
    calls = {
        "`run`, 30 s at 480p": ["run", clip],
        "with `--jsonl`": ["run", clip, "--jsonl", out],
        "with `--csv --landmarks --actions`": [
            "run",
            clip,
            "--csv",
            out,
            "--landmarks",
            "--actions",
        ],
        "with `--events` and a trigger": ["run", clip, "--events", out, "--when", "smiling"],
        "with `--save`": ["run", clip, "--save", f"{out}.mp4"],
        "`run`, 10 s of 9 faces": ["run", crowd],
        "with `--events` and 32 triggers": ["run", crowd, "--events", out, *rules],
        "with `--csv --actions`": ["run", crowd, "--csv", out, "--actions"],
        "`classify`, 30 s at 480p": ["classify", clip],
        "`classify`, a study of 2 clips of 1 s": ["classify", inputs.study(2), "--csv", out],
        "`classify`, a study of 100": ["classify", inputs.study(100), "--csv", out],
        "`run`, that study": ["run", inputs.study(100), "--csv", out],
        "`run`, to the first of 10,000 listed photos": ["run", inputs.table(), "--frames", 1],
        "`report`, 1 hour of 10 faces": ["report", inputs.run_file(), "-o", f"{out}.html"],
    }
    rows = {name: cost_row(*arguments, timeout=120) for name, arguments in calls.items()}
    for name, preview in {
        "": [],
        ", page unwatched": ["idle"],
        ", page watched": ["watched"],
    }.items():
        row = cost_row(RUN_ON_ARRAYS, clip, *preview, cost=program_cost)
        rows[f"`edgefer.run`, 30 s of arrays{name}"] = row
    return rows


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
    tables = {table.__name__: table for table in (videos, photos, start, features, recipes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="+", choices=tables)
    parser.add_argument("--data", type=Path, help="labelled clips, for the recipes")
    given = parser.parse_args()
    for name in given.tables:
        print_table(name, tables[name](Inputs(given.video, given.folder), given.data))
