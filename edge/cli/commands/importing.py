"""`edgefer import`."""

from pathlib import Path
from typing import Any

import click

from edgefer.edge.cli import options
from edgefer.edge.cli.messages import save_artifact, tell
from edgefer.edge.core.files import check_target


def _numbers(_context: click.Context, _option: click.Parameter, text: str | None) -> list[float]:
    """Parse numbers or fractions, separated by commas or spaces."""
    try:
        fractions = [part.partition("/") for part in (text or "").replace(",", " ").split()]
        return [float(top) / float(bottom if slash else 1) for top, slash, bottom in fractions]
    except (ValueError, ZeroDivisionError):
        raise click.BadParameter(f"{text!r} is not numbers such as 0.5 or 1/255.") from None


@click.command("import")
@click.argument("network", metavar="NET", type=options.PATH)
@click.option(
    "--labels",
    required=True,
    metavar="A,B,C",
    help="The labels, in the order of the network's outputs.",
)
@options.artifact_output
@click.option(
    "--size",
    type=options.Size(may_be_square=True),
    metavar="WxH",
    help="The input's size, if the network accepts any.",
)
@click.option(
    "--channels",
    type=click.Choice(["grey", "gray", "rgb", "bgr"], False),
    help="The input's channels (grey for one channel, else rgb).",
)
@click.option("--scale", metavar="N", callback=_numbers, help="Multiply pixels by this (1/255).")
@click.option(
    "--mean", default="0", metavar="N[,N,N]", callback=_numbers, help="Then subtract this."
)
@click.option(
    "--std", default="1", metavar="N[,N,N]", callback=_numbers, help="Then divide by this."
)
@click.option(
    "--margin",
    type=click.FloatRange(0.5, 3),
    default=1.0,
    metavar="N",
    help="The crop's width; 1 runs from brows to chin, as in FER-2013.",
)
def import_(
    network: Path, labels: str, output: Path, channels: str | None, scale: list[float], **given: Any
) -> None:
    """Wrap an ONNX or TFLite expression classifier, to run it like any other model."""
    from edgefer.edge.tools.importing import Input, import_network

    if scale and (len(scale) > 1 or not scale[0]):
        raise click.BadParameter("give one number other than 0.", param_hint="--scale")
    check_target(output, [".efm"])
    described = Input(
        channels=channels and channels.replace("gray", "grey"),
        scale=scale[0] if scale else None,
        **given,
    )
    artifact = import_network(network, labels.strip(", ").split(","), described)
    tell(f"the network is given {artifact.card['input']}; check that it was trained that way")
    save_artifact(artifact, output)
