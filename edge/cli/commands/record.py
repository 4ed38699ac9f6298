"""`edgefer record`."""

from pathlib import Path
from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.settings import config_option
from edgefer.edge.core.text import printable


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--label", required=True, help="The expression to show.")
@click.option("--subject", required=True, help="Who shows it; any name that stays the same.")
@options.camera
@click.option("--clips", type=click.IntRange(1, 1000), default=3, metavar="N", help="How many (3).")
@click.option(
    "--seconds",
    type=click.FloatRange(0.5, 60),
    default=2.5,
    metavar="N",
    help="Of each clip (2.5).",
)
@click.option(
    "--countdown",
    type=click.IntRange(0, 60),
    default=3,
    metavar="N",
    help="Seconds before each (3).",
)
@options.view
@options.aspect
@config_option(camera_only=True)
def record(
    folder: Path,
    label: str,
    subject: str,
    camera: str | None,
    clips: int,
    seconds: float,
    countdown: int,
    config: Path | None,
    **view: Any,
) -> int:
    """Record labelled clips for `edgefer train`, as DIR/LABEL/SUBJECT/001.mp4 and so on."""
    from edgefer.edge.sources.cameras.discovery import open_camera
    from edgefer.edge.sources.source import View
    from edgefer.edge.tools.record import Recorder

    recorder = Recorder(folder, label, subject, config)
    with open_camera(camera or 0, View(**view)) as source:
        return recorder.record(
            source, clips, seconds, countdown, lambda path: click.echo(printable(str(path)))
        )
