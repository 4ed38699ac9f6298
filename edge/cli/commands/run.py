"""`edgefer run`: its options."""

import dataclasses
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from edgefer.edge.cli import options, process
from edgefer.edge.cli.settings import config_option
from edgefer.edge.core.limits import DEFAULT_MAX_FACES, MAX_FACES

if TYPE_CHECKING:
    from edgefer.edge.tools.run.command import Run


@click.command()
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@options.camera
@click.option("--demo", is_flag=True, help="Use a short built-in clip.")
@options.model
@click.option("--jsonl", metavar="PATH|-", help="Write a JSON line for each frame.")
@click.option("--csv", metavar="PATH|-", help="Write a row for each face.")
@click.option("--events", metavar="PATH|-", help="Write a line when a face comes, changes or goes.")
@click.option(
    "--when",
    multiple=True,
    metavar="NAME=RULE",
    help="Add a trigger, such as 'grin=happiness>0.6 for 0.3s'. May be repeated.",
)
@click.option("--save", metavar="VIDEO", help="Write the annotated video (.mp4, .mov, .mkv, .avi).")
@click.option("--landmarks/--no-landmarks", help="Add the 68 landmarks to the outputs.")
@click.option("--actions/--no-actions", help="Add facial actions, such as jawOpen, to the outputs.")
@click.option("--raw/--no-raw", help="Give each frame's own scores, without smoothing.")
@click.option(
    "--max-mb",
    type=click.FloatRange(0.001, 1e6),
    metavar="N",
    help="Split result files and videos into segments of N MB.",
)
@click.option(
    "--keep",
    type=options.Keep(1, 1000),
    metavar="N|all",
    help="With --max-mb, delete all but N older segments of each result file.",
)
@click.option(
    "--keep-videos",
    type=options.Keep(1, 1000),
    metavar="N|all",
    help="Delete all but N older segments of this run's video.",
)
@click.option("--preview/--no-preview", help="Serve a page with the picture, scores and controls.")
@click.option("--preview-address", metavar="HOST:PORT", help="Where it listens (127.0.0.1:8420).")
@click.option(
    "--preview-token",
    metavar="TEXT",
    envvar="EDGEFER_PREVIEW_TOKEN",
    help="What a change needs, and a viewer too. By default it is random.",
)
@click.option(
    "--mqtt", metavar="URL", help="Publish events: mqtt[s]://[USER:PASSWORD@]HOST[:PORT]."
)
@click.option("--mqtt-ca", metavar="FILE", help="Trust this certificate authority for mqtts.")
@click.option("--device", metavar="NAME", help="This device's name in MQTT topics.")
@options.cropped
@click.option("--frames", type=click.IntRange(min=1), metavar="N", help="Stop after N frames.")
@options.view
@options.aspect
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

    SOURCE is a video, a photo, a stream URL, a folder of videos and photos, or a label CSV.
    """
    if [bool(given["sources"]), given["camera"] is not None, given["demo"]].count(True) != 1:
        raise click.UsageError("Give one of --camera N, --demo and SOURCE.")
    with process.starting_up():
        prepared = _prepare(context, given)
    return prepared.execute()


def _prepare(context: click.Context, given: dict[str, Any]) -> "Run":
    from edgefer.edge.sources.source import View
    from edgefer.edge.tools.run.command import Run
    from edgefer.edge.tools.run.settings import OutputSettings, RunSettings

    # A file that the settings name may hold what a camera saw, so it is never replaced.
    from_settings = frozenset(
        name for name in given if context.get_parameter_source(name) is ParameterSource.DEFAULT
    )
    typed = [
        name for name in given if context.get_parameter_source(name) is ParameterSource.COMMANDLINE
    ]
    if rules := given.pop("when"):
        from edgefer.edge.pipeline.rules import split_rules

        given["when"] = split_rules(rules)
    outputs = OutputSettings(**_take(given, OutputSettings), always_append=from_settings)
    outputs.refuse_idle_preview_options(typed)
    view = View(**_take(given, View))
    settings = RunSettings(**_take(given, RunSettings), view=view, outputs=outputs)
    return Run(settings, given, process.set_up_for_timing)


def _take(given: dict[str, Any], settings_class: type) -> dict[str, Any]:
    """Remove from `given` and return the options that are fields of a dataclass."""
    names = [field.name for field in dataclasses.fields(settings_class)]
    return {name: given.pop(name) for name in names if name in given}
