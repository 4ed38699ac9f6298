"""`--save`: the annotated video, in segments when it grows long."""

import contextlib
import logging
from collections import deque
from pathlib import Path

from edgefer.edge.core.arrays import Image
from edgefer.edge.core.frame import Frame
from edgefer.edge.core.results import Result
from edgefer.edge.outputs.drawing import annotated
from edgefer.edge.outputs.output import Output
from edgefer.edge.outputs.storage import (
    FileInUseError,
    LockedFile,
    Retention,
    numbered_names,
    reporting_errors,
)
from edgefer.edge.outputs.video import VideoFile
from edgefer.edge.sources.source import Source

log = logging.getLogger(__name__)

PHOTO_S = 1.0
# A muxer keeps its index in memory until the file is closed, so live segments are limited in time.
LIVE_SEGMENT_S = 3600.0


class VideoOutput(Output):
    """Several sources play one after the other, each at its own times."""

    def __init__(self, path: Path, retention: Retention, *, landmarks: bool) -> None:
        self._path = path
        self._retention = retention
        self._landmarks = landmarks
        self._names = numbered_names(path)
        self._segment: tuple[LockedFile, VideoFile] | None = None
        self._full_segments: deque[Path] = deque()
        self._is_first_segment = True
        self._offset_s: float | None = None
        self._end_s = 0.0

    def begin(self, source: Source) -> None:
        self._source = source
        self._offset_s = None

    def write(self, frame: Frame, result: Result) -> None:
        image = annotated(frame.image, result, landmarks=self._landmarks)
        period_s = PHOTO_S if frame.is_photo else 1 / self._source.fps
        if self._offset_s is None or frame.is_photo:
            self._offset_s = self._end_s - frame.time_s
        time_s = self._offset_s + frame.time_s
        self._end_s = time_s + period_s
        with reporting_errors(self._path):
            self._end_segment_if_due()
            file, video = self._segment or self._begin_segment(1 / period_s, image)
            file.check_room(video.next_size - file.size)
        video.write(image, time_s)

    def close(self) -> None:
        if self._segment:
            file, video = self._segment
            self._segment = None
            with contextlib.closing(file):
                video.close()

    def _end_segment_if_due(self) -> None:
        if not self._segment:
            return
        file, video = self._segment
        limit = self._retention.max_bytes
        keep = self._retention.keep
        is_large = limit is not None and video.next_size > limit
        is_long = self._source.is_live and video.length_s >= LIVE_SEGMENT_S
        if not file.is_in_place():
            log.info("%s was moved or deleted; beginning a new video", file.path)
            self._names = numbered_names(self._path)
            self.close()
        elif file.path and (is_large or is_long):
            self.close()
            self._full_segments.append(file.path)
            if keep is not None and len(self._full_segments) > keep:
                self._full_segments.popleft().unlink(missing_ok=True)

    def _begin_segment(self, fps: float, first: Image) -> tuple[LockedFile, VideoFile]:
        if self._is_first_segment and not self._retention.append:
            path = next(self._names)
            file = LockedFile(path)
        else:
            path, file = self._lock_unused_name()
            if self._is_first_segment and path != self._path:
                log.info("%s holds another recording; saving to %s", self._path, path)
        self._is_first_segment = False
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(file.close)
            file.check_room()
            self._segment = file, VideoFile(path, fps, first)
            on_failure.pop_all()
        return self._segment

    def _lock_unused_name(self) -> tuple[Path, LockedFile]:
        while True:
            path = next(self._names)
            if not path.is_file() or not path.stat().st_size:
                with contextlib.suppress(FileInUseError):
                    return path, LockedFile(path)
