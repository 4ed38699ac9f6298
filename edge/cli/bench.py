"""`edgefer bench`."""

import json
import time
from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.messages import Failures, tell
from edgefer.edge.errors import EdgeferError
from edgefer.edge.text import printable


@click.command()
@click.argument("source", required=False)
@click.option(
    "--model", "models", multiple=True, metavar="M", help="May be repeated (default and geometry)."
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 3600),
    default=4.0,
    metavar="N",
    help="How long to time each model (4).",
)
@options.detector
@options.landmarker
@options.threads
@options.as_json
def bench(
    source: str | None, models: tuple[str, ...], seconds: float, as_json: bool, **pipeline: Any
) -> int:
    """Measure latency on this device, per frame and per sequence.

    SOURCE is a video or a folder of frames; without it, a built-in 640x480 clip is used.
    """
    from edgefer.edge import board
    from edgefer.edge.artifact import EMBEDDED_MODELS
    from edgefer.edge.isolation import call_in_child
    from edgefer.edge.sources.opening import DEMO_CLIP, open_clip

    with open_clip(source or DEMO_CLIP) as clip:
        name = clip.name if source else "demo"
        next(clip)
    failures, timings = Failures(), []
    for model in models or EMBEDDED_MODELS:
        try:
            timing = call_in_child(
                "edgefer.edge.timing:time_model",
                source=source or str(DEMO_CLIP),
                seconds=seconds,
                launched_s=time.monotonic(),
                recognizer_options={"model": model, **pipeline},
            )
        except EdgeferError as error:
            failures.report(f"{model} was not timed: {error}")
            continue
        if not timing["faces_per_frame"]:
            tell(f"{name} shows no face, so the times of {model} are those of the search alone")
        timings.append({"model": model, "threads": pipeline["threads"], **timing})
    report = {
        "board": board.describe_board(),
        "versions": board.versions(),
        "source": name,
        "models": timings,
    }
    if timings:
        (_print_json if as_json else _print_tables)(report)
    return failures.exit_status


def _print_json(report: dict[str, Any]) -> None:
    click.echo(json.dumps(report))


def _print_tables(report: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, highlight=False, emoji=False)
    console.print("{name}, {machine}, {cores} cores".format(**report["board"]), style="bold")
    console.print(", ".join(f"{name} {number}" for name, number in report["versions"].items()))
    for timing in report["models"]:
        console.print(f"\n{printable(timing['model'])}", style="bold")
        console.print(
            "{size[0]}x{size[1]}, {faces_per_frame:g} faces a frame, {threads} thread(s); "
            "cold start {cold_start_s:.2f} s, peak memory {peak_mb:.0f} MB".format(**timing)
        )
        columns = (Column(name, justify="right") for name in timing["frame_ms"])
        table = Table("ms", *columns, box=box.SIMPLE_HEAD, show_edge=False)
        rows = {
            **{f"  {stage}, each call": times for stage, times in timing["stages"].items()},
            "frame": timing["frame_ms"],
            f"sequence of {timing['sequence_frames']} frames, total": timing["total_ms"],
            "sequence, last frame to decision": timing["decision_ms"],
        }
        for title, times in rows.items():
            table.add_row(title, *(f"{value:.2f}" for value in times.values()))
        console.print(table)
