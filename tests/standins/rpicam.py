"""Behaves as rpicam-vid does: padded full-range I420 on standard output, in uneven pieces."""

import itertools
import os
import sys
import time
from pathlib import Path

words, behaviour = sys.argv[1:], os.environ["STANDIN_BEHAVIOUR"]
if behaviour == "legacy":
    sys.exit("ERROR: the system appears to be configured for the legacy camera stack")
if "--list-cameras" in words:
    print(
        "No cameras available!"
        if behaviour == "absent"
        else "Available cameras\n-----------------\n"
        "0 : imx219 [3280x2464 10-bit RGGB] (/base/soc/i2c0mux/i2c@1/imx219@10)\n"
        "    Modes: 'SRGGB10_CSI2P' : 640x480 [206.65 fps - (1000, 752)/1280x960 crop]"
    )
    sys.exit(0)
with Path(os.environ["STANDIN_LOG"]).open("a") as log:
    print(os.getpid(), *words, file=log)
if behaviour == "busy":
    print("ERROR: *** failed to acquire camera /base/soc/i2c0mux ***", file=sys.stderr)
    sys.exit(255)

width, height, fps = (
    float(words[words.index(f"--{n}") + 1]) for n in ("width", "height", "framerate")
)
width, height = int(width), int(height)
alignment = 64 if behaviour == "pi4" else 128
stride = -(-width // alignment) * alignment


def plane(row, rows, length):
    return row.ljust(length, b"\xff") * rows


def pattern():
    """Dark at the left and bright at the right, outside the video range; red at the bottom."""
    luma = plane(b"\x08" * (width // 2) + b"\xf5" * (width // 2), height // 2, stride)
    luma += plane(b"\x4c" * width, height - height // 2, stride)
    top, bottom = height // 4, height // 2 - height // 4
    grey = plane(b"\x80" * (width // 2), top, stride // 2)
    blue, red = (plane(value * (width // 2), bottom, stride // 2) for value in (b"\x55", b"\xff"))
    return itertools.repeat(luma + grey + blue + grey + red)


def demo():
    import cv2

    while True:
        capture = cv2.VideoCapture(os.environ["STANDIN_CLIP"])
        while (image := capture.read()[1]) is not None:
            luma = cv2.resize(image[..., 0], (width, height))
            yield luma.tobytes() + b"\x80" * (width * height // 2)


try:
    for number, frame in enumerate(demo() if behaviour == "demo" else pattern()):
        if behaviour == "silent" or (behaviour == "stall" and number == 5):
            print("ERROR: Device timeout detected, attempting a restart!!!", file=sys.stderr)
            time.sleep(600)
        if behaviour == "exit" and number == 5:
            os.write(1, frame[:1000])
            sys.exit(255)
        sys.stderr.write("chatter " * 2000 + "\n")
        for piece in (frame[:7], frame[7:50001], frame[50001:]):
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()
        time.sleep(1 / fps)
except (KeyboardInterrupt, BrokenPipeError):
    os._exit(0)
