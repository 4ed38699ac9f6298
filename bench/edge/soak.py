"""A long `edgefer.run` with faces coming and going, the preview watched and MQTT connected.

The resident memory includes 23 MB of frames that this script keeps.
"""

import argparse
import itertools
import os
import re
import socket
import statistics
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import numpy as np

import edgefer
from bench.tables import print_table
from edgefer.edge.cli.process import keep_freed_memory
from edgefer.edge.sources.opening import DEMO_CLIP

CYCLE_FRAMES = 250
RECENT_FRAMES = 1000


def visits():
    """One face, then two, then nobody for long enough that their ids are given up, without end.

    The preview plays a file at its own speed, but takes a generator's arrays as fast as they come.
    """
    frames = itertools.islice(edgefer.frames(DEMO_CLIP), 180)
    demo = [frame.grey[60:420, 140:500].copy() for frame in frames]
    nobody = np.full_like(demo[0], demo[0][0, 0])
    for step in itertools.cycle(range(CYCLE_FRAMES)):
        first = demo[step] if step < 180 else nobody
        second = demo[step - 60] if 90 < step < 180 else nobody
        yield np.hstack([first, second])


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def watch(address, views):
    with suppress(OSError):
        while True:
            views.append(len(urlopen(f"http://{address}/state").read()))
            time.sleep(0.1)


def resident_mb():
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=200_000)
    parser.add_argument("--mqtt", metavar="URL", required=True, help="a broker of your own")
    given = parser.parse_args()
    keep_freed_memory()
    address = free_address()
    views = []
    recent_ms = deque(maxlen=RECENT_FRAMES)
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        results = edgefer.run(
            itertools.islice(visits(), given.frames),
            fps=30,
            jsonl=os.devnull,
            events=Path(folder, "events.jsonl"),
            mqtt=given.mqtt,
            preview=True,
            preview_address=address,
        )
        for count, result in enumerate(results, 1):
            if count == 1:
                threading.Thread(target=watch, args=[address, views], daemon=True).start()
            recent_ms.append(result.latency_ms)
            if count in (RECENT_FRAMES, given.frames // 10, given.frames // 2, given.frames):
                rows[count] = {
                    "resident MB": f"{resident_mb():.1f}",
                    "mean ms of the last 1,000": statistics.mean(recent_ms),
                    "views of the preview": len(views),
                }
    print_table("After frames", rows)


if __name__ == "__main__":
    main()
