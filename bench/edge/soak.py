"""A long `edgefer run` with faces coming and going, the preview watched and MQTT connected."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import cv2
import numpy as np

import edgefer
from bench.tables import print_table
from edgefer.edge.sources.opening import DEMO_CLIP

CYCLE = 250
CYCLES_IN_CLIP = 20
SAMPLE = 1000


def write_visits(path):
    """One face, then two, then nobody for long enough that their ids are given up."""
    demo = [frame.image[60:420, 140:500] for frame in edgefer.frames(DEMO_CLIP)]
    nobody = np.full_like(demo[0], demo[0][0, 0])
    height, width = nobody.shape[:2]
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (2 * width, height))
    for number in range(CYCLE * CYCLES_IN_CLIP):
        step = number % CYCLE
        pair = demo[step] if step < 180 else nobody, demo[step - 60] if 90 < step < 180 else nobody
        video.write(np.hstack(pair))
    video.release()


def watch(link):
    with suppress(OSError):
        while urlopen(f"{link}state").read():
            time.sleep(0.1)


def resident_mb(pid):
    return (
        int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=200_000)
    parser.add_argument("--mqtt", metavar="URL", required=True, help="a broker of your own")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_visits(clip := Path(folder, "visits.mp4"))
        # One copy more than needed keeps the process alive for the last measurement.
        sources = [clip] * (given.frames // (CYCLE * CYCLES_IN_CLIP) + 1)
        command = [
            sys.executable,
            "-m",
            "edgefer",
            "run",
            *sources,
            "--jsonl",
            "-",
            "--mqtt",
            given.mqtt,
        ]
        command += ["--preview", "--preview-address", "0", "--events", f"{folder}/events.jsonl"]
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        link = child.stderr.readline().split()[-1]
        threading.Thread(target=watch, args=[link], daemon=True).start()
        recent = deque(maxlen=SAMPLE)
        rows = {}
        for count, line in enumerate(child.stdout, 1):
            recent.append(json.loads(line)["latency_ms"])
            if count in (SAMPLE, given.frames // 10, given.frames // 2, given.frames):
                rows[count] = {
                    "resident MB": f"{resident_mb(child.pid):.1f}",
                    "mean ms of the last 1,000": statistics.mean(recent),
                }
            if count == given.frames:
                child.terminate()
        if complaints := child.stderr.read():
            sys.exit(complaints)
        print_table("After frames", rows)


if __name__ == "__main__":
    main()
