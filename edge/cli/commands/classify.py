"""`edgefer classify`."""

from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.settings import config_option
from edgefer.edge.core import interrupts
from edgefer.edge.core.errors import SourceError
from edgefer.edge.core.failures import Failures
from edgefer.edge.core.text import printable


@click.command()
@click.argument("clips", nargs=-1, required=True, metavar="CLIP...")
@options.model
@options.cropped
@options.aspect
@options.pipeline
@config_option()
@options.as_json
def classify(
    clips: tuple[str, ...], cropped: bool, aspect: float | None, as_json: bool, **pipeline: Any
) -> int:
    """Give one label for each clip.

    CLIP is a video, a photo, or a folder of one clip's frames. The largest face that stays in view
    is the one judged.
    """
    import edgefer
    from edgefer.edge.outputs.lines import LineFile
    from edgefer.edge.outputs.output import STANDARD_OUTPUT
    from edgefer.edge.outputs.records import json_line

    recognizer = edgefer.Recognizer(**pipeline)
    failures = Failures()
    output = LineFile(STANDARD_OUTPUT)
    for clip in clips:
        try:
            result = edgefer.classify(clip, recognizer, cropped=cropped, aspect=aspect)
        except SourceError as error:
            failures.report(error)
            continue
        verdict = f"no label: {result.reason}"
        if result.label is not None:
            verdict = f"{result.label} {result.scores[result.label]:.0%}"
        line = printable(f"{result.source}  {verdict}") + "\n"
        with interrupts.held():
            output.write(json_line(result.to_dict()) if as_json else line)
    return failures.exit_status
