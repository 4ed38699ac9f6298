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
from edgefer.edge.sources.source import View
from edgefer.edge.tools.bench import tuning
from edgefer.edge.tools.bench.comparison import keeps_up
from edgefer.edge.tools.bench.memory import DoesNotFit, check_memory
from edgefer.edge.tools.bench.skeletons import find_skeleton, model_file, skeletons

log = logging.getLogger(__name__)


def run_benchmark(
    models: Sequence[str] = (),
    *,
    every_recipe: bool = False,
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
        models: Models, or the names of recipes. The embedded ones by default.
        every_recipe: Add both variants of each recipe. It is no failure if one does not fit.
        source: A video or a folder of frames. Without it or `camera`, the demo clip is used.
        view: Arguments of `View`. They do not apply to the demo clip.
        pipeline: Arguments of `Recognizer`.
        seconds: How long to time each model.
        tune: First find the fastest engine settings, and save them beside `config`.
        set_up: A module-level function that each child process calls first.
        on_failure: Gets a message for each model that cannot be timed. The others go on.
    """
    named = models or EMBEDDED_MODELS
    added = [skeleton.name for skeleton in skeletons() if every_recipe]
    models = [*named, *(name for name in added if name not in named)]
    fps = View(**view or {}).camera_fps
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
        "fps": fps,
        "models": [],
        "skipped": [],
    }
    if tune:
        with model_file(models[0]) as file:
            winner, report["trials"] = tuning.tune(clip, file, pipeline, set_up)
        report["tuned"] = asdict(winner)
        log.info("saved the fastest settings in %s", profiles.save_tuned(report["tuned"], config))
    for number, model in enumerate(models, 1):
        if every_recipe:
            log.info("%d of %d: %s", number, len(models), model)
        skeleton = find_skeleton(model)
        names = skeleton._asdict() if skeleton else {}
        before = health.health()
        try:
            with model_file(model) as file:
                check_memory(file)
                timing = call_in_child(
                    "edgefer.edge.tools.bench.timing:time_model",
                    set_up=set_up,
                    source=clip,
                    camera=camera,
                    view={} if is_demo else view or {},
                    seconds=seconds,
                    launched_s=time.monotonic(),
                    recognizer_options={
                        "model": file,
                        "config": config and str(config),
                        **pipeline,
                    },
                )
        except EdgeferError as error:
            is_expected = isinstance(error, DoesNotFit) and model not in named
            (log.warning if is_expected else on_failure)(f"skipped {model}: {error}")
            report["skipped"].append({"model": model, **names, "reason": str(error)})
            continue
        if not timing["faces_per_frame"]:
            log.warning(
                "%s shows no face, so %s was timed on the search alone", report["source"], model
            )
        timing |= names | {"keeps_up": keeps_up(timing["mean_frame_ms"], fps)}
        report["models"].append(
            {"model": model, **timing, "before": before, "after": health.health()}
        )
    return report
