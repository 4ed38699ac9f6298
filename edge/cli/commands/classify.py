"""`edgefer classify`."""

from typing import Any

import click

from edgefer.edge.cli import options, process
from edgefer.edge.cli.settings import config_option


@click.command()
@click.argument("clips", nargs=-1, required=True, metavar="CLIP...")
@options.model
@options.cropped
@options.aspect
@options.pipeline
@config_option()
@options.as_json
# A parameter named `csv` would be filled from the settings file, and overwrite a camera's results.
@click.option("--csv", "table", metavar="PATH|-", help="Write a row for each clip.")
def classify(
    clips: tuple[str, ...],
    cropped: bool,
    aspect: float | None,
    as_json: bool,
    table: str | None,
    **pipeline: Any,
) -> int:
    """Give one label for each clip.

    CLIP is a video, a photo, a folder of one clip's frames, a folder of such clips, or a label CSV.
    The largest face that stays in view is the one judged.
    """
    from edgefer.edge.tools.study.classify import classify_clips

    return classify_clips(
        clips,
        pipeline,
        cropped=cropped,
        aspect=aspect,
        as_json=as_json,
        csv=table,
        set_up=process.set_up_for_timing,
    )
