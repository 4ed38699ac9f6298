"""The work of `edgefer bench`: tune if asked, and then time each model in a process of its own."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from edgefer.edge.artifact import EMBEDDED_MODELS
from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.isolation import call_in_child
from edgefer.edge.device import board, health, profiles
from edgefer.edge.sources.opening import DEMO_CLIP, open_clip
from edgefer.edge.tools.bench import tuning

log = logging.getLogger(__name__)


def run_benchmark(
    models: Sequence[str] = (),
    *,
    source: str | None = None,
    camera: str | None = None,
    view: dict[str, Any] | None = None,
    pipeline: dict[str, Any] | None = None,
    seconds: float = 4.0,
    tune: bool = False,
    config: Path | None = None,
    set_up: Callable[[], None] | None = None,
    on_failure: Callable[[str], None] = log.error,
) -> dict[str, Any]:
    """The report that `edgefer bench --json` prints.

    Args:
        models: The embedded ones by default.
        source: A video or a folder of frames. Without it or `camera`, the demo clip is used.
        view: Arguments of `View`. They do not apply to the demo clip.
        pipeline: Arguments of `Recognizer`.
        seconds: How long to time each model.
        tune: First find the fastest engine settings, and save them beside `config`.
        set_up: A module-level function that each child process calls first.
        on_failure: Gets a message for each model that cannot be timed. The others go on.
    """
    models = models or EMBEDDED_MODELS
    pipeline = pipeline or {}
    clip = source or str(DEMO_CLIP)
    # Refuse an unreadable source once, and not for each model.
    with open_clip(clip) as frames:
        next(frames)
    is_demo = not source and camera is None
    report: dict[str, Any] = {
        "board": board.describe_board() | {"profile": profiles.board_profile().name},
        "versions": board.versions(),
        "source": "demo" if is_demo else frames.name if source else f"camera {camera}",
        "models": [],
    }
    if tune:
        winner, report["trials"] = tuning.tune(clip, models[0], pipeline, set_up)
        report["tuned"] = asdict(winner)
        log.info("saved the fastest settings in %s", profiles.save_tuned(report["tuned"], config))
    for model in models:
        before = health.health()
        try:
            timing = call_in_child(
                "edgefer.edge.tools.bench.timing:time_model",
                set_up=set_up,
                source=clip,
                camera=camera,
                view={} if is_demo else view or {},
                seconds=seconds,
                launched_s=time.monotonic(),
                recognizer_options={"model": model, "config": config and str(config), **pipeline},
            )
        except EdgeferError as error:
            on_failure(f"skipped {model}: {error}")
            continue
        if not timing["faces_per_frame"]:
            log.warning(
                "%s shows no face, so %s was timed on the search alone", report["source"], model
            )
        report["models"].append(
            {"model": model, **timing, "before": before, "after": health.health()}
        )
    return report
