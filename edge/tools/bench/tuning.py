"""Finding the fastest engine, precision and thread count on this device."""

import itertools
import statistics
from collections.abc import Callable, Iterator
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
    """The settings to try, float and fewer threads first. What `pipeline` sets is not varied."""
    possible: dict[str, Any] = {
        "threads": [count for count in (1, 2, 4) if count <= usable_cores()],
        "precision": PRECISIONS,
        "engine": ["onnx", "litert"] if has_litert() else ["onnx"],
    }
    choices = [[pipeline[key]] if pipeline.get(key) else values for key, values in possible.items()]
    for threads, precision, name in itertools.product(*choices):
        yield Engine(name, precision, threads)


def tune(
    source: str, model: str, pipeline: dict[str, Any], set_up: Callable[[], None] | None = None
) -> tuple[Engine, list[dict[str, Any]]]:
    """The best settings, and all trials. Settings that fail or change the labels cannot win."""
    trials: list[dict[str, Any]] = []
    reference: list[Any] = []
    best: tuple[float, Engine] | None = None
    for engine in candidates(pipeline):
        chosen = {"engine": engine.name, "precision": engine.precision, "threads": engine.threads}
        try:
            options = {**pipeline, **chosen, "model": model}
            mean_ms, labels = call_in_child(
                f"{__name__}:_trial", set_up=set_up, source=source, options=options
            )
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
    """The mean time of a frame in the fastest round, and the labels of each frame."""
    recognizer = Recognizer(**options, for_timing=True)
    frames = looped(source)
    rounds = [
        list(map(recognizer.process, itertools.islice(frames, FRAMES))) for _ in range(ROUNDS)
    ]
    mean_ms = min(statistics.mean(result.latency_ms for result in results) for results in rounds)
    return mean_ms, [[face.label for face in result.faces] for result in rounds[0]]
