"""The CPU seconds of a whole process for a minute of live camera, start-up included.

The cameras are the tests' stand-in for `rpicam-vid`, and FFmpeg serving MJPEG and H.264 on the
loopback address. Their own time is not counted. All loops run at once, in the same conditions.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from bench.tables import print_table

STANDIN = Path(__file__).parents[2] / "tests/standins/rpicam.py"
FFMPEG = ["ffmpeg", "-nostdin", "-v", "fatal"]
FIT = "fps=30,scale=640:480:force_original_aspect_ratio=increase,crop=640:480"
STREAMS = {
    "MJPEG": ("-c:v mjpeg -q:v 5", "mpjpeg"),
    "H.264": ("-c:v libx264 -preset veryfast -g 30 -bf 0 -b:v 1M", "mpegts"),
}


def encoded(video, options, path):
    subprocess.run(
        [*FFMPEG, "-i", video, "-t", "10", "-an", "-vf", FIT, *options.split(), path], check=True
    )
    return path


def started(stack, command, **options):
    child = stack.enter_context(subprocess.Popen(command, **options))
    stack.callback(child.kill)
    return child


def served(stack, clip, container):
    """The URL at which the clip plays in a loop, for one reader."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}/camera"
    output = ["-c", "copy", "-f", container, "-listen", "1", url]
    started(stack, [*FFMPEG, "-re", "-stream_loop", "-1", "-i", clip, *output])
    return url


def with_standin(folder, clip):
    """An environment in which `rpicam-vid` plays the clip."""
    program = folder / "rpicam-vid"
    program.write_text(f"#!{sys.executable}\n{STANDIN.read_text()}")
    program.chmod(0o755)
    own = {"STANDIN_BEHAVIOUR": "demo", "STANDIN_LOG": os.devnull, "STANDIN_CLIP": str(clip)}
    return os.environ | own | {"PATH": f"{folder}:{os.environ['PATH']}"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", help="one with a face")
    parser.add_argument("--mediapipe", metavar="PYTHON", help="the Python that has MediaPipe")
    parser.add_argument("--frames", type=int, default=1800)
    given = parser.parse_args()
    pythons = {"capture_alone": sys.executable, "edgefer_run": sys.executable}
    pythons |= {"peer": given.mediapipe} if given.mediapipe else {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        urls = {("rpicam-vid", loop): "" for loop in pythons}
        for camera, (options, container) in STREAMS.items():
            clip = encoded(given.video, options, folder / f"{camera}.mkv")
            urls |= {(camera, loop): served(stack, clip, container) for loop in pythons}
        environment = with_standin(folder, clip)
        time.sleep(2)  # Trying whether a server listens would use up its one connection.
        script = Path(__file__).with_name("camera_loops.py")
        children = {
            (camera, loop): started(
                stack,
                [pythons[loop], script, loop, url, str(given.frames)],
                env=environment,
                stdout=subprocess.PIPE,
            )
            for (camera, loop), url in urls.items()
        }
        rows = {}
        for (camera, loop), child in children.items():
            cpu_s, peak_mb = map(float, child.communicate()[0].split()[-2:])
            rows.setdefault(camera, {}).update({f"{loop} s": cpu_s, f"{loop} MB": peak_mb})
    print_table(f"{given.frames} frames at 640x480", rows)


if __name__ == "__main__":
    main()
