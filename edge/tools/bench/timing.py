"""Timing one model on this device. `edgefer bench` runs it in a new process for each model."""

import itertools
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from edgefer.edge.artifact import artifact_path
from edgefer.edge.core.frame import Frame
from edgefer.edge.device.board import peak_memory_mb
from edgefer.edge.pipeline.classify import classify
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.sources.cameras.discovery import open_camera
from edgefer.edge.sources.opening import open_source
from edgefer.edge.sources.source import Source, View
from edgefer.edge.tools.bench.memory import volunteer_for_oom_killer

SOURCE_FRAMES = 300
MIN_FRAMES = 10
MIN_MOVING_FRAMES = 60
"""A model that reads movement costs less until its window has filled."""
WANTED_FRAMES = 180
WANTED_SEQUENCES = 3
PATIENCE_S = 2.0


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
    volunteer_for_oom_killer()
    recognizer = Recognizer(**recognizer_options, for_timing=True)
    wanted = View(**view)
    with closing(
        looped(source, wanted) if camera is None else open_camera(camera, wanted)
    ) as frames:
        recognizer.process(next(frames))
        cold_start_s = round(time.monotonic() - launched_s, 3)
        figures = _time_frames(recognizer, frames, seconds)
    dropped = {"dropped": frames.dropped} if isinstance(frames, Source) else {}
    artifact = recognizer.model.artifact
    return {
        "recipe": artifact.recipe,
        "variant": artifact.preprocessing.get("variant"),
        "untrained": artifact.untrained,
        "bytes": artifact.card.get("full_bytes") or artifact_path(artifact.name).stat().st_size,
        **recognizer.runs_on,
        "threads": recognizer.engine.threads,
        **figures,
        **dropped,
        "cold_start_s": cold_start_s,
        "peak_mb": peak_memory_mb(),
    }


def _time_frames(recognizer: Recognizer, frames: Iterator[Frame], seconds: float) -> dict[str, Any]:
    """Time single frames for half of `seconds`, and then whole clips for the other half."""
    stages = _time_stages(recognizer)
    length = recognizer.model.clip_frames
    frame_ms: list[float] = []
    arrival_ms: list[float] = []
    faces = 0
    least = MIN_MOVING_FRAMES if recognizer.model.needs_movement else MIN_FRAMES
    for _ in _rounds(seconds / 2, least, WANTED_FRAMES):
        frame = next(frames)
        result = recognizer.process(frame)
        if frame.arrived_s is not None:
            arrival_ms.append(1000 * (time.monotonic() - frame.arrived_s))
        frame_ms.append(result.latency_ms)
        faces += len(result.faces)
    sequences = [
        _time_sequence(recognizer, itertools.islice(frames, length))
        for _ in _rounds(seconds / 2, 1, WANTED_SEQUENCES)
    ]
    return {
        "frame_ms": percentiles(frame_ms),
        "mean_frame_ms": round(statistics.fmean(frame_ms), 4),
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


def _rounds(seconds: float, least: int, wanted: int) -> Iterator[int]:
    """Count for `seconds` and up to `wanted`. A slow model may stop at `least`."""
    deadline = time.monotonic() + seconds
    for done in itertools.count():
        if done >= least and time.monotonic() >= deadline + PATIENCE_S * (done < wanted):
            return
        yield done
