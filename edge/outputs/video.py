"""Writing video files."""

import itertools
from pathlib import Path

import cv2
import numpy as np

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.errors import OutputError, UsageError
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.drawing import annotated
from edgefer.edge.outputs.output import Output
from edgefer.edge.sources.containers import is_cut
from edgefer.edge.sources.source import Source
from edgefer.edge.sources.video import native_name

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
PHOTOS_PER_S = 1.0
MAX_GAP_S = 2.0


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in CODECS:
        raise UsageError(
            f"cannot save a video as {path}", hint=f"end its name in {', '.join(CODECS)}"
        )


def unused_name(path: Path) -> Path:
    """`path`, or if that holds something, NAME-2, NAME-3 and so on."""
    names = itertools.chain(
        [path], (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))
    )
    return next(name for name in names if not name.is_file() or not name.stat().st_size)


class VideoFile:
    """Frames of another size than the first are fitted into it, between black bars."""

    def __init__(self, path: Path, fps: float, first: Image) -> None:
        check_video_name(path)
        try:
            path.write_bytes(b"")  # OpenCV does not say why it cannot write
        except OSError as error:
            raise OutputError(f"cannot write {path}: {error.strerror}") from error
        self._path, self._fps, self._written = path, fps, 0
        self._size = (max(first.shape[1] // 2, 8) * 2, max(first.shape[0] // 2, 8) * 2)
        codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
        self._writer = cv2.VideoWriter(native_name(path), cv2.CAP_FFMPEG, codec, fps, self._size)
        if not self._writer.isOpened():
            raise OutputError(f"cannot write {path}: the disk is full, or the frames are too large")
        self._start_s: float | None = None

    def write(self, image: Image) -> None:
        self._writer.write(self._fitted(image))
        self._written += 1

    def write_live(self, image: Image, time_s: float) -> None:
        """Repeat or skip the frame, so that the video plays at the speed of life."""
        if self._start_s is None or time_s - self._start_s - self._written / self._fps > MAX_GAP_S:
            self._start_s = time_s - self._written / self._fps
        for _ in range(self._written, round((time_s - self._start_s) * self._fps) + 1):
            self.write(image)

    def close(self) -> None:
        self._writer.release()
        # OpenCV swallows write errors, so the finished file is the only witness.
        readable = cv2.VideoCapture(native_name(self._path), cv2.CAP_FFMPEG).isOpened()
        if self._written and (not readable or is_cut(self._path)):
            raise OutputError(f"{self._path} could not be written whole", hint="is the disk full?")

    def _fitted(self, image: Image) -> Image:
        (width, height), (rows, columns) = self._size, image.shape[:2]
        if 0 <= rows - height <= 1 and 0 <= columns - width <= 1:
            return image[:height, :width]
        scale = min(width / columns, height / rows)
        rows, columns = max(int(rows * scale), 1), max(int(columns * scale), 1)
        top, left = (height - rows) // 2, (width - columns) // 2
        canvas = np.zeros((height, width, 3), np.uint8)
        canvas[top : top + rows, left : left + columns] = cv2.resize(image, (columns, rows))
        return canvas


class VideoOutput(Output):
    def __init__(self, path: Path, *, landmarks: bool) -> None:
        self._path, self._landmarks = path, landmarks
        self._file: VideoFile | None = None

    def begin(self, source: Source) -> None:
        self._source = source

    def write(self, frame: Frame, result: Result) -> None:
        image = annotated(frame.image, result, landmarks=self._landmarks)
        if self._file is None:
            fps = PHOTOS_PER_S if frame.is_photo else self._source.fps
            self._file = VideoFile(self._path, fps, image)
        if self._source.is_live:
            self._file.write_live(image, frame.time_s)
        else:
            self._file.write(image)

    def close(self) -> None:
        if self._file:
            self._file.close()
