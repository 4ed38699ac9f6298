"""Behaves as gst-launch-1.0 with nvarguscamerasrc does: it chatters on standard output."""

import os
import re
import sys
import time
from pathlib import Path

line = " ".join(sys.argv[1:])
with Path(os.environ["STANDIN_LOG"]).open("a") as log:
    print(os.getpid(), f"DISPLAY={os.environ.get('DISPLAY')}", line, file=log)
if os.environ["STANDIN_BEHAVIOUR"] == "desktop":
    sys.exit('WARNING: erroneous pipeline: no element "nvarguscamerasrc"')
if os.environ["STANDIN_BEHAVIOUR"] == "busy":
    sys.exit("Error generated. gstnvarguscamerasrc.cpp, execute: Failed to create CaptureSession")
if os.environ["STANDIN_BEHAVIOUR"] == "too-fast":
    sys.exit("execute:806 Frame Rate specified is greater than supported")
width, height = map(int, re.search(r"width=(\d+),height=(\d+),format=BGRx", line).groups())
# A 100-pixel square, to show any stretching.
side = (width - 100) // 2
blank = b"\x0a\x14\x1e\x00" * width
row = blank[: 4 * side] + b"\xff" * 400 + blank[: 4 * (width - 100 - side)]
frame = blank * (height // 2 - 50) + row * 100 + blank * (height - height // 2 - 50)
pixels = os.fdopen(int(re.search(r"fd=(\d+)", line)[1]), "wb")
try:
    while True:
        print("GST_ARGUS: Running with following settings:", flush=True)
        pixels.write(frame)
        pixels.flush()
        time.sleep(1 / 30)
except KeyboardInterrupt:
    if os.environ["STANDIN_BEHAVIOUR"] == "slow-teardown":
        # A second signal, a closed pipe or a pipe that nobody drains would each end this early.
        pixels.write(frame)
        pixels.flush()
        time.sleep(0.5)
        print("GST_ARGUS: Cleaning up", flush=True)
        Path(os.environ["STANDIN_LOG"]).with_suffix(".released").touch()
except BrokenPipeError:
    pass
os._exit(0)
