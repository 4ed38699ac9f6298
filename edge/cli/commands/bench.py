"""`edgefer bench`."""

import json
from pathlib import Path
from typing import Any

import click

from edgefer.edge.cli import options, process
from edgefer.edge.cli.settings import config_option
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
@options.aspect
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

    from edgefer.edge.tools.bench.benchmark import run_benchmark
    from edgefer.edge.tools.bench.tables import print_tables

    view = {key: pipeline.pop(key) for key in ("size", "fps", "rotate", "flip", "aspect")}
    failures = Failures()
    report = run_benchmark(
        models,
        source=source,
        camera=camera,
        view=view,
        pipeline=pipeline,
        seconds=seconds,
        tune=tune,
        config=config,
        set_up=process.set_up_for_timing,
        on_failure=failures.report,
    )
    if report["models"] and as_json:
        click.echo(json.dumps(report))
    elif report["models"]:
        print_tables(report)
    return failures.exit_status
