"""`edgefer bench`."""

import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.messages import tell
from edgefer.edge.cli.settings import config_option
from edgefer.edge.core.errors import EdgeferError
from edgefer.edge.core.failures import Failures


@click.command()
@click.argument("source", required=False)
@click.option(
    "--model", "models", multiple=True, metavar="M", help="May be repeated (default and geometry)."
)
@options.camera
@click.option("--tune", is_flag=True, help="Find the fastest engine settings first, and save them.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600),
    default=4.0,
    metavar="N",
    help="How long to time each model (4).",
)
@options.view
@options.pipeline
@config_option(ignoring=("camera",))
@options.as_json
def bench(
    source: str | None,
    models: tuple[str, ...],
    camera: str | None,
    tune: bool,
    seconds: float,
    config: Path | None,
    as_json: bool,
    **pipeline: Any,
) -> int:
    """Measure latency on this device, per frame and per sequence.

    SOURCE is a video or a folder of frames; the default is a built-in 640x480 clip.
    """
    if source and camera is not None:
        raise click.UsageError("Give SOURCE or --camera, not both.")

    from edgefer.edge.artifact import EMBEDDED_MODELS
    from edgefer.edge.core.isolation import call_in_child
    from edgefer.edge.device import board, health, profiles
    from edgefer.edge.sources.opening import DEMO_CLIP, open_clip
    from edgefer.edge.tools.bench import tuning
    from edgefer.edge.tools.bench.tables import print_tables

    view = {key: pipeline.pop(key) for key in ("size", "fps", "rotate", "flip")}
    clip, models = source or str(DEMO_CLIP), models or EMBEDDED_MODELS
    with open_clip(clip) as frames:
        next(frames)
    report: dict[str, Any] = {
        "board": board.describe_board() | {"profile": profiles.board_profile().name},
        "versions": board.versions(),
        "source": frames.name if source else "demo" if camera is None else f"camera {camera}",
        "models": [],
    }
    if tune:
        winner, report["trials"] = tuning.tune(clip, models[0], pipeline)
        report["tuned"] = asdict(winner)
        tell(f"saved the fastest settings in {profiles.save_tuned(report['tuned'], config)}")
    failures = Failures()
    for model in models:
        before = health.health()
        try:
            timing = call_in_child(
                "edgefer.edge.tools.bench.timing:time_model",
                source=clip,
                camera=camera,
                view=view if source or camera is not None else {},
                seconds=seconds,
                launched_s=time.monotonic(),
                recognizer_options={"model": model, "config": config and str(config), **pipeline},
            )
        except EdgeferError as error:
            failures.report(f"skipped {model}: {error}")
            continue
        if not timing["faces_per_frame"]:
            tell(f"{report['source']} shows no face, so {model} was timed on the search alone")
        report["models"].append(
            {"model": model, **timing, "before": before, "after": health.health()}
        )
    if report["models"] and as_json:
        click.echo(json.dumps(report))
    elif report["models"]:
        print_tables(report)
    return failures.exit_status
