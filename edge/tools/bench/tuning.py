"""Finding the fastest engine, precision and thread count on this device."""

import itertools
import statistics
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.isolation import call_in_child
from edgefer.edge.core.limits import PRECISIONS
from edgefer.edge.device.board import usable_cores
from edgefer.edge.engines.choice import has_litert
from edgefer.edge.engines.engine import Engine
from edgefer.edge.pipeline.recognizer import Recognizer
from edgefer.edge.tools.bench.timing import looped

FRAMES = 240
ROUNDS = 3
MIN_AGREEMENT = 0.95
WORTHWHILE_GAIN = 1.1
"""More threads and int8 cost power or precision, so they must be this much faster to win."""


def candidates(pipeline: dict[str, Any]) -> Iterator[Engine]:
    """The plainest first. What the user has fixed stays fixed."""
    names = [pipeline["engine"]] if pipeline["engine"] else ["onnx", "litert"][: 1 + has_litert()]
    precisions = [pipeline["precision"]] if pipeline["precision"] else PRECISIONS
    counts = (
        [pipeline["threads"]]
        if pipeline["threads"]
        else [n for n in (1, 2, 4) if n <= usable_cores()]
    )
    for threads, precision, name in itertools.product(counts, precisions, names):
        yield Engine(name, precision, threads)


def tune(source: str, model: str, pipeline: dict[str, Any]) -> tuple[Engine, list[dict[str, Any]]]:
    """The winner and all trials. One that fails, or changes the labels, cannot win."""
    trials: list[dict[str, Any]] = []
    reference: list[Any] = []
    best: tuple[float, Engine] | None = None
    for engine in candidates(pipeline):
        chosen = {"engine": engine.name, "precision": engine.precision, "threads": engine.threads}
        try:
            options = {**pipeline, **chosen, "model": model}
            mean_ms, labels = call_in_child(f"{__name__}:_trial", source=source, options=options)
        except EdgeferError as error:
            trials.append({**asdict(engine), "error": str(error)})
            continue
        if not any(labels):
            raise EdgeferError(
                "the source shows no face to tune on", hint="leave it out to use the demo"
            )
        reference = reference or labels
        agreement = statistics.mean(a == b for a, b in zip(labels, reference, strict=True))
        trials.append(
            {**asdict(engine), "mean_ms": round(mean_ms, 4), "agreement": round(agreement, 3)}
        )
        if agreement >= MIN_AGREEMENT and (best is None or WORTHWHILE_GAIN * mean_ms < best[0]):
            best = mean_ms, engine
    if best is None:
        raise EdgeferError(f"no engine works ({trials[0]['error']})", hint="run `edgefer doctor`")
    return best[1], trials


def _trial(source: str, options: dict[str, Any]) -> tuple[float, list[list[str | None]]]:
    recognizer, frames = Recognizer(**options, for_timing=True), looped(source)
    rounds = [
        list(map(recognizer.process, itertools.islice(frames, FRAMES))) for _ in range(ROUNDS)
    ]
    mean_ms = min(statistics.mean(result.latency_ms for result in results) for results in rounds)
    return mean_ms, [[face.label for face in result.faces] for result in rounds[0]]
