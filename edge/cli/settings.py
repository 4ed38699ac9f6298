"""The settings file: options of `edgefer run`, as TOML. A flag overrides its key."""

import difflib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from edgefer.edge.core.errors import EdgeferError, UsageError
from edgefer.edge.core.files import user_folder

_Command = TypeVar("_Command", bound=Callable[..., Any])
_PATH_KEYS = {"jsonl", "csv", "save", "events", "mqtt_ca", "model", "sources"}
_NOT_PATHS = {"-", "default", "geometry"}


def default_config() -> Path | None:
    path = user_folder("config") / "config.toml"
    return path if os.access(path, os.F_OK) else None


def config_option(*, ignoring: tuple[str, ...] = ()) -> Callable[[_Command], _Command]:
    """`--config`, which fills in the options that a command shares with `run`."""

    def apply(context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        path = path or default_config()
        if path:
            values = read_settings(path, context)
            if "model" in values:  # `bench` takes several
                values["models"] = [values["model"]]
            context.default_map = {key: values[key] for key in values.keys() - set(ignoring)}
        return path

    return click.option(
        "--config",
        type=click.Path(path_type=Path),
        metavar="FILE",
        is_eager=True,
        callback=apply,
        help="Read settings from this TOML file (~/.config/edgefer/config.toml).",
    )


def read_settings(path: Path, context: click.Context) -> dict[str, Any]:
    """The file's values by parameter name, each checked as its option would check it."""
    from edgefer.edge.cli.commands.run import run
    from edgefer.edge.device.profiles import read_toml

    known = {option.name: option for option in run.params if option.name not in (None, "config")}
    values: dict[str, Any] = {}
    for key, value in read_toml(path).items():
        name = key.lower().replace("-", "_")
        name = "sources" if name == "source" else name
        if isinstance(value, dict):
            raise UsageError(
                f"{path}: [{key}] is a section", hint="remove that line, as there are none"
            )
        if name not in known:
            near = difflib.get_close_matches(name, list(map(str, known)), 1)
            hint = (
                f"did you mean {near[0].replace('_', '-')}?" if near else "see `edgefer run --help`"
            )
            raise UsageError(f"{path}: there is no setting {key}", hint=f"{hint}")
        if name in values:
            raise UsageError(f"{path}: {key} is set twice", hint="remove one")
        try:
            values[name] = _checked(known[name], value, path.parent, context)
            _check_meaning(name, values[name])
        # pathlib raises the last three for a long name, a null byte and an unknown ~user.
        except (click.BadParameter, EdgeferError, OSError, ValueError, RuntimeError) as error:
            raise UsageError(f"{path}: wrong value for {key}: {error}") from None
    return values


def _check_meaning(name: str, value: Any) -> None:
    """What `run` would find only later, so that `doctor` and `service` find it too."""
    if name == "model":
        from edgefer.edge.artifact import existing_artifact

        existing_artifact(value)
    elif name in ("detector", "landmarker"):
        from edgefer.edge.faces.choices import split_choice

        split_choice(value)
    elif name in ("mqtt", "device"):
        from edgefer.edge.outputs.broker import checked_device, parse_broker

        (parse_broker if name == "mqtt" else checked_device)(value)
    elif name in ("preview_address", "preview_token"):
        from edgefer.edge.outputs.preview.access import parse_access

        parse_access(*((value, None) if name == "preview_address" else (None, value)))


def _checked(option: click.Parameter, value: Any, folder: Path, context: click.Context) -> Any:
    def as_typed(item: Any) -> str:
        if isinstance(item, list | dict) or (
            isinstance(item, bool) and option.type.name != "boolean"
        ):
            raise click.BadParameter("give one number, or text in quotes.")
        text = str(item)
        if option.name in _PATH_KEYS and text not in _NOT_PATHS and "://" not in text:
            return str(folder / Path(text).expanduser())
        kind, _, file = text.partition(":")
        if option.name in ("detector", "landmarker") and file:
            return f"{kind}:{folder / Path(file).expanduser()}"
        return text

    many = value if isinstance(value, list) else [value]
    typed = list(map(as_typed, many)) if option.nargs == -1 else as_typed(value)
    option.type_cast_value(context, typed)
    return typed
