"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from edgefer.edge.core.aspect import parse_aspect
from edgefer.edge.core.limits import ENGINES, MAX_SIZE, MAX_THREADS, MIN_SIZE, PRECISIONS

_Command = TypeVar("_Command", bound=Callable[..., Any])


class Keep(click.IntRange):
    """A number of segments, or `all`, which becomes None."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return None if str(value).lower() == "all" else super().convert(value, param, ctx)


class Aspect(click.ParamType):  # type: ignore[type-arg]  # Only newer Click makes it generic.
    """Given a plain function as the type, older Click drops the reason from its error."""

    name = "W:H"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        return parse_aspect(value)


class Size(click.ParamType):  # type: ignore[type-arg]  # Only newer Click makes it generic.
    name = "WxH"

    def __init__(self, *, may_be_square: bool = False) -> None:
        self._may_be_square = may_be_square

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[int, int]:
        if self._may_be_square and value.isdecimal():
            value = f"{value}x{value}"
        match = re.fullmatch(r"\s*(\d{1,5})\s*[xX\u00d7]\s*(\d{1,5})\s*", value)
        if match is None:
            self.fail(f"{value!r} is no size such as 640x480.", param, ctx)
        size = int(match[1]), int(match[2])
        if not MIN_SIZE <= min(size) <= max(size) <= MAX_SIZE:
            self.fail(f"each side must be from {MIN_SIZE} to {MAX_SIZE}.", param, ctx)
        return size


def _together(*decorators: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def apply(command: _Command) -> _Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


PATH = click.Path(path_type=Path)


def output(metavar: str, meaning: str) -> Callable[[_Command], _Command]:
    return click.option("-o", "--output", type=PATH, required=True, metavar=metavar, help=meaning)


artifact_output: Callable[[Any], Any] = output("FILE.efm", "The artifact.")
model = click.option(
    "--model", default="default", metavar="M", help="default, geometry, or an .efm file."
)
camera = click.option(
    "--camera", metavar="N", help="A camera's number (CSI first, then USB) or device path."
)
cropped = click.option("--cropped", is_flag=True, help="Each photo already is one tight face.")
aspect = click.option(
    "--aspect",
    type=Aspect(),
    metavar="W:H",
    help="The true shape of a picture that is stored squeezed, such as 16:9.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Write JSON.")

view = _together(
    click.option(
        "--size",
        type=Size(),
        metavar="WxH",
        help="Ask a camera for this; shrink other frames to fit.",
    ),
    click.option(
        "--fps",
        type=click.FloatRange(0.1, 1000),
        metavar="N",
        help="Ask a camera for this; skip faster frames.",
    ),
    click.option(
        "--rotate", type=click.Choice([0, 90, 180, 270]), default=0, help="Turn frames clockwise."
    ),
    click.option("--flip/--no-flip", help="Mirror frames left to right."),
)
"""The arguments of `View`."""

pipeline = _together(
    click.option(
        "--detector",
        default="embedded",
        metavar="NAME[:FILE]",
        help="embedded, dlib, haar, yunet:FILE.",
    ),
    click.option(
        "--landmarker",
        default="embedded",
        metavar="NAME[:FILE]",
        help="embedded, dlib:FILE, facemesh:FILE.",
    ),
    click.option("--engine", type=click.Choice(ENGINES, False), help="What runs the networks."),
    click.option("--precision", type=click.Choice(PRECISIONS, False), help="Of the networks."),
    click.option(
        "--threads", type=click.IntRange(1, MAX_THREADS), metavar="N", help="For each network."
    ),
)
"""Arguments of `Recognizer`."""
