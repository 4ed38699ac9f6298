"""The loops that `camera.py` sets beside `edgefer run`, each in its own process and environment."""

import itertools
import resource
import subprocess
import sys

WIDTH, HEIGHT = 640, 480
RPICAM = f"rpicam-vid -t 0 -n --width {WIDTH} --height {HEIGHT} --framerate 30 --codec yuv420 -o -"


def raw_frames():
    child = subprocess.Popen(RPICAM.split(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    while frame := child.stdout.read(WIDTH * HEIGHT * 3 // 2):
        yield frame


def capture_alone(url):
    """Read or decode each frame on one thread, and do nothing with it."""
    if not url:
        return raw_frames()
    import av

    container = av.open(url)
    container.streams.video[0].codec_context.thread_count = 1
    return container.decode(video=0)


def peer(url):
    """The usual loop: BGR frames from OpenCV, for FaceMesh and mini-Xception."""
    import contenders
    import cv2
    import numpy as np

    cv2.setNumThreads(1)
    process = contenders.facemesh_xception(None)
    if url:
        capture = cv2.VideoCapture(url)
        frames = (capture.read()[1] for _ in itertools.count())
    else:
        planes = (np.frombuffer(frame, np.uint8).reshape(-1, WIDTH) for frame in raw_frames())
        frames = (cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_I420) for frame in planes)
    return (process(frame, 0) for frame in frames)


def edgefer_run(url):
    from edgefer.edge.cli.main import main

    source = [url] if url else ["--camera", "0"]
    sys.argv[1:] = ["run", *source, "--frames", sys.argv[3], "--jsonl", "/dev/null"]
    try:
        main()
    except SystemExit as finished:
        if finished.code:
            raise
    return itertools.repeat(None)


if __name__ == "__main__":
    loop, url, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
    frames = globals()[loop](url)
    for _ in range(count):
        next(frames)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    with open("/proc/self/status") as status:  # noqa: PTH123
        peak_kb = next(line.split()[1] for line in status if line.startswith("VmHWM"))
    print(usage.ru_utime + usage.ru_stime, int(peak_kb) * 1024 / 1e6)
