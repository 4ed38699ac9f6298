"""`edgefer bench`."""

import json
from pathlib import Path
from typing import Any

import click

from edgefer.edge.cli import options, process
from edgefer.edge.cli.settings import config_option
from edgefer.edge.core.failures import Failures
from edgefer.edge.core.files import check_target, write_atomically

SECONDS = 4.0
SECONDS_FOR_ALL = 1.0


@click.command()
@click.argument("files", metavar="[SOURCE | REPORT.json...]", nargs=-1)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="M",
    help="Also a recipe, such as fusion or fusion:variant=paper. May be repeated "
    "(default and geometry).",
)
@click.option(
    "--all", "every_recipe", is_flag=True, help="Time every recipe too, in both variants."
)
@click.option("--merge", is_flag=True, help="Time nothing; compare the --json of several boards.")
@click.option(
    "-o", "--output", type=options.PATH, metavar="FILE.html", help="Also write a page with plots."
)
@options.camera
@click.option("--tune", is_flag=True, help="Find the fastest engine settings first, and save them.")
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600),
    metavar="N",
    help=f"How long to time each model ({SECONDS:g}; with --all, {SECONDS_FOR_ALL:g}).",
)
@options.view
@options.aspect
@options.pipeline
@config_option(ignoring=("camera",))
@options.as_json
def bench(
    files: tuple[str, ...],
    models: tuple[str, ...],
    every_recipe: bool,
    merge: bool,
    output: Path | None,
    camera: str | None,
    tune: bool,
    seconds: float | None,
    config: Path | None,
    as_json: bool,
    **pipeline: Any,
) -> int:
    """Measure latency on this device, per frame and per sequence.

    SOURCE is a video or a folder of frames; the default is a built-in 640x480 clip. A recipe is
    timed at its real size with made-up weights, and needs no training or download.
    """
    if merge and (not files or every_recipe or tune or camera is not None):
        raise click.UsageError("--merge takes the files that --json wrote, and times nothing.")
    if not merge and (len(files) > 1 or any(name.endswith(".json") for name in files)):
        raise click.UsageError("Give one SOURCE, or --merge for reports.")
    if files and camera is not None:
        raise click.UsageError("Give SOURCE or --camera, not both.")

    from edgefer.edge.outputs.output import refuse_overwrites
    from edgefer.edge.tools.bench import comparison, page, tables
    from edgefer.edge.tools.bench.benchmark import run_benchmark

    if output:
        check_target(output, [".html", ".htm"])
        refuse_overwrites({"-o": str(output)}, map(Path, files + models))
    failures = Failures()
    if merge:
        reports = comparison.read_reports(list(map(Path, files)))
    else:
        view = {key: pipeline.pop(key) for key in ("size", "fps", "rotate", "flip", "aspect")}
        usual_seconds = SECONDS_FOR_ALL if every_recipe else SECONDS
        report = run_benchmark(
            models,
            every_recipe=every_recipe,
            source=files[0] if files else None,
            camera=camera,
            view=view,
            pipeline=pipeline,
            seconds=usual_seconds if seconds is None else seconds,
            tune=tune,
            config=config,
            set_up=process.set_up_for_timing,
            on_failure=failures.report,
        )
        if not report["models"]:
            return 1
        reports = [report]
    boards = comparison.boards_of(reports)
    if as_json:
        click.echo(json.dumps({"boards": reports} if merge else reports[0]))
    elif merge or every_recipe:
        tables.print_comparison(boards)
    else:
        tables.print_tables(reports[0])
    if output:
        write_atomically(output, page.render(boards).encode())
    return failures.exit_status
