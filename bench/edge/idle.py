"""The share of one core that a 30 fps camera costs, beyond capture, while nobody is in view."""

import argparse
import itertools
import time

import cv2

import edgefer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", help="one without faces")
    cv2.setNumThreads(1)
    frames = itertools.islice(edgefer.frames(parser.parse_args().video), 300)
    images = [cv2.resize(frame.image, (640, 480)) for frame in frames]
    recognizer = edgefer.Recognizer()
    used_s = time.process_time()
    started_s = time.monotonic()
    # The frames are paced, because a core that wakes for each is slower than one kept busy.
    for number, image in enumerate(images):
        time.sleep(max(started_s + number / 30 - time.monotonic(), 0))
        recognizer.process(image, number / 30)
    print(f"{(time.process_time() - used_s) / (time.monotonic() - started_s):.1%} of one core")


if __name__ == "__main__":
    main()
