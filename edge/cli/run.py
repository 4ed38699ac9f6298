"""`edgefer run`: its options."""

from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.limits import DEFAULT_MAX_FACES, MOST_FACES


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@options.camera
@click.option("--demo", is_flag=True, help="Use a short built-in clip.")
@options.model
@click.option("--jsonl", metavar="PATH|-", help="Write a JSON line for each frame.")
@click.option("--csv", metavar="PATH|-", help="Write a row for each face.")
@click.option("--save", metavar="VIDEO", help="Write the annotated video (.mp4, .mov, .mkv, .avi).")
@click.option("--landmarks", is_flag=True, help="Add the 68 landmarks to the outputs.")
@options.cropped
@click.option("--frames", type=click.IntRange(min=1), metavar="N", help="Stop after N frames.")
@options.size
@options.fps
@options.rotate
@options.flip
@click.option(
    "--max-faces",
    type=click.IntRange(1, MOST_FACES),
    default=DEFAULT_MAX_FACES,
    metavar="N",
    help=f"Follow at most N faces ({DEFAULT_MAX_FACES}).",
)
@options.detector
@options.landmarker
@options.threads
def run(**given: Any) -> int:
    """Name the expression of every face in every frame.

    SOURCE is a video, a photo, a folder of photos or a stream URL.
    """
    if bool(given["sources"]) + given["demo"] + (given["camera"] is not None) != 1:
        raise click.UsageError("Give one of --camera N, --demo and SOURCE.")

    from edgefer.edge.cli.running import Run, RunSettings

    return Run(RunSettings(**given)).execute()
