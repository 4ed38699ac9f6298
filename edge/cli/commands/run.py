"""`edgefer run`: its options."""

from typing import Any

import click
from click.core import ParameterSource

from edgefer.edge.cli import options
from edgefer.edge.cli.settings import config_option
from edgefer.edge.core.limits import DEFAULT_MAX_FACES, MAX_FACES

_NO_SOURCE = {"sources": (), "camera": None, "demo": False}


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@options.camera
@click.option("--demo", is_flag=True, help="Use a short built-in clip.")
@options.model
@click.option("--jsonl", metavar="PATH|-", help="Write a JSON line for each frame.")
@click.option("--csv", metavar="PATH|-", help="Write a row for each face.")
@click.option("--events", metavar="PATH|-", help="Write a line when a face comes, changes or goes.")
@click.option("--save", metavar="VIDEO", help="Write the annotated video (.mp4, .mov, .mkv, .avi).")
@click.option("--landmarks/--no-landmarks", help="Add the 68 landmarks to the outputs.")
@click.option(
    "--max-mb", type=click.FloatRange(0.001, 1e6), metavar="N", help="Rotate result files at N MB."
)
@click.option(
    "--keep",
    type=click.IntRange(1, 1000),
    default=5,
    metavar="N",
    help="Rotated files to keep (5).",
)
@click.option("--preview/--no-preview", help="Serve a web page with the picture and scores.")
@click.option("--preview-address", metavar="HOST:PORT", help="Where it listens (127.0.0.1:8420).")
@click.option(
    "--preview-token",
    metavar="TEXT",
    envvar="EDGEFER_PREVIEW_TOKEN",
    help="What viewers must know. Off loopback, a random one is made by default.",
)
@click.option(
    "--mqtt", metavar="URL", help="Publish events: mqtt[s]://[USER:PASSWORD@]HOST[:PORT]."
)
@click.option("--mqtt-ca", metavar="FILE", help="Trust this certificate authority for mqtts.")
@click.option("--device", metavar="NAME", help="This device's name in MQTT topics.")
@options.cropped
@click.option("--frames", type=click.IntRange(min=1), metavar="N", help="Stop after N frames.")
@options.view
@click.option(
    "--max-faces",
    type=click.IntRange(1, MAX_FACES),
    default=DEFAULT_MAX_FACES,
    metavar="N",
    help=f"Follow at most N faces ({DEFAULT_MAX_FACES}).",
)
@options.pipeline
@config_option()
@click.pass_context
def run(context: click.Context, /, **given: Any) -> int:
    """Name the expression of every face in every frame.

    SOURCE is a video, a photo, a folder of photos or a stream URL.
    """
    given["typed"] = {
        key for key in given if context.get_parameter_source(key) is ParameterSource.COMMANDLINE
    }
    named = [key for key, nothing in _NO_SOURCE.items() if given[key] != nothing]
    typed = [key for key in named if key in given["typed"]]
    if len(typed or named) != 1:
        raise click.UsageError("Give one of --camera N, --demo and SOURCE.")
    # A typed source replaces the settings file's, whatever its kind.
    given |= {key: nothing for key, nothing in _NO_SOURCE.items() if key not in (typed or named)}

    from edgefer.edge.tools.run.loop import Run
    from edgefer.edge.tools.run.settings import RunSettings

    return Run(RunSettings(**given)).execute()
