"""Options that several commands share."""

import re
from typing import Any

import click

from edgefer.edge.limits import MOST_THREADS


def _parse_size(_context: click.Context, _option: click.Parameter, text: Any) -> Any:
    if text is None:
        return None
    match = re.fullmatch(r"\s*(\d{1,5})\s*[xX\u00d7]\s*(\d{1,5})\s*", text)
    if match is None:
        raise click.BadParameter(f"{text!r} is no size such as 640x480.")
    return int(match[1]), int(match[2])


model = click.option(
    "--model", default="default", metavar="M", help="default, geometry, or an .efm file."
)
camera = click.option(
    "--camera", metavar="N", help="A camera's number (CSI first, then USB) or device path."
)
size = click.option(
    "--size",
    metavar="WxH",
    callback=_parse_size,
    help="Ask a camera for this size (640x480); shrink other frames to fit it.",
)
fps = click.option(
    "--fps", type=float, metavar="N", help="Ask a camera for this rate (30); skip faster frames."
)
rotate = click.option(
    "--rotate", type=click.Choice([0, 90, 180, 270]), default=0, help="Turn frames clockwise."
)
flip = click.option("--flip", is_flag=True, help="Mirror frames left to right.")
threads = click.option(
    "--threads",
    type=click.IntRange(1, MOST_THREADS),
    default=1,
    metavar="N",
    help="Threads for each network.",
)
detector = click.option(
    "--detector",
    default="embedded",
    metavar="NAME[:FILE]",
    help="embedded, dlib, haar, yunet:FILE.",
)
landmarker = click.option(
    "--landmarker", default="embedded", metavar="NAME[:FILE]", help="embedded or dlib:FILE."
)
cropped = click.option("--cropped", is_flag=True, help="Each photo already is one tight face.")
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")
