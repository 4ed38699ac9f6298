"""`edgefer bench`, started from the page."""

import threading
from collections.abc import Callable
from typing import Any

from edgefer.edge.core.errors import EdgeferError, UsageError
from edgefer.edge.pipeline.recognizer import Recognizer

SECONDS = 3.0
_PIPELINE_OPTIONS = ("detector", "landmarker", "engine", "precision", "threads")


class Benchmark:
    """Times a model on the demo clip, in another process, while the run goes on.

    Args:
        set_up: As for `run_benchmark`.

    Attributes:
        progress: None before the first benchmark. Its `step` is `running`, `done` or `failed`.
    """

    def __init__(self, recognizer: Recognizer, set_up: Callable[[], None] | None) -> None:
        self.progress: dict[str, Any] | None = None
        self._pipeline = {name: recognizer.options[name] for name in _PIPELINE_OPTIONS}
        self._set_up = set_up

    def start(self, model: str) -> None:
        if self.progress and self.progress["step"] == "running":
            raise UsageError("the benchmark is already running")
        self.progress = {"step": "running"}
        threading.Thread(target=self._run, args=[model], name="bench", daemon=True).start()

    def _run(self, model: str) -> None:
        from edgefer.edge.tools.bench.benchmark import run_benchmark

        failures: list[str] = []
        try:
            report = run_benchmark(
                [model],
                seconds=SECONDS,
                pipeline=self._pipeline,
                set_up=self._set_up,
                on_failure=failures.append,
            )
        except EdgeferError as error:
            failures.append(str(error))
        if failures:
            self.progress = {"step": "failed", "problem": failures[0]}
        else:
            self.progress = {"step": "done", "timing": report["models"][0]}
