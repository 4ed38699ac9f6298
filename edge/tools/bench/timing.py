"""Timing one model on this device. `edgefer bench` runs it in a new process for each model."""

import itertools
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from edgefer.edge.artifact import artifact_path
from edgefer.edge.core.errors import ModelError
from edgefer.edge.core.frame import Frame
from edgefer.edge.device.board import available_memory_mb, peak_memory_mb
from edgefer.edge.pipeline.classify import classify
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.cameras.discovery import open_camera
from edgefer.edge.sources.opening import open_source
from edgefer.edge.sources.source import Source, View

SOURCE_FRAMES = 300
MIN_SEQUENCES = 3
COPIES_IN_MEMORY = 5
"""How many times its own size a network takes while it is read, parsed, optimized and packed."""


def percentiles(times_ms: list[float]) -> dict[str, float]:
    values = np.percentile(times_ms, (50, 95, 99)).round(4).tolist()
    return dict(zip(("p50", "p95", "p99"), values, strict=True))


def looped(source: str, view: View | None = None) -> Generator[Frame, None, None]:
    """Repeat the first frames of a source without end.

    They are decoded anew each time, since frames kept in memory would count toward its peak.
    """
    time_s = 0.0
    view = replace(view or View(), reads_ahead=False)
    while True:
        with open_source(source, view, as_clip=True) as frames:
            for frame in itertools.islice(frames, SOURCE_FRAMES):
                time_s += 1 / frames.fps
                yield replace(frame, time_s=time_s)


def _time_stages(recognizer: Recognizer) -> dict[str, list[float]]:
    """From now on, record the time of each call to each stage."""
    times_ms: dict[str, list[float]] = defaultdict(list)

    def timed(stage: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any) -> Any:
            started = time.perf_counter()
            result = call(*arguments)
            times_ms[stage].append(1000 * (time.perf_counter() - started))
            return result

        return wrapper

    for stage, owner, method in (
        ("detect", recognizer.finder.detector, "detect"),
        ("landmarks", recognizer.finder.landmarker, "locate"),
        ("describe", recognizer.model, "describe"),
        ("decide", recognizer.model, "score_clip"),
    ):
        setattr(owner, method, timed(stage, getattr(owner, method)))
    return times_ms


def _time_sequence(recognizer: Recognizer, frames: Iterable[Frame]) -> tuple[float, float]:
    """The milliseconds of all work for one clip, and of the work after its last frame arrives."""
    arrived = 0.0

    def arriving() -> Iterator[Frame]:
        nonlocal arrived
        for frame in frames:
            arrived = frame.arrived_s or time.monotonic()
            yield frame

    total_ms = classify(arriving(), recognizer).latency_ms
    return total_ms, 1000 * (time.monotonic() - arrived)


def _check_memory(model: str) -> None:
    """Refuse a model that would not fit, before the system swaps or kills other programs."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(artifact_path(model)) as archive:
        needed_mb = COPIES_IN_MEMORY * sum(entry.file_size for entry in archive.infolist()) / 1e6
        if needed_mb > (free_mb := available_memory_mb()):
            raise ModelError(
                f"it needs about {needed_mb:.0f} MB of memory, and {free_mb:.0f} MB are free"
            )


def time_model(
    source: str,
    camera: str | None,
    view: dict[str, Any],
    seconds: float,
    launched_s: float,
    recognizer_options: dict[str, Any],
) -> dict[str, Any]:
    """Measure one model's latency and memory. Only the cold start includes decoding.

    Args:
        launched_s: When this process was started, on `time.monotonic`'s clock.
    """
    _check_memory(recognizer_options["model"])
    recognizer = Recognizer(**recognizer_options, for_timing=True)
    wanted = View(**view)
    with closing(
        looped(source, wanted) if camera is None else open_camera(camera, wanted)
    ) as frames:
        recognizer.process(next(frames))
        cold_start_s = round(time.monotonic() - launched_s, 3)
        figures = _time_frames(recognizer, frames, seconds)
    dropped = {"dropped": frames.dropped} if isinstance(frames, Source) else {}
    return {
        "untrained": recognizer.model.artifact.untrained,
        **recognizer.runs_on,
        "threads": recognizer.engine.threads,
        **figures,
        **dropped,
        "cold_start_s": cold_start_s,
        "peak_mb": peak_memory_mb(),
    }


def _time_frames(recognizer: Recognizer, frames: Iterator[Frame], seconds: float) -> dict[str, Any]:
    """Time single frames and whole clips in turn, for at least `seconds`."""
    stages = _time_stages(recognizer)
    length = recognizer.model.clip_frames
    frame_ms: list[float] = []
    arrival_ms: list[float] = []
    sequences: list[tuple[float, float]] = []
    faces = 0
    deadline = time.monotonic() + seconds
    while len(sequences) < MIN_SEQUENCES or time.monotonic() < deadline:
        for frame in itertools.islice(frames, length):
            result = recognizer.process(frame)
            if frame.arrived_s is not None:
                arrival_ms.append(1000 * (time.monotonic() - frame.arrived_s))
            frame_ms.append(result.latency_ms)
            faces += len(result.faces)
        sequences.append(_time_sequence(recognizer, itertools.islice(frames, length)))
    return {
        "frame_ms": percentiles(frame_ms),
        "total_ms": percentiles([total for total, _ in sequences]),
        "decision_ms": percentiles([decision for _, decision in sequences]),
        "stages": {stage: percentiles(times_ms) for stage, times_ms in stages.items()},
        **({"arrival_ms": percentiles(arrival_ms)} if arrival_ms else {}),
        "size": list(frame.size),
        "faces_per_frame": round(faces / len(frame_ms), 2),
        "frames": len(frame_ms),
        "sequences": len(sequences),
        "sequence_frames": length,
    }
